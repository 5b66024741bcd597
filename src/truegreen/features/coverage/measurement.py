"""What captures prove of each source file, in a form that is the same for every language."""

from enum import StrEnum

from msgspec import Struct

from truegreen.model.covered import BlocklessCall, Ratio, Unmapped
from truegreen.model.verdict import Diagnostic


class State(StrEnum):
    """What is known of whether some code ran."""

    PROVEN = "proven"
    # It may have run, but no counter shows it. It earns nothing.
    UNPROVABLE = "unprovable"
    NOT_TAKEN = "not-taken"


class Span(Struct, frozen=True, array_like=True):
    """A range as istanbul has it: lines from 1, and columns from 0 in UTF-16 units."""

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
    """A function, which counts as run once its body has begun."""

    name: str
    item: Item


class Branch(Struct):
    """A choice. Each of its arms counts on its own."""

    # istanbul's name for it: `if`, `cond-expr`, `binary-expr`, `switch` or `default-arg`. In
    # Python, `arc`.
    kind: str
    span: Span
    arms: list[Item]


class FileCoverage(Struct, kw_only=True):
    """One source. As in istanbul, a line counts if a statement that starts on it does."""

    path: str
    blob: str
    statements: list[Item] = []
    functions: list[Function] = []
    branches: list[Branch] = []
    bytes: Ratio = Ratio()
    # On how many lines the project's own exclusions have taken something out.
    excluded_lines: int = 0

    def arms(self) -> list[Item]:
        """The arms of all branches."""
        arms = []
        for branch in self.branches:
            arms += branch.arms
        return arms

    def items(self) -> list[Item]:
        """All that is counted: the statements, the functions and the arms."""
        functions = [function.item for function in self.functions]
        return [*self.statements, *functions, *self.arms()]


class Witness(Struct, frozen=True):
    """A test file in one layer, which a report names as having proved an item."""

    layer: str
    test: str


class Measurement(Struct, kw_only=True):
    """All that some layers of captures prove, and what in them could not be used."""

    # Every file that is counted, in the order of their paths.
    files: list[FileCoverage]
    witnesses: list[Witness] = []
    calls_without_blocks: list[BlocklessCall] = []
    unmapped: list[Unmapped] = []
    # Captures that are damaged, and sources that cannot be counted.
    faults: list[Diagnostic] = []
    # By path, why some script that seems to hold a source is no evidence for it.
    left_out: dict[str, str] = {}
    # Functions of which the only records lack blocks.
    without_blocks: list[Diagnostic] = []


class NoReport(Exception):
    """The code that ran cannot be tied to today's sources, so any figure would mislead."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__("; ".join(diagnostic.message for diagnostic in diagnostics))
        self.diagnostics = diagnostics
