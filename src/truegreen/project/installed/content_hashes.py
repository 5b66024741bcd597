"""Identifies programs and installed files by content, so that machines can share a key.

Reading them takes a while at first. A config without a shared ledger goes by their times instead.
"""

import hashlib
import os
import re
from collections.abc import Container, Sequence
from pathlib import Path

from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import stamp

# The head of a script that pip wrote, with the environment's folder as its group. pip goes through
# `sh` if the interpreter's path is long or has a space.
_PYTHON_SHEBANG = rb"""#!(?:/bin/sh\n'''exec' ["']?)?(/[^\n"']*/)bin/python[\d.]*\b[^\n]*\n"""
_LONGEST_SCRIPT = 2**20


def files_fingerprint(
    root: Path, paths: Sequence[Path], cache: Cache, skip: Container[str] = ()
) -> str:
    """A digest of the files at or below `paths`, and of their names from `root`.

    They are read again only once one of them changes.
    """
    stamps = []
    for path in paths:
        stamps.extend(stamp(path, skip))

    def read() -> str:
        return digest([(os.path.relpath(name, root), _content(name)) for name, _, _ in stamps])

    return cache.remember(digest("files", str(root), stamps), str, read)


def program_fingerprint(program: Path, cache: Cache) -> object:
    """A value that changes when the program is upgraded.

    A script often only starts the real program and stays the same, so its package counts too.
    """
    real = program.resolve()
    if not os.access(real, os.R_OK):
        status = real.stat()
        return status.st_size, status.st_mtime_ns
    script = _read_script(real)
    if script is None:
        return files_fingerprint(real, [real], cache), None
    if shebang := re.match(_PYTHON_SHEBANG, script):
        prefix = Path(os.fsdecode(shebang[1]))
        if distributions := _distributions(prefix):
            body = script[shebang.end() :]
            return hashlib.sha256(body).hexdigest(), distributions
    if manifest := _npm_manifest(real):
        return files_fingerprint(manifest.parent, [real, manifest], cache)
    # System packages give a file the same time on every machine.
    return files_fingerprint(real, [real], cache), real.stat().st_mtime_ns


def _read_script(program: Path) -> bytes | None:
    """The program's text, or None if it is a binary."""
    with program.open("rb") as file:
        if file.read(2) != b"#!":
            return None
        return b"#!" + file.read(_LONGEST_SCRIPT)


def _distributions(prefix: Path) -> list[str]:
    """Those of a virtual or a conda environment. A system's Python has them in several places."""
    is_environment = (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists()
    if not is_environment:
        return []
    return sorted({path.name for path in prefix.glob("lib/python*/site-packages/*-info")})


def _npm_manifest(script: Path) -> Path | None:
    """The `package.json` of the installed package that holds the script."""
    for folder in script.parents:
        is_package = "node_modules" in folder.parts[-3:-1]
        if is_package and (folder / "package.json").is_file():
            return folder / "package.json"
    return None


def _content(path: str) -> object:
    """What cannot be read counts as this machine's alone."""
    if os.path.islink(path):
        return f"link {os.readlink(path)}"
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return stamp(path)
    with open(path, "rb") as file:
        return os.access(path, os.X_OK), hashlib.file_digest(file, "sha256").hexdigest()
