"""Groups a report's files by the folders that hold them."""

from collections import defaultdict
from collections.abc import Iterable

from truegreen.features.coverage.counts import total_of
from truegreen.features.coverage.report.words import worst_first
from truegreen.model.covered import METRICS, FileCounts
from truegreen.model.paths import parent


def folders_of(files: Iterable[FileCounts]) -> list[tuple[FileCounts, list[FileCounts]]]:
    """The totals of each folder, and the files directly in it. The worst come first."""
    by_folder = defaultdict(list)
    for file in worst_first(files):
        by_folder[parent(file.path)].append(file)
    totals = [_total(folder, inside) for folder, inside in by_folder.items()]
    return [(total, by_folder[total.path]) for total in worst_first(totals)]


def _total(folder: str, files: list[FileCounts]) -> FileCounts:
    ratios = {metric: total_of(getattr(file, metric) for file in files) for metric in METRICS}
    return FileCounts(
        path=folder,
        blob="",
        branches=ratios["branches"],
        lines=ratios["lines"],
        statements=ratios["statements"],
        functions=ratios["functions"],
    )
