"""A pytest plugin that lists the suite, or runs only the files asked for and reports on them.

It runs in the project's interpreter, so it must load on Python 3.9 and pytest 7, and never warn.
"""

from __future__ import annotations

import json
import os
import re
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from truegreen_forks import fork_for_each_file
from truegreen_journal import PROBES
from truegreen_origins import editable_mappings, was_importing
from truegreen_pytest_alone import Alone, keep_apart
from truegreen_pytest_capture import Turns
from truegreen_pytest_cases import name_of
from truegreen_pytest_helpers import is_helper
from truegreen_pytest_leaving import Leaving, file_of, is_test_file, package_parent
from truegreen_pytest_tangled import Tangled, is_django_suite
from truegreen_pytest_usage import Closing, is_pytests_own, note_settings
from truegreen_watch import leave_search_path, watch

# Taken away, so that a pytest that some test starts cannot answer in this one's name.
REQUEST_FILE = os.environ.pop("TRUEGREEN_REQUEST", None)
REQUEST: dict[str, Any] = {}
if REQUEST_FILE:
    REQUEST = json.loads(Path(REQUEST_FILE).read_bytes())
START = Path.cwd()
leave_search_path(os.path.dirname(os.path.abspath(__file__)))
leave_search_path(PROBES)
leave_search_path(f"{PROBES}/at-start")
# The position of the one file that this process is for, if each has its own.
ALONE: int | None = None
if REQUEST.get("isolate") and REQUEST["tests"]:
    ALONE = fork_for_each_file(REQUEST)
    WATCHER = watch(f"file-{ALONE}")
else:
    WATCHER = watch()
if WATCHER:
    WATCHER.is_runners = is_pytests_own
JOURNAL = WATCHER and WATCHER.journal
CAPTURE = getattr(sys.modules.get("truegreen_capture"), "current", None)
if PROBE := WATCHER or CAPTURE:
    PROBE.journal.note_runtime(pytest.__version__)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, args: list[str]
) -> Generator[None, Any, None]:
    """Change what must be changed before pytest-cov and xdist start."""
    if CAPTURE:  # The tracer of pytest-cov would take the place of ours.
        early_config.known_args_namespace.cov_source = []
    if ALONE is not None:
        keep_apart(early_config, args, REQUEST, ALONE)
    yield


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Hand the request to a worker of xdist."""
    node.workerinput["truegreen_request"] = REQUEST_FILE


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    """Turn off whatever would leave tests out or never end."""
    for name in (
        "maxfail",
        "lf",
        "failedfirst",
        "stepwise",
        "stepwise_skip",
        "stepwise_reset",
        "looponfail",
        "testmon",
    ):
        if getattr(config.option, name, None):
            setattr(config.option, name, 0)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Register the plugins that the request calls for."""
    request_file = getattr(config, "workerinput", {}).get("truegreen_request", REQUEST_FILE)
    if not request_file:
        return
    request = json.loads(Path(request_file).read_bytes())
    is_listing = request["tests"] is None
    is_part = request["tests"] is not None and request["partial"] and ALONE is None
    coverage = config.pluginmanager.getplugin("_cov")
    has_threshold = False
    if coverage:
        has_threshold = bool(coverage.options.cov_fail_under) and not coverage.options.no_cov
        if is_listing or is_part:
            coverage.options.cov_fail_under = 0

    register = config.pluginmanager.register
    channel = Channel(request, config)
    if WATCHER and ALONE is None:
        channel.leaving = Leaving(WATCHER, config, request["answers"], channel.send_turn)
        register(channel.leaving)
    if is_listing:
        register(Lister(channel, has_threshold))
    else:
        register(Selector(channel, request))
        register(Observer(channel))
    if CAPTURE:
        register(Turns(CAPTURE, channel.positions, channel.position))
    if WATCHER:
        note_settings(WATCHER, config.inipath)
    if ALONE is not None:
        register(Alone(channel, *channel.positions))
    elif WATCHER:
        register(Closing(WATCHER))


