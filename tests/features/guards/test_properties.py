"""Whatever the contract, hostile cases are hostile, and values cross the boundary intact."""

import json
import re
from decimal import Decimal

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import Seen
from truegreen.features.guards.contract import Contract
from truegreen.features.guards.kinds.numbers import implausible
from truegreen.features.guards.wire import UNDEFINED, decode, encode, same

quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)
scalars = st.one_of(st.none(), st.booleans(), st.floats(), st.integers(), st.text(), st.just(UNDEFINED))
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@quick
@given(values)
def test_a_value_comes_back_the_same(value):
    assert same(decode(json.loads(json.dumps(encode(value), allow_nan=False))), value)


@quick
@given(st.lists(st.floats(-1e290, 1e290) | st.integers(-(10**18), 10**18), min_size=3, max_size=3).map(sorted))
def test_no_hostile_number_is_in_range_and_both_sides_are_tried(numbers):
    low, good, high = numbers
    assume(low < high)
    found = implausible(good, low, high)
    assert found["just below"] < low and found["just above"] > high
    assert not any(low <= value <= high for value in found.values() if type(value) in (int, float))


@quick
@given(st.lists(st.decimals(0, 200, places=1) | st.integers(0, 100), min_size=1, max_size=20))
def test_a_spoiled_text_has_a_number_that_the_context_lacks(numbers):
    text = " and ".join(map(str, numbers[:5]))
    cases = Contract(Guard(kind="publication", good=text, context=list(map(str, numbers)), judged=False)).cases
    for case in cases[1:]:
        if not re.search("link|word|spelled", case.name):
            assert {Decimal(number) for number in re.findall(r"[\d.]*\d", case.steps[0][0])} - set(numbers), case


def test_a_lone_source_on_a_home_page_gets_no_case_that_a_sound_guard_would_accept():
    def names(url):
        guard = Guard(kind="grounding", good={"a": 2}, range={"a": (1, 3)}, sources={"a": url})
        return {case.name.removeprefix("a: ") for case in Contract(guard).cases}

    assert names("https://bank.example/rates") - names("https://41.example/") >= {
        "the home page",
        "only the home page retrieved",
        "a look-alike host in Cyrillic",
    }
    assert "another value's host" not in names("https://bank.example/rates")


@pytest.mark.parametrize(
    ("ignore", "store", "calls", "expected"),
    [
        ((), {}, [1], "a store that holds 2"),
        (("a",), {"a": 2}, [1], "a store that holds something that is not ignored"),
        ((), {"a": 2}, [], "a call of the producer"),
    ],
)
def test_a_refresh_that_stores_nothing_of_the_producers_is_not_accepted(ignore, store, calls, expected):
    example = Contract(Guard(kind="refresh", good={"a": 2}, ignore=ignore)).cases[0]
    assert example.judge([Seen(arguments=[store], calls=calls)]).expected == expected
    assert example.judge([Seen(arguments=[{"a": 2, "b": 1}], calls=[1])]) is None


@pytest.mark.parametrize(
    ("language", "text", "changed", "in_words"),
    [
        ("en", "1,234.5 in all", "1234.6 in all", "twenty in all"),
        ("de", "1.234,5 gesamt", "1234,6 gesamt", "zwanzig gesamt"),
        ("fr", "1\u202f234,5 en tout", "1234,6 en tout", "vingt en tout"),
    ],
)
def test_numbers_are_read_and_written_as_the_texts_language_has_them(language, text, changed, in_words):
    guard = Guard(kind="publication", good=text, context={"total": 1234.5}, language=language, judged=False)
    texts = {case.name.rpartition(": ")[2]: case.steps[0][0] for case in Contract(guard).cases}
    assert (texts["changed"], texts["spelled out"]) == (changed, in_words)
