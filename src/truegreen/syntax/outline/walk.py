"""Walks a program, and records each call, name and string with the context that it stands in."""

from msgspec.structs import replace

from truegreen.syntax.outline.conditions import in_branch, is_main_test, literal_truth
from truegreen.syntax.outline.definitions import Definitions
from truegreen.syntax.outline.facts import (
    After,
    Context,
    End,
    Ending,
    Outline,
    Use,
    Wait,
    spelling,
)
from truegreen.syntax.outline.promises import HeldCall
from truegreen.syntax.outline.resolver import Resolver
from truegreen.syntax.outline.visitor import SWALLOWS, handled, wrapped
from truegreen.syntax.outline.walk_expressions import ExpressionVisitor
from truegreen.syntax.terms.term import (
    DECORATING,
    ON_INTERRUPT,
    STATEMENT_GROUPS,
    WHOLE_EXPORT,
    Kind,
    Program,
    Term,
    is_call_of,
)

_THEN_SUCCEEDS = Ending(End.SUCCEEDS, after=After.SUCCESS)


def outline_of(program: Program) -> Outline:
    """A program's outline. Raises RecursionError for one that is nested too deeply."""
    outline = Outline(problem=program.problem, problem_line=program.problem_line)
    resolver = Resolver(program.body)
    Definitions(resolver, outline).read(program.body)
    _Walk(resolver, outline).visit_body(program.body, Context(is_first=True, is_last=True))
    return outline


