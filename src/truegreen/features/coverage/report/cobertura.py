"""Cobertura XML. Only what is proven has a count."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from html import escape
from pathlib import Path

from truegreen import __version__
from truegreen.features.coverage.counts import best_statement_by_line, total_of
from truegreen.features.coverage.measurement import FileCoverage, Item
from truegreen.model.covered import CoverageRecord, FileCounts, Ratio
from truegreen.model.paths import basename, parent
from truegreen.model.words import plain


def cobertura(record: CoverageRecord, files: Sequence[FileCoverage], root: Path) -> str:
    """The whole document, with a package for each folder and a class for each file."""
    return "".join(_document(record, files, root))


def _document(record: CoverageRecord, files: Sequence[FileCoverage], root: Path) -> Iterator[str]:
    yield "<?xml version='1.0' encoding='utf-8'?>\n"
    yield f"<coverage {_rates(record.files)}"
    yield f' timestamp="{int(time.time())}" version="{__version__}"'
    yield f' lines-covered="{record.lines.proven}" lines-valid="{record.lines.total}"'
    yield f' branches-covered="{record.branches.proven}" branches-valid="{record.branches.total}">'
    yield f"<sources><source>{_text(str(root))}</source></sources><packages>"
    counts = {file.path: file for file in record.files}
    by_folder = defaultdict(list)
    for file in files:
        by_folder[parent(file.path)].append(file)
    for folder, members in by_folder.items():
        rates = _rates([counts[file.path] for file in members])
        yield f'<package {rates} name="{_text(folder or ".")}"><classes>'
        for file in members:
            yield from _class(file, counts[file.path])
        yield "</classes></package>"
    yield "</packages></coverage>"


def _class(file: FileCoverage, counts: FileCounts) -> Iterator[str]:
    name = _text(basename(file.path))
    yield f'<class name="{name}" filename="{_text(file.path)}" {_rates([counts])}>'
    yield "<methods /><lines>"
    lines = best_statement_by_line(file)
    arms_by_line: dict[int, list[Item]] = defaultdict(list)
    for branch in file.branches:
        arms_by_line[_line_for_branch(branch.span.line, lines)] += branch.arms
    for number, item in lines.items():
        branching = _branching(arms_by_line.get(number, ()))
        yield f'<line number="{number}" hits="{item.count}" {branching} />'
    yield "</lines></class>"


def _line_for_branch(start: int, lines: Collection[int]) -> int:
    """Branches hang on lines here. One where no statement starts goes to the last that has one."""
    for line in range(start, 0, -1):
        if line in lines:
            return line
    return min(lines, default=0)


def _branching(arms: Sequence[Item]) -> str:
    if not arms:
        return 'branch="false"'
    taken = sum(arm.count > 0 for arm in arms)
    return f'branch="true" condition-coverage="{100 * taken // len(arms)}% ({taken}/{len(arms)})"'


def _text(text: str) -> str:
    return escape(plain(text))


def _rates(files: Sequence[FileCounts]) -> str:
    lines = total_of(file.lines for file in files)
    branches = total_of(file.branches for file in files)
    return f'line-rate="{_rate(lines)}" branch-rate="{_rate(branches)}" complexity="0"'


def _rate(ratio: Ratio) -> float:
    """Rounded down to four places."""
    if not ratio.total:
        return 1.0
    return ratio.proven * 10_000 // ratio.total / 10_000
