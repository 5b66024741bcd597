"""The terms. Imports no parser."""

from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

# Part of the cache keys of terms and of outlines. Raise it whenever the same text would give others.
TERMS_FORMAT = 9
# The name of `this` and `self`, and the export that `module.exports = …` makes.
THIS, WHOLE_EXPORT = "%this", "="
# The text of the unknown value that `delete` and `del` assign.
DELETED = "%deleted"
# The member of `this` that `super` stands for.
SUPER = "%super"
# The texts of unknown values: a `yield`, one case of a `switch` or a `match`, and a loop's item.
YIELD, CASE, ITEM = "%yield", "%case", "%item"
# The texts of a class's pair that is evaluated for each instance, and of a sequence of decorators and their definition.
FIELD, DECORATING = "%field", "%decorating"


class Kind(IntEnum):
    """Each comment gives the meaning of a term's `text`, and then of its `parts`."""

    OTHER = 0  # Anything else: its parts are evaluated, and its value is unknown.
    NAME = 1
    STRING = 2
    KEY = 3  # A property's name, written bare.
    LITERAL = 4  # A number, `true`, `false` or `null`, as JSON.
    TEMPLATE = 5  # ; pieces
    MEMBER = 6  # ; object, key
    CALL = 7  # ; callee, arguments. A keyword argument is a pair.
    AWAIT = 8
    NOT = 9
    TEST = 10  # ; what is only looked at, as by `typeof`
    BINARY = 11  # operator; left, right
    CHOICE = 12  # ; condition, then, otherwise. Both `if` and the conditional expression.
    LIST = 13
    OBJECT = 14  # ; pairs and spreads
    PAIR = 15  # ; key, value
    SPREAD = 16
    # Any of "async", "hoisted", "decorated", "getter" and "eager", whose defaults are evaluated outside it.
    FUNCTION = 17  # ; parameters and what their decorators and annotations call (a sequence), body
    CLASS = 18  # name; bases (a list), then pairs and statements
    SEQUENCE = 19  # ; statements
    BLOCK = 20  # ; statements, in a scope of their own
    LET = 21  # name, bound in the block; value, if any
    VAR = 22  # name, bound in the function; value, if any
    ASSIGN = 23  # "+" for `+=`, "?" for any other update; target, value
    MODULE = 24  # specifier
    EXPORT = 25  # name, or "*" for all of a module; value
    RETURN = 26
    THROW = 27
    JUMP = 28  # `break`, `continue`
    TRY = 29  # ; body, what runs if it didn't fail, what runs at last, handlers
    WITH = 30  # ; managers (a sequence), body
    LOOP = 31  # ; parts that may run any number of times, in a scope of their own
    PARAMETER = 32  # Its position; the default, if any. The value of a parameter's variable.
    TYPE = 33  # name; the fields of an interface or the members of a union


class Term(Struct, array_like=True, eq=False, gc=False):
    kind: Kind
    line: int
    text: str = ""
    parts: "list[Term]" = []

    def walk(self) -> "Iterator[Term]":
        """This term and all within it."""
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending.extend(reversed(term.parts))


class Program(Struct, array_like=True):
    """`problem` says why some of the file is missing from `body`. It follows the file's path."""

    body: Term
    problem: str | None = None
    problem_line: int = 0


def member(owner: Term, key: str, line: int = 0) -> Term:
    return Term(
        Kind.MEMBER, line or owner.line, "", [owner, Term(Kind.KEY, line or owner.line, key)]
    )


def dotted(term: Term) -> str:
    """`a.b.c` for a name and its members. What is not a name is left empty."""
    if term.kind is Kind.MEMBER:
        return f"{dotted(term.parts[0])}.{term.parts[1].text}"
    return term.text if term.kind is Kind.NAME else ""
