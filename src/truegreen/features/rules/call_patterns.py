"""Patterns for functions and values: `setInterval`, `*.schedule`, `lib/db.ts#Db.connect`."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from fnmatch import fnmatchcase

from truegreen.config.faults import nearest
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.module_patterns import ModulePattern, files_of_module
from truegreen.graph.code.files import is_code
from truegreen.graph.code.names import FILE, PACKAGE, Name, Steps, without_calls, without_default
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import COMPUTED, GLOBAL, OWN, RESULT, UNKNOWN, Origin, Shape
from truegreen.syntax.outline.globals import JAVASCRIPT_GLOBALS

# The methods of a function that call it.
_FORWARDING = ("call", "apply")
_MOST_SUGGESTIONS = 200


class _Question(Enum):
    MAY_PASS_ON = auto()
    MAY_CALL = auto()
    CERTAINLY_CALLS = auto()


class CallPattern:
    """A function as a rule names it. One that should be in the tree and is not is a doubt."""

    def __init__(self, text: str, sources: Sources, evidence: Evidence) -> None:
        self.text = text
        self._sources = sources
        module, _, dotted = text.rpartition("#")
        path = tuple(dotted.split("."))
        self._in_package = without_default(path)
        # The whole pattern as one dotted name, which is how Python or a global would spell it.
        self._dotted = path
        self._module: ModulePattern | None = None
        # For `*.schedule`, the steps after the star.
        self._on_anything: Steps = ()
        if module:
            self._module = ModulePattern(module, sources, evidence)
            self._dotted = (*module.split("."), *path)
        elif path[0] == "*":
            self._on_anything = path[1:]

        # The last two steps, if it names a method of something that can be passed to a function.
        self.owner = ""
        self.method = ""
        if len(path) > 1 and "*" not in dotted:
            self.owner, self.method = path[-2:]

        # The names that it has in the tree's files, and those that it has by re-export elsewhere.
        self._in_files: dict[str, list[Steps]] = {}
        self._elsewhere: list[Name] = []
        # What kinds of thing it names in the tree.
        self.shapes: set[Shape] = set()
        self._locate(path, evidence)

    @property
    def packages(self) -> tuple[str, ...]:
        """What it may name outside the tree."""
        if self._module:
            return (self._module.package,)
        if len(self._dotted) > 1 and not self._on_anything:
            return self._dotted[:1]
        return ()

    def may_be_called(self, file: str, origins: Iterable[Origin]) -> bool:
        """Whether a call of one of these origins may call this."""
        return any(self._matches(file, origin, _Question.MAY_CALL) for origin in origins)

    def may_be_passed_on(self, file: str, origins: Iterable[Origin]) -> bool:
        """Whether one of these origins, as a value, may be this."""
        return any(self._matches(file, origin, _Question.MAY_PASS_ON) for origin in origins)

    def is_certainly(self, file: str, origin: Origin) -> bool:
        """Whether a call of this origin can call nothing but this."""
        if origin[-1] in _FORWARDING and self._dotted[-1] not in _FORWARDING:
            origin = origin[:-1]
        return self._matches(file, origin, _Question.CERTAINLY_CALLS)

    def lies_in(self, file: str, module: Name) -> bool:
        """Whether whoever is given the module can take this from it."""
        if self._on_anything:
            return False
        for name in self._sources.names.with_contents(module):
            for pattern, path in self._comparisons(name, file):
                if all(map(fnmatchcase, path, pattern)):
                    return True
        return False

    def _matches(self, file: str, origin: Origin, question: _Question) -> bool:
        names = self._sources.names.of(file, origin, certain=question is _Question.CERTAINLY_CALLS)
        if self._on_anything:
            if question is _Question.MAY_PASS_ON:
                return False
            return any(self._is_the_method(name, origin) for name in names)
        if origin[0] == OWN and self._dotted[-1] == "*" and file in self._in_files:
            return False  # `FILE#*` is about those who use the file.
        for name in names:
            for pattern, path in self._comparisons(name, file):
                if _fits(pattern, path, question, is_global=name.where == GLOBAL):
                    return True
        return False

    def _is_the_method(self, name: Name, origin: Origin) -> bool:
        if _ends_with(name, self._on_anything, origin):
            return True
        return any(_ends_with(name, (*self._on_anything, way), origin) for way in _FORWARDING)

    def _comparisons(self, name: Name, file: str) -> Iterator[tuple[Steps, Steps]]:
        """Each form of the pattern that applies where the name lies, and the path to compare."""
        where, module, path = name
        if where == FILE:
            for pattern in self._in_files.get(module, ()):
                yield pattern, path
            return
        for other in self._elsewhere:
            if other.where == where and other.module == module:
                yield other.path, path
        if where == GLOBAL:
            if not self._module:
                yield self._dotted, path
            elif self._may_be_auto_imported(file):
                yield self._in_package, path
        elif where == PACKAGE:
            if self._module and not file.endswith(".py"):
                if self._module.matches_package(file, [module]):
                    yield self._in_package, path
            elif len(self._dotted) > 1:
                yield self._dotted, (module, *path)

    def _may_be_auto_imported(self, file: str) -> bool:
        """Whether a free name in this file may stand for the package's export of that name."""
        if self._in_files or not self._in_package:
            return False
        export = self._in_package[0]
        if "*" in export or export in JAVASCRIPT_GLOBALS:
            return False
        return self._sources.imports[file].has_auto_imports

    def _locate(self, path: Steps, evidence: Evidence) -> None:
        """Find the files that the pattern points into. In Python, its first steps may name one."""
        if self._module:
            self._locate_in(self._module.files, path, evidence)
            return
        if self._on_anything:
            return
        for end in range(len(path) - 1, 0, -1):
            module = ".".join(path[:end])
            if is_code(module):
                continue
            if files := files_of_module(module, self._sources):
                self._locate_in(set(files), path[end:], evidence)
                return

    def _locate_in(self, files: Iterable[str], path: Steps, evidence: Evidence) -> None:
        sources = self._sources
        modules = sorted(filter(sources.has_outline, files))
        if any("*" in step for step in path):
            self._in_files = {module: [path] for module in modules}
            return
        sources.outlines.load(modules)
        for module in modules:
            names = sources.names.inside(module, path, certain=True)
            names = [name for name in names if RESULT not in name.path]
            if sources.names.exist(names):
                for name in names:
                    self._add_name(name)
        if modules and not self._in_files:
            self._doubt_gone(modules, ".".join(path), evidence)

    def _add_name(self, name: Name) -> None:
        if name.where == FILE:
            self._in_files.setdefault(name.module, []).append(name.path)
            shapes = self._sources.outlines[name.module].shapes
            self.shapes.add(shapes.get(".".join(name.path), Shape.VALUE))
        elif name.where != UNKNOWN:
            self._elsewhere.append(name)

    def _doubt_gone(self, modules: list[str], dotted: str, evidence: Evidence) -> None:
        defined = []
        for module in modules:
            for label in self._sources.outlines[module].shapes:
                name = label.lstrip("%=.")
                if name and "@" not in name:
                    defined.append(name)
        hint = nearest(dotted, defined[:_MOST_SUGGESTIONS])
        evidence.doubt("rule-name-gone", f"{self.text!r}: there is no {dotted} there", hint)


