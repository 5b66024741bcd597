"""SQLite for data that may be lost: a fault in the file costs its contents, never a wrong answer."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """Opens on first use. A damaged file is replaced; a busy or full one reads as empty."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._schema = schema
        self._lock = Lock()
        self._connection: sqlite3.Connection | None = None

    def read(self, query: str, *parameters: object) -> list[Any]:
        return self._attempt(lambda connection: connection.execute(query, parameters))

    def write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._attempt(lambda connection: connection.executemany(statement, rows))

    def _attempt(self, work: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        with self._lock:
            try:
                with self._connect() as connection:
                    return work(connection).fetchall()
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # A message may quote a garbled schema.
                if isinstance(error, UnicodeDecodeError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                    self._discard()
                elif not isinstance(error, sqlite3.OperationalError):
                    raise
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
        for suffix in ("", "-journal"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
