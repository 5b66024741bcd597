"""The adapter for `@playwright/test`. Its probes are a reporter, and a preload that hands Playwright its Chromium."""

import json
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Project, Suite, TestFile
from truegreen.model.verdict import Refusal
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.exits import ended_by_itself
from truegreen.runners.flags import Flags
from truegreen.runners.node_options import node_flags, with_node_options
from truegreen.runners.places import gate_folder, listed_tests, tree_files
from truegreen.runners.playwright.flags import MODES, VALUED
from truegreen.runners.protocol import BROWSER_MODULE, PROBES, RunnerJob, own_probes
from truegreen.sandbox.chromium import NAMES, common_flags, no_chromium, not_started

# Playwright lists nothing while a file fails to load. Such files stand in this project, and fail when it is run.
_UNLOADABLE = "(does not load)"


class _Project(Struct):
    name: str
    tests: list[str]
    # The projects that run before or after it.
    companions: list[str]


class _Facts(Struct):
    projects: list[_Project]
    configs: list[str]
    setup: list[str]
    # Where each error that kept Playwright from loading the suite lies.
    broken: list[str]


def listing(job: RunnerJob) -> Suite:
    Flags(job.gate.args, VALUED).refuse_operands()
    argv = [*_argv(job, ()), "--list", "--pass-with-no-tests"]
    facts = ask_for_listing(job, argv, _module(job), _Facts)
    root, configs = gate_folder(job), tree_files(job, facts.configs)
    if facts.broken:
        files = tree_files(job, facts.broken) or configs
        return Suite(
            (Project(_UNLOADABLE, root, files, opaque="it does not load"),),
            configs,
            by_content=True,
        )
    projects = (
        Project(
            project.name,
            root,
            listed_tests(job, project.tests),
            tree_files(job, [*facts.setup, *_companions_tests(project, facts.projects)]),
            browses=True,
        )
        for project in facts.projects
    )
    # A file with no test in it is not listed.
    return Suite(
        tuple(with_node_options(job, one, node_flags(job)) for one in projects),
        configs,
        by_content=True,
    )


def run(job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    if tests[0].project == _UNLOADABLE:
        return run_batch(job, [*_argv(job, ()), "--list"], _module(job), None, tests, report)
    files = dict.fromkeys(f"^{re.escape(str(job.root / test.file))}$" for test in tests)
    argv = [*_argv(job, list(files)), "--forbid-only", "--update-snapshots=none"]
    trouble = job.scratch / "launch-failure"
    ended = run_batch(
        job, argv + ["--workers=1"] * (job.workers == 1), _env(job, trouble), None, tests, report
    )
    if job.collector and ended_by_itself(ended):
        for test in tests:
            job.collector.complete(
                test.file
            )  # What a scenario's pages leave out, their browser's journal shows.
    if not ended.clean and trouble.exists():
        said = trouble.read_text(errors="replace")
        problem = (
            no_chromium(job.browser) if "Executable doesn't exist" in said else not_started(said)
        )
        raise Refusal(
            replace(
                problem, hint=f"{problem.hint} With `browser = true`, the gate uses the sidecar."
            )
        )
    return ended


def _argv(job: RunnerJob, files: Sequence[str]) -> list[str]:
    """The files come first, since `--project` would take them for projects."""
    flags = Flags(job.gate.args, VALUED)
    reporters = [
        *(flags.values("--reporter") or ["list"]),
        str(own_probes(job) / "playwright-reporter.cjs"),
    ]
    ours = [
        f"--reporter={','.join(reporters)}",
        f"--output={job.artifacts / 'test-results'}",
        "--shard=1/1",
    ]
    return [*(job.gate.command or ("playwright", "test")), *files, *flags.without(*MODES), *ours]


def _env(job: RunnerJob, trouble: Path) -> dict[str, str]:
    named = job.browser.executable
    settings = {
        # Where a Chromium may be, on the host or in an image.
        "executables": [
            str(path)
            for path in (job.chromium, named, *(f"/usr/bin/{name}" for name in NAMES))
            if path
        ],
        "isNamed": bool(named),
        "flags": common_flags(job.loopback_name, job.host_ports.in_checkout),
        "takenPorts": job.host_ports.taken,
        "ownSandbox": job.browser.own_sandbox,
        "loopbackName": job.loopback_name,
        "isGuarded": "TRUEGREEN_HOST" in job.env,
        "captures": job.collector and str(job.collector.folder),
        "trouble": str(trouble),
    }
    preload = json.dumps(str(own_probes(job) / "preload.cjs"), ensure_ascii=False)
    probes = job.collector.env() if job.collector else {}
    options = f"{probes.get('NODE_OPTIONS', job.env.get('NODE_OPTIONS', ''))} --require {preload}"
    return (
        probes
        | _module(job)
        | {"TRUEGREEN_PLAYWRIGHT": json.dumps(settings), "NODE_OPTIONS": options}
    )


def _module(job: RunnerJob) -> dict[str, str]:
    """Playwright leaves a file in `node_modules` to Node. Any other it compiles, and some releases hang on that."""
    copy = job.scratch / "node_modules" / BROWSER_MODULE
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(PROBES / BROWSER_MODULE, copy)
    return {"TRUEGREEN_BROWSER": str(copy)}


def _companions_tests(project: _Project, projects: Sequence[_Project]) -> list[str]:
    by_name = {one.name: one for one in projects}
    names = list(project.companions)
    for name in names:  # It grows as it is read.
        names += (
            other
            for other in (by_name[name].companions if name in by_name else ())
            if other not in names
        )
    return [file for name in names if name in by_name for file in by_name[name].tests]
