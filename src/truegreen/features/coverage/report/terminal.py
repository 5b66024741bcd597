"""A coverage run for people: the worst files first, and the verdict on the last line."""

import textwrap

from truegreen.features.coverage.report import words
from truegreen.model.covered import CoverageRecord, FileCounts
from truegreen.model.plan import RunRecord
from truegreen.report.text import counted

_SHOWN_FILES = 20
_SHOWN_SCRIPTS = 5
_HEADINGS = ["branches", "unprovable", "lines", "statements", "functions", "file"]


def coverage_lines(record: RunRecord) -> list[str]:
    """The figures of a run that has a report, and what they leave open."""
    if not isinstance(record, CoverageRecord) or record.report_dir is None:
        return []
    lines = [*_table(record), ""]
    if record.interpretation == "lower-bound":
        lines += [*textwrap.wrap(words.LOWER_BOUND, 100), ""]
    if exclusions := words.exclusions_in_words(record):
        lines += [exclusions, ""]
    if record.base:
        lines += _changed_lines(record)
    if record.unmapped:
        lines += _unmapped_scripts(record)
    for answer in words.answers(record):
        lines.append(f"{answer.question:<26} {answer.text}")
    for threshold in record.target:
        if not threshold.reached:
            lines.append(f"  {words.threshold_in_words(threshold)}")
    if not record.last_report:
        lines.append(f"report: {record.report_dir}/index.html")
    return lines


def coverage_tallies(record: RunRecord) -> list[str]:
    """What the last line says of coverage, beside the verdict."""
    assert isinstance(record, CoverageRecord)
    return [_branch_tally(record), f"layers: {words.layers_in_words(record)}"]


def _branch_tally(record: CoverageRecord) -> str:
    if not record.report_dir:
        return "no report"
    if record.interpretation == "lower-bound" and record.branches.total:
        return f"branches: at least {words.share(record.branches)}"
    return f"branches: {words.share(record.branches)}"


def _table(record: CoverageRecord) -> list[str]:
    files = words.worst_first(record.files)
    failing = {threshold.path for threshold in record.target if not threshold.reached}
    shown = files[:_SHOWN_FILES]
    shown += [file for file in files[_SHOWN_FILES:] if file.path in failing]
    rows = [_HEADINGS]
    rows += [_row(file.path, file) for file in shown]
    name_of_all = f"all: {counted(len(files), 'file')}"
    if len(files) > len(shown):
        name_of_all += f", of which {len(files) - len(shown):,} are not shown"
    rows.append(_row(name_of_all, record))

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    widths[-1] = 0  # The names are not aligned to the right.
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def _row(name: str, counts: FileCounts | CoverageRecord) -> list[str]:
    row = [words.share(counts.branches), f"{counts.branches.unprovable:,}"]
    for ratio in (counts.lines, counts.statements, counts.functions):
        row.append(words.percent(ratio.proven, ratio.total))
    return [*row, name]


def _changed_lines(record: CoverageRecord) -> list[str]:
    entries = [
        f"{file.path}: {words.line_ranges(file.changed_unproven)}"
        for file in record.files
        if file.changed_unproven
    ]
    if not entries:
        return ["Every changed line is proven."]
    return _short_list("Changed lines that are not proven:", entries, _SHOWN_FILES)


def _unmapped_scripts(record: CoverageRecord) -> list[str]:
    entries = [f"{script.url or '(no URL)'}: {script.why}" for script in record.unmapped]
    distinct = list(dict.fromkeys(entries))
    return _short_list("Scripts that ran and earned nothing:", distinct, _SHOWN_SCRIPTS)


def _short_list(heading: str, entries: list[str], most: int) -> list[str]:
    lines = [heading]
    lines += [f"  {entry}" for entry in entries[:most]]
    if len(entries) > most:
        lines.append(f"  ... and {len(entries) - most:,} more")
    return [*lines, ""]
