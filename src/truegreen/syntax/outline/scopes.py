"""Finds the variable that each name stands for."""

from truegreen.syntax.terms.term import THIS, Kind, Term, dotted


class Variable:
    """`values` are all that it is ever given, in any order."""

    def __init__(self, name: str, label: str) -> None:
        self.label = label
        self.is_top_level = name == label
        self.values: list[Term] = []
        self.is_awaited = False

    @property
    def only_value(self) -> Term | None:
        return self.values[0] if len(self.values) == 1 else None


class _Scope:
    def __init__(self, parent: "_Scope | None", *, is_function: bool) -> None:
        self.parent = parent
        self.function: _Scope = self if is_function or parent is None else parent.function
        self.variables: dict[str, Variable] = {}
        # Where the defaults of its parameters are evaluated.
        self.defaults = self

    def find(self, name: str) -> Variable | None:
        scope: _Scope | None = self
        while scope and name not in scope.variables:
            scope = scope.parent
        return scope.variables[name] if scope else None


class Scopes:
    def __init__(self, body: Term) -> None:
        # For each name and declaration. A global is not among them.
        self.variables: dict[Term, Variable] = {}
        # What a parameter is known to be given: the module, in `import("a").then(module => …)`.
        self.arguments: dict[Term, Term] = {}
        self._top = _Scope(None, is_function=True)
        self._names: list[tuple[Term, _Scope, bool]] = []
        self._assignments: list[Term] = []
        self._count = 0
        self._visit(body, self._top, False)
        self._link()

    @property
    def top_level(self) -> dict[str, Variable]:
        return self._top.variables

    def _link(self) -> None:
        for name, scope, is_awaited in self._names:
            if variable := scope.find(name.text):
                self.variables[name] = variable
                variable.is_awaited |= is_awaited
        for assignment in self._assignments:
            target, value = assignment.parts
            if variable := self.variables.get(target):
                variable.values += (
                    [value, Term(Kind.OTHER, value.line)] if assignment.text else [value]
                )

    def _visit(self, term: Term, scope: _Scope, is_awaited: bool) -> None:
        kind = term.kind
        if kind is Kind.NAME:
            self._names.append((term, scope, is_awaited))
        elif kind is Kind.LET or kind is Kind.VAR:
            self.variables[term] = variable = self._declare(
                term.text, scope if kind is Kind.LET else scope.function
            )
            variable.values += term.parts
        elif kind is Kind.ASSIGN:
            self._assignments.append(term)
        elif kind is Kind.CALL:
            self._note_imported_argument(term)
        elif kind is Kind.FUNCTION:
            outer, scope, is_awaited = scope, _Scope(scope, is_function=True), False
            scope.defaults = outer if "eager" in term.text else scope
        elif kind is Kind.PARAMETER:
            scope = scope.defaults
        elif kind is Kind.BLOCK or kind is Kind.LOOP:
            scope = _Scope(scope, is_function=False)
        elif kind is Kind.CLASS or kind is Kind.OBJECT:
            scope = _Scope(scope, is_function=False)
            self._declare(THIS, scope).values.append(term)
        for part in term.parts:
            self._visit(part, scope, is_awaited or kind is Kind.AWAIT)

    def _declare(self, name: str, scope: _Scope) -> Variable:
        if name not in scope.variables:
            self._count += 1
            scope.variables[name] = Variable(
                name, name if scope is self._top else f"{name}@{self._count}"
            )
        return scope.variables[name]

    def _note_imported_argument(self, call: Term) -> None:
        callee, *given = call.parts
        if not (given and given[0].kind is Kind.FUNCTION and dotted(callee) == ".then"):
            return
        promise = callee.parts[0]
        if promise.kind is Kind.CALL and dotted(promise.parts[0]) == "import":
            for term in given[0].parts[0].walk():
                if term.kind is Kind.PARAMETER and term.text == "0":
                    self.arguments[term] = promise
