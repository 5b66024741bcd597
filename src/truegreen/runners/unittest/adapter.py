"""The adapter for unittest. Its probe starts with Python, so the command may be any script."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from truegreen.config.globs import matching
from truegreen.model.outcome import Exit
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.editables import mapped_folders, why_not_followed
from truegreen.runners.journal_settings import python_preload
from truegreen.runners.places import gate_folder, listed_in_order, tree_files, tree_paths, walk
from truegreen.runners.protocol import Report, RunnerJob, own_probes
from truegreen.runners.recording.recorder import Recorder


class _Facts(Struct):
    """The probe's answer to a request for a listing."""

    tests: list[str]
    # The `__init__.py` of each package that discovery imported.
    packages: list[str]
    search: list[str]
    editable: dict[str, str | None]
    # Why no import graph can tell what the tests load.
    opening: str | None


def listing(job: RunnerJob) -> Suite:
    """Start the command, and end it as it is about to run the tests that it has found."""
    facts = ask_for_listing(job, _argv(job), _with_probe(job, job.env), _Facts)
    search = tree_paths(job, [*facts.search, *mapped_folders(facts.editable)])
    project = Project(
        "",
        gate_folder(job),
        listed_in_order(job, facts.tests),
        imported=tree_files(job, facts.packages),
        resolution=Resolution(search=search),
        opaque=why_not_followed(job, facts.editable),
        opening=facts.opening,
    )
    # Any package may gain a `load_tests`, and a script may choose its tests in any way.
    return Suite((project,), by_content=True)


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Run the files in one start of the command."""
    within = None
    if job.gate.tests:
        within = list(matching(job.gate.tests, walk(job, "")))
    if job.collector:
        env = job.collector.env(None)
        return run_batch(job, _argv(job), env | _with_probe(job, env), None, tests, report, within)

    recorder = Recorder(job)
    recorder.holds_all_files = True
    env = _with_probe(job, job.env) | recorder.env()
    return run_batch(job, _argv(job), env, recorder, tests, report, within)


def _argv(job: RunnerJob) -> list[str]:
    command = job.gate.command or job.gate.runner.plain_command
    return [*command, *job.gate.args]


def _with_probe(job: RunnerJob, env: Mapping[str, str]) -> dict[str, str]:
    """The variables that have Python start our probe, ahead of the `PYTHONPATH` of `env`."""
    folders = [python_preload(job)]
    if given := env.get("PYTHONPATH"):
        folders.extend(folder for folder in given.split(os.pathsep) if folder != folders[0])
    entry = own_probes(job) / "python-path" / "truegreen_unittest_start"
    return {"PYTHONPATH": os.pathsep.join(folders), "TRUEGREEN_ENTRY": str(entry)}
