"""`truegreen coverage`, as a user runs it."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.pages import visit
from tests.support.project import Project

SIGN = """\
export function sign(n) {
  if (n < 0) {
    return "<b>minus</b>";
  } else {
    return n ? "plus" : "zero";
  }
}
export function pad(text, width = 2) {
  return text.padEnd(width);
}
"""
GATES = """
[gates.unit]
runner = "node"
tests = ["src/*.test.mjs"]
[gates.slow]
runner = "node"
tests = ["e2e/*.test.mjs"]
stage = "full"
[gates.lint]
run = "false"
[rules.never]
in = ["src/**"]
forbid = { name = "sign" }
[coverage]
marks = false
sources = ["src/**"]
"""


def case(body, head="test('case'"):
    imports = "import test from 'node:test'; import { sign, pad } from '../src/sign.mjs';\n"
    return f"{imports}{head}, () => {{ {body} }});\n"


def app(project, config=""):
    """Four of seven arms are proven by `unit` and `slow` together, and one is unprovable."""
    return project.configure(GATES + config).commit(
        {
            "src/sign.mjs": SIGN,
            "src/unused.mjs": "export const pick = (a) => (a ? 1 : 2);\n",
            "src/types.d.ts": "export type T = 1;\n",
            "src/notes.txt": "",
            "src/sign.test.mjs": case("sign(1); sign(0); pad('a');"),
            "e2e/minus.test.mjs": case("sign(-1);"),
        }
    )


def coverage(project, *arguments, expect=0):
    result = project.truegreen("coverage", "--format", "json", *arguments)
    assert result.code == expect, project.truegreen("show").text + result.err
    return result


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    project = app(Project(tmp_path_factory.mktemp("measured")), "branches = 57.14\n")
    before = project.state()
    result = coverage(project)
    assert project.state() == before
    return project, result


def test_counts_and_answers(measured):
    _, result = measured
    record = result.json
    assert record["branches"] == {"proven": 4, "unprovable": 1, "total": 7}
    assert [(file["path"], file["branches"]["proven"]) for file in record["files"]] == [
        ("src/sign.mjs", 4),
        ("src/unused.mjs", 0),
    ]
    assert (record["layers"], record["interpretation"], record["partial"]) == (["unit", "slow"], "lower-bound", False)
    assert set(record["results"].values()) == {True}
    assert record["not_counted"] == ["src/sign.test.mjs"]
    assert [gate["name"] for gate in record["gates"]] == ["unit", "slow"]
    assert record["rules"] == []


def test_every_format_has_the_same_counts(measured):
    project, result = measured
    folder = Path(result.json["report_dir"])
    summary = json.loads((folder / "coverage-summary.json").read_text())
    assert summary["files"] == result.json["files"]
    assert summary["files"][0]["blob"] == project.git("rev-parse", "HEAD:src/sign.mjs")
    assert (summary["captures"].keys(), "node" in summary["runtimes"]) == ({"unit", "slow"}, True)
    assert 0 < summary["bytes"]["proven"] < summary["bytes"]["total"]
    lcov = (folder / "lcov.info").read_text().splitlines()
    assert [line for line in lcov if line.startswith(("BRF", "BRH"))] == ["BRF:5", "BRH:4", "BRF:2", "BRH:0"]
    final = json.loads((folder / "coverage-final.json").read_text())
    assert list(final[f"{project.root}/src/sign.mjs"]["b"].values()) == [[1, 2], [1, 1], [0]]
    top = ElementTree.parse(folder / "cobertura.xml").getroot()
    assert (top.get("branches-covered"), top.get("branches-valid")) == ("4", "7")
    conditions = [line.get("condition-coverage") for line in top.iter("line") if line.get("branch") == "true"]
    assert sum(int(text.rpartition("/")[2][:-1]) for text in conditions) == 7


def test_the_terminal_has_the_worst_file_first(measured):
    project, result = measured
    lines = project.truegreen("show", str(result.run_dir)).out.splitlines()
    assert [line.split()[-1] for line in lines[1:3]] == ["src/unused.mjs", "src/sign.mjs"]
    assert any("lower bound" in line for line in lines)
    assert "branches: at least 57.14% (4/7) | layers: unit, slow" in lines[-1]


@pytest.mark.browser
def test_the_pages_in_chromium(measured):
    project, result = measured
    seen = visit(
        project,
        Path(result.json["report_dir"], "index.html"),
        """
        const files = () => texts("#files td:first-child");
        seen.first = await files();
        await page.click("th >> text=File");
        seen.sorted = await files();
        await page.fill("input[type=search]", "unused");
        seen.filtered = await files();
        await page.fill("input[type=search]", "");
        seen.folder = await texts(".group > :nth-child(-n+2)");
        await page.click(".group button");
        seen.folded = await files();
        await page.click(".group button");
        await page.click("a:has-text('sign.mjs')");
        await page.waitForLoadState();
        seen.strings = await page.evaluate(() =>
          [...CSS.highlights.get("string")].map((at) => at.startContainer.data.slice(at.startOffset, at.endOffset)));
        seen.source = await texts(".source td:last-child");
        seen.arms = await page.locator(".arm").evaluateAll((arms) => arms.map((arm) => arm.ariaLabel));
        await page.keyboard.press("n");
        seen.gap = await texts("#detail");
        await page.click("#L2 .arm");
        seen.proof = await texts("#detail");
        """,
    )
    assert seen["first"] == seen["sorted"][::-1] == ["src/unused.mjs", "src/sign.mjs"]
    assert seen["filtered"] == ["src/unused.mjs"]
    assert ([text.strip() for text in seen["folder"]], seen["folded"]) == (["src/", "57.14% (4/7)"], [])
    assert seen["strings"] == ['"<b>minus</b>"', '"plus"', '"zero"']
    assert seen["source"] == SIGN.splitlines()
    assert seen["arms"] == [*["then: proven", "else: proven"] * 2, "default: unprovable"]
    assert seen["gap"][0].startswith("Line 8. default: unprovable")
    assert seen["proof"] == ["Line 2. then: proven by slow: e2e/minus.test.mjs"]


def test_a_target_is_an_exact_fraction_and_a_critical_file_adds_to_it(project):
    record = coverage(app(project, 'branches = 57.15\ncritical = { "src/sign.mjs" = 80 }\n'), expect=1).json
    assert [(found["path"], found["reached"]) for found in record["target"]] == [(None, False), ("src/sign.mjs", True)]
    assert record["results"]["target_reached"] is False
    assert "branches at 57.14% (4/7) miss 57.15%" in project.truegreen("show", "--format", "junit").out
    project.configure(GATES + 'branches = 10\ncritical = { "src/*.mjs" = 1 }\n')
    assert [found["reached"] for found in coverage(project, expect=1).json["target"]] == [True, True, False]
    assert coverage(project, "--report-only").json["results"]["target_reached"] is None


def test_a_layer_that_earns_nothing_is_named_with_the_cause(project):
    built = "import test from 'node:test'; test('case', () => void eval('(function (n) { return n ? 1 : 2; })(1)'));"
    record = coverage(app(project).write({"e2e/minus.test.mjs": built})).json
    [warning] = record["diagnostics"]
    assert (warning["id"], warning["message"][:18]) == ("layer-earned-nothing", "the layer slow ran")
    assert "no source map" in warning["message"]


def test_some_layers_keep_the_denominator_and_cannot_pass(project):
    result = coverage(app(project, "branches = 1\n"), "slow", expect=3)
    assert result.json["branches"]["total"] == 7
    assert (result.json["layers_left_out"], result.json["not_counted"]) == (["unit"], ["src/sign.test.mjs"])
    assert "coverage-partial" in result.ids
    assert coverage(project, "slow", "--report-only").json["partial"]
    assert "coverage-partial" in coverage(project, "--only", "e2e/*", expect=3).ids


def test_a_failed_test_makes_it_incomplete_even_in_quarantine(project):
    app(project, '[select]\nquarantine = { "e2e/minus.test.mjs" = "flaky" }\n')
    project.write({"e2e/minus.test.mjs": case("throw new Error('no');"), "e2e/fine.test.mjs": case("")})
    assert coverage(project, "--report-only", expect=3).json["results"]["tests_passed"] is False


def test_files_that_a_failure_kept_from_running_are_not_blamed(project):
    app(project).write({f"e2e/{name}.test.mjs": case("throw new Error('no');") for name in ("minus", "a", "b")})
    result = coverage(project, "--serial", expect=3)
    assert None in [test["status"] for gate in result.json["gates"] for test in gate["tests"]]
    assert (result.json["results"]["captures_complete"], "capture-missing" in result.ids) == (False, False)


def test_a_skip_must_be_named_and_a_virtual_test_adds_nothing(project):
    app(project).write({"e2e/later.test.mjs": case("") + "test.skip('not yet', () => {});\n"})
    result = coverage(project, expect=3)
    assert "coverage-skipped" in result.ids
    assert (result.json["results"]["tests_passed"], result.json["results"]["captures_complete"]) == (True, False)
    project.configure(GATES + 'skipped = { "e2e/later.test.mjs::not yet" = "soon" }\nvirtual = ["e2e/minus.*"]\n')
    assert coverage(project).json["branches"]["proven"] == 3


def test_changed_lines_and_a_stale_report(project):
    app(project).write(
        {"src/sign.mjs": SIGN.replace("n < 0", "n <= -1") + "export const id = (a) => {\n  return a;\n};\n"}
    )
    record = coverage(project, "--base", "HEAD").json
    assert [file["changed_unproven"] for file in record["files"]] == [[11, 12], []]
    assert "src/sign.mjs: 11-12" in project.truegreen("show").out
    project.write({"e2e/more.test.mjs": case("")}).check("slow", expect=1)
    fresh = {"report_dir": record["report_dir"], "stale": False, "changed": []}
    assert project.truegreen("show", "--format", "json").json["last_report"] == fresh
    project.write({"src/new.mjs": "", "src/unused.mjs": None})
    assert "STALE, since 2 sources changed (src/new.mjs, src/unused.mjs)" in project.truegreen("show").out


def test_a_folder_of_plain_captures(project):
    folder = project.base / "captures"
    app(project, "branches = 99\n").run("node", "e2e/minus.test.mjs", NODE_V8_COVERAGE=str(folder))
    assert project.truegreen("coverage", "--captures", str(folder)).code == 2
    result = coverage(project, "--captures", str(folder), "--report-only")
    assert (result.json["branches"]["proven"], result.json["branches"]["total"]) == (1, 7)
    assert (result.ids, result.json["results"]["tests_passed"]) == ({"captures-unverified"}, None)


@pytest.mark.parametrize(
    ("config", "arguments", "said"),
    [
        (GATES.partition("[coverage]")[0], (), 'sources = ["src/**"]'),
        (GATES + 'critical = { "src/sign.test.mjs" = 9 }', (), "critical: 'src/sign.test.mjs' matches no file"),
        (GATES + 'critical = { "src/gone.mjs" = 9 }', (), "critical: 'src/gone.mjs' matches no file"),
        (GATES + 'skipped = { "gone.test.mjs::a" = "why" }', (), "matches nothing"),
        (GATES + 'gates = ["unti"]', (), "Did you mean `unit`?"),
        (GATES.replace('sources = ["src/**"]', 'sources = ["src/*.txt"]'), (), "sources matches no file"),
        (GATES, ("lint",), "Add it to `coverage.gates`"),
    ],
)
def test_a_config_that_cannot_measure_what_it_names(project, config, arguments, said):
    result = app(project).configure(config).truegreen("coverage", *arguments)
    assert (result.code, said in result.err) == (2, True), result.text
