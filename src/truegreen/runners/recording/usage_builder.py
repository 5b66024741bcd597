"""A `Usage` while it is being added up."""

from collections import Counter
from functools import lru_cache

from msgspec import Struct

from truegreen.model.checked_types import CheckedTypes
from truegreen.model.packages import ANY_PACKAGE
from truegreen.model.runtimes import Runtime
from truegreen.model.trace import Unwatched
from truegreen.model.usage import Leaves, Usage
from truegreen.syntax.dialects import Dialect, dialect_of

# A set of functions is a number with a bit for each. This one holds them all.
EVERY = -1
# The doubt about a journal that cannot be read to its end.
DAMAGED = "its record is missing or cut short"
# Stands for a journal whose doubts may be about any part of the run.
WHOLE_RUN = ""


class UsageBuilder(Struct):
    """Collects what a test file used. The fields that `Usage` has too mean the same here."""

    # Each module, with the set of its functions that may have run.
    modules: dict[str, int] = {}
    # Each module whose code began to run, with the loader that compiled it.
    started: set[tuple[str, str]] = set()
    exposed: set[str] = set()
    read: set[str] = set()
    probed: set[str] = set()
    # What Python's import system looked for.
    sought: set[str] = set()
    listed: set[str] = set()
    # What a type checker read and listed, and what the probe could tell of its program.
    checked: set[str] = set()
    scanned: set[str] = set()
    types: CheckedTypes | None = None
    lent: set[str] = set()
    packages: set[str] = set()
    # Each module with a package that it imports, which counts only if that module was used.
    imports: set[tuple[str, str]] = set()
    written: set[str] = set()
    visited: set[str] = set()
    leaves: Leaves | None = None
    follows: dict[str, Leaves] = {}
    # The modules that were offered to plugins which truegreen does not know, and the files that
    # such a plugin changed, supplied, or found an import for. The root stands for any file.
    passed_plugins: set[str] = set()
    handled_by_plugins: set[str] = set()
    plugins_idle: bool = False
    # The interpreters that wrote the journals.
    runtimes: set[Runtime] = set()
    # Reasons to think that this is not all. Any one makes the usage opaque.
    doubts: set[str] = set()
    # Those of them that are about code which learns of a file only by opening it.
    mild_doubts: set[str] = set()
    # Some of them, each with a journal that was begun before it arose, or with `WHOLE_RUN`.
    origins: set[tuple[str, str]] = set()
    # Some doubt is about files beyond the tree.
    escapes: bool = False
    # Modules that came from the user's working tree in place of the snapshot.
    strays: set[str] = set()

    def add(self, other: "UsageBuilder") -> None:
        """Take in all that `other` holds."""
        for path, functions in other.modules.items():
            self.modules[path] = self.modules.get(path, 0) | functions
        self.started |= other.started
        self.exposed |= other.exposed
        self.read |= other.read
        self.probed |= other.probed
        self.sought |= other.sought
        self.listed |= other.listed
        self.checked |= other.checked
        self.scanned |= other.scanned
        self.types = self.types or other.types
        self.lent |= other.lent
        self.packages |= other.packages
        self.imports |= other.imports
        self.written |= other.written
        self.visited |= other.visited
        self.follows |= other.follows
        self.passed_plugins |= other.passed_plugins
        self.handled_by_plugins |= other.handled_by_plugins
        self.runtimes |= other.runtimes
        self.doubts |= other.doubts
        self.mild_doubts |= other.mild_doubts
        self.origins |= other.origins
        self.escapes |= other.escapes
        self.strays |= other.strays
        if other.leaves is not None:
            self.add_leaves(other.leaves)

    def add_leaves(self, leaves: Leaves) -> None:
        """Note that the file leaves state behind. Two different ways add up to "all"."""
        if self.leaves in (None, leaves):
            self.leaves = leaves
        else:
            self.leaves = "all"

    def unwatched(self) -> Unwatched:
        """What its doubts add up to. One of unknown origin may be about any part of the run."""
        journals = frozenset(journal for _, journal in self.origins)
        placed = {doubt for doubt, _ in self.origins}
        if WHOLE_RUN in journals or DAMAGED in self.doubts or self.doubts - placed:
            journals = frozenset()
        is_mild = bool(self.doubts) and self.doubts <= self.mild_doubts
        return Unwatched(after=journals, may_measure=not is_mild, escapes=self.escapes)

    def has_style_sheet(self) -> bool:
        """Whether it used a style sheet, or a component, which may hold one."""
        paths = (*self.modules, *self.read, *self.lent)
        return any(dialect_of(path) in (Dialect.STYLE, Dialect.COMPONENT) for path in paths)

    def python_modules(self) -> list[str]:
        """Those of its modules that are Python."""
        return [path for path in self.modules if path.endswith(".py")]

    def data_files(self) -> set[str]:
        """The files that were read, and not loaded as code."""
        return self.read - self.modules.keys()

    def build(self) -> Usage:
        """The usage, with everything in a fixed order."""
        modules = {path: indexes_of(self.modules[path]) for path in sorted(self.modules)}
        only_probed = (self.probed | self.sought) - self.read - self.modules.keys()
        loaders = self._loaders_by_module()
        usual = _commonest(loaders)
        unusual = {path: tuple(names) for path, names in loaders.items() if names != [usual]}
        return Usage(
            modules=modules,
            loader=usual,
            other_loaders=unusual,
            exposed=tuple(sorted(self.exposed)),
            read=tuple(sorted(self.read)),
            probed=tuple(sorted(only_probed)),
            listed=tuple(sorted(self.listed)),
            lent=tuple(sorted(self.lent)),
            packages=self._known_packages(),
            written=tuple(sorted(self.written)),
            visited=tuple(sorted(self.visited)),
            leaves=self.leaves,
            follows=dict(sorted(self.follows.items())),
            types=self.types,
            plugins_idle=self.plugins_idle,
            opaque=min(self.doubts, default=None),
        )

    def _known_packages(self) -> tuple[str, ...] | None:
        if self.doubts or ANY_PACKAGE in self.packages:
            return None
        used = self.modules.keys() | self.read | self.lent
        imported = {package for module, package in self.imports if module in used}
        return tuple(sorted(self.packages | imported))

    def _loaders_by_module(self) -> dict[str, list[str]]:
        # So only a witness that the plugins also leave alone can vouch for such a test.
        ending = ""
        if self.plugins_idle:
            ending = "-idle"
        loaders: dict[str, list[str]] = {path: [] for path in sorted(self.modules)}
        for path, loader in sorted(self.started):
            if path in loaders:
                loaders[path].append(loader + ending)
        return loaders


def _commonest(loaders: dict[str, list[str]]) -> str:
    counts: Counter[str] = Counter()
    for names in loaders.values():
        for name in names:
            counts[name] += 1
    return max(counts, key=counts.__getitem__, default="")


@lru_cache(maxsize=4096)
def indexes_of(functions: int) -> tuple[int, ...] | None:
    """The positions of the bits that are set. None stands for all."""
    if functions == EVERY:
        return None
    bits = reversed(f"{functions:b}")
    return tuple(index for index, bit in enumerate(bits) if bit == "1")
