"""The adapter for pytest 7 to 9. Its probe is a plugin."""

import os
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.places import listed_tests, tree_files, tree_path, tree_paths
from truegreen.runners.protocol import Job
from truegreen.runners.recording.amendments import WithoutOtherTests
from truegreen.runners.recording.opaque_last import OpaqueLast
from truegreen.runners.recording.recorder import Recorder

# Plugins that load code or data by convention, as their distributions are named.
_LOADING_PLUGINS = frozenset(
    {"syrupy", "inline-snapshot", "snapshottest", "tavern"}
    | {f"pytest-{name}" for name in ("alembic", "bdd", "cases", "django", "dotenv", "golden", "mpl")}
    | {f"pytest-{name}" for name in ("datadir", "datafiles", "recording", "regressions", "snapshot", "vcr")}
)


class _Facts(Struct):
    root: str
    tests: list[str]
    config: str | None
    # Whether each has hooks or ignores files, beyond offering fixtures.
    conftests: dict[str, bool]
    plugins: list[str]
    distributions: list[str]
    # The class of each collector that is not pytest's own `Module`.
    collectors: list[str]
    search: list[str]
    # What each editable install's import hook maps: a module's name to its path, or to None if unknown.
    editable: dict[str, str | None]


def listing(job: Job) -> Suite:
    facts = ask_for_listing(job, [*_argv(job), "--collect-only"], _env(job, job.env), _Facts)
    mapped = (posixpath.dirname(path) for path in facts.editable.values() if path)
    project = Project(
        "",
        tree_path(job, facts.root) or "",
        listed_tests(job, facts.tests),
        setup=tree_files(job, facts.plugins),
        resolution=Resolution(search=tree_paths(job, [*facts.search, *mapped])),
        opaque=next(_reasons_to_be_opaque(job, facts), None),
    )
    configs = [path for path, steers in facts.conftests.items() if steers or _is_above(path, facts.tests)]
    # Any other conftest may gain a hook, and a custom collector may look inside a file.
    has_collector = any(not name.startswith("Doctest") for name in facts.collectors)
    by_content = has_collector or len(configs) < len(facts.conftests)
    return Suite((project,), tree_files(job, filter(None, [facts.config, *configs])), by_content)


def run(job: Job, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    argv = [*_argv(job), "--continue-on-collection-errors"]
    if job.collector:
        env = job.collector.env(None)
        return run_batch(job, argv, env | _env(job, env), None, tests, report)
    amend = None if job.gate.isolate else WithoutOtherTests(test.file for test in tests)
    recorder = Recorder(job, amend)
    env = _env(job, job.env) | recorder.env()
    if job.gate.isolate:
        return run_batch(job, argv, env, recorder, tests, report)
    queue = OpaqueLast(job)
    exit_ = run_batch(job, argv, env, recorder, queue.order(tests), queue.listening(report))
    queue.save()
    return exit_


def _is_above(conftest: str, tests: list[str]) -> bool:
    folder = f"{posixpath.dirname(conftest)}/"
    return all(test.startswith(folder) for test in tests)


def _argv(job: Job) -> list[str]:
    # `-m` puts the current folder on `sys.path`, which projects without an install depend on.
    return [*(job.gate.command or ("python3", "-m", "pytest")), "-p", "truegreen_pytest", *job.gate.args]


def _env(job: Job, given: Mapping[str, str]) -> dict[str, str]:
    return {"PYTHONPATH": os.pathsep.join(filter(None, (given.get("PYTHONPATH"), str(job.probes / "python-path"))))}


def _reasons_to_be_opaque(job: Job, facts: _Facts) -> Iterator[str]:
    for name in facts.collectors:
        yield f"tests collected as {name} have imports that no parser of Python sees"
    for name in sorted(_LOADING_PLUGINS.intersection(facts.distributions)):
        yield f"{name} loads files by convention"
    for name, path in facts.editable.items():
        if path is None or (tree_path(job, path) and posixpath.basename(path).removesuffix(".py") != name):
            yield f"the editable install of {name} finds modules in a way that cannot be followed"
