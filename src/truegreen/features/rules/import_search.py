"""Finds the imports of a package or a layer, also those that go through a re-export."""

from collections.abc import Iterator

from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.hit import Hit
from truegreen.features.rules.module_patterns import ModulePattern
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.edges import ImportEdge
from truegreen.graph.code.names import FILE, PACKAGE, Name
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import RESULT, Origin, Outline, before_step


class ImportSearch:
    """A pattern after `!` allows modules again. A listed layer may import its own files."""

    def __init__(self, patterns: tuple[str, ...], sources: Sources, evidence: Evidence) -> None:
        self._sources = sources
        wanted = [text for text in patterns if not text.startswith("!")]
        allowed = [text[1:] for text in patterns if text.startswith("!")]
        self._wanted = [ModulePattern(text, sources, evidence) for text in wanted]
        self._allowed = [ModulePattern(text, sources, evidence) for text in allowed]
        self.packages = tuple(pattern.package for pattern in self._wanted)
        self._package_matches: dict[tuple[str, bool, tuple[str, ...]], bool] = {}

    def hits(self, scope: Scope) -> Iterator[Hit]:
        """The imports in the scope's files."""
        if not self._wanted:
            return
        self._sources.imports.load(scope.code)
        for pattern in self._wanted:
            outside = [path for path in scope.code if path not in pattern.files]
            yield from self._direct_hits(pattern, outside)
            # A scope that follows imports holds each re-exporting file, which is then a hit itself.
            if not scope.follows_imports:
                yield from self._reexported_hits(pattern, outside, scope)

    def _direct_hits(self, pattern: ModulePattern, paths: list[str]) -> Iterator[Hit]:
        for path in paths:
            for edge in self._sources.edges_from(path):
                if target := self._match(pattern, path, edge.files, edge.packages):
                    yield _hit(pattern, path, edge, f"imports {target}")

    def _match(
        self, pattern: ModulePattern, path: str, files: tuple[str, ...], packages: tuple[str, ...]
    ) -> str | None:
        """The file or the package among these that the pattern matches and nothing allows."""
        if pattern.files.isdisjoint(files) and not self._matches_package(pattern, path, packages):
            return None
        if any(self._matches_package(allowed, path, packages) for allowed in self._allowed):
            return None
        not_allowed = [file for file in files if not self._is_allowed(file)]
        if files and not not_allowed:
            return None
        for file in not_allowed:
            if file in pattern.files:
                return file
        return next(reversed(packages), None)

    def _is_allowed(self, file: str) -> bool:
        return any(file in allowed.files for allowed in self._allowed)

    def _matches_package(
        self, pattern: ModulePattern, path: str, packages: tuple[str, ...]
    ) -> bool:
        if not packages:
            return False
        key = (pattern.text, path.endswith(".py"), packages)
        if key not in self._package_matches:
            self._package_matches[key] = pattern.matches_package(path, packages)
        return self._package_matches[key]

    def _reexported_hits(
        self, pattern: ModulePattern, paths: list[str], scope: Scope
    ) -> Iterator[Hit]:
        reexporters = self._possible_reexporters(pattern, paths, scope)
        if not reexporters:
            return
        suspects: list[tuple[str, ImportEdge]] = []
        for path in paths:
            for edge in self._sources.imports[path].edges:
                if not reexporters.isdisjoint(edge.files):
                    suspects.append((path, edge))
        self._sources.outlines.load(reexporters.union(path for path, _ in suspects))

        for path, edge in suspects:
            if self._match(pattern, path, edge.files, edge.packages):
                continue  # That is a direct hit.
            if target := self._match_taken_names(pattern, path, edge):
                hit = _hit(pattern, path, edge, f"imports {target}, through {edge.files[-1]}")
                yield hit._replace(via=edge.files)

    def _possible_reexporters(
        self, pattern: ModulePattern, paths: list[str], scope: Scope
    ) -> set[str]:
        """The files outside the scope that it imports, and that lead on to the pattern."""
        importers = self._reached_outside(pattern, paths, scope)
        modules = filter(self._sources.has_outline, importers)
        pending = [path for path in modules if self._imports_directly(pattern, path)]
        found = set()
        while pending:
            path = pending.pop()
            if path not in found and path not in scope.files:
                found.add(path)
                pending.extend(importers[path])
        return found

    def _reached_outside(
        self, pattern: ModulePattern, level: list[str], scope: Scope
    ) -> dict[str, list[str]]:
        """What these files lead to outside both the scope and the pattern, with its importers."""
        importers: dict[str, list[str]] = {}
        while level:
            self._sources.imports.load(level)
            reached = []
            for path, file in self._imported_files(level):
                if file in scope.files or file in pattern.files:
                    continue
                if file not in importers:
                    reached.append(file)
                importers.setdefault(file, []).append(path)
            level = list(filter(self._sources.has_outline, reached))
        return importers

    def _imported_files(self, paths: list[str]) -> Iterator[tuple[str, str]]:
        for path in paths:
            for edge in self._sources.imports[path].edges:
                for file in edge.files:
                    yield path, file

    def _imports_directly(self, pattern: ModulePattern, path: str) -> bool:
        edges = self._sources.imports[path].edges
        return any(self._match(pattern, path, edge.files, edge.packages) for edge in edges)

    def _match_taken_names(self, pattern: ModulePattern, path: str, edge: ImportEdge) -> str | None:
        for name in self._taken_names(path, edge.specifier):
            if RESULT in name.path:
                continue
            target = None
            if name.where == FILE:
                target = self._match(pattern, path, (name.module,), ())
            elif name.where == PACKAGE:
                target = self._match(pattern, path, (), (_package_of(name, path),))
            if target:
                return target
        return None

    def _taken_names(self, path: str, specifier: str) -> list[Name]:
        """All the names of what a file takes from a module."""
        names = self._sources.names
        outline = self._sources.outlines[path]
        taken: list[Name] = []
        for origin in sorted(_taken_origins(outline, specifier)):
            taken.extend(names.of(path, origin))
        module = (specifier,)
        is_passed_on = any(module in reference.origins for reference in outline.references)
        if is_passed_on or specifier in outline.stars:
            for name in names.of(path, module):
                taken.extend(names.with_contents(name))
        return taken


def _hit(pattern: ModulePattern, path: str, edge: ImportEdge, message: str) -> Hit:
    return Hit(path, edge.line, f"import {pattern.text}", message, specifier=edge.specifier)


def _package_of(name: Name, importer: str) -> str:
    """In Python, each step may be a submodule."""
    if importer.endswith(".py"):
        return ".".join((name.module, *name.path))
    return name.module


def _taken_origins(outline: Outline, specifier: str) -> set[Origin]:
    """What a file takes from a module, up to the first call."""
    roots = (specifier, specifier.split(".")[0])  # Python's `import a.b` binds `a`.
    groups = [*outline.aliases.values(), *outline.exports.values()]
    groups.extend(reference.origins for reference in outline.references)
    taken = set()
    for origins in groups:
        for origin in origins:
            if origin[0] in roots:
                taken.add(before_step(origin, RESULT))
    return taken
