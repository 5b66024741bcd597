"""Finds a change to the types that a file has without importing them. It loads a parser."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, cached_property, partial

from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.ledger.surfaces import Surfaces
from truegreen.model.chains import Chains, reverse, uses
from truegreen.model.changes import Change
from truegreen.model.checked_types import is_typescript
from truegreen.model.paths import contains
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Project
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.globals import may_declare_globals
from truegreen.syntax.javascript.offered import offered_types
from truegreen.syntax.javascript.surface import Surface

# A comment of documentation, with the line that it is about.
_DOCUMENTED = re.compile(rb"/\*\*.*?\*/\s*[^\n]*", re.DOTALL)
_IMPORTS_NOTHING = "it declares types for files that do not import it"

# The importers of each node of a graph.
Users = Mapping[str, list[str]]


def changed_global_types(
    context: TreeContext, project: Project, earlier: Tree, changes: Mapping[str, Change]
) -> Reason | None:
    """A change since the `earlier` tree that a checker may meet in any of a project's tests."""
    files = {path: change for path, change in changes.items() if not change.is_folder}
    if not any(map(_is_script, files)) or not any(map(_is_script, project.tests)):
        return None
    if not any(map(is_typescript, [*context.tree.blobs, *files])):
        return None

    @cache
    def users_in(tree: Tree) -> Users:
        typed = filter(is_typescript, tree.blobs)
        entries = [path for path in typed if contains(project.root, path)]
        entries.extend(test for test in project.tests if test in tree.blobs and _is_script(test))
        with context.machine.graph_builder(tree) as builder:
            graph = builder.build(entries, project=project, cwd=project.root, named=False)
        return reverse(uses(graph, types=True))

    rewired: list[str] = []
    for path, change in files.items():
        if not change.after:
            rewired.extend(users_in(earlier).get(path, ()))
    finder = GlobalTypeChanges(context, project, files)
    return finder.cause(users_in(context.tree), partial(users_in, earlier), rewired)


class GlobalTypeChanges:
    """Answers for the files that have changed since one earlier tree."""

    def __init__(self, context: TreeContext, project: Project, files: Mapping[str, Change]) -> None:
        self._context = context
        self._project = project
        self._tree = context.tree
        self._files = {path: change for path, change in files.items() if _is_script(path)}
        self._store = Surfaces(self._tree, context.cache)

    def cause(
        self, users: Users, earlier_users: Callable[[], Users], rewired: Collection[str]
    ) -> Reason | None:
        """The first such change. The imports of `rewired` lead somewhere new."""
        reason = self._in_changed_files(users, rewired)
        if reason or not self._changes_imports:
            return reason
        return self._joining_or_leaving(users.keys() ^ earlier_users().keys())

    def _in_changed_files(self, users: Users, rewired: Collection[str]) -> Reason | None:
        reshaped = list(filter(self._offers_something_else, self._files))
        for path, change in self._files.items():
            blobs = [blob for blob in (change.before, change.after) if blob]
            if path in reshaped and any(self._is_global(path, blob) for blob in blobs):
                return Reason(Why.INPUT, path, (path,), _IMPORTS_NOTHING)
            if package := self._only_importer_of(path):
                return Reason(Why.INPUT, path, (path,), f"{package} may bring global types")
        dependents = Chains([*reshaped, *rewired], users)
        for path in self._global_among(dependents):
            chain = dependents.to(path)
            return Reason(Why.REACHES, chain[0], chain)
        return None

    @property
    def _changes_imports(self) -> bool:
        """Whether a changed file may import other files than it did."""
        for path, change in self._files.items():
            before = self._surfaces.get((path, change.before or ""))
            after = self._surfaces.get((path, change.after or ""))
            if before is None or after is None or before.imports != after.imports:
                return True
        return False

    def _joining_or_leaving(self, nodes: Collection[str]) -> Reason | None:
        """`nodes` have got their first importer, or lost their last. No tsconfig need hold them."""
        for path in self._global_among(sorted(nodes)):
            return Reason(Why.INPUT, path, (path,), "only an import may bring its global types")
        return None

    def _is_global(self, path: str, blob: str) -> bool:
        if surface := self._surfaces.get((path, blob)):
            return surface.is_global
        [(_, content)] = self._tree.read_blobs([blob])
        return may_declare_globals(path, content)

    def _global_among(self, nodes: Iterable[str]) -> list[str]:
        scripts = [node for node in nodes if node in self._tree.blobs and _is_script(node)]
        contents = self._tree.read_files(scripts)
        return [path for path, content in contents if may_declare_globals(path, content)]

    def _offers_something_else(self, path: str) -> bool:
        """A rule sees more of a declaration than its type, such as a `@deprecated` above it."""
        change = self._files[path]
        before = self._surfaces.get((path, change.before or ""))
        after = self._surfaces.get((path, change.after or ""))
        if before is None or after is None or before.imports != after.imports:
            return True
        blobs = [blob for blob in (change.before, change.after) if blob]
        old, new = (text for _, text in self._tree.read_blobs(blobs))
        if _DOCUMENTED.findall(old) != _DOCUMENTED.findall(new):
            return True
        return before != after and offered_types(path, old) != offered_types(path, new)

    def _only_importer_of(self, path: str) -> str | None:
        """A package that this file brings into the program, or no longer brings."""
        change = self._files[path]
        imports: frozenset[str] = frozenset()
        for blob in (change.before, change.after):
            if surface := self._surfaces.get((path, blob or "")):
                imports ^= surface.imports
        for specifier in sorted(imports):
            if self._is_package(specifier, path) and not self._is_imported_anyway(specifier):
                return specifier
        return None

    def _is_package(self, specifier: str, importer: str) -> bool:
        if specifier.startswith((".", "node:")):
            return False
        with self._context.machine.graph_builder(self._tree) as builder:
            return not builder.resolver(self._project, self._project.root)(
                specifier, importer
            ).nodes

    def _is_imported_anyway(self, specifier: str) -> bool:
        pattern = re.compile(rb"""\b(?:from|import)\s*["']%s["']""" % re.escape(specifier.encode()))
        unchanged = [path for path in self._project.tests if path not in self._files]
        contents = self._tree.read_files(filter(is_typescript, unchanged))
        return any(pattern.search(content) for _, content in contents)

    @cached_property
    def _surfaces(self) -> Mapping[tuple[str, str], Surface | None]:
        versions: list[tuple[str, str]] = []
        for path in filter(is_typescript, self._files):
            change = self._files[path]
            versions.extend((path, blob) for blob in (change.before, change.after) if blob)
        return self._store.of(versions)


def _is_script(path: str) -> bool:
    return dialect_of(path) not in (None, Dialect.PYTHON, Dialect.STYLE)
