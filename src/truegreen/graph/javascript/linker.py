"""Turns the facts of a script, a component or a style sheet into edges."""

from collections.abc import Iterator

from truegreen.graph.files import fixed_folder
from truegreen.graph.javascript import frameworks
from truegreen.graph.javascript.known import (
    BUILTINS,
    DRIVERS,
    INERT_EXTENSIONS,
    is_unknown_package,
    reaches_out,
)
from truegreen.graph.javascript.packages import split_package
from truegreen.graph.javascript.probe import is_declaration
from truegreen.graph.javascript.resolver import ScriptResolver
from truegreen.graph.javascript.substitutes import Substitutes
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.links import KINDS, Links
from truegreen.graph.paths import is_relative, join
from truegreen.graph.resolved import Resolved, any_of, in_tree
from truegreen.model.graph import EdgeKind, is_file_node
from truegreen.model.paths import basename, child, contains, parent
from truegreen.model.suite import Project, Resolution
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of, is_module
from truegreen.syntax.facts import CWD, FILE, GAP, Facts, Form, Import

_ERASED = (Form.TYPE, Form.AUGMENTED)


class ScriptLinker:
    """Without a project, types are taken to matter."""

    def __init__(self, workspace: Workspace, project: Project | None, cwd: str) -> None:
        self._workspace = workspace
        self._files = workspace.files
        self._project = project
        self._resolution = project.resolution if project else Resolution()
        self._root = join("", project.root) if project else cwd
        self._roots = tuple(dict.fromkeys((self._root, cwd, "")))
        self._resolver = ScriptResolver(workspace, self._resolution, self._root, cwd)
        self._substitutes = Substitutes(workspace, self._resolver)
        self._unread: dict[str, str | None] = {}
        self._auto_importers: dict[str, str | None] = {}

    def resolve(self, specifier: str, importer: str) -> Resolved:
        return self._resolver.resolve(specifier, importer)

    def link_imports(self, facts: Facts, links: Links) -> None:
        for found in facts.imports:
            self._link(found, links)
        if facts.has_jsx:
            for found in self._jsx_runtimes(links.path):
                self._link(found, links)
            links.add(self._substitutes.jsx_runtimes, EdgeKind.RUNTIME)

    def link_module_names(self, facts: Facts, links: Links) -> None:
        """A relative path may be handed to a loader that we don't know, which adds the extension."""
        for value, line in (facts.strings | facts.paths).items():
            is_path = value.startswith(("./", "../", FILE, CWD)) and basename(value).strip(".")
            if is_path and GAP not in value:
                links.add(self._resolver.resolve(value, links.path).nodes, EdgeKind.NAMED, line)

    def link_framework(self, links: Links) -> None:
        folder = parent(links.path)
        if folder not in self._auto_importers:
            self._auto_importers[folder] = frameworks.auto_importer(
                self._workspace, folder, self._root
            )
        if tool := self._auto_importers[folder]:
            links.add_opening(f"is built with {tool}, which adds imports of its own")

    def link_entry(self, links: Links) -> None:
        """A runner that checks types also reads the ambient declarations, which nothing imports."""
        if self._project and self._project.checks_types:
            links.add(self._files.gapped(child(self._root, f"{GAP}.d.ts")), EdgeKind.TYPE_ONLY)

    def _link(self, found: Import, links: Links) -> None:
        resolved = self.resolve_import(found, links.path)
        if found.form in _ERASED:
            self._link_types(found, resolved, links)
            return
        loaded = [node for node in resolved.nodes if not is_declaration(node)]
        links.add(loaded, KINDS[found.form], found.line)
        links.add(
            self._substitutes.in_browsers(found.specifier, loaded), EdgeKind.DYNAMIC, found.line
        )
        if len(loaded) < len(resolved.nodes):
            links.add(filter(is_declaration, resolved.nodes), EdgeKind.TYPE_ONLY, found.line)
        if found.form is Form.MOCK or self._resolution.mock_roots:
            links.add(self._manual_mocks(found, loaded), EdgeKind.RUNTIME, found.line)
        if found.form is not Form.OPTIONAL:
            self._judge(found, resolved, loaded, links)

    def _link_types(self, found: Import, resolved: Resolved, links: Links) -> None:
        links.add(resolved.nodes, EdgeKind.TYPE_ONLY, found.line)
        matters = found.form is Form.TYPE and (self._project is None or self._project.checks_types)
        is_lost = resolved.missing and not resolved.nodes
        if (
            matters
            and is_lost
            and not self._workspace.packages.has_types(split_package(found.specifier)[0])
        ):
            links.add_unresolved(found.specifier, found.line)

    def _judge(self, found: Import, resolved: Resolved, loaded: list[str], links: Links) -> None:
        """Open the file if this import may do more than its edges show."""
        specifier, line = found.specifier, found.line
        # TypeScript drops an import that only a declaration answers. In JavaScript it needs a build.
        lacks_code = (
            not (loaded or resolved.external) and dialect_of(links.path) is Dialect.JAVASCRIPT
        )
        if resolved.missing or (lacks_code and found.form is not Form.GLOB):
            links.add_unresolved(specifier, line)
        elif (
            self._workspace.documents.broken
            and not is_relative(specifier)
            and specifier not in BUILTINS
        ):
            for config in self._workspace.broken(parent(links.path))[:1]:
                links.add_unresolved(specifier, line, f"and {config} is malformed")
        browses = self._project and self._project.browses
        if any(
            reaches_out(name) and not (browses and DRIVERS.match(name))
            for name in resolved.external
        ):
            links.add_opening(f"imports {specifier}", line)
        for name in resolved.external:
            if is_unknown_package(name) and not (browses and DRIVERS.match(name)):
                links.packages.add(split_package(name)[0])
        for node in loaded if not specifier.endswith(("?raw", "?url")) else ():
            if unread := self._unread_in(node):
                links.add_unknown(f"imports {unread}, whose own imports are not read", line)

    def resolve_import(self, found: Import, importer: str) -> Resolved:
        specifier, resolve = found.specifier, self._resolver.resolve
        if found.form is Form.GLOB:
            return self._glob(specifier, importer)
        if found.form is Form.STYLE:
            spellings = (
                f"./{specifier}",
                specifier,
                specifier.removeprefix("~").removeprefix("pkg:"),
            )
            return any_of(resolve(spelling, importer, style=True) for spelling in spellings)
        if found.form is Form.WORKER and not specifier.startswith((FILE, CWD)):
            paths = (join(base, specifier) for base in (parent(importer), *self._roots))
            served = (
                resolve(specifier, importer)
                if specifier.startswith(("/", "@", "~"))
                else in_tree(())
            )
            return any_of([served, *(in_tree(self._resolver.probe.module(path)) for path in paths)])
        return resolve(specifier, importer)

    def _glob(self, glob: str, importer: str) -> Resolved:
        """A glob may match nothing yet, but its folder must exist: else it may be generated."""
        fixed = fixed_folder(glob)
        if GAP in glob or not glob.startswith((".", "/", "*")):
            return self._resolver.resolve(child(fixed, GAP), importer)
        bases = (parent(importer),) if glob.startswith(".") else self._roots
        nodes = tuple(node for base in bases for node in self._files.glob(base, glob))
        return Resolved(
            nodes, missing=not any(self._files.is_folder(join(base, fixed)) for base in bases)
        )

    def _manual_mocks(self, found: Import, loaded: list[str]) -> Iterator[str]:
        """jest may use a mock unasked: always for a package, and for any module under `automock`."""
        if not (mocks := self._workspace.manual_mocks):
            return
        roots = ("",) if found.form is Form.MOCK else self._resolution.mock_roots
        for mock in mocks.get(found.specifier.removeprefix("node:"), ()):
            if any(contains(root, mock) for root in roots):
                yield mock
        for node in filter(is_file_node, loaded):
            name = basename(node).rpartition(".")[0]
            yield from self._resolver.probe.module(child(parent(node), f"__mocks__/{name}"))

    def _jsx_runtimes(self, importer: str) -> Iterator[Import]:
        configs = self._workspace.tsconfigs.governing(parent(importer))
        for source in dict.fromkeys(
            ("react", *(name for found in configs for name in found.jsx_sources))
        ):
            yield from (
                Import(f"{source}/jsx{dev}-runtime", Form.OPTIONAL, 0) for dev in ("", "-dev")
            )

    def _unread_in(self, node: str) -> str | None:
        """A file that this node stands for, and that a plugin may compile into code with imports."""
        if node not in self._unread:
            paths = (path for path in self._files.below(node) if path not in self._files.tree.links)
            unread = (
                path for path in paths if not is_module(path) and not basename(path).startswith(".")
            )
            self._unread[node] = next(
                (p for p in unread if extension_of(p) not in INERT_EXTENSIONS), None
            )
        return self._unread[node]
