"""The outline of one file: what rules need to know of it, in a form that can be cached.

Imports no parser.
"""

from enum import IntEnum

from msgspec import Struct

# What an expression refers to: a root, then the steps taken from it. The root is the specifier of
# a module, or one of `GLOBAL`, `OWN` and `UNKNOWN`. `fs.readFile` is ("node:fs", "readFile").
Origin = tuple[str, ...]
GLOBAL = "<global>"
# Something that the file defines.
OWN = "<own>"
UNKNOWN = "<unknown>"
# The step that a call takes.
RESULT = "()"
# The step to a member whose name is computed.
COMPUTED = "<computed>"

# The events whose listeners hear of failures that nothing else catches.
CATCH_ALLS = ("unhandledRejection", "uncaughtException")

# A definition in the file, by its dotted path. One without a name starts with "@", and a local
# variable has "@" and a number after its name.
Label = str
TOP_LEVEL = ""

# The choices that lead to some code within its function: the number of each, and whether its
# condition held.
Branches = tuple[tuple[int, bool], ...]
# A string in parts: texts, and the imported constants between them.
Pieces = tuple[str | Origin, ...]


def is_imported(origin: Origin) -> bool:
    """Whether the origin starts at another module."""
    return origin[0] not in (GLOBAL, OWN, UNKNOWN)


def before_step(origin: Origin, step: str) -> Origin:
    """The origin up to where it first takes this step, or all of it if it never does."""
    if step in origin:
        return origin[: origin.index(step)]
    return origin


def spelling(origin: Origin) -> str:
    """The dotted name of a global, or of something in a module of the standard library."""
    steps = list(origin[1:])
    if origin[0] != GLOBAL:
        steps.insert(0, origin[0].removeprefix("node:"))
    return ".".join(step for step in steps if step != "default")


class Use(IntEnum):
    """What the code does with a value."""

    INSPECTED = 0  # Tested, or given another name that is followed.
    CALLED = 1
    HANDED = 2  # An argument of a call, which will probably call it.
    STORED = 3  # Passed on in any other way.


class Wait(IntEnum):
    """What the code does with a value that may be a promise."""

    NONE = 0
    AWAITED = 1
    RETURNED = 2


class End(IntEnum):
    """How some statements finish."""

    GOES_ON = 0
    SUCCEEDS = 1  # Exits with a status that may be 0.
    EXITS = 2  # Exits with a status that is not 0.
    SETS_STATUS = 3  # Sets a status that is not 0, and goes on.
    RAISES = 4
    QUITS = 5  # Exits with the status that has been set.
    RETURNS = 6
    JUMPS = 7

    def then(self, later: "End") -> "End":
        """How these statements finish together with later ones."""
        if self is End.GOES_ON:
            return later
        if self is not End.SETS_STATUS:
            return self
        if later is End.QUITS:
            return End.EXITS
        if later in (End.GOES_ON, End.RETURNS, End.JUMPS):
            return self
        return later


FAILING = frozenset({End.EXITS, End.SETS_STATUS, End.RAISES})


class After(IntEnum):
    """When statements run: as a `catch` does, as a `finally`, or as a `.then`."""

    FAILURE = 0
    EITHER = 1
    SUCCESS = 2


class Shape(IntEnum):
    """What kind of thing a label names."""

    VALUE = 0  # Anything whose members are not all known.
    FUNCTION = 1
    ASYNC = 2
    CLOSED = 3  # A class or an object, all of whose members are known.


class Ending(Struct, frozen=True, array_like=True, gc=False):
    """How some statements end, unless one of the `calls` that they always make ends them first."""

    end: End
    calls: tuple[Origin, ...] = ()
    after: After = After.FAILURE


class Condition(Struct, frozen=True, array_like=True, gc=False):
    """Something that is known to be true, or known to be false."""

    origin: Origin
    holds: bool
    is_awaited: bool


class Context(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Where in its function some code stands."""

    function: Label = TOP_LEVEL
    conditions: tuple[Condition, ...] = ()
    # The calls and `with` blocks around it, innermost first.
    wrappers: tuple[Origin, ...] = ()
    # What runs once it has failed or not, innermost first. One `try` may have several handlers.
    handlers: tuple[tuple[Ending, ...], ...] = ()
    # Only declarations and imports come before it in its function, or after it.
    is_first: bool = False
    is_last: bool = False
    is_dead: bool = False
    # It runs only if the file is the program, and not when it is imported.
    is_main_only: bool = False
    # Left out are the choices whose other side leaves the function, and those that ask whether the
    # file is the program.
    branches: Branches = ()


class Site(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One place where something is used."""

    line: int
    # An index into the outline's `contexts`.
    context: int
    use: Use = Use.INSPECTED
    wait: Wait = Wait.NONE


class Reference(Struct, array_like=True, gc=False):
    """The sites of an expression that refers to one of `origins`."""

    origins: tuple[Origin, ...]
    sites: list[Site]


class Function(Struct, array_like=True):
    """What a caller needs to know of a function."""

    # An index into `contexts`. A hoisted function exists before any condition is tested.
    defined_in: int
    ending: Ending
    # Something that we cannot follow may call it.
    is_decorated: bool
    # Where it, or a function within it, runs what it was given: it calls, awaits or hands on a
    # parameter, or yields.
    argument_uses: list[Site] = []
    decorators: tuple[Origin, ...] = ()
    # It handles a failure of one of those uses, and somewhere throws or exits.
    may_fail: bool = False
    is_async: bool = False
    is_generator: bool = False
    is_redefined: bool = False


class Outline(Struct, array_like=True):
    """What a file defines, calls, names and spells."""

    contexts: list[Context] = []
    references: list[Reference] = []
    # Free names, imported names, properties and keys that are looked up.
    names: dict[str, list[Site]] = {}
    # Literals, the pieces of templates, and what constants fold to.
    strings: dict[str, list[Site]] = {}
    # The strings that are put together with something imported.
    joined_strings: list[tuple[Pieces, Site]] = []
    # What each top-level constant spells.
    texts: dict[Label, Pieces] = {}
    # By specifier.
    imports: dict[str, list[Site]] = {}
    functions: dict[Label, Function] = {}
    shapes: dict[Label, Shape] = {}
    # What else a label stands for.
    aliases: dict[Label, tuple[Origin, ...]] = {}
    classes: list[Label] = []
    # What each class inherits from.
    bases: dict[Label, tuple[Origin, ...]] = {}
    exports: dict[str, tuple[Origin, ...]] = {}
    # The modules all of whose exports are this one's too.
    stars: list[str] = []
    # The listeners for failures that nothing else catches.
    catch_alls: list[Ending] = []
    # As for `Program`.
    problem: str | None = None
    problem_line: int = 0
