"""The part of the walk that records names, strings, functions and calls."""

from msgspec.structs import replace

from truegreen.syntax.outline import calls
from truegreen.syntax.outline.facts import (
    CATCH_ALLS,
    UNKNOWN,
    Context,
    Function,
    Origin,
    Outline,
    Use,
    Wait,
    spelling,
)
from truegreen.syntax.outline.resolver import DEFINITIONS, SHORT_CIRCUITS, Resolver
from truegreen.syntax.outline.visitor import SWALLOWS, Visitor, handled, wrapped
from truegreen.syntax.terms.term import (
    ASYNC,
    DECORATED,
    FIELD,
    HOISTED,
    Kind,
    Term,
)


class ExpressionVisitor(Visitor):
    """Visits the terms that have a value."""

    def __init__(self, resolver: Resolver, outline: Outline) -> None:
        super().__init__(resolver, outline)
        self._visitors |= {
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
        }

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
            with_handlers = self._with_callbacks(at, method, arguments)
            self._note_waiting(promise, with_handlers)
            self._visit(promise, with_handlers, wait=wait)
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
            inside = wrapped(inside, callee)
        if call.swallows_failures(wait):
            inside = handled(inside, SWALLOWS)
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
