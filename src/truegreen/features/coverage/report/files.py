"""Writes a coverage report's folder."""

import shutil
from pathlib import Path

from msgspec import structs

from truegreen.features.coverage.measurement import Measurement
from truegreen.features.coverage.report import words
from truegreen.features.coverage.report.cobertura import cobertura
from truegreen.features.coverage.report.folders import folders_of
from truegreen.features.coverage.report.istanbul import istanbul
from truegreen.features.coverage.report.lcov import lcov
from truegreen.features.coverage.report.listing import bar, listing, totals
from truegreen.git.tree import Tree
from truegreen.model.covered import METRICS, CoverageRecord
from truegreen.model.plan import RunRecord
from truegreen.model.texts import shown_text
from truegreen.report.html import PAGES, Templates
from truegreen.state.cache import Cache
from truegreen.state.codec import dumps
from truegreen.state.files import renew

# Of the fields that every run has, the summary keeps only these.
_RUN_FIELDS_KEPT = {"schema", "tree", "base", "verdict", "partial", "diagnostics", "started"}


def write_report(record: CoverageRecord, measured: Measurement, tree: Tree, root: Path) -> None:
    """Fill the record's `report_dir` with every format. `root` is where readers find sources."""
    assert record.report_dir
    folder = renew(Path(record.report_dir))
    (folder / "coverage-summary.json").write_text(dumps(_summary(record)))
    (folder / "lcov.info").write_bytes(lcov(measured.files).encode())
    (folder / "cobertura.xml").write_bytes(cobertura(record, measured.files, root).encode())
    (folder / "coverage-final.json").write_bytes(istanbul(measured.files, root))

    for asset in ("page.css", "table.js", "gaps.js", "colours.js"):
        shutil.copyfile(PAGES / asset, folder / asset)
    (folder / "witnesses.js").write_text(f"globalThis.witnesses = {dumps(measured.witnesses)};\n")
    templates = Templates(Cache.shared())
    _write_file_pages(folder / "files", templates, record, measured, tree)
    (folder / "index.html").write_bytes(_index_page(templates, record))


def _summary(record: CoverageRecord) -> dict[str, object]:
    left_out = set(RunRecord.__struct_fields__) - _RUN_FIELDS_KEPT
    return {name: value for name, value in structs.asdict(record).items() if name not in left_out}


def _write_file_pages(
    folder: Path, templates: Templates, record: CoverageRecord, measured: Measurement, tree: Tree
) -> None:
    """A file's page is named by its number, since a path may hold anything."""
    folder.mkdir()
    blobs = tree.read_blobs(file.blob for file in measured.files)
    for number, (_, content) in enumerate(blobs):
        file = measured.files[number]
        counts = record.files[number]
        rows = listing(file, shown_text(file.path, content), set(counts.changed_unproven))
        page = templates.render(
            "coverage-file.html", path=file.path, totals=totals(counts), rows=rows
        )
        (folder / f"{number}.html").write_bytes(page)


def _index_page(templates: Templates, record: CoverageRecord) -> bytes:
    return templates.render(
        "coverage.html",
        record=record,
        totals=totals(record),
        folders=folders_of(record.files),
        bar=bar,
        words=words,
        metrics=METRICS,
        numbers={file.path: number for number, file in enumerate(record.files)},
    )
