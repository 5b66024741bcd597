"""The ledger's tables, in which each row holds one sealed value."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from truegreen.ledger.seal import seal, unseal
from truegreen.state.codec import dumps
from truegreen.state.database import Database

T = TypeVar("T")

# The values of a row's key columns, in order. A prefix has only the first few of them.
RowKey = tuple[str, ...]


def create_statement(name: str, columns: Sequence[str]) -> str:
    """The SQL that makes a table with these key columns. `stored` is when a row was last of use."""
    keys = ", ".join(columns)
    return f"CREATE TABLE IF NOT EXISTS {name} ({keys}, stored, value, PRIMARY KEY ({keys}));"


class Table(Generic[T]):
    """Values of one type. A seal covers the row's key, so a damaged or moved row is missing."""

    def __init__(
        self, database: Database, name: str, columns: Sequence[str], kind: type[T]
    ) -> None:
        self._database = database
        self._name = name
        self._columns = columns
        self._kind = kind

    def get(self, *key: str) -> T | None:
        """The value of one row."""
        return self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[RowKey]) -> dict[RowKey, T]:
        """The values of those rows that exist, with one query."""
        wanted = [_to_sql(key) for key in keys]
        if not wanted:
            return {}
        conditions = " AND ".join(
            f"own.{column} = json_extract(wanted.value, '$[{position}]')"
            for position, column in enumerate(self._columns)
        )
        query = (
            f"SELECT {self._selected} FROM json_each(?) AS wanted"
            f" CROSS JOIN {self._name} AS own ON {conditions}"
        )
        return self._unsealed(self._database.read(query, dumps(wanted)))

    def get_under(self, *prefix: str) -> dict[RowKey, T]:
        """The values of all the rows whose key starts with `prefix`."""
        query = f"SELECT {self._selected} FROM {self._name} AS own WHERE {self._where(prefix)}"
        return self._unsealed(self._database.read(query, *_to_sql(prefix)))

    def keys_under(self, *prefix: str) -> list[RowKey]:
        """The rest of each key that starts with `prefix`, the one that was last of use first.

        No value is read, so nothing vouches for these keys until `get_many` finds them.
        """
        rest = ", ".join(self._columns[len(prefix) :])
        query = f"SELECT {rest} FROM {self._name} WHERE {self._where(prefix)} ORDER BY stored DESC"
        keys = map(_from_sql, self._database.read(query, *_to_sql(prefix)))
        return [key for key in keys if key is not None]

    def times_under(self, *prefix: str) -> dict[RowKey, float]:
        """When each row whose key starts with `prefix` was last of use. No seal covers that."""
        columns = ", ".join(self._columns)
        where = f"{self._where(prefix)} AND typeof(stored) = 'real'"
        query = f"SELECT stored, {columns} FROM {self._name} WHERE {where}"
        times = {}
        for stored, *key in self._database.read(query, *_to_sql(prefix)):
            if found := _from_sql(tuple(key)):
                times[found] = float(stored)
        return times

    def put(self, values: Mapping[RowKey, T]) -> None:
        """Add or replace rows, in one transaction."""
        rows = []
        for key, value in values.items():
            rows.append((*_to_sql(key), time.time(), seal(value, self._name, *key)))
        places = "?, " * len(self._columns)
        self._database.write(f"INSERT OR REPLACE INTO {self._name} VALUES ({places}?, ?)", rows)

    def renew(self, keys: Iterable[RowKey]) -> None:
        """Note that these rows were of use just now."""
        rows = [(time.time(), *_to_sql(key)) for key in keys]
        statement = f"UPDATE {self._name} SET stored = ? WHERE {self._where(self._columns)}"
        self._database.write(statement, rows)

    def delete(self, prefixes: Iterable[RowKey]) -> None:
        """Make sure that no row under these keys, or prefixes of one length, is read again."""
        rows = [_to_sql(prefix) for prefix in prefixes]
        if rows:
            self._database.erase(f"DELETE FROM {self._name} WHERE {self._where(rows[0])}", rows)

    def drop_before(self, moment: float) -> None:
        """Drop the rows that were last of use before that time, or whose time is damaged."""
        statement = f"DELETE FROM {self._name} WHERE stored < ? OR typeof(stored) != 'real'"
        self._database.write(statement, [(moment,)])

    def drop_older_half(self) -> None:
        """Make room, at the cost of the rows that were of use longest ago."""
        half = f"SELECT (count(*) + 1) / 2 FROM {self._name}"
        older = f"SELECT rowid FROM {self._name} ORDER BY stored LIMIT ({half})"
        self._database.write(f"DELETE FROM {self._name} WHERE rowid IN ({older})", [()])

    @property
    def _selected(self) -> str:
        return ", ".join(f"own.{column}" for column in ("value", *self._columns))

    def _where(self, prefix: Sequence[str]) -> str:
        return " AND ".join(f"{column} = ?" for column in self._columns[: len(prefix)])

    def _unsealed(self, rows: Iterable[tuple[str, ...]]) -> dict[RowKey, T]:
        found = {}
        for row in rows:
            key = _from_sql(row[1:])
            if key is None:
                continue
            value = unseal(row[0], self._kind, self._name, *key)
            if value is not None:
                found[key] = value
        return found


def _to_sql(key: RowKey) -> RowKey:
    """SQLite takes only Unicode, which a file name need not be. So each byte is a character."""
    if "".join(key).isascii():
        return key
    return tuple(part.encode(errors="surrogatepass").decode("latin-1") for part in key)


def _from_sql(key: RowKey) -> RowKey | None:
    """Undoes `_to_sql`. None if damage has left anything else in the columns."""
    try:
        if "".join(key).isascii():
            return key
        return tuple(part.encode("latin-1").decode(errors="surrogatepass") for part in key)
    except (TypeError, UnicodeError):
        return None
