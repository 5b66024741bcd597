"""Whether a new file may be found in place of something that a test imported."""

import re
import sys
from collections.abc import Collection, Iterable
from functools import cached_property

from truegreen.model.graph import EdgeKind
from truegreen.model.paths import parent
from truegreen.model.usage import Usage
from truegreen.select.reuse.sources import Past
from truegreen.syntax.fingerprint import ANYWHERE

_PACKAGE = re.compile(r".*(?:node_modules|site-packages)/(?:@[^/]+/)?([^/.]+)")
_IMPORTABLE = re.compile(r"\.(?:[cm]?[jt]sx?|json|node|wasm|vue|svelte|py[cd]?|so)$|(?:^|/)[^./]+$")


class NewFile:
    """Loaders don't report where they looked, so this goes by the graph and, for what it cannot resolve, by name."""

    def __init__(self, past: Past, path: str) -> None:
        self._past, self._path = past, path
        self._is_python = path.endswith(".py")
        self._names = _import_names([path]) if _IMPORTABLE.search(path) else set()

    def may_shadow(self, test: str, usage: Usage, lent: Collection[str]) -> bool:
        path = self._path
        if test in self._users or not self._users.isdisjoint(usage.modules) or self._hides_standard_module:
            return True
        if path.endswith("__init__.py") and any(module.startswith(parent(path)) for module in usage.modules):
            return True
        if not any(name in loaded for name in self._names for loaded in (*usage.modules, *lent)):
            return False
        packages = {found[1] for file in lent if (found := _PACKAGE.match(file))}
        return not self._names.isdisjoint(packages | _import_names(usage.modules))

    @cached_property
    def _hides_standard_module(self) -> bool:
        """Installed code imports the standard library through the same search path as the project."""
        folder = parent(self._path.removesuffix("/__init__.py"))
        is_top_level = f"{folder}/__init__.py" not in self._past.sources.blobs
        is_hiding = self._is_python and is_top_level and not self._names.isdisjoint(sys.stdlib_module_names)
        return is_hiding or ("__mocks__/" in self._path and bool(self._names))

    @cached_property
    def _users(self) -> set[str]:
        """The modules that would now find it."""
        scope = self._past.sources.scope
        users = scope.direct_users(self._path)
        return {user for user, kind in users if kind is not EdgeKind.RUNTIME or not self._asks_anew(user)}

    def _asks_anew(self, user: str) -> bool:
        """Only a new `import` statement leads to it, and that is judged with the rest of its module."""
        sources, old = self._past.sources, self._past.fingerprint(user)
        if old is None or user.endswith(".py") or self._past.blob(user) == sources.blobs[user]:
            return False
        if any(ANYWHERE in part.mentions for part in (old.top, *old.bindings.values(), *old.bodies)):
            return False
        return all(self._path not in sources.resolve(request.specifier, user).nodes for request in old.requests)


def _import_names(paths: Iterable[str]) -> set[str]:
    """The last name in a specifier that finds each: `a` for `a.ts`, `a/index.js` and `a/__init__.py`."""
    names = set()
    for path in paths:
        folder, _, file = path.rpartition("/")
        stem = file.partition(".")[0]
        names.add(folder.rpartition("/")[2] or stem if stem in ("index", "__init__") else stem)
    return names
