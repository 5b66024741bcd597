"""Lets the usages of many files hold what they have in common only once."""

from bisect import bisect_left
from collections import ChainMap
from collections.abc import Mapping, Sequence

# Each module, with the functions that may have run. None stands for all of them.
Modules = Mapping[str, tuple[int, ...] | None]

_MOST_SEARCHED = 64


def layered(own: Modules, base: Modules) -> Modules:
    """`base`, with `own` laid over it. Neither is copied, so nobody may change them."""
    if not base:
        return own
    return ChainMap(own, base)  # type: ignore[arg-type]


def layers_of(modules: Modules) -> tuple[Modules, Modules]:
    """The two arguments that `layered` was given."""
    if isinstance(modules, ChainMap):
        return modules.maps[0], modules.maps[1]
    return modules, {}


def with_modules(modules: Modules, changed: Modules) -> Modules:
    """The same modules, with these in place of some."""
    own, base = layers_of(modules)
    return layered({**own, **changed}, base)


def united_modules(groups: Sequence[Modules]) -> Modules:
    """Each module with the functions of all these. The first base that there is stays shared."""
    layers = [layers_of(modules) for modules in groups]
    base: Modules = next((base for _, base in layers if base), {})
    own: dict[str, tuple[int, ...] | None] = {}
    for top, bottom in layers:
        if bottom is not base:
            _add_modules(own, base, dict(bottom.items() - base.items()))
        _add_modules(own, base, top)
    return layered(own, base)


def _add_modules(own: dict[str, tuple[int, ...] | None], base: Modules, more: Modules) -> None:
    for path, ran in more.items():
        known = own.get(path, base.get(path, ()))
        united = None
        if ran is not None and known is not None:
            united = tuple(sorted({*known, *ran}))
        if path not in base or united != known:
            own[path] = united


def united_paths(groups: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """The union of sorted groups. If the largest holds all, it is that very object."""
    largest = max(groups, key=len)
    new: set[str] = set()
    for group in groups:
        if group is not largest:
            new.update(_missing(group, largest))
    if not new:
        return largest
    return tuple(sorted([*largest, *new]))


def _missing(paths: tuple[str, ...], known: tuple[str, ...]) -> set[str]:
    if len(paths) > _MOST_SEARCHED:
        return set(paths).difference(known)
    missing = set()
    for path in paths:
        position = bisect_left(known, path)
        if known[position : position + 1] != (path,):
            missing.add(path)
    return missing
