"""The table of a coverage run on a terminal."""

from msgspec import structs

from truegreen.features.coverage.report.terminal import coverage_lines
from truegreen.model.covered import CoverageRecord, FileCounts, Ratio, Results, Threshold
from truegreen.model.plan import no_run


def test_a_file_that_misses_its_target_is_shown_however_many_are_worse():
    files = [FileCounts(path=f"f{number}.js", blob="", branches=Ratio(number, 0, 30)) for number in range(30)]
    missed = Threshold(path="f28.js", metric="branches", percent=100, proven=28, total=30, reached=False)
    record = CoverageRecord(
        **structs.asdict(no_run([])), results=Results(), report_dir="report", files=files, target=[missed]
    )
    lines = coverage_lines(record)
    assert [line.split()[-1] for line in lines[1:22]] == [f"f{number}.js" for number in (*range(20), 28)]
    assert lines[22].endswith("all: 30 files, of which 9 are not shown")
