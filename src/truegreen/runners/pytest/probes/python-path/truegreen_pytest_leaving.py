"""Finds the test files whose imports or cases leave state behind in pytest's process."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Generator, Iterable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest
from truegreen_journal import Journal
from truegreen_pytest_cases import Cases, Teller
from truegreen_pytest_doctests import LastResults
from truegreen_sharing import Sharing
from truegreen_watch import OWN_AFFAIRS, Watcher

_WARNINGS = ("warnings", "_warnings", "_py_warnings")
_WIDE = ("package", "session")
_OF_ONE_FILE = ("class", "module")


def is_test_file(collector: object) -> bool:
    """Before pytest 8, a package was a kind of file too."""
    return isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)


def is_plain_test_file(collector: pytest.Collector) -> bool:
    """Doctests make a test file of any source, which others may load without naming it."""
    return type(collector) is pytest.Module and collector.path.name != "__init__.py"


def package_parent(file: Path) -> Path:
    """The folder above the file's outermost package, which pytest puts on `sys.path`."""
    return next(folder for folder in file.parents if not (folder / "__init__.py").is_file())


def file_of(node: pytest.Item | pytest.Collector) -> str | None:
    """The path of the test file that holds the node, if one does."""
    for holder in node.listchain():
        if is_test_file(holder):
            return str(holder.path)
    return None


def _automatic_fixtures(item: pytest.Item) -> set[str]:
    """Those that a case gets without asking, as any new case beside it would."""
    info = getattr(item, "_fixtureinfo", None)
    if info is None:
        return set()
    marked: list[str] = []
    for mark in item.iter_markers("usefixtures"):
        marked.extend(mark.args)
    names = list(set(info.initialnames).difference(info.argnames, marked))
    for name in names:  # It grows by those that they ask for.
        for definition in info.name2fixturedefs.get(name, ()):
            names += set(definition.argnames).difference(names)
    return set(names)


def _value_of(outcome: Any) -> object:
    if outcome.excinfo:
        return None
    return outcome.get_result()


