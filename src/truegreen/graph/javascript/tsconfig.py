"""The compiler options that bear on resolution, for each folder."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from truegreen.graph.files import fixed_folder
from truegreen.graph.javascript.documents import table, texts
from truegreen.graph.javascript.mappings import all_targets, lookup
from truegreen.graph.javascript.packages import Packages, split_package
from truegreen.graph.paths import is_relative, join
from truegreen.model.paths import ancestors, basename, child, parent

_CONFIG_NAMES = ("tsconfig", "jsconfig", "deno")
_CONFIG_DIR = "${configDir}"


class Options(NamedTuple):
    """One config with all that it extends. Paths start at the tree's root."""

    paths: dict[str, list[str]]
    base_urls: list[str]
    root_dirs: list[str]
    # Where the compiler reads and writes: `rootDir`, and `outDir` with `declarationDir`.
    sources: list[str]
    outputs: list[str]
    jsx_sources: list[str]
    broken: list[str]


class _Setting(NamedTuple):
    value: object
    folder: str  # Of the config that set it.


class Tsconfigs:
    def __init__(self, packages: Packages) -> None:
        self._packages = packages
        self._documents = packages.documents
        self._options: dict[str, Options] = {}
        self._governing: dict[str, list[Options]] = {}

    def governing(self, folder: str) -> list[Options]:
        """Every config that may own the folder's files, nearest first."""
        if folder not in self._governing:
            configs = (
                config for above in ancestors(folder) for config in self._by_folder.get(above, ())
            )
            self._governing[folder] = [
                self._options_of(config) for config in dict.fromkeys(configs)
            ]
        return self._governing[folder]

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        """The configs that stand in each folder or include it, whether found by name or by reference."""
        named = [
            path for path in self._documents.well_known if basename(path).startswith(_CONFIG_NAMES)
        ]
        by_folder: dict[str, list[str]] = {}
        for config in dict.fromkeys(
            (*named, *(path for root in named for path in self._references(root)))
        ):
            included = texts(self._documents[config].get("include"))
            for glob in (".", *(glob for glob in included if not glob.endswith(".d.ts"))):
                by_folder.setdefault(join(parent(config), fixed_folder(f"{glob}/")), []).append(
                    config
                )
        return by_folder

    def _references(self, config: str) -> Iterator[str]:
        references = self._documents[config].get("references")
        for reference in references if isinstance(references, list) else ():
            for written in texts(table(reference).get("path")):
                path = join(parent(config), written)
                yield path if path.endswith(".json") else child(path, "tsconfig.json")

    def _options_of(self, config: str) -> Options:
        if config not in self._options:
            chain = self._chain(config, [])
            settings = {
                name: _Setting(value, parent(path))
                for path in chain
                for name, value in table(self._documents[path].get("compilerOptions")).items()
            }
            broken = [path for path in chain if path in self._documents.broken]
            self._options[config] = _options(settings, parent(config), broken)
        return self._options[config]

    def _chain(self, config: str, seen: list[str]) -> list[str]:
        """The configs in the order in which they apply. One that is installed or generated is empty."""
        if config in seen or len(seen) > 32:
            return []
        written = texts(self._documents[config].get("extends"))
        bases = [
            path for specifier in written for path in self._extended(specifier, parent(config))
        ]
        return [*(path for base in bases for path in self._chain(base, [*seen, config])), config]

    def _extended(self, specifier: str, folder: str) -> list[str]:
        paths = [join(folder, specifier)]
        if not is_relative(specifier):
            name, subpath = split_package(specifier)
            paths = []
            for package in self._packages.locate(name, folder).folders:
                manifest = self._packages.manifest(package)
                exported = lookup(table(manifest.get("exports")), subpath)
                targets = [
                    target.replace("*", star) for to, star in exported for target in all_targets(to)
                ]
                targets += texts(manifest.get("tsconfig")) if subpath == "." else []
                paths += [join(package, target) for target in (*targets, subpath)]
        candidates = (path + ending for path in paths for ending in ("", ".json", "/tsconfig.json"))
        return [path for path in candidates if self._packages.files.file(path.lstrip("/"))][:1]


def _options(settings: dict[str, _Setting], home: str, broken: list[str]) -> Options:
    def place(written: str, folder: str) -> str:
        is_own = written.startswith(_CONFIG_DIR)
        return join(home if is_own else folder, written.removeprefix(_CONFIG_DIR))

    def folders(*names: str) -> list[str]:
        found = (settings[name] for name in names if name in settings)
        return [
            place(written, setting.folder) for setting in found for written in texts(setting.value)
        ]

    unset = _Setting(None, home)
    mapping, base_urls = settings.get("paths", unset), folders("baseUrl")
    base = base_urls[0] if base_urls else mapping.folder
    paths = {
        key: [place(target, base) + "/" * target.endswith("/") for target in texts(targets)]
        for key, targets in table(mapping.value).items()
    }
    jsx_sources = texts(settings.get("jsxImportSource", unset).value)
    outputs = folders("outDir", "declarationDir")
    return Options(
        paths, base_urls, folders("rootDirs"), folders("rootDir"), outputs, jsx_sources, broken
    )
