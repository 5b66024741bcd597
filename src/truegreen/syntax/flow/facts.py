"""The flow of one script, as plain data. Offsets count UTF-16 units, as V8's do.

A node stands for the number of times that control reached some point. Steps say how those numbers must relate.
"""

from typing import Final, Literal

from msgspec import Struct

# The node of code that cannot be reached.
DEAD: Final = 0
# The second node is reached at most as often as the first.
AT_MOST: Final = 0
# The first node is reached as often as the second and the third together.
SUM: Final = 1
# The second node is reached only if the first is, though perhaps more often.
ONLY_IF: Final = 2

Step = tuple[int, int, int, int]
ScopeKind = Literal["top", "function", "fields", "statics"]


class Site(Struct, array_like=True, gc=False):
    start: int
    end: int
    node: int


class Statement(Site):
    kind: str
    # The end of its text before any statement or branch that it holds.
    head: int
    scope: int
    # The start of the innermost arm of its own function that holds it, or -1.
    guard: int


class Scope(Site):
    """Code that V8 reports as one function. `node` is the start of its body, and `entry` the count that V8 gives."""

    kind: ScopeKind
    name: str
    body: int
    entry: int
    # Whether istanbul counts it as a function.
    counted: bool = False
    # In rising order, the offsets at which a block counter can be read, and the node that each counts.
    offsets: list[int] = []
    counters: list[int] = []


class Branch(Struct, array_like=True, gc=False):
    kind: str
    start: int
    end: int
    arms: list[Site]


class Fork(Struct, array_like=True, gc=False):
    """A test and what it chooses between, which is what a compiler keeps of a branch.

    An outcome that has no code of its own has an empty range. For a `switch`, an arm's range is its label, and
    `cases` says of each arm whether it has statements, and whether the one before can fall into it.
    """

    kind: Literal["if", "ternary", "logical", "switch"]
    start: int
    scope: int
    test: Site
    arms: list[Site]
    cases: list[tuple[bool, bool]] = []


class Flow(Struct, array_like=True):
    nodes: int = 1
    steps: list[Step] = []
    # The top level is the first.
    scopes: list[Scope] = []
    statements: list[Statement] = []
    branches: list[Branch] = []
    forks: list[Fork] = []
    # Where the parser could not read the code.
    errors: list[int] = []
