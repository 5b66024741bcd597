"""How the verdicts of a run's parts become its own."""

import time
from types import SimpleNamespace

import pytest
from msgspec import structs

from truegreen.check.records import empty_plan, record_of
from truegreen.model.plan import Action, ControlEntry, GateEntry, GuardEntry
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict, worst

PASS, FAIL, INCOMPLETE = Verdict.PASS, Verdict.FAIL, Verdict.INCOMPLETE
PARTS = {
    "gates": GateEntry(name="a", action=Action.RUN),
    "guards": GuardEntry(name="a", kind="band", call="a.py#f", action=Action.RUN, reasons=()),
    "controls": ControlEntry(name="a", action=Action.RUN, reasons=(), expect="caught"),
    "rules": RuleEntry(name="a"),
}


def verdict(problems=(), **parts):
    done = structs.replace(empty_plan("tree", "plan"), **parts)
    return record_of(done, SimpleNamespace(started=time.monotonic()), SimpleNamespace(path="run"), [*problems]).verdict


def test_a_fail_outranks_an_incomplete_and_nothing_is_no_pass():
    found = [worst(given) for given in ([], [PASS], [PASS, INCOMPLETE], [INCOMPLETE, FAIL, PASS])]
    assert found == [INCOMPLETE, PASS, INCOMPLETE, FAIL]


@pytest.mark.parametrize("kind", PARTS)
def test_each_kind_of_part_decides(kind):
    for status, expected in ((PASS, PASS), (FAIL, FAIL), (INCOMPLETE, INCOMPLETE), (None, INCOMPLETE)):
        passing = structs.replace(PARTS[kind], status=PASS)
        assert verdict(**{kind: [passing, structs.replace(passing, status=status)]}) is expected


def test_what_is_skipped_does_not_block_and_a_problem_does():
    gates = [GateEntry(name="a", action=Action.SKIP)]
    assert (verdict(gates=gates), verdict([Diagnostic("any", "problem")], gates=gates)) == (PASS, INCOMPLETE)
