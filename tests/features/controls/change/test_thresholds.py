"""What `[change]` makes of the faults' outcomes."""

import pytest

from truegreen.config.controls import ChangeProof
from truegreen.features.controls.change.thresholds import findings_of
from truegreen.model.controls import ChangeEntry, ControlOutcome, FaultEntry


@pytest.mark.parametrize(
    ("outcomes", "min_caught", "statuses"),
    [
        ("caught survived", None, []),
        ("caught survived", 50, []),
        ("caught survived", 50.1, ["fail"]),
        ("caught inconclusive", 100, ["incomplete"]),
        ("survived inconclusive", 50, ["incomplete"]),
        ("survived inconclusive", 51, ["fail"]),
        ("", 1, ["incomplete"]),
        ("", 0, []),
    ],
)
def test_a_fault_in_doubt_can_only_leave_the_answer_open(outcomes, min_caught, statuses):
    faults = [FaultEntry(path="a", line=1, kind="", diff="", outcome=ControlOutcome(one)) for one in outcomes.split()]
    change = ChangeEntry(seed=0, possible=2, faults=faults)
    assert [finding.status for finding in findings_of(change, [], ChangeProof(min_caught=min_caught))] == statuses