class Channel:
    """Sends events to truegreen, in which a test file goes by its position in the request."""

    def __init__(self, request: dict[str, Any], config: pytest.Config) -> None:
        tests = enumerate(request["tests"] or ())
        self.positions = {test["file"]: index for index, test in tests if ALONE in (None, index)}
        self._files = {index: file for file, index in self.positions.items()}
        # At most one of these says what each file leaves for the others.
        self.leaving: Leaving | None = None
        self.tangled: Tangled | None = None
        # For each file, the cases that need not run, each with whether it passed or was skipped.
        self.reusable: dict[int, dict[str, bool]] = {
            index: request["tests"][index].get("reused", {}) for index in self._files
        }
        # The cases that are left out, and each case's place in the order of a whole run.
        self.reused: dict[pytest.Item, bool] = {}
        self.places: dict[pytest.Item, int] = {}
        self._known: dict[object, int | None] = {}
        # Under xdist every worker collects everything, so one speaks for all.
        worker = getattr(config, "workerinput", {}).get("workerid")
        self.tells_of_collection = worker in (None, "gw0")
        self.tells_of_results = worker is None
        # Taken now, since a test may replace them or fake the file system.
        self._answers = os.open(request["answers"], os.O_WRONLY | os.O_APPEND)
        self._write = os.write
        self._encode = json.dumps

    def send(self, **fact: object) -> None:
        """Write one event, as a line of JSON."""
        self._write(self._answers, f"{self._encode(fact)}\n".encode())

    def send_turn(self, item: pytest.Item, **facts: object) -> None:
        """Tell of one case: where it stands in the run, and what it did."""
        test = self.position(item)
        if test is None or self.leaving is None:
            return
        place = self.places.get(item, -1)
        in_order = self.leaving.is_in_order
        self.send(
            event="turn", test=test, name=name_of(item), place=place, in_order=in_order, **facts
        )

    def send_usage(self, test: int | None) -> None:
        """Credit a file with all that this process has used so far.

        One that runs alone gets the rest too.
        """
        mark: dict[str, object] = {}
        if JOURNAL:
            mark = JOURNAL.mark()
        if ALONE is None:
            self.send(event="used", test=test, **mark)
        else:
            self.send(event="used", test=test, **{**mark, "size": None})
        sharing = self.leaving or self.tangled
        if sharing and test is not None and mark:
            self.send(event="used", test=test, **{**mark, **sharing.marks(self._files[test])})

    def position(self, node: pytest.Item | pytest.Collector) -> int | None:
        """The position of the file that holds the node. None if it was not asked for."""
        holder: Any = node
        if isinstance(node, pytest.Item) and node.parent:
            holder = node.parent
        if holder not in self._known:
            self._known[holder] = self.positions.get(file_of(holder))
        return self._known[holder]


def left_unopened(collector: pytest.Collector) -> pytest.CollectReport:
    """The report that makes pytest take a file for empty, without importing it."""
    return pytest.CollectReport(collector.nodeid, "passed", None, [])


class Lister:
    """Lets pytest find the test files, and keeps it from importing them."""

    def __init__(self, channel: Channel, has_threshold: bool) -> None:
        self._channel = channel
        self._has_threshold = has_threshold
        self._files: list[pytest.Collector] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        """Note a test file in place of collecting it."""
        if not is_test_file(collector):
            return None
        self._files.append(collector)
        return left_unopened(collector)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Send the list, with what else decides how the files are found and imported."""
        if session.exitstatus != pytest.ExitCode.NO_TESTS_COLLECTED:
            return
        session.exitstatus = pytest.ExitCode.OK
        config = session.config
        files = {}
        for plugin in config.pluginmanager.get_plugins():
            module = module_of(plugin)
            if path := getattr(module, "__file__", None):
                files[path] = module
        conftests = {
            path: files.pop(path) for path in sorted(files) if Path(path).name == "conftest.py"
        }
        kinds = {type(file) for file in self._files} - {pytest.Module}
        self._channel.send(
            root=str(config.rootpath),
            tests=[str(file.path) for file in self._files],
            config=config.inipath and str(config.inipath),
            conftests={path: steers_pytest(module) for path, module in conftests.items()},
            plugins=sorted(files),
            distributions=[
                dist.project_name.lower() for _, dist in config.pluginmanager.list_plugin_distinfo()
            ],
            collectors=sorted(kind.__name__ for kind in kinds),
            search=self._search_path(config.getoption("importmode")),
            editable=editable_mappings(),
            has_threshold=self._has_threshold,
        )

    def _search_path(self, mode: str) -> list[str]:
        """`sys.path` as it will be once the test files have been imported."""
        bases = sorted({str(package_parent(file.path)) for file in self._files})
        current = [os.path.abspath(entry) for entry in sys.path]
        return {"prepend": bases + current, "append": current + bases}.get(mode, current)


def module_of(plugin: object) -> ModuleType | None:
    """The module that is the plugin, or that defines its class."""
    if isinstance(plugin, ModuleType):
        return plugin
    return sys.modules.get(type(plugin).__module__)


def steers_pytest(module: object) -> bool:
    """Whether a conftest has hooks or settings, and not only fixtures."""
    return any(name.startswith(("pytest_", "collect_ignore")) for name in vars(module))


class Selector:
    """Collects as a whole run does, and keeps the wanted files' cases, in that run's order."""

    def __init__(self, channel: Channel, request: dict[str, Any]) -> None:
        self._channel = channel
        # The files that may be imported, if not all: the gate's `tests` leave others out of the
        # suite.
        self._suite: set[str] | None = None
        if ALONE is not None:
            self._suite = set(channel.positions)
        elif request["within"] is not None:
            self._suite = {*request["within"], *channel.positions}

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Stop looking for shared state where every file is known to have some."""
        channel = self._channel
        if not (WATCHER and channel.leaving and is_django_suite(session.config)):
            return
        session.config.pluginmanager.unregister(channel.leaving)
        channel.leaving.close()
        channel.leaving = None
        channel.tangled = Tangled(WATCHER)
        session.config.pluginmanager.register(channel.tangled)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        """Import no file that is outside the suite."""
        if self._suite is None or not is_test_file(collector):
            return None
        if str(collector.path) in self._suite:
            return None
        return left_unopened(collector)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        """Drop the other files' cases, once every plugin has had its say on the order."""
        yield
        if self._channel.leaving:
            self._channel.leaving.take_order(items)
        items[:] = [item for item in items if self._channel.position(item) is not None]
        if self._channel.leaving:
            self._leave_out_reused(items)
            self._channel.leaving.has_reused_cases = bool(self._channel.reused)

    def _leave_out_reused(self, items: list[pytest.Item]) -> None:
        """Any case that the request does not know runs, as a new one must."""
        channel = self._channel
        channel.places = {item: place for place, item in enumerate(items)}
        if not any(channel.reusable.values()):
            return
        names = {item: (channel.position(item) or 0, name_of(item)) for item in items}
        counts = Counter(names.values())
        for item, (test, name) in names.items():
            if name in channel.reusable[test] and counts[test, name] == 1:
                channel.reused[item] = channel.reusable[test][name]
        items[:] = [item for item in items if item not in channel.reused]


