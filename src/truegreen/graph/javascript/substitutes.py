"""The modules that a bundler may load unasked, by a setting that the graph cannot read."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from truegreen.graph.javascript.documents import table
from truegreen.graph.javascript.resolver import ScriptResolver
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import join
from truegreen.model.paths import basename, parent
from truegreen.project.manifests import PACKAGE_JSON

_JSX_RUNTIMES = ("jsx-runtime", "jsx-dev-runtime")


class Substitutes:
    """Finds those modules. Each is taken to be loaded, since one too many costs only an edge."""

    def __init__(self, workspace: Workspace, resolver: ScriptResolver) -> None:
        self._workspace = workspace
        self._resolver = resolver

    @cached_property
    def jsx_runtimes(self) -> list[str]:
        """Every JSX runtime in the tree: a file or folder of that name, or a package's export."""
        found: list[str] = []
        for path in self._workspace.files.blobs:
            if "jsx-" in path and _is_named_as_runtime(path):
                found.append(path)
        for path in self._manifests:
            manifest = self._workspace.documents[path]
            for runtime in _JSX_RUNTIMES:
                if f"./{runtime}" in table(manifest.get("exports")):
                    found += self._resolver.resolve(f"{manifest.get('name')}/{runtime}", path).nodes
        return found

    def in_browsers(self, specifier: str, nodes: Sequence[str]) -> Iterator[str]:
        """What a manifest's `browser` table puts in the place of a specifier, or of its files."""
        if self._browser_files:
            for name in (specifier, *nodes):
                yield from self._browser_files.get(name, ())

    @cached_property
    def _browser_files(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._manifests:
            replacements = table(self._workspace.documents[path].get("browser"))
            for name, substitute in replacements.items():
                if not isinstance(substitute, str):
                    continue
                nodes = self._modules(substitute, path)
                for replaced in (name, *self._modules(name, path)):
                    found.setdefault(replaced, []).extend(nodes)
        return found

    def _modules(self, name: str, manifest: str) -> tuple[str, ...]:
        """In this table, a file's path need not start with a dot."""
        as_file = self._resolver.probe.module(join(parent(manifest), name))
        return (*as_file, *self._resolver.resolve(name, manifest).nodes)

    @cached_property
    def _manifests(self) -> list[str]:
        paths = self._workspace.documents.well_known
        return [path for path in paths if basename(path) == PACKAGE_JSON]


def _is_named_as_runtime(path: str) -> bool:
    name = basename(path).partition(".")[0]
    if name == "index":
        name = basename(parent(path))
    return name in _JSX_RUNTIMES
