"""Cobertura XML. Only what is proven has a count."""

import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from truegreen import __version__
from truegreen.coverage.counts import added, lines_of
from truegreen.model.coverage import FileCoverage, Ratio
from truegreen.model.covered import CoverageRecord, FileCounts
from truegreen.model.paths import basename, parent
from truegreen.report.text import plain


def cobertura(record: CoverageRecord, files: Sequence[FileCoverage], root: Path) -> bytes:
    top = Element("coverage", _rates(record.files), timestamp=str(int(time.time())), version=__version__)
    for name, ratio in (("lines", record.lines), ("branches", record.branches)):
        top.attrib |= {f"{name}-covered": str(ratio.proven), f"{name}-valid": str(ratio.total)}
    SubElement(SubElement(top, "sources"), "source").text = plain(str(root))
    folders = defaultdict(list)
    for file, counts in zip(files, record.files, strict=True):
        folders[parent(file.path)].append((file, counts))
    packages = SubElement(top, "packages")
    for folder, members in folders.items():
        rates = _rates([counts for _, counts in members])
        classes = SubElement(SubElement(packages, "package", rates, name=plain(folder or ".")), "classes")
        for file, counts in members:
            names = {"name": plain(basename(file.path)), "filename": plain(file.path)}
            _fill(SubElement(classes, "class", names | _rates([counts])), file)
    written: bytes = tostring(top, "utf-8", xml_declaration=True)
    return written


def _fill(element: Element, file: FileCoverage) -> None:
    """Branches hang on lines here. One on a line where no statement starts goes to the last that has one."""
    SubElement(element, "methods")
    listed, lines = SubElement(element, "lines"), lines_of(file)
    arms: dict[int, list[bool]] = defaultdict(list)
    for branch in file.branches:
        above = (line for line in range(branch.span.line, 0, -1) if line in lines)
        arms[next(above, next(iter(lines), 0))] += (arm.count > 0 for arm in branch.arms)
    for number, item in lines.items():
        line = SubElement(listed, "line", number=str(number), hits=str(item.count), branch="false")
        if taken := arms.get(number):
            conditions = f"{100 * sum(taken) // len(taken)}% ({sum(taken)}/{len(taken)})"
            line.attrib |= {"branch": "true", "condition-coverage": conditions}


def _rates(files: Sequence[FileCounts]) -> dict[str, str]:
    lines, branches = added(file.lines for file in files), added(file.branches for file in files)
    return {"line-rate": _rate(lines), "branch-rate": _rate(branches), "complexity": "0"}


def _rate(ratio: Ratio) -> str:
    return str(ratio.proven * 10_000 // ratio.total / 10_000 if ratio.total else 1.0)
