"""Finds the variable that each name stands for."""

from truegreen.syntax.terms.term import EAGER_DEFAULTS, THIS, Kind, Term, dotted, is_call_of


class Variable:
    """One declared name. Its label is that name, with a number unless it is at the top level."""

    def __init__(self, label: str, *, is_top_level: bool) -> None:
        self.label = label
        self.is_top_level = is_top_level
        # All that it is ever given, in any order.
        self.values: list[Term] = []
        self.is_awaited = False

    @property
    def only_value(self) -> Term | None:
        """Its value, if it is a constant."""
        if len(self.values) == 1:
            return self.values[0]
        return None


class _Scope:
    def __init__(self, parent: "_Scope | None", *, is_function: bool) -> None:
        self.parent = parent
        self.variables: dict[str, Variable] = {}
        # The nearest scope that is a function's, or the top level.
        self.function: _Scope = self
        if parent and not is_function:
            self.function = parent.function
        # Where the defaults of its parameters are evaluated.
        self.defaults = self

    def find(self, name: str) -> Variable | None:
        scope: _Scope | None = self
        while scope:
            if name in scope.variables:
                return scope.variables[name]
            scope = scope.parent
        return None


class Scopes:
    """The variables of a program. A name may be used before its declaration."""

    def __init__(self, body: Term) -> None:
        # For each name and declaration. A global is not among them.
        self.variables: dict[Term, Variable] = {}
        # What a parameter is known to be given: the module, in `import("a").then(module => …)`.
        self.arguments: dict[Term, Term] = {}
        self._top = _Scope(None, is_function=True)
        # Each use of a name, with its scope and whether it is awaited.
        self._uses: list[tuple[Term, _Scope, bool]] = []
        self._assignments: list[Term] = []
        self._declared = 0
        self._visit(body, self._top, is_awaited=False)
        self._resolve_uses()
        self._add_assigned_values()

    @property
    def top_level(self) -> dict[str, Variable]:
        """The variables of the module itself, by name."""
        return self._top.variables

    def only_value(self, name: Term) -> Term | None:
        """The value of the constant that this term names, if it names one."""
        if variable := self.variables.get(name):
            return variable.only_value
        return None

    def _visit(self, term: Term, scope: _Scope, is_awaited: bool) -> None:
        kind = term.kind
        if kind is Kind.NAME:
            self._uses.append((term, scope, is_awaited))
        elif kind is Kind.LET:
            self._add_declaration(term, scope)
        elif kind is Kind.VAR:
            self._add_declaration(term, scope.function)
        elif kind is Kind.ASSIGN:
            self._assignments.append(term)
        elif kind is Kind.CALL:
            self._note_imported_argument(term)
        elif kind is Kind.AWAIT:
            is_awaited = True
        elif kind is Kind.FUNCTION:
            scope = _function_scope(term, scope)
            is_awaited = False
        elif kind is Kind.PARAMETER:
            scope = scope.defaults
        elif kind is Kind.BLOCK or kind is Kind.LOOP:
            scope = _Scope(scope, is_function=False)
        elif kind is Kind.CLASS or kind is Kind.OBJECT:
            scope = _Scope(scope, is_function=False)
            self._declare(THIS, scope).values.append(term)
        for part in term.parts:
            self._visit(part, scope, is_awaited)

    def _add_declaration(self, declaration: Term, scope: _Scope) -> None:
        variable = self._declare(declaration.text, scope)
        variable.values.extend(declaration.parts)
        self.variables[declaration] = variable

    def _declare(self, name: str, scope: _Scope) -> Variable:
        if name not in scope.variables:
            self._declared += 1
            if scope is self._top:
                scope.variables[name] = Variable(name, is_top_level=True)
            else:
                scope.variables[name] = Variable(f"{name}@{self._declared}", is_top_level=False)
        return scope.variables[name]

    def _note_imported_argument(self, call: Term) -> None:
        callee, *arguments = call.parts
        if not arguments or arguments[0].kind is not Kind.FUNCTION or dotted(callee) != ".then":
            return
        promise = callee.parts[0]
        if not is_call_of(promise, "import"):
            return
        for parameter in arguments[0].parts[0].find_all(Kind.PARAMETER):
            if parameter.text == "0":
                self.arguments[parameter] = promise

    def _resolve_uses(self) -> None:
        for name, scope, is_awaited in self._uses:
            if variable := scope.find(name.text):
                self.variables[name] = variable
                variable.is_awaited |= is_awaited

    def _add_assigned_values(self) -> None:
        for assignment in self._assignments:
            target, value = assignment.parts
            variable = self.variables.get(target)
            if variable is None:
                continue
            variable.values.append(value)
            if assignment.text:  # What an update such as `+=` gives is unknown.
                variable.values.append(Term(Kind.OTHER, value.line))


def _function_scope(function: Term, outer: _Scope) -> _Scope:
    scope = _Scope(outer, is_function=True)
    if EAGER_DEFAULTS in function.text:
        scope.defaults = outer
    return scope
