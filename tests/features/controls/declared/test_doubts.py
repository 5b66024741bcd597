"""Each way in which a failure can be no objection to an edit, and what is then reused."""

import pytest

from tests.features.controls.declaring import actions, by_name, control, controls, named_for_outcome, said
from truegreen.features.controls.reactions import reaction_of_command, reaction_of_group, reaction_of_test
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import TestFile as File
from truegreen.model.verdict import Verdict
from truegreen.runners.exits import describe

FILES = {"a.js": "export const mode = 'safe';\n", "other.txt": "", "README.md": ""}
EDIT = ("a.js", "'safe'", "'fast'")
RULES = """
[rules.slow]
in = "a.js"
forbid = { string = "fast" }
[rules.red]
in = "a.js"
forbid = { string = "safe" }
"""
ENDED = "exited with status 1\n"


@pytest.mark.parametrize(
    ("reaction", "detail"),
    [
        (reaction_of_test(FileResult(File("a"), Verdict.PASS, passed=1, flaky=True), None, None), "passed on a retry"),
        (
            reaction_of_test(
                FileResult(File("a"), Verdict.INCOMPLETE, problem=describe(Exit(out_of_memory=True))), "b", None
            ),
            "memory",
        ),
        (reaction_of_command("a", f"{ENDED}page.click: Timeout 500ms exceeded", None), "it timed out"),
        (reaction_of_command("a", f"{ENDED}another fault", "this fault"), "did not say 'this fault'"),
        (reaction_of_group("a", []), "no test ran"),
    ],
)
def test_it_is_no_catch(reaction, detail):
    assert (reaction.status, detail in reaction.detail) == (Verdict.INCOMPLETE, True)


def test_a_rule_or_a_command_must_fail_for_the_edits_sake(project):
    config = [
        '[gates.grep]\nrun = "grep -q \'safe.;\' a.js"\n[gates.waits]\nrun = "grep -q safe a.js || sleep 100"\n'
        + RULES,
        control("caught-by-rule", *EDIT, "rule:slow"),
        control("caught-by-command", *EDIT, "gate:grep"),
        control("inconclusive-red", *EDIT, "rule:red"),
        control("inconclusive-says", *EDIT, "rule:slow", says="something else"),
        control("inconclusive-syntax", "a.js", "'safe';", "'safe' (;", "gate:grep"),
        control("inconclusive-timeout", *EDIT, "gate:waits", timeout=1),
    ]
    result = controls(project.configure("".join(config)).commit(FILES), expect=3)
    named_for_outcome(result)
    told = {"red": "without the edit", "says": "did not say", "syntax": "syntax error", "timeout": "timed out"}
    assert {name: words in said(result, f"inconclusive-{name}") for name, words in told.items()} == dict.fromkeys(
        told, True
    )


def test_since_a_base_a_control_runs_if_the_change_reaches_its_rule_or_command(project):
    config = (
        '[gates.grep]\nrun = "grep -q safe a.js"\ninputs = ["a.js", "other.txt"]\n' + RULES.partition("[rules.red]")[0]
    )
    project.configure(config + control("rule", *EDIT, "rule:slow") + control("command", *EDIT, "gate:grep"))
    project.commit(FILES)
    assert actions(project.plan("--base", "HEAD")) == {"rule": "skip", "command": "skip"}
    assert actions(project.write({"README.md": "New"}).plan("--base", "HEAD")) == {"rule": "run", "command": "skip"}
    assert actions(project.write({"other.txt": "New"}).plan("--base", "HEAD")) == {"rule": "run", "command": "run"}


def test_a_control_is_not_reused_where_its_gate_is_not(project):
    config = '[gates.grep]\nrun = "grep -q safe a.js"\nreuse = false\n' + control("c", *EDIT, "gate:grep")
    project.configure(config).commit(FILES)
    for _ in range(2):
        entry = by_name(controls(project, expect=0))["c"]
        assert (entry["action"], entry["outcome"], entry["reasons"][0]["kind"]) == ("run", "caught", "no-reuse")


def test_a_control_whose_gate_cannot_be_built_or_listed_is_inconclusive(project):
    config = """
        gates.build = { run = "false", outputs = ["out"] }
        gates.use = { run = "true", needs = ["build"] }
        gates.unit = { runner = "vitest" }
    """
    config += control("inconclusive-build", *EDIT, "gate:use") + control("inconclusive-list", *EDIT, "a.test.js")
    result = controls(project.configure(config).commit(FILES | {"a.test.js": ""}), expect=3)
    named_for_outcome(result)
    assert "the gate build, which it needs, did not pass" in said(result, "inconclusive-build")
    assert "the gate unit, which may run a.test.js, cannot run" in said(result, "inconclusive-list")
