"""Finds the binaries of a native extension, and tells whether they stand for the tree's sources."""

import os
from pathlib import Path

from truegreen.model.paths import basename, child, contains, parent
from truegreen.model.verdict import Diagnostic
from truegreen.project.drift.finding import TreeChange
from truegreen.project.extensions import Extension
from truegreen.project.installed.origins import binaries_installed_from
from truegreen.project.installed.toolset import Toolset
from truegreen.state.files import walk

_SUFFIXES = {"python": ".so", "javascript": ".node"}
_NANOSECONDS = 10**9


class Binaries:
    """What has been built of one extension. A binary goes by its path from the checkout's root."""

    def __init__(self, change: TreeChange, extension: Extension, toolset: Toolset) -> None:
        self._change = change
        self._tree = change.tree
        self._root = change.repository.root
        self._extension = extension
        self._toolset = toolset
        self._suffix = _SUFFIXES[extension.language]

    def are_in(self, outputs: Path) -> bool:
        """Whether the folder of a gate's outputs holds a build of the extension."""
        folder = outputs / self._extension.folder
        if not folder.is_dir():
            return False
        return any(entry.name.endswith((self._suffix, ".whl")) for entry in walk(folder))

    def in_checkout(self) -> list[str]:
        """The ignored binaries beside the project's code."""
        if self._toolset.source != self._root:
            return []  # What this machine built is of no use in an image.
        project = self._extension.folder
        folders = {parent(path) for path in self._tree.blobs if contains(project, path)}
        folders.add(child(project, "build/Release"))
        untracked = []
        for folder in sorted(folders):
            untracked += self._untracked_in(folder)
        if not untracked:
            return []
        ignored = self._change.repository.ignored(untracked)
        return [path for path in untracked if path in ignored]

    def already_lent(self) -> list[str]:
        """The binaries that the gate gets in any case: by `lend`, or in its Python environment."""
        project = self._extension.folder
        paths = [path for path in self._lent_files() if contains(project, path)]
        python = self._toolset.python
        if python and self._extension.language == "python":
            installed = binaries_installed_from(python, self._toolset.source / project)
            paths += [str(path) for path in installed]
        return [path for path in paths if self._would_load(path)]

    def stale(self, binaries: list[str]) -> Diagnostic | None:
        """A binary is up to date if its sources are older, and are on disk as in the tree."""
        sources = set()
        for binary in binaries:
            built_at = _built_at(self._root / binary)
            for path in self._sources_of(binary):
                file = self._root / path
                if not file.is_file() or file.stat().st_mtime_ns > built_at:
                    return _unbuilt(path, f"{binary} was built before this file last changed")
                sources.add(path)
        for path, content in self._tree.read_files(sorted(sources - self._tree.links)):
            if (self._root / path).read_bytes().splitlines() != content.splitlines():
                message = (
                    "the extension was built from the file on disk,"
                    " which differs from the one being checked"
                )
                return _unbuilt(path, message)
        return None

    def missing(self, binaries: list[str]) -> Diagnostic | None:
        """Finds a changed source that neither these binaries nor a committed one stands for."""
        built = {_module_name(path) for path in binaries}
        for path in self._change.paths:
            if path.endswith(self._suffix) and self._tree.find(path):
                built.add(_module_name(path))
        for path in self._extension.sources:
            if path in self._change.paths and not self._is_built(path, built):
                message = (
                    "this native source has changed, and the tests would run without a build of it"
                )
                return _unbuilt(path, message)
        return None

    def _is_built(self, source: str, built: set[str]) -> bool:
        """Any binary may stand for a source that defines no module of its own."""
        if module := self._extension.modules.get(source):
            return module in built
        return bool(built)

    def _untracked_in(self, folder: str) -> list[str]:
        if not (self._root / folder).is_dir():
            return []
        found = []
        for name in sorted(os.listdir(self._root / folder)):
            path = child(folder, name)
            if not self._would_load(path) or self._tree.holds(path):
                continue
            # One that was compiled from a Python module would be tested in that module's place.
            if not self._tree.find(_python_twin(path)):
                found.append(path)
        return found

    def _lent_files(self) -> list[str]:
        """What `sandbox.lend` names, and all that lies in the folders that it names."""
        lent = self._toolset.dependencies
        named = [path for path in (*lent.files, *lent.folders) if basename(path) != "node_modules"]
        paths = list(named)
        for path in named:
            if (self._root / path).is_dir():
                entries = walk(self._root / path)
                paths += [os.path.relpath(entry.path, self._root) for entry in entries]
        return paths

    def _sources_of(self, binary: str) -> list[str]:
        """A build tool leaves a module alone when only another module's source has changed."""
        name = _module_name(binary)
        modules = self._extension.modules
        sources = list(self._extension.sources)
        if name in modules.values():
            sources = [path for path in sources if modules.get(path, name) == name]
        if self._tree.find(_python_twin(binary)):
            sources.append(_python_twin(binary))
        return sources

    def _would_load(self, path: str) -> bool:
        """Whether it is a binary of this kind, and not one for another version of Python."""
        name = basename(path)
        if not name.endswith(self._suffix):
            return False
        python = self._toolset.python
        if python and ".cpython-" in name:
            tag = ".cpython-" + python.series.replace(".", "")
            if tag not in name:
                return False
        return (self._root / path).is_file()


def _unbuilt(path: str, message: str) -> Diagnostic:
    return Diagnostic("extension-unbuilt", message, None, path)


def _built_at(binary: Path) -> int:
    """The latest that it can have been built. setuptools cuts its time down to the second."""
    status = binary.stat()
    if status.st_mtime_ns % _NANOSECONDS:
        return status.st_mtime_ns
    return min(status.st_mtime_ns + _NANOSECONDS, status.st_ctime_ns)


def _module_name(binary: str) -> str:
    return basename(binary).partition(".")[0]


def _python_twin(binary: str) -> str:
    """The Python module that the binary would be imported in place of."""
    return child(parent(binary), f"{_module_name(binary)}.py")
