"""Decides which cases of a file that runs can be left out, and whether its run bore that out.

A case is judged as a file is, by a record that lacks the functions which only other cases ran. The
cases that left something always run. If one may now do otherwise, so do all after it, unless it has
an imprint. The run must then show the same imprint.
"""

from collections.abc import Callable, Collection, Sequence

from msgspec import structs

from truegreen.ledger.passes import FilePass
from truegreen.model.cases import CaseUsage, functions_of, leaving_names
from truegreen.model.layers import Modules, with_modules
from truegreen.model.usage import Usage


def holding_cases(found: FilePass, holds: Callable[[FilePass], bool]) -> list[CaseUsage]:
    """The cases that will do what they did, if those before them leave the same imprints."""
    usage = found.usage
    if usage is None or usage.opaque or not usage.cases:
        return []
    common = structs.replace(
        usage, modules=common_modules(usage), collected=(*usage.collected, found.test.file)
    )

    def holds_with(modules: Modules) -> bool:
        return holds(structs.replace(found, usage=structs.replace(common, modules=modules)))

    if not holds_with(common.modules):
        return []
    holding = []
    for case in usage.cases:
        if holds_with(with_functions(common.modules, case)):
            holding.append(case)
        elif case.leaves and not case.imprint:
            break
    return holding


def with_earlier_imprints(
    before: Sequence[CaseUsage], now: Sequence[CaseUsage], holding: Collection[CaseUsage]
) -> tuple[CaseUsage, ...]:
    """The cases of a run, in which those that did just as before have their earlier imprints.

    Such a case's imprint can differ only by chance, as when it holds an address or the time.
    """
    unchanged = {case.name for case in holding}
    kept = {}
    leaving_before = [case for case in before if case.leaves]
    leaving_now = [case for case in now if case.leaves]
    for was, case in zip(leaving_before, leaving_now, strict=False):
        if was.name != case.name:
            break
        if was.name not in unchanged and (not was.imprint or was.imprint != case.imprint):
            break
        if was.imprint and case.imprint:
            kept[case.name] = structs.replace(case, imprint=was.imprint)
    return tuple(kept.get(case.name, case) for case in now)


def common_modules(usage: Usage) -> Modules:
    """A file's modules, with only those functions that count for all of its cases."""
    changed = {}
    for path, of_cases in functions_of(usage.cases).items():
        ran = usage.modules.get(path)
        if ran is not None:
            changed[path] = tuple(index for index in ran if index not in of_cases)
    return with_modules(usage.modules, changed)


def with_functions(modules: Modules, case: CaseUsage) -> Modules:
    """These modules, with the functions that one case ran."""
    changed = {}
    for path, of_case in case.functions.items():
        ran = modules.get(path, ())
        if ran is not None:
            changed[path] = tuple(sorted({*ran, *of_case}))
    return with_modules(modules, changed)


def bears_out(before: Sequence[CaseUsage], now: Sequence[CaseUsage]) -> bool:
    """Whether each case that was left out would have met what it met in its earlier pass."""
    earlier = {case.name: case for case in before}
    for case in now:
        was = earlier.get(case.name)
        if was is None and case.is_reused:
            return False
        if not case.passed and (was is None or was.passed):
            return False  # A plugin may skip a case for lack of another.
    if not any(case.is_reused for case in now):
        return False
    last = max(place for place, case in enumerate(now) if case.is_reused)
    for case in now[:last]:
        was = earlier.get(case.name)
        if was and was.imprint and was.imprint != case.imprint:
            return False
    # Those that were left out, and all that may have left something for them.
    known_to_leave = set(leaving_names(before))
    in_run = [
        case.name
        for case in now[: last + 1]
        if case.is_reused or case.leaves or case.name in known_to_leave
    ]
    if not known_to_leave.issuperset(leaving_names(now[:last])):
        return False
    if not known_to_leave:
        return True
    reused = {case.name for case in now if case.is_reused}
    in_pass = [case.name for case in before if case.leaves or case.name in reused]
    return in_pass[: len(in_run)] == in_run
