"""What a tree says about JavaScript resolution, whichever runner asks."""

from collections.abc import Iterator
from functools import cached_property

from truegreen.graph.files import Files
from truegreen.graph.javascript.documents import Documents, table, texts
from truegreen.graph.javascript.packages import Packages
from truegreen.graph.javascript.tsconfig import Tsconfigs
from truegreen.graph.paths import is_relative, join
from truegreen.model.paths import child, contains, parent
from truegreen.state.cache import Cache

ImportMap = dict[str, str]


class Workspace:
    """Reads nothing until it is asked."""

    def __init__(self, files: Files, cache: Cache) -> None:
        self.files = files
        self.documents = Documents(files)
        self.packages = Packages(files, self.documents, cache)
        self.tsconfigs = Tsconfigs(self.packages)
        self._import_maps: dict[str, list[tuple[str, ImportMap]]] = {}

    def import_maps(self, importer: str) -> Iterator[ImportMap]:
        """Deno's maps for a file. In keys and targets alike, a path starts with `/` at the tree's root."""
        for folder in self.packages.scopes(parent(importer)):
            yield from (
                mapping for scope, mapping in self._maps_of(folder) if contains(scope, importer)
            )

    def broken(self, folder: str) -> list[str]:
        """The malformed files that could have given a bare name another meaning here."""
        scopes = self.packages.scopes(folder)
        manifests = (path for scope in scopes for path in self.packages.broken(scope))
        maps = (
            path
            for scope in scopes
            for path in self._map_files(scope)
            if path in self.documents.broken
        )
        configs = (path for options in self.tsconfigs.governing(folder) for path in options.broken)
        return [*manifests, *maps, *configs]

    @cached_property
    def has_deno(self) -> bool:
        return any(path.endswith(("deno.json", "deno.jsonc")) for path in self.documents.well_known)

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
        configs = [child(folder, name) for name in ("deno.json", "deno.jsonc")]
        named = (name for path in configs for name in texts(self.documents[path].get("importMap")))
        return [*configs, *(join(folder, name) for name in named)]

    def _maps_of(self, folder: str) -> list[tuple[str, ImportMap]]:
        if folder not in self._import_maps:
            self._import_maps[folder] = [
                found for path in self._map_files(folder) for found in self._maps_in(path)
            ]
        return self._import_maps[folder]

    def _maps_in(self, path: str) -> Iterator[tuple[str, ImportMap]]:
        document, folder = self.documents[path], parent(path)
        yield "", _import_map(document.get("imports"), folder)
        for scope, imports in table(document.get("scopes")).items():
            yield join(folder, scope), _import_map(imports, folder)


def _import_map(imports: object, folder: str) -> ImportMap:
    def rooted(written: str) -> str:
        if not is_relative(written):
            return written
        return (
            "/" + child(join(folder, written), "")
            if written.endswith("/")
            else "/" + join(folder, written)
        )

    mapping = {}
    for key, target in table(imports).items():
        if isinstance(target, str):
            if target.startswith(("npm:", "jsr:")) and not key.endswith("/"):
                mapping[f"{key}/"] = f"{target}/"
            mapping[rooted(key)] = rooted(target)
    return mapping
