import codecs

import pytest

from tests.features.rules.edits import CASES


def rows(kind):
    return [
        pytest.param(case, edit, id=f"{name}: {title}")
        for name, case in CASES.items()
        for title, edit in getattr(case, kind).items()
    ]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_project_keeps_its_rule(judge, case):
    [rule] = judge(f"[rules.r]\n{case.rule}", case.files)
    assert (rule.status, rule.findings, rule.diagnostics) == ("pass", [], [])


@pytest.mark.parametrize(("case", "edit"), rows("violating"))
def test_a_violating_edit_fails(judge, case, edit):
    [rule] = judge(f"[rules.r]\n{case.rule}", case.edited(edit))
    assert (rule.status, rule.diagnostics) == ("fail", [])


@pytest.mark.parametrize(("case", "edit"), rows("harmless"))
def test_a_harmless_edit_passes(judge, case, edit):
    [rule] = judge(f"[rules.r]\n{case.rule}", case.edited(edit))
    assert (rule.findings, rule.diagnostics, rule.status) == ([], [], "pass")


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_byte_order_mark_and_crlf_change_nothing(judge, case):
    for edit in (*list(case.violating.values())[-3:], *list(case.harmless.values())[-2:]):
        files = case.edited(edit)
        saved = {path: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode() for path, text in files.items()}
        assert judge(f"[rules.r]\n{case.rule}", saved) == judge(f"[rules.r]\n{case.rule}", files)
