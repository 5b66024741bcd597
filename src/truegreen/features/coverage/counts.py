"""Adds measured items up."""

from collections.abc import Collection, Iterable

from truegreen.features.coverage.measurement import FileCoverage, Item, State
from truegreen.model.covered import FileCounts, Ratio

_RANK = {State.NOT_TAKEN: 0, State.UNPROVABLE: 1, State.PROVEN: 2}


def count_file(file: FileCoverage, changed_lines: Collection[int] = ()) -> FileCounts:
    return FileCounts(
        path=file.path,
        blob=file.blob,
        branches=_ratio(arm for branch in file.branches for arm in branch.arms),
        lines=_ratio(lines_of(file).values()),
        statements=_ratio(file.statements),
        functions=_ratio(function.item for function in file.functions),
        bytes=file.bytes,
        changed_unproven=sorted(gaps_of(file).intersection(changed_lines)) if changed_lines else [],
    )


def gaps_of(file: FileCoverage) -> set[int]:
    """The lines on which something starts that is not proven."""
    arms = (arm for branch in file.branches for arm in branch.arms)
    items = (*file.statements, *(function.item for function in file.functions), *arms)
    return {item.span.line for item in items if item.state is not State.PROVEN}


def lines_of(file: FileCoverage) -> dict[int, Item]:
    """For each line on which a statement starts, in order, the one of them that is best proven."""
    ranked = sorted(
        file.statements, key=lambda item: (item.span.line, _RANK[item.state], item.count)
    )
    return {item.span.line: item for item in ranked}


def added(ratios: Iterable[Ratio]) -> Ratio:
    rows = [(ratio.proven, ratio.unprovable, ratio.total) for ratio in ratios]
    return Ratio(*map(sum, zip(*rows, strict=True)))


def _ratio(items: Iterable[Item]) -> Ratio:
    states = [item.state for item in items]
    return Ratio(states.count(State.PROVEN), states.count(State.UNPROVABLE), len(states))
