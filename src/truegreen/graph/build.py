"""Builds the graph of everything that some entry files reach."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType

from truegreen.git.tree import Tree
from truegreen.graph import companions
from truegreen.graph.files import Files
from truegreen.graph.javascript.linker import ScriptLinker
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.links import Links
from truegreen.graph.named import NamedPaths
from truegreen.graph.python.environment import Environment
from truegreen.graph.python.linker import PythonLinker
from truegreen.graph.resolved import Resolved
from truegreen.graph.store import FactStore
from truegreen.model.graph import Edge, EdgeKind, Graph, Opening, is_file_node
from truegreen.model.suite import Project
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of

Loads = Mapping[str, Sequence[str]]
_NO_LOADS: Loads = MappingProxyType({})
_SETTINGS = ("json", "jsonc", "toml", "yaml", "yml", "ini", "cfg")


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
        """Everything that `entries` reach, by edges of any kind. No file's content makes this raise.

        `project` says how the runner resolves imports; its set-up files count only if they are among
        `entries`. `loads` gives the targets of a file's computed imports. `cwd` is where tests run.
        Without `named`, strings make no edges.
        """
        return _Walk(self, entries, project, loads, "" if cwd == "." else cwd, named).graph()

    def resolver(self, project: Project, cwd: str) -> Callable[[str, str], Resolved]:
        """Resolves a script's specifier, given its importer, as the edges of this project's graph do."""
        return ScriptLinker(self.workspace, project, "" if cwd == "." else cwd).resolve


class _Walk:
    def __init__(
        self,
        builder: GraphBuilder,
        entries: Iterable[str],
        project: Project | None,
        loads: Loads,
        cwd: str,
        named: bool,
    ) -> None:
        self._files = builder.files
        self._facts = builder.facts
        self._entries = dict.fromkeys(entries)
        self._loads = loads
        self._named = NamedPaths(self._files, cwd) if named else None
        self._scripts = ScriptLinker(builder.workspace, project, cwd)
        self._python = PythonLinker(builder.environment, project, cwd)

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
            reached = (edge for node in level for edge in edges[node] if edge.target not in edges)
            level = list(
                {edge.target: None for edge in reached if edge.kind is not EdgeKind.UNRESOLVED}
            )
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
            links.add(
                self._loads[node], EdgeKind.DYNAMIC, links.unknown.line if links.unknown else 0
            )
            links.unknown = None
        if node in self._entries:
            self._link_entry(links)
        return links

    def _link_symlink(self, links: Links) -> None:
        """Node loads a linked module from its real path, and Python from the link's."""
        found = self._files.anything(links.path)
        links.add(found, EdgeKind.RUNTIME)
        if found[-1] in self._files.tree.links:
            links.add_opening("is a symlink to something that the tree doesn't hold")
        elif dialect_of(links.path) is dialect_of(found[-1]) is Dialect.PYTHON:
            self._link_file(links, found[-1])

    def _link_file(self, links: Links, source: str) -> None:
        language = dialect_of(source)
        if language is None or source in self._files.tree.submodules:
            return
        facts = self._facts[source]
        links.reaches_out, links.unknown = facts.opening, facts.unknown
        linker = self._python if language is Dialect.PYTHON else self._scripts
        linker.link_imports(facts, links)
        if self._named:
            self._named.link(facts, links)
            linker.link_module_names(facts, links)
        if language not in (Dialect.PYTHON, Dialect.STYLE):
            self._scripts.link_framework(links)
        if facts.has_doctests and links.path in self._entries:
            links.add_opening("has doctests, whose imports are not read")

    def _link_entry(self, links: Links) -> None:
        language = dialect_of(links.path)
        links.add(companions.snapshots(self._files, links.path), EdgeKind.NAMED)
        if language is Dialect.PYTHON:
            links.add(companions.conftests(self._files, links.path), EdgeKind.RUNTIME)
            self._python.link_entry(links)
        elif language is not None:
            self._scripts.link_entry(links)
        elif extension_of(links.path) not in _SETTINGS:
            links.add_opening("is in a language whose imports are not read")
