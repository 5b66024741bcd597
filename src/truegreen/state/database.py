"""SQLite for data that may be lost: damage costs the contents, and never gives a wrong answer."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from truegreen.state import log
from truegreen.state.files import make_folder, remove

# What can go wrong with a sound file. A garbled one gives errors of nearly every other kind.
_TRANSIENT_ERRORS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_TOOBIG,
)
# The last two come of a garbled name, and of a garbled size.
_FAILURES = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)
_USED_BYTES = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class Database:
    """Opens on first use. A damaged file is replaced; a busy or full one reads as empty."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._files = (path, Path(f"{path}-journal"))
        self._schema = schema
        self._lock = Lock()
        self._connection: sqlite3.Connection | None = None

    def read(self, query: str, *parameters: object) -> list[Any]:
        """The rows of a query. Damage may have put a value of any type in any column."""
        return self._attempt(lambda connection: connection.execute(query, parameters))

    def write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """Run a statement for each row, in one transaction. If that fails, nothing is written."""
        if rows:
            self._attempt(lambda connection: connection.executemany(statement, rows))

    def erase(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """Delete rows that must never be read again. If that fails, the whole file goes."""
        if rows:
            self._attempt(lambda connection: connection.executemany(statement, rows), excused=())

    def used_bytes(self) -> int:
        """The size of the file, without its free pages."""
        return sum(size for (size,) in self.read(_USED_BYTES))

    def remove_other_versions(self, pattern: str, before: float) -> None:
        """Remove the other files of this folder that match and were last written before then."""
        for other in self._path.parent.glob(pattern):
            with suppress(OSError):
                if other != self._path and other.stat().st_mtime < before:
                    remove(other)

    def _attempt(
        self,
        work: Callable[[sqlite3.Connection], sqlite3.Cursor],
        excused: Sequence[int] = _TRANSIENT_ERRORS,
    ) -> list[Any]:
        with self._lock:
            try:
                with self._connect() as connection:
                    return work(connection).fetchall()
            except sqlite3.ProgrammingError:
                raise
            except _FAILURES as error:
                log.note(f"{self._path}: {error}")
                if _primary_code(error) not in excused or self._is_blocked_by_a_folder():
                    self._discard()
                return []

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            make_folder(self._path.parent)
            connection = sqlite3.connect(self._path, timeout=10, check_same_thread=False)
            connection.executescript(f"PRAGMA synchronous = OFF; {self._schema}")
            self._connection = connection
        return self._connection

    def _is_blocked_by_a_folder(self) -> bool:
        return any(file.is_dir() for file in self._files)

    def _discard(self) -> None:
        self._connection = None
        for file in self._files:
            with suppress(OSError):
                remove(file)


def _primary_code(error: BaseException) -> int:
    """SQLite's code for an error, without the detail in its upper bits."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
