"""What a condition proves, and how that changes the context of the code that depends on it."""

from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from truegreen.syntax.outline.facts import OWN, UNKNOWN, Condition, Context, spelling
from truegreen.syntax.outline.resolver import Resolver
from truegreen.syntax.terms.term import Kind, Term, dotted

FALSE_LITERALS = ("false", "0", "null")
_MAIN_TESTS = ("__name__", "require.main", ".main")
_MOST_ALIASES = 8
_MOST_CONDITIONS = 48


def literal_truth(condition: Term) -> bool | None:
    """The value of a condition that is written as a literal."""
    if condition.kind is Kind.LITERAL:
        return condition.text not in FALSE_LITERALS
    if condition.kind is not Kind.NOT:
        return None
    inner = literal_truth(condition.parts[0])
    if inner is None:
        return None
    return not inner


def is_main_test(condition: Term) -> bool:
    """Whether this is `__name__ == "__main__"`, or the like."""
    return any(dotted(term) in _MAIN_TESTS for term in (condition, *condition.parts))


def in_branch(context: Context, choice: int, holds: bool) -> Context:
    """The context on one side of the choice that has this number."""
    branches = (*context.branches, (choice, holds))
    return replace(context, branches=branches[:_MOST_CONDITIONS])


class Conditions:
    """Numbers a program's choices, and works out what is known on each side of one."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._numbers = count()

    def next_choice(self) -> int:
        """A number that no other choice has."""
        return next(self._numbers)

    def optional(self, context: Context) -> Context:
        """The context of code that may be passed over, and that has no other side."""
        return in_branch(context, self.next_choice(), True)

    def assuming(self, context: Context, condition: Term, holds: bool) -> Context:
        """The context once a condition has turned out to be true, or false."""
        known = context.conditions
        if proved := tuple(self._proved(condition, holds)):
            known = tuple(dict.fromkeys(known + proved))[:_MOST_CONDITIONS]
        is_impossible = literal_truth(condition) == (not holds)
        return replace(
            context,
            conditions=known,
            is_dead=context.is_dead or is_impossible,
            is_first=False,
        )

    def asks_if_program(self, condition: Term) -> bool:
        """Whether it asks if the file is the program, also by way of `process.argv[1]`."""
        for term in condition.walk():
            for part in self._resolver.constants.resolve(term).walk():
                if is_main_test(part) or dotted(part) == "process.argv.1":
                    return True
        return False

    def _proved(
        self, term: Term, holds: bool, *, is_awaited: bool = False, depth: int = 0
    ) -> Iterator[Condition]:
        if term.kind is Kind.NOT:
            yield from self._proved(term.parts[0], not holds, depth=depth)
        elif term.kind is Kind.AWAIT:
            yield from self._proved(term.parts[0], holds, is_awaited=True, depth=depth)
        elif term.kind is Kind.BINARY:
            for operand, truth in _implied(term, holds):
                yield from self._proved(operand, truth, depth=depth)
        elif self._is_cast_to_boolean(term):
            yield from self._proved(term.parts[1], holds, depth=depth)
        elif term.kind in (Kind.NAME, Kind.MEMBER, Kind.CALL):
            yield from self._proved_of_value(term, holds, is_awaited, depth)

    def _proved_of_value(
        self, term: Term, holds: bool, is_awaited: bool, depth: int
    ) -> Iterator[Condition]:
        variable = self._resolver.scopes.variables.get(term)
        if variable is None:
            origin = self._resolver.only_origin(term)
            if origin[0] != UNKNOWN:
                yield Condition(origin, holds, is_awaited)
            return
        value = variable.only_value
        if value and depth < _MOST_ALIASES:
            yield from self._proved(value, holds, is_awaited=is_awaited, depth=depth + 1)
        if variable.is_top_level:
            yield Condition((OWN, variable.label), holds, is_awaited)

    def _is_cast_to_boolean(self, term: Term) -> bool:
        if term.kind is not Kind.CALL or len(term.parts) != 2:
            return False
        return spelling(self._resolver.only_origin(term.parts[0])) in ("Boolean", "bool")


def _implied(operation: Term, holds: bool) -> Iterator[tuple[Term, bool]]:
    """Each operand whose truth follows from that of the whole, with that truth."""
    left, right = operation.parts
    if (operation.text, holds) in (("&&", True), ("||", False)):
        yield left, holds
        yield right, holds
    elif operation.text in ("==", "!="):
        are_equal = holds == (operation.text == "==")
        for operand, other in ((left, right), (right, left)):
            if other.kind is Kind.LITERAL and other.text in ("true", "false"):
                yield operand, are_equal == (other.text == "true")
