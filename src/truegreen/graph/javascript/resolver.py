"""Resolves a specifier as Node, TypeScript, Deno or a bundler might, and keeps every answer."""

import re
from collections.abc import Iterator

from truegreen.graph.javascript import frameworks
from truegreen.graph.javascript.documents import table
from truegreen.graph.javascript.known import BUILTINS
from truegreen.graph.javascript.mappings import all_targets, chosen_targets, fill, lookup
from truegreen.graph.javascript.packages import split_package
from truegreen.graph.javascript.probe import Probe, is_declaration
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import anchored, is_relative, join
from truegreen.graph.resolved import MISSING, Resolved, along_with, any_of, in_tree
from truegreen.model.paths import child, contains, parent
from truegreen.model.suite import Resolution
from truegreen.syntax.facts import FILE, GAP

_REGISTRY = re.compile(r"(?:npm|jsr):/?((?:@[^/]+/)?[^/@]+)(?:@[^/]*)?(.*)")
_REMOTE = re.compile(r"(?:node|bun|https?|data|cloudflare):")
_QUERY = re.compile(r"(?<=.)\?.*|(?<=[^/])#[^/]*$")


class ScriptResolver:
    def __init__(self, workspace: Workspace, resolution: Resolution, root: str, cwd: str) -> None:
        self.probe = Probe(workspace, resolution.extensions)
        self._workspace = workspace
        self._packages = workspace.packages
        self._resolution = resolution
        self._aliases = [(re.compile(alias.pattern), alias.targets) for alias in resolution.aliases]
        self._cwd = cwd
        self._roots = tuple(dict.fromkeys((root, cwd, "")))
        self._resolved: dict[tuple[str, str, bool], Resolved] = {}
        self._pending: set[tuple[str, str]] = set()

    def resolve(self, specifier: str, importer: str, *, style: bool = False) -> Resolved:
        """Resolve what a script imports, or with `style` what a style sheet does."""
        by_file = specifier.startswith(FILE) or self._workspace.has_deno  # A scope may be one file.
        key = (importer if by_file else parent(importer), specifier, style)
        if key not in self._resolved:
            found = self._aliased(specifier, importer, style)
            if (plain := _plain_spelling(specifier)) != specifier:
                found = any_of([found, self._aliased(plain, importer, style)])
            self._resolved[key] = found
        return self._resolved[key]

    def _aliased(self, specifier: str, importer: str, style: bool) -> Resolved:
        """The runner's first matching alias decides. Code that it leaves to Node ignores aliases."""
        direct = self._direct(specifier, importer, style)
        matches = [
            any_of(self._target(found.expand(target), importer, style) for target in targets)
            for pattern, targets in self._aliases
            if (found := pattern.search(specifier))
        ]
        return along_with(matches[0], [*matches[1:], direct]) if matches else direct

    def _target(self, target: str, importer: str, style: bool) -> Resolved:
        """Resolve what a specifier was rewritten to. A path starts with `/` at the tree's root."""
        if target.startswith("/"):
            return self._path(join("", target), importer, style)
        if (target, importer) in self._pending or len(self._pending) > 16:
            return MISSING
        self._pending.add((target, importer))
        found = self._direct(target, importer, style)
        self._pending.remove((target, importer))
        return found

    def _direct(self, specifier: str, importer: str, style: bool) -> Resolved:
        path = anchored(specifier, importer, self._cwd)
        if path is None and is_relative(specifier):
            path = join(parent(importer), specifier)
        if path is not None:
            paths = (path, *self._merged(path, parent(importer)))
            found = [self._path(path, importer, style) for path in paths]
            return any_of([*found, *self._import_mapped(f"/{path}", importer)])
        if specifier.startswith("/"):  # A dev server's root.
            roots = (child(root, public) for root in self._roots for public in (".", "public"))
            return any_of(self._path(join(root, specifier), importer, style) for root in roots)
        return self._bare(specifier, importer, style)

    def _path(self, path: str, importer: str, style: bool) -> Resolved:
        found = (self.probe.style(path) if style else ()) or self.probe.module(path)
        _, installed, specifier = path.rpartition("node_modules/")
        if found or not installed or specifier.startswith("."):
            return in_tree(found)
        return self._package(specifier, importer, style)

    def _merged(self, path: str, folder: str) -> Iterator[str]:
        """The same path in the other `rootDirs`."""
        for options in self._workspace.tsconfigs.governing(folder):
            for own in (root for root in options.root_dirs if contains(root, path)):
                yield from (join(root, path[len(own) :]) for root in options.root_dirs)

    def _import_mapped(self, key: str, importer: str) -> Iterator[Resolved]:
        for mapping in self._workspace.import_maps(importer) if self._workspace.has_deno else ():
            for target, rest in lookup(mapping, key):
                yield self._target(fill(target, rest), importer, False)

    def _bare(self, specifier: str, importer: str, style: bool) -> Resolved:
        folder = parent(importer)
        mapped = [
            self._path(path, importer, style) for path in self._mapped_paths(specifier, folder)
        ]
        mapped += self._import_mapped(specifier, importer)
        if specifier.startswith("#"):
            return any_of([*mapped, self._subpath_import(specifier, importer, style)])
        if registry := _REGISTRY.match(specifier):
            local = self._package("".join(registry.groups()), importer, style)
            return Resolved(local.nodes, ("".join(registry.groups()),))
        if _REMOTE.match(specifier) or specifier in BUILTINS:
            return any_of([*mapped, Resolved(external=(specifier.removeprefix("node:"),))])
        return any_of([*mapped, self._package(specifier, importer, style)])

    def _mapped_paths(self, specifier: str, folder: str) -> Iterator[str]:
        for options in self._workspace.tsconfigs.governing(folder):
            for targets, star in lookup(options.paths, specifier):
                yield from (join("", fill(target, star)) for target in targets)
            yield from (join(base, specifier) for base in options.base_urls)
        yield from (join(base, specifier) for base in self._resolution.search)
        yield from frameworks.aliased_paths(self._workspace.files, specifier, folder)

    def _subpath_import(self, specifier: str, importer: str, style: bool) -> Resolved:
        for scope in self._packages.scopes(parent(importer))[:1]:
            imports = table(self._packages.manifest(scope).get("imports"))
            matches = lookup(imports, specifier)
            return any_of(self._conditional(scope, *match, specifier, style) for match in matches)
        return MISSING

    def _package(self, specifier: str, importer: str, style: bool) -> Resolved:
        """A package in the tree that cannot serve the import isn't saved by an installed namesake."""
        name, subpath = split_package(specifier)
        location = self._packages.locate(name, parent(importer))
        installed = (
            Resolved(external=(location.installed + subpath[1:],))
            if location.installed
            else MISSING
        )
        if not location.folders:
            return installed
        return along_with(
            any_of(self._within(at, subpath, style) for at in location.folders), [installed]
        )

    def _within(self, folder: str, subpath: str, style: bool) -> Resolved:
        links, package = self._workspace.files.follow(folder)
        if self._packages.broken(package):
            return MISSING
        exports = (
            self._packages.manifest(package).get("exports")
            if self._resolution.reads_exports
            else None
        )
        if not any(key.startswith(".") for key in table(exports)):
            exports = {} if exports is None else {".": exports}
        if not (matches := lookup(table(exports), subpath)):
            matches = [(self.probe.entry_points(package) if subpath == "." else subpath, "")]
        found = any_of(self._conditional(package, *match, subpath, style) for match in matches)
        return along_with(found, [Resolved(links)])

    def _conditional(
        self, package: str, target: object, star: str, subpath: str, style: bool
    ) -> Resolved:
        """Keep the targets of all conditions. Those that `import` and `require` would choose must exist."""
        found = {
            written: self._package_target(package, fill(written, star), subpath, style)
            for written in all_targets(target)
        }
        conditions = {"node", "default", *self._resolution.conditions}
        choices = (chosen_targets(target, {*conditions, mode}) for mode in ("import", "require"))
        lacks = any(
            chosen and all(found[written].missing for written in chosen) for chosen in choices
        )
        result = any_of(found.values())
        return Resolved(result.nodes, result.external, result.missing or lacks)

    def _package_target(self, package: str, target: str, subpath: str, style: bool) -> Resolved:
        manifest = child(package, "package.json")
        if not is_relative(target):
            return self._target(target, manifest, style)
        built = self._path(join(package, target), manifest, style).nodes
        is_source = any(
            node.endswith((".ts", ".tsx")) and not is_declaration(node) for node in built
        )
        if is_source or (built and GAP not in target and not self.probe.is_output(package, target)):
            return Resolved(built)
        return in_tree(built + self.probe.source_of(package, target, is_main=subpath == "."))


def _plain_spelling(specifier: str) -> str:
    """Without a bundler's query or loaders, and with a URL's escapes undone."""
    specifier = _QUERY.sub("", specifier.rpartition("!")[2])
    if "%" not in specifier:
        return specifier
    from urllib.parse import unquote

    return unquote(specifier)
