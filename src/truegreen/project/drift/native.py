"""Sees to it that tests run with the extension that the tree's native sources make.

Git ignores built extensions, and many packages fall back on plain code without them. So a gate must get one from a
gate that it needs, or else the checkout's, which is lent while it is up to date. With neither, it is incomplete.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import structs

from truegreen.check.session import Session
from truegreen.config.gates import Gate, TestGate
from truegreen.model.paths import child, contains, parent
from truegreen.model.verdict import Diagnostic
from truegreen.project.detection.native import (
    Extension,
    build_gate,
    find_extensions,
    gate_running,
    native_paths,
)
from truegreen.project.drift.finding import Drift
from truegreen.project.installed.content_hashes import files_mark
from truegreen.project.installed.toolset import Toolset
from truegreen.state.codec import digest
from truegreen.state.files import walk

_BINARY = {"python": ".so", "node": ".node"}
_TESTS = re.compile(r"test|spec|unit|e2e|^\S+ (python[\d.]*|node) (?!-m)")
_BUILDS = re.compile(
    r"(?<![\w=/.-])(build_ext|build|rebuild|install|develop|node-gyp|cmake|g?cc|clang|cargo|tox|nox)(?![\w/])"
)


def with_extensions(
    session: Session, name: str, gate: Gate, upstream: Mapping[str, str], toolset: Toolset
) -> tuple[Toolset, list[Drift]]:
    """The toolset with the binaries that may be lent, and what keeps the gate from testing the others."""
    tree = session.tree
    key = digest("extensions", [(path, tree.blobs[path]) for path in native_paths(tree)])
    lend: list[str] = []
    drifts: list[Drift] = []
    for extension in session.cache.remember(key, list[Extension], lambda: find_extensions(tree)):
        if _may_test(name, gate, extension):
            build = _Build(session, extension, toolset)
            is_built = any(map(build.is_among_outputs, upstream.values()))
            binaries = [] if is_built else build.in_checkout()
            lend += binaries
            if problem := build.stale([*build.given(), *binaries]) or (
                None if is_built else build.missing(binaries)
            ):
                drifts.append(
                    Drift(
                        structs.replace(problem, hint=_hint(session, name, gate, extension)), True
                    )
                )
    return _lending(session, toolset, lend), drifts


class _Build:
    """What has been built of one extension. A binary goes by its path from the checkout's root."""

    def __init__(self, session: Session, extension: Extension, toolset: Toolset) -> None:
        self._session, self._extension, self._toolset = session, extension, toolset
        self._root = session.repository.root
        self._suffix = _BINARY[extension.language]

    def is_among_outputs(self, outputs: str) -> bool:
        folder = self._session.outputs.folder(outputs) / self._extension.folder
        return folder.is_dir() and any(
            entry.name.endswith((self._suffix, ".whl")) for entry in walk(folder)
        )

    def in_checkout(self) -> list[str]:
        """The ignored binaries beside the project's code. What this machine built is of no use in an image."""
        if self._toolset.source != self._root:
            return []
        tree, project = self._session.tree, self._extension.folder
        folders = {parent(path) for path in tree.blobs if contains(project, path)}
        folders.add(child(project, "build/Release"))
        present = [
            child(folder, name)
            for folder in sorted(folders)
            if (self._root / folder).is_dir()
            for name in sorted(os.listdir(self._root / folder))
            if self._would_load(name) and not tree.holds(child(folder, name))
        ]
        # One that was compiled from a Python module would be tested in that module's place.
        own = [
            path
            for path in present
            if not tree.find(_plain_twin(path)) and (self._root / path).is_file()
        ]
        ignored = self._session.repository.ignored(own) if own else []
        return [path for path in own if path in ignored]

    def given(self) -> list[str]:
        """The binaries that the gate gets in any case: by `lend`, or in its Python environment."""
        lent, source = self._toolset.dependencies, self._toolset.source
        named = [
            path
            for path in (*lent.files, *lent.folders)
            if os.path.basename(path) != "node_modules"
        ]
        paths = list(named)
        for folder in (path for path in named if (self._root / path).is_dir()):
            paths += (
                os.path.relpath(entry.path, self._root) for entry in walk(self._root / folder)
            )
        paths = [path for path in paths if contains(self._extension.folder, path)]
        if self._toolset.python and self._extension.language == "python":
            from truegreen.project.drift.python import installed_binaries

            paths += map(
                str, installed_binaries(self._toolset.python, source / self._extension.folder)
            )
        return [
            path
            for path in paths
            if self._would_load(os.path.basename(path)) and (self._root / path).is_file()
        ]

    def stale(self, binaries: list[str]) -> Diagnostic | None:
        """A binary is up to date if its sources are older, and are on disk as they are in the tree."""
        tree = self._session.tree
        for binary in binaries:
            built_at = _built_at(self._root / binary)
            for path in self._sources_of(binary):
                file = self._root / path
                if not file.is_file() or file.stat().st_mtime_ns > built_at:
                    message = f"{binary} was built before this file last changed"
                    return Diagnostic("extension-unbuilt", message, None, path)
        sources = {path for binary in binaries for path in self._sources_of(binary)} - tree.links
        for path, content in tree.read_files(sorted(sources)):
            if (self._root / path).read_bytes().splitlines() != content.splitlines():
                message = "the extension was built from the file on disk, which differs from the one being checked"
                return Diagnostic("extension-unbuilt", message, None, path)
        return None

    def missing(self, in_checkout: list[str]) -> Diagnostic | None:
        """A changed source that no binary stands for."""
        changes, tree = self._session.changes, self._session.tree
        committed = [path for path in changes if path.endswith(self._suffix) and tree.find(path)]
        names = {_module_name(path) for path in (*in_checkout, *self.given(), *committed)}
        for path in (path for path in self._extension.sources if path in changes):
            module = self._extension.modules.get(path)
            if not names or (module and module not in names):
                message = (
                    "this native source has changed, and the tests would run without a build of it"
                )
                return Diagnostic("extension-unbuilt", message, None, path)
        return None

    def _sources_of(self, binary: str) -> Iterator[str]:
        """A build tool leaves a module alone when only another module's source has changed."""
        name, modules = _module_name(binary), self._extension.modules
        for path in self._extension.sources:
            if name not in modules.values() or modules.get(path, name) == name:
                yield path
        if self._session.tree.find(_plain_twin(binary)):
            yield _plain_twin(binary)

    def _would_load(self, name: str) -> bool:
        python = self._toolset.python
        if (
            python
            and ".cpython-" in name
            and f".cpython-{python.series.replace('.', '')}" not in name
        ):
            return False
        return name.endswith(self._suffix)


