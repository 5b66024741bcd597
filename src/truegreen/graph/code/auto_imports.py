"""The imports that no file spells, where a tool such as Nuxt adds them for free names and for components' tags."""

import re
from collections.abc import Iterator
from functools import cached_property

from truegreen.graph.code.imports import Link
from truegreen.graph.code.sources import Sources
from truegreen.model.paths import basename, parent
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.outline.facts import GLOBAL
from truegreen.syntax.outline.globals import JAVASCRIPT_GLOBALS

_TAG = re.compile(r"<([A-Z][\w-]*|\w+-[\w-]+)")


class AutoImports:
    """The tool's own list of folders is not read: any file that offers the name may be the one."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._links: dict[str, tuple[Link, ...]] = {}

    def offers(self, name: str) -> list[tuple[str, str]]:
        """Each file from which a free name may come, with the export that it stands for."""
        if name in JAVASCRIPT_GLOBALS:
            return []
        defaults = [(file, "default") for file in self._by_file_name.get(name.lower(), ())]
        return self._by_export.get(name) or defaults

    def links(self, path: str) -> tuple[Link, ...]:
        if path not in self._links:
            self._links[path] = tuple(
                dict.fromkeys((*self._named_in(path), *self._tagged_in(path)))
            )
        return self._links[path]

    def _named_in(self, path: str) -> Iterator[Link]:
        for reference in self._sources.outlines[path].references:
            for root, *steps in reference.origins:
                if root == GLOBAL and steps and (offers := self.offers(steps[0])):
                    yield Link(steps[0], reference.sites[0].line, tuple(file for file, _ in offers))

    def _tagged_in(self, path: str) -> Iterator[Link]:
        """A tag ends with its component's name, and may start with that of its folder."""
        if dialect_of(path) is not Dialect.COMPONENT:
            return
        text = self._sources.text(path)
        imported = {
            _plain_name(file) for link in self._sources.imports[path].links for file in link.files
        }
        for tag in _TAG.finditer(text):
            name = tag[1].replace("-", "").lower()
            if name in imported:
                continue
            endings = (name[start:] for start in range(len(name)))
            files = tuple(file for ending in endings for file in self._components.get(ending, ()))
            if files:
                yield Link(tag[1], text.count("\n", 0, tag.start()) + 1, files)

    @cached_property
    def _files(self) -> list[str]:
        files = [
            path for path in self._sources.product if self._sources.imports[path].has_auto_imports
        ]
        self._sources.outlines.load(files)
        return files

    @cached_property
    def _by_export(self) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for path in self._files:
            for name in self._sources.outlines[path].exports:
                found.setdefault(name, []).append((path, name))
        return found

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._files:
            if (
                "default" in self._sources.outlines[path].exports
                and dialect_of(path) is not Dialect.COMPONENT
            ):
                found.setdefault(_plain_name(path), []).append(path)
        return found

    @cached_property
    def _components(self) -> dict[str, list[str]]:
        """Pages and layouts are components too, but have no tag."""
        found: dict[str, list[str]] = {}
        for path in self._files:
            if dialect_of(path) is Dialect.COMPONENT and {"pages", "layouts"}.isdisjoint(
                path.split("/")
            ):
                found.setdefault(_plain_name(path), []).append(path)
        return found


def _plain_name(path: str) -> str:
    """`usecart` for `use-cart.ts`, and for `useCart/index.ts`."""
    name = basename(path).partition(".")[0]
    if name == "index":
        name = basename(parent(path))
    return re.sub(r"[-_]", "", name).lower()
