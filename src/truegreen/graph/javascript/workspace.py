"""What a tree says about JavaScript resolution, whichever runner asks."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from truegreen.graph.files import Files
from truegreen.graph.javascript.documents import Documents, table, texts
from truegreen.graph.javascript.packages import Packages
from truegreen.graph.javascript.tsconfig import Tsconfigs
from truegreen.graph.paths import is_relative, join
from truegreen.model.paths import child, contains, parent
from truegreen.project.manifests import DENO_CONFIGS
from truegreen.state.cache import Cache

# In keys and targets alike, a path starts with `/` at the tree's root.
ImportMap = dict[str, str]


class _ScopedMap(NamedTuple):
    # The folder or the file whose imports it maps.
    scope: str
    imports: ImportMap


class Workspace:
    """The tree's manifests, compiler configs and import maps. Reads nothing until it is asked."""

    def __init__(self, files: Files, cache: Cache) -> None:
        self.files = files
        self.documents = Documents(files)
        self.packages = Packages(files, self.documents, cache)
        self.tsconfigs = Tsconfigs(self.packages)
        self._import_maps: dict[str, list[_ScopedMap]] = {}

    def import_maps(self, importer: str) -> Iterator[ImportMap]:
        """Deno's maps that apply to a file."""
        for folder in self.packages.scopes(parent(importer)):
            if folder not in self._import_maps:
                self._import_maps[folder] = list(self._read_import_maps(folder))
            for scoped in self._import_maps[folder]:
                if contains(scoped.scope, importer):
                    yield scoped.imports

    def broken(self, folder: str) -> list[str]:
        """The malformed files that could have given a bare name another meaning here."""
        scopes = self.packages.scopes(folder)
        governing = self.tsconfigs.governing(folder)
        broken: list[str] = []
        for scope in scopes:
            broken.extend(self.packages.broken(scope))
        for scope in scopes:
            broken.extend(path for path in self._map_files(scope) if path in self.documents.broken)
        for options in governing:
            broken.extend(options.broken)
        return broken

    @cached_property
    def has_deno(self) -> bool:
        """Whether the tree has a Deno config, without which no import map applies."""
        return any(path.endswith(DENO_CONFIGS) for path in self.documents.well_known)

    @cached_property
    def manual_mocks(self) -> dict[str, list[str]]:
        """The files in any `__mocks__` folder, by the module name that jest gives them."""
        mocks: dict[str, list[str]] = {}
        for path in self.files.blobs:
            if "__mocks__/" in path:
                name = path.partition("__mocks__/")[2].rpartition(".")[0]
                mocks.setdefault(name.removesuffix("/index"), []).append(path)
        return mocks

    def _map_files(self, folder: str) -> list[str]:
        """The folder's Deno configs, and the import maps that these name."""
        configs = [child(folder, name) for name in DENO_CONFIGS]
        paths = list(configs)
        for config in configs:
            for name in texts(self.documents[config].get("importMap")):
                paths.append(join(folder, name))
        return paths

    def _read_import_maps(self, folder: str) -> Iterator[_ScopedMap]:
        for path in self._map_files(folder):
            document = self.documents[path]
            base = parent(path)
            yield _ScopedMap("", _import_map(document.get("imports"), base))
            for scope, imports in table(document.get("scopes")).items():
                yield _ScopedMap(join(base, scope), _import_map(imports, base))


def _import_map(imports: object, folder: str) -> ImportMap:
    mapping = {}
    for key, target in table(imports).items():
        if not isinstance(target, str):
            continue
        # Deno maps the subpaths of a registry's package too.
        if target.startswith(("npm:", "jsr:")) and not key.endswith("/"):
            mapping[f"{key}/"] = f"{target}/"
        mapping[_from_root(key, folder)] = _from_root(target, folder)
    return mapping


def _from_root(written: str, folder: str) -> str:
    if not is_relative(written):
        return written
    path = join(folder, written)
    if written.endswith("/"):
        path = child(path, "")
    return f"/{path}"
