"""What a tree says about Python resolution, whichever runner asks."""

from functools import cached_property

from truegreen.graph.digests import digests
from truegreen.graph.files import Files
from truegreen.graph.python.known import WITH_PYTEST, module_names
from truegreen.graph.store import FactStore
from truegreen.model.paths import basename, child, parent
from truegreen.project.declared import MANIFEST, Declared, normalise, read_declared
from truegreen.state.cache import Cache


class Environment:
    """Reads nothing until it is asked."""

    def __init__(self, files: Files, facts: FactStore, cache: Cache) -> None:
        self.files = files
        self._facts = facts
        self._cache = cache
        self._has_loaded_packages = False

    @cached_property
    def homes(self) -> dict[str, set[str]]:
        """For each name, the folders that hold a module of that name, or a folder with Python in it."""
        homes: dict[str, set[str]] = {}
        links = self.files.tree.links
        for path in self.files.blobs:
            if path.endswith(".py") or path in links:
                path = path.removesuffix(".py")
                while path and parent(path) not in (
                    found := homes.setdefault(basename(path), set())
                ):
                    path = parent(path)
                    found.add(path)
        return homes

    @cached_property
    def required(self) -> frozenset[str]:
        """The distributions that come from outside the tree, by their normalised names."""
        return (
            frozenset(name for manifest in self._manifests for name in manifest.required)
            - self._own
        )

    def is_installed(self, top: str) -> bool:
        return top in WITH_PYTEST or top.lower() in self._installed

    def is_package(self, folder: str) -> bool:
        return bool(self.files.file(child(folder, "__init__.py")))

    def spelled_by(self, init: str) -> frozenset[str] | None:
        """The names that a package can define for itself, or None if there is no telling."""
        if not self._has_loaded_packages:
            self._has_loaded_packages = True
            self._facts.load(path for path in self.files.blobs if path.endswith("__init__.py"))
        return self._facts[init].spelled if init.endswith(".py") else None

    @cached_property
    def _installed(self) -> set[str]:
        return {
            name for distribution in self.required for name in module_names(distribution)
        } - self._own

    @cached_property
    def _manifests(self) -> list[Declared]:
        paths = filter(_is_manifest, self.files.blobs)
        return digests(self.files, self._cache, paths, Declared, read_declared)

    @cached_property
    def _own(self) -> set[str]:
        """The distributions that the tree or its submodules build."""
        submodules = (normalise(basename(path)) for path in self.files.tree.submodules)
        return {*submodules, *(name for manifest in self._manifests for name in manifest.own)}


def _is_manifest(path: str) -> bool:
    is_likely = path.endswith(("setup.py", "Pipfile")) or not path.endswith((".py", ".js", ".ts"))
    return is_likely and MANIFEST.search(path) is not None
