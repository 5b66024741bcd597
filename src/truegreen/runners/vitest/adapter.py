"""The adapter for vitest 3 to 5. Its probe is a reporter, so any command that starts vitest will do."""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners import aliases
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.flags import Flags
from truegreen.runners.node_options import node_flags, with_node_options
from truegreen.runners.places import listed_tests, tree_files, tree_path
from truegreen.runners.protocol import PROBES_ROOT, RunnerJob
from truegreen.runners.recording.amendments import read_inline_snapshots
from truegreen.runners.recording.recorder import Recorder

# Plugins that take part in loading modules, yet follow only the imports that a file spells out.
_PLAIN_PLUGIN = re.compile(
    r"(vite|vitest|builtin|native):|(alias|vitest|swc|solid|vite-tsconfig-paths)$"
    r"|vite-plugin-svelte(?!kit)|vite-plugin-svgr$|@tailwindcss/vite:|preact:|prefresh$"
)


# The reporter, and what it imports.
_REPORTER_FILES = (
    "vitest/probes/vitest-reporter.mjs",
    "vitest/probes/vitest-config.mjs",
    "vitest/probes/vitest-rounds.mjs",
    "probes/channel.cjs",
)


class _Project(Struct):
    name: str
    root: str
    tests: list[str]
    setup: list[str]
    aliases: list[aliases.ViteAlias]
    conditions: list[str]
    extensions: list[str]
    loading_plugins: list[str]
    environment: str
    exec_argv: list[str]
    in_source: bool
    typecheck: bool


class _Facts(Struct):
    projects: list[_Project]
    configs: list[str]
    has_threshold: bool


def listing(job: RunnerJob) -> Suite:
    facts = ask_for_listing(job, command_line(job), {}, _Facts)
    return Suite(
        tuple(_project(job, project) for project in facts.projects),
        configs=tree_files(job, facts.configs),
        by_content=any(project.in_source for project in facts.projects),
        has_threshold=facts.has_threshold,
    )


def run(job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    recorder = Recorder(job, read_inline_snapshots)
    env = job.collector.env(None) if job.collector else recorder.node_env()
    return run_batch(
        job, command_line(job, coverage=not job.collector), env, recorder, tests, report
    )


def command_line(job: RunnerJob, *, coverage: bool = True) -> list[str]:
    """Vitest's own `coverage` would rewrite the code, or take our counts."""
    flags = Flags(job.gate.args, ("--reporter", "--shard"))
    human = [] if flags.values("--reporter") else ["--reporter=default"]
    ours = ["--run", *human, f"--reporter={_reporter(job)}"]
    overruled = ["--run", "--watch", "-w", "--shard"]
    if not coverage:
        overruled += ["--coverage", "--coverage.enabled", "--no-coverage"]
        ours.insert(0, "--coverage.enabled=false")
    return [*(job.gate.command or ("vitest",)), *flags.without(*overruled), *ours]


def _reporter(job: RunnerJob) -> Path:
    """Vite leaves a file in `node_modules` to Node. Any other it may refuse, or hand to plugins."""
    folder = job.scratch / "node_modules" / "truegreen"
    for path in _REPORTER_FILES:
        copy = folder / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PROBES_ROOT / path, copy)
    return folder / _REPORTER_FILES[0]


def _project(job: RunnerJob, facts: _Project) -> Project:
    root, opaque = tree_path(job, facts.root) or "", _why_opaque(facts)
    try:
        converted = [aliases.from_vite(job, root, alias) for alias in facts.aliases]
    except aliases.Unconvertible as error:
        converted, opaque = [], f"the alias {error} cannot be followed"
    resolution = Resolution(
        aliases=tuple(filter(None, converted)),
        conditions=tuple(
            dict.fromkeys(name for names in facts.conditions for name in names.split("|"))
        ),
        extensions=tuple(facts.extensions),
        mock_roots=(root,),
    )
    tests, setup = listed_tests(job, facts.tests), tree_files(job, facts.setup)
    project = Project(facts.name, root, tests, setup, resolution, facts.typecheck, opaque)
    project = replace(project, has_unknown_compiler=bool(_unknown_plugins(facts)))
    return with_node_options(job, project, node_flags(job, facts.exec_argv))


def _why_opaque(facts: _Project) -> str | None:
    if facts.typecheck:
        return "the type checker reads every file that its tsconfig includes"
    if facts.environment == "nuxt":
        return "Nuxt loads code by convention"
    if unknown := _unknown_plugins(facts):
        return f"the plugin {unknown[0]} may load code that no import names"
    return None


def _unknown_plugins(facts: _Project) -> list[str]:
    return [name for name in facts.loading_plugins if not _PLAIN_PLUGIN.match(name)]
