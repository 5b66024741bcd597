"""The adapter for pytest. Its probe is a plugin."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from truegreen.config.globs import matching
from truegreen.model.outcome import Exit
from truegreen.model.paths import child
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.editables import mapped_folders, why_not_followed
from truegreen.runners.journal_settings import python_preload
from truegreen.runners.places import (
    listed_in_order,
    read_text,
    tree_files,
    tree_path,
    tree_paths,
    walk,
)
from truegreen.runners.protocol import Report, RunnerJob, own_probes
from truegreen.runners.pytest.calls import start_command
from truegreen.runners.recording.recorder import Recorder

# Plugins that load code or data by convention, as their distributions are named.
_LOADING_PLUGINS = frozenset(
    {
        "inline-snapshot",
        "pytest-alembic",
        "pytest-bdd",
        "pytest-cases",
        "pytest-datadir",
        "pytest-datafiles",
        "pytest-django",
        "pytest-dotenv",
        "pytest-golden",
        "pytest-mpl",
        "pytest-recording",
        "pytest-regressions",
        "pytest-snapshot",
        "pytest-vcr",
        "snapshottest",
        "syrupy",
        "tavern",
    }
)


class _Facts(Struct):
    """The probe's answer to a request for a listing."""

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
    # What the import hooks of editable installs map: a module's name to its path, if that is known.
    editable: dict[str, str | None]
    has_threshold: bool


def listing(job: RunnerJob) -> Suite:
    """Have pytest collect its tests, and tell where it looks for modules."""
    argv = [*_argv(job), "--collect-only"]
    facts = ask_for_listing(job, argv, _with_plugin(job, job.env), _Facts)
    mapped = mapped_folders(facts.editable)
    project = Project(
        "",
        tree_path(job, facts.root) or "",
        listed_in_order(job, facts.tests),
        setup=tree_files(job, facts.plugins),
        resolution=Resolution(search=tree_paths(job, [*facts.search, *mapped])),
        opaque=_why_opaque(job, facts),
        opening=_loading_plugin(facts),
    )
    conftests = _conftests_of_whole_suite(facts)
    configs = tree_files(job, filter(None, [facts.config, *conftests]))
    # Any other conftest may gain a hook, and a custom collector may look inside a file.
    by_content = bool(_custom_collectors(facts)) or len(conftests) < len(facts.conftests)
    return Suite((project,), configs, by_content, has_threshold=facts.has_threshold)


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Run the files in one pytest."""
    argv = [*_argv(job), "--continue-on-collection-errors"]
    within = None
    if job.gate.tests:
        within = list(matching(job.gate.tests, walk(job, "")))
    if job.collector:
        env = job.collector.env(None)
        return run_batch(job, argv, env | _with_plugin(job, env), None, tests, report, within)

    recorder = Recorder(job)
    recorder.holds_all_files = job.gate.shares_process
    env = _with_plugin(job, job.env) | recorder.env()
    if _has_launcher(job) and job.records != "none":
        env["PYTHONPATH"] = os.pathsep.join([python_preload(job), env["PYTHONPATH"]])
    return run_batch(job, argv, env, recorder, tests, report, within)


class _CheckedOut:
    """The files of a job's tree, as detection asks about them."""

    def __init__(self, job: RunnerJob) -> None:
        self._job = job

    def files_in(self, folder: str, pattern: str) -> list[str]:
        files = []
        for entry in sorted((self._job.files / folder).glob("*")):
            if re.fullmatch(pattern, entry.name) and entry.is_file():
                files.append(child(folder, entry.name))
        return files

    def text(self, paths: list[str]) -> str:
        return "\n".join(read_text(self._job, path) for path in paths)


def _argv(job: RunnerJob) -> list[str]:
    return [*_command(job), "-p", "truegreen_pytest", *job.gate.args]


def _command(job: RunnerJob) -> Sequence[str]:
    """The gate's command, or else the way in which the project's own scripts start pytest."""
    if job.gate.command:
        return job.gate.command
    return start_command(_CheckedOut(job), job.gate.folder)


def _has_launcher(job: RunnerJob) -> bool:
    """Whether some other program runs before pytest does."""
    words = [posixpath.basename(word) for word in job.gate.stated_command]
    if words in ([], ["pytest"]):
        return False
    is_module = words[0].startswith("python") and words[1:] == ["-m", "pytest"]
    return not is_module


def _with_plugin(job: RunnerJob, env: Mapping[str, str]) -> dict[str, str]:
    """The `PYTHONPATH` of `env`, with the folders of our plugin at its end."""
    folders = [str(job.probes / "python-path"), str(own_probes(job) / "python-path")]
    if given := env.get("PYTHONPATH"):
        folders.insert(0, given)
    return {"PYTHONPATH": os.pathsep.join(folders)}


def _conftests_of_whole_suite(facts: _Facts) -> list[str]:
    """Those that steer pytest, or that lie above every test."""
    conftests = []
    for path, steers in facts.conftests.items():
        folder = f"{posixpath.dirname(path)}/"
        if steers or all(test.startswith(folder) for test in facts.tests):
            conftests.append(path)
    return conftests


def _custom_collectors(facts: _Facts) -> list[str]:
    """The graph knows of doctests: it opens each file that has some."""
    return [name for name in facts.collectors if name not in ("DoctestModule", "DoctestTextfile")]


def _loading_plugin(facts: _Facts) -> str | None:
    if plugins := _LOADING_PLUGINS.intersection(facts.distributions):
        return f"{min(plugins)} loads files by convention"
    return None


def _why_opaque(job: RunnerJob, facts: _Facts) -> str | None:
    if collectors := _custom_collectors(facts):
        return f"tests collected as {collectors[0]} have imports that no parser of Python sees"
    return why_not_followed(job, facts.editable)
