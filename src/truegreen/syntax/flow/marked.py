"""A script with marks, as plain data. Offsets count UTF-16 units.

A *mark* is code that does nothing, and for which V8 keeps a counter where it would have none.
"""

from msgspec import Struct

# Every mark tests this name. Each realm has it, no compiler takes it for a constant, and hardly any
# program speaks of it. One that does gets no marks.
MARK_NAME = "EvalError"


class Insertion(Struct, array_like=True, frozen=True):
    """Some text that marking has put into a script."""

    # Where it stands in the marked script.
    start: int
    end: int
    # Where it was put into the original.
    at: int
    # If it tests `MARK_NAME`: the offset of that name, and the node of the original's flow that is
    # reached as often as that test.
    name_at: int | None = None
    node: int | None = None


class MarkedScript(Struct, array_like=True, frozen=True):
    """It has the same lines as the original. With no insertions, it is the original."""

    text: str
    insertions: list[Insertion] = []
