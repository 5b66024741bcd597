"""Which test files reach which, by what they write or leave in their process."""

from random import Random

import pytest

from truegreen.model.plan import Why
from truegreen.model.suite import TestFile as File
from truegreen.model.usage import Usage
from truegreen.plan.sharing import Sharing

A, B, C = (File(name) for name in "abc")
TRACKED = {"", "src", "src/page.js"}


def sharing(**records):
    return Sharing([A, B, C], {File(name): usage for name, usage in records.items()}, TRACKED.__contains__)


@pytest.mark.parametrize(
    ("written", "reader", "is_reached"),
    [
        ("built/page.html", Usage(read=("built/page.html",)), True),
        ("built/page.js", Usage(modules={"built/page.js": ()}), True),
        ("built/page.html", Usage(probed=("built",)), True),
        ("built", Usage(read=("built/page.html",)), True),
        ("src/new/page.html", Usage(listed=("src",)), True),
        ("/tmp/lock", Usage(visited=("/tmp/lock",)), True),
        ("src/new/page.html", Usage(listed=("",)), False),
        ("/tmp/lock", Usage(listed=("",)), False),
        ("src/new.html", Usage(probed=("src",)), False),
        ("built/page.html", Usage(read=("built/other.html",)), False),
        ("src/page.js", Usage(read=("src/page.js",)), False),
    ],
)
def test_a_writer_reaches_whoever_can_come_upon_its_file(written, reader, is_reached):
    found = sharing(a=reader, b=Usage(), c=Usage(written=(written,)))
    assert found.reaching(A) == ({C: "all"} if is_reached else {})
    assert found.reaching(B) == {}


@pytest.mark.parametrize("record", [{}, {"c": Usage(opaque="it runs sh")}])
def test_a_file_with_no_whole_record_may_read_anything_that_is_written_into_the_tree(record):
    assert sharing(a=Usage(written=("built",)), b=Usage(written=("/tmp/own",)), **record).reaching(C) == {A: "all"}


@pytest.mark.parametrize(("how", "reached"), [("later", [C]), ("import", [A, C]), ("all", [A, C])])
def test_state_in_a_process_reaches_the_files_that_can_run_after_it(how, reached):
    found = sharing(a=Usage(), b=Usage(leaves=how), c=Usage())
    assert [test for test in (A, B, C) if found.reaching(test)] == reached


def test_a_file_runs_with_all_that_reach_it_however_indirectly():
    found = sharing(a=Usage(written=("one",)), b=Usage(read=("one",), written=("two",)), c=Usage(read=("two",)))
    assert {test: reason.path for test, reason in found.companions([C]).items()} == {B: "c", A: "b"}
    assert found.companions([A]) == {}


def test_a_pass_counts_only_once_it_has_met_the_writer_and_then_holds_the_writers_uses():
    writer = Usage(modules={"src/page.js": (0,)}, written=("built",))
    before = sharing(a=writer, b=Usage(read=("built",)), c=Usage())
    assert {test: reason.kind for test, reason in before.unmet([A, B, C]).items()} == {B: Why.FOLLOWS}
    assert before.credited([B, C]) == {}
    reader = before.credited([A, B])[B]
    assert (reader.modules, reader.read, reader.written) == ({"src/page.js": (0,)}, ("a", "built"), ())
    assert sharing(a=writer, b=reader, c=Usage()).unmet([A, B, C]) == {}


@pytest.mark.parametrize("seed", range(50))
def test_one_run_of_any_files_with_their_companions_leaves_none_of_them_unmet(seed):
    random = Random(seed)
    tests = [File(f"t{number}") for number in range(8)]

    def paths():
        return tuple(random.sample(["p", "q", "q/r", "s", "/tmp/t"], random.choice([0, 0, 1, 2])))

    leavings = [None, None, None, "later", "all"]
    records = {test: Usage(read=paths(), written=paths(), leaves=random.choice(leavings)) for test in tests}
    found = Sharing(tests, records, TRACKED.__contains__)
    ran = set(random.sample(tests, 2))
    for _ in range(len(tests)):  # What a file is credited with may tie it to more writers.
        ran |= found.companions(ran).keys()
        found = Sharing(tests, records | found.credited(ran), TRACKED.__contains__)
    assert found.unmet(ran) == {}


@pytest.mark.parametrize("seed", range(50))
def test_files_that_ran_together_need_no_second_round(seed):
    chance = Random(seed)
    paths = ["/tmp/a", "/tmp/b", "/tmp/c", "built"]
    tests = [File(name) for name in "abcde"]
    usages = {
        test: Usage(
            written=tuple(chance.sample(paths, chance.randrange(2))),
            visited=tuple(chance.sample(paths[:3], chance.randrange(2))),
            leaves=chance.choice([None, None, "later", "import", "both"]),
            opaque=chance.choice([None, None, None, "it runs sh"]),
        )
        for test in tests
    }
    credited = usages | Sharing(tests, usages, TRACKED.__contains__).credited(tests)
    assert Sharing(tests, credited, TRACKED.__contains__).unmet(tests) == {}
