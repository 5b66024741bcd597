"""Makes unknown whatever a program changes in ways that are not followed.

Those are the changes in branches, in loops and in functions, and those made through an alias.
"""

from collections.abc import Callable, Iterable

from truegreen.features.rules.values.aliases import Aliases
from truegreen.features.rules.values.arguments import MutatedArguments
from truegreen.features.rules.values.changes import (
    Change,
    changes_in,
    changes_to_arguments,
    invalidate,
    invalidate_deeply,
    root_of,
)
from truegreen.features.rules.values.data import Deleted, Function, Items, Record, Unknown, forced
from truegreen.features.rules.values.expressions import Expressions, Slot, Variables
from truegreen.features.rules.values.imported import imported_variables
from truegreen.syntax.terms.term import DELETED, UNKNOWN_UPDATE, Kind, Term

_STEPS = (Kind.MEMBER, Kind.CALL)


class UncertainChanges:
    """The changes of one program, which it applies to that program's `variables`.

    `export` sets one of the program's exports. `mutates_argument` says whether a function of the
    tree may mutate what it is given at some position, or by some keyword.
    """

    def __init__(
        self,
        body: Term,
        expressions: Expressions,
        variables: Variables,
        *,
        is_python: bool,
        export: Callable[[str, object], None],
        mutates_argument: Callable[[Function, str], bool],
    ) -> None:
        self._expressions = expressions
        self._variables = variables
        self._is_python = is_python
        self._export = export
        self._mutates_argument = mutates_argument
        self._aliases = Aliases(body, expressions.scopes)
        self.imports = imported_variables(body, expressions)
        self._changes = list(changes_in(body))
        for call in body.find_all(Kind.CALL):
            if self._is_imported(call.parts[0]):
                self._changes.extend(changes_to_arguments(call))
        self.mutated_arguments = MutatedArguments(self._changes, self._aliases, self._may_happen)

    def at_any_time(self) -> dict[Slot, list[Change]]:
        """What functions change, and what is changed through an alias, by the variable."""
        by_slot: dict[Slot, list[Change]] = {}
        for written in self._changes:
            changes = self._through_aliases(written)
            if written.is_in_function:
                changes.insert(0, written)
            for change in changes:
                # Another module's value that is passed on is left to `apply_to_imports`, so that
                # not every imported module has to be read.
                if change.argument and self._is_imported(change.target):
                    continue
                if root := root_of(change.target):
                    by_slot.setdefault(self._expressions.slot(root), []).append(change)
        return by_slot

    def apply_to_imports(self, specifiers: set[str], *, only_arguments: bool) -> None:
        """Make unknown whatever the program may mutate in the modules of these specifiers."""
        watched = {slot for slot, imported in self.imports.items() if imported.is_from(specifiers)}
        for written in map(self._in_place, self._changes):
            if not written.is_mutation or (only_arguments and not written.argument):
                continue
            for change in (written, *self._through_aliases(written)):
                root = root_of(change.target)
                if root and self._expressions.slot(root) in watched:
                    self.apply([change])

    def apply(self, changes: Iterable[Change]) -> None:
        """Make the targets of these changes unknown."""
        for change in changes:
            if self._is_harmless(change):
                continue
            doubt = self._doubt_for(change)
            if change.term.kind is Kind.EXPORT:
                self._export(change.term.text, doubt)
            elif change.is_mutation:
                self._invalidate_contents(change, doubt)
            else:
                self._invalidate_variable(change, doubt)

    def _value(self, term: Term) -> object:
        return forced(self._expressions.value(term, self._variables))

    def _is_imported(self, term: Term) -> bool:
        root = root_of(term)
        return root is not None and self._expressions.slot(root) in self.imports

    def _through_aliases(self, change: Change) -> list[Change]:
        if not change.is_mutation:
            return []
        changes = []
        for alias in self._aliases.top_level(change.target):
            is_deep = alias.is_deep or change.is_deep
            changes.append(change._replace(target=alias.term, is_deep=is_deep, is_by_alias=True))
        return changes

    def _in_place(self, change: Change) -> Change:
        """Python's `+=` mutates the very list that the name stands for."""
        if self._is_python and change.term.kind is Kind.ASSIGN and change.term.text:
            return change._replace(is_mutation=True)
        return change

    def _may_happen(self, change: Change) -> bool:
        """A function of the tree is looked into. A package's is taken to leave arguments alone."""
        if change.argument is None:
            return True
        function = self._value(change.term.parts[0])
        return isinstance(function, Function) and self._mutates_argument(function, change.argument)

    def _is_harmless(self, change: Change) -> bool:
        if change.argument:
            is_mutable = isinstance(self._value(change.target), Items | Record)
            if not is_mutable or not self._may_happen(change):
                return True
        if change.is_mutation and self._is_imported(change.target):
            return self._only_uses_code(change)
        return False

    def _only_uses_code(self, change: Change) -> bool:
        """Whether it leaves the imported class or module alone that its target starts at.

        So does `Price.objects.update()`, and a change to what `models.load()` gave.
        """
        target = change.target
        value = self._value(target)
        first_unknown = None
        while isinstance(value, Unknown) and target.kind in _STEPS:
            first_unknown = target
            target = target.parts[0]
            value = self._value(target)
        if not _holds_code(value):
            return False
        if first_unknown:
            return first_unknown.kind is Kind.CALL or first_unknown.parts[1].kind is Kind.KEY
        return change.is_by_method_name or (change.is_by_alias and change.is_deep)

    def _doubt_for(self, change: Change) -> Unknown:
        why = "it may or may not be changed here"
        place = self._expressions.place(change.term)
        if any(part.text == DELETED for part in change.term.parts):
            return Deleted(why, place)
        return Unknown(why, place)

    def _invalidate_variable(self, change: Change, doubt: Unknown) -> None:
        slot = self._expressions.slot(change.target)
        if self._is_python and change.term.text == UNKNOWN_UPDATE:  # `|=` works in place.
            invalidate(self._variables.get(slot), None, doubt)
        self._variables[slot] = doubt

    def _invalidate_contents(self, change: Change, doubt: Unknown) -> None:
        """Where it is not known which item of a list or an object is mutated, any may be."""
        target = change.target
        value = self._value(target)
        if change.is_deep:
            invalidate_deeply(value, change.key, doubt)
        else:
            invalidate(value, change.key, doubt)
        while isinstance(value, Unknown) and target.kind in _STEPS:
            value = self._value(target.parts[0])
            if not _takes_known_field(target, value):
                invalidate_deeply(value, change.key, doubt)
            target = target.parts[0]


def _holds_code(value: object) -> bool:
    if not isinstance(value, Record):
        return False
    return value.is_namespace or any(isinstance(field, Function) for field in value.values())


def _takes_known_field(step: Term, owner: object) -> bool:
    return step.kind is Kind.MEMBER and isinstance(owner, Record) and step.parts[1].text in owner
