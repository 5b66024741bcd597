"""The single cases of a test file, where a probe tells them apart."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, structs

# For each module, some of its functions, as in `Usage.modules`.
Functions = dict[str, tuple[int, ...]]


class CaseUsage(Struct, frozen=True, array_like=True):
    """One case. It depends on all of its file's usage, less the functions of the other cases."""

    name: str
    # If not, it was skipped.
    passed: bool
    # It left something that a later case could meet.
    leaves: bool
    # Those that it ran, other than the ones that count for every case of the file.
    functions: Functions
    # It did not run, and has yet to get the record of its earlier pass.
    is_reused: bool = False
    # A digest of what it left. Later cases depend on that, and not on the functions that it ran.
    imprint: str | None = None


class CaseTotals(Struct, frozen=True):
    """How many of a file's cases run, and how many passed before."""

    run: int
    reused: int


def leaving_names(cases: Iterable[CaseUsage]) -> tuple[str, ...]:
    """The names of those that left something."""
    return tuple(case.name for case in cases if case.leaves)


def imprints_of(cases: Iterable[CaseUsage]) -> tuple[str, ...]:
    """Stands for what these cases left, as far as they have imprints."""
    return tuple(f"{case.imprint} {case.name}" for case in cases if case.imprint)


def is_in_order_among(names: Iterable[str], others: Iterable[str]) -> bool:
    """Whether all these names are among the others, in the same order."""
    rest = iter(others)
    return all(name in rest for name in names)


def functions_of(cases: Iterable[CaseUsage]) -> dict[str, set[int]]:
    """The functions that any of these cases ran."""
    found: dict[str, set[int]] = {}
    for case in cases:
        for path, functions in case.functions.items():
            found.setdefault(path, set()).update(functions)
    return found


def without_functions(
    cases: Sequence[CaseUsage], modules: Mapping[str, tuple[int, ...] | None]
) -> tuple[CaseUsage, ...]:
    """The same cases, once the functions of `modules` count for all of them."""
    common = {}
    for path in functions_of(cases):
        if path in modules:
            common[path] = set(modules[path] or ())
    return tuple(_without(case, common) for case in cases)


def _without(case: CaseUsage, common: Mapping[str, set[int]]) -> CaseUsage:
    functions = {}
    for path, ran in case.functions.items():
        functions[path] = tuple(sorted(set(ran).difference(common.get(path, ()))))
    return structs.replace(case, functions=functions)
