"""Walks a program, and records each call, name and string with the context that it stands in."""

from collections.abc import Callable

from msgspec.structs import replace

from truegreen.syntax.outline import calls
from truegreen.syntax.outline.conditions import Conditions, in_branch, is_main_test, literal_truth
from truegreen.syntax.outline.definitions import Definitions
from truegreen.syntax.outline.endings import Endings
from truegreen.syntax.outline.facts import (
    CATCH_ALLS,
    UNKNOWN,
    After,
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
from truegreen.syntax.outline.promises import HeldCall, HeldPromises
from truegreen.syntax.outline.resolver import DEFINITIONS, SHORT_CIRCUITS, Resolver
from truegreen.syntax.outline.sites import SiteRecorder
from truegreen.syntax.terms.term import (
    ASYNC,
    CASE,
    DECORATED,
    DECORATING,
    FIELD,
    HOISTED,
    ITEM,
    ON_INTERRUPT,
    STATEMENT_GROUPS,
    WHOLE_EXPORT,
    YIELD,
    Kind,
    Program,
    Term,
    is_call_of,
)

_SWALLOWS = Ending(End.GOES_ON)
_THEN_SUCCEEDS = Ending(End.SUCCEEDS, after=After.SUCCESS)


def outline_of(program: Program) -> Outline:
    """A program's outline. Raises RecursionError for one that is nested too deeply."""
    outline = Outline(problem=program.problem, problem_line=program.problem_line)
    resolver = Resolver(program.body)
    Definitions(resolver, outline).read(program.body)
    _Walk(resolver, outline).visit_body(program.body, Context(is_first=True, is_last=True))
    return outline


class _Walk:
    """Each visitor takes a term, its context, how its value is used, and whether it is awaited."""

    def __init__(self, resolver: Resolver, outline: Outline) -> None:
        self._resolver = resolver
        self._variables = resolver.scopes.variables
        self._outline = outline
        self._conditions = Conditions(resolver)
        self._endings = Endings(resolver)
        self._sites = SiteRecorder(resolver, outline)
        self._held = HeldPromises(resolver.scopes)
        # The functions around the term that is being visited, and the decorators of those to come.
        self._enclosing: list[Function] = []
        self._decorators: dict[Term, tuple[Origin, ...]] = {}
        self._visitors: dict[Kind, Callable[[Term, Context, Use, Wait], None]] = {
            **dict.fromkeys(Kind, self._other),
            Kind.NAME: self._name,
            Kind.MEMBER: self._member,
            Kind.STRING: self._string,
            Kind.TEMPLATE: self._string,
            Kind.MODULE: self._module,
            Kind.NOT: self._inspection,
            Kind.TEST: self._inspection,
            Kind.PARAMETER: self._inspection,
            Kind.LIST: self._container,
            Kind.SPREAD: self._container,
            Kind.PAIR: self._container,
            Kind.OBJECT: self._object,
            Kind.CLASS: self._object,
            Kind.AWAIT: self._await,
            Kind.BINARY: self._binary,
            Kind.CALL: self._call,
            Kind.FUNCTION: self._function,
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

    def visit_body(self, body: Term, at: Context) -> None:
        """A call whose result a variable holds is visited last, once its handlers are known."""
        held_outside = self._held.count
        self._visit(body, at)
        for call in self._held.release_since(held_outside):
            self._visit(call.term, call.context, wait=call.wait)

    def _visit(
        self, term: Term, at: Context, use: Use = Use.INSPECTED, wait: Wait = Wait.NONE
    ) -> None:
        self._visitors[term.kind](term, at, use, wait)

    def _inspect_parts(self, term: Term, at: Context) -> None:
        for part in term.parts:
            self._visit(part, at)

    # Expressions

    def _other(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        if term.text == CASE:
            at = self._conditions.optional(at)
        elif term.text == ITEM:
            # A loop runs a generator, as a call that is given one may.
            at = _wrapped(at, (UNKNOWN, ITEM))
        elif term.text == YIELD and self._enclosing:
            self._enclosing[-1].is_generator = True
            self._note_argument_use(term, at, Use.CALLED, Wait.NONE)
        for part in term.parts:
            self._visit(part, at, Use.STORED)

    def _inspection(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        self._inspect_parts(term, at)

    def _container(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        if use is Use.INSPECTED:
            use = Use.STORED
        for part in term.parts:
            self._visit(part, at, use, wait)

    def _name(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        if term not in self._variables:
            self._sites.add_name(term.text, term.line, at)
        elif use in (Use.CALLED, Use.HANDED) and self._is_parameter(term):
            self._note_argument_use(term, at, use, wait)
        self._sites.add_reference(term, at, use, wait)

    def _member(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        owner, key = term.parts
        self._visit(owner, at)
        self._visit(key, at)
        self._sites.add_key(key, at)
        self._sites.add_reference(term, at, use, wait)

    def _string(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        self._sites.add_string(term, at)
        self._inspect_parts(term, at)

    def _module(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        self._sites.add_import(term.text, term.line, at)

    def _await(self, term: Term, at: Context, use: Use, _wait: Wait) -> None:
        for promise in term.parts:
            self._note_waiting(promise, at)
            self._visit(promise, at, use, Wait.AWAITED)

    def _binary(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        left, right = term.parts
        if term.text in SHORT_CIRCUITS:
            self._short_circuit(term, at, use, wait)
            return
        if term.text in ("+", "%"):
            self._sites.add_string(term, at)
        elif term.text == "in":
            self._sites.add_key(left, at)
        self._visit(left, at)
        if term.text == ",":
            self._visit(right, at, use, wait)
        else:
            self._visit(right, at)

    def _short_circuit(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        left, right = term.parts
        if term.text == "&&":
            self._visit(left, at)
        else:
            self._visit(left, at, use)

        if term.text == "??":
            at = replace(at, is_first=False)
        else:
            at = self._conditions.assuming(at, left, term.text == "&&")
        if not self._conditions.asks_if_program(left):
            at = self._conditions.optional(at)
        self._visit(right, at, use, wait)

    def _object(self, term: Term, at: Context, use: Use, _wait: Wait) -> None:
        """The methods of a named object are followed by their labels, and so are not passed on."""
        is_named = not self._resolver.label(term).startswith("@")
        for part in term.parts:
            if is_named and part.kind is Kind.PAIR and part.parts[1].kind in DEFINITIONS:
                self._inspect_parts(part, at)
            elif part.text == FIELD:
                self._visit(part, self._conditions.optional(at), Use.STORED)
            else:
                self._visit(part, at, Use.STORED)
        is_decorated = term.kind is Kind.CLASS and term.parts[0].text == DECORATED
        if is_decorated or (is_named and use is not Use.INSPECTED):
            self._sites.add_reference(term, at, Use.STORED)

    # Functions and calls

    def _function(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        label = self._resolver.label(term)
        parameters, body = term.parts
        function = self._register_function(term, at)
        self._sites.add_reference(term, at, use, wait)

        self._enclosing.append(function)
        self._inspect_parts(parameters, Context(label))
        self.visit_body(body, Context(label, is_first=True, is_last=True))
        self._enclosing.pop()

        contexts = self._outline.contexts
        if any(contexts[site.context].handlers for site in function.argument_uses):
            function.may_fail = self._endings.may_fail(body)

    def _register_function(self, term: Term, at: Context) -> Function:
        """Definitions that share a label are merged, and count as made at the top level."""
        defined_in = Context(at.function, at.conditions)
        if HOISTED in term.text:
            defined_in = Context(at.function)
        new = Function(
            defined_in=self._sites.index_of(defined_in),
            ending=self._endings.of_body(term.parts[1]),
            is_decorated=DECORATED in term.text,
            decorators=self._decorators.get(term, ()),
            is_async=ASYNC in term.text,
        )
        function = self._outline.functions.setdefault(self._resolver.label(term), new)
        if function is not new:
            function.defined_in = self._sites.index_of(Context())
            function.is_decorated |= new.is_decorated
            function.is_redefined |= not function.is_decorated
        return function

    def _call(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        callee, *arguments = term.parts
        if use is not Use.INSPECTED:
            self._sites.add_reference(term, at, Use.STORED)
        specifier = self._resolver.loaded_by(term)
        if specifier is not None:
            self._sites.add_import(specifier, arguments[0].line, at)
            if arguments[0].kind is Kind.STRING:
                del arguments[0]

        method = calls.method_name(callee)
        if callee.kind is Kind.MEMBER and method in calls.PROMISE_CALLBACKS:
            promise = callee.parts[0]
            handled = self._with_callbacks(at, method, arguments)
            self._note_waiting(promise, handled)
            self._visit(promise, handled, wait=wait)
        else:
            self._visit(callee, at, Use.CALLED, wait)
        if not arguments:
            return

        self._sites.add_looked_up_key(term, at)
        if method in calls.STRING_METHODS:
            self._sites.add_string(term, at)
        origin = self._resolver.only_origin(callee)
        call = calls.KnownCall(spelling(origin), method, arguments)
        self._note_catch_all(call)
        self._visit_arguments(call, origin, at, wait)

    def _visit_arguments(
        self, call: calls.KnownCall, callee: Origin, at: Context, wait: Wait
    ) -> None:
        if call.runs_to_completion():
            wait = Wait.AWAITED
        inside = at
        if callee != (UNKNOWN,):
            inside = _wrapped(inside, callee)
        if call.swallows_failures(wait):
            inside = _handled(inside, _SWALLOWS)
        for promise in call.gathered_promises():
            self._note_waiting(promise, inside)

        use = call.use_of_arguments()
        for argument in call.arguments:
            if argument.kind is Kind.AWAIT:  # It has finished before the call starts.
                self._visit(argument, at, use, wait)
            else:
                self._visit(argument, inside, use, wait)

    def _with_callbacks(self, at: Context, method: str, callbacks: list[Term]) -> Context:
        """The context of a promise to which `then`, `catch` or `finally` is applied."""
        endings = map(self._endings.of_callback, callbacks, calls.PROMISE_CALLBACKS[method])
        handlers = tuple((ending,) for ending in endings)
        return replace(at, handlers=handlers + at.handlers)

    def _note_catch_all(self, call: calls.KnownCall) -> None:
        if call.method not in calls.LISTENERS or len(call.arguments) < 2:
            return
        event, listener = call.arguments[:2]
        if self._resolver.constants.text(event) in CATCH_ALLS:
            self._outline.catch_alls.append(self._endings.of_callback(listener))

    def _note_waiting(self, promise: Term, at: Context) -> None:
        """Note that a failure of what this name holds is raised here."""
        self._held.note_handlers(promise, at)
        if self._is_parameter(promise):
            self._note_argument_use(promise, at, Use.INSPECTED, Wait.AWAITED)

    def _note_argument_use(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        site = Site(term.line, self._sites.index_of(at), use, wait)
        for function in self._enclosing:
            function.argument_uses.append(site)

    def _is_parameter(self, term: Term) -> bool:
        variable = self._variables.get(term)
        if variable is None:
            return False
        return any(value.kind is Kind.PARAMETER for value in variable.values)

    # Statements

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
            at = _handled(at, _THEN_SUCCEEDS)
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
            at = _handled(at, self._endings.of_body(finalizer, After.EITHER))
        catching = [handler for handler in handlers if handler.text != ON_INTERRUPT]
        self._visit(body, _handled(at, *map(self._endings.of_body, catching)))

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
            at = _wrapped(at, origin)
            if spelling(origin) == "contextlib.suppress":
                at = _handled(at, _SWALLOWS)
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


def _wrapped(at: Context, wrapper: Origin) -> Context:
    return replace(at, wrappers=(wrapper, *at.wrappers))


def _handled(at: Context, *endings: Ending) -> Context:
    """The context within one more `try`, whose handlers end in these ways."""
    if not endings:
        return at
    return replace(at, handlers=(endings, *at.handlers))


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
