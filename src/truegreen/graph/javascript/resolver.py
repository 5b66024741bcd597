"""Resolves a specifier as Node, TypeScript, Deno or a bundler might, and keeps every answer."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from truegreen.graph.javascript import frameworks
from truegreen.graph.javascript.documents import Table, table
from truegreen.graph.javascript.known import BUILTINS
from truegreen.graph.javascript.mappings import all_targets, chosen_targets, fill, lookup
from truegreen.graph.javascript.packages import split_package
from truegreen.graph.javascript.probe import Probe, is_declaration
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import anchored, is_relative, join
from truegreen.graph.resolved import MISSING, Resolved, along_with, any_of, in_tree
from truegreen.model.paths import child, contains, parent
from truegreen.model.suite import Resolution
from truegreen.project.manifests import PACKAGE_JSON
from truegreen.syntax.facts import FILE, GAP

# It captures the package and the subpath, without the version between them.
_REGISTRY = re.compile(r"(?:npm|jsr):/?((?:@[^/]+/)?[^/@]+)(?:@[^/]*)?(.*)")
_REMOTE = re.compile(r"(?:node|bun|https?|data|cloudflare):")
_QUERY = re.compile(r"(?<=.)\?.*|(?<=[^/])#[^/]*$")
_MOST_REWRITES = 16


class ScriptResolver:
    """The resolver for one project. Throughout, `style` says that the importer is a style sheet."""

    def __init__(self, workspace: Workspace, resolution: Resolution, root: str, cwd: str) -> None:
        self.probe = Probe(workspace, resolution.extensions)
        # The folders that a dev server or a runner may take for the root.
        self.roots = tuple(dict.fromkeys((root, cwd, "")))
        self._workspace = workspace
        self._packages = workspace.packages
        self._resolution = resolution
        self._aliases = [(re.compile(alias.pattern), alias.targets) for alias in resolution.aliases]
        self._cwd = cwd
        self._resolved: dict[tuple[str, str, bool], Resolved] = {}
        # The rewritten specifiers that are being resolved, with their importers.
        self._rewrites: set[tuple[str, str]] = set()

    def resolve(self, specifier: str, importer: str, *, style: bool = False) -> Resolved:
        """Every candidate, for the specifier as it is written and for its plain spelling."""
        # The files of a folder mostly share an answer, but an import map's scope may be one file.
        place = parent(importer)
        if specifier.startswith(FILE) or self._workspace.has_deno:
            place = importer
        key = (place, specifier, style)
        if key not in self._resolved:
            found = self._with_aliases(specifier, importer, style)
            plain = _plain_spelling(specifier)
            if plain != specifier:
                found = any_of([found, self._with_aliases(plain, importer, style)])
            self._resolved[key] = found
        return self._resolved[key]

    def _with_aliases(self, specifier: str, importer: str, style: bool) -> Resolved:
        """The runner's first matching alias decides. Code that it leaves to Node ignores them."""
        direct = self._direct(specifier, importer, style)
        aliased = []
        for pattern, targets in self._aliases:
            if match := pattern.search(specifier):
                found = [self._rewritten(match.expand(to), importer, style) for to in targets]
                aliased.append(any_of(found))
        if not aliased:
            return direct
        return along_with(aliased[0], [*aliased[1:], direct])

    def _rewritten(self, target: str, importer: str, style: bool) -> Resolved:
        """Resolve what a specifier was rewritten to. A path starts with `/` at the tree's root."""
        if target.startswith("/"):
            return self._path(join("", target), importer, style)
        rewrite = (target, importer)
        if rewrite in self._rewrites or len(self._rewrites) > _MOST_REWRITES:
            return MISSING
        self._rewrites.add(rewrite)
        found = self._direct(target, importer, style)
        self._rewrites.remove(rewrite)
        return found

    def _direct(self, specifier: str, importer: str, style: bool) -> Resolved:
        path = anchored(specifier, importer, self._cwd)
        if path is not None:
            return self._local(path, importer, style)
        if is_relative(specifier):
            return self._local(join(parent(importer), specifier), importer, style)
        if specifier.startswith("/"):
            return self._served(specifier, importer, style)
        return self._bare(specifier, importer, style)

    def _local(self, path: str, importer: str, style: bool) -> Resolved:
        paths = (path, *self._in_other_root_dirs(path, parent(importer)))
        found = [self._path(candidate, importer, style) for candidate in paths]
        found.extend(self._by_import_maps(f"/{path}", importer))
        return any_of(found)

    def _served(self, url_path: str, importer: str, style: bool) -> Resolved:
        """What a dev server has at this address."""
        found = []
        for root in self.roots:
            for folder in (root, child(root, "public")):
                found.append(self._path(join(folder, url_path), importer, style))
        return any_of(found)

    def _path(self, path: str, importer: str, style: bool) -> Resolved:
        found: tuple[str, ...] = ()
        if style:
            found = self.probe.style(path)
        if not found:
            found = self.probe.module(path)
        if found:
            return Resolved(found)
        _, in_node_modules, specifier = path.rpartition("node_modules/")
        if in_node_modules and not specifier.startswith("."):
            return self._package(specifier, importer, style)
        return MISSING

    def _in_other_root_dirs(self, path: str, folder: str) -> Iterator[str]:
        """TypeScript merges the `rootDirs` into one."""
        for options in self._workspace.tsconfigs.governing(folder):
            for own_root in options.root_dirs:
                if contains(own_root, path):
                    yield from (join(root, path[len(own_root) :]) for root in options.root_dirs)

    def _by_import_maps(self, key: str, importer: str) -> Iterator[Resolved]:
        if not self._workspace.has_deno:
            return
        for mapping in self._workspace.import_maps(importer):
            for target, rest in lookup(mapping, key):
                yield self._rewritten(fill(target, rest), importer, style=False)

    def _bare(self, specifier: str, importer: str, style: bool) -> Resolved:
        paths = self._mapped_paths(specifier, parent(importer))
        found = [self._path(path, importer, style) for path in paths]
        found.extend(self._by_import_maps(specifier, importer))

        if registry := _REGISTRY.match(specifier):
            # A member of the workspace takes the place of the registry's package.
            unversioned = "".join(registry.groups())
            member = self._package(unversioned, importer, style)
            return Resolved(member.nodes, external=(unversioned,))
        if specifier.startswith("#"):
            found.append(self._subpath_import(specifier, importer, style))
        elif _REMOTE.match(specifier) or specifier in BUILTINS:
            found.append(Resolved(external=(specifier.removeprefix("node:"),)))
        else:
            found.append(self._package(specifier, importer, style))
        return any_of(found)

    def _mapped_paths(self, specifier: str, folder: str) -> Iterator[str]:
        """Where compilers' configs, the runner and frameworks look for a bare name."""
        for options in self._workspace.tsconfigs.governing(folder):
            for targets, star in lookup(options.paths, specifier):
                yield from (join("", fill(target, star)) for target in targets)
            yield from (join(base, specifier) for base in options.base_urls)
        yield from (join(base, specifier) for base in self._resolution.search)
        yield from frameworks.aliased_paths(self._workspace.files, specifier, folder)

    def _subpath_import(self, specifier: str, importer: str, style: bool) -> Resolved:
        scope = self._packages.nearest_scope(parent(importer))
        if scope is None:
            return MISSING
        imports = table(self._packages.manifest(scope).get("imports"))
        return any_of(
            self._conditional(scope, target, star, specifier, style)
            for target, star in lookup(imports, specifier)
        )

    def _package(self, specifier: str, importer: str, style: bool) -> Resolved:
        """A package of the tree that cannot serve an import is not saved by an installed one."""
        name, subpath = split_package(specifier)
        location = self._packages.locate(name, parent(importer))
        installed = MISSING
        if location.installed:
            installed = Resolved(external=(location.installed + subpath[1:],))
        if not location.folders:
            return installed
        local = any_of(self._in_package(folder, subpath, style) for folder in location.folders)
        return along_with(local, [installed])

    def _in_package(self, folder: str, subpath: str, style: bool) -> Resolved:
        links, package = self._workspace.files.follow(folder)
        if self._packages.broken(package):
            return MISSING
        matches = lookup(self._exports_of(package), subpath)
        if not matches and subpath == ".":
            matches = [(self.probe.entry_points(package), "")]
        elif not matches:
            matches = [(subpath, "")]
        found = any_of(
            self._conditional(package, target, star, subpath, style) for target, star in matches
        )
        return along_with(found, [Resolved(links)])

    def _exports_of(self, package: str) -> Table:
        """By subpath. A manifest may give the target of `.` alone."""
        exports = self._packages.manifest(package).get("exports")
        if exports is None or not self._resolution.reads_exports:
            return {}
        if any(key.startswith(".") for key in table(exports)):
            return table(exports)
        return {".": exports}

    def _conditional(
        self, package: str, target: object, star: str, subpath: str, style: bool
    ) -> Resolved:
        """Keep the targets of all conditions. Those that `import` and `require` pick must exist."""
        by_target = {
            written: self._package_target(package, fill(written, star), subpath, style)
            for written in all_targets(target)
        }
        found = any_of(by_target.values())
        for mode in ("import", "require"):
            chosen = chosen_targets(target, {"node", "default", mode, *self._resolution.conditions})
            if chosen and all(by_target[written].missing for written in chosen):
                return Resolved(found.nodes, found.external, missing=True)
        return found

    def _package_target(self, package: str, target: str, subpath: str, style: bool) -> Resolved:
        """A target that is not there, or that a build may replace, also stands for its sources."""
        manifest = child(package, PACKAGE_JSON)
        if not is_relative(target):
            return self._rewritten(target, manifest, style)
        found = self._path(join(package, target), manifest, style).nodes
        if any(_is_typescript_source(node) for node in found):
            return Resolved(found)
        if found and GAP not in target and not self.probe.is_output(package, target):
            return Resolved(found)
        return in_tree(found + self.probe.source_of(package, target, is_main=subpath == "."))


def _is_typescript_source(path: str) -> bool:
    return path.endswith((".ts", ".tsx")) and not is_declaration(path)


def _plain_spelling(specifier: str) -> str:
    """Without a bundler's query or loaders, and with a URL's escapes undone."""
    without_loaders = specifier.rpartition("!")[2]
    return unquote(_QUERY.sub("", without_loaders))
