"""Which of a linter's files a change reaches through their imports, or through global types."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property

from truegreen.git.tree import Tree
from truegreen.model.chains import Chains, reverse, uses
from truegreen.model.changes import Change
from truegreen.model.graph import EdgeKind, Graph, is_file_node
from truegreen.model.plan import Reason, Why
from truegreen.plan.linting.tool import Tool
from truegreen.syntax.dialects import Dialect, dialect_of, is_code, is_module

# With this rule, a file's result depends on those that import it.
_LOOKS_AT_IMPORTERS = re.compile(rb"no-unused-modules")


class ImportChanges:
    """Answers for the `changes` since one `earlier` tree. No graph is built until it is needed."""

    def __init__(self, tool: Tool, earlier: Tree, changes: Mapping[str, Change]) -> None:
        self._tool = tool
        self._earlier = earlier
        self._changes = changes
        self._files = {path: change for path, change in changes.items() if not change.is_folder}
        self._came_or_went = [path for path, change in changes.items() if change.came_or_went]

    def resolves_anew(self, file: str) -> Reason | None:
        """A path that came or went, and that an import of this file finds or found.

        A tool can tell that, and whether a package is the project's own, without opening a file.
        """
        if not self._came_or_went:
            return None
        if not is_module(file):
            return self._for_unknown_language(file, self._came_or_went)
        if file.endswith(".py") and self._new_or_lost_folder:
            return Reason.about(Why.PROBED, self._new_or_lost_folder)
        if path := self._rewired.get(file):
            return Reason(Why.REACHES, path, (path, file))
        return None

    def reaches(self, file: str) -> Reason | None:
        """How a change leads to a file whose tool follows imports."""
        if not is_module(file):
            return self._for_unknown_language(file, self._files)
        if not self._relevant:
            return None
        if file in self._dependents:
            chain = self._dependents.to(file)
            return Reason(Why.REACHES, chain[0], chain)
        if self._open_to and file in self._reaching_openings:
            chain = self._reaching_openings.to(file)
            why = f"{chain[0]} may use more than it imports"
            return Reason(Why.OPEN, self._open_to, chain, why)
        return self._for_every_module or self.global_types(file)

    def global_types(self, file: str) -> Reason | None:
        """A change to the types that a script has without importing them."""
        if dialect_of(file) in (None, Dialect.PYTHON, Dialect.STYLE):
            return None
        return self._global_types

    def _for_unknown_language(self, file: str, paths: Collection[str]) -> Reason | None:
        if self._tool.self_contained:
            return None
        if path := self._tool.inputs.kinds.first_input(paths):
            return Reason(Why.OPEN, path, (file,), f"{file} is in a language that no graph reads")
        return None

    @cached_property
    def _new_or_lost_folder(self) -> str | None:
        return next((path for path, change in self._changes.items() if change.is_folder), None)

    @cached_property
    def _relevant(self) -> list[str]:
        """A checker follows no import to a document."""
        kinds = self._tool.inputs.kinds
        if not self._tool.is_well_known:
            return list(self._files)
        return [path for path in self._files if is_module(path) or not kinds.harmless(path)]

    @cached_property
    def _rewired(self) -> dict[str, str]:
        """Each file with an import that finds a new path, or that found one which is gone."""
        came = {path for path, change in self._files.items() if not change.before}
        went = {path for path, change in self._files.items() if not change.after}
        found = {}
        for paths, tree in ((came, self._tool.tree), (went, self._earlier)):
            if paths:
                found.update(_direct_users(self._tool.graph_of(tree), paths))
        return found

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        return reverse(uses(self._tool.graph_of(self._tool.tree), types=True))

    @cached_property
    def _dependents(self) -> Chains:
        return Chains([*self._relevant, *self._rewired], self._users)

    @cached_property
    def _open_to(self) -> str | None:
        """A change that an import may lead to although the graph does not show it."""
        paths = self._relevant
        if self._tool.is_well_known:
            paths = list(filter(is_code, paths))
        return self._tool.inputs.kinds.first_input(paths)

    @cached_property
    def _reaching_openings(self) -> Chains:
        """A checker runs no code, so to it only an import that leads nowhere known is open."""
        graph = self._tool.graph_of(self._tool.tree)
        if not self._tool.is_well_known:
            return Chains([*graph.openings, *graph.packages], self._users)
        unresolved = [
            path
            for path in graph.openings
            if any(edge.kind is EdgeKind.UNRESOLVED for edge in graph.edges[path])
        ]
        return Chains(unresolved, self._users)

    @cached_property
    def _for_every_module(self) -> Reason | None:
        for stub in self._files:
            if stub.endswith(".pyi"):
                return Reason(Why.INPUT, stub, (stub,), "no graph shows who uses a stub")
        path = next(filter(is_code, self._files), None)
        if path is None:
            return None
        tree = self._tool.tree
        configs = self._tool.inputs.kinds.named_code.depends
        if any(_LOOKS_AT_IMPORTERS.search(content) for _, content in tree.read_files(configs)):
            return Reason(Why.INPUT, path, (path,), "a rule looks for exports that nobody imports")
        return None

    @cached_property
    def _global_types(self) -> Reason | None:
        if not any(map(is_code, self._files)):
            return None
        from truegreen.plan.global_types import GlobalTypeChanges

        finder = GlobalTypeChanges(self._tool.context, self._tool.project, self._files)
        return finder.cause(self._users, self._earlier_users, self._rewired)

    def _earlier_users(self) -> dict[str, list[str]]:
        return reverse(uses(self._tool.graph_of(self._earlier), types=True))


def _direct_users(graph: Graph, paths: Collection[str]) -> dict[str, str]:
    """The files that import one of `paths`, or a folder or a pattern that holds it."""
    users = reverse(uses(graph, types=True))
    through = {node: users[node] for node in users if node in paths or not is_file_node(node)}
    chains = Chains(paths, through)
    return {node: chains.to(node)[0] for node in chains if is_file_node(node) and node not in paths}
