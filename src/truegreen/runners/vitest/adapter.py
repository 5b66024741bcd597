"""The adapter for vitest. Its probe is a reporter, so any command that starts vitest will do."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.model.outcome import Exit
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners import aliases
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.flags import Flags
from truegreen.runners.node_options import node_flags, with_node_options
from truegreen.runners.places import listed_tests, tree_files, tree_path
from truegreen.runners.protocol import PROBES_ROOT, Report, RunnerJob
from truegreen.runners.recording.amendments import read_inline_snapshots, read_source_maps
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.vitest.plugins import (
    PLAIN_COMPILERS,
    note_idle_plugins,
    unknown_compilers,
    unknown_loaders,
)

_OTHER_COMPILERS = frozenset(("swc", "solid"))
# Our own reporter is among these.
_PLAIN_SET_UP = re.compile(r"/node_modules/(@testing-library|truegreen)/")
_PLAIN_POOLS = ("forks", "threads", "vmForks", "vmThreads")
_PLAIN_ENVIRONMENTS = ("node", "jsdom", "happy-dom", "edge-runtime")


# The reporter, and what it imports.
_REPORTER_FILES = (
    "vitest/probes/vitest-reporter.mjs",
    "vitest/probes/vitest-config.mjs",
    "vitest/probes/vitest-rounds.mjs",
    "probes/channel.cjs",
)


class _Project(Struct):
    """One project, as the probe describes it."""

    name: str
    root: str
    tests: list[str]
    setup: list[str]
    aliases: list[aliases.ViteAlias]
    conditions: list[str]
    extensions: list[str]
    loading_plugins: list[str]
    environment: str
    pool: str
    # Vite compiles TypeScript, with no setting of its own about imports.
    compiles_by_default: bool
    exec_argv: list[str]
    in_source: bool
    typecheck: bool


class _Facts(Struct):
    """The probe's answer to a request for a listing."""

    projects: list[_Project]
    configs: list[str]
    has_threshold: bool


def listing(job: RunnerJob) -> Suite:
    """Ask vitest for its projects, their tests, and how each resolves imports."""
    facts = ask_for_listing(job, command_line(job), {}, _Facts)
    return Suite(
        tuple(_project(job, project) for project in facts.projects),
        configs=tree_files(job, facts.configs),
        by_content=any(project.in_source for project in facts.projects),
        has_threshold=facts.has_threshold,
    )


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Run the files in one vitest."""
    if job.collector:
        argv = command_line(job, own_coverage=False)
        return run_batch(job, argv, job.collector.env(None), None, tests, report)
    recorder = Recorder(job)
    recorder.amend_with(read_inline_snapshots)
    recorder.amend_with(read_source_maps)
    recorder.amend_with(note_idle_plugins)
    recorder.settings["plain_plugins"] = PLAIN_COMPILERS
    return run_batch(job, command_line(job), recorder.node_env(), recorder, tests, report)


def command_line(job: RunnerJob, *, own_coverage: bool = True) -> list[str]:
    """The command that runs vitest once, with our reporter.

    Without `own_coverage`, vitest's is turned off. It would rewrite the code, or take our counts.
    """
    flags = Flags(job.gate.args, ("--reporter", "--shard"))
    overruled = ["--run", "--watch", "-w", "--shard"]
    ours = []
    if not own_coverage:
        overruled += ["--coverage", "--coverage.enabled", "--no-coverage"]
        ours.append("--coverage.enabled=false")
    ours.append("--run")
    if not flags.values("--reporter"):
        ours.append("--reporter=default")
    ours.append(f"--reporter={_reporter(job)}")
    command = job.gate.command or ("vitest",)
    return [*command, *flags.without(*overruled), *ours]


def _reporter(job: RunnerJob) -> Path:
    """Vite leaves a file in `node_modules` to Node. Any other it may refuse, or hand to plugins."""
    folder = job.scratch / "node_modules" / "truegreen"
    for path in _REPORTER_FILES:
        copy = folder / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PROBES_ROOT / path, copy)
    return folder / _REPORTER_FILES[0]


def _project(job: RunnerJob, facts: _Project) -> Project:
    root = tree_path(job, facts.root) or ""
    opaque = _why_opaque(facts)
    try:
        converted = [aliases.from_vite(job, root, alias) for alias in facts.aliases]
    except aliases.Unconvertible as error:
        converted = []
        opaque = f"the alias {error} cannot be followed"
    resolution = Resolution(
        aliases=tuple(filter(None, converted)),
        conditions=_conditions(facts),
        extensions=tuple(facts.extensions),
        mock_roots=(root,),
    )
    project = Project(
        facts.name,
        root,
        listed_tests(job, facts.tests),
        tree_files(job, facts.setup),
        resolution,
        checks_types=facts.typecheck,
        opaque=opaque,
        opening=_why_open(facts),
        has_unknown_compiler=bool(unknown_compilers(facts.loading_plugins)),
        ignores_assets=_ignores_assets(facts),
        drops_type_imports=_drops_type_imports(facts),
    )
    return with_node_options(job, project, node_flags(job, facts.exec_argv))


def _conditions(facts: _Project) -> tuple[str, ...]:
    """Vite writes a choice that it makes by mode as `development|production`."""
    names = []
    for condition in facts.conditions:
        names.extend(condition.split("|"))
    return tuple(dict.fromkeys(names))


def _ignores_assets(facts: _Project) -> bool:
    """A browser is served any file, and what an installed set-up file reads is in no graph."""
    if facts.pool not in _PLAIN_POOLS or facts.environment not in _PLAIN_ENVIRONMENTS:
        return False
    installed = [path for path in facts.setup if "/node_modules/" in path]
    return all(map(_PLAIN_SET_UP.search, installed))


def _drops_type_imports(facts: _Project) -> bool:
    has_other_compiler = not _OTHER_COMPILERS.isdisjoint(facts.loading_plugins)
    if has_other_compiler or facts.typecheck or unknown_loaders(facts.loading_plugins):
        return False
    return facts.compiles_by_default


def _why_opaque(facts: _Project) -> str | None:
    if facts.typecheck:
        return "the type checker reads every file that its tsconfig includes"
    if facts.environment == "nuxt":
        return "Nuxt loads code by convention"
    return None


def _why_open(facts: _Project) -> str | None:
    if unknown := unknown_loaders(facts.loading_plugins):
        return f"the plugin {unknown[0]} may load code that no import names"
    return None
