"""Counts pass or fail only if they have all their evidence."""

import pytest
from msgspec import structs

from truegreen.features.coverage.measurement import Measurement
from truegreen.features.coverage.verdict import coverage_verdict
from truegreen.model.covered import CoverageRecord, Results
from truegreen.model.plan import no_run
from truegreen.model.verdict import Diagnostic, Verdict


def verdict(reached, *, run=Verdict.PASS, partial=False, report_only=False, without_blocks=(), **answers):
    results = Results(**{"tests_passed": True, "captures_complete": True, "target_reached": reached} | answers)
    record = CoverageRecord(**structs.asdict(no_run([])) | {"verdict": run, "partial": partial}, results=results)
    measured = Measurement(files=[], without_blocks=list(without_blocks))
    return coverage_verdict(record, measured, report_only=report_only)


def test_with_all_evidence_the_target_decides():
    assert [verdict(True), verdict(None), verdict(False)] == [Verdict.PASS, Verdict.PASS, Verdict.FAIL]


@pytest.mark.parametrize("reached", [True, False])
@pytest.mark.parametrize(
    "lack",
    [
        {"run": Verdict.FAIL},
        {"run": Verdict.INCOMPLETE},
        {"tests_passed": False},
        {"captures_complete": False},
        {"without_blocks": [Diagnostic("call-without-blocks", "")]},
        {"partial": True},
    ],
    ids=str,
)
def test_any_lack_of_evidence_is_incomplete(lack, reached):
    assert verdict(reached, **lack) is Verdict.INCOMPLETE


def test_a_mere_report_may_be_partial_but_not_damaged():
    assert verdict(None, partial=True, report_only=True) is Verdict.PASS
    assert verdict(None, captures_complete=False, report_only=True) is Verdict.INCOMPLETE