class _Walk(ExpressionVisitor):
    """Adds the statements, each of which may change the context of what it holds or precedes."""

    def __init__(self, resolver: Resolver, outline: Outline) -> None:
        super().__init__(resolver, outline)
        self._visitors |= {
            Kind.CHOICE: self._choice,
            Kind.SEQUENCE: self._sequence,
            Kind.BLOCK: self._sequence,
            Kind.LOOP: self._loop,
            Kind.TRY: self._try,
            Kind.WITH: self._with,
            Kind.RETURN: self._return,
            Kind.LET: self._declaration,
            Kind.VAR: self._declaration,
            Kind.ASSIGN: self._assignment,
            Kind.EXPORT: self._export,
            Kind.TYPE: self._type,
        }

    def _choice(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        condition, then, otherwise = term.parts
        self._visit(condition, at)
        choice = self._conditions.next_choice()
        is_literal = literal_truth(condition) is not None
        is_settled = is_literal or self._conditions.asks_if_program(condition)
        for holds, branch, other in ((True, then, otherwise), (False, otherwise, then)):
            inside = at
            if holds and is_main_test(condition):
                inside = replace(inside, is_main_only=True)
            if not is_settled and not self._endings.leaves(other):
                inside = in_branch(inside, choice, holds)
            self._visit(branch, self._conditions.assuming(inside, condition, holds), use, wait)

    def _sequence(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        if term.text == DECORATING:
            self._note_decorators(term)
        last = None
        if at.is_last:
            last = _last_active(term.parts)
            at = replace(at, is_last=False)
        if End.SUCCEEDS in map(self._endings.exit, term.parts):
            at = handled(at, _THEN_SUCCEEDS)
        for statement in term.parts:
            if statement is last:
                self._visit(statement, replace(at, is_last=True))
            else:
                self._visit(statement, at)
            at = self._after(statement, at)

    def _note_decorators(self, sequence: Term) -> None:
        *decorators, binding = sequence.parts
        if binding.parts:
            callees = [call.parts[0] for call in decorators if call.parts]
            self._decorators[binding.parts[-1]] = tuple(map(self._resolver.only_origin, callees))

    def _after(self, statement: Term, at: Context) -> Context:
        """The context of what follows a statement. After an early return, its test is false."""
        if at.is_first and not _only_declares(statement):
            at = replace(at, is_first=False)
        if statement.kind is Kind.CHOICE:
            condition, then, otherwise = statement.parts
            if self._endings.leaves(then):
                return self._after(otherwise, self._conditions.assuming(at, condition, False))
            if self._endings.leaves(otherwise):
                return self._after(then, self._conditions.assuming(at, condition, True))
        elif statement.kind in STATEMENT_GROUPS:
            for part in statement.parts:
                at = self._after(part, at)
        elif self._endings.leaves(statement):
            at = replace(at, is_dead=True)
        return at

    def _loop(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        at = replace(at, is_first=False, is_last=False)
        if term.parts and literal_truth(term.parts[0]) is False:
            at = replace(at, is_dead=True)
        self._inspect_parts(term, at)

    def _try(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        body, otherwise, finalizer, *handlers = term.parts
        if finalizer.parts:
            at = handled(at, self._endings.of_body(finalizer, After.EITHER))
        catching = [handler for handler in handlers if handler.text != ON_INTERRUPT]
        self._visit(body, handled(at, *map(self._endings.of_body, catching)))

        at = replace(at, is_first=False)
        self._visit(otherwise, at)
        self._visit(finalizer, at)
        for handler in handlers:
            self._visit(handler, self._conditions.optional(at))

    def _with(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        managers, body = term.parts
        for manager in managers.parts:
            self._visit(manager, at, wait=Wait.AWAITED)
            origin = self._resolver.only_origin(_manager_factory(manager))
            at = wrapped(at, origin)
            if spelling(origin) == "contextlib.suppress":
                at = handled(at, SWALLOWS)
        self._visit(body, at)

    def _return(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        for value in term.parts:
            self._visit(value, at, Use.STORED, Wait.RETURNED)

    def _declaration(self, term: Term, at: Context, _use: Use, wait: Wait) -> None:
        variable = self._variables[term]
        if variable.is_awaited:
            wait = Wait.AWAITED
        for value in term.parts:
            if value.kind is Kind.CALL:
                self._held.hold(HeldCall(variable, value, at, wait))
            else:
                self._visit(value, at, wait=wait)

    def _assignment(self, term: Term, at: Context, _use: Use, wait: Wait) -> None:
        """A variable's value is followed. That of any other target is passed on."""
        target, value = term.parts
        self._visit(target, at)
        variable = self._variables.get(target)
        if variable is None:
            self._visit(value, at, Use.STORED, wait)
        elif variable.is_awaited:
            self._visit(value, at, wait=Wait.AWAITED)
        else:
            self._visit(value, at, wait=wait)

    def _export(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        """An export is not passed on, since whoever imports it is followed."""
        parts = term.parts
        if parts[0].kind is Kind.OBJECT:
            parts = parts[0].parts
        for part in parts:
            is_star = part.kind is Kind.SPREAD and term.text == WHOLE_EXPORT
            if part.kind is Kind.PAIR or is_star:
                self._inspect_parts(part, at)
            else:
                self._visit(part, at)

    def _type(self, _term: Term, _at: Context, _use: Use, _wait: Wait) -> None:
        """A type is erased."""


def _manager_factory(manager: Term) -> Term:
    """`f` in `with f() as name`, `with f()` and `with f`."""
    if manager.kind in (Kind.VAR, Kind.ASSIGN):
        manager = manager.parts[-1]
    if manager.kind is Kind.CALL:
        return manager.parts[0]
    return manager


def _last_active(statements: list[Term]) -> Term | None:
    for statement in reversed(statements):
        if not _only_declares(statement):
            return statement
    return None


def _only_declares(term: Term) -> bool:
    """Whether a statement does nothing but declare and import."""
    if term.kind in (Kind.FUNCTION, Kind.CLASS, Kind.TYPE):
        return True
    if term.kind in (Kind.AWAIT, Kind.RETURN, Kind.THROW):
        return False
    if term.kind is Kind.CALL and not is_call_of(term, "require"):
        return False
    return all(map(_only_declares, term.parts))
