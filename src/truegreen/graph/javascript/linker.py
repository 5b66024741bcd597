"""Turns the facts of a script, a component or a style sheet into edges."""

from collections.abc import Iterator

from truegreen.graph.files import fixed_folder
from truegreen.graph.javascript import frameworks
from truegreen.graph.javascript.known import (
    BUILTINS,
    DRIVERS,
    INERT_EXTENSIONS,
    OTHER_RUNTIMES,
    is_unknown_package,
    reaches_out,
    takes_only_harmless,
)
from truegreen.graph.javascript.packages import split_package
from truegreen.graph.javascript.probe import is_declaration
from truegreen.graph.javascript.resolver import ScriptResolver
from truegreen.graph.javascript.substitutes import Substitutes
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.links import EDGE_KINDS, Links
from truegreen.graph.paths import is_relative, join
from truegreen.graph.resolved import Resolved, any_of, in_tree
from truegreen.model.graph import EdgeKind, is_file_node
from truegreen.model.paths import basename, child, contains, parent
from truegreen.model.suite import Project, Resolution
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of, is_module
from truegreen.syntax.facts import CWD, FILE, GAP, Facts, Form, Import

_TYPESCRIPT = (Dialect.TYPESCRIPT, Dialect.TSX)


class ScriptLinker:
    """The `Linker` for scripts and style sheets. Without a project, types are taken to matter."""

    def __init__(self, workspace: Workspace, project: Project | None, cwd: str) -> None:
        self._workspace = workspace
        self._files = workspace.files
        self._project = project
        self._resolution = Resolution()
        self._root = cwd
        if project:
            self._resolution = project.resolution
            self._root = join("", project.root)
        self._resolver = ScriptResolver(workspace, self._resolution, self._root, cwd)
        self._substitutes = Substitutes(workspace, self._resolver)
        self._unparsed: dict[str, str | None] = {}
        self._auto_importers: dict[str, str | None] = {}

    def resolve(self, specifier: str, importer: str) -> Resolved:
        """All that an `import` statement with this specifier may load."""
        return self._resolver.resolve(specifier, importer)

    def resolve_import(self, found: Import, importer: str) -> Resolved:
        """All that one import of any form may load."""
        specifier = found.specifier
        if found.form is Form.GLOB:
            return self._resolve_glob(specifier, importer)
        if found.form is Form.STYLE:
            return self._resolve_style(specifier, importer)
        if found.form is Form.WORKER and not specifier.startswith((FILE, CWD)):
            return self._resolve_worker(specifier, importer)
        return self._resolver.resolve(specifier, importer)

    def auto_importer(self, folder: str) -> str | None:
        """The tool that lets a file in this folder use modules that it doesn't import."""
        if folder not in self._auto_importers:
            tool = frameworks.auto_importer(self._workspace, folder, self._root)
            self._auto_importers[folder] = tool
        return self._auto_importers[folder]

    def link_imports(self, facts: Facts, links: Links) -> None:
        """Add the edges of the file's imports, and of those that a compiler adds for JSX."""
        is_node = self._project is not None and self._project.runs_in_node
        if facts.other_runtime and not is_node:
            links.add_opening(facts.other_runtime.why, facts.other_runtime.line)
        for found in facts.imports:
            self._link_import(found, links)
        if facts.has_jsx:
            for found in self._jsx_imports(links.path):
                self._link_import(found, links)
            links.add(self._substitutes.jsx_runtimes, EdgeKind.RUNTIME)

    def link_module_names(self, facts: Facts, links: Links) -> None:
        """A relative path may go to a loader that we don't know, which adds the extension."""
        for value, line in (facts.strings | facts.paths).items():
            if not value.startswith(("./", "../", FILE, CWD)) or GAP in value:
                continue
            if basename(value).strip("."):
                links.add(self._resolver.resolve(value, links.path).nodes, EdgeKind.NAMED, line)

    def link_framework(self, links: Links) -> None:
        """Open the file if a tool adds imports to it."""
        if tool := self.auto_importer(parent(links.path)):
            links.add_opening(f"is built with {tool}, which adds imports of its own")

    def link_entry(self, links: Links) -> None:
        """A runner that checks types also reads the ambient declarations, which nothing imports."""
        if self._project and self._project.checks_types:
            declarations = self._files.gapped(child(self._root, f"{GAP}.d.ts"))
            links.add(declarations, EdgeKind.TYPE_ONLY)

    def _link_import(self, found: Import, links: Links) -> None:
        resolved = self.resolve_import(found, links.path)
        if found.form in (Form.TYPE, Form.AUGMENTED) or self._is_dropped(found, links.path):
            self._link_types(found, resolved, links)
            return

        line = found.line
        loaded = [node for node in resolved.nodes if not is_declaration(node)]
        links.add(loaded, EDGE_KINDS[found.form], line)
        links.add(self._substitutes.in_browsers(found.specifier, loaded), EdgeKind.DYNAMIC, line)
        if len(loaded) < len(resolved.nodes):
            links.add(filter(is_declaration, resolved.nodes), EdgeKind.TYPE_ONLY, line)
        if found.form is Form.MOCK or self._resolution.mock_roots:
            links.add(self._manual_mocks(found, loaded), EdgeKind.RUNTIME, line)

        # Open the file if this import may do more than its edges show.
        if found.form is not Form.OPTIONAL:
            self._check_resolution(found, resolved, loaded, links)
            self._check_packages(found, resolved, links)
            self._check_file_types(found, loaded, links)

    def _is_dropped(self, found: Import, importer: str) -> bool:
        """Whether the compiler surely removes an import whose names are used only as types."""
        if not found.is_droppable or not self._project or not self._project.drops_type_imports:
            return False
        # A component's template may use the name.
        if dialect_of(importer) not in _TYPESCRIPT:
            return False
        # With such a specifier Node could load the importer by itself, and Node drops nothing.
        if dialect_of(found.specifier) in _TYPESCRIPT:
            return False
        return not self._workspace.tsconfigs.may_keep_imports(parent(importer))

    def _link_types(self, found: Import, resolved: Resolved, links: Links) -> None:
        links.add(resolved.nodes, EdgeKind.TYPE_ONLY, found.line)
        types_matter = self._project is None or self._project.checks_types
        if found.form is not Form.TYPE or not types_matter:
            return
        if resolved.nodes or not resolved.missing:
            return
        package, _ = split_package(found.specifier)
        if not self._workspace.packages.has_types(package):
            links.add_unresolved(found.specifier, found.line)

    def _check_resolution(
        self, found: Import, resolved: Resolved, loaded: list[str], links: Links
    ) -> None:
        specifier = found.specifier
        has_code = loaded or resolved.external or found.form is Form.GLOB
        # TypeScript drops an import that only a declaration answers. JavaScript needs a build.
        needs_a_build = not has_code and dialect_of(links.path) is Dialect.JAVASCRIPT
        if resolved.missing or needs_a_build:
            links.add_unresolved(specifier, found.line)
            return
        if not self._workspace.documents.broken or is_relative(specifier) or specifier in BUILTINS:
            return
        if configs := self._workspace.broken(parent(links.path)):
            links.add_unresolved(specifier, found.line, f"and {configs[0]} is malformed")

    def _check_packages(self, found: Import, resolved: Resolved, links: Links) -> None:
        for name in resolved.external:
            if self._project and self._project.browses and DRIVERS.match(name):
                continue
            if self._project and self._project.runs_in_node and name.startswith(OTHER_RUNTIMES):
                continue
            if takes_only_harmless(name, found.names):
                continue
            if reaches_out(name):
                links.add_opening(f"imports {found.specifier}", found.line)
            elif is_unknown_package(name):
                links.packages.add(name)

    def _check_file_types(self, found: Import, loaded: list[str], links: Links) -> None:
        """A plugin may compile a file of a type that we don't parse into code with imports."""
        if found.specifier.endswith(("?raw", "?url")):
            return
        for node in loaded:
            if node not in self._unparsed:
                paths = filter(self._may_hide_imports, self._files.below(node))
                self._unparsed[node] = next(paths, None)
            if path := self._unparsed[node]:
                links.add_unknown(f"imports {path}, whose own imports are not read", found.line)

    def _may_hide_imports(self, path: str) -> bool:
        if is_module(path) or path in self._files.tree.links or basename(path).startswith("."):
            return False
        return extension_of(path) not in INERT_EXTENSIONS

    def _resolve_style(self, specifier: str, importer: str) -> Resolved:
        """In a style sheet, a bare name may be a neighbour or a package."""
        as_package = specifier.removeprefix("~").removeprefix("pkg:")
        spellings = (f"./{specifier}", specifier, as_package)
        return any_of(self._resolver.resolve(name, importer, style=True) for name in spellings)

    def _resolve_worker(self, specifier: str, importer: str) -> Resolved:
        """A worker's path may start at its importer or at any root, or be served by a bundler."""
        candidates = []
        if specifier.startswith(("/", "@", "~")):
            candidates.append(self._resolver.resolve(specifier, importer))
        for base in (parent(importer), *self._resolver.roots):
            candidates.append(in_tree(self._resolver.probe.module(join(base, specifier))))
        return any_of(candidates)

    def _resolve_glob(self, glob: str, importer: str) -> Resolved:
        """A glob may match nothing yet, but its folder must exist: else it may be generated."""
        fixed = fixed_folder(glob)
        if GAP in glob or not glob.startswith((".", "/", "*")):
            return self._resolver.resolve(child(fixed, GAP), importer)
        bases = self._resolver.roots
        if glob.startswith("."):
            bases = (parent(importer),)
        nodes: tuple[str, ...] = ()
        for base in bases:
            nodes += self._files.glob(base, glob)
        has_folder = any(self._files.is_folder(join(base, fixed)) for base in bases)
        return Resolved(nodes, missing=not has_folder)

    def _manual_mocks(self, found: Import, loaded: list[str]) -> Iterator[str]:
        """jest may use a mock unasked: always for a package, and for any module with `automock`."""
        mocks = self._workspace.manual_mocks
        if not mocks:
            return
        for mock in mocks.get(found.specifier.removeprefix("node:"), ()):
            is_in_a_root = any(contains(root, mock) for root in self._resolution.mock_roots)
            if is_in_a_root or found.form is Form.MOCK:
                yield mock
        for path in filter(is_file_node, loaded):
            stem = basename(path).rpartition(".")[0]
            yield from self._resolver.probe.module(child(parent(path), f"__mocks__/{stem}"))

    def _jsx_imports(self, importer: str) -> Iterator[Import]:
        sources = ["react"]
        for options in self._workspace.tsconfigs.governing(parent(importer)):
            sources.extend(options.jsx_sources)
        for source in dict.fromkeys(sources):
            yield Import(f"{source}/jsx-runtime", Form.OPTIONAL, 0)
            yield Import(f"{source}/jsx-dev-runtime", Form.OPTIONAL, 0)
