import random

import pytest

from truegreen.config.controls import Edit
from truegreen.config.load import load_policy
from truegreen.features.controls.edits import StaleControl, apply_edits
from truegreen.features.controls.titles import has_title
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS


def applied(content, old, new):
    try:
        return apply_edits([Edit(file="f", replace=old, with_=new)], {"f": content.encode()})["f"].decode()
    except StaleControl:
        return None


def test_an_edit_applies_once_or_is_stale_whatever_the_line_ends():
    chance, seen = random.Random(1), set()
    for _ in range(3000):
        text, old, new = ("".join(chance.choices("ab.é\n", k=chance.randint(1, most))) for most in (12, 3, 3))
        text += "\n"
        places = [at for at in range(len(text)) if text.startswith(old, at)]
        expected = text.replace(old, new) if len(places) == 1 and old != new else None
        seen.add(min(len(places), 2))
        assert applied(text, old, new) == expected
        assert applied(text, old.replace("\n", "\r\n"), new.replace("\n", "\r\n")) == expected
        assert applied(text.replace("\n", "\r\n"), old, new) == (expected and expected.replace("\n", "\r\n"))
    assert seen == {0, 1, 2}


def test_titles_match_however_a_runner_joins_them():
    for full in ("Modal > traps tab", "Modal::traps tab", "Modal \u203a traps tab", "Modal::traps tab[a::b]"):
        assert all(has_title(full, title) for title in ("traps tab", "Modal", "Modal traps tab", "Modal > traps tab"))
        assert not any(has_title(full, title) for title in ("traps", "tab", "Modal traps", "traps tab twice"))


def test_faults_in_the_config():
    config = """
        gates.unit.runner = "node"
        controls.half = { file = "a", replace = "b", caught_by = ["gate:unti", "rule:none", "/abs", "a::"] }
        controls.same = { file = "../a", replace = "b", with = "b", expect = "accepted", says = "x" }
        """
    with pytest.raises(Refusal) as refusal:
        load_policy("truegreen.toml", config.encode(), RUNNERS)
    wanted = (
        *("needs either", "no gate 'unti'", "no rule 'none'", "'/abs' is not a path", "no title"),
        *("'../a' is not a path", "changes nothing", "needs `caught_by`", "an accepted edit"),
    )
    assert [words for words in wanted if words not in str(refusal.value)] == []
