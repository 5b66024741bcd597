"""The flow of one script, as plain data. Offsets count UTF-16 units, as V8's do.

A node stands for the number of times that control reached some point. Steps say how those numbers
must relate.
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

# One of the three kinds above, then its nodes, padded with `DEAD`. A bundle has millions of these.
Step = tuple[int, int, int, int]
ScopeKind = Literal["top", "function", "fields", "statics"]

# The `guard` of a statement that lies in no arm.
UNGUARDED: Final = -1


class Site(Struct, array_like=True, gc=False):
    """A range of the text, and the node that says how often it was reached."""

    start: int
    end: int
    node: int

    def contains(self, offset: int) -> bool:
        """Whether the offset lies in the range, whose end is left out."""
        return self.start <= offset < self.end


class Statement(Site):
    """What istanbul counts as a statement, which includes initialisers and bodies of arrows."""

    kind: str
    # The end of its text before any statement or branch that it holds.
    head: int
    scope: int
    # The start of the innermost arm of its own function that holds it, or `UNGUARDED`.
    guard: int


class Scope(Site):
    """Code that V8 reports as one function. Its `node` is the start of its body."""

    kind: ScopeKind
    name: str
    # The offset of its body.
    body: int
    # The node of the count that V8 gives for the function as a whole.
    entry: int
    # Whether istanbul counts it as a function.
    counted: bool = False
    # In rising order, the offsets at which a block counter can be read, and the node of each.
    offsets: list[int] = []
    counters: list[int] = []


class Branch(Struct, array_like=True, gc=False):
    """A branch as istanbul reports it, with istanbul's name for its kind."""

    kind: str
    start: int
    end: int
    arms: list[Site]


class CaseShape(Struct, array_like=True, gc=False):
    """What a compiler must keep of a `case`, for its count to mean the same as the source's."""

    has_statements: bool
    is_fallen_into: bool


class Fork(Struct, array_like=True, gc=False):
    """A test and what it chooses between, which is what a compiler keeps of a branch.

    An outcome that has no code of its own has an empty range. In a `switch`, an arm's range is its
    label.
    """

    kind: Literal["if", "ternary", "logical", "switch"]
    start: int
    scope: int
    test: Site
    arms: list[Site]
    # One for each arm of a `switch`.
    cases: list[CaseShape] = []


class Flow(Struct, array_like=True):
    """All that measuring needs to know of a script's syntax."""

    # How many there are, with `DEAD`.
    nodes: int = 1
    steps: list[Step] = []
    # The top level is the first.
    scopes: list[Scope] = []
    statements: list[Statement] = []
    branches: list[Branch] = []
    forks: list[Fork] = []
    # Where the parser could not read the code.
    errors: list[int] = []
