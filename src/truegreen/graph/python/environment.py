"""What a tree says about Python resolution, whichever runner asks."""

from functools import cached_property

from truegreen.graph.files import Files
from truegreen.graph.python.known import WITH_PYTEST, module_names
from truegreen.graph.store import FactStore, read_manifests
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.project.declared import MANIFEST, Declared, normalise, read_declared
from truegreen.state.cache import Cache
from truegreen.state.formats import code_digest


class Environment:
    """The tree's modules, packages and declared distributions. Reads nothing until it is asked."""

    def __init__(self, files: Files, facts: FactStore, cache: Cache) -> None:
        self.files = files
        self._facts = facts
        self._cache = cache
        self._has_loaded_packages = False

    @cached_property
    def homes(self) -> dict[str, set[str]]:
        """For each name, the folders that hold a module, or a folder of Python, of that name."""
        homes: dict[str, set[str]] = {}
        links = self.files.tree.links
        for path in self.files.blobs:
            if path.endswith(".py") or path in links:
                _add_homes(homes, path.removesuffix(".py"))
        return homes

    @cached_property
    def required(self) -> frozenset[str]:
        """The distributions that come from outside the tree, by their normalised names."""
        names: set[str] = set()
        for manifest in self._manifests:
            names |= manifest.required
        return frozenset(names - self._own)

    def is_installed(self, top: str) -> bool:
        """Whether pytest or a declared distribution may provide this top-level module."""
        return top in WITH_PYTEST or top.lower() in self._installed

    def init_of(self, folder: str) -> tuple[str, ...]:
        """Look up a folder's `__init__.py`."""
        return self.files.file(child(folder, "__init__.py"))

    def is_package(self, folder: str) -> bool:
        """Whether the folder has an `__init__.py`, and so is not on the search path itself."""
        return bool(self.init_of(folder))

    def own_package(self, path: str) -> tuple[str, ...]:
        """Look up the nearest `__init__.py` that runs before a module, other than itself."""
        for folder in ancestors(parent(path)):
            init = self.init_of(folder)
            if init and init[0] != path:
                return init
        return ()

    def spelled_by(self, init: str) -> frozenset[str] | None:
        """The names that a package can define for itself, or None if there is no telling."""
        if not self._has_loaded_packages:  # Few imports ask of one alone, so get all in one batch.
            self._has_loaded_packages = True
            self._facts.load(path for path in self.files.blobs if path.endswith("__init__.py"))
        if not init.endswith(".py"):
            return None
        return self._facts[init].spelled

    @cached_property
    def _installed(self) -> set[str]:
        names: set[str] = set()
        for distribution in self.required:
            names |= module_names(distribution)
        return names - self._own

    @cached_property
    def _manifests(self) -> list[Declared]:
        paths = filter(_is_manifest, self.files.blobs)
        version = code_digest("project", "config", "model/texts.py")
        return read_manifests(self.files, self._cache, paths, Declared, read_declared, version)

    @cached_property
    def _own(self) -> set[str]:
        """The distributions that the tree or its submodules build."""
        names = {normalise(basename(path)) for path in self.files.tree.submodules}
        for manifest in self._manifests:
            names |= manifest.own
        return names


def _add_homes(homes: dict[str, set[str]], path: str) -> None:
    """Add a module and the folders above it, up to the first that another module has added."""
    while path:
        folders = homes.setdefault(basename(path), set())
        path = parent(path)
        if path in folders:
            return
        folders.add(path)


def _is_manifest(path: str) -> bool:
    # Most paths are code, and need not be shown to the slow pattern.
    if path.endswith((".py", ".js", ".ts")) and not path.endswith("setup.py"):
        return False
    return MANIFEST.search(path) is not None
