"""The imports that a tool such as Nuxt adds, for free names and for the tags of components."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from truegreen.graph.code.edges import ImportEdge
from truegreen.graph.code.files import SourceFiles
from truegreen.graph.code.parsed import Outlines
from truegreen.model.paths import basename, parent
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.outline.facts import GLOBAL
from truegreen.syntax.outline.globals import JAVASCRIPT_GLOBALS

_TAG = re.compile(r"<([A-Z][\w-]*|\w+-[\w-]+)")
# These folders hold components too, but none that has a tag.
_UNTAGGED_FOLDERS = frozenset({"pages", "layouts"})


class Export(NamedTuple):
    """One export of one file."""

    file: str
    name: str


class AutoImports:
    """The tool's own list of folders is not read, so any file that exports the name may be it."""

    def __init__(self, files: SourceFiles, outlines: Outlines) -> None:
        self._files = files
        self._outlines = outlines
        self._edges: dict[str, tuple[ImportEdge, ...]] = {}

    def candidates(self, name: str) -> list[Export]:
        """Each export that a free name may stand for."""
        if name in JAVASCRIPT_GLOBALS:
            return []
        if name in self._named_exports:
            return self._named_exports[name]
        return self._default_exports.get(name.lower(), [])

    def edges_from(self, path: str) -> tuple[ImportEdge, ...]:
        """The imports that the tool may add to this file."""
        if path not in self._edges:
            edges = list(self._edges_for_names(path))
            if _is_component(path):
                edges.extend(self._edges_for_tags(path))
            self._edges[path] = tuple(dict.fromkeys(edges))
        return self._edges[path]

    def _edges_for_names(self, path: str) -> Iterator[ImportEdge]:
        for reference in self._outlines[path].references:
            for root, *steps in reference.origins:
                if root != GLOBAL or not steps:
                    continue
                if files := tuple(export.file for export in self.candidates(steps[0])):
                    yield ImportEdge(steps[0], reference.sites[0].line, files)

    def _edges_for_tags(self, path: str) -> Iterator[ImportEdge]:
        imported: set[str] = set()
        for edge in self._files.imports[path].edges:
            imported.update(map(_plain_name, edge.files))
        text = self._files.text(path)
        for tag in _TAG.finditer(text):
            name = tag[1].replace("-", "").lower()
            if name in imported:
                continue
            if files := self._components_for(name):
                line = text.count("\n", 0, tag.start()) + 1
                yield ImportEdge(tag[1], line, files)

    def _components_for(self, tag: str) -> tuple[str, ...]:
        """A tag ends with its component's name, and may start with that of its folder."""
        files: list[str] = []
        for start in range(len(tag)):
            files.extend(self._components.get(tag[start:], ()))
        return tuple(files)

    @cached_property
    def _modules(self) -> list[str]:
        imports = self._files.imports
        modules = [path for path in self._files.production_code if imports[path].has_auto_imports]
        self._outlines.load(modules)
        return modules

    @cached_property
    def _named_exports(self) -> dict[str, list[Export]]:
        exports: dict[str, list[Export]] = {}
        for path in self._modules:
            for name in self._outlines[path].exports:
                exports.setdefault(name, []).append(Export(path, name))
        return exports

    @cached_property
    def _default_exports(self) -> dict[str, list[Export]]:
        """By the plain name of their file."""
        exports: dict[str, list[Export]] = {}
        for path in self._modules:
            if "default" in self._outlines[path].exports and not _is_component(path):
                exports.setdefault(_plain_name(path), []).append(Export(path, "default"))
        return exports

    @cached_property
    def _components(self) -> dict[str, list[str]]:
        components: dict[str, list[str]] = {}
        for path in self._modules:
            if _is_component(path) and _UNTAGGED_FOLDERS.isdisjoint(path.split("/")):
                components.setdefault(_plain_name(path), []).append(path)
        return components


def _is_component(path: str) -> bool:
    return dialect_of(path) is Dialect.COMPONENT


def _plain_name(path: str) -> str:
    """`usecart` for `use-cart.ts`, and for `useCart/index.ts`."""
    name = basename(path).partition(".")[0]
    if name == "index":
        name = basename(parent(path))
    return re.sub(r"[-_]", "", name).lower()