class Leaving:
    """The files take turns, and what changes during a turn is that file's doing.

    The journal `files` gets each file as it is `collected`, again when it has `left` something, and
    as `imprinted` if the later files are not credited with all the calls that did so.
    """

    def __init__(self, watcher: Watcher, config: pytest.Config, answers: str, tell: Teller) -> None:
        self._watcher = watcher
        self._files = Journal(watcher.settings["folder"], "files")
        # That plugin puts the filters back after each file's import, and after each case.
        unwatched: tuple[str, ...] = ()
        if config.pluginmanager.hasplugin("warnings"):
            unwatched = _WARNINGS
        self._sharing = Sharing(watcher, unwatched)
        self._sharing.disk.leave_out(os.path.dirname(answers))
        self._cases = Cases(watcher, self._sharing, tell)
        self._last_results = LastResults(self._sharing)
        # Some cases are left out, which is sound only if the others are told apart.
        self.has_reused_cases = False
        self.is_in_order = not hasattr(config, "workerinput")
        self._last_file: str | None = None
        self._collected: dict[str, None] = {}
        self._submodules: dict[str, list[str]] = defaultdict(list)
        self._left_by_import: set[str] = set()
        self._left_by_cases: set[str] = set()
        self._what_was_left: dict[str, str] = {}
        # The file whose turn it is, and the folder that pytest may put on `sys.path` for it.
        self._file: str | None = None
        self._folder: str | None = None
        self._is_collecting = True
        self._is_files_last_case = False
        self._is_runs_last_case = False
        self._own_journals: dict[str, Journal] = {}
        self._scratch_made = len(watcher.scratch.made)
        self._scratch_at_case = self._scratch_made
        self._sharing.disk.add(watcher.scratch.share_since(0))
        # By name, the wide fixtures that every case gets, and those whose values cannot be read.
        self._everyones: set[str] = set()
        self._unreadable: set[str] = set()
        self._guarded = watcher.guarded

    def marks(self, file: str) -> dict[str, object]:
        """What the `used` event adds for this file."""
        marks: dict[str, object] = {"leaves": self._leaves(file)}
        if journal := self._own_journals.get(file):
            marks.update(journal=journal.name, size=None)
        return marks

    def _leaves(self, file: str) -> str | None:
        by_import = file in self._left_by_import
        if file not in self._left_by_cases:
            return "import" if by_import else None
        if not self.is_in_order:
            return "all"
        return "both" if by_import else "later"

    def _leave(self, file: str, what: str) -> None:
        if self._is_collecting:
            self._left_by_import.add(file)
        else:
            self._left_by_cases.add(file)
        self._files.note("left", file, self._leaves(file))
        self._what_was_left[file] = what

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        """A file's turn begins as it is collected, and the last one's ends."""
        self._guarded(self._turn_to_import)(collector)
        yield

    def _turn_to_import(self, collector: pytest.Collector) -> None:
        file = file_of(collector)
        if is_test_file(collector) and file:
            self._collected[file] = None
            is_plain = is_plain_test_file(collector)
            self._files.note("collected", file, is_plain)
            if is_plain:
                self._sharing.test_files.add(file)
        if file != self._file:
            self._end_import()
            self._file = file
            self._folder = None
            if file:
                self._folder = str(package_parent(Path(file)))

    def _end_import(self) -> None:
        file = self._file
        if file:
            self._submodules[file] += self._sharing.submodules()
            if self._sharing.has_loaded_more(file):
                # Without this file, another may fail to import.
                self._watcher.journal.note("probed", file)
        change = self._sharing.change(self._folder)
        self._share_scratch()
        if file and change:
            self._leave(file, change)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self) -> Generator[None, Any, None]:
        """The last import's turn ends here."""
        self._guarded(self._end_collection)()
        yield

    def _end_collection(self) -> None:
        self._end_import()
        for file, names in self._submodules.items():
            self._leave_if_leaned_on(file, names)
        self._file = None
        self._is_collecting = False

    def take_order(self, items: list[pytest.Item]) -> None:
        """Learn from the whole suite's cases, in the order in which a whole run takes them."""
        turns = [file for file, _ in groupby(map(file_of, items))]
        with_cases = set(turns)
        self.is_in_order &= turns == [file for file in self._collected if file in with_cases]
        self._last_results.take_suite(items)
        has_namesakes = len({item.nodeid for item in items}) < len(items)
        self._cases.takes_imprints = self.is_in_order and not has_namesakes
        last_cases = {file_of(item): item for item in items}
        used = [_automatic_fixtures(item) for item in last_cases.values()]
        self._everyones = set()
        if used:
            self._everyones = set.intersection(*used)

    def _leave_if_leaned_on(self, file: str, submodules: Iterable[str]) -> None:
        if name := next(filter(self._sharing.is_leaned_on, submodules), None):
            self._leave(file, f"the module {name}")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, Any, None]:
        """A case is part of its file's turn."""
        self._guarded(self._begin_case)(item, nextitem)
        yield

    def _begin_case(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        file = file_of(item)
        if not self._own_journals:
            # What pytest and its plugins did between collecting and running is no file's doing.
            self._sharing.change()
            self._cases.turn_on(must=self.has_reused_cases)
        if file != self._last_file:
            self._cases.begin_file(item, last_has_left=self._last_file in self._left_by_cases)
            self._last_file = file
        if file and file not in self._own_journals:
            name = f"{self._watcher.journal.name}-{len(self._own_journals)}"
            self._own_journals[file] = Journal(self._watcher.settings["folder"], name)
        self._file = file
        self._watcher.own_journal = self._own_journals.get(file or "")
        self._is_runs_last_case = nextitem is None
        self._is_files_last_case = nextitem is None or file_of(nextitem) != file
        self._scratch_at_case = len(self._watcher.scratch.made)
        self._cases.begin(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """The value of a fixture that outlives a file is shared state too."""
        if fixturedef.scope in _WIDE:
            self._guarded(self._before_wide_fixture)(fixturedef)
            self._watcher.calls.carry(True)
            outcome = yield
            self._watcher.calls.carry(False)
            self._guarded(self._after_wide_fixture)(fixturedef, _value_of(outcome))
        elif fixturedef.scope in _OF_ONE_FILE:
            made = len(self._watcher.scratch.made)
            interrupted = self._cases.begin_set_up()
            outcome = yield
            has_folder = len(self._watcher.scratch.made) > made
            end_set_up = partial(self._cases.end_set_up, has_folder=has_folder)
            self._guarded(end_set_up)(interrupted, fixturedef, _value_of(outcome))
        else:
            yield

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        """A fixture has been torn down."""
        self._guarded(self._cases.end_teardown)(fixturedef)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Tell a case that passed from one that was skipped."""
        if report.when == "call" and report.passed:
            self._cases.note_pass()

    def _before_wide_fixture(self, fixturedef: Any) -> None:
        self._scratch_made = len(self._watcher.scratch.made)
        if fixturedef.argname in self._everyones:
            self._check_cases()
            self._cases.look(is_fresh=True)

    def _after_wide_fixture(self, fixturedef: Any, value: object) -> None:
        """Whichever file comes first sets up what all of them use, so that is no one's doing."""
        if fixturedef.argname in self._everyones:
            self._cases.overlook()
        self._share_scratch()
        if not self._sharing.state.add_fixture(value, self._cases.place_for(fixturedef)):
            self._unreadable.add(fixturedef.argname)
        self._pass_own_affairs_on()
        fixturedef.addfinalizer(self._guarded(self._before_wide_teardown))

    def _before_wide_teardown(self) -> None:
        """What is undone at the end of the run is no file's doing either."""
        if self._is_runs_last_case:
            self._end_cases()

    def _share_scratch(self) -> None:
        self._sharing.disk.add(self._watcher.scratch.share_since(self._scratch_made))
        self._scratch_made = len(self._watcher.scratch.made)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        """Look for changes once a case has been torn down."""
        if call.when == "call":
            self._guarded(self._last_results.note_end)(item)
        if call.when == "teardown":
            self._guarded(self._end_case)(item)
        yield

    def _end_case(self, item: pytest.Item) -> None:
        file = file_of(item)
        names = self._unreadable.intersection(getattr(item, "fixturenames", ()))
        if file and names:
            self._leave(file, f"the fixture {min(names)}")
            self._pass_own_affairs_on()
            self._cases.note_leaving()
        if self._is_files_last_case:
            self._end_cases()
        self._cases.look(is_fresh=self._is_files_last_case)
        if self._cases.end(self._own_journals.get(file or "")) and self._cases.is_on:
            # It may have told later cases of its temporary folder.
            self._sharing.disk.add(self._watcher.scratch.share_since(self._scratch_at_case))
        if file and self._cases.has_imprints:
            self._files.note("imprinted", file)

    def _end_cases(self) -> None:
        self._check_cases()
        if self._file in self._left_by_cases:
            self._pass_own_affairs_on()
        self._file = None
        self._watcher.own_journal = None

    def _check_cases(self) -> None:
        if self._file:
            self._leave_if_leaned_on(self._file, self._sharing.submodules())
            if change := self._sharing.change() or self._sharing.state.doubt():
                self._leave(self._file, change)

    def _pass_own_affairs_on(self) -> None:
        """What a program or a database said may now be held where later files find it."""
        journal = self._watcher.own_journal
        if journal is None:
            return
        for fact in list(journal.written):
            if fact[0] in OWN_AFFAIRS:
                self._watcher.journal.note(*fact)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> Generator[None, Any, None]:
        """Stop watching once all cases have run."""
        yield
        self.close()

    def close(self) -> None:
        """Let go of every object."""
        self._sharing.close()
        self._cases.close()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        """For whoever wonders why these files run with the others."""
        for file, what in self._what_was_left.items():
            terminalreporter.write_line(
                f"truegreen: {os.path.relpath(file)} leaves a change to {what}"
            )
