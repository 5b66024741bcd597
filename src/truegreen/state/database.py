"""SQLite for data that may be lost: a fault in the file costs its contents, never a wrong answer."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from truegreen.state.files import remove

# What can go wrong with a sound file. A garbled one gives errors of nearly every other kind.
_PASSING = tuple(
    getattr(sqlite3, f"SQLITE_{name}") for name in ("BUSY", "FULL", "IOERR", "CANTOPEN", "TOOBIG")
)


class Database:
    """Opens on first use. A damaged file is replaced; a busy or full one reads as empty."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._files = (path, Path(f"{path}-journal"))
        self._schema = schema
        self._lock = Lock()
        self._connection: sqlite3.Connection | None = None

    def read(self, query: str, *parameters: object) -> list[Any]:
        return self._attempt(lambda connection: connection.execute(query, parameters))

    def write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._attempt(lambda connection: connection.executemany(statement, rows))

    def erase(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """For rows that must not be read again. If they cannot be deleted, as on a full disk, the file goes."""
        if rows:
            self._attempt(lambda connection: connection.executemany(statement, rows), excused=())

    def _attempt(
        self,
        work: Callable[[sqlite3.Connection], sqlite3.Cursor],
        excused: Sequence[int] = _PASSING,
    ) -> list[Any]:
        with self._lock:
            try:
                with self._connect() as connection:
                    return work(connection).fetchall()
            except sqlite3.ProgrammingError:
                raise
            except (
                sqlite3.DatabaseError,
                UnicodeDecodeError,
                MemoryError,
            ) as error:  # A garbled name, or size.
                is_excused = getattr(error, "sqlite_errorcode", 0) & 0xFF in excused
                if not is_excused or any(map(Path.is_dir, self._files)):
                    self._discard()
                return []

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(self._path, timeout=10, check_same_thread=False)
            connection.executescript(f"PRAGMA synchronous = OFF; {self._schema}")
            self._connection = connection
        return self._connection

    def _discard(self) -> None:
        self._connection = None
        for file in self._files:
            with suppress(OSError):
                remove(file)
