"""The adapter for `@playwright/test`.

Its probes are a reporter, and a preload that hands Playwright its Chromium.
"""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from truegreen.model.outcome import Exit
from truegreen.model.suite import Project, Suite, TestFile
from truegreen.model.verdict import Refusal
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.exits import ended_by_itself
from truegreen.runners.flags import Flags
from truegreen.runners.node_options import node_flags, quoted, with_node_options
from truegreen.runners.places import gate_folder, listed_tests, tree_files
from truegreen.runners.playwright.flags import MODES, VALUED
from truegreen.runners.protocol import BROWSER_MODULE, PROBES, Report, RunnerJob, own_probes
from truegreen.sandbox.chromium import NAMES, common_flags, no_chromium, not_started

# Playwright lists nothing while a file fails to load. Such files stand in this project, and fail
# when it is run.
_UNLOADABLE = "(does not load)"


class _Project(Struct):
    """One project, as the probe describes it."""

    name: str
    tests: list[str]
    # The projects that run before or after it.
    companions: list[str]


class _Facts(Struct):
    """The probe's answer to a request for a listing."""

    projects: list[_Project]
    configs: list[str]
    setup: list[str]
    # Where each error that kept Playwright from loading the suite lies.
    broken: list[str]


def listing(job: RunnerJob) -> Suite:
    """Have Playwright list its projects and their specs."""
    Flags(job.gate.args, VALUED).refuse_operands()
    argv = [*_argv(job, ()), "--list", "--pass-with-no-tests"]
    facts = ask_for_listing(job, argv, _browser_module(job), _Facts)
    configs = tree_files(job, facts.configs)
    if facts.broken:
        files = tree_files(job, facts.broken) or configs
        projects = [Project(_UNLOADABLE, gate_folder(job), files, opaque="it does not load")]
    else:
        projects = [_project(job, project, facts) for project in facts.projects]
    # A file with no test in it is not listed.
    return Suite(tuple(projects), configs, by_content=True)


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Run the specs in one Playwright. Raises `Refusal` if that cannot launch a Chromium."""
    if tests[0].project == _UNLOADABLE:
        argv = [*_argv(job, ()), "--list"]
        return run_batch(job, argv, _browser_module(job), None, tests, report)
    argv = [*_argv(job, _file_patterns(job, tests)), "--forbid-only", "--update-snapshots=none"]
    if job.workers == 1:
        argv.append("--workers=1")
    launch_failure = job.scratch / "launch-failure"
    ended = run_batch(job, argv, _env(job, launch_failure), None, tests, report)
    if job.collector and ended_by_itself(ended):
        # What a scenario's pages leave out, their browser's journal shows.
        for test in tests:
            job.collector.complete(test.file)
    if not ended.clean and launch_failure.exists():
        raise _not_launched(job, launch_failure.read_text(errors="replace"))
    return ended


def _project(job: RunnerJob, listed: _Project, facts: _Facts) -> Project:
    project = Project(
        listed.name,
        gate_folder(job),
        listed_tests(job, listed.tests),
        tree_files(job, [*facts.setup, *_companions_tests(listed, facts.projects)]),
        browses=True,
    )
    return with_node_options(job, project, node_flags(job))


def _companions_tests(project: _Project, projects: Sequence[_Project]) -> list[str]:
    """The files of the projects that run before or after this one, and of theirs in turn."""
    by_name = {one.name: one for one in projects}
    names = list(project.companions)
    files = []
    for name in names:  # It grows as it is read.
        if name not in by_name:
            continue
        files.extend(by_name[name].tests)
        for other in by_name[name].companions:
            if other not in names:
                names.append(other)
    return files


def _file_patterns(job: RunnerJob, tests: Sequence[TestFile]) -> list[str]:
    """Playwright takes each operand for a regular expression."""
    paths = dict.fromkeys(str(job.root / test.file) for test in tests)
    return [f"^{re.escape(path)}$" for path in paths]


def _argv(job: RunnerJob, files: Sequence[str]) -> list[str]:
    """The files come first, since `--project` would take them for projects."""
    flags = Flags(job.gate.args, VALUED)
    reporters = flags.values("--reporter") or ["list"]
    reporters.append(str(own_probes(job) / "playwright-reporter.cjs"))
    ours = [
        f"--reporter={','.join(reporters)}",
        f"--output={job.artifacts / 'test-results'}",
        "--shard=1/1",
    ]
    command = job.gate.command or ("playwright", "test")
    return [*command, *files, *flags.without(*MODES), *ours]


def _env(job: RunnerJob, launch_failure: Path) -> dict[str, str]:
    env = _browser_module(job)
    if job.collector:
        env |= job.collector.env()
    options = env.get("NODE_OPTIONS", job.env.get("NODE_OPTIONS", ""))
    preload = own_probes(job) / "preload.cjs"
    env["NODE_OPTIONS"] = f"{options} --require {quoted(preload)}"
    env["TRUEGREEN_PLAYWRIGHT"] = json.dumps(_preload_settings(job, launch_failure))
    return env


def _preload_settings(job: RunnerJob, launch_failure: Path) -> dict[str, object]:
    # Where a Chromium may be, on the host or in an image.
    places = [job.chromium, job.browser.executable, *(f"/usr/bin/{name}" for name in NAMES)]
    captures = None
    if job.collector:
        captures = str(job.collector.folder)
    return {
        "executables": [str(place) for place in places if place],
        "isNamed": bool(job.browser.executable),
        "flags": common_flags(job.loopback_name, job.host_ports.in_checkout),
        "takenPorts": job.host_ports.taken,
        "ownSandbox": job.browser.own_sandbox,
        "loopbackName": job.loopback_name,
        "isGuarded": "TRUEGREEN_HOST" in job.env,
        "captures": captures,
        "trouble": str(launch_failure),
    }


def _browser_module(job: RunnerJob) -> dict[str, str]:
    """Copy the module that specs import into a `node_modules`, and name it in a variable.

    Playwright leaves a file there to Node. Any other it compiles, and some releases hang on that.
    """
    copy = job.scratch / "node_modules" / BROWSER_MODULE
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(PROBES / BROWSER_MODULE, copy)
    return {"TRUEGREEN_BROWSER": str(copy)}


def _not_launched(job: RunnerJob, said: str) -> Refusal:
    problem = not_started(said)
    if "Executable doesn't exist" in said:
        problem = no_chromium(job.browser)
    hint = f"{problem.hint} With `browser = true`, the gate uses the sidecar."
    return Refusal(replace(problem, hint=hint))
