"""A big run names its largest causes."""

import io
import json

import msgspec
import pytest

from tests.support.manual import ROOT
from truegreen.check import remedies
from truegreen.check.causes import Work, largest_causes
from truegreen.features.sections import sections_of
from truegreen.ledger.passes import Ledger
from truegreen.model.plan import Why, no_run
from truegreen.model.shards import Timing
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import cause_lines
from truegreen.report.run import run_lines
from truegreen.report.text import write


def work(kind, count, seconds=None, path="a.js"):
    topic = remedies.Topic(kind, remedies._ADVICE[kind])
    return [Work(gate="unit", topic=topic, path=path, seconds=seconds or 0, is_timed=seconds is not None)] * count


def shares(parts):
    return [(cause.kind, cause.share) for cause in largest_causes(parts)]


def test_time_outweighs_count_and_only_two_are_named():
    parts = work(Why.FUNCTION, 30, 0.1) + work(Why.OPAQUE, 1, 12) + work(Why.THRESHOLD, 5, 1)
    assert shares(parts) == [("opaque", 0.6), ("threshold", 0.25)]
    assert shares(work(Why.SHARED, 19, 1) + work(Why.ALWAYS, 1, 1)) == [("shared", 0.95)]


@pytest.mark.parametrize(
    "parts", [[], work(Why.SHARED, 99, 0.1), work(Why.SHARED, 19), work(Why.NO_BASE, 19, 60)], ids=range(4)
)
def test_a_quick_run_or_a_small_first_one_is_not_explained(parts):
    assert shares(parts) == []


def test_unknown_times_are_owned_up_to():
    by_count = cause_lines(largest_causes(work(Why.NO_BASE, 24) + work(Why.ALWAYS, 1, 50)))
    assert by_count[0].startswith("cause: 96% by count, as times are unknown (24 test files)")
    [line, _] = cause_lines(largest_causes(work(Why.SHARED, 2, 6) + work(Why.SHARED, 1)))
    assert "100% of the time (12.0 s, 3 test files; 1 in this run had no time on record)" in line


def test_the_example_in_the_manual():
    topic = remedies.Topic(Why.INPUT, remedies._NO_INPUTS)
    lint = Work(gate="lint", is_command=True, topic=topic, path="README.md", seconds=10, is_timed=True)
    lines = cause_lines(largest_causes([*work(Why.THRESHOLD, 36, 1.25), lint]))
    assert len(lines) == 4 and "\n".join(lines) in (ROOT / "docs/output.md").read_text()


def test_the_costliest_path_is_named_first():
    [cause] = largest_causes(work(Why.FUNCTION, 5, 1, "cheap.js") + work(Why.FUNCTION, 1, 9, "dear.js"))
    assert cause.paths == ("dear.js", "cheap.js") and cause.message.endswith("in dear.js, cheap.js")


def test_every_reason_to_run_has_a_remedy():
    never_a_cause = {"all", "passed", "unreached", "filtered", "stage", "waiting", "blocked", "elsewhere", "planned"}
    assert set(Why) - remedies._ADVICE.keys() == never_a_cause
    for kind in remedies._ADVICE:
        [cause] = largest_causes(work(kind, 20, 1))
        assert "{" not in cause.message + cause.hint


def test_a_run_shows_its_causes_after_the_verdict_and_as_text():
    causes = largest_causes(work(Why.READ, 1, 10, "{gates}\n::error::\x1b[2J"))
    record = msgspec.structs.replace(no_run([]), verdict=Verdict.PASS, causes=causes)
    out = io.StringIO()
    write(out, run_lines(record, sections_of(record)))
    verdict, cause, _ = out.getvalue().splitlines()
    assert verdict.startswith("PASS") and r"{gates}\n::error::\x1b[2J" in cause


def test_plan_weighs_by_the_ledger_and_fits_the_remedy_to_the_gate(project):
    config = """
        gates.lint.run = "true"
        gates.types = { run = "true", inputs = ["src/**"] }
        gates.live = { run = "true", inputs = ["src/**"], reuse = false }
    """
    project.configure(config).commit({"src/a.py": "", "package.json": "{}"}).check(TRUEGREEN_TRACE="off")
    ledger = Ledger(project.base / "state/state", project.root)
    for gate, seconds in {"lint": 30, "types": 15, "live": 5}.items():
        ledger.add_times(gate, [Timing(gate, "", "", seconds)])
    lint, types = project.write({"src/a.py": "1"}).plan().json["causes"]
    assert (lint["gates"], lint["share"], types["gates"], types["share"]) == (["lint"], 0.6, ["types"], 0.3)
    assert "no `inputs`" in lint["message"] and "Narrow `inputs`" in types["hint"]
    assert project.plan("--all").json["causes"] == []

    text = project.write({"package.json": "{ }"}).truegreen("plan").out
    assert "cause: 90% of the time (45.0 s, 2 commands): package.json changed" in text
    assert "no pass of live is ever reused" in text

    causes = project.plan().json["causes"]
    quick = project.check()
    assert quick.json["causes"] == []
    causes[0]["message"] = "<b>"
    (quick.run_dir / "result.json").write_text(json.dumps(quick.json | {"causes": causes}))
    assert "cause: 90%" in project.truegreen("show").out
    project.truegreen("show", "--html")
    assert "2 commands): &lt;b&gt;" in (quick.run_dir / "index.html").read_text()
