"""Turns what the graph resolves each import to into an `ImportEdge`."""

import re
from collections.abc import Iterator

from truegreen.git.tree import Tree
from truegreen.graph.build import GraphBuilder
from truegreen.graph.code.edges import FileImports, ImportEdge
from truegreen.graph.javascript.known import INERT_EXTENSIONS
from truegreen.graph.javascript.probe import is_declaration
from truegreen.graph.resolved import Resolved
from truegreen.model.graph import Opening
from truegreen.model.paths import contains, parent
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of
from truegreen.syntax.facts import CWD, FILE, GAP, Form, Import

_NOT_RUN = (Form.TYPE, Form.TYPED, Form.AUGMENTED, Form.STYLE)
# With one of these a bundler gives the file's text or address, and runs none of it.
_ASSET_QUERIES = ("?raw", "?url")
# A package with a version or a path, as Deno and CDNs spell it: `npm:left@1/pad`, or
# `https://cdn.example/npm/left@1/pad`.
_REMOTE = re.compile(
    r"""(?x) (?: npm:/? | jsr:/? | https?://[^/]+/ (?: (?:npm|x|pin|v\d+) / | npm: )? )
        (?P<name> (?:@[^/@]+/)? [^/@?]+ ) (?: @[^/?]* )? (?P<below> /[^?]* )?"""
)


class ImportLinker:
    """Keeps only the imports that run, each with its specifier and the packages that it names."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self.builder = GraphBuilder(tree, cache)
        self._python_modules: dict[tuple[str, str], tuple[str, ...]] = {}

    def link(self, paths: list[str]) -> dict[str, FileImports]:
        """The imports of each of these files."""
        self.builder.facts.load(paths)
        return {path: self._imports_of(path) for path in paths}

    def module(self, specifier: str, importer: str) -> tuple[str, ...]:
        """The files that a specifier stands for. In Python, not the packages above it."""
        if not importer.endswith(".py"):
            return self._script_edge(Import(specifier, Form.STATIC, 0), importer).files
        key = (parent(importer), specifier)
        if key not in self._python_modules:
            self._python_modules[key] = self._python_module(specifier, importer)
        return self._python_modules[key]

    def symlink_target(self, path: str) -> str | None:
        """The file of the tree that a symlink leads to, if any."""
        return next(reversed(self.builder.files.file(path)), None)

    def _imports_of(self, path: str) -> FileImports:
        blob = self._tree.blobs[path]
        dialect = dialect_of(path)
        if path in self._tree.links:
            return FileImports(blob, (self._symlink_edge(path),))
        if dialect is None and extension_of(path) not in INERT_EXTENSIONS:
            return FileImports(blob, (), unread=Opening("is in a language that rules do not read"))
        if dialect in (None, Dialect.STYLE) or path in self._tree.submodules:
            return FileImports(blob, ())

        facts = self.builder.facts[path]
        imports = [found for found in facts.imports if found.form not in _NOT_RUN]
        if dialect is Dialect.PYTHON:
            edges = tuple(self._python_edges(imports, path))
            return FileImports(blob, edges, facts.unknown, facts.unread)
        edges = tuple(self._script_edge(found, path) for found in imports)
        has_auto_imports = self.builder.auto_importer(parent(path)) is not None
        return FileImports(blob, edges, facts.unknown, facts.unread, has_auto_imports)

    def _symlink_edge(self, path: str) -> ImportEdge:
        if target := self.symlink_target(path):
            return ImportEdge(path, 0, (target,))
        return ImportEdge(path, 0, is_missing=True)

    def _script_edge(self, found: Import, importer: str) -> ImportEdge:
        resolved = self.builder.resolve_import(found, importer)
        files: tuple[str, ...] = ()
        if not found.specifier.endswith(_ASSET_QUERIES):
            files = tuple(path for path in self._files_of(resolved) if not is_declaration(path))
        may_be_absent = found.form is Form.OPTIONAL or _is_asset(found.specifier)
        return ImportEdge(
            specifier=found.specifier.replace(f"{FILE}/..", "."),
            line=found.line,
            files=files,
            packages=_script_packages(found.specifier, resolved),
            is_missing=resolved.missing and not may_be_absent,
            takes_only_types=found.is_droppable,
        )

    def _python_edges(self, imports: list[Import], importer: str) -> Iterator[ImportEdge]:
        """One for each name that is taken, since each may be a module."""
        for found in imports:
            if not found.names:
                yield self._python_edge(found, importer)
            for name in found.names:
                one_name = Import(found.specifier, found.form, found.line, (name,))
                yield self._python_edge(one_name, importer)
        if init := self.builder.own_package(importer):
            yield ImportEdge("", 0, inits=init[:1])

    def _python_edge(self, found: Import, importer: str) -> ImportEdge:
        resolved = self.builder.resolve_import(found, importer)
        loaded = self._files_of(resolved)
        named = loaded
        if found.names != ("*",) and GAP not in found.specifier:
            named = _without_parent_packages(loaded)
        packages: tuple[str, ...] = ()
        if not found.specifier.startswith("."):
            packages = (".".join((found.specifier, *found.names)),)
        return ImportEdge(
            specifier=found.specifier,
            line=found.line,
            files=named,
            packages=packages,
            inits=tuple(path for path in loaded if path not in named),
            is_missing=resolved.missing and found.form is not Form.OPTIONAL,
        )

    def _python_module(self, specifier: str, importer: str) -> tuple[str, ...]:
        top = specifier.partition(".")[0]
        if top and top not in self.builder.environment.homes:
            return ()
        endings: tuple[str, ...] = ("/__init__.py",)
        if name := specifier.rpartition(".")[2]:
            endings = (f"/{name}.py", f"/{name}/__init__.py")
        resolved = self.builder.resolve_import(Import(specifier, Form.STATIC, 0), importer)
        candidates = _without_parent_packages(resolved.nodes)
        return tuple(path for path in candidates if f"/{path}".endswith(endings))

    def _files_of(self, resolved: Resolved) -> tuple[str, ...]:
        """The files that the graph's nodes stand for, without symlinks that lead nowhere."""
        files: dict[str, None] = {}
        for node in resolved.nodes:
            for path in self.builder.files.below(node):
                if path not in self._tree.links or self.symlink_target(path):
                    files[path] = None
        return tuple(files)


def _is_asset(specifier: str) -> bool:
    """Whether it names something that holds no code, so that nothing is hidden if it is missing."""
    if specifier.endswith(_ASSET_QUERIES):
        return True
    path = specifier.partition("?")[0]
    return extension_of(path) in INERT_EXTENSIONS or dialect_of(path) is Dialect.STYLE


def _script_packages(specifier: str, resolved: Resolved) -> tuple[str, ...]:
    if specifier.startswith((".", "/", FILE, CWD)):
        return ()
    packages = tuple(dict.fromkeys((specifier.removeprefix("node:"), *resolved.external)))
    if remote := _REMOTE.match(specifier):
        below = remote["below"] or ""
        return (*packages, remote["name"] + below)
    return packages


def _without_parent_packages(paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(path for path in dict.fromkeys(paths) if not _is_parent_package(path, paths))


def _is_parent_package(path: str, paths: tuple[str, ...]) -> bool:
    """Whether this is an `__init__.py` that lies on the way to another of the paths."""
    if not path.endswith("__init__.py"):
        return False
    return any(other != path and contains(parent(path), other) for other in paths)
