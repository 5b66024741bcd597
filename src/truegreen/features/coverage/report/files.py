"""Writes a coverage report's folder."""

import shutil
from pathlib import Path

from msgspec import structs

from truegreen.features.coverage.measurement import Measurement
from truegreen.features.coverage.report import words
from truegreen.features.coverage.report.cobertura import cobertura
from truegreen.features.coverage.report.istanbul import istanbul
from truegreen.features.coverage.report.lcov import lcov
from truegreen.features.coverage.report.listing import listing, totals
from truegreen.git.tree import Tree
from truegreen.model.covered import METRICS, CoverageRecord
from truegreen.model.plan import RunRecord
from truegreen.model.texts import shown_text
from truegreen.report.html import PAGES, Templates
from truegreen.state.cache import Cache
from truegreen.state.codec import dumps
from truegreen.state.files import renew

_OF_THE_RUN = set(RunRecord.__struct_fields__) - {
    "schema",
    "tree",
    "base",
    "verdict",
    "partial",
    "diagnostics",
    "started",
}


def write_report(record: CoverageRecord, measured: Measurement, tree: Tree, root: Path) -> None:
    assert record.report_dir
    folder = renew(Path(record.report_dir))
    summary = {
        name: value for name, value in structs.asdict(record).items() if name not in _OF_THE_RUN
    }
    (folder / "coverage-summary.json").write_text(dumps(summary))
    (folder / "lcov.info").write_bytes(lcov(measured.files).encode())
    (folder / "cobertura.xml").write_bytes(cobertura(record, measured.files, root).encode())
    (folder / "coverage-final.json").write_bytes(istanbul(measured.files, root))
    _write_pages(folder, record, measured, tree)


def _write_pages(folder: Path, record: CoverageRecord, measured: Measurement, tree: Tree) -> None:
    """A file's page is named by its number, since a path may hold anything."""
    (pages := folder / "files").mkdir()
    for asset in ("page.css", "table.js", "gaps.js"):
        shutil.copyfile(PAGES / asset, folder / asset)
    (folder / "witnesses.js").write_text(f"globalThis.witnesses = {dumps(measured.witnesses)};\n")
    render = Templates(Cache.shared()).render
    contents = tree.read_blobs(file.blob for file in measured.files)
    for number, (file, counts, (_, content)) in enumerate(
        zip(measured.files, record.files, contents, strict=True)
    ):
        rows = listing(file, shown_text(file.path, content), set(counts.changed_unproven))
        page = render("coverage-file.html", path=file.path, totals=totals(counts), rows=rows)
        (pages / f"{number}.html").write_bytes(page)
    numbers = {file.path: number for number, file in enumerate(record.files)}
    index = render(
        "coverage.html",
        record=record,
        totals=totals(record),
        words=words,
        metrics=METRICS,
        numbers=numbers,
    )
    (folder / "index.html").write_bytes(index)
