"""Builds the graph of everything that some entry files reach.

An edge too many costs a rerun, and an edge too few could pass broken code. So every resolver keeps
all the candidates that some runner might pick, and a file that may use more than its edges show
gets an *opening*, which lets any change reach it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Protocol

from truegreen.git.tree import Tree
from truegreen.graph.files import Files
from truegreen.graph.javascript.linker import ScriptLinker
from truegreen.graph.javascript.packages import split_package
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.links import Links
from truegreen.graph.named import NamedPaths, snapshots_of
from truegreen.graph.python.environment import Environment
from truegreen.graph.python.linker import PythonLinker
from truegreen.graph.resolved import Resolved
from truegreen.graph.store import FactStore
from truegreen.model.graph import Edge, EdgeKind, Graph, Opening, is_file_node
from truegreen.model.suite import Project
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of
from truegreen.syntax.facts import Facts, Import

# For each file, what its computed imports are declared to load.
Loads = Mapping[str, Sequence[str]]
_NO_LOADS: Loads = MappingProxyType({})
_SETTINGS = ("json", "jsonc", "toml", "yaml", "yml", "ini", "cfg")


class Linker(Protocol):
    """Turns the facts of one language's files into edges and openings."""

    def resolve_import(self, found: Import, importer: str) -> Resolved:
        """All that one import may load."""

    def link_imports(self, facts: Facts, links: Links) -> None:
        """Add the edges of a file's imports."""

    def link_module_names(self, facts: Facts, links: Links) -> None:
        """Add the edges of the strings that a loader could take for a module."""

    def link_framework(self, links: Links) -> None:
        """Open a file to which a framework adds imports of its own."""

    def link_entry(self, links: Links) -> None:
        """Add what a runner loads for a test file, with no word about it in the file."""


class GraphBuilder:
    """Builds graphs of one tree, which share its index, manifests and facts."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self.files = Files(tree)
        self.facts = FactStore(tree, cache)
        self.workspace = Workspace(self.files, cache)
        self.environment = Environment(self.files, self.facts, cache)

    def build(
        self,
        entries: Iterable[str],
        *,
        project: Project | None = None,
        loads: Loads = _NO_LOADS,
        cwd: str = "",
        named: bool = True,
    ) -> Graph:
        """Everything that `entries` reach, by edges of any kind. No file's content makes it raise.

        `project` says how the runner resolves imports. Its set-up files count only if they are
        among `entries`. `cwd` is where tests run. Without `named`, strings make no edges.
        """
        cwd = _as_tree_path(cwd)
        named_paths = None
        if named:
            named_paths = NamedPaths(self.files, cwd)
        linkers = _Linkers(self.workspace, self.environment, project, cwd)
        return _Walk(self.files, self.facts, linkers, named_paths, entries, loads).graph()

    def resolver(self, project: Project, cwd: str) -> Callable[[str, str], Resolved]:
        """Resolves a script's specifier, given its importer, as this project's edges do."""
        return ScriptLinker(self.workspace, project, _as_tree_path(cwd)).resolve

    def resolve_import(self, found: Import, importer: str) -> Resolved:
        """All that one import may load, as in a graph that is built for no project."""
        return self._plain_linkers.for_file(importer).resolve_import(found, importer)

    def package_folders(self, specifier: str, folder: str) -> tuple[str, ...]:
        """The packages of the tree that a bare specifier may mean, for a script in this folder."""
        name, _ = split_package(specifier)
        return self.workspace.packages.locate(name, folder).folders

    def own_package(self, path: str) -> tuple[str, ...]:
        """The nodes of the nearest `__init__.py` that runs before a Python module, if any."""
        return self.environment.own_package(path)

    def auto_importer(self, folder: str) -> str | None:
        """The tool that lets a script in this folder use modules that it doesn't import."""
        return self._plain_linkers.scripts.auto_importer(folder)

    @cached_property
    def _plain_linkers(self) -> "_Linkers":
        return _Linkers(self.workspace, self.environment, project=None, cwd="")


