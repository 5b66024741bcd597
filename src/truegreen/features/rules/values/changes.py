"""Finds where a program changes a variable, a list or an object, and makes those unknown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truegreen.features.rules.values.data import Deleted, Items, Record, Unknown, forced
from truegreen.syntax.terms.term import Kind, Term, dotted

_MUTATOR_NAMES = """
push pop shift unshift splice fill append extend insert remove discard add delete clear set update
setdefault popitem appendleft popleft difference_update intersection_update
symmetric_difference_update
"""
_MUTATORS = frozenset(_MUTATOR_NAMES.split())
_REORDERERS = ("sort", "reverse", "copyWithin")
_MUTATES_FIRST_ARGUMENT = re.compile(
    r"Object\.(?:assign|definePropert\w+)|Reflect\.(?:set|\w+Property)|setattr|delattr"
    rf"|.*\.(?:{'|'.join(_MUTATORS)})\.(?:call|apply)"
)
# The key of a change that only moves a list's items about.
_ORDER = "%order"


class Change(NamedTuple):
    """A `term` that gives `target` a new value, or that mutates the value which it has."""

    term: Term
    target: Term
    is_mutation: bool = False
    # The field that a mutation changes. None stands for any of the contents.
    key: str | None = None
    # It may happen at any time, and any number of times.
    is_in_function: bool = False
    # What is changed may be anything that the target holds.
    is_deep: bool = False
    # `term` only passes the target to an imported function, at this position or by this keyword.
    argument: str | None = None
    # The target is not what the term names, but something that it may be an alias of.
    is_by_alias: bool = False

    @property
    def is_reordering(self) -> bool:
        """Whether it leaves a list with the same items."""
        return self.key == _ORDER

    @property
    def is_by_method_name(self) -> bool:
        """Whether it is taken for a change only because of a method's name, such as `update`."""
        if self.term.kind is not Kind.CALL or self.argument:
            return False
        return not _MUTATES_FIRST_ARGUMENT.fullmatch(dotted(self.term.parts[0]))


def changes_in(term: Term, *, is_in_function: bool = False) -> Iterator[Change]:
    """The changes that a term and all within it can make, in the order of the source."""
    for change in _own_changes(term, is_in_function):
        yield change._replace(is_in_function=is_in_function)
    if term.kind is Kind.FUNCTION:
        is_in_function = True
    for part in term.parts:
        yield from changes_in(part, is_in_function=is_in_function)


def changes_to_arguments(call: Term) -> Iterator[Change]:
    """The changes that a call makes if its function mutates what it is given."""
    for argument, value in arguments_of(call):
        if value.kind in (Kind.NAME, Kind.MEMBER, Kind.OBJECT, Kind.LIST):
            yield Change(
                call, value, is_mutation=True, is_in_function=True, is_deep=True, argument=argument
            )


def arguments_of(call: Term) -> Iterator[tuple[str, Term]]:
    """Each argument's keyword or position, with its value."""
    for position, argument in enumerate(call.parts[1:]):
        if argument.kind is Kind.PAIR:
            yield argument.parts[0].text, argument.parts[1]
        else:
            yield str(position), argument


def root_of(target: Term) -> Term | None:
    """The name that `a.b[c]` starts with."""
    while target.kind in (Kind.MEMBER, Kind.CALL):
        target = target.parts[0]
    if target.kind is Kind.NAME:
        return target
    return None


def invalidate(value: object, key: str | None, doubt: Unknown) -> None:
    """Make one key of a value unknown, or without a key, all of its contents."""
    value = forced(value)
    if isinstance(value, Items):
        if key == _ORDER:
            value.reordering = doubt
        else:
            value.doubt = doubt
    elif isinstance(value, Record):
        if key is None:
            value.invalidate(doubt)
        elif key != _ORDER:
            _invalidate_field(value, key, doubt)


def invalidate_deeply(value: object, key: str | None, doubt: Unknown) -> None:
    """As `invalidate`, for a value and all that it holds. Setting a key leaves a list alone."""
    pending = [value]
    seen = set()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        if isinstance(value, Record):
            seen.add(id(value))
            pending.extend(value.values())
            invalidate(value, key, doubt)
        elif isinstance(value, Items):
            seen.add(id(value))
            pending.extend(value)
            if key in (None, _ORDER):
                invalidate(value, key, doubt)


def _invalidate_field(record: Record, key: str, doubt: Unknown) -> None:
    if key not in record or isinstance(doubt, Deleted):
        record.doubt = doubt
    record[key] = doubt


def _own_changes(term: Term, is_in_function: bool) -> list[Change]:
    if term.kind is Kind.ASSIGN:
        target = term.parts[0]
        if target.kind is Kind.LIST:
            return [_assignment(term, item) for item in target.parts]
        return [_assignment(term, target)]
    if term.kind is Kind.VAR and term.parts and not is_in_function:
        return [Change(term, term)]
    if term.kind is Kind.EXPORT:
        return [Change(term, Term(Kind.NAME, term.line, "module"), is_mutation=True)]
    if term.kind is Kind.CALL:
        return _changes_by_call(term)
    return []


def _assignment(term: Term, target: Term) -> Change:
    if target.kind is not Kind.MEMBER:
        return Change(term, target)
    owner, key = target.parts
    if key.kind in (Kind.KEY, Kind.STRING):
        return Change(term, owner, is_mutation=True, key=key.text)
    return Change(term, owner, is_mutation=True)


def _changes_by_call(call: Term) -> list[Change]:
    callee, *arguments = call.parts
    if arguments and _MUTATES_FIRST_ARGUMENT.fullmatch(dotted(callee)):
        return [Change(call, arguments[0], is_mutation=True)]
    if callee.kind is not Kind.MEMBER:
        return []
    owner, method = callee.parts
    if method.text in _MUTATORS:
        return [Change(call, owner, is_mutation=True)]
    if method.text in _REORDERERS:
        return [Change(call, owner, is_mutation=True, key=_ORDER)]
    return []
