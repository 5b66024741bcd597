"""Compares counts with the target, as exact fractions."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from truegreen.config.coverage import Coverage
from truegreen.model.covered import METRICS, FileCounts, Metric, Ratio, Threshold
from truegreen.model.globs import matcher


def thresholds(
    config: Coverage, totals: Mapping[str, Ratio], files: Sequence[FileCounts]
) -> Iterator[Threshold]:
    for metric in METRICS:
        if (percent := getattr(config, metric)) is not None:
            yield _compare(None, metric, percent, totals)
    for glob, percent in config.critical.items():
        for file in files:
            if file.path == glob or matcher((glob,))(file.path):
                yield _compare(
                    file.path, "branches", percent, {name: getattr(file, name) for name in METRICS}
                )


def _compare(
    path: str | None, metric: Metric, percent: float, ratios: Mapping[str, Ratio]
) -> Threshold:
    """Where there is nothing of a kind, a target could not be missed, so the statements must reach it."""
    metric = metric if ratios[metric].total else "statements"
    proven, total = ratios[metric].proven, ratios[metric].total
    reached = proven * 100 >= Fraction(str(percent)) * total
    return Threshold(
        path=path, metric=metric, percent=percent, proven=proven, total=total, reached=reached
    )
