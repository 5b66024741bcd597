"""A shadow of a Python environment: its packages, but with editable installs that lead to the snapshot."""

import os
import shlex
from pathlib import Path

from truegreen.project.installed.interpreters import Python
from truegreen.state.files import renew, write_atomically


def make_shadow(
    python: Python, folder: Path, checkout: Path, root: Path, *, system: bool = False
) -> None:
    """Build a virtual environment in `folder`. Whatever is installed into it leaves the real one alone."""
    site = renew(folder) / python.site_layout
    site.mkdir(parents=True)
    base = Path(python.base_executable)
    settings = f"home = {base.parent}\ninclude-system-site-packages = {str(system).lower()}\n"
    (folder / "pyvenv.cfg").write_bytes(os.fsencode(settings))
    # A folder that a .pth file adds has its own .pth files ignored. This name sorts before the others.
    (site / "!lent.pth").write_bytes(os.fsencode("".join(f"{path}\n" for path in python.sites)))

    def moved(path: Path) -> Path:
        inside = path.is_relative_to(checkout) and not python.owns(path)
        return root / path.relative_to(checkout) if inside else path

    for pointer in reversed(python.pointers()):
        if pointer.file.suffix == ".pth" or pointer.targets:
            write_atomically(site / pointer.file.name, pointer.rewritten(moved))
    _scripts(python, renew(folder / "bin"))


def _scripts(python: Python, folder: Path) -> None:
    for name in {"python", "python3", f"python{python.series}"}:
        (folder / name).symlink_to(python.base_executable)
    for scripts in python.script_folders:
        for entry in os.scandir(scripts):
            target = folder / entry.name
            if (
                os.path.lexists(target)
                or not entry.is_file()
                or not os.access(entry, os.R_OK | os.X_OK)
            ):
                continue
            if _is_python_script(entry.path):
                command = shlex.join([str(folder / "python"), entry.path])
                write_atomically(target, f'#!/bin/sh\nexec {command} "$@"\n', 0o777)
            elif python.virtual:
                target.symlink_to(entry.path)


def _is_python_script(path: str) -> bool:
    with open(path, "rb") as file:
        first, _, rest = file.read(1024).partition(b"\n")
    # Installers go through `sh` when the interpreter's path is long or has a space.
    return first.startswith(b"#!") and (b"python" in first or rest.startswith(b"'''exec'"))