class Observer:
    """Sends what became of each file. Reports carry their file's position, to survive xdist."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._kinds: dict[int, set[str]] = defaultdict(set)
        # The position of each test file that was collected, by its path.
        self._files: dict[str, int | None] = {}
        self._collected: dict[pytest.Item, int | None] = {}
        self._selected: Counter[int | None] = Counter()
        self._done: Counter[int | None] = Counter()
        self._seconds: dict[int | None, float] = defaultdict(float)
        self._owners: dict[str, int | None] = {}
        self._phases: dict[str, list[pytest.TestReport]] = defaultdict(list)
        self._retried: set[str] = set()
        self._last_item: pytest.Item | None = None

    def _tell_of_collection(self, **fact: object) -> None:
        if self._channel.tells_of_collection:
            self._channel.send(**fact)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        """Say that a file has started, and whether its collection failed or was skipped."""
        test = self._channel.position(collector)
        if is_test_file(collector):
            self._files[str(collector.path)] = test
        if test is not None and is_test_file(collector):
            self._kinds[test].add(type(collector).__name__)
            self._tell_of_collection(event="start", test=test)
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        if report is None:
            return
        if report.failed:
            title = report.nodeid if test is None else ""
            message = report.longreprtext + hint_on_import(report.longreprtext)
            self._tell_of_collection(event="error", test=test, title=title, message=message)
        elif report.skipped and test is not None:
            title = report.nodeid.partition("::")[2]
            self._tell_of_collection(event="case", test=test, outcome="skipped", title=title)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """Remember each case, to tell later which were deselected."""
        test = self._channel.position(item)
        if test is not None:
            self._collected[item] = test

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Report deselected cases as skipped, and end the files that have no case left."""
        self._tell_of_collection(event="found", files=list(self._files))
        self._selected = Counter(self._channel.position(item) for item in session.items)
        # A plugin may have put a copy in an item's place.
        kept = {item.nodeid for item in (*session.items, *self._channel.reused)}
        if self._channel.tells_of_collection:
            self._tell_of_reused()
        # One function may have thousands of parameters, so its deselected cases go by its name.
        left_out = [item for item in self._collected if item.nodeid not in kept]
        counts = Counter(
            (self._collected[item], title_of(item).partition("[")[0]) for item in left_out
        )
        for (test, title), count in counts.items():
            self._tell_of_collection(
                event="case", test=test, outcome="skipped", title=title, count=count
            )
        for test in self._kinds:
            if not self._selected[test]:
                self._channel.send_usage(test)
                self._tell_of_collection(event="end", test=test, helper=self._is_helper(test))

    def _is_helper(self, test: int) -> bool:
        """Whether the file may do without tests."""
        if all("Doctest" in kind for kind in self._kinds[test]):
            return True
        if test in self._collected.values():
            return False
        paths = [path for path, position in self._files.items() if position == test]
        return any(is_helper(path, self._files) for path in paths)

    def _tell_of_reused(self) -> None:
        for item, has_passed in self._channel.reused.items():
            test = self._channel.position(item)
            outcome = "skipped"
            if has_passed:
                outcome = "passed"
            title = title_of(item)
            self._channel.send(event="case", test=test, outcome=outcome, title=title, reused=True)
            self._channel.send_turn(item, passed=has_passed)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """Remember the case if it is the last of its folder."""
        self._last_item = None
        if nextitem is None or nextitem.path.parent != item.path.parent:
            self._last_item = item

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        """Add to a report what only the process that ran the case can know."""
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        test = self._channel.position(item)
        report.truegreen = [test, self._selected[test]]
        report.truegreen_importing = bool(
            report.failed and call.excinfo and was_importing(call.excinfo.tb)
        )
        if report.when != "teardown":
            return
        if not self._channel.tells_of_results:
            self._channel.send_usage(test)
        # The last test of a folder also ends the fixtures that files share, whichever of them used
        # one.
        if report.failed and item is self._last_item and ALONE is None:
            self._channel.send(event="error", title=title_of(report), message=report.longreprtext)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Send a failure at once, and any other outcome after the case's teardown."""
        if not self._channel.tells_of_results:
            return
        test, total = getattr(report, "truegreen", None) or (self._owners.get(report.nodeid), 0)
        self._owners[report.nodeid] = test
        phases = self._phases[report.nodeid]
        if report.when == "setup":
            phases.clear()
        phases.append(report)
        self._seconds[test] += report.duration
        if report.failed:
            is_case = report.when == "call" and not getattr(report, "truegreen_importing", False)
            event = "case" if is_case else "error"
            message = report.longreprtext
            self._channel.send(
                event=event, test=test, outcome="failed", title=title_of(report), message=message
            )
        if any(str(phase.outcome) == "rerun" for phase in phases):
            self._retried.add(report.nodeid)
        elif report.when == "teardown":
            self._conclude(report.nodeid, test, total)

    def _conclude(self, nodeid: str, test: int | None, total: int) -> None:
        phases = self._phases.pop(nodeid)
        if not any(phase.failed for phase in phases):
            case = {
                "outcome": outcome_of(phases),
                "title": title_of(phases[0]),
                "retried": nodeid in self._retried,
            }
            self._channel.send(event="case", test=test, **case)
        self._done[test] += 1
        if self._done[test] == total:
            self._channel.send_usage(test)
            self._channel.send(event="end", test=test, seconds=self._seconds[test])

    def pytest_warning_recorded(
        self, warning_message: warnings.WarningMessage, nodeid: str
    ) -> None:
        """To pytest, an exception that ends a thread is only a warning.

        The project can filter it out.
        """
        is_crash = warning_message.category is pytest.PytestUnhandledThreadExceptionWarning
        if is_crash and self._channel.tells_of_results:
            test = self._owners.get(nodeid)
            message = str(warning_message.message)
            self._channel.send(event="error", test=test, title="unhandled error", message=message)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Say that the run has finished, unless something cut it short."""
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK  # Each file is judged on whether that is right.
        ended = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if ended and self._channel.tells_of_results and ALONE is None:
            self._channel.send(event="finish")


def hint_on_import(message: str) -> str:
    """For a module that `python -m pytest` would have found."""
    missing = re.search(r"No module named '(\w+)'", message)
    if not missing or str(START) in sys.path or not any(START.glob(f"{missing[1]}*")):
        return ""
    return (
        "\n\npytest was started without its working folder on sys.path, "
        f"where `{missing[1]}` may be. If your project runs `python -m pytest`, "
        'give the gate `command = ["python3", "-m", "pytest"]`.'
    )


def title_of(report: pytest.TestReport | pytest.Item) -> str:
    """A case's name within its file."""
    return report.nodeid.partition("::")[2] or report.nodeid


def outcome_of(phases: list[pytest.TestReport]) -> str:
    """What became of a case, none of whose phases has failed."""
    if any(phase.when == "call" and phase.passed for phase in phases):
        return "passed"
    if any(phase.skipped for phase in phases):
        return "skipped"
    return "unknown"
