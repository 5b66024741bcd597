"""Finds the files that a path may load: by extension, as a folder, or as the source of a build output."""

import re
from collections.abc import Iterator, Sequence

from truegreen.graph.javascript.documents import texts
from truegreen.graph.javascript.mappings import all_targets
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import join
from truegreen.model.paths import basename, child, contains, parent
from truegreen.syntax.dialects import extension_of
from truegreen.syntax.facts import GAP

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".d.ts")
_LAST_RESORT = (".vue", ".svelte", ".node")
_STYLE_EXTENSIONS = (".css", ".scss", ".sass", ".less", ".styl", ".pcss", ".import.scss")
_SOURCES = {
    "js": (".ts", ".tsx", ".jsx", ".d.ts"),
    "jsx": (".tsx", ".ts", ".d.ts"),
    "mjs": (".mts", ".d.mts"),
    "cjs": (".cts", ".d.cts"),
    **{typed: (f".d.{typed}",) for typed in ("ts", "mts", "cts")},
}
_MAIN_FIELDS = ("main", "module")
_OTHER_FIELDS = ("browser", "source", "svelte", "jsnext:main", "style", "sass", "types", "typings")
_OUTPUT_FOLDERS = re.compile(
    r"(?:(?:dist|lib|build|out|output|esm?|cjs|mjs|umd|es\d+|types|dts|commonjs)(?:[-_.]\w+)?/)"
)
_OUTPUT_ENDING = re.compile(r"(?:\.(?:d|esm?|cjs|umd|min|modern|module))*\.(?:[cm]?[jt]s|css)$")


def is_declaration(path: str) -> bool:
    return path.endswith((".d.ts", ".d.mts", ".d.cts"))


class Probe:
    """Returns every candidate, since runners disagree on which comes first."""

    def __init__(self, workspace: Workspace, extensions: Sequence[str]) -> None:
        self._workspace = workspace
        self._files = workspace.files
        self._extensions = tuple(
            dict.fromkeys((*_EXTENSIONS, *(f".{e.lstrip('.')}" for e in extensions)))
        )
        self._found: dict[str, tuple[str, ...]] = {}

    def module(self, path: str) -> tuple[str, ...]:
        if path not in self._found:
            self._found[path] = ()  # A manifest's `main` may lead back to its own folder.
            self._found[path] = self._gapped(path) if GAP in path else self._exact(path)
        return self._found[path]

    def style(self, path: str) -> tuple[str, ...]:
        """Sass and Less also try partials, and their own extensions."""
        stems = (
            path,
            child(parent(path), f"_{basename(path)}"),
            child(path, "index"),
            child(path, "_index"),
        )
        return tuple(node for stem in stems for node in self._with(stem, ("", *_STYLE_EXTENSIONS)))

    def entry_points(self, package: str) -> dict[str, list[str]]:
        """What a manifest's older fields offer, in the form of `exports`."""
        manifest = self._workspace.packages.manifest(package)
        mains, others = (
            [f"./{target}" for field in fields for target in texts(manifest.get(field))]
            for fields in (_MAIN_FIELDS, _OTHER_FIELDS)
        )
        return {"default": [*mains, "./index"] if mains else [], "other": [*others, "./index"]}

    def is_output(self, package: str, target: str) -> bool:
        """Whether a target looks built. Even if the tree holds it, a build may replace it."""
        path, configs = join(package, target), self._workspace.tsconfigs.governing(package)
        is_emitted = any(
            contains(output, path) for options in configs for output in options.outputs
        )
        return is_emitted or _OUTPUT_FOLDERS.match(join("", target)) is not None

    def source_of(self, package: str, target: str, *, is_main: bool) -> tuple[str, ...]:
        """The sources that a package's build output is likely made from."""
        stem = _OUTPUT_ENDING.sub("", join("", target))
        is_style = target.endswith(".css")
        find = self.style if is_style else self.module
        found = tuple(node for path in self._source_paths(package, stem) for node in find(path))
        if is_main and not found and self.is_output(package, target):
            declared = texts(self._workspace.packages.manifest(package).get("source"))
            paths = (join(package, path) for path in (*declared, "src/index", "src/main"))
            found = tuple(node for path in paths for node in self.module(path))
        return found

    def _source_paths(self, package: str, stem: str) -> Iterator[str]:
        path = join(package, stem)
        for options in self._workspace.tsconfigs.governing(package):
            for output in (output for output in options.outputs if contains(output, path)):
                roots = options.sources or [child(package, "src"), package]
                yield from (join(root, path[len(output) :]) for root in roots)
        yield join(package, f"src/{stem}")
        while found := _OUTPUT_FOLDERS.match(stem):
            stem = stem[found.end() :]
            yield from (
                join(package, f"{root}/{stem}") for root in ("src", "source", "src/lib", "lib", ".")
            )

    def _exact(self, path: str) -> tuple[str, ...]:
        extension = extension_of(path)
        found = self._files.file(path)
        if extension in _SOURCES:
            found += self._with(path.removesuffix(f".{extension}"), _SOURCES[extension])
        if not found or extension not in _SOURCES:
            found += self._with(path, self._extensions) if path else ()
            found += self._in_folder(path) if self._files.is_folder(path) else ()
        return (
            found
            or self._with(path, _LAST_RESORT)
            or self._with(child(path, "index"), _LAST_RESORT)
        )

    def _in_folder(self, folder: str) -> tuple[str, ...]:
        links, real = self._files.follow(folder)
        mains = (main for main in all_targets(self.entry_points(real)) if main != "./index")
        found = tuple(node for main in mains for node in self.module(join(real, main)))
        found += self._with(child(real, "index"), self._extensions)
        return (*links, *found) if found else ()

    def _gapped(self, path: str) -> tuple[str, ...]:
        extension = extension_of(path)
        if extension in _SOURCES:
            stem = path.removesuffix(f".{extension}")
            patterns = [path, *(stem + ending for ending in _SOURCES[extension])]
        else:
            patterns = [path.rstrip(GAP) + GAP]
        return tuple(node for pattern in patterns for node in self._files.gapped(pattern))

    def _with(self, stem: str, endings: Sequence[str]) -> tuple[str, ...]:
        files = self._files
        if files.tree.links and files.follow(parent(stem))[0]:
            return tuple(node for ending in endings for node in files.file(stem + ending))
        present = [path for ending in endings if (path := stem + ending) in files.blobs]
        return tuple(node for path in present for node in files.file(path))
