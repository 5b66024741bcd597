"""Decides which cases of a file that runs can be left out, and whether its run bore that out.

A case is judged as a file is, by a record that lacks the functions which only other cases ran. The
cases that left something always run, and if one may now do otherwise, so do all after it.
"""

from collections.abc import Callable, Sequence

from msgspec import structs

from truegreen.ledger.passes import FilePass
from truegreen.model.cases import CaseUsage, functions_of, leaving_names
from truegreen.model.layers import Modules, with_modules
from truegreen.model.usage import Usage


def reusable_cases(found: FilePass, holds: Callable[[FilePass], bool]) -> list[CaseUsage]:
    """The cases of this pass that need not run."""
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
    reusable = []
    for case in usage.cases:
        case_holds = holds_with(with_functions(common.modules, case))
        if case.leaves and not case_holds:
            break
        if case_holds and not case.leaves:
            reusable.append(case)
    return reusable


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
