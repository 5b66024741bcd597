"""The wildcard tables of `exports`, `imports`, tsconfig's `paths` and import maps."""

from collections.abc import Container, Iterator, Mapping
from typing import TypeVar

from truegreen.syntax.facts import GAP

T = TypeVar("T")


def lookup(mapping: Mapping[str, T], specifier: str) -> list[tuple[T, str]]:
    """The value of the entry that wins, with what its wildcard matched.

    A specifier with a gap also gets every entry that could win.
    """
    if specifier in mapping:
        return [(mapping[specifier], "")]

    stars = {}
    for key in mapping:
        star = _match(key, specifier)
        if star is not None:
            stars[key] = star
    found = []
    if stars:
        winner = max(reversed(stars), key=_specificity)  # Of equals, the last.
        found.append((mapping[winner], stars[winner]))

    known, gap, _ = specifier.partition(GAP)
    if gap:
        for key, value in mapping.items():
            if key.startswith(known) and key.partition("*")[0] != known:
                found.append((value, GAP))
    return found


def fill(target: str, star: str) -> str:
    """Put what a wildcard matched into a target. One that ends in a slash takes it at its end."""
    if target.endswith("/") and "*" not in target:
        return target + star
    return target.replace("*", star)


def all_targets(target: object) -> Iterator[str]:
    """Every string under any condition, and in any fallback list."""
    pending = [target]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            pending.extend(reversed(value.values()))
        elif isinstance(value, list):
            pending.extend(reversed(value))


def chosen_targets(target: object, conditions: Container[str]) -> list[str]:
    """What Node would try under these conditions: one string, or a list's fallbacks."""
    if not isinstance(target, dict):
        return list(all_targets(target))
    for condition, value in target.items():
        if condition not in conditions:
            continue
        if chosen := chosen_targets(value, conditions):
            return chosen
    return []


def _specificity(key: str) -> tuple[int, int]:
    prefix = key.partition("*")[0]
    return len(prefix), len(key)


def _match(key: str, specifier: str) -> str | None:
    """What the key's wildcard matches. A key that ends in a slash has one after that."""
    prefix, star, suffix = key.partition("*")
    has_wildcard = star or key.endswith("/")
    if not has_wildcard or not specifier.startswith(prefix):
        return None
    rest = specifier[len(prefix) :]
    if rest.endswith(GAP):
        return rest
    if rest.endswith(suffix):
        return rest.removesuffix(suffix)
    return None
