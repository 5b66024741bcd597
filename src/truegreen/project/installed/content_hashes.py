"""Names programs and installed files by content, so that machines with the same ones share a key.

Reading them takes a while at first, which is why a config without a shared ledger goes by their times instead.
"""

import hashlib
import os
import re
from collections.abc import Container, Sequence
from pathlib import Path

from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import stamp

# pip writes this, through `sh` if the interpreter's path is long or has a space.
_PYTHON_LAUNCHER = re.compile(
    rb"""#!(?:/bin/sh\n'''exec' ["']?)?(/[^\n"']*/)bin/python[\d.]*\b[^\n]*\n"""
)
_LONGEST_SCRIPT = 2**20


def files_mark(root: Path, paths: Sequence[Path], cache: Cache, skip: Container[str] = ()) -> str:
    """Stands for the files at or below `paths`, by their names from `root`. They are read again once one changes."""
    stamps = [found for path in paths for found in stamp(path, skip)]

    def read() -> str:
        return digest([(os.path.relpath(name, root), _content(name)) for name, _, _ in stamps])

    return cache.remember(digest("files", str(root), stamps), str, read)


def program_mark(program: Path, cache: Cache) -> object:
    """A script often only starts the real program, and stays the same when that is upgraded."""
    real = program.resolve()
    if not os.access(real, os.R_OK):
        return real.stat().st_size, real.stat().st_mtime_ns
    with real.open("rb") as file:
        text = file.read(2)
        text += file.read(_LONGEST_SCRIPT) if text == b"#!" else b""
    if (launcher := _PYTHON_LAUNCHER.match(text)) and (
        packages := _distributions(Path(os.fsdecode(launcher[1])))
    ):
        return hashlib.sha256(text[launcher.end() :]).hexdigest(), packages
    if text.startswith(b"#!") and (manifest := _manifest(real)):
        return files_mark(manifest.parent, [real, manifest], cache)
    # System packages give a file the same time on every machine.
    return files_mark(real, [real], cache), real.stat().st_mtime_ns if text.startswith(
        b"#!"
    ) else None


def _distributions(prefix: Path) -> list[str]:
    """Those of a virtual or a conda environment. A system's Python has them in several places."""
    is_own = (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists()
    return (
        sorted({path.name for path in prefix.glob("lib/python*/site-packages/*-info")})
        if is_own
        else []
    )


def _manifest(script: Path) -> Path | None:
    """That of the npm package which holds the script."""
    folders = (folder for folder in script.parents if "node_modules" in folder.parts[-3:-1])
    return next(
        (folder / "package.json" for folder in folders if (folder / "package.json").is_file()), None
    )


def _content(path: str) -> object:
    """What cannot be read counts as this machine's alone."""
    if os.path.islink(path):
        return f"link {os.readlink(path)}"
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return stamp(path)
    with open(path, "rb") as file:
        return os.access(path, os.X_OK), hashlib.file_digest(file, "sha256").hexdigest()
