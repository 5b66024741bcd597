"""All that the import graph shows of what one project's tests depend on."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from truegreen.model.chains import Chains, reverse, uses
from truegreen.model.graph import EdgeKind, Graph, Opening, folder_node, is_file_node
from truegreen.model.paths import ancestors, basename, child, contains, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Project
from truegreen.syntax.dialects import is_module

if TYPE_CHECKING:
    from truegreen.plan.surroundings import Surroundings

# These read files, but take from a manifest only what the compiler itself does.
_PLAIN_PLUGINS = ("@vitejs/plugin-react", "@vitejs/plugin-vue", "vite-tsconfig-paths")


class Scope:
    """Answers which of a project's tests can reach a path.

    `graph` starts at the tests and the set-up files. `configs` starts at `roots`, which are the
    configs of the runner and its compilers. `mapped` gives each test's extra dependencies.
    `may_reach_out` tells, for an installed package and the file that imports it, whether the
    package can get at the project's files by itself.
    """

    def __init__(
        self,
        project: Project,
        graph: Graph,
        configs: Graph,
        roots: Collection[str],
        mapped: dict[str, list[str]],
        may_reach_out: Callable[[str, str], bool],
        surroundings: "Surroundings",
    ) -> None:
        self.project = project
        self.surroundings = surroundings
        self._graph = graph
        self._configs = configs
        self._mapped = mapped
        self._may_reach_out = may_reach_out
        self._uses = uses(graph, types=project.checks_types)
        for test, paths in mapped.items():
            self._uses.setdefault(test, []).extend(paths)
        self._users = reverse(self._uses)
        # What runs with every test, in the test's own process.
        self._common = [*project.setup, *(path for path in roots if path.endswith(".py"))]
        # A test may name a config, and so put it in `graph` with all that its globs match. The
        # runner depends on none of that, so the two graphs are followed apart.
        self._roots = roots
        self._config_uses = uses(configs, types=False)
        self._config_users = reverse(self._config_uses)
        self._loaders: dict[str, Chains] = {}

    def reaching(self, paths: Collection[str], kind: Why = Why.REACHES) -> dict[str, Reason]:
        """The tests that depend on any of `paths`, each with the shortest chain."""
        chains = self._through_configs(paths) | self._through_code(paths)
        return {test: Reason(kind, chain[0], chain) for test, chain in chains.items()}

    def reaching_by_code(self, paths: Collection[str]) -> dict[str, Reason]:
        """The same, without the tests that depend on one only as a config of their runner."""
        chains = self._through_code(paths)
        return {test: Reason(Why.REACHES, chain[0], chain) for test, chain in chains.items()}

    def configs_may_read(self, manifest: str) -> bool:
        """Whether a config imports this file, or brings in a plugin that could read it."""
        if self.project.beyond_graph or self._config_users.get(manifest):
            return True
        for path, packages in self._configs.packages.items():
            unknown = [package for package in packages if not package.startswith(_PLAIN_PLUGINS)]
            if any(self._may_reach_out(package, path) for package in unknown):
                return True
        return False

    def open_tests(self, changed: str | None) -> dict[str, Reason]:
        """The tests that any change can reach, each with the chain from the file that opens it."""
        found = {}
        if why := self.project.beyond_graph:
            for test in self.project.tests:
                found[test] = Reason(Why.OPEN, changed, (test,), why)
            return found
        if not self.project.browses:
            openings = self._configs.openings
            found = _open_reasons(self._through_configs(openings), openings, changed)
        return found | _open_reasons(self._through_code(self._openings), self._openings, changed)

    def dependencies(self, test: str) -> Chains:
        """All that one test depends on."""
        direct = [*self._uses.get(test, ()), *self._common]
        steps = self._config_uses.copy()
        for node in Chains(direct, self._uses):
            steps[node] = [*self._uses.get(node, ()), *steps.get(node, ())]
        return Chains([test], steps | {test: [*direct, *self._roots]})

    def dependents(self, paths: Collection[str], *, types: bool) -> Chains:
        """All that depends on these paths. With `types`, type-only imports count for any runner."""
        if types:
            return Chains(paths, self._typed_users)
        return Chains(paths, self._users)

    @cached_property
    def named(self) -> set[str]:
        """What the tests are known to use. To name the whole project names no one file in it."""
        whole = set(map(folder_node, ancestors(self.project.root)))
        steps = {node: targets for node, targets in self._uses.items() if node not in whole}
        by_tests = Chains([*self.project.tests, *self._common], steps)
        return {*by_tests, *Chains(self._roots, self._config_uses)}

    @cached_property
    def imported(self) -> Chains:
        """What the tests and their set-up import, or name file by file."""
        return Chains([*self.project.tests, *self.project.setup], _from_files(self._uses))

    @cached_property
    def typed(self) -> set[str]:
        """What some file imports types from, with all that leads on from there."""
        return set(Chains([*self.project.tests, *self._common], _from_files(self._typed_uses)))

    def may_mock_unasked(self, path: str) -> bool:
        """Whether installed code, whose imports are in no graph, may get this manual mock."""
        resolution = self.project.resolution
        if not resolution.mocks_unasked or "__mocks__" not in parent(path).split("/"):
            return False
        return any(contains(root, path) for root in resolution.mock_roots)

    def may_hide_another(self, path: str) -> bool:
        """Whether installed code, whose imports are in no graph, could now find this new file."""
        if path in self.project.tests or not is_module(path):
            return False
        resolution = self.project.resolution
        if any(contains(child(root, "__mocks__"), path) for root in resolution.mock_roots):
            return True
        runs_python = any(test.endswith(".py") for test in self.project.tests)
        if path.endswith(".py") != runs_python:
            return False
        folder = parent(path)
        if basename(path).startswith(("__init__.", "index.")):
            folder = parent(folder)  # It makes a package of its folder.
        return folder in resolution.search

    def mapped(self, test: str) -> list[str]:
        """The paths that `select.map` ties to this test."""
        return self._mapped.get(test, [])

    def may_load(self, start: str, path: str) -> bool:
        """Whether loading `start` can lead to `path`."""
        if path not in self._loaders:
            self._loaders[path] = self.dependents([path], types=False)
        return start in self._loaders[path]

    def may_load_without(self, start: str, path: str, left_out: Collection[str]) -> bool:
        """The same, by a way that enters none of the files that are `left_out`."""
        if path in left_out:
            return False
        steps = {node: targets for node, targets in self._uses.items() if node not in left_out}
        return path in Chains([start], steps)

    def is_closed(self, path: str) -> bool:
        """Whether the graph shows all that this module can use."""
        if path in self._graph.edges:
            return path not in self._graph.openings
        return path in self._configs.edges  # A config's modules run apart from the tests.

    def has_unresolved(self, path: str) -> bool:
        """Whether this module has an import that leads nowhere known."""
        return any(edge.kind is EdgeKind.UNRESOLVED for edge in self._graph.edges.get(path, ()))

    def direct_users(self, path: str) -> set[tuple[str, EdgeKind]]:
        """The files that import or name `path`, or import a folder or a pattern that holds it."""
        users = set()
        holders = {path}
        waiting = [path]
        while waiting:
            node = waiting.pop()
            for user, kind in self._edges_to.get(node, ()):
                if is_file_node(user):
                    if node == path or kind is not EdgeKind.NAMED:
                        users.add((user, kind))
                elif user not in holders:
                    holders.add(user)
                    waiting.append(user)
        return users

    @cached_property
    def _openings(self) -> dict[str, Opening]:
        """The files that may use more than their edges show."""
        found = dict(self._graph.openings)
        for path, packages in self._graph.packages.items():
            if path in found:
                continue
            for package in packages:
                if self._may_reach_out(package, path):
                    found[path] = Opening(f"imports {package}, which may use any file")
                    break
        return found

    @cached_property
    def _edges_to(self) -> dict[str, list[tuple[str, EdgeKind]]]:
        found: dict[str, list[tuple[str, EdgeKind]]] = {}
        for node, edges in self._graph.edges.items():
            for edge in edges:
                if edge.kind not in (EdgeKind.TYPE_ONLY, EdgeKind.UNRESOLVED):
                    found.setdefault(edge.target, []).append((node, edge.kind))
        return found

    @cached_property
    def _typed_uses(self) -> dict[str, list[str]]:
        return uses(self._graph, types=True)

    @cached_property
    def _typed_users(self) -> dict[str, list[str]]:
        if self.project.checks_types:
            return self._users
        return reverse(self._typed_uses)

    def _through_configs(self, starts: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """If a config depends on one of `starts`, the chain from there to each test."""
        chains = Chains(starts, self._config_users)
        for root in self._roots:
            if root in chains:
                return {test: (*chains.to(root), test) for test in self.project.tests}
        return {}

    def _through_code(self, starts: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """For each test that depends on one of `starts`, the chain from there to the test."""
        chains = Chains(starts, self._users)
        common = next((path for path in self._common if path in chains), None)
        found = {}
        for test in self.project.tests:
            if test in chains:
                found[test] = chains.to(test)
            elif common is not None:
                found[test] = (*chains.to(common), test)
        return found


def _from_files(steps: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The steps that start at a file, and not at a folder or a pattern."""
    return {node: targets for node, targets in steps.items() if is_file_node(node)}


def _open_reasons(
    chains: Mapping[str, tuple[str, ...]], openings: Mapping[str, Opening], changed: str | None
) -> dict[str, Reason]:
    found = {}
    for test, chain in chains.items():
        opener = chain[0]
        found[test] = Reason(Why.OPEN, changed, chain, _describe(opener, openings[opener]))
    return found


def _describe(path: str, opening: Opening) -> str:
    if opening.line:
        return f"{path}:{opening.line} {opening.why}"
    return f"{path} {opening.why}"
