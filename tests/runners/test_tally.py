"""The verdict of one file from its events, with no runner."""

import random

import pytest

from truegreen.model import suite
from truegreen.model.verdict import Verdict
from truegreen.runners.events import Case, End, Error, Exited, Only, Snapshot, Start, Thrown
from truegreen.runners.tally import Tally

PASS, FAIL, INCOMPLETE = Verdict.PASS, Verdict.FAIL, Verdict.INCOMPLETE
PASSED = Case(outcome="passed")
FAULTS = [Case(outcome="failed"), Error(message="in a hook"), Only(), Snapshot(), Exited(code=1), Exited(code=-9)]


def result(*events):
    tally = Tally(suite.TestFile("a.test.js"))
    for event in (Start(), *events):
        tally.add(event)
    return tally.result()


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([PASSED, End()], PASS),
        ([Case(outcome="skipped"), End()], PASS),
        ([End(helper=True)], PASS),
        ([PASSED, Thrown(message="handled later"), End(), Exited(code=0)], PASS),
        ([PASSED], INCOMPLETE),
        ([PASSED, Exited(code=0)], INCOMPLETE),
        ([End()], INCOMPLETE),
        ([PASSED, Case(outcome="unknown"), End()], INCOMPLETE),
        *(([PASSED, End(), fault], FAIL) for fault in FAULTS),
    ],
    ids=str,
)
def test_a_pass_needs_an_end_a_case_and_no_fault(events, expected):
    assert result(*events).status is expected


def test_cases_are_counted_and_a_retry_is_flaky():
    found = result(Case(outcome="passed", count=3, retried=True), Case(outcome="skipped", title="later"), End())
    assert (found.passed, found.skipped, found.skipped_titles, found.flaky) == (3, 1, ("later",), True)


def test_nothing_that_follows_a_fault_undoes_it():
    chance = random.Random(16)
    for _ in range(300):
        events = chance.choices([PASSED, End(), End(helper=True), Start(), Exited(code=0)], k=5)
        events.insert(chance.randrange(6), chance.choice(FAULTS))
        assert result(*events).status is FAIL, events
