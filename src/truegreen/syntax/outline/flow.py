"""What a condition proves, and how statements end."""

from collections.abc import Iterator

from truegreen.syntax.outline.facts import (
    FAILING,
    GLOBAL,
    OWN,
    UNKNOWN,
    After,
    Condition,
    End,
    Ending,
    Origin,
    spelling,
)
from truegreen.syntax.outline.meaning import Meaning
from truegreen.syntax.terms.term import Kind, Term, dotted

_EXITS = {"process.exit", "Deno.exit", "sys.exit", "os._exit", "exit", "quit"}
_RAISED_EXITS = {*_EXITS, "SystemExit"}
_FALSE = ("false", "0", "null")
_LEAVING = (Kind.RETURN, Kind.THROW, Kind.JUMP)
_GROUPS = (Kind.SEQUENCE, Kind.BLOCK)
_ESCAPES = (End.SUCCEEDS, End.QUITS, End.RETURNS, End.JUMPS)
_MAIN_TESTS = ("__name__", "require.main", ".main")
_DEEPEST = 8


def is_main_test(condition: Term) -> bool:
    return any(dotted(term) in _MAIN_TESTS for term in (condition, *condition.parts))


class Flow:
    def __init__(self, meaning: Meaning) -> None:
        self._meaning = meaning
        self._ends: dict[Term, End | None] = {}

    def truth(self, condition: Term) -> bool | None:
        """The value of a condition that is written as a literal."""
        if condition.kind is Kind.NOT and (inner := self.truth(condition.parts[0])) is not None:
            return not inner
        return condition.text not in _FALSE if condition.kind is Kind.LITERAL else None

    def proved(
        self, term: Term, holds: bool, is_awaited: bool = False, depth: int = 0
    ) -> Iterator[Condition]:
        """What is known once `term` has turned out to be true, or false."""
        kind, parts = term.kind, term.parts
        if kind is Kind.NOT or kind is Kind.AWAIT:
            yield from self.proved(parts[0], holds != (kind is Kind.NOT), kind is Kind.AWAIT, depth)
        elif kind is Kind.BINARY:
            for operand, truth in _implied(term, holds):
                yield from self.proved(operand, truth, False, depth)
        elif (
            kind is Kind.CALL
            and len(parts) == 2
            and spelling(self._callee(term)) in ("Boolean", "bool")
        ):
            yield from self.proved(parts[1], holds, False, depth)
        elif kind is Kind.NAME or kind is Kind.MEMBER or kind is Kind.CALL:
            variable = self._meaning.scopes.variables.get(term)
            value = variable.only_value if variable else None
            if value and depth < _DEEPEST:
                yield from self.proved(value, holds, is_awaited, depth + 1)
            if variable and variable.is_top_level:
                yield Condition((OWN, variable.label), holds, is_awaited)
            elif variable is None and (origin := self._meaning.only_origin(term))[0] != UNKNOWN:
                yield Condition(origin, holds, is_awaited)

    def leaves(self, statement: Term) -> bool:
        """Whether what follows this statement never runs."""
        if statement.kind in _GROUPS:
            return any(map(self.leaves, statement.parts))
        if statement.kind is Kind.CHOICE:
            return all(map(self.leaves, statement.parts[1:]))
        return statement.kind in _LEAVING or self.exit(statement) is not None

    def ending(self, body: Term, after: After = After.FAILURE) -> Ending:
        """Only what certainly happens counts: a branch that may return or exit with 0 settles it the other way."""
        calls: list[Origin] = []
        end, statements = End.GOES_ON, _in_order(body)
        for statement in statements:
            if call := _call_in(statement):
                calls += (
                    [callee] if (callee := self._callee(call))[0] not in (GLOBAL, UNKNOWN) else []
                )
            if statement.kind is Kind.ASSIGN and self._sets_status(statement):
                end = End.MARKS if self._is_failure(statement.parts[1]) else End.GOES_ON
            elif (found := self._end_of(statement)) is not None:
                may_succeed = found is End.RETURNS and End.SUCCEEDS in map(self._end_of, statements)
                return Ending(end.then(End.SUCCEEDS if may_succeed else found), tuple(calls), after)
        return Ending(end, tuple(calls), after)

    def may_fail(self, function: Term) -> bool:
        """Whether it throws, rejects or exits anywhere."""
        return any(
            term.kind is Kind.THROW or term.text == "reject" or self.exit(term) is not None
            for term in function.walk()
        )

    def is_about_being_run(self, condition: Term) -> bool:
        """Whether it asks if the file is the program, also by comparing it with `process.argv[1]`."""
        terms = (part for term in condition.walk() for part in self._meaning.constant(term).walk())
        return any(is_main_test(term) or dotted(term) == "process.argv.1" for term in terms)

    def handler(self, callback: Term, after: After = After.FAILURE) -> Ending:
        if self._rejects(callback):
            return Ending(End.RAISES, (), after)
        return Ending(End.GOES_ON, (self._meaning.only_origin(callback),), after)

    def exit(self, call: Term, is_raised: bool = False) -> End | None:
        if call.kind is not Kind.CALL or spelling(self._callee(call)) not in (
            _RAISED_EXITS if is_raised else _EXITS
        ):
            return None
        return (
            End.QUITS
            if not call.parts[1:]
            else End.EXITS
            if self._is_failure(call.parts[1])
            else End.SUCCEEDS
        )

    def _end_of(self, statement: Term) -> End | None:
        """Remembered, since each branch is asked twice, which would double with each `else if`."""
        if statement not in self._ends:
            self._ends[statement] = self._find_end(statement)
        return self._ends[statement]

    def _find_end(self, statement: Term) -> End | None:
        call = _call_in(statement)
        kind, parts = statement.kind, statement.parts
        if call and (end := self.exit(call, kind is Kind.THROW)) is not None:
            return end
        if call and self._rejects(call.parts[0]):
            return End.RAISES
        if kind is Kind.THROW:
            return End.SUCCEEDS if parts and dotted(parts[0]) == "SystemExit" else End.RAISES
        if kind in _LEAVING:
            rejects = call and dotted(call.parts[0]) == "Promise.reject"
            return End.JUMPS if kind is Kind.JUMP else End.RAISES if rejects else End.RETURNS
        if (
            kind is Kind.CHOICE
            and (ends := {self.ending(branch).end for branch in parts[1:]}) <= FAILING
        ):
            return max(ends)
        inner = set(map(self._end_of, _ways_out(statement)))
        return next((end for end in _ESCAPES if end in inner), None)

    def _rejects(self, function: Term) -> bool:
        """Whether this is the `reject` that a new promise is given."""
        value = self._meaning.constant(function) if function.kind is Kind.NAME else function
        return (
            value.kind is Kind.PARAMETER and value.text == "1" and function.text.startswith("rej")
        )

    def _sets_status(self, assignment: Term) -> bool:
        return spelling(self._meaning.only_origin(assignment.parts[0])) in (
            "process.exitCode",
            "Deno.exitCode",
        )

    def _is_failure(self, status: Term) -> bool:
        """Python exits with 1 when it is given a message."""
        status = self._meaning.constant(status)
        if status.kind is Kind.BINARY and status.text in ("||", "-"):
            return self._is_failure(status.parts[1])
        if status.kind is Kind.CHOICE:
            return all(map(self._is_failure, status.parts[1:]))
        return (
            status.kind in (Kind.LITERAL, Kind.STRING, Kind.TEMPLATE) and status.text not in _FALSE
        )

    def _callee(self, call: Term) -> Origin:
        return self._meaning.only_origin(call.parts[0])


