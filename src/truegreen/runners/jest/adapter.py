"""The adapter for jest. Its probe is preloaded, and amends the config that jest resolves."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from truegreen.model.outcome import Exit
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners import aliases
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.node_options import node_flags, quoted, with_node_options
from truegreen.runners.places import listed_tests, tree_files, tree_path, tree_paths, walk
from truegreen.runners.protocol import Report, RunnerJob, own_probes
from truegreen.runners.recording.amendments import read_inline_snapshots, settle_checked_types
from truegreen.runners.recording.recorder import Recorder

# Installed transforms that follow only the imports that a file spells out.
_PLAIN_TRANSFORM = re.compile(
    r"/(babel-jest|ts-jest|@swc/jest|@swc-node/jest|@sucrase/jest-plugin|esbuild-jest|next"
    r"|react-scripts|@vue/vue\d-jest|svelte-jester|jest-transform-stub)/"
)
# Installed Babel plugins and presets that do the same, and heed no comment but a pragma.
_PLAIN_BABEL_PLUGIN = re.compile(
    r"/node_modules/(@babel/|next/|@react-native/babel-preset/|metro-react-native-babel-preset/"
    r"|babel-preset-(jest|current-node-syntax|solid)/|@emotion/babel-|@vue/babel-plugin-jsx/"
    r"|babel-plugin-(jest-hoist|styled-components|react-compiler|dynamic-import-node"
    r"|transform-typescript-metadata)/)"
)


class _Project(Struct):
    """One project, as the probe describes it."""

    name: str
    root: str
    tests: list[str]
    setup: list[str]
    transforms: list[str]
    # Those of them that compile scripts, and not only assets.
    script_transforms: list[str]
    babel_plugins: list[str]
    mappings: list[tuple[str, list[str]]]
    conditions: list[str]
    extensions: list[str]
    module_paths: list[str]
    module_directories: list[str]
    roots: list[str]
    # The settings in use that hand resolution, or the running of a file, to other code.
    custom: list[str]


class _Facts(Struct):
    """The probe's answer to a request for a listing."""

    projects: list[_Project]
    configs: list[str]
    version: str
    has_threshold: bool


def listing(job: RunnerJob) -> Suite:
    """Ask jest for its projects, their tests, and how each resolves imports."""
    facts = ask_for_listing(job, _argv(job), _preload(job, job.env), _Facts)
    projects = tuple(_project(job, project, facts.version) for project in facts.projects)
    return Suite(projects, tree_files(job, facts.configs), has_threshold=facts.has_threshold)


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Run the files in one jest."""
    if job.collector:
        env = job.collector.env(None)
        return run_batch(job, _argv(job), env | _preload(job, env), None, tests, report)
    recorder = Recorder(job, workers_compile=True)
    recorder.amend_with(read_inline_snapshots)
    recorder.amend_with(settle_checked_types)
    env = recorder.node_env()
    return run_batch(job, _argv(job), env | _preload(job, env), recorder, tests, report)


def _argv(job: RunnerJob) -> list[str]:
    command = job.gate.command or ("jest",)
    return [*command, *job.gate.args]


def _preload(job: RunnerJob, env: Mapping[str, str]) -> dict[str, str]:
    """The `NODE_OPTIONS` of `env`, with jest's own probe at their end."""
    options = env.get("NODE_OPTIONS", "")
    probe = own_probes(job) / "jest-preload.cjs"
    return {"NODE_OPTIONS": f"{options} --require {quoted(probe)}"}


def _project(job: RunnerJob, facts: _Project, version: str) -> Project:
    opaque = _why_opaque(job, facts)
    try:
        converted = [aliases.from_jest(job, *mapping) for mapping in facts.mappings]
    except aliases.Unconvertible as error:
        converted = []
        opaque = f"the moduleNameMapper entry {error} cannot be followed"
    resolution = Resolution(
        aliases=tuple(filter(None, converted)),
        conditions=tuple(facts.conditions),
        extensions=tuple(f".{extension}" for extension in facts.extensions),
        search=(*_module_directories(job, facts), *tree_paths(job, facts.module_paths)),
        mock_roots=tree_paths(job, facts.roots),
        mocks_unasked=True,
        reads_exports=not version.startswith("27."),
    )
    project = Project(
        facts.name,
        tree_path(job, facts.root) or "",
        listed_tests(job, facts.tests),
        tree_files(job, [*facts.setup, *facts.transforms, *facts.babel_plugins]),
        resolution,
        checks_types=any("/ts-jest/" in transform for transform in facts.transforms),
        opaque=opaque,
        has_unknown_compiler=_has_unknown_compiler(facts),
    )
    return with_node_options(job, project, node_flags(job, job.gate.stated_command))


def _module_directories(job: RunnerJob, facts: _Project) -> list[str]:
    """A relative entry is looked for above each importer, so every folder of that name counts."""
    folders: list[str] = []
    for entry in map(posixpath.normpath, facts.module_directories):
        if entry.startswith("/"):
            folders.extend(tree_paths(job, [entry]))
        elif "node_modules" not in entry:
            folders.extend(_folders_ending_in(job, entry))
    return folders


def _folders_ending_in(job: RunnerJob, name: str) -> list[str]:
    ending = re.compile(f"(?:^|/){re.escape(name)}(?=/)")
    folders = set()
    for path in walk(job, ""):
        for found in ending.finditer(path):
            folders.add(path[: found.end()])
    return sorted(folders)


def _has_unknown_compiler(facts: _Project) -> bool:
    plain_transforms = all(map(_PLAIN_TRANSFORM.search, facts.script_transforms))
    plain_plugins = all(map(_PLAIN_BABEL_PLUGIN.search, facts.babel_plugins))
    return not (plain_transforms and plain_plugins)


def _why_opaque(job: RunnerJob, facts: _Project) -> str | None:
    if facts.custom:
        return f"jest's `{facts.custom[0]}` is set, and may load code that no import names"
    for entry in facts.module_directories:
        if posixpath.normpath(entry).startswith(".") and "node_modules" not in entry:
            return f"the moduleDirectories entry {entry} cannot be followed"
    for path in facts.transforms:
        if tree_path(job, path) is None and not _PLAIN_TRANSFORM.search(path):
            return f"the transform {_short(path)} may load code that no import names"
    for path in facts.babel_plugins:
        if not _PLAIN_BABEL_PLUGIN.search(path):
            return f"the Babel plugin {_short(path)} may load code that no import names"
    return None


def _short(path: str) -> str:
    if "/node_modules/" in path:
        return path.rpartition("/node_modules/")[2]
    return posixpath.basename(path)
