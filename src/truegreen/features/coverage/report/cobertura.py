"""Cobertura XML. Only what is proven has a count."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from truegreen import __version__
from truegreen.features.coverage.counts import added, lines_of
from truegreen.features.coverage.measurement import FileCoverage
from truegreen.model.covered import CoverageRecord, FileCounts, Ratio
from truegreen.model.paths import basename, parent
from truegreen.report.text import plain


def cobertura(record: CoverageRecord, files: Sequence[FileCoverage], root: Path) -> str:
    return "".join(_document(record, files, root))


def _document(record: CoverageRecord, files: Sequence[FileCoverage], root: Path) -> Iterator[str]:
    yield "<?xml version='1.0' encoding='utf-8'?>\n"
    yield f'<coverage {_rates(record.files)} timestamp="{int(time.time())}" version="{__version__}"'
    for name, ratio in (("lines", record.lines), ("branches", record.branches)):
        yield f' {name}-covered="{ratio.proven}" {name}-valid="{ratio.total}"'
    yield f"><sources><source>{_text(str(root))}</source></sources><packages>"
    folders = defaultdict(list)
    for file, counts in zip(files, record.files, strict=True):
        folders[parent(file.path)].append((file, counts))
    for folder, members in folders.items():
        yield f'<package {_rates([counts for _, counts in members])} name="{_text(folder or ".")}"><classes>'
        for file, counts in members:
            yield f'<class name="{_text(basename(file.path))}" filename="{_text(file.path)}" {_rates([counts])}>'
            yield f"<methods /><lines>{''.join(_lines(file))}</lines></class>"
        yield "</classes></package>"
    yield "</packages></coverage>"


def _lines(file: FileCoverage) -> Iterator[str]:
    """Branches hang on lines here. One on a line where no statement starts goes to the last that has one."""
    lines = lines_of(file)
    arms: dict[int, list[bool]] = defaultdict(list)
    for branch in file.branches:
        above = (line for line in range(branch.span.line, 0, -1) if line in lines)
        arms[next(above, next(iter(lines), 0))] += (arm.count > 0 for arm in branch.arms)
    for number, item in lines.items():
        branching = 'branch="false"'
        if taken := arms.get(number):
            conditions = f"{100 * sum(taken) // len(taken)}% ({sum(taken)}/{len(taken)})"
            branching = f'branch="true" condition-coverage="{conditions}"'
        yield f'<line number="{number}" hits="{item.count}" {branching} />'


def _text(text: str) -> str:
    return escape(plain(text))


def _rates(files: Sequence[FileCounts]) -> str:
    lines, branches = added(file.lines for file in files), added(file.branches for file in files)
    return f'line-rate="{_rate(lines)}" branch-rate="{_rate(branches)}" complexity="0"'


def _rate(ratio: Ratio) -> float:
    return ratio.proven * 10_000 // ratio.total / 10_000 if ratio.total else 1.0
