"""Finds the imports of a package or a layer, also those that go through another file's re-export."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.modules import ModulePattern
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.imports import Link
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import RESULT, Origin


class FoundImport(NamedTuple):
    path: str
    line: int
    pattern: str
    message: str
    specifier: str
    via: tuple[str, ...] = ()


class ImportSearch:
    """A pattern after `!` takes modules out again. Imports within a listed layer are its own business."""

    def __init__(self, patterns: tuple[str, ...], sources: Sources, evidence: Evidence) -> None:
        self._sources = sources
        self._wanted = [
            ModulePattern(text, sources, evidence) for text in patterns if not text.startswith("!")
        ]
        self._allowed = [
            ModulePattern(text[1:], sources, evidence) for text in patterns if text.startswith("!")
        ]
        self._by_package: dict[tuple[str, bool, tuple[str, ...]], bool] = {}

    @property
    def packages(self) -> tuple[str, ...]:
        return tuple(pattern.package for pattern in self._wanted)

    def found_in(self, scope: Scope) -> Iterator[FoundImport]:
        if not self._wanted:
            return
        self._sources.imports.load(scope.code)
        for pattern in self._wanted:
            files = [path for path in scope.code if path not in pattern.files]
            for path in files:
                for link in self._sources.links_of(path):
                    if target := self._target(pattern, path, link.files, link.packages):
                        yield FoundImport(
                            path, link.line, pattern.text, f"imports {target}", link.specifier
                        )
            if not scope.follows:
                yield from self._relayed(pattern, files, scope)

    def _target(
        self, pattern: ModulePattern, path: str, files: tuple[str, ...], packages: tuple[str, ...]
    ) -> str:
        """What the pattern matches among these, if anything."""
        if pattern.files.isdisjoint(files) and not (
            packages and self._names(pattern, path, packages)
        ):
            return ""
        if any(self._names(allowed, path, packages) for allowed in self._allowed):
            return ""
        kept = [
            file for file in files if not any(file in allowed.files for allowed in self._allowed)
        ]
        if files and not kept:
            return ""
        return next(
            (file for file in kept if file in pattern.files), packages[-1] if packages else ""
        )

    def _names(self, pattern: ModulePattern, path: str, packages: tuple[str, ...]) -> bool:
        key = (pattern.text, path.endswith(".py"), packages)
        if key not in self._by_package:
            self._by_package[key] = pattern.names(path, packages)
        return self._by_package[key]

    def _relayed(
        self, pattern: ModulePattern, files: list[str], scope: Scope
    ) -> Iterator[FoundImport]:
        """A relay inside the scope is a finding itself, so only those outside it are looked through."""
        relays = self._relays(pattern, files, scope)
        suspects = {
            path: links
            for path in (files if relays else ())
            if (
                links := [
                    link
                    for link in self._sources.imports[path].links
                    if not relays.isdisjoint(link.files)
                ]
            )
        }
        if suspects:
            self._sources.outlines.load([*suspects, *relays])
        for path, links in suspects.items():
            for link in links:
                if self._target(pattern, path, link.files, link.packages):
                    continue
                if target := self._through(pattern, path, link):
                    message = f"imports {target}, through {link.files[-1]}"
                    yield FoundImport(
                        path, link.line, pattern.text, message, link.specifier, link.files
                    )

    def _relays(self, pattern: ModulePattern, files: Iterable[str], scope: Scope) -> set[str]:
        """The files outside the scope that it imports, and from which the pattern can be reached."""
        sources, importers, found = self._sources, dict[str, list[str]](), list[str]()
        level = list(files)
        while level:
            sources.imports.load(level)
            reached = []
            for path in level:
                for link in sources.imports[path].links:
                    if path not in scope.files and self._target(
                        pattern, path, link.files, link.packages
                    ):
                        found.append(path)
                    for file in link.files:
                        if file not in scope.files and file not in pattern.files:
                            reached += [] if file in importers else [file]
                            importers.setdefault(file, []).append(path)
            level = list(filter(sources.has_outline, reached))
        relays = set()
        while found:
            if (path := found.pop()) not in relays and path not in scope.files:
                relays.add(path)
                found += importers.get(path, ())
        return relays

    def _through(self, pattern: ModulePattern, path: str, link: Link) -> str:
        from truegreen.graph.code.names import FILE, PACKAGE

        names, outline, whole = self._sources.names, self._sources.outlines[path], (link.specifier,)
        taken = [
            name for origin in sorted(self._taken(path, link)) for name in names.of(path, origin)
        ]
        if link.specifier in outline.stars or any(whole in it.origins for it in outline.references):
            taken += (held for name in names.of(path, whole) for held in names.with_contents(name))
        for where, module, steps in taken:
            if RESULT in steps or where not in (FILE, PACKAGE):
                continue
            package = ".".join((module, *steps)) if path.endswith(".py") else module
            files, packages = ((module,), ()) if where == FILE else ((), (package,))
            if target := self._target(pattern, path, files, packages):
                return target
        return ""

    def _taken(self, path: str, link: Link) -> set[Origin]:
        """What the file takes from the module, up to the first call."""
        outline = self._sources.outlines[path]
        groups = (
            *outline.aliases.values(),
            *outline.exports.values(),
            *(it.origins for it in outline.references),
        )
        origins = (
            it
            for group in groups
            for it in group
            if it[0] in (link.specifier, link.specifier.split(".")[0])
        )
        return {
            origin[: origin.index(RESULT)] if RESULT in origin else origin for origin in origins
        }
