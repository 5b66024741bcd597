"""A virtual environment on top of another, for engines that cannot mount over the checkout.

It borrows the other's packages, but its editable installs lead to the tree under test. Whatever a
gate installs into it leaves the real one alone.
"""

import os
import shlex
from pathlib import Path

from truegreen.project.installed.interpreters import Python
from truegreen.state.files import renew, write_atomically

# A folder that a .pth file adds has its own .pth files ignored. This name sorts before the others.
_LENT_SITES_FILE = "!lent.pth"


def make_layered_venv(
    python: Python, folder: Path, checkout: Path, root: Path, *, system: bool = False
) -> None:
    """Build one in `folder`, in which what led into `checkout` leads into `root`.

    With `system`, it also sees the packages of the base interpreter.
    """
    site = renew(folder) / python.site_layout
    site.mkdir(parents=True)
    home = Path(python.base_executable).parent
    settings = f"home = {home}\ninclude-system-site-packages = {str(system).lower()}\n"
    (folder / "pyvenv.cfg").write_bytes(os.fsencode(settings))
    lent_sites = "".join(f"{path}\n" for path in python.sites)
    (site / _LENT_SITES_FILE).write_bytes(os.fsencode(lent_sites))

    def relocated(path: Path) -> Path:
        if path.is_relative_to(checkout) and not python.owns(path):
            return root / path.relative_to(checkout)
        return path

    for pointer in reversed(python.pointers()):
        if pointer.file.suffix == ".pth" or pointer.targets:
            write_atomically(site / pointer.file.name, pointer.rewritten(relocated))
    _fill_bin(python, renew(folder / "bin"))


def _fill_bin(python: Python, folder: Path) -> None:
    for name in {"python", "python3", f"python{python.series}"}:
        (folder / name).symlink_to(python.base_executable)
    for scripts in python.script_folders:
        for entry in os.scandir(scripts):
            is_program = entry.is_file() and os.access(entry, os.R_OK | os.X_OK)
            target = folder / entry.name
            if is_program and not os.path.lexists(target):
                _add_program(python, entry.path, target)


def _add_program(python: Python, program: str, target: Path) -> None:
    """A Python script gets a wrapper, since its first line names the real environment."""
    if _is_python_script(program):
        command = shlex.join([str(target.with_name("python")), program])
        write_atomically(target, f'#!/bin/sh\nexec {command} "$@"\n', 0o777)
    elif python.virtual:
        target.symlink_to(program)


def _is_python_script(path: str) -> bool:
    with open(path, "rb") as file:
        first_line, _, rest = file.read(1024).partition(b"\n")
    if not first_line.startswith(b"#!"):
        return False
    # Installers go through `sh` when the interpreter's path is long or has a space.
    return b"python" in first_line or rest.startswith(b"'''exec'")
