"""The changes that reach a test through a compiler that checks types.

Whether a module compiles, and to what, depends on its own text, on the surfaces of the files that
it reaches by imports, and on those of the files that declare something global. A witness answers
for its own text. Any other file matters only by becoming global, or by its imports, which decide
what else is in the program.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from truegreen.model.changes import Change
from truegreen.model.checked_types import CheckedTypes, is_typescript
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Project
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import EarlierTree, cause_at
from truegreen.syntax.dialects import is_module

if TYPE_CHECKING:
    from truegreen.syntax.javascript.surface import Surface

_HIDDEN_ENDINGS = (".tsx", ".d.ts", ".d.mts", ".d.cts", ".js", ".jsx", ".mjs", ".cjs")


def has_unknown_types(project: Project, usage: Usage) -> bool:
    """Whether the runner checks types in a way that the record does not show.

    Every module is then taken whole, and the import graph says which types a test can reach.
    """
    return project.checks_types and usage.types is None


class TypeChanges:
    """Finds those causes among the `changes` since one earlier tree."""

    def __init__(self, earlier: EarlierTree, changes: Mapping[str, Change]) -> None:
        self._context = earlier.current
        self._changes = changes
        self._modules = {
            path: change
            for path, change in sorted(changes.items())
            if is_module(path) and not change.is_folder
        }
        self._resolve = cache(self._context.resolve)
        self._imported_by: dict[str, set[tuple[str, str]]] = {}

    def causes(self, usage: Usage) -> Iterator[Reason]:
        """Why the modules of a test with this record may no longer compile as they did."""
        types = usage.types
        if types is None or not types.reached or not self._modules:
            return
        files = types.files()
        in_program = [
            path for path in self._modules if path in files or self._may_join(path, types)
        ]
        for path in in_program:
            if not self._reaches(path, types):
                continue
            if path in usage.modules:
                yield cause_at(Why.LOADED, path)
            else:
                yield cause_at(Why.REACHES, path)

    def _may_join(self, path: str, types: CheckedTypes) -> bool:
        """Whether this is a new file in a folder where the checker has looked, or could not yet."""
        if self._modules[path].before:
            return False
        return parent(path) in types.folders or parent(path) in self._changes

    def _reaches(self, path: str, types: CheckedTypes) -> bool:
        versions = self._surfaces_of(path)
        if versions is None or self._may_hide_another(path):
            return True
        if path in types.reached or any(surface.is_global for surface in versions):
            return len(versions) == 1 or versions[0] != versions[1]

        before: frozenset[str] = frozenset()
        after: frozenset[str] = frozenset()
        if self._modules[path].before:
            before = versions[0].imports
        if self._modules[path].after:
            after = versions[-1].imports
        if not self._are_there_anyway(path, before - after, types.roots):
            return True
        if after <= before:
            return False
        new = [other for other in self._modules if self._may_join(other, types)]
        return not self._are_there_anyway(
            path, after - before, {*types.roots, *types.reached, *new}
        )

    def _may_hide_another(self, path: str) -> bool:
        """A tsconfig that names `a.ts` does not name an `a.d.ts` or an `a.js` beside it."""
        if not self._modules[path].came_or_went:
            return False
        stem = path.rpartition(".")[0]
        others = {stem + ending for ending in _HIDDEN_ENDINGS} - {path}
        return any(other in self._context.blobs for other in others)

    def _surfaces_of(self, path: str) -> "list[Surface] | None":
        """Those of the older and the newer version, as far as they exist. None if in doubt."""
        if not is_typescript(path):
            return None
        change = self._modules[path]
        found = [self._surfaces[path, blob] for blob in (change.before, change.after) if blob]
        known = [surface for surface in found if surface]
        if len(known) < len(found):
            return None
        return known

    @cached_property
    def _surfaces(self) -> "Mapping[tuple[str, str], Surface | None]":
        versions: list[tuple[str, str]] = []
        for path in filter(is_typescript, self._modules):
            change = self._modules[path]
            versions.extend((path, blob) for blob in (change.before, change.after) if blob)
        return self._context.surfaces(versions)

    def _are_there_anyway(
        self, importer: str, specifiers: Collection[str], staying: Collection[str]
    ) -> bool:
        """Whether all that these imports lead to is in the program with or without them.

        The files in `staying` are in it, or are new and so answer for themselves.
        """
        for specifier in specifiers:
            found = self._resolve(specifier, importer)
            if found.external or found.missing:
                if not self._is_imported_beside(importer, specifier, staying):
                    return False
            elif not all(node in staying for node in found.nodes):
                return False
        return True

    def _is_imported_beside(self, importer: str, specifier: str, staying: Collection[str]) -> bool:
        """Whether a file of the same package imports this installed module, before and after."""
        if specifier.startswith("."):
            return False
        self._read_imports([path for path in staying if path not in self._imported_by])
        wanted = (self._package_of(importer), specifier)
        return any(wanted in self._imported_by[path] for path in staying)

    def _read_imports(self, paths: list[str]) -> None:
        blobs = self._context.blobs
        unchanged = [path for path in paths if path in blobs and path not in self._changes]
        for path in paths:
            self._imported_by[path] = set()
        if not unchanged:
            return
        surfaces = self._context.surfaces([(path, blobs[path]) for path in unchanged])
        for (path, _), surface in surfaces.items():
            if surface:
                package = self._package_of(path)
                self._imported_by[path] = {(package, specifier) for specifier in surface.imports}

    def _package_of(self, path: str) -> str:
        """The nearest folder with a manifest, which may have installed modules of its own."""
        blobs = self._context.blobs
        folders = [one for one in ancestors(parent(path)) if child(one, "package.json") in blobs]
        return max(folders, key=len, default="")
