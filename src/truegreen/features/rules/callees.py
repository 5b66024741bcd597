"""Patterns for functions and values: `setInterval`, `*.schedule`, `node-cron#*`, `lib/db.ts#Db.connect`."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from truegreen.config.faults import nearest
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.modules import ModulePattern
from truegreen.graph.code.names import FILE, PACKAGE, Name, Path
from truegreen.graph.code.sources import Sources, is_code
from truegreen.syntax.outline.facts import COMPUTED, GLOBAL, OWN, RESULT, UNKNOWN, Origin, Shape
from truegreen.syntax.outline.globals import JAVASCRIPT_GLOBALS

_FORWARDING = ("call", "apply")


class Callee:
    """One that names something in the tree which is not there makes the rule incomplete."""

    def __init__(self, text: str, sources: Sources, evidence: Evidence) -> None:
        self.text = text
        self._sources = sources
        module, _, dotted = text.rpartition("#")
        path = tuple(dotted.split("."))
        self._module = ModulePattern(module, sources, evidence) if module else None
        self._on_anything = path[1:] if not module and path[0] == "*" and path[1:] else None
        self._in_package = path[1:] if path[0] == "default" else path
        # As Python would spell it, or as a global.
        self._spelled = (*module.split("."), *path) if module else path
        # The last two steps, if it names a method of something that can be handed to a function.
        self.owner, self.method = path[-2:] if path[1:] and "*" not in dotted else ("", "")
        self._in_files: dict[str, list[Path]] = {}
        self._elsewhere: list[Name] = []
        self.shapes: set[Shape] = set()
        self._find(*self._place(path), evidence)

    @property
    def packages(self) -> tuple[str, ...]:
        """What it may name outside the tree."""
        if self._module:
            return (self._module.package,)
        return self._spelled[:1] if self._spelled[1:] and not self._on_anything else ()

    def may_be(self, file: str, origins: Iterable[Origin], *, is_called: bool) -> bool:
        """Whether calling one of the origins, or passing it on, may call this."""
        return any(self._matches(file, origin, is_called, False) for origin in origins)

    def lies_in(self, file: str, module: Name) -> bool:
        """Whether whoever is handed the module can take this from it."""
        names = () if self._on_anything else self._sources.names.with_contents(module)
        return any(
            all(map(fnmatchcase, path, pattern))
            for name in names
            for pattern, path in self._pairs(name, file)
        )

    def is_surely(self, file: str, origin: Origin) -> bool:
        origin = (
            origin[:-1]
            if origin[-1] in _FORWARDING and self._spelled[-1] not in _FORWARDING
            else origin
        )
        return self._matches(file, origin, True, True)

    def _matches(self, file: str, origin: Origin, is_called: bool, certain: bool) -> bool:
        names = self._sources.names.of(file, origin, certain=certain)
        if self._on_anything:
            endings = (self._on_anything, *((*self._on_anything, way) for way in _FORWARDING))
            return is_called and any(
                _ends_with(name, ending, origin) for name in names for ending in endings
            )
        if origin[0] == OWN and self._spelled[-1] == "*" and file in self._in_files:
            return False  # `FILE#*` is about those who use the file.
        return any(
            _fits(pattern, path, is_called, certain, name.where != GLOBAL)
            for name in names
            for pattern, path in self._pairs(name, file)
        )

    def _pairs(self, name: Name, file: str) -> Iterator[tuple[Path, Path]]:
        """Each pattern that applies where the name lies, with the path to hold against it."""
        where, module, path = name
        if where == FILE:
            yield from ((pattern, path) for pattern in self._in_files.get(module, ()))
            return
        yield from ((other.path, path) for other in self._elsewhere if other[:2] == (where, module))
        if where == GLOBAL and not self._module:
            yield self._spelled, path
        elif where == GLOBAL and self._may_be_auto_imported(file):
            yield self._in_package, path
        elif where == PACKAGE and self._module and not file.endswith(".py"):
            yield from [(self._in_package, path)] if self._module.names(file, [module]) else ()
        elif where == PACKAGE and self._spelled[1:]:
            yield self._spelled, (module, *path)

    def _may_be_auto_imported(self, file: str) -> bool:
        """Whether a free name in this file may stand for the package's export of that name."""
        if self._in_files or not self._in_package or "*" in self._in_package[0]:
            return False
        return (
            self._sources.imports[file].has_auto_imports
            and self._in_package[0] not in JAVASCRIPT_GLOBALS
        )

    def _place(self, path: Path) -> tuple[list[str], Path]:
        """The files that the pattern points into, and its path within them."""
        if self._module:
            return sorted(self._module.files), path
        for end in range(len(path) - 1, 0, -1) if not self._on_anything else ():
            dotted = ".".join(path[:end])
            if not is_code(dotted) and (files := ModulePattern(dotted, self._sources).files):
                return sorted(files), path[end:]
        return [], path

    def _find(self, files: list[str], path: Path, evidence: Evidence) -> None:
        sources = self._sources
        files = list(filter(sources.has_outline, files))
        if any("*" in step for step in path):
            self._in_files = {file: [path] for file in files}
            return
        sources.outlines.load(files)
        for file in files:
            names = [
                name
                for name in sources.names.inside(file, path, certain=True)
                if RESULT not in name.path
            ]
            if sources.names.exist(names):
                self._adopt(names)
        if files and not self._in_files:
            known = [
                label.lstrip("%=.") for file in files for label in sources.outlines[file].shapes
            ]
            hint = nearest(
                ".".join(path), [label for label in known if label and "@" not in label][:200]
            )
            evidence.doubt(
                "rule-name-gone", f"{self.text!r}: there is no {'.'.join(path)} there", hint
            )

    def _adopt(self, names: list[Name]) -> None:
        for name in names:
            if name.where == FILE:
                self._in_files.setdefault(name.module, []).append(name.path)
                self.shapes.add(
                    self._sources.outlines[name.module].shapes.get(".".join(name.path), Shape.VALUE)
                )
            elif name.where != UNKNOWN:
                self._elsewhere.append(name)


def _ends_with(name: Name, ending: Path, origin: Origin) -> bool:
    """A bare name is no method, unless it is taken from a module."""
    has_owner = (
        len(name.path) > len(ending)
        or name.where in (UNKNOWN, PACKAGE)
        or origin[0] not in (OWN, GLOBAL)
    )
    tail = name.path[-len(ending) :]
    return has_owner and len(tail) == len(ending) and all(map(fnmatchcase, tail, ending))


def _fits(pattern: Path, path: Path, is_called: bool, certain: bool, may_be_computed: bool) -> bool:
    """A final `*` stands for all below. A call through something, as in `f.call()`, is a use of it."""
    if RESULT in path and (path[-1] == RESULT or not is_called):
        return False
    plain, is_open = [step for step in path if step != RESULT], pattern[-1:] == ("*",)
    fixed = pattern[:-1] if is_open else pattern
    if len(plain) < len(fixed):
        return False
    is_through = is_called and not certain and RESULT not in path[: len(fixed) + 1]
    if not (is_open or is_through or len(plain) == len(fixed)):
        return False
    computed = COMPUTED if may_be_computed and is_called and not certain else None
    return all(
        step == computed or fnmatchcase(step, wanted)
        for step, wanted in zip(plain, fixed, strict=False)
    )