def packages_of(patterns: Iterable[CallPattern]) -> tuple[str, ...]:
    """What these patterns may name outside the tree."""
    packages: tuple[str, ...] = ()
    for pattern in patterns:
        packages += pattern.packages
    return packages


def _ends_with(name: Name, ending: Steps, origin: Origin) -> bool:
    """A bare name is no method, unless it is taken from a module."""
    tail = name.path[-len(ending) :]
    if len(tail) != len(ending) or not all(map(fnmatchcase, tail, ending)):
        return False
    if len(name.path) > len(ending):
        return True
    return name.where in (UNKNOWN, PACKAGE) or origin[0] not in (OWN, GLOBAL)


def _fits(pattern: Steps, path: Steps, question: _Question, *, is_global: bool) -> bool:
    """Whether a path matches a pattern, in which a final `*` stands for all below."""
    if RESULT in path and (path[-1] == RESULT or question is _Question.MAY_PASS_ON):
        return False
    members = without_calls(path)
    is_open_ended = pattern[-1:] == ("*",)
    if is_open_ended:
        pattern = pattern[:-1]
    if len(members) < len(pattern):
        return False

    may_call = question is _Question.MAY_CALL
    if len(members) > len(pattern) and not is_open_ended:
        # A call of one of its members, such as `f.call()`, may call it.
        is_call_of_member = may_call and RESULT not in path[: len(pattern) + 1]
        if not is_call_of_member:
            return False
    computed_matches = may_call and not is_global
    for step, wanted in zip(members, pattern, strict=False):
        if step == COMPUTED and computed_matches:
            continue
        if not fnmatchcase(step, wanted):
            return False
    return True
