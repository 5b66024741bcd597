"""Follows what a file refers to through imports, re-exports and aliases, to each of its names."""

from collections.abc import Iterator
from typing import NamedTuple

from truegreen.graph.code.auto_imports import AutoImports
from truegreen.graph.code.files import SourceFiles
from truegreen.graph.code.parsed import Outlines
from truegreen.syntax.outline.facts import GLOBAL, OWN, RESULT, UNKNOWN, Origin, Outline, Shape
from truegreen.syntax.terms.term import SUPER, WHOLE_EXPORT

# Where a name may lie, besides `GLOBAL` and `UNKNOWN`.
FILE = "<file>"
PACKAGE = "<package>"
# The members that lead from a module to something within it.
Steps = tuple[str, ...]

_LONGEST_ORIGIN = 24
# Modules whose members are also globals, and the global that they lie under.
_ALSO_GLOBAL: dict[str, Steps] = {
    "timers": (),
    "timers/promises": (),
    "builtins": (),
    "process": ("process",),
}
# A file, an origin in it, and whether only certain answers are wanted.
_Query = tuple[str, Origin, bool]


class Name(NamedTuple):
    """One name that something goes by: `path` within a file, a package or the globals."""

    where: str
    module: str
    path: Steps

    @property
    def plain_path(self) -> Steps:
        """The path without its calls, so that an instance counts as its class."""
        return without_calls(self.path)


def without_calls(path: Steps) -> Steps:
    """The steps that take a member."""
    if RESULT not in path:
        return path
    return tuple(step for step in path if step != RESULT)


