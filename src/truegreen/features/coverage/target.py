"""Compares counts with the target, as exact fractions."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from truegreen.config.coverage import Coverage
from truegreen.config.globs import matcher
from truegreen.model.covered import METRICS, FileCounts, Metric, Ratio, Threshold


def thresholds(
    config: Coverage, totals: Mapping[str, Ratio], files: Sequence[FileCounts]
) -> Iterator[Threshold]:
    """Each comparison that the config asks for: of the totals, then of each critical file."""
    for metric in METRICS:
        percent = getattr(config, metric)
        if percent is not None:
            yield _compare(None, metric, percent, totals)
    for glob, percent in config.critical.items():
        for file in files:
            if file.path == glob or matcher((glob,))(file.path):
                ratios = {"branches": file.branches, "statements": file.statements}
                yield _compare(file.path, "branches", percent, ratios)


def _compare(
    path: str | None, metric: Metric, percent: float, ratios: Mapping[str, Ratio]
) -> Threshold:
    # With nothing of a kind, a target could not be missed, so the statements must reach it.
    if not ratios[metric].total:
        metric = "statements"
    proven = ratios[metric].proven
    total = ratios[metric].total
    reached = proven * 100 >= Fraction(str(percent)) * total
    return Threshold(
        path=path, metric=metric, percent=percent, proven=proven, total=total, reached=reached
    )
