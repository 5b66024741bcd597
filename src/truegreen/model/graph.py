"""The module graph as a plain value."""

from enum import StrEnum

from msgspec import Struct


class EdgeKind(StrEnum):
    """How one file uses another."""

    RUNTIME = "runtime"
    TYPE_ONLY = "type-only"
    DYNAMIC = "dynamic"
    NAMED = "named"
    UNRESOLVED = "unresolved"


class Edge(Struct, frozen=True, gc=False):
    """`target` is a node, or for an unresolved edge the specifier as it was written."""

    target: str
    kind: EdgeKind
    line: int = 0


class Opening(Struct, frozen=True):
    """Why a file may use more than its edges show. `why` follows its path: "imports node:fs"."""

    why: str
    line: int = 0


class Graph(Struct, frozen=True):
    """Everything reachable from some entry files.

    A node is a file's path, or a folder's path with a final `/` (the root is `./`) whose edges
    lead to its contents, or a pattern with a leading `/` (`/locales/*.json`, or `/locales/….json`
    for a computed part) whose edges lead to its matches. The edges of those two are `named`. Every
    node is a key of `edges`. A file with an unresolved edge is also in `openings`.
    """

    edges: dict[str, tuple[Edge, ...]]
    openings: dict[str, Opening]
    # What each file imports of installed packages, if that is known neither to open it nor to be
    # harmless.
    packages: dict[str, tuple[str, ...]] = {}


def folder_node(folder: str) -> str:
    """The node that stands for a folder's contents."""
    return f"{folder or '.'}/"


def is_file_node(node: str) -> bool:
    """Whether a node is a file, and not a folder or a pattern."""
    return not (node.startswith("/") or node.endswith("/"))
