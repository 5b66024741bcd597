"""Follows what a file refers to through imports, re-exports and aliases, to every name that it has."""

from collections.abc import Iterator
from typing import NamedTuple

from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import GLOBAL, OWN, RESULT, UNKNOWN, Origin, Outline, Shape
from truegreen.syntax.terms.term import SUPER, WHOLE_EXPORT

FILE, PACKAGE = "<file>", "<package>"
Path = tuple[str, ...]

_LONGEST = 24
# Modules whose members are also globals, and the global that they lie under.
_ALSO_GLOBAL: dict[str, Path] = {
    "timers": (),
    "timers/promises": (),
    "builtins": (),
    "process": ("process",),
}


class Name(NamedTuple):
    """`path` within a file, a package, the globals or something unknown."""

    where: str
    module: str
    path: Path

    @property
    def plain(self) -> Path:
        """An instance counts as its class."""
        return (
            tuple(step for step in self.path if step != RESULT)
            if RESULT in self.path
            else self.path
        )


class Names:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._linker = sources.imports.linker
        self._names: dict[tuple[str, Origin, bool], tuple[Name, ...]] = {}
        # Each question since the outermost, and whether it is still open. An open one that comes again is a circle.
        self._open: dict[tuple[str, Origin, bool], bool] = {}
        self._is_circular = False
        self._contents: dict[Name, list[Name]] = {}
        self._packages: dict[str, dict[str, tuple[str, ...]]] = {}
        self._modules: dict[tuple[str, str], list[str]] = {}

    def of(self, file: str, origin: Origin, *, certain: bool = False) -> tuple[Name, ...]:
        """With `certain`, a variable that has several values is not followed."""
        key = (file, origin, certain)
        if key in self._names:
            self._is_circular |= self._open.get(key, False)
            return self._names[key]
        is_outermost = not self._open
        self._names[key], self._open[key] = (), True  # Aliases may go round in a circle.
        try:
            found = (
                tuple(dict.fromkeys(self._resolve(file, origin, certain)))
                if len(origin) <= _LONGEST
                else ()
            )
            self._open[key] = False
        finally:
            if is_outermost:  # On a circle, only the outermost has seen all of it.
                for partial in self._open if self._is_circular or self._open[key] else ():
                    del self._names[partial]
                self._open, self._is_circular = {}, False
        self._names[key] = found
        return found

    def inside(self, file: str, path: Path, *, certain: bool = False) -> list[Name]:
        """The names of what a file exports or defines under `path`."""
        return list(self._exported(file, path, certain)) or list(
            self.of(file, (OWN, *path), certain=certain)
        )

    def exported(self, file: str, name: str) -> list[Name]:
        """The names of what a file exports under this one."""
        return list(self._exported(file, (name,), False))

    def exist(self, names: list[Name]) -> bool:
        """Whether the last of the names is defined, or lies within something whose members are not known."""
        return any(name.where != FILE or self._is_defined(name) for name in names)

    def _is_defined(self, name: Name) -> bool:
        outline = self._sources.outlines[name.module]
        for end in range(len(name.path), 0, -1):
            if (label := ".".join(name.path[:end])) in outline.shapes:
                is_alias = any(
                    RESULT not in it and it[0] != UNKNOWN for it in outline.aliases.get(label, ())
                )
                is_followed = is_alias and len(outline.aliases[label]) == 1
                return not is_followed and (
                    end == len(name.path) or outline.shapes[label] is Shape.VALUE
                )
        return not name.path

    def with_contents(self, name: Name) -> list[Name]:
        """The name, and what a module or an object of that name gives to whoever is handed it."""
        if name not in self._contents:
            found, seen = [name], {name}
            for holder in found:
                if holder.where == FILE and RESULT not in holder.path:
                    found += (
                        fresh := [
                            it for it in dict.fromkeys(self._held_by(holder)) if it not in seen
                        ]
                    )
                    seen.update(fresh)
            self._contents[name] = found
        return self._contents[name]

    def _held_by(self, name: Name) -> Iterator[Name]:
        outline, prefix = (
            self._sources.outlines[name.module],
            "".join(f"{step}." for step in name.plain),
        )
        held = [
            it
            for label, origins in outline.aliases.items()
            if label.startswith(prefix)
            for it in origins
        ]
        if not name.path:
            held = [origin for origins in outline.exports.values() for origin in origins] or held
            held += ((star,) for star in outline.stars)
        return (found for origin in held for found in self.of(name.module, origin))

    def _resolve(self, file: str, origin: Origin, certain: bool) -> Iterator[Name]:
        root, path = origin[0], origin[1:]
        if root == OWN:
            yield from self._own(file, path, certain)
        elif root == UNKNOWN:
            yield Name(UNKNOWN, "", path)
        elif root == GLOBAL:
            yield from self._global(file, path, certain)
        elif file.endswith(".py"):
            yield from self._python_module(file, root, path, certain)
        else:
            for package in self._packages_of(file, root):
                yield from _in_package(package, path[1:] if path[:1] == ("default",) else path)
            for module in self._files_of(file, root):
                yield from list(self._exported(module, path, certain)) or [Name(FILE, module, path)]

    def _global(self, file: str, path: Path, certain: bool) -> Iterator[Name]:
        yield Name(GLOBAL, "", path)
        if file.endswith(".py"):
            yield from self._starred(file, path, certain) if path else ()
        elif path[:1] == ("exports",) or path[:2] == ("module", "exports"):
            yield from self._exported(file, path[path.index("exports") + 1 :], certain)
        elif path and self._sources.imports[file].has_auto_imports:
            offers = self._sources.auto_imports.offers(path[0])
            for module, export in offers if len(offers) == 1 or not certain else ():
                yield from self._exported(module, (export, *path[1:]), certain)

    def _own(self, file: str, path: Path, certain: bool) -> Iterator[Name]:
        yield Name(FILE, file, path)
        aliases = self._sources.outlines[file].aliases
        for end in range(1, len(path) + 1):
            origins = aliases.get(".".join(step for step in path[:end] if step != RESULT), ())
            for origin in (
                origins if path[end - 1] != RESULT and (len(origins) == 1 or not certain) else ()
            ):
                yield from self.of(file, origin + path[end:], certain=certain)
        yield from self._inherited(file, path, certain)

    def _inherited(self, file: str, path: Path, certain: bool) -> Iterator[Name]:
        """What a class takes from its bases. Only `super` is certain, since a pattern may name the heir's alone."""
        outline = self._sources.outlines[file]
        for end in range(1, len(path)) if outline.bases and len(path) < _LONGEST else ():
            label, member = ".".join(step for step in path[:end] if step != RESULT), path[end]
            if member == SUPER:
                rest = path[end + 1 :]
            elif certain or member == RESULT or f"{label}.{member}" in outline.shapes:
                continue
            else:
                rest = path[end:]
            for base in outline.bases.get(label, ()):
                yield from self.of(file, base + rest, certain=certain)

    def _exported(self, file: str, path: Path, certain: bool) -> Iterator[Name]:
        """Yields nothing if the file has no such export."""
        outline = self._sources.outlines[file]
        if not path:
            yield Name(FILE, file, ())
        if file.endswith(".py"):
            origins = [(OWN, *path)] if path and path[0] in outline.shapes else []
        else:
            origins = list(_export_origins(outline, path))
            origins = (
                [it for it in origins if it == (OWN, *path)] if certain and origins[1:] else origins
            )
        found = [name for origin in origins for name in self.of(file, origin, certain=certain)]
        if path and path[0] not in (outline.shapes if file.endswith(".py") else outline.exports):
            found += self._starred(file, path, certain)
        yield from (Name(FILE, file, path), *found) if found else ()

    def _starred(self, file: str, path: Path, certain: bool) -> Iterator[Name]:
        stars = self._sources.outlines[file].stars
        self._sources.outlines.load(
            module for star in stars for module in self._files_of(file, star)
        )
        for star in stars:
            modules = self._files_of(file, star)
            if not modules or any(self._may_export(module, path[0]) for module in modules):
                names = self.of(file, (star, *path), certain=certain)
                yield from names if len(names) > 1 or not modules else ()

    def _may_export(self, file: str, name: str) -> bool:
        outline = self._sources.outlines[file]
        return (
            name in outline.exports
            or name in outline.shapes
            or bool(outline.stars)
            or "=" in outline.exports
        )

    def _python_module(self, file: str, module: str, path: Path, certain: bool) -> Iterator[Name]:
        """Each step may be a submodule, or something that the module before it defines."""
        if not module.startswith("."):
            top, *rest = module.split(".")
            yield from _in_package(top, (*rest, *path))
        for taken in range(len(path) + 1):
            for found in self._files_of(file, module):
                yield from self._exported(found, path[taken:], certain)
            if taken == len(path) or not path[taken].isidentifier():
                break
            module += path[taken] if module.endswith(".") else f".{path[taken]}"

    def _files_of(self, file: str, specifier: str) -> list[str]:
        if (file, specifier) not in self._modules:
            found = self._linker.module(specifier, file)
            self._modules[file, specifier] = list(filter(self._sources.has_outline, found))
        return self._modules[file, specifier]

    def _packages_of(self, file: str, specifier: str) -> tuple[str, ...]:
        if file not in self._packages:
            self._packages[file] = {
                link.specifier: link.packages for link in self._sources.imports[file].links
            }
        return self._packages[file].get(
            specifier, () if specifier.startswith(".") else (specifier,)
        )


def _in_package(package: str, path: Path) -> Iterator[Name]:
    yield Name(PACKAGE, package, path)
    if package in _ALSO_GLOBAL:
        yield Name(GLOBAL, "", _ALSO_GLOBAL[package] + path)


def _export_origins(outline: Outline, path: Path) -> Iterator[Origin]:
    """To an ES module, all of a CommonJS module is also its default export."""
    exports = outline.exports
    if path and path[0] in exports:
        yield from (origin + path[1:] for origin in exports[path[0]])
    elif path[:1] == ("default",):
        yield from _export_origins(outline, path[1:])
    else:
        yield from (origin + path for origin in exports.get(WHOLE_EXPORT, ()))