def _built_at(binary: Path) -> int:
    """setuptools copies a binary into place with its time cut down to the second."""
    status = binary.stat()
    if status.st_mtime_ns % 10**9:
        return status.st_mtime_ns
    return min(status.st_mtime_ns + 10**9, status.st_ctime_ns)


def _module_name(binary: str) -> str:
    return os.path.basename(binary).partition(".")[0]


def _plain_twin(binary: str) -> str:
    return child(parent(binary), f"{_module_name(binary)}.py")


def _may_test(name: str, gate: Gate, extension: Extension) -> bool:
    """Only its words tell whether a command runs tests, and whether it builds for them."""
    if isinstance(gate, TestGate):
        return extension.serves(gate.runner)
    command = gate.run if isinstance(gate.run, str) else " ".join(gate.run or ())
    return (
        bool(_TESTS.search(f"{name} {command}"))
        and not gate.outputs
        and not _BUILDS.search(command)
    )


def _lending(session: Session, toolset: Toolset, binaries: list[str]) -> Toolset:
    lent, root = toolset.dependencies, session.repository.root
    more = [
        path
        for path in binaries
        if not any(contains(one, path) for one in (*lent.files, *lent.folders))
    ]
    if not more:
        return toolset
    mark = files_mark(root, [Path(root, path).resolve() for path in more], session.cache)
    lent = structs.replace(
        lent, files=(*lent.files, *more), fingerprint=digest(lent.fingerprint, mark)
    )
    return structs.replace(toolset, dependencies=lent)


def _hint(session: Session, name: str, gate: Gate, extension: Extension) -> str:
    tree = session.tree
    build = build_gate(tree, extension) or gate_running(
        "THE COMMAND THAT BUILDS IT IN PLACE", tree, extension
    )
    settings = {"run": build.run, "inputs": build.inputs, "outputs": build.outputs}
    if extension.folder:
        settings["dir"] = build.dir
    table = ", ".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()
    )
    needs = f"needs = {json.dumps([*gate.needs, 'extension'])}"
    place = f"[gates.{name}]" if name in session.policy.gates else "each guard"
    return (
        f"Build it in the checkout, and stage its sources. Or put extension = {{ {table} }} under [gates], "
        f"and {needs} under {place}."
    )
