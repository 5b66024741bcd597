"""The user's programs: where they are, and what they need beside them in order to start."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from truegreen.state.folders import user_folder, user_home

SYSTEM_FOLDERS = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc",
    "/opt",
    "/nix/store",
    "/sys",
)

# A gate's HOME is empty, so these are named for it. Each is a variable and its usual value.
_TOOL_HOMES = {
    "ASDF_DATA_DIR": ".asdf",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
}
# The same for those that lie in the user's folder for data.
_TOOL_DATA = {"MISE_DATA_DIR": "mise", "PNPM_HOME": "pnpm"}
_TOOL_CACHES = {
    "COREPACK_HOME": "node/corepack",
    "CYPRESS_CACHE_FOLDER": "Cypress",
    "DENO_DIR": "deno",
    "PLAYWRIGHT_BROWSERS_PATH": "ms-playwright",
    "PUPPETEER_CACHE_DIR": "puppeteer",
}


def user_path() -> list[Path]:
    """The user's PATH, less relative and closed folders, and the one that git adds in hooks."""
    entries = dict.fromkeys(os.environ.get("PATH", os.defpath).split(os.pathsep))
    entries.pop(os.environ.get("GIT_EXEC_PATH", ""), None)
    folders = [Path(os.path.normpath(entry)) for entry in entries if os.path.isabs(entry)]
    return [folder for folder in folders if not _is_closed(folder)]


def which(name: str, path: Iterable[Path]) -> Path | None:
    """The first program of this name in the folders."""
    for folder in path:
        file = os.path.join(folder, name)
        if os.path.isfile(file) and os.access(file, os.X_OK):
            return Path(file)
    return None


def tool_homes() -> dict[str, Path]:
    """Version managers' folders, by the variable that names each."""
    home = user_home()
    data = [Path(os.environ.get("XDG_DATA_HOME", "")), home / ".local/share", home / "Library"]
    return _existing_folders(_TOOL_HOMES, [home]) | _existing_folders(_TOOL_DATA, data)


def tool_caches() -> dict[str, Path]:
    """Folders that runners download into, and cannot do without while there is no network."""
    return _existing_folders(_TOOL_CACHES, [user_folder("cache"), user_home() / ".cache"])


def caches_in(folder: Path) -> dict[str, Path]:
    """The same as `tool_caches`, in a cache folder that is not the user's."""
    found = {}
    for variable, usual in _TOOL_CACHES.items():
        if (folder / usual).is_dir():
            found[variable] = folder / usual
    return found


def installations(program: Path) -> Iterator[Path]:
    """The folders that a program needs.

    They are its own, that of each file that its symlinks lead to, and that of a venv's interpreter.
    """
    files = [program]
    for file in files:  # The list grows meanwhile.
        if _is_closed(file.parent):
            continue
        prefix = _installation_around(file.parent)
        yield prefix
        yield prefix.resolve()
        for needed in _files_behind(file, prefix):
            if needed not in files:
                files.append(needed)


def folder_installations(folder: Path) -> Iterator[Path]:
    """The folders that the programs in one folder of PATH need, unless it is the system's."""
    if not folder.is_dir() or _is_system_folder(folder):
        return
    yield from installations(folder / "any")
    if not os.access(folder, os.R_OK):
        return
    prefix = _installation_around(folder)
    for entry in os.scandir(folder):
        if not entry.is_symlink():
            continue
        target = os.path.normpath(os.path.join(folder, os.readlink(entry)))
        if not target.startswith(f"{prefix}/"):
            yield from installations(Path(entry))


def _is_closed(folder: Path) -> bool:
    """Whether this user may not enter it, as after `su`. A shell passes over such a folder."""
    try:
        os.stat(f"{folder}/.")
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _is_system_folder(folder: Path) -> bool:
    return any(f"{folder}/".startswith(f"{system}/") for system in SYSTEM_FOLDERS)


def _files_behind(file: Path, prefix: Path) -> Iterator[Path]:
    if (prefix / "pyvenv.cfg").exists():
        yield prefix / "bin" / "python"
    if file.is_symlink():
        yield Path(os.path.normpath(file.parent.resolve() / os.readlink(file)))


def _installation_around(folder: Path) -> Path:
    """What holds a folder of programs with their libraries, or else the folder itself."""
    if "node_modules" in folder.parts:
        end = folder.parts.index("node_modules") + 1
        return Path(*folder.parts[:end])
    above = folder.parent
    if user_home().is_relative_to(above) or above == user_home() / ".local":
        return folder  # Those hold much else.
    if folder.name == "shims" or (above / "lib").is_dir() or (above / "libexec").is_dir():
        return above
    return folder


def _existing_folders(table: dict[str, str], bases: list[Path]) -> dict[str, Path]:
    """For each variable, the folder that it names, or else the usual one below the first base."""
    found = {}
    for variable, usual in table.items():
        candidates = [base / usual for base in bases]
        if named := os.environ.get(variable):
            candidates = [Path(named)]
        for candidate in candidates:
            if candidate.is_absolute() and os.path.isdir(f"{candidate}/."):
                found[variable] = candidate
                break
    return found
