"""Adds measured items up."""

from collections.abc import Collection, Iterable

from truegreen.features.coverage.measurement import FileCoverage, Item, State
from truegreen.model.covered import FileCounts, Ratio

_RANK = {State.NOT_TAKEN: 0, State.UNPROVABLE: 1, State.PROVEN: 2}


def count_file(file: FileCoverage, changed_lines: Collection[int] = ()) -> FileCounts:
    """A file's figures for the run record, with those of `changed_lines` that have a gap."""
    changed_unproven = []
    if changed_lines:
        changed_unproven = sorted(lines_with_gaps(file).intersection(changed_lines))
    return FileCounts(
        path=file.path,
        blob=file.blob,
        branches=_ratio(file.arms()),
        lines=_ratio(best_statement_by_line(file).values()),
        statements=_ratio(file.statements),
        functions=_ratio(function.item for function in file.functions),
        bytes=file.bytes,
        changed_unproven=changed_unproven,
        excluded_lines=file.excluded_lines,
    )


def lines_with_gaps(file: FileCoverage) -> set[int]:
    """The lines on which something starts that is not proven."""
    return {item.span.line for item in file.items() if item.state is not State.PROVEN}


def best_statement_by_line(file: FileCoverage) -> dict[int, Item]:
    """For each line on which a statement starts, in order, the one of them that is best proven."""
    worst_first = sorted(
        file.statements, key=lambda item: (item.span.line, _RANK[item.state], item.count)
    )
    return {item.span.line: item for item in worst_first}


def total_of(ratios: Iterable[Ratio]) -> Ratio:
    """The ratio of several files together."""
    proven = unprovable = total = 0
    for ratio in ratios:
        proven += ratio.proven
        unprovable += ratio.unprovable
        total += ratio.total
    return Ratio(proven, unprovable, total)


def _ratio(items: Iterable[Item]) -> Ratio:
    states = [item.state for item in items]
    return Ratio(states.count(State.PROVEN), states.count(State.UNPROVABLE), len(states))
