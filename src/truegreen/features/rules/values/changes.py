"""Finds where a program changes a variable, a list or an object, and marks what that leaves unknown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truegreen.features.rules.values.data import Items, Record, Unknown, forced
from truegreen.syntax.terms.term import Kind, Term, dotted

_CHANGING = frozenset(
    "push pop shift unshift splice fill append extend insert remove discard add delete clear set update "  # noqa: SIM905
    "setdefault popitem appendleft popleft difference_update intersection_update symmetric_difference_update".split()
)
_CHANGING_ITS_ARGUMENT = re.compile(
    r"Object\.(?:assign|definePropert\w+)|Reflect\.(?:set|\w+Property)|setattr|delattr"
    rf"|.*\.(?:{'|'.join(_CHANGING)})\.(?:call|apply)"
)
_REORDERING = ("sort", "reverse", "copyWithin")
# The key of a change that only moves a list's items about.
_ORDER = "%order"


class Deleted(Unknown):
    """Not even the key is known to be there."""


class Change(NamedTuple):
    """`term` gives `target` a new value, or with `is_within` changes its `key`, or any of its contents."""

    term: Term
    target: Term
    is_within: bool
    key: str | None
    is_in_function: bool
    # What is changed may be anything that the target holds.
    is_deep: bool = False
    # `term` is a call that only hands it to an imported function, as the argument with this position or keyword.
    argument: str | None = None
    # The target is not what the term names, but something that it may have come from.
    is_traced: bool = False


def changes_in(term: Term, is_in_function: bool = False) -> Iterator[Change]:
    kind, parts = term.kind, term.parts
    if kind is Kind.ASSIGN:
        for target in parts[0].parts if parts[0].kind is Kind.LIST else parts[:1]:
            yield _assignment(term, target, is_in_function)
    elif kind is Kind.VAR and parts and not is_in_function:
        yield Change(term, term, False, None, False)
    elif kind is Kind.EXPORT:
        yield Change(term, Term(Kind.NAME, term.line, "module"), True, None, is_in_function)
    elif kind is Kind.CALL and parts[1:] and _CHANGING_ITS_ARGUMENT.fullmatch(dotted(parts[0])):
        yield Change(term, parts[1], True, None, is_in_function)
    elif kind is Kind.CALL and parts[0].kind is Kind.MEMBER and parts[0].parts[1].text in _CHANGING:
        yield Change(term, parts[0].parts[0], True, None, is_in_function)
    elif (
        kind is Kind.CALL and parts[0].kind is Kind.MEMBER and parts[0].parts[1].text in _REORDERING
    ):
        yield Change(term, parts[0].parts[0], True, _ORDER, is_in_function)
    for part in parts:
        yield from changes_in(part, is_in_function or kind is Kind.FUNCTION)


def handed_by(call: Term) -> Iterator[Change]:
    """The changes that a call makes if its function changes what it is handed."""
    for position, given in enumerate(call.parts[1:]):
        argument = str(position)
        if given.kind is Kind.PAIR:
            argument, given = given.parts[0].text, given.parts[1]
        if given.kind in (Kind.NAME, Kind.MEMBER, Kind.OBJECT, Kind.LIST):
            yield Change(call, given, True, None, True, True, argument)


def _assignment(term: Term, target: Term, is_in_function: bool) -> Change:
    if target.kind is not Kind.MEMBER:
        return Change(term, target, False, None, is_in_function)
    owner, key = target.parts
    return Change(
        term, owner, True, key.text if key.kind in (Kind.KEY, Kind.STRING) else None, is_in_function
    )


def is_by_method(change: Change) -> bool:
    """Whether it is taken for a change only because of a method's name, such as `update`."""
    if change.term.kind is not Kind.CALL or change.argument:
        return False
    return not _CHANGING_ITS_ARGUMENT.fullmatch(dotted(change.term.parts[0]))


def is_reordering(change: Change) -> bool:
    return change.key == _ORDER


def root_of(target: Term) -> Term | None:
    """The name that `a.b[c]` starts with."""
    while target.kind in (Kind.MEMBER, Kind.CALL):
        target = target.parts[0]
    return target if target.kind is Kind.NAME else None


def cloud(value: object, key: str | None, doubt: Unknown) -> None:
    """Make a key unknown, or without one, all the contents."""
    value = forced(value)
    if key == _ORDER:
        if isinstance(value, Items):
            value.reordering = doubt
    elif isinstance(value, Items):
        value.doubt = doubt
    elif isinstance(value, Record) and key is None:
        value.cloud(doubt)
    elif isinstance(value, Record) and key is not None:
        value.doubt = value.doubt if key in value and not isinstance(doubt, Deleted) else doubt
        value[key] = doubt


def cloud_within(value: object, key: str | None, doubt: Unknown) -> None:
    """The same for a value and all that it holds. Setting a key leaves a list's items as they are."""
    pending, seen = [value], set()
    while pending:
        if isinstance(value := pending.pop(), Items | Record) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, Record) else value
            if key in (None, _ORDER) or isinstance(value, Record):
                cloud(value, key, doubt)
