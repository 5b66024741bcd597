"""Which failures under a fault must come again before they count."""

from threading import Event
from types import SimpleNamespace
from unittest.mock import MagicMock, Mock

import pytest

from truegreen.features.controls.change import fault_runner
from truegreen.features.controls.change.candidates import Candidate
from truegreen.model import suite
from truegreen.model.outcome import Failure, FileResult
from truegreen.model.verdict import Verdict

FIRST, SECOND = suite.TestFile("a.test.mjs"), suite.TestFile("b.test.mjs")
TOGETHER = [
    FileResult(FIRST, Verdict.PASS, passed=1),
    FileResult(SECOND, Verdict.FAIL, failures=(Failure("b", "AssertionError", in_case=True),)),
]
ALONE = [FileResult(SECOND, Verdict.PASS, passed=1)]


@pytest.mark.parametrize(("from_warm_runner", "outcome"), [(TOGETHER, "caught"), (None, "inconclusive")])
def test_a_failure_among_several_files_is_repeated_if_the_warm_runner_was_lost(monkeypatch, from_warm_runner, outcome):
    warm = Mock()
    warm.runner_for.return_value.try_fault.return_value = from_warm_runner
    monkeypatch.setattr(fault_runner, "WarmRunners", lambda *_: warm)
    monkeypatch.setattr(fault_runner, "lane_count", lambda *_: 1)
    cold_runs = [fault_runner._Ran(TOGETHER), fault_runner._Ran(ALONE)]
    monkeypatch.setattr(fault_runner.FaultRunner, "_run_cold", Mock(side_effect=cold_runs))
    monkeypatch.setattr(fault_runner, "Cores", MagicMock())
    policy = SimpleNamespace(gates={"unit": None}, change=SimpleNamespace(is_gating=False))
    candidates = [Candidate("unit", test, 0.0, is_seen=True) for test in (FIRST, SECOND)]
    ranking = Mock(in_order=lambda _fault, given: given)
    jobs = [fault_runner.FaultJob(1, Mock(), candidates)]
    runner = fault_runner.FaultRunner(Mock(policy=policy), Mock(cancel=Event()), ranking, jobs)
    results = []
    runner.run_all(lambda _job, result: results.append(result))
    assert [result.outcome for result in results] == [outcome]
