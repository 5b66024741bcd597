"""What a resolver answers."""

from collections.abc import Iterable

from msgspec import Struct


class Resolved(Struct, frozen=True, gc=False):
    """Every candidate for a specifier. Without `nodes` or `external`, it is `missing`."""

    nodes: tuple[str, ...] = ()
    # Builtins and installed packages that it may be, by their full names.
    external: tuple[str, ...] = ()
    # What it loads may be something that the tree doesn't hold.
    missing: bool = False


MISSING = Resolved(missing=True)


def in_tree(nodes: Iterable[str]) -> Resolved:
    """The result of a lookup in the tree, which is missing if it found nothing."""
    if found := tuple(nodes):
        return Resolved(found)
    return MISSING


def any_of(candidates: Iterable[Resolved]) -> Resolved:
    """Keep all that the candidates found. The result is missing only if each of them is."""
    nodes: tuple[str, ...] = ()
    external: tuple[str, ...] = ()
    missing = True
    for candidate in candidates:
        nodes += candidate.nodes
        external += candidate.external
        missing &= candidate.missing
    return Resolved(nodes, external, missing)


def along_with(result: Resolved, others: Iterable[Resolved]) -> Resolved:
    """Add what the others found, without letting them make up for a `result` that is missing."""
    found = any_of([result, *others])
    return Resolved(found.nodes, found.external, result.missing)
