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
_LONGEST_CHAIN = 32
# With any of these, a compiler may keep an import whose names are used only as types.
_KEEPS_IMPORTS = (
    "verbatimModuleSyntax",
    "preserveValueImports",
    "importsNotUsedAsValues",
    "emitDecoratorMetadata",
)


class Options(NamedTuple):
    """One config with all that it extends. Paths start at the tree's root."""

    paths: dict[str, list[str]]
    base_urls: list[str]
    root_dirs: list[str]
    # Where the compiler reads and writes: `rootDir`, and `outDir` with `declarationDir`.
    sources: list[str]
    outputs: list[str]
    jsx_sources: list[str]
    # The configs of the chain, and those of them that are malformed.
    files: list[str]
    broken: list[str]


class Tsconfigs:
    """The `tsconfig`, `jsconfig` and Deno configs of a tree."""

    def __init__(self, packages: Packages) -> None:
        self._packages = packages
        self._documents = packages.documents
        self._options: dict[str, Options] = {}
        self._governing: dict[str, list[Options]] = {}
        self._keeps_imports: dict[str, bool] = {}

    def governing(self, folder: str) -> list[Options]:
        """Every config that may own the folder's files, nearest first."""
        if folder not in self._governing:
            configs: list[str] = []
            for above in ancestors(folder):
                configs.extend(self._by_folder.get(above, ()))
            self._governing[folder] = [self._options_of(path) for path in dict.fromkeys(configs)]
        return self._governing[folder]

    def may_keep_imports(self, folder: str) -> bool:
        """Whether a config for this folder, or one that it refers to, may keep imports of types."""
        if folder not in self._keeps_imports:
            seen: set[str] = set()
            waiting = {path for options in self.governing(folder) for path in options.files}
            while waiting:
                config = waiting.pop()
                seen.add(config)
                waiting.update(self._chain(config, []), self._references(config))
                waiting -= seen
            self._keeps_imports[folder] = any(map(self._may_keep_imports_itself, seen))
        return self._keeps_imports[folder]

    def _may_keep_imports_itself(self, config: str) -> bool:
        """What cannot be read may set anything. That includes a base that is installed."""
        document = self._documents[config]
        if not self._packages.files.file(config) or config in self._documents.broken:
            return True
        for specifier in texts(document.get("extends")):
            if self._find_extended(specifier, parent(config)) is None:
                return True
        return any(map(table(document.get("compilerOptions")).get, _KEEPS_IMPORTS))

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        """The configs that stand in each folder, or include it."""
        by_folder: dict[str, list[str]] = {}
        for config in self._all_configs():
            included = texts(self._documents[config].get("include"))
            for glob in (".", *included):
                if not glob.endswith(".d.ts"):
                    folder = join(parent(config), fixed_folder(f"{glob}/"))
                    by_folder.setdefault(folder, []).append(config)
        return by_folder

    def _all_configs(self) -> list[str]:
        """Those with a usual name, and those that these refer to."""
        well_known = self._documents.well_known
        named = [path for path in well_known if basename(path).startswith(_CONFIG_NAMES)]
        configs = list(named)
        for config in named:
            configs.extend(self._references(config))
        return list(dict.fromkeys(configs))

    def _references(self, config: str) -> Iterator[str]:
        references = self._documents[config].get("references")
        if not isinstance(references, list):
            return
        for reference in references:
            for written in texts(table(reference).get("path")):
                path = join(parent(config), written)
                if not path.endswith(".json"):
                    path = child(path, "tsconfig.json")
                yield path

    def _options_of(self, config: str) -> Options:
        if config not in self._options:
            chain = self._chain(config, [])
            settings = _Settings(parent(config))
            for path in chain:
                settings.apply(self._documents[path].get("compilerOptions"), parent(path))
            self._options[config] = Options(
                paths=settings.paths(),
                base_urls=settings.folders("baseUrl"),
                root_dirs=settings.folders("rootDirs"),
                sources=settings.folders("rootDir"),
                outputs=settings.folders("outDir") + settings.folders("declarationDir"),
                jsx_sources=texts(settings.values.get("jsxImportSource")),
                files=chain,
                broken=[path for path in chain if path in self._documents.broken],
            )
        return self._options[config]

    def _chain(self, config: str, extended_by: list[str]) -> list[str]:
        """The configs in the order in which they apply, less any that is installed or generated."""
        if config in extended_by or len(extended_by) > _LONGEST_CHAIN:
            return []
        chain = []
        for specifier in texts(self._documents[config].get("extends")):
            if base := self._find_extended(specifier, parent(config)):
                chain.extend(self._chain(base, [*extended_by, config]))
        return [*chain, config]

    def _find_extended(self, specifier: str, folder: str) -> str | None:
        if is_relative(specifier):
            paths = [join(folder, specifier)]
        else:
            paths = list(self._paths_in_packages(specifier, folder))
        for path in paths:
            for candidate in (path, f"{path}.json", f"{path}/tsconfig.json"):
                if self._packages.files.file(candidate.lstrip("/")):
                    return candidate
        return None

    def _paths_in_packages(self, specifier: str, folder: str) -> Iterator[str]:
        name, subpath = split_package(specifier)
        for package in self._packages.locate(name, folder).folders:
            manifest = self._packages.manifest(package)
            for exported, star in lookup(table(manifest.get("exports")), subpath):
                for target in all_targets(exported):
                    yield join(package, target.replace("*", star))
            if subpath == ".":
                for target in texts(manifest.get("tsconfig")):
                    yield join(package, target)
            yield join(package, subpath)


class _Settings:
    """The `compilerOptions` of a chain of configs, whose last one stands in `home`."""

    def __init__(self, home: str) -> None:
        self.values: dict[str, object] = {}
        self._home = home
        # The folder of the config that set each, where its relative paths start.
        self._set_in: dict[str, str] = {}

    def apply(self, options: object, folder: str) -> None:
        for name, value in table(options).items():
            self.values[name] = value
            self._set_in[name] = folder

    def folders(self, name: str) -> list[str]:
        written = texts(self.values.get(name))
        return [self._place(path, self._set_in[name]) for path in written]

    def paths(self) -> dict[str, list[str]]:
        """The `paths` table, whose targets start at the `baseUrl` if there is one."""
        base = self._set_in.get("paths", self._home)
        if base_urls := self.folders("baseUrl"):
            base = base_urls[0]
        return {
            key: [self._target(target, base) for target in texts(targets)]
            for key, targets in table(self.values.get("paths")).items()
        }

    def _target(self, written: str, base: str) -> str:
        if written.endswith("/"):
            return self._place(written, base) + "/"
        return self._place(written, base)

    def _place(self, written: str, folder: str) -> str:
        if written.startswith(_CONFIG_DIR):
            return join(self._home, written.removeprefix(_CONFIG_DIR))
        return join(folder, written)
