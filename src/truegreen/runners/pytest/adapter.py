"""The adapter for pytest 7 to 9. Its probe is a plugin."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from truegreen.config.globs import matching
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.paths import child
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.places import (
    listed_tests,
    read_text,
    tree_files,
    tree_path,
    tree_paths,
    walk,
)
from truegreen.runners.protocol import RunnerJob, own_probes
from truegreen.runners.pytest.calls import AS_MODULE, command_of, pytest_calls
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.recording.shared_process import OtherTests

# Plugins that load code or data by convention, as their distributions are named.
_LOADING_PLUGINS = frozenset(
    {"syrupy", "inline-snapshot", "snapshottest", "tavern"}
    | {
        f"pytest-{name}"
        for name in ("alembic", "bdd", "cases", "django", "dotenv", "golden", "mpl")
    }
    | {
        f"pytest-{name}"
        for name in ("datadir", "datafiles", "recording", "regressions", "snapshot", "vcr")
    }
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
    has_threshold: bool


def listing(job: RunnerJob) -> Suite:
    facts = ask_for_listing(job, [*_argv(job), "--collect-only"], _env(job, job.env), _Facts)
    mapped = (posixpath.dirname(path) for path in facts.editable.values() if path)
    project = Project(
        "",
        tree_path(job, facts.root) or "",
        _in_order(job, facts.tests),
        setup=tree_files(job, facts.plugins),
        resolution=Resolution(search=tree_paths(job, [*facts.search, *mapped])),
        opaque=next(_reasons_to_be_opaque(job, facts), None),
    )
    configs = [
        path for path, steers in facts.conftests.items() if steers or _is_above(path, facts.tests)
    ]
    # Any other conftest may gain a hook, and a custom collector may look inside a file.
    has_collector = any(not name.startswith("Doctest") for name in facts.collectors)
    by_content = has_collector or len(configs) < len(facts.conftests)
    return Suite(
        (project,),
        tree_files(job, filter(None, [facts.config, *configs])),
        by_content,
        has_threshold=facts.has_threshold,
    )


def run(job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    argv = [*_argv(job), "--continue-on-collection-errors"]
    within = list(matching(job.gate.tests, walk(job, ""))) if job.gate.tests else None
    if job.collector:
        env = job.collector.env(None)
        return run_batch(job, argv, env | _env(job, env), None, tests, report, within)
    recorder = Recorder(job)
    if not job.gate.isolate:
        recorder.amend = OtherTests(recorder.folder, job.root)
    env = _env(job, job.env) | recorder.env()
    if _has_launcher(job) and job.records != "none":
        env["PYTHONPATH"] = os.pathsep.join(
            [str(job.probes / "python-path" / "at-start"), env["PYTHONPATH"]]
        )
    return run_batch(job, argv, env, recorder, tests, report, within)


class _CheckedOut:
    """The files of a job's tree, as detection asks about them."""

    def __init__(self, job: RunnerJob) -> None:
        self._job = job

    def files_in(self, folder: str, pattern: str) -> list[str]:
        entries = sorted((self._job.files / folder).glob("*"))
        return [
            child(folder, entry.name)
            for entry in entries
            if re.fullmatch(pattern, entry.name) and entry.is_file()
        ]

    def text(self, paths: list[str]) -> str:
        return "\n".join(read_text(self._job, path) for path in paths)


def _has_launcher(job: RunnerJob) -> bool:
    """Whether some other program runs before pytest does."""
    words = [posixpath.basename(word) for word in job.gate.command or ("pytest",)]
    return words != ["pytest"] and not (
        words[0].startswith("python") and words[1:] == ["-m", "pytest"]
    )


def _in_order(job: RunnerJob, found: list[str]) -> tuple[str, ...]:
    """The suite's files, in the order in which pytest runs them."""
    wanted = set(listed_tests(job, found))
    return tuple(path for path in tree_paths(job, found) if path in wanted)


def _is_above(conftest: str, tests: list[str]) -> bool:
    folder = f"{posixpath.dirname(conftest)}/"
    return all(test.startswith(folder) for test in tests)


def _argv(job: RunnerJob) -> list[str]:
    # Where nothing says, `-m` puts the current folder on `sys.path`, which projects without an install depend on.
    command = (
        job.gate.command or command_of(pytest_calls(_CheckedOut(job), job.gate.folder)) or AS_MODULE
    )
    return [*command, "-p", "truegreen_pytest", *job.gate.args]


def _env(job: RunnerJob, given: Mapping[str, str]) -> dict[str, str]:
    return {
        "PYTHONPATH": os.pathsep.join(
            filter(
                None,
                (
                    given.get("PYTHONPATH"),
                    str(job.probes / "python-path"),
                    str(own_probes(job) / "python-path"),
                ),
            )
        )
    }


def _reasons_to_be_opaque(job: RunnerJob, facts: _Facts) -> Iterator[str]:
    for name in facts.collectors:
        yield f"tests collected as {name} have imports that no parser of Python sees"
    for name in sorted(_LOADING_PLUGINS.intersection(facts.distributions)):
        yield f"{name} loads files by convention"
    for name, path in facts.editable.items():
        if path is None or (
            tree_path(job, path) and posixpath.basename(path).removesuffix(".py") != name
        ):
            yield f"the editable install of {name} finds modules in a way that cannot be followed"
