"""The real command."""

import sys

import pytest

RULE = """
[rules.timers]
from = ["a.js"]
forbid = { call = ["setInterval"] }
why = "It runs [twice](x), {0}."
"""
GATE = '[gates.ok]\nrun = "true"\n'
BAD = {"b c.js": "\nsetInterval(f) // \x1b[2J\n"}


@pytest.fixture
def project(project):
    return project.configure(RULE).commit({"a.js": 'import "./b c.js"', "b c.js": ""})


def test_a_finding_shows_its_place_source_chain_and_reason(project):
    result = project.write(BAD).truegreen("rules")
    assert result.code == 1
    assert result.out.splitlines()[:5] == [
        "FAIL rule timers",
        "  x b c.js:2: calls setInterval",
        "    | setInterval(f) // \\x1b[2J",
        "    imports: a.js -> b c.js",
        "  why: It runs [twice](x), {0}.",
    ]
    assert project.truegreen("show").out == result.out
    assert [project.truegreen("rules", *tree).code for tree in (["--staged"], ["--rev", "HEAD"])] == [0, 0]


def test_json_and_sarif(project):
    document = project.write(BAD).truegreen("rules", "timers", "--format", "json").json
    [rule] = document["rules"]
    assert (document["verdict"], rule["name"], rule["status"], rule["examined"]) == ("fail", "timers", "fail", 2)
    assert rule["findings"][0].items() >= {"path": "b c.js", "line": 2, "chain": ["a.js", "b c.js"]}.items()
    [result] = project.truegreen("rules", "--format", "sarif").json["runs"][0]["results"]
    assert result["message"]["text"] == "calls setInterval. It runs \\[twice\\](x), {{0}}."
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "b%20c.js"


def test_sarif_never_shows_an_incomplete_rule_as_clean(project):
    result = project.write({"a.js": None}).truegreen("rules", "--format", "sarif")
    [run] = result.json["runs"]
    assert (result.code, run["invocations"][0]["executionSuccessful"]) == (3, False)
    assert run["results"][0]["message"]["text"].startswith("incomplete: ")


def test_rules_alone_are_something_to_check_and_block_a_commit(project):
    assert "rules: 1 passed" in project.truegreen("check").out
    assert [(rule["name"], rule["status"]) for rule in project.plan().json["rules"]] == [("timers", None)]
    assert project.stage(BAD).truegreen("hook", "run", "pre-commit").code == 1
    assert project.write({"a.js": None}).check(expect=3).json["rules"][0]["status"] == "incomplete"


def test_a_failing_rule_stops_the_gates_even_named_ones(project):
    project.configure(GATE + RULE).write(BAD)
    assert project.check("ok", expect=1).gate()["status"] is None
    assert project.check("--keep-going", expect=1).gate()["status"] == "pass"


def test_a_wrong_name_is_refused_and_no_rule_is_incomplete(project):
    result = project.truegreen("rules", "timer")
    assert (result.code, "Did you mean `timers`?" in result.err) == (2, True)
    assert project.configure(GATE).truegreen("rules").code == 3


def test_select_prints_what_a_selector_yields(project):
    project.write({"deploy.sh": "APPS=(a 'b c')"})
    assert project.truegreen("rules", "--select", "deploy.sh#APPS").json == ["a", "b c"]
    result = project.truegreen("rules", "--select", "deploy.sh#APP")
    assert (result.code, "finds no APP" in result.out) == (3, True)
    assert project.truegreen("rules", "--select", "deploy.sh").code == 2


def test_nothing_is_parsed_twice(project):
    def imports():
        return project.run(sys.executable, "-X", "importtime", "-m", "truegreen", "rules").err

    assert "tree_sitter" in imports()
    warm = imports()
    for module in ("tree_sitter", "graph.build", "graph.code.sources", "rules.evidence", "rules.values"):
        assert module not in warm
    project.write({"notes.txt": "Another tree."})
    assert "tree_sitter" not in imports()
