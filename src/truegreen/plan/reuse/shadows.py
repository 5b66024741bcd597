"""Whether a new file may be found in place of something that a test imported.

Loaders don't report where they looked in vain, so no record names such a file. This goes by the
graph of the tree under test and, for the imports that the graph cannot see, by the file's place.
"""

import re
import sys
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from truegreen.model.graph import EdgeKind, folder_node
from truegreen.model.paths import basename, child, contains, folded, parent
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import EarlierTree, may_load_unnamed_code

_PACKAGE = re.compile(r".*(?:node_modules/((?:@[^/]+/)?[^/]+)|site-packages/([^/.]+))")
_IMPORTABLE = re.compile(r"\.(?:[cm]?[jt]sx?|json|node|wasm|vue|svelte|py[cd]?|so)$|(?:^|/)[^./]+$")
_FOR_PYTHON = (".py", ".pyc", ".pyd", ".so")


class ImportedNames(NamedTuple):
    """The names under which a test may have asked for what it used."""

    # The files of the tree, by the last name of a specifier that finds them.
    files: dict[str, list[str]]
    packages: set[str]


class NewFile:
    """A file that the earlier tree did not have."""

    def __init__(self, earlier: EarlierTree, path: str) -> None:
        self.path = path
        self._earlier = earlier
        self._context = earlier.current
        self._stem = _stem(path)
        # The name under which an import would find it, if one can.
        self._name: str | None = None
        if _IMPORTABLE.search(path):
            self._name = basename(self._stem)

    def may_shadow(self, test: str, usage: Usage, imported: ImportedNames) -> bool:
        """Whether an import of this test may now find the file.

        `imported` is what `imported_names` gives for the test.
        """
        if test in self._users or not usage.modules.keys().isdisjoint(self._users):
            return True
        if self._name is None:
            return False
        if self._may_replace_installed_code:
            return True
        if self.path.endswith("__init__.py"):
            # It runs before every module below it, and changes the names of those.
            package = parent(self.path)
            if any(contains(package, module) for module in usage.modules):
                return True

        is_python = self.path.endswith(_FOR_PYTHON)
        files = imported.files.get(self._name, ())
        namesakes = [path for path in files if path.endswith(_FOR_PYTHON) == is_python]
        if folded(self._stem) in map(folded, map(_stem, namesakes)):
            return True  # Only their endings differ, so whatever found the one may find the other.
        if is_python:
            return self._shadows_on_python_path(usage, namesakes, self._name in imported.packages)
        return self._shadows_by_bare_name(test, usage, namesakes, imported.packages)

    def _shadows_by_bare_name(
        self, test: str, usage: Usage, namesakes: list[str], packages: Collection[str]
    ) -> bool:
        """A script hides one in another folder only if one specifier can lead to both folders."""
        specifiers = [*_endings(self._stem), *_endings(self.path)]
        if namesakes or any(specifier in packages for specifier in specifiers):
            scope = self._context.scope
            if may_load_unnamed_code(self._context.project, usage):
                return True
            if not all(map(scope.is_closed, usage.modules)):
                return True
        # The graph has every import of the tree's modules, but none that installed code makes.
        for specifier in specifiers:
            is_installed = _package_name(f"node_modules/{specifier}") in packages
            if not is_installed and not namesakes:
                continue
            found = {*self._context.resolve(specifier, test).nodes}
            found.update(self._context.resolve(specifier, self.path).nodes)
            if self.path in found and (is_installed or not found.isdisjoint(namesakes)):
                return True
        return False

    def _shadows_on_python_path(
        self, usage: Usage, namesakes: list[str], is_installed: bool
    ) -> bool:
        """Modules in two folders have one name if both are top-level, or in one split package."""
        own = parent(self._stem)
        others = {parent(_stem(path)) for path in namesakes}
        if basename(own) in map(basename, others):
            return True
        if not is_installed and not any(self._may_be_searched(other, usage) for other in others):
            return False
        return self._may_be_searched(own, usage)

    def _may_be_searched(self, folder: str, usage: Usage) -> bool:
        """Whether a folder may have been on `sys.path`. For a package, that takes some sign."""
        scope = self._context.scope
        is_package = self._earlier.blob(child(folder, "__init__.py")) is not None
        if not is_package or folder in self._context.project.resolution.search:
            return True
        if any(user in usage.modules for user, _ in scope.direct_users(folder_node(folder))):
            return True  # Code names the folder.
        for module in usage.modules:
            if scope.has_unresolved(module):
                return True
            if parent(_stem(module)) == folder and not self._is_plainly_imported(module, usage):
                return True
        return False

    def _is_plainly_imported(self, module: str, usage: Usage) -> bool:
        """A script that is started, for one, is not. Its folder comes first on the path."""
        users = self._context.scope.direct_users(module)
        kinds = {kind for user, kind in users if user in usage.modules}
        return kinds == {EdgeKind.RUNTIME} and module not in usage.exposed

    @cached_property
    def _may_replace_installed_code(self) -> bool:
        """A manual mock may stand in for anything, and a Python module for a standard one.

        Installed code imports the standard library through the same search path as the project.
        """
        if "__mocks__/" in self.path:
            return True
        if not self.path.endswith(".py") or self._name not in sys.stdlib_module_names:
            return False
        folder = parent(self.path.removesuffix("/__init__.py"))
        is_in_package = f"{folder}/__init__.py" in self._earlier.current.blobs
        return not is_in_package

    @cached_property
    def _users(self) -> set[str]:
        """The modules in which code that was there at the pass would now find the file."""
        users = set()
        for user, kind in self._earlier.current.scope.direct_users(self.path):
            if kind is EdgeKind.RUNTIME and self._has_only_a_new_import(user):
                continue
            users.add(user)
        return users

    def _has_only_a_new_import(self, user: str) -> bool:
        """Whether only a new `import` statement leads here, which is judged with its module."""
        context = self._earlier.current
        old = self._earlier.fingerprint(user)
        if old is None or user.endswith(".py"):
            return False
        is_unchanged = self._earlier.blob(user) == context.blobs[user]
        if is_unchanged or old.has_loader():
            return False
        for request in old.requests:
            if self.path in context.resolve(request.specifier, user).nodes:
                return False
        return True


def imported_names(usage: Usage, lent: Iterable[str]) -> ImportedNames:
    """The names of a test's modules, data and installed packages."""
    files: dict[str, list[str]] = {}
    for path in (*usage.modules, *usage.read):
        files.setdefault(basename(_stem(path)), []).append(path)
    return ImportedNames(files, set(map(_package_name, lent)))


def _endings(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    segments = path.split("/")
    return ["/".join(segments[start:]) for start in range(len(segments))]


@cache
def _stem(path: str) -> str:
    """The shortest path that finds it: `a` for `a.ts`, `a/index.js` and `a/__init__.py`."""
    name = basename(path).partition(".")[0]
    folder = parent(path)
    if folder and name in ("index", "__init__"):
        return folder
    return child(folder, name)


@cache
def _package_name(path: str) -> str:
    """Cut at its first dot, as a file's name is."""
    if found := _PACKAGE.match(path):
        return (found[1] or found[2]).partition(".")[0]
    return ""
