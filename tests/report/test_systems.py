"""JUnit XML, SARIF and GitHub's log and summary, in which users' text stays text."""

import io
import json
import random
import re
import xml.etree.ElementTree as ET

import pytest
from msgspec.structs import replace

from tests.support.project import Project
from tests.support.readers import is_inert, junit_cases, rendered, sarif_results, workflow_commands
from truegreen.features.sections import sections_of
from truegreen.model import plan
from truegreen.model.controls import ControlOutcome, Reaction
from truegreen.model.guards import GuardFailure
from truegreen.model.outcome import Failure
from truegreen.model.rules import Finding, RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.model.weakening import Loss, Weakening
from truegreen.model.words import plain
from truegreen.report.github import announce
from truegreen.report.junit import junit
from truegreen.report.log_places import places_in_log
from truegreen.report.sarif import sarif
from truegreen.report.text import inert_json
from truegreen.state.codec import dumps

CONFIG = """
    select.quarantine = { "test/known.test.js" = "it is being mended" }
    gates.unit.runner = "node"
    gates.lint.run = "echo 'src/a.js:2:1: no timers'; echo '::add-mask::x'; exit 1"
    gates.fine.run = "echo all is well"
    gates.absent.run = "no-such-program"
    rules.timers = { in = ["src/**"], forbid = { call = ["setInterval"] }, why = "It runs twice." }
"""
TEST = 'const test = require("node:test");\n\ntest(%s, () => { %s });\n'
FILES = {
    "src/a.js": "\nsetInterval(f);\n",
    "test/good.test.js": TEST % ('"adds"', ""),
    "test/b,a%d.test.js": TEST % (r'"100%0A <b>sure</b>\n::error::x"', 'throw new Error("first\\n##[group]second")'),
    "test/known.test.js": TEST % ('"later"', "throw 1"),
}


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("systems")).configure(CONFIG).commit(FILES)
    project.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.base / "summary")}
    result = project.truegreen("check", "--keep-going")
    assert result.code == 1
    return project, result


def test_groups_and_annotations(failed):
    _, result = failed
    commands = workflow_commands(result.text)
    assert [name for name, *_ in commands[:8]] == ["group", "endgroup"] * 4
    assert re.search(r"::group::fine: pass .*\n.*\n\| all is well\n::endgroup::", result.out)
    assert [(name, found.get("file"), found.get("line"), found["title"]) for name, found, _ in commands[8:]] == [
        ("error", "test/b,a%d.test.js", "3", r"gate unit > 100%0A <b>sure</b>\n::error::x"),
        ("error", "src/a.js", "2", "gate lint"),
        ("error", "src/a.js", "2", "rule timers"),
        ("error", None, None, "gate lint"),
        ("error", None, None, "gate absent (incomplete)"),
        ("warning", "test/known.test.js", None, "gate unit"),
    ]
    assert result.out.splitlines()[-1].startswith("FAIL in ")


def test_the_summary_is_written_once(failed):
    project, _ = failed
    assert workflow_commands(project.truegreen("show").text) == []
    page = rendered((project.base / "summary").read_text())
    assert [heading.text for heading in page.iter("h2")] == ["truegreen: fail"]
    rows = [["".join(cell.itertext()) for cell in row][:3] for row in page.iter("tr")]
    assert ["gate unit", "fail", "2 fail, 1 pass"] in rows
    assert ["gate fine", "pass", ""] in rows
    assert "100%0A <b>sure</b>" in "".join(page.itertext())


def test_junit(failed):
    text = failed[0].truegreen("show", "--format", "junit").out
    assert junit_cases(text) == {
        ("unit", "test/good.test.js"): "pass",
        ("unit", "test/b,a%d.test.js"): "failure",
        ("unit", "test/known.test.js"): "skipped",
        ("lint", "lint"): "failure",
        ("fine", "fine"): "pass",
        ("absent", "absent"): "error",
        ("truegreen rules", "timers"): "failure",
        ("truegreen run", "verdict"): "failure",
    }
    assert "| src/a.js:2:1: no timers" in text


def test_sarif(failed):
    results = sarif_results(failed[0].truegreen("show", "--format", "sarif").out)
    places = [found["locations"][0]["physicalLocation"] for found in results]
    assert [
        (found["ruleId"], found["level"], place["artifactLocation"]["uri"], place["region"]["startLine"])
        for found, place in zip(results, places, strict=True)
    ] == [
        ("gate/unit", "error", "test/b%2Ca%25d.test.js", 3),
        ("gate/unit", "warning", "test/known.test.js", 1),
        ("gate/lint", "error", "truegreen.toml", 1),
        ("gate/lint", "error", "src/a.js", 2),
        ("gate/absent", "error", "truegreen.toml", 1),
        ("timers", "error", "src/a.js", 2),
    ]


def test_a_pass_is_clean_a_refusal_is_not_and_a_document_has_standard_output_to_itself(project):
    project.configure('gates.a.run = "true"').env["GITHUB_ACTIONS"] = "true"
    result = project.truegreen("check", "--format", "junit")
    assert (result.code, set(junit_cases(result.out).values())) == (0, {"pass"})
    assert [name for name, *_ in workflow_commands(result.err)] == ["group", "endgroup"]
    assert sarif_results(project.truegreen("check", "--format=sarif").out) == []
    result = project.configure("\ntypo = 1").truegreen("check", "--format", "junit")
    assert (result.code, set(junit_cases(result.out).values())) == (2, {"error"})
    [(name, place, _)] = workflow_commands(result.err)
    assert (name, place["file"], place["line"]) == ("error", "truegreen.toml", "2")
    assert "config-invalid" in sarif_results(project.truegreen("check", "--format=sarif").out)[0]["message"]["text"]


