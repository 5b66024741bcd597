"""Whether a new file may be found in place of something that a test imported."""

import re
import sys
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from truegreen.model.graph import EdgeKind
from truegreen.model.paths import parent
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import Past
from truegreen.plan.reuse.spread import has_loader

_PACKAGE = re.compile(r".*(?:node_modules|site-packages)/(?:@[^/]+/)?([^/.]+)")
_IMPORTABLE = re.compile(r"\.(?:[cm]?[jt]sx?|json|node|wasm|vue|svelte|py[cd]?|so)$|(?:^|/)[^./]+$")


class NewFile:
    """Loaders don't report where they looked, so this goes by the graph and, for what it cannot resolve, by name."""

    def __init__(self, past: Past, path: str) -> None:
        self._past, self._path = past, path
        self._is_python = path.endswith(".py")
        self._name = _import_name(path) if _IMPORTABLE.search(path) else None

    def may_shadow(self, test: str, usage: Usage, imported: Collection[str]) -> bool:
        path = self._path
        if (
            test in self._users
            or not usage.modules.keys().isdisjoint(self._users)
            or self._hides_standard_module
        ):
            return True
        if path.endswith("__init__.py") and any(
            module.startswith(parent(path)) for module in usage.modules
        ):
            return True
        return self._name in imported

    @cached_property
    def _hides_standard_module(self) -> bool:
        """Installed code imports the standard library through the same search path as the project."""
        folder = parent(self._path.removesuffix("/__init__.py"))
        is_top_level = f"{folder}/__init__.py" not in self._past.sources.blobs
        is_hiding = self._is_python and is_top_level and self._name in sys.stdlib_module_names
        return is_hiding or ("__mocks__/" in self._path and self._name is not None)

    @cached_property
    def _users(self) -> set[str]:
        """The modules that would now find it."""
        scope = self._past.sources.scope
        users = scope.direct_users(self._path)
        return {
            user
            for user, kind in users
            if kind is not EdgeKind.RUNTIME or not self._asks_anew(user)
        }

    def _asks_anew(self, user: str) -> bool:
        """Only a new `import` statement leads to it, and that is judged with the rest of its module."""
        sources, old = self._past.sources, self._past.fingerprint(user)
        if old is None or user.endswith(".py") or self._past.blob(user) == sources.blobs[user]:
            return False
        if has_loader(old):
            return False
        return all(
            self._path not in sources.resolve(request.specifier, user).nodes
            for request in old.requests
        )


def imported_names(usage: Usage, lent: Iterable[str]) -> set[str]:
    """The names under which a test may have asked for its modules and packages."""
    return {
        *map(_import_name, usage.modules),
        *map(_import_name, usage.read),
        *map(_package_name, lent),
    }


@cache
def _import_name(path: str) -> str:
    """The last name in a specifier that finds it: `a` for `a.ts`, `a/index.js` and `a/__init__.py`."""
    folder, _, file = path.rpartition("/")
    stem = file.partition(".")[0]
    return folder.rpartition("/")[2] or stem if stem in ("index", "__init__") else stem


@cache
def _package_name(path: str) -> str:
    return found[1] if (found := _PACKAGE.match(path)) else ""
