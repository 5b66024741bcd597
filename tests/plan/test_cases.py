"""Whether a run in part bears out its plan, and how the passes of many files share their parts."""

import pytest

from truegreen.ledger.passes import FilePass, Ledger
from truegreen.ledger.seal import seal, unseal
from truegreen.model import suite
from truegreen.model.cases import CaseUsage
from truegreen.model.layers import layered, layers_of
from truegreen.model.usage import Usage
from truegreen.plan.cases import bears_out, with_earlier_imprints
from truegreen.plan.sharing import Sharing


def cases(text):
    """`!` marks one that left state, `-` one that was left out, and `?` one that was skipped.

    An imprint follows the `!`.
    """
    return [
        CaseUsage(word[0], "?" not in word, "!" in word, {}, "-" in word, word.partition("!")[2] or None)
        for word in text.split()
    ]


@pytest.mark.parametrize(
    ("before", "now", "holds"),
    [
        ("a! b c", "a! b- c", True),
        ("a b", "a- b- c!", True),
        ("a b", "b- a-", True),
        ("a b", "a! b-", False),
        ("a b", "a- c! b-", False),
        ("a! b", "b-", False),
        ("a! b", "b- a!", False),
        ("a b!", "b! a-", False),
        ("a! b! c", "b! a! c-", False),
        ("a b", "a- b?", False),
        ("a!1 b", "a!1 b-", True),
        ("a b!1", "a- b!2", True),
        ("a!1 b", "a!2 b-", False),
        ("a!1 b", "a! b-", False),
        ("a!1 b", "a b-", False),
    ],
)
def test_a_case_that_was_left_out_must_have_met_the_same(before, now, holds):
    assert bears_out(cases(before), cases(now)) is holds


@pytest.mark.parametrize(
    ("before", "now", "holding", "expected"),
    [
        ("a!1 b!2", "a!3 b!4", "a b", "a!1 b!2"),
        ("a!1 b!2", "a!1 b!4", "b", "a!1 b!2"),
        ("a!1 b!2", "a!3 b!4", "b", "a!3 b!4"),
        ("a! b!2", "a! b!4", "b", "a! b!4"),
        ("a!1 b!2", "b!4", "b", "b!4"),
        ("b!2", "c!5 b!4", "b", "c!5 b!4"),
    ],
)
def test_an_imprint_is_kept_only_by_a_case_that_met_and_did_the_same(before, now, holding, expected):
    assert list(with_earlier_imprints(cases(before), cases(now), cases(holding))) == cases(expected)


@pytest.mark.parametrize(
    ("now", "holds"),
    [("a!1 b", True), ("a!1 c", True), ("a!2 b", False), ("a! b", False), ("a b", False), (None, False)],
)
def test_a_later_file_holds_only_beside_the_imprints_that_it_met(now, holds):
    first, second = tests = [suite.TestFile("first.py"), suite.TestFile("second.py")]

    def sharing(text, later):
        usages = {second: later}
        if text:
            usages[first] = Usage(leaves="later" if "!" in text else None, cases=tuple(cases(text)))
        return Sharing(tests, usages, lambda path: True)

    recorded = Usage(follows={first.file: "later"}, imprints={first.file: ()})
    assert second in sharing(now, recorded).unmet(tests)  # As when the first file failed.
    earned = sharing("a!1 b", recorded).credited(tests)[second]
    assert (not sharing(now, earned).unmet(tests)) is holds


def test_what_passes_have_in_common_is_read_as_one_object(tmp_path):
    common = {f"m{number}.py": (0,) for number in range(100)}
    lent = dict.fromkeys(common, 7)
    passes = [
        FilePass(suite.TestFile(name, ""), "tree", 1, 0, 0.0, Usage(layered({name: (1,)}, common)), lent)
        for name in ("m1.py", "b.py")
    ]
    Ledger(tmp_path, tmp_path).add_file_passes("key", passes)
    first, second = Ledger(tmp_path, tmp_path).file_passes("key", [(one.test, "tree") for one in passes])
    assert [first, second] == passes
    assert first.lent is second.lent
    assert layers_of(first.usage.modules)[1] is layers_of(second.usage.modules)[1]
    assert unseal(seal(first), FilePass).usage.modules == common | {"m1.py": (1,)}