def test_the_lines_that_linters_name(tmp_path):
    for name in ("a.py", "src/b c.ts"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "log").write_text(
        "a.py:3: error: mypy\n\x1b[1mF401 ruff\x1b[0m\n --> a.py:4:8\nsrc/b c.ts(5,1): error TS1: tsc\n"
        "/somewhere/src/b c.ts\n  6:1  error  eslint\n  7:1  warning  minor\n/elsewhere/gone.js\n  8:1  error  lost\n"
        f"gone.py:1: error\n../{tmp_path.name}/a.py:1: outside\n12:30:01 started\n\0:1: nul\n"
    )
    assert places_in_log(tmp_path / "log", [tmp_path]) == [
        ("error: mypy", "a.py", 3),
        ("F401 ruff", "a.py", 4),
        ("error TS1: tsc", "src/b c.ts", 5),
        ("eslint", "src/b c.ts", 6),
    ]


PIECES = [
    *("::", "::error::", " ", "\n", "\r", "\n\n", "##[", "##vso[", "#", "%", "%0A", ",", ":", "=", "line=9", "\t"),
    *("\x1b[2J", "\x1b", "\x00", "\x85", "\x9b", "\u2028", "\u202e", "\udce9", "\uffff", "é", "😀", "\\", '"', "'"),
    *("<img src=x>", "</pre>", "</code>", "]]>", "<!--", "&amp;", "`", "```", "|", "[a](b)", "![a](b)", "**a**"),
    *("www.example.invalid", "@someone", "{0}", "[[ATTACHMENT|a]]", "word"),
]


def hostile_run(chance, folder):
    def text():
        return "".join(chance.choices(PIECES, k=chance.randint(1, 8)))

    (folder / "log").write_bytes((text() + text()).encode(errors="surrogateescape"))
    said = [Diagnostic("id", text(), text(), text(), 4)]
    ran = {"action": plan.Action.RUN, "status": Verdict.FAIL, "reasons": ()}
    test = plan.TestEntry(file=text(), project=text(), failures=(Failure(text(), text(), 7),), problem=text(), **ran)
    found = Finding(path=text(), line=2, message=text(), chain=(text(), text()), excerpt=text())
    broken = GuardFailure(text(), text(), text(), text())
    survived = {"outcome": ControlOutcome.SURVIVED, "reactions": [Reaction(text(), Verdict.PASS, text())]}
    return plan.RunRecord(
        tree="t",
        base=None,
        plan_id="",
        changes={},
        partial=False,
        left_out=[text()],
        gates=[plan.GateEntry(name=text(), tests=[test], diagnostics=said, log="log", **ran)],
        guards=[plan.GuardEntry(name=text(), kind="band", call=text(), failures=[broken], **ran)],
        controls=[plan.ControlEntry(name=text(), path=text(), diff=text(), log="log", **survived, **ran)],
        weakened=[Weakening(Loss.REMOVED, text(), text(), text())],
        rules=[RuleEntry(name=text(), status=Verdict.FAIL, why=text(), findings=[found])],
        diagnostics=said,
        verdict=Verdict.FAIL,
        run_dir=str(folder),
        started="",
        seconds=1,
    )


def test_no_text_becomes_a_command_or_markup(tmp_path, monkeypatch):
    chance, summary = random.Random(1), tmp_path / "summary"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    for _ in range(150):
        record, log = hostile_run(chance, tmp_path), io.StringIO()
        summary.write_text("")
        announce(record, sections_of(record), log)
        commands = workflow_commands(log.getvalue())
        assert [name for name, *_ in commands] == ["group", "endgroup", *["error"] * 7, "warning"]
        _, place, _ = commands[2]
        assert (place["file"], place["line"], len(place)) == (plain(record.gates[0].tests[0].file), "7", 3)

        page = rendered(summary.read_text())
        tags = {"body", "h2", "p", "code", "table", "tr", "th", "td", "details", "summary", "pre"}
        assert {element.tag for element in page.iter()} == tags
        assert (len(page.findall("details")), len(page.findall("table/tr"))) == (8, 5)
        assert plain(record.gates[0].name) in [code.text for code in page.iter("code")]

        sections = sections_of(record)
        xml, results, document = junit(record, sections), sarif(record, sections), inert_json(dumps(record))
        assert sorted(junit_cases(xml).values()) == ["error", *["failure"] * 5]
        root = ET.fromstring(xml)
        values = (value for node in root.iter() for value in node.attrib.values())
        assert is_inert(" ".join([*root.itertext(), *values]))
        assert len(root.findall("testsuite/properties/property[@name='warning']")) == 1
        for result in sarif_results(results):
            assert not re.search(r"[][{}]", re.sub(r"\\.|\{\{|\}\}", "", result["message"]["text"]))
        assert json.loads(document) == json.loads(dumps(record))
        assert workflow_commands(f"{xml}\n{results}\n{document}") == []
        assert all(map(is_inert, (log.getvalue(), summary.read_text(), xml, results, document)))


def test_a_flood_stays_within_githubs_limits(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    record, log = hostile_run(random.Random(2), tmp_path), io.StringIO()
    [gate], flood = record.gates, (Failure("t", ("😀" * 999 + "\n") * 99, 1),) * 500
    tests = [replace(gate.tests[0], failures=flood), *gate.tests[1:]]
    record = replace(record, gates=[replace(gate, tests=tests)])
    announce(record, sections_of(record), log)
    commands = workflow_commands(log.getvalue())
    assert [name for name, *_ in commands] == ["group", "endgroup", *["error"] * 10, "warning", "notice"]
    assert "496 more problems" in commands[-1][2]
    assert (tmp_path / "summary").stat().st_size < 2**20 / 4
    assert "The rest is in" in "".join(rendered((tmp_path / "summary").read_text()).itertext())
