"""The user's programs: where they are, and what they need beside them in order to start."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from truegreen.state.folders import user_folder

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
    "MISE_DATA_DIR": ".local/share/mise",
    "PNPM_HOME": ".local/share/pnpm",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
}
_TOOL_CACHES = {
    "COREPACK_HOME": "node/corepack",
    "CYPRESS_CACHE_FOLDER": "Cypress",
    "DENO_DIR": "deno",
    "PLAYWRIGHT_BROWSERS_PATH": "ms-playwright",
    "PUPPETEER_CACHE_DIR": "puppeteer",
}


def user_path() -> list[Path]:
    """The user's PATH, less relative entries and the one that git adds inside hooks."""
    entries = dict.fromkeys(os.environ.get("PATH", os.defpath).split(os.pathsep))
    entries.pop(os.environ.get("GIT_EXEC_PATH", ""), None)
    return [Path(os.path.normpath(entry)) for entry in entries if os.path.isabs(entry)]


def which(name: str, path: Iterable[Path]) -> Path | None:
    candidates = (os.path.join(folder, name) for folder in path)
    return next(
        (Path(file) for file in candidates if os.path.isfile(file) and os.access(file, os.X_OK)),
        None,
    )


def tool_homes() -> dict[str, Path]:
    """Version managers' folders."""
    return _existing(_TOOL_HOMES, [Path.home()])


def tool_caches() -> dict[str, Path]:
    """Folders that runners download into, and cannot do without while there is no network."""
    return _existing(_TOOL_CACHES, [user_folder("cache"), Path.home() / ".cache"])


def caches_in(folder: Path) -> dict[str, Path]:
    """The same, in a cache folder that is not the user's."""
    return {
        variable: folder / usual
        for variable, usual in _TOOL_CACHES.items()
        if (folder / usual).is_dir()
    }


def installations(program: Path) -> Iterator[Path]:
    """The folders that `program` needs: its own, each that a symlink leads to, and a venv's interpreter."""
    chain = [program]
    for file in chain:
        prefix = _prefix(file.parent)
        yield from (prefix, prefix.resolve())
        following = [prefix / "bin" / "python"] if (prefix / "pyvenv.cfg").exists() else []
        if file.is_symlink():
            following.append(Path(os.path.normpath(file.parent.resolve() / os.readlink(file))))
        chain.extend(path for path in following if path not in chain)


def folder_installations(folder: Path) -> Iterator[Path]:
    """What the programs in one folder of PATH need."""
    if folder.is_dir() and not f"{folder}/".startswith(
        tuple(f"{system}/" for system in SYSTEM_FOLDERS)
    ):
        yield from installations(folder / "any")
        prefix = _prefix(folder)
        for entry in os.scandir(folder) if os.access(folder, os.R_OK) else ():
            target = (
                os.path.normpath(os.path.join(folder, os.readlink(entry)))
                if entry.is_symlink()
                else None
            )
            if target and not target.startswith(f"{prefix}/"):
                yield from installations(Path(entry))


def _prefix(folder: Path) -> Path:
    """The installation around a folder of programs. The home folder and `~/.local` hold much else."""
    if "node_modules" in folder.parts:
        return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    above = folder.parent
    installed = folder.name == "shims" or any(
        (above / name).is_dir() for name in ("lib", "libexec")
    )
    private = Path.home().is_relative_to(above) or above == Path.home() / ".local"
    return above if installed and not private else folder


def _existing(table: dict[str, str], bases: list[Path]) -> dict[str, Path]:
    found = {}
    for variable, usual in table.items():
        candidates = (
            [Path(os.environ[variable])]
            if os.environ.get(variable)
            else [base / usual for base in bases]
        )
        if folder := next(
            (path for path in candidates if path.is_absolute() and path.is_dir()), None
        ):
            found[variable] = folder
    return found
