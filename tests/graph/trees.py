"""Makes real git trees from tables of files."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.graph.build import GraphBuilder
from truegreen.model.graph import EdgeKind, Graph, is_file_node
from truegreen.state.cache import Cache

SUBMODULE = "<submodule>"


class Link(str):
    """A symlink's target."""


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.git = Git(folder)
        self.git.run("init", "--quiet", "--bare")
        self.cache = Cache(folder / "cache.sqlite")

    def tree(self, files: Mapping[str, str | bytes]) -> Tree:
        commands = b"".join(_file_command(path, content) for path, content in files.items())
        header = b"reset refs/heads/t\ncommit refs/heads/t\ncommitter T <t@example.com> 0 +0000\ndata 0\n"
        self.git.run("fast-import", "--quiet", "--force", stdin=header + commands)
        return Tree(self.git, self.git.text("rev-parse", "t^{tree}"))

    def build(self, tree: Tree, entries: Iterable[str], **options) -> Graph:
        return GraphBuilder(tree, self.cache).build(entries, **options)

    def graph(self, files: Mapping[str, str | bytes], **options) -> Graph:
        """The graph of the first file. Every edge must lead to a node, or open its file."""
        graph = self.build(self.tree(files), [next(iter(files))], **options)
        for node, edges in graph.edges.items():
            for edge in edges:
                assert node in graph.openings if edge.kind is EdgeKind.UNRESOLVED else edge.target in graph.edges
        return graph

    def is_unresolved(self, files: Mapping[str, str | bytes]) -> bool:
        """Whether the first file has an unresolved edge."""
        return any(edge.kind is EdgeKind.UNRESOLVED for edge in self.graph(files).edges[next(iter(files))])


def empty(paths: str) -> dict[str, str]:
    return dict.fromkeys(paths.split(), "")


def wanted(files: Mapping[str, str | bytes]) -> tuple[dict[str, str | bytes], set[str]]:
    """Split a table in which a leading `+` marks the files that the first one must reach."""
    marked = {path[1:] for path in files if path.startswith("+")}
    return {path.removeprefix("+"): content for path, content in files.items()}, marked


def reached(graph: Graph) -> set[str]:
    """The files other than the entry."""
    return {node for node in list(graph.edges)[1:] if is_file_node(node)}


def _file_command(path: str, content: str | bytes) -> bytes:
    name = b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
    if content == SUBMODULE:
        return b"M 160000 %s %s\n" % (b"1" * 40, name)
    mode = b"120000" if isinstance(content, Link) else b"100644"
    data = content if isinstance(content, bytes) else content.encode()
    return b"M %s inline %s\ndata %d\n%s\n" % (mode, name, len(data), data)
