"""All that is known of what one project's tests depend on."""

from collections.abc import Callable, Collection
from functools import cached_property

from truegreen.model.graph import EdgeKind, Graph, Opening, folder_node, is_file_node
from truegreen.model.paths import ancestors, basename, child, contains, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Project
from truegreen.plan.reach import Chains, reverse, uses
from truegreen.syntax.dialects import is_module


class Scope:
    """`graph` starts at the tests and the set-up files, and `configs` at the runner's and compilers' configs.

    `mapped` gives each test's extra dependencies. `may_reach_out` tells, for an installed package and the file that
    imports it, whether the package can get at the project's files by itself.
    """

    def __init__(
        self,
        project: Project,
        graph: Graph,
        configs: Graph,
        roots: Collection[str],
        mapped: dict[str, list[str]],
        may_reach_out: Callable[[str, str], bool],
    ) -> None:
        self.project = project
        self._graph, self._configs, self._mapped = graph, configs, mapped
        self._loaders: dict[str, Chains] = {}
        self._may_reach_out = may_reach_out
        self._uses = uses(graph, types=project.checks_types)
        for node, targets in (*uses(configs, types=False).items(), *mapped.items()):
            self._uses.setdefault(node, []).extend(targets)
        self._users = reverse(self._uses)
        self._common = [*project.setup, *roots]

    def reaching(self, paths: Collection[str], kind: Why = Why.REACHES) -> dict[str, Reason]:
        """The tests that depend on any of `paths`, each with the shortest chain."""
        chains = self._to_tests(Chains(paths, self._users))
        return {test: Reason(kind, chain[0], chain) for test, chain in chains.items()}

    def open_tests(self, changed: str | None) -> dict[str, Reason]:
        """The tests that any change can reach, each with the chain from the file that opens it."""
        if self.project.opaque:
            return {
                test: Reason(Why.OPEN, changed, (test,), self.project.opaque)
                for test in self.project.tests
            }
        chains = self._to_tests(Chains(self._openings, self._users))
        return {
            test: Reason(Why.OPEN, changed, chain, _describe(chain[0], self._openings[chain[0]]))
            for test, chain in chains.items()
        }

    @cached_property
    def _openings(self) -> dict[str, Opening]:
        found = {} if self.project.browses else dict(self._configs.openings)
        found |= self._graph.openings
        for path, packages in self._graph.packages.items():
            if path not in found:
                package = next((name for name in packages if self._may_reach_out(name, path)), None)
                if package:
                    found[path] = Opening(f"imports {package}, which may use any file")
        return found

    def dependencies(self, test: str) -> Chains:
        return Chains([test], self._uses | {test: [*self._uses.get(test, ()), *self._common]})

    @cached_property
    def named(self) -> Chains:
        """What the tests are known to use. To name the whole project says nothing about any one file in it."""
        whole = set(map(folder_node, ancestors(self.project.root)))
        steps = {node: targets for node, targets in self._uses.items() if node not in whole}
        return Chains([*self.project.tests, *self._common], steps)

    @cached_property
    def imported(self) -> Chains:
        """What the tests and their set-up import, or name file by file."""
        steps = {node: targets for node, targets in self._uses.items() if is_file_node(node)}
        return Chains([*self.project.tests, *self.project.setup], steps)

    @cached_property
    def typed(self) -> set[str]:
        """What some file imports types from, with all that leads on from there."""
        files = {node: targets for node, targets in self._typed_uses.items() if is_file_node(node)}
        return set(Chains([*self.project.tests, *self._common], files))

    def may_hide_another(self, path: str) -> bool:
        """Whether installed code, whose imports are in no graph, could now find this new file by a bare name."""
        if path in self.project.tests or not is_module(path):
            return False
        folder, name = parent(path), basename(path)
        if name.startswith(("__init__.", "index.")):
            folder = parent(folder)
        if any(
            contains(child(root, "__mocks__"), path) for root in self.project.resolution.mock_roots
        ):
            return True
        is_own_language = path.endswith(".py") == any(
            test.endswith(".py") for test in self.project.tests
        )
        return is_own_language and folder in self.project.resolution.search

    def mapped(self, test: str) -> list[str]:
        return self._mapped.get(test, [])

    def dependents(self, paths: Collection[str], *, types: bool) -> Chains:
        return Chains(paths, self._typed_users if types else self._users)

    def may_load(self, start: str, path: str) -> bool:
        if path not in self._loaders:
            self._loaders[path] = self.dependents([path], types=False)
        return start in self._loaders[path]

    def is_closed(self, path: str) -> bool:
        """Whether the graph shows all that this module can use. A config's modules run apart from the tests."""
        return (
            path not in self._graph.openings
            if path in self._graph.edges
            else path in self._configs.edges
        )

    def has_unresolved(self, path: str) -> bool:
        return any(edge.kind is EdgeKind.UNRESOLVED for edge in self._graph.edges.get(path, ()))

    def direct_users(self, path: str) -> set[tuple[str, EdgeKind]]:
        """The files that import or name `path`, or that import a folder or a pattern that holds it."""
        users, nodes = set(), [path]
        for node in nodes:
            for user, kind in self._edges_to.get(node, ()):
                if not is_file_node(user):
                    nodes += [user] if user not in nodes else []
                elif node == path or kind is not EdgeKind.NAMED:
                    users.add((user, kind))
        return users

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
        return self._users if self.project.checks_types else reverse(self._typed_uses)

    def _to_tests(self, chains: Chains) -> dict[str, tuple[str, ...]]:
        common = next((chains.to(path) for path in self._common if path in chains), None)
        found = {test: chains.to(test) for test in self.project.tests if test in chains}
        if common:
            found = {test: (*common, test) for test in self.project.tests} | found
        return found


def _describe(path: str, opening: Opening) -> str:
    return f"{path}{f':{opening.line}' if opening.line else ''} {opening.why}"
