"""A coverage run for people: the worst files first, and the verdict on the last line."""

import textwrap

from truegreen.features.coverage.report import words
from truegreen.model.covered import METRICS, CoverageRecord, FileCounts
from truegreen.model.plan import RunRecord
from truegreen.report.text import counted

_SHOWN_FILES, _SHOWN_OTHERS = 20, 5


def coverage_lines(record: RunRecord) -> list[str]:
    if not isinstance(record, CoverageRecord) or record.report_dir is None:
        return []
    lines = [*_table(record), ""]
    if record.interpretation == "lower-bound":
        lines += [*textwrap.wrap(words.LOWER_BOUND, 100), ""]
    changed = [
        f"{file.path}: {words.line_ranges(file.changed_unproven)}"
        for file in record.files
        if file.changed_unproven
    ]
    if record.base:
        lines += _some("Changed lines that are not proven:", changed, _SHOWN_FILES) or [
            "Every changed line is proven."
        ]
    unmapped = list(
        dict.fromkeys(f"{entry.url or '(no URL)'}: {entry.why}" for entry in record.unmapped)
    )
    lines += _some("Scripts that ran and earned nothing:", unmapped, _SHOWN_OTHERS)
    lines += (f"{question:<26} {answer}" for question, _, answer in words.answers(record))
    lines += (
        f"  {words.threshold_in_words(threshold)}"
        for threshold in record.target
        if not threshold.reached
    )
    return lines if record.last_report else [*lines, f"report: {record.report_dir}/index.html"]


def coverage_tallies(record: RunRecord) -> list[str]:
    assert isinstance(record, CoverageRecord)
    least = "at least " if record.interpretation == "lower-bound" and record.branches.total else ""
    found = f"branches: {least}{words.share(record.branches)}" if record.report_dir else "no report"
    return [found, f"layers: {words.layers_in_words(record)}"]


def _table(record: CoverageRecord) -> list[str]:
    def row(name: str, counts: FileCounts | CoverageRecord) -> list[str]:
        others = (getattr(counts, metric) for metric in METRICS[1:])
        shares = (words.percent(ratio.proven, ratio.total) for ratio in others)
        return [words.share(counts.branches), f"{counts.branches.unprovable:,}", *shares, name]

    files = words.worst_first(record.files)
    rows = [
        ["branches", "unprovable", *METRICS[1:], "file"],
        *(row(f.path, f) for f in files[:_SHOWN_FILES]),
    ]
    more = (
        f", of which {len(files) - _SHOWN_FILES:,} are not shown"
        if len(files) > _SHOWN_FILES
        else ""
    )
    rows.append(row(f"all: {counted(len(files), 'file')}{more}", record))
    widths = [max(len(cells[column]) for cells in rows) for column in range(5)]
    return ["  ".join([*map(str.rjust, cells, widths), cells[-1]]) for cells in rows]


def _some(head: str, entries: list[str], most: int) -> list[str]:
    more = [f"  ... and {len(entries) - most:,} more"] if len(entries) > most else []
    return [head, *(f"  {entry}" for entry in entries[:most]), *more, ""] if entries else []
