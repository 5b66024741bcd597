"""The wildcard tables of `exports`, `imports`, tsconfig's `paths` and import maps."""

from collections.abc import Container, Iterator, Mapping
from typing import TypeVar

from truegreen.syntax.facts import GAP

T = TypeVar("T")


def lookup(mapping: Mapping[str, T], specifier: str) -> list[tuple[T, str]]:
    """The entry that wins, with what its wildcard matched. A gap adds every entry that could win."""
    if specifier in mapping:
        return [(mapping[specifier], "")]
    matches = [(key, star) for key in mapping if (star := _match(key, specifier)) is not None]
    best = sorted(matches, key=lambda match: (len(match[0].partition("*")[0]), len(match[0])))[-1:]
    known, gap, _ = specifier.partition(GAP)
    if gap:
        best += [
            (key, GAP)
            for key in mapping
            if key.startswith(known) and key.partition("*")[0] != known
        ]
    return [(mapping[key], star) for key, star in best]


def fill(target: str, star: str) -> str:
    return (
        target + star if target.endswith("/") and "*" not in target else target.replace("*", star)
    )


def all_targets(target: object) -> Iterator[str]:
    """Every string under any condition, and in any fallback list."""
    pending = [target]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending.extend(reversed(list(value.values() if isinstance(value, dict) else value)))


def chosen_targets(target: object, conditions: Container[str]) -> list[str]:
    """What Node would try under these conditions: one string, or a list's fallbacks."""
    if isinstance(target, dict):
        choices = (
            chosen_targets(value, conditions) for key, value in target.items() if key in conditions
        )
        return next(filter(None, choices), [])
    return list(all_targets(target))


def _match(key: str, specifier: str) -> str | None:
    prefix, star, suffix = key.partition("*")
    if not (star or key.endswith("/")) or not specifier.startswith(prefix):
        return None
    rest = specifier[len(prefix) :]
    if rest.endswith(GAP):
        return rest
    return rest.removesuffix(suffix) if rest.endswith(suffix) else None
