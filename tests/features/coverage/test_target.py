import random
from fractions import Fraction

import pytest

from truegreen.config.coverage import Coverage
from truegreen.features.coverage.reconcile import doubts
from truegreen.features.coverage.report.words import line_ranges, percent
from truegreen.features.coverage.target import thresholds
from truegreen.model import plan
from truegreen.model.covered import Ratio


def reached(proven, total, target, statements=(0, 0, 0)):
    totals = {"branches": Ratio(proven, 0, total), "statements": Ratio(*statements)}
    [found] = thresholds(Coverage(sources=("**",), branches=target), totals, [])
    return found.reached


@pytest.mark.parametrize(
    ("proven", "total", "target", "expected"),
    [(8_999, 10_000, 90, False), (9, 10, 90, True), (7, 1000, 0.7, True), (57, 100, 57.0, True), (1, 3, 33.34, False)],
)
def test_exact_fractions(proven, total, target, expected):
    assert reached(proven, total, target) is expected


def test_code_without_branches_cannot_pass_unrun():
    assert (reached(0, 0, 90, (0, 0, 5)), reached(0, 0, 90, (5, 0, 5))) == (False, True)


def test_a_percentage_never_overstates_and_never_hides_a_count():
    generator = random.Random(1)
    for _ in range(2000):
        total = generator.randint(1, 10 ** generator.randint(1, 7))
        proven = generator.choice([0, 1, total - 1, total, generator.randint(0, total)])
        shown = percent(proven, total)
        assert (shown == "100.00%", shown == "0.00%") == (proven == total, proven == 0)
        assert shown[0] == "<" or 0 <= Fraction(100 * proven, total) - Fraction(shown[:-1]) < Fraction(1, 100)


def test_line_ranges():
    assert line_ranges([1, 2, 3, 5, 8, 9]) == "1-3, 5, 8-9"


@pytest.mark.parametrize(
    ("key", "is_named"),
    [
        ("t.js::cart > adds one", True),
        ("t.js::cart adds one", True),
        ("t.js::cart::adds one", True),
        ("t.js::adds one", True),
        ("t.js::cart*", True),
        ("t.js::*", True),
        ("t.js::one", False),
        ("t.js::cart", False),
        ("u.js::adds one", False),
    ],
)
def test_how_a_skip_is_named(key, is_named):
    run = plan.Action.RUN
    test = plan.TestEntry(file="t.js", action=run, reasons=(), skipped=1, skipped_titles=("cart > adds one",))
    assert (not list(doubts([plan.GateEntry(name="g", action=run, tests=[test])], {key: "why"}))) is is_named


def test_a_retry_is_a_doubt():
    test = plan.TestEntry(file="t.js", action=plan.Action.RUN, reasons=(), flaky=True)
    gate = plan.GateEntry(name="g", action=plan.Action.RUN, tests=[test])
    assert [found.id for found in doubts([gate], {})] == ["coverage-retried"]
