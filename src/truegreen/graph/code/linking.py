"""Resolves imports with the graph's resolvers, and keeps what a rule asks of each."""

import re
from collections.abc import Iterator
from functools import cached_property

from truegreen.git.tree import Tree
from truegreen.graph.build import GraphBuilder
from truegreen.graph.code.imports import Link, Linked
from truegreen.graph.javascript.frameworks import auto_importer
from truegreen.graph.javascript.known import INERT_EXTENSIONS
from truegreen.graph.javascript.linker import ScriptLinker
from truegreen.graph.javascript.probe import is_declaration
from truegreen.graph.python.resolver import PythonResolver
from truegreen.model.graph import Opening
from truegreen.model.paths import ancestors, child, contains, parent
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of
from truegreen.syntax.facts import CWD, FILE, GAP, Form, Import

_NOT_RUN = (Form.TYPE, Form.TYPED, Form.AUGMENTED, Form.STYLE)
# A package with a version or a path, as Deno and CDNs spell it: `npm:left@1/pad`, `https://cdn.example/npm/left@1/pad`.
_REMOTE = re.compile(
    r"""(?x) (?: npm:/? | jsr:/? | https?://[^/]+/ (?: (?:npm|x|pin|v\d+) / | npm: )? )
        (?P<name> (?:@[^/@]+/)? [^/@?]+ ) (?: @[^/?]* )? (?P<below> /[^?]* )?"""
)


class Linker:
    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self.builder = GraphBuilder(tree, cache)
        self._modules: dict[tuple[str, str], tuple[str, ...]] = {}
        self._auto_importers: dict[str, str | None] = {}

    def link(self, paths: list[str]) -> Iterator[tuple[str, Linked]]:
        self.builder.facts.load(paths)
        return ((path, self._linked(path)) for path in paths)

    def module(self, specifier: str, importer: str) -> tuple[str, ...]:
        """The files that a specifier stands for. In Python, that is the module itself and nothing above it."""
        if not importer.endswith(".py"):
            return self._script_link(Import(specifier, Form.STATIC, 0), importer).files
        key = (parent(importer), specifier)
        if key not in self._modules:
            top, name = specifier.partition(".")[0], specifier.rpartition(".")[2]
            is_near = not top or top in self.builder.environment.homes
            nodes = self._python.resolve(specifier, importer).nodes if is_near else ()
            ends = (f"/{name}.py", f"/{name}/__init__.py") if name else ("/__init__.py",)
            self._modules[key] = tuple(node for node in _leaves(nodes) if f"/{node}".endswith(ends))
        return self._modules[key]

    @cached_property
    def _scripts(self) -> ScriptLinker:
        return ScriptLinker(self.builder.workspace, None, "")

    @cached_property
    def _python(self) -> PythonResolver:
        return PythonResolver(self.builder.environment, None, "")

    def _linked(self, path: str) -> Linked:
        blob, language = self._tree.blobs[path], dialect_of(path)
        if path in self._tree.links:
            target = self.builder.files.file(path)[-1:]
            return Linked(blob, (Link(path, 0, target, is_missing=not target),))
        if language in (None, Dialect.STYLE) or path in self._tree.submodules:
            is_inert = language or extension_of(path) in INERT_EXTENSIONS
            return Linked(
                blob,
                (),
                unread=None if is_inert else Opening("is in a language that rules do not read"),
            )
        facts = self.builder.facts[path]
        imports = [found for found in facts.imports if found.form not in _NOT_RUN]
        if language is Dialect.PYTHON:
            links = [link for found in imports for link in self._python_links(found, path)]
            links += self._own_package(path)
            return Linked(blob, tuple(links), facts.unknown, facts.unread)
        links = [self._script_link(found, path) for found in imports]
        return Linked(
            blob, tuple(links), facts.unknown, facts.unread, self._has_auto_imports(parent(path))
        )

    def _has_auto_imports(self, folder: str) -> bool:
        if folder not in self._auto_importers:
            self._auto_importers[folder] = auto_importer(self.builder.workspace, folder, "")
        return self._auto_importers[folder] is not None

    def _script_link(self, found: Import, importer: str) -> Link:
        resolved, written = self._scripts.resolve_import(found, importer), found.specifier
        is_text = written.endswith(("?raw", "?url"))
        files = tuple(
            path for path in self._files_of(resolved.nodes) if not (is_declaration(path) or is_text)
        )
        is_path = written.startswith((".", "/", FILE, CWD))
        packages = (
            ()
            if is_path
            else tuple(dict.fromkeys((written.removeprefix("node:"), *resolved.external)))
        )
        if remote := _REMOTE.match(written):
            packages = (*packages, remote["name"] + (remote["below"] or ""))
        plain = written.partition("?")[0]
        is_asset = extension_of(plain) in INERT_EXTENSIONS or dialect_of(plain) is Dialect.STYLE
        is_missing = (
            resolved.missing and found.form is not Form.OPTIONAL and not (is_asset or is_text)
        )
        return Link(written.replace(f"{FILE}/..", "."), found.line, files, packages, (), is_missing)

    def _python_links(self, found: Import, importer: str) -> Iterator[Link]:
        """One for each name that is taken, since each may be a module."""
        module = found.specifier
        for name in found.names or ("",):
            resolved = self._python.resolve(module, importer, (name,) if name else ())
            nodes = self._files_of(resolved.nodes)
            files = _leaves(nodes) if name != "*" and GAP not in module else nodes
            packages = () if module.startswith(".") else (f"{module}.{name}" if name else module,)
            is_missing = resolved.missing and found.form is not Form.OPTIONAL
            yield Link(
                module,
                found.line,
                files,
                packages,
                tuple(it for it in nodes if it not in files),
                is_missing,
            )

    def _own_package(self, path: str) -> list[Link]:
        inits = (child(folder, "__init__.py") for folder in ancestors(parent(path)))
        nearest = next((init for init in inits if init != path and init in self._tree.blobs), None)
        return [Link("", 0, passes=(nearest,))] if nearest else []

    def _files_of(self, nodes: tuple[str, ...]) -> tuple[str, ...]:
        files = self.builder.files
        found = (path for node in nodes for path in files.below(node))
        return tuple(
            dict.fromkeys(
                path for path in found if path not in self._tree.links or files.file(path)
            )
        )


def _leaves(nodes: tuple[str, ...]) -> tuple[str, ...]:
    """Without the packages that only lie on the way to another of the nodes."""
    return tuple(
        node
        for node in dict.fromkeys(nodes)
        if not node.endswith("__init__.py")
        or not any(it != node and contains(parent(node), it) for it in nodes)
    )