def _implied(operation: Term, holds: bool) -> Iterator[tuple[Term, bool]]:
    if operation.text == ("&&" if holds else "||"):
        yield from ((operand, holds) for operand in operation.parts)
    elif operation.text in ("==", "!="):
        is_equal = holds == (operation.text == "==")
        for operand, other in (operation.parts, operation.parts[::-1]):
            if other.kind is Kind.LITERAL and other.text in ("true", "false"):
                yield operand, is_equal == (other.text == "true")


def _in_order(body: Term) -> Iterator[Term]:
    if body.kind in _GROUPS:
        for part in body.parts:
            yield from _in_order(part)
    else:
        yield body


def _ways_out(term: Term, kinds: tuple[Kind, ...] = (*_LEAVING, Kind.CALL)) -> Iterator[Term]:
    """What may leave from within a branch, a loop, a `try` or an expression. A loop keeps its own jumps."""
    kinds = (Kind.RETURN, Kind.THROW, Kind.CALL) if term.kind is Kind.LOOP else kinds
    for part in term.parts if term.kind is not Kind.FUNCTION else ():
        yield from [part] if part.kind in kinds else _ways_out(part, kinds)


def _call_in(statement: Term) -> Term | None:
    while statement.kind in (Kind.RETURN, Kind.THROW, Kind.AWAIT) and statement.parts:
        statement = statement.parts[0]
    return statement if statement.kind is Kind.CALL else None
