"""Which arguments the functions of one program may mutate."""

from collections.abc import Callable, Iterator
from functools import cached_property

from truegreen.features.rules.values.aliases import Aliases
from truegreen.features.rules.values.changes import Change
from truegreen.syntax.terms.term import Kind, Term


class MutatedArguments:
    """`may_happen` says whether a change is one at all: passing a value on need not be."""

    def __init__(
        self, changes: list[Change], aliases: Aliases, may_happen: Callable[[Change], bool]
    ) -> None:
        self._changes = changes
        self._aliases = aliases
        self._may_happen = may_happen
        self._is_mutated: dict[Term, bool] = {}

    def include(self, function: Term, argument: str) -> bool:
        """Whether a function may mutate what it is given at this position, or by this keyword."""
        return any(map(self._mutates, _parameters_for(function, argument)))

    def _mutates(self, parameter: Term) -> bool:
        if parameter not in self._is_mutated:
            self._is_mutated[parameter] = False  # Functions may pass it round in a cycle.
            changes = self._changes_by_parameter.get(parameter, ())
            self._is_mutated[parameter] = any(map(self._may_happen, changes))
        return self._is_mutated[parameter]

    @cached_property
    def _changes_by_parameter(self) -> dict[Term, list[Change]]:
        changes: dict[Term, list[Change]] = {}
        for change in self._changes:
            if change.is_mutation and not change.is_reordering:
                for parameter in self._aliases.parameters(change.target):
                    changes.setdefault(parameter, []).append(change)
        return changes


def _parameters_for(function: Term, argument: str) -> Iterator[Term]:
    """The parameters that may receive an argument."""
    terms = list(function.parts[0].walk())
    if argument.isdigit() and any(term.text == "cls" for term in terms):
        argument = str(int(argument) + 1)  # Python gives a class method its class first.
    for declaration in terms:
        for parameter in declaration.parts:
            if parameter.kind is not Kind.PARAMETER:
                continue
            if argument in (parameter.text, declaration.text) or not parameter.text:
                yield parameter
