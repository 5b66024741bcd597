"""Walks a program, and records each call, name and string with the context that it stands in."""

from collections.abc import Callable
from itertools import count

from msgspec.structs import replace

from truegreen.syntax.outline.definitions import Definitions
from truegreen.syntax.outline.facts import (
    CATCH_ALLS,
    UNKNOWN,
    After,
    Condition,
    Context,
    End,
    Ending,
    Function,
    Origin,
    Outline,
    Site,
    Use,
    Wait,
    spelling,
)
from truegreen.syntax.outline.flow import Flow, is_main_test
from truegreen.syntax.outline.held import HeldPromises
from truegreen.syntax.outline.meaning import DEFINITIONS, EITHER, Meaning
from truegreen.syntax.outline.sites import Sites
from truegreen.syntax.terms.term import (
    CASE,
    DECORATING,
    FIELD,
    ITEM,
    WHOLE_EXPORT,
    YIELD,
    Kind,
    Program,
    Term,
    dotted,
)

_RUNS_TO_THE_END = ("asyncio.run", "anyio.run", "trio.run", "uvloop.run")
# What these are handed runs on an event that may never come, or is only looked at.
_LISTENERS = ("on", "once", "addEventListener", "addListener")
_KEEPERS = (*_LISTENERS, "signal", "log", "print", "isinstance", "issubclass")
_SWALLOWS = (Ending(End.GOES_ON),)
_THEN_SUCCEEDS = (Ending(End.SUCCEEDS, after=After.SUCCESS),)
# A failure of what these are handed goes no further, or for a task, unless that is awaited.
_SWALLOWERS = ("Promise.any", "threading.Thread")
_TASKS = ("asyncio.create_task", "asyncio.ensure_future")
_GATHERING = ("Promise.", "asyncio.")
_CALLBACKS = {
    "then": (After.SUCCESS, After.FAILURE),
    "catch": (After.FAILURE,),
    "finally": (After.EITHER,),
}
_MOST_CONDITIONS = 48


def outline_of(program: Program) -> Outline:
    """Raises RecursionError for a program that is nested too deeply."""
    outline = Outline(problem=program.problem, problem_line=program.problem_line)
    meaning = Meaning(program.body)
    Definitions(meaning, outline).read(program.body)
    _Walk(meaning, outline).run(program.body)
    return outline