class Names:
    """Resolves names across the files of a tree.

    An answer holds every name that something may have. With `certain`, it holds only those that
    it must have: a variable with several values, for one, is not followed.
    """

    def __init__(self, files: SourceFiles, outlines: Outlines, auto_imports: AutoImports) -> None:
        self._files = files
        self._outlines = outlines
        self._auto_imports = auto_imports
        self._answers: dict[_Query, tuple[Name, ...]] = {}
        # Each query since the outermost began, and whether it is still being answered.
        self._in_progress: dict[_Query, bool] = {}
        self._met_cycle = False
        self._contents: dict[Name, list[Name]] = {}
        self._packages: dict[str, dict[str, tuple[str, ...]]] = {}
        self._modules: dict[tuple[str, str], list[str]] = {}

    def of(self, file: str, origin: Origin, *, certain: bool = False) -> tuple[Name, ...]:
        """The names of what an origin in this file refers to."""
        query = (file, origin, certain)
        if query in self._answers:
            self._met_cycle |= self._in_progress.get(query, False)
            return self._answers[query]

        is_outermost = not self._in_progress
        names: tuple[Name, ...] = ()
        self._answers[query] = names  # Aliases may form a cycle.
        self._in_progress[query] = True
        try:
            if len(origin) <= _LONGEST_ORIGIN:
                names = tuple(dict.fromkeys(self._resolve(file, origin, certain)))
            self._in_progress[query] = False
        finally:
            if is_outermost:
                self._drop_partial_answers(query)
        self._answers[query] = names
        return names

    def inside(self, file: str, path: Steps, *, certain: bool = False) -> list[Name]:
        """The names of what a file exports under `path`, or else defines."""
        if exported := self._exported(file, path, certain):
            return exported
        return list(self.of(file, (OWN, *path), certain=certain))

    def exported(self, file: str, name: str) -> list[Name]:
        """The names of what a file exports under this one."""
        return self._exported(file, (name,), certain=False)

    def exist(self, names: list[Name]) -> bool:
        """Whether one of them is defined, or lies within something whose members are not known."""
        return any(name.where != FILE or self._is_defined(name) for name in names)

    def with_contents(self, name: Name) -> list[Name]:
        """The name, and all that can be taken from a module or an object of that name."""
        if name not in self._contents:
            self._contents[name] = self._find_contents(name)
        return self._contents[name]

    def _drop_partial_answers(self, outermost: _Query) -> None:
        """On a cycle, only the outermost query has seen all of it. After an error, none has."""
        has_failed = self._in_progress[outermost]
        if self._met_cycle or has_failed:
            for query in self._in_progress:
                del self._answers[query]
        self._in_progress = {}
        self._met_cycle = False

    def _is_defined(self, name: Name) -> bool:
        outline = self._outlines[name.module]
        for end in range(len(name.path), 0, -1):
            label = ".".join(name.path[:end])
            if label not in outline.shapes:
                continue
            if _is_plain_alias(outline, label):
                return False  # What it stands for decides.
            return end == len(name.path) or outline.shapes[label] is Shape.VALUE
        return not name.path

    def _find_contents(self, name: Name) -> list[Name]:
        contents = [name]
        seen = {name}
        for holder in contents:
            if holder.where != FILE or RESULT in holder.path:
                continue
            for held in self._held_by(holder):
                if held not in seen:
                    seen.add(held)
                    contents.append(held)
        return contents

    def _held_by(self, holder: Name) -> Iterator[Name]:
        outline = self._outlines[holder.module]
        if holder.path:
            origins = _aliases_under(outline, ".".join(holder.path) + ".")
        else:
            origins = _module_contents(outline)
        for origin in origins:
            yield from self.of(holder.module, origin)

    def _resolve(self, file: str, origin: Origin, certain: bool) -> Iterator[Name]:
        root = origin[0]
        path = origin[1:]
        if root == OWN:
            return self._own(file, path, certain)
        if root == UNKNOWN:
            return iter([Name(UNKNOWN, "", path)])
        if root == GLOBAL:
            return self._global(file, path, certain)
        if file.endswith(".py"):
            return self._in_python_module(file, root, path, certain)
        return self._in_script_module(file, root, path, certain)

    def _own(self, file: str, path: Steps, certain: bool) -> Iterator[Name]:
        yield Name(FILE, file, path)
        outline = self._outlines[file]
        for end, step in enumerate(path, 1):
            if step == RESULT:
                continue
            aliases = outline.aliases.get(".".join(without_calls(path[:end])), ())
            if certain and len(aliases) > 1:
                continue
            for alias in aliases:
                yield from self.of(file, alias + path[end:], certain=certain)
        if outline.bases and len(path) < _LONGEST_ORIGIN:
            yield from self._inherited(file, path, certain)

    def _inherited(self, file: str, path: Steps, certain: bool) -> Iterator[Name]:
        """Only `super` is certain, since a pattern may be meant for the subclass alone."""
        outline = self._outlines[file]
        for end in range(1, len(path)):
            label = ".".join(without_calls(path[:end]))
            member = path[end]
            if member == SUPER:
                rest = path[end + 1 :]
            elif certain or member == RESULT or f"{label}.{member}" in outline.shapes:
                continue
            else:
                rest = path[end:]
            for base in outline.bases.get(label, ()):
                yield from self.of(file, base + rest, certain=certain)

    def _global(self, file: str, path: Steps, certain: bool) -> Iterator[Name]:
        yield Name(GLOBAL, "", path)
        if not path:
            return
        if file.endswith(".py"):
            yield from self._through_stars(file, path, certain)
        elif path[0] == "exports":
            yield from self._exported(file, path[1:], certain)
        elif path[:2] == ("module", "exports"):
            yield from self._exported(file, path[2:], certain)
        elif self._files.imports[file].has_auto_imports:
            yield from self._auto_imported(path, certain)

    def _auto_imported(self, path: Steps, certain: bool) -> Iterator[Name]:
        candidates = self._auto_imports.candidates(path[0])
        if certain and len(candidates) > 1:
            return
        for export in candidates:
            yield from self._exported(export.file, (export.name, *path[1:]), certain)

    def _in_script_module(
        self, file: str, specifier: str, path: Steps, certain: bool
    ) -> Iterator[Name]:
        for package in self._packages_of(file, specifier):
            yield from _in_package(package, without_default(path))
        for module in self._files_of(file, specifier):
            if exported := self._exported(module, path, certain):
                yield from exported
            else:
                yield Name(FILE, module, path)

    def _in_python_module(
        self, file: str, module: str, path: Steps, certain: bool
    ) -> Iterator[Name]:
        """Each step may be a submodule, or something that the module before it defines."""
        if not module.startswith("."):
            top, *below = module.split(".")
            yield from _in_package(top, (*below, *path))
        while True:
            for found in self._files_of(file, module):
                yield from self._exported(found, path, certain)
            if not path or not path[0].isidentifier():
                return
            module = submodule(module, path[0])
            path = path[1:]

    def _exported(self, file: str, path: Steps, certain: bool) -> list[Name]:
        """Empty if the file has no such export."""
        outline = self._outlines[file]
        if file.endswith(".py"):
            is_own = bool(path) and path[0] in outline.shapes
            origins = []
            if is_own:
                origins = [(OWN, *path)]
        else:
            is_own = bool(path) and path[0] in outline.exports
            origins = _export_origins(outline, path)
            if certain and len(origins) > 1:
                origins = [origin for origin in origins if origin == (OWN, *path)]

        names: list[Name] = []
        for origin in origins:
            names.extend(self.of(file, origin, certain=certain))
        if path and not is_own:
            names.extend(self._through_stars(file, path, certain))
        if path and not names:
            return []
        return [Name(FILE, file, path), *names]

    def _through_stars(self, file: str, path: Steps, certain: bool) -> Iterator[Name]:
        """What `export *` or `import *` gives the file under this path."""
        stars = self._outlines[file].stars
        starred: list[str] = []
        for star in stars:
            starred.extend(self._files_of(file, star))
        self._outlines.load(starred)

        for star in stars:
            modules = self._files_of(file, star)
            if not modules:  # A package may export anything.
                yield from self.of(file, (star, *path), certain=certain)
            elif any(_may_export(self._outlines[module], path[0]) for module in modules):
                names = self.of(file, (star, *path), certain=certain)
                if len(names) > 1:  # Even an export that is missing has one name.
                    yield from names

    def _files_of(self, file: str, specifier: str) -> list[str]:
        if (file, specifier) not in self._modules:
            found = self._files.imports.linker.module(specifier, file)
            self._modules[file, specifier] = list(filter(self._files.has_outline, found))
        return self._modules[file, specifier]

    def _packages_of(self, file: str, specifier: str) -> tuple[str, ...]:
        if file not in self._packages:
            edges = self._files.imports[file].edges
            self._packages[file] = {edge.specifier: edge.packages for edge in edges}
        if specifier in self._packages[file]:
            return self._packages[file][specifier]
        if specifier.startswith("."):
            return ()
        return (specifier,)


