"""One entry point for all that can be asked about a tree's code."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from truegreen.git.tree import Tree
from truegreen.graph.code.auto_imports import AutoImports
from truegreen.graph.code.edges import ImportEdge
from truegreen.graph.code.files import SourceFiles, glob_matcher
from truegreen.graph.code.names import Names
from truegreen.graph.code.parsed import Outlines
from truegreen.state.cache import Cache
from truegreen.syntax.facts import GAP


class Sources(SourceFiles):
    """A tree's files with their imports, outlines and names. Each is read when first asked for.

    `loads` is the config's `select.loads`: what the computed imports of some files can load.
    """

    def __init__(self, tree: Tree, cache: Cache, loads: Mapping[str, tuple[str, ...]]) -> None:
        super().__init__(tree, cache)
        self._loads = loads
        self.outlines = Outlines(self)
        self._auto_imports = AutoImports(self, self.outlines)
        self.names = Names(self, self.outlines, self._auto_imports)

    def edges_from(self, path: str) -> tuple[ImportEdge, ...]:
        """A file's imports, with those that a tool adds and those that the config declares."""
        imports = self.imports[path]
        edges = imports.edges
        if imports.has_auto_imports:
            edges += self._auto_imports.edges_from(path)
        if declared := self.declared_loads(path):
            line = 0
            if imports.unknown:
                line = imports.unknown.line
            edges += (ImportEdge(GAP, line, tuple(declared)),)
        return edges

    def declared_loads(self, path: str) -> list[str] | None:
        """What the config says that a file's computed imports can load. None if it is silent."""
        keys = [glob for glob in self._loads if glob_matcher((glob,))(path)]
        if not keys:
            return None
        targets = []
        for key in keys:
            targets.extend(self.matching(self._loads[key]))
        return targets

    @cached_property
    def importers(self) -> dict[str, list[str]]:
        """For each file, the production code that imports it."""
        importers: dict[str, list[str]] = {}
        for path in self.production_code:
            imported: list[str] = []
            for edge in self.edges_from(path):
                imported.extend(edge.files)
            for file in dict.fromkeys(imported):
                importers.setdefault(file, []).append(path)
        return importers

    def dependents_of(self, files: Iterable[str]) -> list[str]:
        """The other production code that imports these files, directly or not."""
        queue = list(files)
        seen = set(queue)
        dependents = []
        for path in queue:
            for importer in self.importers.get(path, ()):
                if importer not in seen:
                    seen.add(importer)
                    queue.append(importer)
                    dependents.append(importer)
        return dependents
