"""What captures prove of each source file."""

from enum import StrEnum

from msgspec import Struct

from truegreen.model.covered import BlocklessCall, Ratio, Unmapped
from truegreen.model.verdict import Diagnostic


class State(StrEnum):
    PROVEN = "proven"
    # It may have run, but no counter shows it. It earns nothing.
    UNPROVABLE = "unprovable"
    NOT_TAKEN = "not-taken"


class Span(Struct, frozen=True, array_like=True):
    """As istanbul has it: lines from 1, and columns from 0 in UTF-16 units."""

    line: int
    column: int
    end_line: int
    end_column: int


class Item(Struct):
    """A statement, a function, or one arm of a branch."""

    span: Span
    state: State = State.NOT_TAKEN
    # How often it is proven to have run, which is above 0 only when its state is `proven`.
    count: int = 0
    # Bit n is set if the measurement's witness n proved it.
    by: int = 0


class Function(Struct):
    name: str
    item: Item


class Branch(Struct):
    # istanbul's name for it: `if`, `cond-expr`, `binary-expr`, `switch` or `default-arg`. In Python, `arc`.
    kind: str
    span: Span
    arms: list[Item]


class FileCoverage(Struct, kw_only=True):
    """Its lines follow from its statements, as in istanbul: a line counts if a statement that starts on it does."""

    path: str
    blob: str
    statements: list[Item] = []
    functions: list[Function] = []
    branches: list[Branch] = []
    bytes: Ratio = Ratio()


class Witness(Struct, frozen=True):
    layer: str
    test: str


class Measurement(Struct, kw_only=True):
    # Every file of the denominator, by path.
    files: list[FileCoverage]
    witnesses: list[Witness] = []
    calls_without_blocks: list[BlocklessCall] = []
    unmapped: list[Unmapped] = []
    # Captures that are damaged, and sources that cannot be counted.
    faults: list[Diagnostic] = []
    # Functions of which the only records lack blocks.
    without_blocks: list[Diagnostic] = []
