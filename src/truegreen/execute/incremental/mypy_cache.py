"""Takes modules out of mypy's cache, which holds files or SQLite tables as its version has it."""

import sqlite3
from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path

_TABLE = "files2"


def evict(cache: Path, paths: Iterable[str]) -> bool:
    """Remove each module that one of these files may be. False if the cache's form is not known."""
    modules = _possible_modules(paths)
    seen = set()
    try:
        for folder in filter(Path.is_dir, cache.iterdir()):  # One for each version of Python.
            seen.update(_evict_files(folder, modules))
            for database in folder.glob("*.db"):
                seen.update(_evict_rows(database, modules))
    except (OSError, sqlite3.Error):
        return False
    return "builtins" in seen


def _possible_modules(paths: Iterable[str]) -> set[str]:
    """A module's name may start at any folder above its file."""
    modules: set[str] = set()
    for path in paths:
        parts = path.rpartition(".")[0].replace("-stubs/", "/").replace(".", "/").split("/")
        modules.update("/".join(parts[start:]) for start in range(len(parts)))
    return modules


def _module_of(entry: str) -> str:
    return entry.partition(".")[0]


def _evict_files(folder: Path, modules: Collection[str]) -> set[str]:
    seen = set()
    for file in folder.rglob("*.meta.*"):
        module = _module_of(file.relative_to(folder).as_posix())
        seen.add(module)
        if module in modules:
            file.unlink()
    return seen


def _evict_rows(database: Path, modules: Collection[str]) -> set[str]:
    with closing(sqlite3.connect(database)) as connection, connection:
        entries = [entry for (entry,) in connection.execute(f"SELECT path FROM {_TABLE}")]
        stale = [(entry,) for entry in entries if _module_of(entry) in modules]
        connection.executemany(f"DELETE FROM {_TABLE} WHERE path = ?", stale)
    return set(map(_module_of, entries))
