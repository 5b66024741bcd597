"""The local ledger: what passed, on which inputs, and what failed when it last ran."""

import time
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from truegreen.model.suite import TestFile
from truegreen.state.codec import digest, dumps, loads
from truegreen.state.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS gates (key, inputs, value, stored, PRIMARY KEY (key, inputs));
CREATE TABLE IF NOT EXISTS files (key, tree, test, value, stored, PRIMARY KEY (key, tree, test));
CREATE TABLE IF NOT EXISTS history (gate, test, failed, seconds, stored, PRIMARY KEY (gate, test));
CREATE TABLE IF NOT EXISTS facets (gate PRIMARY KEY, value, stored);
"""


class GatePass(Struct, frozen=True):
    """`outputs` names the kept files of a gate that has any."""

    outputs: str | None = None


class FilePass(Struct, frozen=True):
    passed: int
    skipped: int


class LastRun(Struct, frozen=True):
    failed: bool
    seconds: float


class Ledger:
    """Passes are found by content alone. History belongs to one worktree, and only ever adds work."""

    def __init__(self, folder: Path, worktree: Path) -> None:
        self._database = Database(folder / "ledger-1.sqlite", _SCHEMA)
        self._worktree = str(worktree)

    def gate_passes(self, key: str, inputs: Iterable[str]) -> dict[str, GatePass]:
        """Those of `inputs`, each a tree id or a digest of a part of one, on which the whole gate passed."""
        query = "SELECT inputs, value FROM gates WHERE key = ? AND inputs IN (SELECT value FROM json_each(?))"
        return {name: loads(value, GatePass) for name, value in self._database.read(query, key, dumps(list(inputs)))}

    def add_gate_pass(self, key: str, inputs: Iterable[str], value: GatePass) -> None:
        rows = [(key, name, dumps(value), time.time()) for name in inputs]
        self._database.write("INSERT OR REPLACE INTO gates VALUES (?, ?, ?, ?)", rows)

    def void_gate_pass(self, key: str, inputs: Iterable[str]) -> None:
        self._database.write("DELETE FROM gates WHERE key = ? AND inputs = ?", [(key, name) for name in inputs])

    def file_passes(self, key: str, tree: str) -> dict[TestFile, FilePass]:
        rows = self._database.read("SELECT test, value FROM files WHERE key = ? AND tree = ?", key, tree)
        return {loads(test, TestFile): loads(value, FilePass) for test, value in rows}

    def add_file_passes(self, key: str, tree: str, passes: dict[TestFile, FilePass]) -> None:
        rows = [(key, tree, dumps(test), dumps(value), time.time()) for test, value in passes.items()]
        self._database.write("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def void_file_passes(self, key: str, tree: str, tests: Iterable[TestFile]) -> None:
        rows = [(key, tree, dumps(test)) for test in tests]
        self._database.write("DELETE FROM files WHERE key = ? AND tree = ? AND test = ?", rows)

    def history(self, gate: str) -> dict[TestFile, LastRun]:
        rows = self._database.read("SELECT test, failed, seconds FROM history WHERE gate = ?", self._own(gate))
        return {loads(test, TestFile): LastRun(bool(failed), seconds) for test, failed, seconds in rows}

    def add_history(self, gate: str, runs: dict[TestFile, LastRun]) -> None:
        rows = [(self._own(gate), dumps(test), run.failed, run.seconds, time.time()) for test, run in runs.items()]
        self._database.write("INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?)", rows)

    def facets(self, gate: str) -> dict[str, str]:
        """The parts of the key under which this gate last passed, to say what has changed since."""
        rows = self._database.read("SELECT value FROM facets WHERE gate = ?", self._own(gate))
        return loads(rows[0][0], dict[str, str]) if rows else {}

    def set_facets(self, gate: str, facets: dict[str, str]) -> None:
        row = (self._own(gate), dumps(facets), time.time())
        self._database.write("INSERT OR REPLACE INTO facets VALUES (?, ?, ?)", [row])

    def prune(self, before: float) -> None:
        for table in ("gates", "files", "history", "facets"):
            self._database.write(f"DELETE FROM {table} WHERE stored < ?", [(before,)])

    def _own(self, gate: str) -> str:
        return digest(self._worktree, gate)
