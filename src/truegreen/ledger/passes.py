"""The local ledger: what passed, on which inputs, and what failed when it last ran."""

import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from truegreen.ledger.seal import seal, unseal
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.state.codec import digest, dumps
from truegreen.state.database import Database

T = TypeVar("T")

# Every table holds sealed values under a pair of names. `stored` is when a row was last of use.
_TABLES = ("gates", "passes", "trees", "history", "facets")
_SCHEMA = "".join(
    f"CREATE TABLE IF NOT EXISTS {table} (key, name, stored, value, PRIMARY KEY (key, name));"
    for table in _TABLES
)
_USED_BYTES = """
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_NAME = re.compile(rb"[0-9a-f]{32} \w+")
PASSES_PER_TEST = 12
MOST_BYTES = 256 * 2**20


class GatePass(Struct, frozen=True):
    """`outputs` names the kept files of a gate that has any."""

    outputs: str | None = None
    # For a whole check, the key that each gate had.
    keys: dict[str, str] = {}


class FilePass(Struct, frozen=True, array_like=True):
    test: TestFile
    tree: str
    passed: int
    skipped: int
    seconds: float
    # None if nothing was recorded. Its lent files are in `lent`, each with a digest of its content.
    usage: Usage | None = None
    lent: dict[str, int] = {}

    @property
    def name(self) -> str:
        return _name(self.test, self.tree)


class Settled(Struct, frozen=True, array_like=True):
    """What a check that passed made of one tree, so that the next one need not work it out again."""

    # The tests that ran or were reused, each with its cases that passed and that were skipped.
    tests: list[tuple[TestFile, int, int]]
    # It holds while these lent files are unchanged.
    lent: dict[str, int]


class LastRun(Struct, frozen=True):
    failed: bool
    seconds: float
    affects_others: bool = False


class Ledger:
    """Passes are found by content alone. History belongs to one worktree, and only ever adds work.

    A row that is damaged, or that another version wrote, is one that is missing.
    """

    def __init__(self, folder: Path, worktree: Path) -> None:
        self._database = Database(folder / "ledger-2.sqlite", _SCHEMA)
        self._worktree = str(worktree)

    def gate_passes(self, key: str, inputs: Iterable[str]) -> dict[str, GatePass]:
        """Those of `inputs`, each a tree id or a digest of a part of one, on which the whole gate passed."""
        return self._get("gates", key, inputs, GatePass)

    def add_gate_pass(self, key: str, inputs: Iterable[str], value: GatePass) -> None:
        self._put("gates", key, dict.fromkeys(inputs, value))

    def void_gate_pass(self, key: str, inputs: Iterable[str]) -> None:
        self._delete("gates", key, inputs)

    def pass_names(self, key: str) -> list[list[str]]:
        """For each test, the names of its passes, the one that was last of use first. Each ends in its tree's id."""
        by_test: dict[bytes, list[str]] = {}
        query = "SELECT CAST(name AS BLOB) FROM passes WHERE key = ? ORDER BY stored DESC"
        for (name,) in self._database.read(query, key):
            if name and _NAME.fullmatch(name):
                by_test.setdefault(name[:32], []).append(name.decode())
        return list(by_test.values())

    def file_passes(self, key: str, names: Iterable[str]) -> dict[str, FilePass]:
        return self._get("passes", key, names, FilePass)

    def add_file_passes(self, key: str, passes: Iterable[FilePass]) -> None:
        rows = {found.name: found for found in passes}
        if rows:
            self._put("passes", key, rows)
            self._delete(
                "passes",
                key,
                (name for names in self.pass_names(key) for name in names[PASSES_PER_TEST:]),
            )

    def renew_file_passes(self, key: str, passes: Iterable[FilePass]) -> None:
        rows = [(time.time(), key, found.name) for found in passes]
        self._database.write("UPDATE passes SET stored = ? WHERE key = ? AND name = ?", rows)

    def void_file_passes(
        self, key: str, tests: Iterable[TestFile], tree: str | None = None
    ) -> None:
        """Forget the passes of these tests: on one tree, or else on all."""
        rows = [(key, _name(test, tree or ""), _name(test, tree or "~")) for test in tests]
        self._database.erase("DELETE FROM passes WHERE key = ? AND name BETWEEN ? AND ?", rows)

    def settled(self, key: str, tree: str) -> Settled | None:
        return self._get("trees", key, [tree], Settled).get(tree)

    def settle(self, key: str, tree: str, settled: Settled) -> None:
        self._put("trees", key, {tree: settled})

    def unsettle(self, key: str, tree: str) -> None:
        self._delete("trees", key, [tree])

    def history(self, gate: str) -> dict[TestFile, LastRun]:
        """A command gate's own run is under the file with no name."""
        key = self._own(gate)
        rows = self._database.read("SELECT name, value FROM history WHERE key = ?", key)
        return dict(
            filter(
                None,
                (
                    unseal(value, tuple[TestFile, LastRun], "history", key, name)
                    for name, value in rows
                ),
            )
        )

    def add_history(self, gate: str, runs: Mapping[TestFile, LastRun]) -> None:
        self._put(
            "history", self._own(gate), {digest(test): (test, run) for test, run in runs.items()}
        )

    def add_times(self, gate: str, times: Iterable[Timing]) -> None:
        """The times of runs elsewhere. What failed here last stays so."""
        failed = {test for test, last in self.history(gate).items() if last.failed}
        self.add_history(
            gate,
            {
                one.test: LastRun(one.test in failed, one.seconds, one.affects_others)
                for one in times
            },
        )

    def facets(self, gate: str) -> dict[str, str]:
        """The parts of the key under which this gate last passed, to say what has changed since."""
        return self._get("facets", self._own(gate), [""], dict[str, str]).get("", {})

    def set_facets(self, gate: str, facets: dict[str, str]) -> None:
        self._put("facets", self._own(gate), {"": facets})

    def prune(self, before: float) -> None:
        for table in _TABLES:
            self._database.write(
                f"DELETE FROM {table} WHERE stored < ? OR typeof(stored) != 'real'", [(before,)]
            )
        self._database.read("VACUUM")

    def trim(self, most_bytes: int = MOST_BYTES) -> None:
        """If the ledger has outgrown its bound, drop the older half of the bulky rows. Their pages are used again."""
        if any(used > most_bytes for (used,) in self._database.read(_USED_BYTES)):
            for table in ("passes", "trees", "gates"):
                older = f"SELECT rowid FROM {table} ORDER BY stored LIMIT (SELECT (count(*) + 1) / 2 FROM {table})"
                self._database.write(f"DELETE FROM {table} WHERE rowid IN ({older})", [()])

    def _get(self, table: str, key: str, names: Iterable[str], kind: type[T]) -> dict[str, T]:
        query = f"SELECT name, value FROM {table} WHERE key = ? AND name IN (SELECT value FROM json_each(?))"
        rows = self._database.read(query, key, dumps(list(names)))
        return {
            name: found
            for name, value in rows
            if (found := unseal(value, kind, table, key, name)) is not None
        }

    def _put(self, table: str, key: str, values: Mapping[str, object]) -> None:
        rows = [
            (key, name, time.time(), seal(value, table, key, name))
            for name, value in values.items()
        ]
        self._database.write(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?)", rows)

    def _delete(self, table: str, key: str, names: Iterable[str]) -> None:
        self._database.erase(
            f"DELETE FROM {table} WHERE key = ? AND name = ?", [(key, name) for name in names]
        )

    def _own(self, gate: str) -> str:
        return digest(self._worktree, gate)


def _name(test: TestFile, tree: str) -> str:
    return f"{digest(test)} {tree}"
