"""Whether a new file may be found in place of something that a test imported.

Loaders don't report where they looked in vain, so no record names such a file. This goes by the
graph of the tree under test and, for the imports that the graph cannot see, by name.
"""

import re
import sys
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from truegreen.model.graph import EdgeKind
from truegreen.model.paths import basename, parent
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import EarlierTree

_PACKAGE = re.compile(r".*(?:node_modules|site-packages)/(?:@[^/]+/)?([^/.]+)")
_IMPORTABLE = re.compile(r"\.(?:[cm]?[jt]sx?|json|node|wasm|vue|svelte|py[cd]?|so)$|(?:^|/)[^./]+$")


class NewFile:
    """A file that the earlier tree did not have."""

    def __init__(self, earlier: EarlierTree, path: str) -> None:
        self.path = path
        self._earlier = earlier
        # The name under which an import would find it, if one can.
        self._name: str | None = None
        if _IMPORTABLE.search(path):
            self._name = _import_name(path)

    def may_shadow(self, test: str, usage: Usage, imported: Collection[str]) -> bool:
        """Whether an import of this test may now find the file.

        `imported` is what `imported_names` gives for the test.
        """
        if test in self._users or not usage.modules.keys().isdisjoint(self._users):
            return True
        if self._may_replace_installed_code:
            return True
        if self.path.endswith("__init__.py"):
            # It runs before every module below it, and changes the names of those.
            package = parent(self.path)
            if any(module.startswith(package) for module in usage.modules):
                return True
        return self._name in imported

    @cached_property
    def _may_replace_installed_code(self) -> bool:
        """A manual mock may stand in for anything, and a Python module for a standard one.

        Installed code imports the standard library through the same search path as the project.
        """
        if self._name is None:
            return False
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


def imported_names(usage: Usage, lent: Iterable[str]) -> set[str]:
    """The names under which a test may have asked for its modules and installed packages."""
    names = set(map(_import_name, usage.modules))
    names.update(map(_import_name, usage.read))
    names.update(map(_package_name, lent))
    return names


@cache
def _import_name(path: str) -> str:
    """The last name of a specifier that finds it: `a` for `a.ts`, `a/index.js`, `a/__init__.py`."""
    stem = basename(path).partition(".")[0]
    folder = basename(parent(path))
    if folder and stem in ("index", "__init__"):
        return folder
    return stem


@cache
def _package_name(path: str) -> str:
    if found := _PACKAGE.match(path):
        return found[1]
    return ""
