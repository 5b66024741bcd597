"""Which arguments the functions of one program may change."""

from collections.abc import Callable
from functools import cached_property

from truegreen.features.rules.values.borrowing import Borrowing
from truegreen.features.rules.values.changes import Change, is_reordering
from truegreen.syntax.terms.term import Kind, Term


class ChangedArguments:
    """`happens` says of a change whether it is one: handing a value on need not be."""

    def __init__(
        self, changes: list[Change], borrowing: Borrowing, happens: Callable[[Change], bool]
    ) -> None:
        self._changes = changes
        self._borrowing = borrowing
        self._happens = happens
        self._is_changed: dict[Term, bool] = {}

    def include(self, function: Term, argument: str) -> bool:
        """Whether the function may change what it is handed in this position, or under this keyword."""
        if argument.isdigit() and any(term.text == "cls" for term in function.parts[0].walk()):
            argument = str(int(argument) + 1)  # Python gives a class method its class first.
        for declared in function.parts[0].walk():
            for parameter in (part for part in declared.parts if part.kind is Kind.PARAMETER):
                is_meant = argument in (parameter.text, declared.text) or not parameter.text
                if is_meant and self._changes_parameter(parameter):
                    return True
        return False

    def _changes_parameter(self, parameter: Term) -> bool:
        if parameter not in self._is_changed:
            self._is_changed[parameter] = False  # Functions may hand it round in a circle.
            self._is_changed[parameter] = any(
                map(self._happens, self._by_parameter.get(parameter, ()))
            )
        return self._is_changed[parameter]

    @cached_property
    def _by_parameter(self) -> dict[Term, list[Change]]:
        found: dict[Term, list[Change]] = {}
        for change in self._changes:
            if change.is_within and not is_reordering(change):
                for parameter in self._borrowing.parameters(change.target):
                    found.setdefault(parameter, []).append(change)
        return found
