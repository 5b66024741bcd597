"""Builds the graphs that selection reads."""

import posixpath
import re
from collections.abc import Callable, Iterable

from truegreen.check.links import with_targets
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.git.tree import Tree
from truegreen.model.globs import matching
from truegreen.model.graph import Graph
from truegreen.model.paths import parent
from truegreen.model.suite import Suite
from truegreen.model.texts import text_of
from truegreen.plan.kinds import COMPILER_CONFIGS
from truegreen.plan.scope import Scope
from truegreen.syntax.dialects import is_module

_RELATIVE = re.compile(r"""["'](\.\.?/[^"'\n*]+)["']""")
_PLUGIN_ENDINGS = ("", ".js", ".cjs", ".mjs", ".ts", "/index.js")


def scopes_of(subject: Subject, suite: Suite, tree: Tree) -> list[Scope]:
    """A scope for each project. `tree` is the one under test, or its base."""
    session, select = subject.session, subject.session.policy.select
    roots = config_roots(subject, suite, tree)
    configs = config_graph(session, tree, roots)
    loads = _expand(select.loads, tree)
    mapped: dict[str, list[str]] = {}
    for path, tests in _expand(select.map, tree).items():
        for test in tests:
            mapped.setdefault(test, []).append(path)
    may_reach_out = _package_judge(subject)
    scopes = []
    for project in suite.projects:
        own = {test: mapped[test] for test in project.tests if test in mapped}
        # A page would count as open, and what it loads reaches a browser test anyway.
        followed = (
            path
            for paths in own.values()
            for path in paths
            if not project.browses or is_module(path)
        )
        entries = [*project.tests, *project.setup, *followed]
        with session.lock:
            graph = session.graphs(tree).build(
                entries, project=project, loads=loads, cwd=subject.gate.folder
            )
        scopes.append(Scope(project, graph, configs, roots, own, may_reach_out))
    return scopes


def _package_judge(subject: Subject) -> Callable[[str, str], bool]:
    from truegreen.graph.javascript.installed import InstalledPackages

    installed = InstalledPackages(subject.toolset.source, subject.session.cache)

    def may_reach_out(package: str, importer: str) -> bool:
        """Python needs no import to open a file, so no look at a package can rule that out."""
        return importer.endswith(".py") or installed.may_reach_out(package, parent(importer))

    return may_reach_out


def config_roots(subject: Subject, suite: Suite, tree: Tree) -> list[str]:
    roots = with_targets(tree, suite.configs)
    return roots + (_compiler_plugins(tree) if subject.gate.language == "javascript" else [])


def config_graph(session: Session, tree: Tree, configs: Iterable[str]) -> Graph:
    """Imports only: the globs and folders in a config say where tests are, not what they use."""
    modules = [path for path in configs if path in tree.blobs and is_module(path)]
    with session.lock:
        return session.graphs(tree).build(modules, named=False)


def _compiler_plugins(tree: Tree) -> list[str]:
    """Babel and its like load their configs, and the local plugins that those name, unseen by the runner."""
    configs = matching(COMPILER_CONFIGS, tree.blobs)
    found = [path for path in configs if is_module(path)]
    configs += tree.named(r"package\.json")
    for path, content in tree.read_files(configs):
        text = text_of(content)
        if path.endswith("package.json"):
            text = "".join(re.split(r'"(?:babel|postcss)"\s*:\s*\{', text, maxsplit=1)[1:])
        for written in _RELATIVE.findall(text):
            stem = posixpath.normpath(posixpath.join(parent(path), written))
            found += (stem + ending for ending in _PLUGIN_ENDINGS if stem + ending in tree.blobs)
    return found


def _expand(table: dict[str, tuple[str, ...]], tree: Tree) -> dict[str, list[str]]:
    expanded: dict[str, list[str]] = {}
    for glob, targets in table.items():
        found = matching(targets, tree.blobs)
        for path in [glob] if glob in tree.blobs else matching((glob,), tree.blobs):
            expanded.setdefault(path, []).extend(found)
    return expanded
