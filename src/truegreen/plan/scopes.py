"""Builds the import graphs that selection reads."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from truegreen.config.globs import matching
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.model.graph import Graph
from truegreen.model.paths import parent
from truegreen.model.suite import Project, Suite
from truegreen.model.texts import text_of
from truegreen.plan.inputs import TreeKinds
from truegreen.plan.kinds import COMPILER_CONFIGS
from truegreen.plan.links import with_targets
from truegreen.plan.on_demand import installed_packages, new_surroundings
from truegreen.plan.reach import GateGraphs
from truegreen.plan.scope import Scope
from truegreen.syntax.dialects import is_module

_RELATIVE_PATH = r"""["'](\.\.?/[^"'\n*]+)["']"""
_COMPILER_SECTION = r'"(?:babel|postcss)"\s*:\s*\{'
_PLUGIN_ENDINGS = ("", ".js", ".cjs", ".mjs", ".ts", "/index.js")


def scopes_of(gate: ResolvedGate, suite: Suite, tree: Tree) -> list[Scope]:
    """A scope for each of the gate's projects. `tree` is the one under test, or its base."""
    context = gate.context
    loads = _expand(context.policy.select.loads, tree)
    mapped = _mapped_paths(context.policy.select.map, tree)
    graphs = []
    for project in suite.projects:
        entries = [*project.tests, *project.setup, *_followed(project, _own(project, mapped))]
        with context.machine.graph_builder(tree) as builder:
            graph = builder.build(entries, project=project, loads=loads, cwd=gate.config.folder)
        graphs.append((project, entries, graph))

    roots = config_roots(gate, suite, tree)
    configs = config_graph(context, tree, roots)
    is_shared = TreeKinds(context, gate.config).shared
    around = new_surroundings(gate, suite, tree, GateGraphs(graphs, configs), is_shared)
    roots = [path for path in roots if path in suite.configs or not around.is_elsewhere(path)]
    judge = _package_judge(gate, tree)
    return [
        Scope(project, graph, configs, roots, _own(project, mapped), judge, around)
        for project, _, graph in graphs
    ]


def config_roots(gate: ResolvedGate, suite: Suite, tree: Tree) -> list[str]:
    """The configs that the runner loads, and those that its compilers load without telling it."""
    roots = with_targets(tree, suite.configs)
    if gate.config.language == "javascript":
        roots.extend(_compiler_modules(tree))
    return roots


def config_files(gate: ResolvedGate, suite: Suite) -> set[str]:
    """Those configs and all that they import, less what the tests' own usages show."""
    tree = gate.context.tree
    roots = config_roots(gate, suite, tree)
    if gate.config.language == "python":
        # A conftest runs in the tests' own process, so what it uses is in their usages.
        return {path for path in roots if not path.endswith(".py")}
    if not roots:
        return set()
    return {*roots, *config_graph(gate.context, tree, roots).edges}


def config_graph(context: TreeContext, tree: Tree, configs: Iterable[str]) -> Graph:
    """What these configs import. Their globs and folders say where tests are, and do not count."""
    modules = [path for path in configs if path in tree.blobs and is_module(path)]
    with context.machine.graph_builder(tree) as builder:
        return builder.build(modules, named=False)


def _own(project: Project, mapped: Mapping[str, list[str]]) -> dict[str, list[str]]:
    return {test: mapped[test] for test in project.tests if test in mapped}


def _followed(project: Project, mapped: Mapping[str, list[str]]) -> Iterator[str]:
    """The paths of `select.map` whose own imports count too."""
    for paths in mapped.values():
        for path in paths:
            # A page would count as open, and what it loads reaches a browser test anyway.
            if is_module(path) or not project.browses:
                yield path


def _package_judge(gate: ResolvedGate, tree: Tree) -> Callable[[str, str], bool]:
    installed = installed_packages(gate.toolset.source, gate.context.cache)

    def may_reach_out(specifier: str, importer: str) -> bool:
        """Python needs no import to open a file, so no look at a package can rule that out."""
        if importer.endswith(".py"):
            return True
        with gate.context.machine.graph_builder(tree) as builder:
            in_tree = builder.package_folders(specifier, parent(importer))
        return installed.may_reach_out(specifier, parent(importer), in_tree)

    return may_reach_out


def _compiler_modules(tree: Tree) -> list[str]:
    """The configs of Babel and its like that are code, and the local plugins that any names."""
    configs = matching(COMPILER_CONFIGS, tree.blobs)
    found = [path for path in configs if is_module(path)]
    for path, content in tree.read_files([*configs, *tree.named(r"package\.json")]):
        for written in re.findall(_RELATIVE_PATH, _compiler_settings(path, text_of(content))):
            stem = posixpath.normpath(posixpath.join(parent(path), written))
            candidates = (stem + ending for ending in _PLUGIN_ENDINGS)
            found.extend(candidate for candidate in candidates if candidate in tree.blobs)
    return found


def _compiler_settings(path: str, text: str) -> str:
    """In a manifest, only what follows the start of a compiler's section."""
    if not path.endswith("package.json"):
        return text
    section = re.search(_COMPILER_SECTION, text)
    if section is None:
        return ""
    return text[section.end() :]


def _mapped_paths(table: Mapping[str, tuple[str, ...]], tree: Tree) -> dict[str, list[str]]:
    """For each test, the paths that `select.map` ties it to."""
    mapped: dict[str, list[str]] = {}
    for path, tests in _expand(table, tree).items():
        for test in tests:
            mapped.setdefault(test, []).append(path)
    return mapped


def _expand(table: Mapping[str, tuple[str, ...]], tree: Tree) -> dict[str, list[str]]:
    """A table from globs to globs, as one from paths to paths."""
    expanded: dict[str, list[str]] = {}
    for glob, targets in table.items():
        found = matching(targets, tree.blobs)
        sources = [glob]
        if glob not in tree.blobs:
            sources = matching((glob,), tree.blobs)
        for path in sources:
            expanded.setdefault(path, []).extend(found)
    return expanded
