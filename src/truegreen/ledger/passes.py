"""The local ledger: what passed, on which inputs, and what failed when it last ran."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, structs

from truegreen.ledger.pieces import Piece, Pieces, put_back
from truegreen.ledger.tables import RowKey, Table, create_statement
from truegreen.model.cases import CaseUsage
from truegreen.model.checked_types import CheckedTypes
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.model.trace import Trace
from truegreen.model.usage import Usage
from truegreen.state.codec import digest
from truegreen.state.database import Database

T = TypeVar("T")

PASSES_PER_TEST = 12
MOST_BYTES = 256 * 2**20

# The key columns of each table.
_COLUMNS = {
    "gate_passes": ("gate_key", "inputs"),
    "command_passes": ("gate_key", "tree"),
    "file_passes": ("gate_key", "file", "project", "tree"),
    "pieces": ("digest",),
    "settled_trees": ("gate_key", "tree"),
    "gate_runs": ("worktree", "gate"),
    "test_runs": ("worktree", "gate", "file", "project"),
    "facets": ("worktree", "gate"),
}


class GatePass(Struct, frozen=True):
    """The pass of a whole gate, or of a whole check."""

    # The name of the files that were kept, for a gate that has outputs.
    outputs: str | None = None
    # For a whole check, the key that each gate had.
    keys: dict[str, str] = {}


class CommandPass(Struct, frozen=True):
    """The pass of a command on one tree, with what was opened while it ran."""

    tree: str
    trace: Trace
    # As in `GatePass`.
    outputs: str | None = None


class FilePass(Struct, frozen=True, array_like=True):
    """The pass of one test file on one tree, with what the test was seen to use."""

    test: TestFile
    tree: str
    passed: int
    skipped: int
    seconds: float
    # None if nothing was recorded.
    usage: Usage | None = None
    # The lent files that it used, each with a digest of its content.
    lent: dict[str, int] = {}
    # What stood for the whole installation in the gate's key.
    installation: str = ""
    # The packages that it needs, each with a mark that is empty for one that was not installed.
    # None if it needs the whole installation.
    packages: dict[str, str] | None = None


class _StoredPass(Struct, frozen=True, array_like=True):
    """A pass without its large parts, and the digest of each of those."""

    rest: FilePass
    pieces: dict[str, str]


class Settled(Struct, frozen=True, array_like=True):
    """What a check that passed made of one tree, so that the next need not work it out again."""

    # The tests that ran or were reused, each with its cases that passed and that were skipped.
    tests: list[tuple[TestFile, int, int]]
    # It holds while these lent files are unchanged.
    lent: dict[str, int]


class LastRun(Struct, frozen=True):
    """How a test file or a command did when it last ran in this worktree."""

    failed: bool
    seconds: float
    affects_others: bool = False


class Ledger:
    """Stores passes under their gate's key, and each worktree's history under the gate's name.

    Passes are found by content alone. History only ever adds work. A row that is damaged, or that
    another version wrote, is one that is missing.
    """

    def __init__(self, folder: Path, worktree: Path) -> None:
        self.path = folder / _file_name()
        self._database = Database(self.path, _schema())
        self._worktree = str(worktree)
        self._gate_passes = self._table("gate_passes", GatePass)
        self._command_passes = self._table("command_passes", CommandPass)
        self._file_passes = self._table("file_passes", _StoredPass)
        self._piece_rows = self._table("pieces", Piece)
        self._pieces = Pieces(self._piece_rows)
        self._settled_trees = self._table("settled_trees", Settled)
        self._gate_runs = self._table("gate_runs", LastRun)
        self._test_runs = self._table("test_runs", LastRun)
        self._facets = self._table("facets", dict[str, str])

    def gate_passes(self, key: str, inputs: Iterable[str]) -> dict[str, GatePass]:
        """Those of `inputs` on which the whole gate passed.

        Each is a tree's id, or a digest of a part of a tree.
        """
        found = self._gate_passes.get_many((key, one) for one in inputs)
        return {one: gate_pass for (_, one), gate_pass in found.items()}

    def add_gate_pass(self, key: str, inputs: Iterable[str], value: GatePass) -> None:
        """Store the same pass for each of `inputs`."""
        self._gate_passes.put({(key, one): value for one in inputs})

    def void_gate_pass(self, key: str, inputs: Iterable[str]) -> None:
        """Forget that the whole gate passed on any of `inputs`."""
        self._gate_passes.delete((key, one) for one in inputs)

    def command_passes(self, key: str) -> list[CommandPass]:
        """A command's passes that have a trace, the one that was last of use first."""
        rows = [(key, tree) for (tree,) in self._command_passes.keys_under(key)]
        found = self._command_passes.get_many(rows)
        return [found[row] for row in rows if row in found]

    def add_command_pass(self, key: str, found: CommandPass) -> None:
        """Store a pass, or note that it was of use. A gate keeps the last `PASSES_PER_TEST`."""
        self._command_passes.put({(key, found.tree): found})
        surplus = self._command_passes.keys_under(key)[PASSES_PER_TEST:]
        self._command_passes.delete((key, tree) for (tree,) in surplus)

    def void_command_passes(self, key: str, trees: Iterable[str]) -> None:
        """Forget a command's passes on these trees."""
        self._command_passes.delete((key, tree) for tree in trees)

    def passed_trees(self, key: str) -> dict[TestFile, list[str]]:
        """For each test, the trees on which it has a pass, the one that was last of use first.

        This is a cheap index, and no evidence. Only `file_passes` shows that a pass is sound.
        """
        trees: dict[TestFile, list[str]] = {}
        for file, project, tree in self._file_passes.keys_under(key):
            trees.setdefault(TestFile(file, project), []).append(tree)
        return trees

    def file_passes(self, key: str, wanted: Iterable[tuple[TestFile, str]]) -> list[FilePass]:
        """The pass of each of these tests on the tree beside it, in order, where there is one."""
        rows = [_pass_row(key, test, tree) for test, tree in wanted]
        found = self._file_passes.get_many(rows)
        self._pieces.load(name for one in found.values() for name in one.pieces.values())
        passes = (self._whole(found[row]) for row in rows if row in found)
        return [one for one in passes if one]

    def latest_passes(self, key: str, preferred_tree: str | None = None) -> list[FilePass]:
        """Each test's pass on `preferred_tree`, or else the one that was last of use."""
        wanted = []
        for test, trees in self.passed_trees(key).items():
            if preferred_tree and preferred_tree in trees:
                wanted.append((test, preferred_tree))
            else:
                wanted.append((test, trees[0]))
        return self.file_passes(key, wanted)

    def add_file_passes(self, key: str, passes: Iterable[FilePass]) -> None:
        """Store passes. Each test keeps the `PASSES_PER_TEST` that were last of use."""
        pieces = Pieces(self._piece_rows)
        rows = {_pass_row(key, one.test, one.tree): _in_pieces(one, pieces) for one in passes}
        if not rows:
            return
        pieces.save()
        self._file_passes.put(rows)
        surplus = []
        for test, trees in self.passed_trees(key).items():
            for tree in trees[PASSES_PER_TEST:]:
                surplus.append(_pass_row(key, test, tree))
        self._file_passes.delete(surplus)

    def renew_file_passes(self, key: str, passes: Iterable[FilePass]) -> None:
        """Note that these passes were of use, so that they are kept longest and tried first."""
        self._file_passes.renew(_pass_row(key, found.test, found.tree) for found in passes)
        self._pieces.renew()

    def void_file_passes(
        self, key: str, tests: Iterable[TestFile], tree: str | None = None
    ) -> None:
        """Forget the passes of these tests: on one tree, or else on all."""
        if tree:
            self._file_passes.delete(_pass_row(key, test, tree) for test in tests)
        else:
            self._file_passes.delete((key, test.file, test.project) for test in tests)

    def settled(self, key: str, tree: str) -> Settled | None:
        """What the last check that passed made of this tree."""
        return self._settled_trees.get(key, tree)

    def settle(self, key: str, tree: str, settled: Settled) -> None:
        """Store what a check that passed made of this tree."""
        self._settled_trees.put({(key, tree): settled})

    def unsettle(self, key: str, tree: str) -> None:
        """Make the next check of this tree look at each test's own passes again."""
        self._settled_trees.delete([(key, tree)])

    def history(self, gate: str) -> dict[TestFile, LastRun]:
        """The last run of each of this gate's test files."""
        runs = self._test_runs.get_under(self._worktree, gate)
        return {TestFile(file, project): run for (_, _, file, project), run in runs.items()}

    def when_files_ran(self, gate: str) -> dict[TestFile, float]:
        """The time of each run in `history`."""
        times = self._test_runs.times_under(self._worktree, gate)
        return {TestFile(file, project): at for (_, _, file, project), at in times.items()}

    def when_command_ran(self, gate: str) -> float:
        """The time of `last_run`, or 0 if there is none."""
        return max(self._gate_runs.times_under(self._worktree, gate).values(), default=0.0)

    def add_history(self, gate: str, runs: Mapping[TestFile, LastRun]) -> None:
        """Replace the last runs of these test files."""
        rows: dict[RowKey, LastRun] = {}
        for test, run in runs.items():
            rows[self._worktree, gate, test.file, test.project] = run
        self._test_runs.put(rows)

    def last_run(self, gate: str) -> LastRun | None:
        """The last run of something that has no test files, such as a command gate."""
        return self._gate_runs.get(self._worktree, gate)

    def set_last_run(self, gate: str, run: LastRun) -> None:
        """Replace what `last_run` returns."""
        self._gate_runs.put({(self._worktree, gate): run})

    def times(self, gate: str) -> list[Timing]:
        """How long this gate's command, or each of its test files, took when it last ran."""
        times = []
        if run := self.last_run(gate):
            times.append(Timing(gate, "", "", run.seconds))
        for test, run in self.history(gate).items():
            times.append(Timing(gate, test.file, test.project, run.seconds, run.affects_others))
        return times

    def add_times(self, gate: str, times: Iterable[Timing]) -> None:
        """Adopt the times of runs elsewhere. What failed here last stays so."""
        failed = {test for test, run in self.history(gate).items() if run.failed}
        runs = {}
        for timing in times:
            if timing.file:
                test = timing.test
                runs[test] = LastRun(test in failed, timing.seconds, timing.affects_others)
            else:
                self._set_command_time(gate, timing.seconds)
        self.add_history(gate, runs)

    def facets(self, gate: str) -> dict[str, str]:
        """The parts of the key under which this gate last passed, to say what has changed since."""
        return self._facets.get(self._worktree, gate) or {}

    def set_facets(self, gate: str, facets: dict[str, str]) -> None:
        """Replace what `facets` returns."""
        self._facets.put({(self._worktree, gate): facets})

    def prune(self, before: float) -> None:
        """Drop all that was last of use before that time, and give the space back."""
        self._gate_passes.drop_before(before)
        self._command_passes.drop_before(before)
        self._file_passes.drop_before(before)
        self._piece_rows.drop_before(before)
        self._settled_trees.drop_before(before)
        self._gate_runs.drop_before(before)
        self._test_runs.drop_before(before)
        self._facets.drop_before(before)
        self._database.read("VACUUM")
        self._database.remove_other_versions("ledger-*.sqlite", before)

    def trim(self, most_bytes: int = MOST_BYTES) -> None:
        """If the ledger has outgrown its bound, drop the older half of the bulky rows.

        The file does not shrink, but their pages are used again.
        """
        if self._database.used_bytes() > most_bytes:
            self._command_passes.drop_older_half()
            self._file_passes.drop_older_half()
            self._piece_rows.drop_older_half()
            self._settled_trees.drop_older_half()
            self._gate_passes.drop_older_half()

    def _whole(self, stored: _StoredPass) -> FilePass | None:
        found = stored.rest
        pieces = self._pieces.named(stored.pieces)
        if pieces is None:
            return None
        if found.usage and pieces:
            found = structs.replace(found, usage=put_back(found.usage, pieces))
        if "lent" in pieces:
            found = structs.replace(found, lent=pieces["lent"].lent)
        if "packages" in pieces:
            found = structs.replace(found, packages=pieces["packages"].packages)
        return found

    def _table(self, name: str, kind: type[T]) -> Table[T]:
        return Table(self._database, name, _COLUMNS[name], kind)

    def _set_command_time(self, gate: str, seconds: float) -> None:
        last = self.last_run(gate)
        failed = last is not None and last.failed
        self.set_last_run(gate, LastRun(failed, seconds))


def _in_pieces(found: FilePass, pieces: Pieces) -> _StoredPass:
    names: dict[str, str] = {}
    usage = found.usage and pieces.take_out_of(found.usage, names)
    lent = pieces.take_out("lent", found.lent, names, "lent")
    packages = pieces.take_out("packages", found.packages, names, "packages")
    return _StoredPass(structs.replace(found, usage=usage, lent=lent, packages=packages), names)


def _pass_row(key: str, test: TestFile, tree: str) -> RowKey:
    return (key, test.file, test.project, tree)


def _schema() -> str:
    return "".join(create_statement(name, columns) for name, columns in _COLUMNS.items())


def _file_name() -> str:
    """A version with other tables, or with other fields in their values, has a file of its own."""
    fields = [
        kind.__struct_fields__
        for kind in (
            GatePass,
            CommandPass,
            FilePass,
            Usage,
            CaseUsage,
            Piece,
            CheckedTypes,
            Trace,
            Settled,
            LastRun,
        )
    ]
    return f"ledger-{digest(_schema(), fields)[:8]}.sqlite"
