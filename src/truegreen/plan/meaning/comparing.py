"""Compares two versions of a manifest by what the tools of one gate take from them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from truegreen.config.gates import TestGate
from truegreen.context.gate import ResolvedGate
from truegreen.model.paths import basename, child
from truegreen.model.verdict import Refusal
from truegreen.plan.meaning import fields
from truegreen.plan.meaning.documents import (
    Document,
    read_json,
    read_jsonc,
    read_toml,
    read_yaml,
    without,
)
from truegreen.plan.meaning.fields import Field
from truegreen.plan.meaning.readers import Reader, reader_of
from truegreen.project.listed_packages import is_lockfile
from truegreen.project.managers import ALL_JS_LOCKFILES
from truegreen.project.manifests import (
    DENO_CONFIGS,
    JS_MANIFESTS,
    PACKAGE_JSON,
    PNPM_WORKSPACE,
    PYPROJECT,
)
from truegreen.project.package_json import PackageJson
from truegreen.project.stray_lockfiles import is_stray_lockfile
from truegreen.runners.programs import steps_of
from truegreen.syntax.dialects import is_module

_TSCONFIG = re.compile(r"[tj]sconfig.*\.json")
_NUMBER = r"(?:0|[1-9][0-9]{0,8})"
_VERSION = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-[a-z]+(?:\.{_NUMBER})*)?")
_IMPORT_OF_MANIFEST = rb"""(?:from|import|require)[\s(]*["'][^"'\n]*package\.json["']"""


class Meanings:
    """What manifests mean to the tools of one gate.

    With `has_records`, the caller knows which installed packages each test used, and whether a
    type checker read a tsconfig. Without that, dependencies and a checker's options count.
    """

    def __init__(self, gate: ResolvedGate, *, has_records: bool) -> None:
        self._gate = gate
        self._tree = gate.context.tree
        self._has_records = has_records
        self._known: dict[tuple[str, str], str | None] = {}

    def are_same(self, path: str, before: str, after: str) -> bool:
        """Whether these two blobs of a file differ only in what the gate's tools never heed."""
        meaning = self.of(path, after)
        return meaning is not None and meaning == self.of(path, before)

    def is_never_read(self, path: str) -> bool:
        """Whether it is a lockfile that neither the install nor the gate's tools go by."""
        return is_stray_lockfile(self._tree, path) and self._reader is Reader.NODE_RUNNER

    def of(self, path: str, blob: str) -> str | None:
        """All that the tools heed in one version, in its order. None if every byte may count."""
        if (path, blob) not in self._known:
            self._known[path, blob] = self._work_out(path, blob)
        return self._known[path, blob]

    def _work_out(self, path: str, blob: str) -> str | None:
        heeded_in = self._way_to_read(path)
        if heeded_in is None or self._reader is None:
            return None
        try:
            content = self._tree.read_blob(blob)
            return repr(heeded_in(path, content))
        except (ValueError, RecursionError, Refusal):
            return None

    def _way_to_read(self, path: str) -> Callable[[str, bytes], object] | None:
        name = basename(path)
        if name == PYPROJECT:
            return self._in_pyproject
        if path == self._gate.context.config_path:
            return self._in_policy
        if name == PACKAGE_JSON:
            return self._in_package_json
        if name == PNPM_WORKSPACE:
            return self._in_pnpm_workspace
        if name in DENO_CONFIGS:
            return self._in_deno_config
        if _TSCONFIG.fullmatch(name):
            return self._in_tsconfig
        if is_lockfile(path) and self._has_records:
            return self._in_lockfile
        return None

    @cached_property
    def _reader(self) -> Reader | None:
        config = self._gate.config
        return reader_of(config, PackageJson.in_tree(self._tree, config.folder))

    def _in_package_json(self, path: str, content: bytes) -> object:
        document = self._with_any_version(read_json(content))
        if self._reader is Reader.TSC and self._is_a_manifest_imported:
            return document  # Each field is then a part of a type.
        manifest = PackageJson(document)
        unheeded = [*fields.PACKAGE_METADATA, *fields.PACKAGE_OTHER_TOOLS]
        if not self._may_come_from_scripts:
            unheeded.extend(_idle_scripts(manifest))
        if self._reader is Reader.NODE_RUNNER and self._has_records:
            unheeded.extend(fields.PACKAGE_DEPENDENCIES)
        steps = []
        if path == child(self._gate.config.folder, PACKAGE_JSON):
            steps = steps_of(self._gate.config, manifest)
        return without(document, unheeded), steps

    @property
    def _may_come_from_scripts(self) -> bool:
        """With no config, and in a workspace, scripts give a gate its settings.

        Only a record is kept under those.
        """
        context = self._gate.context
        if context.config_path and self._gate.name not in context.policy.packages.origins:
            return False
        return not (self._has_records and isinstance(self._gate.config, TestGate))

    def _in_pnpm_workspace(self, _path: str, content: bytes) -> object:
        document = read_yaml(content)
        if self._reader is Reader.NODE_RUNNER and self._has_records:
            return without(document, fields.PNPM_DEPENDENCIES)
        return document

    def _in_lockfile(self, _path: str, content: bytes) -> object:
        """These runners take packages from the installation, and never from a lockfile."""
        if self._reader in (Reader.NODE_RUNNER, Reader.PYTHON_RUNNER):
            return None
        return content

    def _in_deno_config(self, _path: str, content: bytes) -> object:
        """Deno refuses a table of the wrong shape even where it has no use for it."""
        return self._with_any_version(read_jsonc(content))

    def _in_tsconfig(self, _path: str, content: bytes) -> object:
        document = read_jsonc(content)
        if self._reader is Reader.NODE_RUNNER and self._has_records:
            return without(document, fields.TSCONFIG_CHECKS)
        return document

    def _in_pyproject(self, path: str, content: bytes) -> object:
        document = read_toml(content)
        unheeded = [*fields.PYPROJECT_METADATA, *fields.PYPROJECT_OTHER_TOOLS]
        if self._reader is not Reader.MYPY:
            unheeded.extend(fields.PYPROJECT_MYPY)
        if self._reader is Reader.PYTHON_RUNNER and self._has_records:
            unheeded.extend([*fields.PYPROJECT_DEPENDENCIES, *fields.PYPROJECT_INSTALL])
        if path == self._gate.context.config_path:
            policy = _table(_table(document, "tool"), "truegreen")
            unheeded.extend(("tool", "truegreen", *keys) for keys in self._beside_the_gate(policy))
        return without(document, unheeded)

    def _in_policy(self, _path: str, content: bytes) -> object:
        document = read_toml(content)
        return without(document, self._beside_the_gate(document))

    def _beside_the_gate(self, policy: Document) -> list[Field]:
        """A named base is trusted under any key, so the gate's own settings are not among them."""
        gates = _table(policy, "gates")
        if self._gate.name not in gates:
            raise ValueError("the gate is not declared there")
        others = [("gates", name) for name in gates if name not in self._gate_and_its_needs]
        return [*fields.POLICY_BESIDE_GATES, *others]

    @cached_property
    def _gate_and_its_needs(self) -> list[str]:
        gates = self._gate.context.policy.gates
        names = [self._gate.name]
        for name in names:  # It grows as it is read.
            if name in gates:
                names.extend(needed for needed in gates[name].needs if needed not in names)
        return names

    def _with_any_version(self, document: Document) -> Document:
        """The document with a blank in place of a well-formed version that nothing goes by."""
        manifest = PackageJson(document)
        if not _VERSION.fullmatch(manifest.text("version")):
            return document
        if self._resolves_by_version(manifest.text("name"), manifest.text("version")):
            return document
        return document | {"version": ...}

    def _resolves_by_version(self, package: str, version: str) -> bool:
        """Deno links a package of the tree only if its version fits, and tsc merges equal ones."""
        if not package or self._reader not in (Reader.DENO_RUNNER, Reader.TSC):
            return False
        name = re.escape(package.encode())
        asking = rb'(?<![\w.-])%s@|"%s"\s*:' % (name, name)
        if self._reader is Reader.DENO_RUNNER:
            return self._any_holds(filter(_may_hold_imports, self._tree.blobs), asking)
        manifests = [path for path in self._tree.blobs if basename(path) in JS_MANIFESTS]
        lockfiles = [path for path in self._tree.blobs if basename(path) in ALL_JS_LOCKFILES]
        if not self._any_holds([*manifests, *lockfiles], asking):
            return False
        if not lockfiles or not all(map(_shows_versions, lockfiles)):
            return True
        # Only a second package with this very name and version can be taken for it.
        exactly = rb"(?<![\w.^~])%s(?![\w.])" % re.escape(version.encode())
        if self._any_holds(lockfiles, asking) and self._any_holds(lockfiles, exactly):
            return True
        named = re.compile(rb'"name"\s*:\s*"%s"' % name)
        return sum(bool(named.search(text)) for _, text in self._tree.read_files(manifests)) > 1

    @cached_property
    def _is_a_manifest_imported(self) -> bool:
        return self._any_holds(filter(is_module, self._tree.blobs), _IMPORT_OF_MANIFEST)

    def _any_holds(self, paths: Iterable[str], pattern: bytes) -> bool:
        files = [path for path in paths if path not in self._tree.submodules]
        return any(re.search(pattern, content) for _, content in self._tree.read_files(files))


def _table(document: Document, key: str) -> Document:
    value = document.get(key)
    if isinstance(value, dict):
        return value
    return {}


def _shows_versions(lockfile: str) -> bool:
    return not lockfile.endswith(".lockb")


def _may_hold_imports(path: str) -> bool:
    return is_module(path) or path.endswith((".json", ".jsonc"))


def _idle_scripts(manifest: PackageJson) -> list[Field]:
    """The scripts that no install runs, by itself or by a mention in another."""
    scripts = manifest.table("scripts")
    if not all(isinstance(script, str) for script in scripts.values()):
        return []
    needed = [name for name in scripts if name in fields.INSTALL_SCRIPTS]
    for caller in needed:  # It grows as it is read.
        named = [name for name in scripts if name in str(scripts[caller])]
        needed.extend(name for name in named if name not in needed)
    return [("scripts", name) for name in scripts if name not in needed]