class _Linkers:
    """A linker for each language, set up for one project."""

    def __init__(
        self, workspace: Workspace, environment: Environment, project: Project | None, cwd: str
    ) -> None:
        self.scripts = ScriptLinker(workspace, project, cwd)
        self.python = PythonLinker(environment, project, cwd)

    def for_file(self, path: str) -> Linker:
        if path.endswith(".py"):
            return self.python
        return self.scripts


class _Walk:
    """The building of one graph."""

    def __init__(
        self,
        files: Files,
        facts: FactStore,
        linkers: _Linkers,
        named_paths: NamedPaths | None,
        entries: Iterable[str],
        loads: Loads,
    ) -> None:
        self._files = files
        self._facts = facts
        self._linkers = linkers
        self._named_paths = named_paths
        self._entries = dict.fromkeys(entries)
        self._loads = loads

    def graph(self) -> Graph:
        """Walk breadth first, so that each level's facts are fetched together."""
        edges: dict[str, tuple[Edge, ...]] = {}
        openings: dict[str, Opening] = {}
        packages: dict[str, tuple[str, ...]] = {}
        level = list(self._entries)
        while level:
            self._facts.load(level)
            for node in level:
                links = self._link(node)
                edges[node] = links.edges
                if opening := links.opening:
                    openings[node] = opening
                if links.packages:
                    packages[node] = tuple(sorted(links.packages))
            level = _next_level(level, edges)
        return Graph(edges, openings, packages)

    def _link(self, node: str) -> Links:
        links = Links(node)
        if node in self._files.tree.links:
            self._link_symlink(links)
        elif node in self._files.tree.submodules:
            links.add_opening("is a submodule, whose files are not read")
        elif node in self._files.blobs:
            self._link_file(links, node)
        elif is_file_node(node) or node in self._entries:
            links.add_opening("is not in the tree")
        else:
            links.add(self._files.contents(node), EdgeKind.NAMED)
        if node in self._loads:
            links.declare_unknown_targets(self._loads[node])
        if node in self._entries:
            self._link_entry(links)
        return links

    def _link_symlink(self, links: Links) -> None:
        """Node loads a linked module from its real path, and Python from the link's."""
        found = self._files.anything(links.path)
        links.add(found, EdgeKind.RUNTIME)
        target = found[-1]
        if target in self._files.tree.links:
            links.add_opening("is a symlink to something that the tree doesn't hold")
        elif links.path.endswith(".py") and target.endswith(".py"):
            self._link_file(links, target)

    def _link_file(self, links: Links, source: str) -> None:
        """`source` is the file that holds the text, which is another one behind a symlink."""
        dialect = dialect_of(source)
        if dialect is None or source in self._files.tree.submodules:
            return
        facts = self._facts[source]
        linker = self._linkers.for_file(source)
        links.reaches_out = facts.opening
        links.unknown = facts.unknown
        # Imports come first: they can make the file reach out, and more of its strings then count.
        linker.link_imports(facts, links)
        if self._named_paths:
            self._named_paths.link(facts, links)
            linker.link_module_names(facts, links)
        if dialect is not Dialect.STYLE:
            linker.link_framework(links)
        if facts.has_doctests and links.path in self._entries:
            links.add_opening("has doctests, whose imports are not read")

    def _link_entry(self, links: Links) -> None:
        links.add(snapshots_of(self._files, links.path), EdgeKind.NAMED)
        if dialect_of(links.path) is not None:
            self._linkers.for_file(links.path).link_entry(links)
        elif extension_of(links.path) not in _SETTINGS:
            links.add_opening("is in a language whose imports are not read")


def _next_level(level: list[str], edges: Mapping[str, tuple[Edge, ...]]) -> list[str]:
    targets: dict[str, None] = {}
    for node in level:
        for edge in edges[node]:
            if edge.target not in edges and edge.kind is not EdgeKind.UNRESOLVED:
                targets[edge.target] = None
    return list(targets)


def _as_tree_path(folder: str) -> str:
    if folder == ".":
        return ""
    return folder
