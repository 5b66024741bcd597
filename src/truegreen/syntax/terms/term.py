"""Terms: the small syntax tree to which each language is lowered. Imports no parser."""

from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

# Texts with a special meaning. Those that start with "%" cannot clash with a name in the source.

# The name of `this` and `self`.
THIS = "%this"
# The member of `this` that `super` stands for.
SUPER = "%super"
# The name of the export that `module.exports = …` makes.
WHOLE_EXPORT = "="
# The name of the export that passes on all of another module.
STAR_EXPORT = "*"

# Of an `ASSIGN`: `+=`, and any other update whose result is not worked out.
APPEND = "+"
UNKNOWN_UPDATE = "?"

# Of an `OTHER`: what `delete` and `del` assign, a `yield`, one case of a `switch` or a `match`,
# and a loop's item.
DELETED = "%deleted"
YIELD = "%yield"
CASE = "%case"
ITEM = "%item"

# Of a class's `PAIR`: it is evaluated for each instance.
FIELD = "%field"

# Of a `SEQUENCE`: decorators and their definition, an import statement, and a handler that catches
# only KeyboardInterrupt.
DECORATING = "%decorating"
IMPORTING = "import"
ON_INTERRUPT = "interrupt"

# The flags of a `FUNCTION`. A class's list of bases may be `DECORATED` too.
ASYNC = "async"
HOISTED = "hoisted"
DECORATED = "decorated"
GETTER = "getter"
# The defaults of its parameters are evaluated outside it, as in Python.
EAGER_DEFAULTS = "eager"


class Kind(IntEnum):
    """What a term is. Each comment gives the meaning of its `text` and its `parts`."""

    OTHER = 0  # Anything else: its parts are evaluated, and its value is unknown.
    NAME = 1
    STRING = 2
    KEY = 3  # A property's name, written bare.
    LITERAL = 4  # text: a number, `true`, `false` or `null`, as JSON
    TEMPLATE = 5  # parts: the pieces
    MEMBER = 6  # parts: object, key
    CALL = 7  # parts: callee, arguments. A keyword argument is a pair.
    AWAIT = 8
    NOT = 9
    TEST = 10  # parts: what is only looked at, as by `typeof`
    BINARY = 11  # text: operator; parts: left, right
    CHOICE = 12  # parts: condition, then, otherwise. Both `if` and the conditional expression.
    LIST = 13
    OBJECT = 14  # parts: pairs and spreads
    PAIR = 15  # parts: key, value
    SPREAD = 16
    # text: flags; parts: a sequence of the parameters and of what their decorators and annotations
    # call, then the body
    FUNCTION = 17
    CLASS = 18  # text: name; parts: a list of the bases, then pairs and statements
    SEQUENCE = 19  # parts: statements
    BLOCK = 20  # parts: statements, in a scope of their own
    LET = 21  # text: a name that is bound in the block; parts: its value, if any
    VAR = 22  # text: a name that is bound in the function; parts: its value, if any
    ASSIGN = 23  # text: empty, `APPEND` or `UNKNOWN_UPDATE`; parts: target, value
    MODULE = 24  # text: specifier
    EXPORT = 25  # text: name; parts: value
    RETURN = 26
    THROW = 27
    JUMP = 28  # `break` or `continue`
    TRY = 29  # parts: body, `else`, `finally`, handlers
    WITH = 30  # parts: a sequence of the managers, then the body
    LOOP = 31  # parts: what may run any number of times, in a scope of its own
    PARAMETER = 32  # The value of a parameter's variable. text: position; parts: default, if any
    TYPE = 33  # text: name; parts: the fields of an interface, or the members of a union


DECLARATIONS = (Kind.LET, Kind.VAR)
STATEMENT_GROUPS = (Kind.SEQUENCE, Kind.BLOCK)


class Term(Struct, array_like=True, eq=False, gc=False):
    """One node of the tree. Terms are compared by identity, so they can be the keys of tables."""

    kind: Kind
    line: int
    text: str = ""
    parts: "list[Term]" = []

    def walk(self) -> "Iterator[Term]":
        """This term and all within it, in the order of the source."""
        pending = [self]
        while pending:
            term = pending.pop()
            yield term
            pending.extend(reversed(term.parts))

    def find_all(self, *kinds: Kind) -> "list[Term]":
        """The terms of these kinds among this one and all within it."""
        return [term for term in self.walk() if term.kind in kinds]


class Program(Struct, array_like=True):
    """A whole file as terms."""

    body: Term
    # Why some of the file is missing from `body`, worded to follow the file's path.
    problem: str | None = None
    problem_line: int = 0


def member(owner: Term, key: str, line: int = 0) -> Term:
    """The term for `owner.key`. It is on the owner's line unless another is given."""
    line = line or owner.line
    return Term(Kind.MEMBER, line, "", [owner, Term(Kind.KEY, line, key)])


def dotted(term: Term) -> str:
    """`a.b.c` for a name and its members. What is not a name is left empty."""
    if term.kind is Kind.MEMBER:
        owner, key = term.parts
        return f"{dotted(owner)}.{key.text}"
    if term.kind is Kind.NAME:
        return term.text
    return ""


def is_operator(term: Term, *operators: str) -> bool:
    """Whether this is a binary operation with one of these operators."""
    return term.kind is Kind.BINARY and term.text in operators


def is_call_of(term: Term, *names: str) -> bool:
    """Whether this is a call whose callee is written as one of these dotted names."""
    return term.kind is Kind.CALL and dotted(term.parts[0]) in names


def statements(term: Term) -> Iterator[Term]:
    """The statements that make up a term, with sequences and blocks flattened."""
    if term.kind not in STATEMENT_GROUPS:
        yield term
        return
    for part in term.parts:
        yield from statements(part)
