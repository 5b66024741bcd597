"""How statements end: by going on, returning, throwing or exiting, and with what status."""

from collections.abc import Iterator

from truegreen.syntax.outline.conditions import FALSE_LITERALS
from truegreen.syntax.outline.facts import (
    FAILING,
    GLOBAL,
    UNKNOWN,
    After,
    End,
    Ending,
    Origin,
    spelling,
)
from truegreen.syntax.outline.resolver import Resolver
from truegreen.syntax.terms.term import (
    STATEMENT_GROUPS,
    Kind,
    Term,
    dotted,
    is_call_of,
    is_operator,
    statements,
)

_EXITS = frozenset({"process.exit", "Deno.exit", "sys.exit", "os._exit", "exit", "quit"})
_RAISED_EXITS = _EXITS | {"SystemExit"}
_EXIT_CODES = ("process.exitCode", "Deno.exitCode")
_LEAVING = (Kind.RETURN, Kind.THROW, Kind.JUMP)
_MAY_LEAVE = (*_LEAVING, Kind.CALL)
# A loop keeps its own jumps.
_MAY_LEAVE_LOOP = (Kind.RETURN, Kind.THROW, Kind.CALL)
# The ends that can lose a failure, the worst first.
_ESCAPES = (End.SUCCEEDS, End.QUITS, End.RETURNS, End.JUMPS)


class Endings:
    """Works out how the statements of one program end."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._ends: dict[Term, End | None] = {}

    def leaves(self, statement: Term) -> bool:
        """Whether what follows this statement never runs."""
        if statement.kind in STATEMENT_GROUPS:
            return any(map(self.leaves, statement.parts))
        if statement.kind is Kind.CHOICE:
            return all(map(self.leaves, statement.parts[1:]))
        return statement.kind in _LEAVING or self.exit(statement) is not None

    def of_body(self, body: Term, after: After = After.FAILURE) -> Ending:
        """How a function or a handler ends.

        It fails only if it certainly does: a branch that may return, or exit with 0, settles it
        the other way.
        """
        calls: list[Origin] = []
        end = End.GOES_ON
        remaining = statements(body)
        for statement in remaining:
            if callee := self._followable_callee(statement):
                calls.append(callee)
            if self._sets_status(statement):
                end = End.GOES_ON
                if self._is_failure(statement.parts[1]):
                    end = End.SETS_STATUS
                continue
            last = self._end_of(statement)
            if last is None:
                continue
            if last is End.RETURNS and End.SUCCEEDS in map(self._end_of, remaining):
                last = End.SUCCEEDS
            return Ending(end.then(last), tuple(calls), after)
        return Ending(end, tuple(calls), after)

    def of_callback(self, callback: Term, after: After = After.FAILURE) -> Ending:
        """How a function ends that is passed as a handler, as to `.catch`."""
        if self._is_reject(callback):
            return Ending(End.RAISES, (), after)
        return Ending(End.GOES_ON, (self._resolver.only_origin(callback),), after)

    def may_fail(self, function: Term) -> bool:
        """Whether it throws, rejects or exits anywhere."""
        for term in function.walk():
            if term.kind is Kind.THROW or term.text == "reject" or self.exit(term) is not None:
                return True
        return False

    def exit(self, term: Term, names: frozenset[str] = _EXITS) -> End | None:
        """How the process ends, if this is a call of one of the functions that end it."""
        if term.kind is not Kind.CALL or spelling(self._callee(term)) not in names:
            return None
        if len(term.parts) == 1:
            return End.QUITS
        if self._is_failure(term.parts[1]):
            return End.EXITS
        return End.SUCCEEDS

    def _end_of(self, statement: Term) -> End | None:
        """Remembered, since each branch is asked twice, which would double with each `else if`."""
        if statement not in self._ends:
            self._ends[statement] = self._find_end(statement)
        return self._ends[statement]

    def _find_end(self, statement: Term) -> End | None:
        """None if it goes on to the next statement, or else fails."""
        end = self._end_by_call(statement)
        if end is not None:
            return end
        if statement.kind in _LEAVING:
            return _end_by_keyword(statement)
        if statement.kind is Kind.CHOICE:
            ends = {self.of_body(branch).end for branch in statement.parts[1:]}
            if ends <= FAILING:
                return max(ends)
        possible = set(map(self._end_of, _ways_out(statement, _MAY_LEAVE)))
        for escape in _ESCAPES:
            if escape in possible:
                return escape
        return None

    def _end_by_call(self, statement: Term) -> End | None:
        call = _call_in(statement)
        if call is None:
            return None
        exits = _EXITS
        if statement.kind is Kind.THROW:
            exits = _RAISED_EXITS
        end = self.exit(call, exits)
        if end is None and self._is_reject(call.parts[0]):
            return End.RAISES
        return end

    def _followable_callee(self, statement: Term) -> Origin | None:
        """What the statement calls, if that may be a function of the tree."""
        call = _call_in(statement)
        if call is None:
            return None
        callee = self._callee(call)
        if callee[0] in (GLOBAL, UNKNOWN):
            return None
        return callee

    def _is_reject(self, function: Term) -> bool:
        """Whether this is the `reject` that a new promise is given."""
        if function.kind is not Kind.NAME or not function.text.startswith("rej"):
            return False
        value = self._resolver.constants.resolve(function)
        return value.kind is Kind.PARAMETER and value.text == "1"

    def _sets_status(self, statement: Term) -> bool:
        if statement.kind is not Kind.ASSIGN:
            return False
        return spelling(self._resolver.only_origin(statement.parts[0])) in _EXIT_CODES

    def _is_failure(self, status: Term) -> bool:
        """Whether an exit status is certainly not 0. Python exits with 1 if given a message."""
        status = self._resolver.constants.resolve(status)
        if is_operator(status, "||", "-"):
            return self._is_failure(status.parts[1])
        if status.kind is Kind.CHOICE:
            return all(map(self._is_failure, status.parts[1:]))
        is_written_out = status.kind in (Kind.LITERAL, Kind.STRING, Kind.TEMPLATE)
        return is_written_out and status.text not in FALSE_LITERALS

    def _callee(self, call: Term) -> Origin:
        return self._resolver.only_origin(call.parts[0])


def _end_by_keyword(statement: Term) -> End:
    if statement.kind is Kind.JUMP:
        return End.JUMPS
    if statement.kind is Kind.THROW:
        if statement.parts and dotted(statement.parts[0]) == "SystemExit":
            return End.SUCCEEDS
        return End.RAISES
    call = _call_in(statement)
    if call and is_call_of(call, "Promise.reject"):
        return End.RAISES
    return End.RETURNS


def _ways_out(term: Term, kinds: tuple[Kind, ...]) -> Iterator[Term]:
    """What may leave from within a branch, a loop, a `try` or an expression."""
    if term.kind is Kind.FUNCTION:
        return
    if term.kind is Kind.LOOP:
        kinds = _MAY_LEAVE_LOOP
    for part in term.parts:
        if part.kind in kinds:
            yield part
        else:
            yield from _ways_out(part, kinds)


def _call_in(statement: Term) -> Term | None:
    """The call that a statement is, or that it returns, throws or awaits."""
    while statement.kind in (Kind.RETURN, Kind.THROW, Kind.AWAIT) and statement.parts:
        statement = statement.parts[0]
    if statement.kind is Kind.CALL:
        return statement
    return None
