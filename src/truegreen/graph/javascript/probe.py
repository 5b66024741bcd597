"""Finds the files that a path may load: by extension, as a folder, or as an output's source."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from truegreen.graph.javascript.documents import Table, texts
from truegreen.graph.javascript.mappings import all_targets
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import join
from truegreen.model.paths import basename, child, contains, parent
from truegreen.syntax.dialects import extension_of
from truegreen.syntax.facts import GAP

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".d.ts")
_LAST_RESORT = (".vue", ".svelte", ".node")
_STYLE_ENDINGS = ("", ".css", ".scss", ".sass", ".less", ".styl", ".pcss", ".import.scss")
# What TypeScript tries in place of each extension.
_TYPESCRIPT_ENDINGS = {
    "js": (".ts", ".tsx", ".jsx", ".d.ts"),
    "jsx": (".tsx", ".ts", ".d.ts"),
    "mjs": (".mts", ".d.mts"),
    "cjs": (".cts", ".d.cts"),
    "ts": (".d.ts",),
    "mts": (".d.mts",),
    "cts": (".d.cts",),
}
_MAIN_FIELDS = ("main", "module")
_OTHER_FIELDS = ("browser", "source", "svelte", "jsnext:main", "style", "sass", "types", "typings")
_OUTPUT_FOLDER = re.compile(
    r"(?:(?:dist|lib|build|out|output|esm?|cjs|mjs|umd|es\d+|types|dts|commonjs)(?:[-_.]\w+)?/)"
)
_OUTPUT_ENDING = re.compile(r"(?:\.(?:d|esm?|cjs|umd|min|modern|module))*\.(?:[cm]?[jt]s|css)$")
_SOURCE_FOLDERS = ("src", "source", "src/lib", "lib", ".")


def is_declaration(path: str) -> bool:
    """Whether a file holds only types, so that nothing loads it at run time."""
    return path.endswith((".d.ts", ".d.mts", ".d.cts"))


class Probe:
    """Looks paths up as loaders do. It keeps every candidate, since their orders differ."""

    def __init__(self, workspace: Workspace, extensions: Sequence[str]) -> None:
        self._workspace = workspace
        self._files = workspace.files
        configured = [f".{extension.lstrip('.')}" for extension in extensions]
        self._extensions = tuple(dict.fromkeys((*_EXTENSIONS, *configured)))
        self._found: dict[str, tuple[str, ...]] = {}

    def module(self, path: str) -> tuple[str, ...]:
        """What a script loads by this path, which may have gaps."""
        if path not in self._found:
            self._found[path] = ()  # A manifest's `main` may lead back to its own folder.
            if GAP in path:
                self._found[path] = self._gapped(path)
            else:
                self._found[path] = self._exact(path)
        return self._found[path]

    def style(self, path: str) -> tuple[str, ...]:
        """What a style sheet loads by this path. Sass and Less also try partials."""
        partial = child(parent(path), f"_{basename(path)}")
        found: tuple[str, ...] = ()
        for stem in (path, partial, child(path, "index"), child(path, "_index")):
            found += self._with_endings(stem, _STYLE_ENDINGS)
        return found

    def entry_points(self, package: str) -> dict[str, list[str]]:
        """What a manifest's older fields offer, in the form of `exports`."""
        manifest = self._workspace.packages.manifest(package)
        mains = _targets_in(manifest, _MAIN_FIELDS)
        if mains:
            mains.append("./index")
        return {"default": mains, "other": [*_targets_in(manifest, _OTHER_FIELDS), "./index"]}

    def is_output(self, package: str, target: str) -> bool:
        """Whether a target looks built. Even if the tree holds it, a build may replace it."""
        path = join(package, target)
        for options in self._workspace.tsconfigs.governing(package):
            if any(contains(output, path) for output in options.outputs):
                return True
        return _OUTPUT_FOLDER.match(join("", target)) is not None

    def source_of(self, package: str, target: str, *, is_main: bool) -> tuple[str, ...]:
        """The sources that a package's build output is likely made from."""
        stem = _OUTPUT_ENDING.sub("", join("", target))
        paths = self._source_paths(package, stem)
        if target.endswith(".css"):
            found = _find_all(self.style, paths)
        else:
            found = _find_all(self.module, paths)
        if found or not is_main or not self.is_output(package, target):
            return found

        declared = texts(self._workspace.packages.manifest(package).get("source"))
        entries = [join(package, path) for path in (*declared, "src/index", "src/main")]
        return _find_all(self.module, entries)

    def _source_paths(self, package: str, stem: str) -> Iterator[str]:
        yield from self._source_paths_by_tsconfig(package, join(package, stem))
        yield join(package, f"src/{stem}")
        output_folder = _OUTPUT_FOLDER.match(stem)
        while output_folder:
            stem = stem[output_folder.end() :]
            for folder in _SOURCE_FOLDERS:
                yield join(package, f"{folder}/{stem}")
            output_folder = _OUTPUT_FOLDER.match(stem)

    def _source_paths_by_tsconfig(self, package: str, path: str) -> Iterator[str]:
        for options in self._workspace.tsconfigs.governing(package):
            roots = options.sources or [child(package, "src"), package]
            for output in options.outputs:
                if contains(output, path):
                    yield from (join(root, path[len(output) :]) for root in roots)

    def _exact(self, path: str) -> tuple[str, ...]:
        found = self._files.file(path)
        extension = extension_of(path)
        if extension in _TYPESCRIPT_ENDINGS:
            stem = path.removesuffix(f".{extension}")
            found += self._with_endings(stem, _TYPESCRIPT_ENDINGS[extension])
            if found:
                return found
        if path:
            found += self._with_endings(path, self._extensions)
        if self._files.is_folder(path):
            found += self._in_folder(path)
        if not found:
            found = self._with_endings(path, _LAST_RESORT)
        if not found:
            found = self._with_endings(child(path, "index"), _LAST_RESORT)
        return found

    def _in_folder(self, folder: str) -> tuple[str, ...]:
        links, real_folder = self._files.follow(folder)
        found: tuple[str, ...] = ()
        for main in all_targets(self.entry_points(real_folder)):
            if main != "./index":
                found += self.module(join(real_folder, main))
        found += self._with_endings(child(real_folder, "index"), self._extensions)
        if not found:
            return ()
        return (*links, *found)

    def _gapped(self, path: str) -> tuple[str, ...]:
        extension = extension_of(path)
        if extension not in _TYPESCRIPT_ENDINGS:
            return self._files.gapped(path.rstrip(GAP) + GAP)
        stem = path.removesuffix(f".{extension}")
        others = [stem + ending for ending in _TYPESCRIPT_ENDINGS[extension]]
        return _find_all(self._files.gapped, [path, *others])

    def _with_endings(self, stem: str, endings: Sequence[str]) -> tuple[str, ...]:
        files = self._files
        # Unless a linked folder is on the way, a path that is no blob needs no lookup.
        is_behind_a_link = bool(files.tree.links and files.follow(parent(stem))[0])
        found: tuple[str, ...] = ()
        for ending in endings:
            path = stem + ending
            if is_behind_a_link or path in files.blobs:
                found += files.file(path)
        return found


def _find_all(find: Callable[[str], tuple[str, ...]], paths: Iterable[str]) -> tuple[str, ...]:
    found: tuple[str, ...] = ()
    for path in paths:
        found += find(path)
    return found


def _targets_in(manifest: Table, fields: Iterable[str]) -> list[str]:
    targets: list[str] = []
    for field in fields:
        targets.extend(f"./{target}" for target in texts(manifest.get(field)))
    return targets
