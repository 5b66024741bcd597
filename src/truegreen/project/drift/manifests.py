"""An edit to a manifest's dependencies against what is installed, whatever a lockfile says."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, parent
from truegreen.model.texts import text_of
from truegreen.project.drift.js import find_package, installed_version
from truegreen.project.drift.semver import excludes
from truegreen.project.installed.installed_files import packages_in
from truegreen.state.codec import parsed

# A package's name, and the versions that are asked for.
Wanted = set[tuple[str, str]]
_JS_FIELDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


class Installation(Protocol):
    """The packages that the code beside one manifest would find."""

    def wanted(self, path: str, text: str) -> Wanted:
        """What a manifest asks for. One that cannot be read asks for nothing."""

    def unmet(self, path: str, earlier: str, now: str) -> Wanted:
        """What an edit asks for anew, where another version is installed."""

    def version(self, name: str) -> str | None:
        """None unless it is installed from a registry."""

    def unneeded(self, tree: Tree, names: set[str]) -> list[str]:
        """Those of some installed packages that neither the tree nor another package asks for."""

    def spellings(self, name: str) -> set[str]:
        """How code that uses it names it."""


class NodeModules:
    def __init__(self, root: Path, manifest: str) -> None:
        self._root = root
        self._folder = parent(manifest)

    def wanted(self, path: str, text: str) -> Wanted:
        manifest = _object(text)
        wanted = {
            (name, str(spec))
            for field in _JS_FIELDS[:3]
            for name, spec in _table(manifest, field).items()
        }
        return wanted | {(name, "*") for name in _table(manifest, "peerDependencies")}

    def unmet(self, path: str, earlier: str, now: str) -> Wanted:
        anew = self.wanted(path, now) - self.wanted(path, earlier)
        refused = (
            (name, versions)
            for name, versions in anew
            if excludes(versions, self.version(name) or "")
        )
        return {(name, versions) for name, versions in refused if not self._is_overridden(name)}

    def version(self, name: str) -> str | None:
        package = find_package(self._root, self._folder, name)
        if package is None or "node_modules" not in package.resolve().parts:
            return None
        return installed_version(package)

    def unneeded(self, tree: Tree, names: set[str]) -> list[str]:
        manifests = tree.read_files(tree.named(r"package\.json"))
        asked = {
            name for path, content in manifests for name, _ in self.wanted(path, text_of(content))
        }
        return [name for name in sorted(names - asked) if not self._is_hoisted(name)]

    def spellings(self, name: str) -> set[str]:
        return {name, name.removeprefix("@types/")}

    def _is_hoisted(self, name: str) -> bool:
        """Whether it is there for another package."""
        package = find_package(self._root, self._folder, name)
        assert package
        modules = package.parents[name.count("/")]
        if (
            package.is_symlink()
        ):  # pnpm shows only what a manifest names, and what its record calls public.
            record = modules / ".modules.yaml"
            entry = rf"""[\s"']{re.escape(name)}["']?: "?public"""
            return record.is_file() and bool(re.search(entry, text_of(record.read_bytes())))
        manifests = map(_manifest_in, packages_in(modules))
        fields = ("dependencies", "optionalDependencies", "peerDependencies")
        return any(name in _table(manifest, field) for manifest in manifests for field in fields)

    def _is_overridden(self, name: str) -> bool:
        for folder in ancestors(self._folder):
            manifest = _manifest_in(self._root / folder)
            overrides = [manifest.get(field) for field in ("overrides", "resolutions", "pnpm")]
            workspace = self._root / folder / "pnpm-workspace.yaml"
            if workspace.is_file():
                overrides.append(workspace.read_text(errors="replace").partition("overrides:")[2])
            if name in str(overrides):
                return True
        return False


def _manifest_in(package: Path) -> dict[str, object]:
    file = package / "package.json"
    return _object(file.read_bytes()) if file.is_file() else {}


def _object(text: str | bytes) -> dict[str, object]:
    with suppress(ValueError):
        if isinstance(document := parsed(text), dict):
            return document
    return {}


def _table(document: object, key: str) -> dict[str, object]:
    table = document.get(key) if isinstance(document, dict) else None
    return table if isinstance(table, dict) else {}