def submodule(module: str, name: str) -> str:
    """The Python module `name` within `module`, which may be only dots."""
    if module.endswith("."):
        return module + name
    return f"{module}.{name}"


def without_default(path: Steps) -> Steps:
    """A package's default export is taken to be the package itself."""
    if path[:1] == ("default",):
        return path[1:]
    return path


def _in_package(package: str, path: Steps) -> Iterator[Name]:
    yield Name(PACKAGE, package, path)
    if package in _ALSO_GLOBAL:
        yield Name(GLOBAL, "", _ALSO_GLOBAL[package] + path)


def _export_origins(outline: Outline, path: Steps) -> list[Origin]:
    """To an ES module, all of a CommonJS module is also its default export."""
    if path and path[0] in outline.exports:
        return [origin + path[1:] for origin in outline.exports[path[0]]]
    if path[:1] == ("default",):
        return _export_origins(outline, path[1:])
    return [origin + path for origin in outline.exports.get(WHOLE_EXPORT, ())]


def _may_export(outline: Outline, name: str) -> bool:
    if name in outline.exports or name in outline.shapes:
        return True
    return bool(outline.stars) or WHOLE_EXPORT in outline.exports


def _is_plain_alias(outline: Outline, label: str) -> bool:
    """Whether a label is nothing but another name for one known thing."""
    aliases = outline.aliases.get(label, ())
    if len(aliases) != 1:
        return False
    return RESULT not in aliases[0] and aliases[0][0] != UNKNOWN


def _aliases_under(outline: Outline, prefix: str) -> list[Origin]:
    origins: list[Origin] = []
    for label, aliases in outline.aliases.items():
        if label.startswith(prefix):
            origins.extend(aliases)
    return origins


def _module_contents(outline: Outline) -> list[Origin]:
    """A module that has no exports, as in Python, offers all that it names."""
    origins: list[Origin] = []
    for exported in outline.exports.values():
        origins.extend(exported)
    if not origins:
        origins = _aliases_under(outline, "")
    origins.extend((star,) for star in outline.stars)
    return origins