class _Walk:
    """Each method takes a term, its context, how its value is used, and whether that value is waited for."""

    def __init__(self, meaning: Meaning, outline: Outline) -> None:
        self._meaning = meaning
        self._outline = outline
        self._flow = Flow(meaning)
        self._sites = Sites(meaning, outline)
        self._held = HeldPromises(meaning)
        self._choices = count()
        # The functions around the term that is being visited, and the decorators of those to come.
        self._around: list[Function] = []
        self._decorators: dict[Term, tuple[Origin, ...]] = {}
        self._methods: dict[Kind, Callable[[Term, Context, Use, Wait], None]] = {
            kind: getattr(self, f"_{kind.name.lower()}", self._other) for kind in Kind
        }

    def run(self, body: Term) -> None:
        self._visit_body(body, Context(is_first=True, is_last=True))

    def _visit_body(self, body: Term, at: Context) -> None:
        """A call whose result a variable holds is visited last, once all that handles its failure is known."""
        mark = self._held.waiting
        self.visit(body, at)
        for call, context, wait in self._held.take_since(mark):
            self.visit(call, context, wait=wait)

    def visit(
        self, term: Term, at: Context, use: Use = Use.INSPECTED, wait: Wait = Wait.NONE
    ) -> None:
        self._methods[term.kind](term, at, use, wait)

    def _other(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        if term.text == CASE:
            at = _within(at, next(self._choices), True)
        elif term.text == ITEM:  # A loop takes up a generator, as a call that is handed it may.
            at = replace(at, wrappers=((UNKNOWN, ITEM), *at.wrappers))
        elif term.text == YIELD and self._around:
            self._around[-1].is_generator = True
            self._note_work(term, at, Use.CALLED, Wait.NONE)
        for part in term.parts:
            self.visit(part, at, Use.STORED)

    def _note_work(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        site = Site(term.line, self._sites.number(at), use, wait)
        for function in self._around:
            function.work.append(site)

    def _wait_for(self, promise: Term, at: Context) -> None:
        """Note that a failure of what this name holds comes to light here."""
        self._held.note_handlers(promise, at)
        if self._is_parameter(promise):
            self._note_work(promise, at, Use.INSPECTED, Wait.AWAITED)

    def _is_parameter(self, term: Term) -> bool:
        variable = self._meaning.scopes.variables.get(term)
        return variable is not None and any(
            value.kind is Kind.PARAMETER for value in variable.values
        )

    def _test(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        for part in term.parts:
            self.visit(part, at)

    _not = _test

    def _type(self, *_: object) -> None:
        """A type is erased."""

    def _list(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        for part in term.parts:
            self.visit(part, at, use or Use.STORED, wait)

    _spread = _list

    def _name(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        if term not in self._meaning.scopes.variables:
            self._sites.name(term.text, term.line, at)
        elif use in (Use.CALLED, Use.HANDED) and self._is_parameter(term):
            self._note_work(term, at, use, wait)
        self._sites.refer(term, at, use, wait)

    def _member(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        owner, key = term.parts
        self.visit(owner, at)
        self.visit(key, at)
        self._sites.name(self._meaning.key(key), key.line, at)
        self._sites.refer(term, at, use, wait)

    def _string(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        self._sites.string(term, at)
        self._test(term, at, _use, _wait)

    _template = _string

    def _module(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        self._sites.imported(term.text, term.line, at)

    def _await(self, term: Term, at: Context, use: Use, _wait: Wait) -> None:
        for part in term.parts:
            self._wait_for(part, at)
            self.visit(part, at, use, Wait.AWAITED)

    def _return(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        self._list(term, at, Use.STORED, Wait.RETURNED)

    def _binary(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        (left, right), operator = term.parts, term.text
        if operator in ("+", "%"):
            self._sites.string(term, at)
        elif operator == "in":
            self._sites.name(self._meaning.key(left), left.line, at)
        if operator not in (*EITHER, ","):
            use, wait = Use.INSPECTED, Wait.NONE
        self.visit(left, at, use if operator in ("||", "??") else Use.INSPECTED)
        if operator in EITHER:
            at = (
                replace(at, is_first=False)
                if operator == "??"
                else self._branch(at, left, operator == "&&")
            )
            at = (
                at
                if self._flow.is_about_being_run(left)
                else _within(at, next(self._choices), True)
            )
        self.visit(right, at, use, wait)

    def _choice(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        condition, then, otherwise = term.parts
        self.visit(condition, at)
        inside = replace(at, is_main_only=True) if is_main_test(condition) else at
        number = next(self._choices)
        is_settled = self._flow.truth(condition) is not None or self._flow.is_about_being_run(
            condition
        )
        for branch, other, context, holds in (
            (then, otherwise, inside, True),
            (otherwise, then, at, False),
        ):
            if not (is_settled or self._flow.leaves(other)):
                context = _within(context, number, holds)
            self.visit(branch, self._branch(context, condition, holds), use, wait)

    def _branch(self, at: Context, condition: Term, holds: bool) -> Context:
        conditions = _with(at.conditions, *self._flow.proved(condition, holds))
        is_dead = at.is_dead or self._flow.truth(condition) == (not holds)
        return replace(at, conditions=conditions, is_dead=is_dead, is_first=False)

    def _sequence(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        if term.text == DECORATING and term.parts[-1].parts:
            *decorators, definition = term.parts
            applied = (call.parts[0] for call in decorators if call.parts)
            self._decorators[definition.parts[-1]] = tuple(map(self._meaning.only_origin, applied))
        last = at.is_last and next(
            (part for part in reversed(term.parts) if not _is_inert(part)), None
        )
        at = replace(at, is_last=False) if at.is_last else at
        if End.SUCCEEDS in map(self._flow.exit, term.parts):
            at = replace(at, handlers=(_THEN_SUCCEEDS, *at.handlers))
        for statement in term.parts:
            self.visit(statement, replace(at, is_last=True) if statement is last else at)
            at = self._after(statement, at)

    _block = _sequence

    def _after(self, statement: Term, at: Context) -> Context:
        if at.is_first and not _is_inert(statement):
            at = replace(at, is_first=False)
        if statement.kind is Kind.CHOICE:
            condition, then, otherwise = statement.parts
            for branch, holds, other in ((then, False, otherwise), (otherwise, True, then)):
                if self._flow.leaves(branch):
                    return self._after(other, self._branch(at, condition, holds))
        elif statement.kind in (Kind.SEQUENCE, Kind.BLOCK):
            for part in statement.parts:
                at = self._after(part, at)
        elif self._flow.leaves(statement):
            return replace(at, is_dead=True)
        return at

    def _loop(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        is_dead = at.is_dead or any(self._flow.truth(first) is False for first in term.parts[:1])
        self._test(term, replace(at, is_first=False, is_last=False, is_dead=is_dead), use, wait)

    def _try(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        body, otherwise, last, *handlers = term.parts
        if last.parts:
            at = replace(at, handlers=((self._flow.ending(last, After.EITHER),), *at.handlers))
        endings = tuple(
            self._flow.ending(handler) for handler in handlers if handler.text != "interrupt"
        )
        self.visit(body, replace(at, handlers=(endings, *at.handlers)) if endings else at)
        at = replace(at, is_first=False)
        self.visit(otherwise, at)
        self.visit(last, at)
        for handler in handlers:
            self.visit(handler, _within(at, next(self._choices), True))

    def _with(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        managers, body = term.parts
        for manager in managers.parts:
            self.visit(manager, at, wait=Wait.AWAITED)
            call = manager.parts[-1] if manager.kind in (Kind.VAR, Kind.ASSIGN) else manager
            callee = self._meaning.only_origin(call.parts[0] if call.kind is Kind.CALL else call)
            handlers = (
                (_SWALLOWS, *at.handlers)
                if spelling(callee) == "contextlib.suppress"
                else at.handlers
            )
            at = replace(at, wrappers=(callee, *at.wrappers), handlers=handlers)
        self.visit(body, at)

    def _let(self, term: Term, at: Context, _use: Use, wait: Wait) -> None:
        variable = self._meaning.scopes.variables[term]
        wait = Wait.AWAITED if variable.is_awaited else wait
        for value in term.parts:
            if value.kind is Kind.CALL:
                self._held.put_off(variable, value, at, wait)
            else:
                self.visit(value, at, wait=wait)

    _var = _let

    def _parameter(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        self._test(term, at, use, wait)

    def _assign(self, term: Term, at: Context, _use: Use, wait: Wait) -> None:
        target, value = term.parts
        variable = self._meaning.scopes.variables.get(target)
        self.visit(target, at)
        is_awaited = variable is not None and variable.is_awaited
        self.visit(
            value,
            at,
            Use.INSPECTED if variable else Use.STORED,
            Wait.AWAITED if is_awaited else wait,
        )

    def _export(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        """Whoever imports it is followed."""
        value = term.parts[0]
        followed = (Kind.PAIR, Kind.SPREAD) if term.text == WHOLE_EXPORT else (Kind.PAIR,)
        for part in value.parts if value.kind is Kind.OBJECT else [value]:
            self._test(part, at, _use, _wait) if part.kind in followed else self.visit(part, at)

    def _object(self, term: Term, at: Context, use: Use, _wait: Wait) -> None:
        is_named = not self._meaning.label(term).startswith("@")
        for part in term.parts:
            is_member = part.kind is Kind.PAIR and part.parts[1].kind in DEFINITIONS and is_named
            if is_member:
                self._test(part, at, use, _wait)
            else:
                self.visit(
                    part,
                    _within(at, next(self._choices), True) if part.text == FIELD else at,
                    Use.STORED,
                )
        is_decorated = term.kind is Kind.CLASS and term.parts[0].text
        self._sites.refer(
            term, at, Use.STORED if is_decorated or (use and is_named) else Use.INSPECTED
        )

    _class = _object

    def _pair(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        self._list(term, at, use, wait)

    def _function(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        label, (parameters, body) = self._meaning.label(term), term.parts
        made_in = (
            Context(at.function) if "hoisted" in term.text else Context(at.function, at.conditions)
        )
        function = Function(
            self._sites.number(made_in), self._flow.ending(body), "decorated" in term.text
        )
        function.is_async = "async" in term.text
        function.decorators = self._decorators.get(term, ())
        known = self._outline.functions.setdefault(label, function)
        if known is not function:
            known.made_in = self._sites.number(Context())
            known.is_decorated |= function.is_decorated
            known.is_redefined |= not known.is_decorated
        self._sites.refer(term, at, use, wait)
        self._around.append(known)
        self._test(parameters, Context(label), use, wait)
        self._visit_body(body, Context(label, is_first=True, is_last=True))
        self._around.pop()
        if any(self._outline.contexts[site.context].handlers for site in known.work):
            known.may_fail = self._flow.may_fail(body)

    def _call(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        callee, *given = term.parts
        self._sites.refer(term, at, Use.STORED if use else use)
        if (specifier := self._meaning.loaded_by(term)) is not None:
            self._sites.imported(specifier, given[0].line, at)
            given = given[1:] if given[0].kind is Kind.STRING else given
        method = callee.parts[1].text if callee.kind is Kind.MEMBER else callee.text
        if callee.kind is Kind.MEMBER and method in _CALLBACKS:
            handled = self._handled(at, method, given)
            self._wait_for(callee.parts[0], handled)
            self.visit(callee.parts[0], handled, wait=wait)
        else:
            self.visit(callee, at, Use.CALLED, wait)
        if not given:
            return
        self._sites.looked_up(term, at)
        if method in ("join", "concat", "format"):
            self._sites.string(term, at)
        wrapper = self._meaning.only_origin(callee)
        if given[1:] and method in _LISTENERS and self._meaning.text(given[0]) in CATCH_ALLS:
            self._outline.catch_alls.append(self._flow.handler(given[1]))
        if (name := spelling(wrapper)) in _RUNS_TO_THE_END or method == "run_until_complete":
            wait = Wait.AWAITED
        inside = at if wrapper == (UNKNOWN,) else replace(at, wrappers=(wrapper, *at.wrappers))
        settles = method == "allSettled" or any(
            it.parts[0].text == "return_exceptions" for it in given if it.parts
        )
        if settles or name in _SWALLOWERS or (name in _TASKS and wait is Wait.NONE):
            inside = replace(inside, handlers=(_SWALLOWS, *at.handlers))
        use = Use.STORED if method in (*_KEEPERS, "catch") else Use.HANDED
        use = Use.INSPECTED if name == "hasattr" else use
        for argument in given if name.startswith(_GATHERING) else ():
            for promise in argument.parts if argument.kind is Kind.LIST else [argument]:
                self._wait_for(promise, inside)
        for argument in given:
            self.visit(
                argument, at if argument.kind is Kind.AWAIT else inside, use, wait
            )  # That is over by then.

    def _handled(self, at: Context, method: str, given: list[Term]) -> Context:
        """The context of a promise to which this method is applied."""
        endings = ((ending,) for ending in map(self._flow.handler, given, _CALLBACKS[method]))
        return replace(at, handlers=(*endings, *at.handlers))


def _within(at: Context, choice: int, holds: bool) -> Context:
    return replace(at, branches=(*at.branches, (choice, holds))[:_MOST_CONDITIONS])


def _with(known: tuple[Condition, ...], *more: Condition) -> tuple[Condition, ...]:
    return tuple(dict.fromkeys((*known, *more)))[:_MOST_CONDITIONS] if more else known


def _is_inert(term: Term) -> bool:
    """Whether a statement only declares and imports."""
    if term.kind in (Kind.FUNCTION, Kind.CLASS, Kind.TYPE):
        return True
    is_active = term.kind in (Kind.AWAIT, Kind.RETURN, Kind.THROW)
    if is_active or (term.kind is Kind.CALL and dotted(term.parts[0]) != "require"):
        return False
    return all(map(_is_inert, term.parts))
