"""What runs leave for us to read, damaged at random: it is read or refused, and never makes a pass."""

import json
import os
import shutil
import sys
from contextlib import suppress

import msgspec
import pytest

from scripts.abuse.scenes import Scene
from tests.abuse.mangling import DEEP, in_json, in_lines, in_values
from tests.runners.gates import runner_gate
from tests.runners.harness import project as job_for
from tests.support.project import Project
from truegreen.execute.stored_runs import load_run
from truegreen.features.coverage.counts import count_file
from truegreen.features.coverage.measure import measure
from truegreen.features.coverage.measurement import NoReport
from truegreen.features.coverage.reconcile import read_layers
from truegreen.features.sections import sections_of
from truegreen.features.shards.merge import Merger
from truegreen.features.shards.saved import load_plan
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.ledger.packs import FORMAT, Pack, Proof, unpacked
from truegreen.ledger.passes import FilePass, Settled
from truegreen.ledger.seal import seal
from truegreen.model.outcome import Exit
from truegreen.model.suite import TestFile as File
from truegreen.model.usage import Usage
from truegreen.model.verdict import Refusal
from truegreen.report.junit import junit
from truegreen.report.page import write_page
from truegreen.report.run import run_lines
from truegreen.report.sarif import sarif
from truegreen.runners.batch import run_batch
from truegreen.runners.collecting.reconcile import reconcile
from truegreen.runners.recording.facts import FactReader
from truegreen.runners.recording.journals import Extract, Journals
from truegreen.runners.recording.texts import Texts
from truegreen.state.cache import Cache
from truegreen.state.codec import dumps

PYTHON = "def sign(x):\n    if x:\n        return 1\n    return 0\n"


def lines(*facts):
    return "".join(f"{json.dumps(fact)}\n" for fact in facts).encode()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A project with a plan, a run that failed, and a run that measured JavaScript and Python."""
    project = Project(tmp_path_factory.mktemp("records")).use("pytest")
    scene = Scene()
    config = 'gates.py.runner = "pytest"' + scene.config.replace('["rates.js"], b', '["rates.js", "sign.py"], b')
    files = {"sign.py": PYTHON, "test_sign.py": "import sign\ndef test_it(): sign.sign(1)"}
    files |= {"rates.test.js": scene.files["rates.test.js"].replace('require("expected")', "[40, 50, 40]")}
    project.configure(config).commit(files | {"rates.js": scene.source[1].format(edition=1, ceiling=60)})
    project.tree = Tree(Git(project.root, project.env), project.git("rev-parse", "HEAD^{tree}"))
    project.planned = project.plan().out.encode()
    project.covered = project.truegreen("coverage", "--format", "json").run_dir
    project.write({"rates.js": scene.source[1].format(edition="setInterval", ceiling=90) + "() => setInterval();"})
    project.failed = project.check("--keep-going", expect=1).run_dir
    return project


def test_a_saved_plan_is_refused_or_asks_for_the_same_work(made, tmp_path):
    def work(content):
        (tmp_path / "plan").write_bytes(content)
        plan = load_plan(tmp_path / "plan")
        return plan.tree, [(gate.name, gate.action, [(t.file, t.action) for t in gate.tests]) for gate in plan.gates]

    sound = work(made.planned)
    for content in in_json(made.planned, 400):
        with suppress(Refusal):
            assert work(content) == sound


@pytest.mark.parametrize("run", ["failed", "covered"])
def test_a_run_record_is_shown_and_merged_or_refused(made, run, tmp_path, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_HOME", str(tmp_path / "home"))
    folder = shutil.copytree(getattr(made, run), tmp_path / "run")
    for number, content in enumerate(in_json((folder / "result.json").read_bytes(), 250)):
        (folder / "result.json").write_bytes(content)
        merged = Merger([folder], tmp_path, tmp_path / "merged", None).joined()
        assert run == "covered" or merged.verdict != "pass"
        with suppress(Refusal):
            record = load_run(None, str(folder))
            for shown in (record, merged):
                assert all(render(shown, sections_of(shown)) for render in (run_lines, junit, sarif)) and dumps(shown)
            assert number % 10 or write_page(record, sections_of(record), None)


def test_a_record_cannot_show_another_file_as_its_log(made, tmp_path):
    record = json.loads((made.failed / "result.json").read_text())
    for gate in record["gates"]:
        gate["log"] = str(made.root / "sign.py")
    (tmp_path / "result.json").write_text(json.dumps(record))
    shown = made.truegreen("show", str(tmp_path)).out
    assert "FAIL unit" in shown and "def sign" not in shown


def test_a_record_that_passes_against_its_own_rule_does_not_merge(made, tmp_path, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_HOME", str(tmp_path / "home"))
    record = json.loads((made.failed / "result.json").read_text())
    (tmp_path / "result.json").write_text(
        json.dumps(record | {"verdict": "pass", "gates": [], "guards": [], "controls": []})
    )
    assert Merger([tmp_path], tmp_path, None, None).joined().verdict == "fail"


@pytest.mark.parametrize(("gate", "source"), [("unit", "rates.js"), ("py", "sign.py")])
def test_captures_and_their_list(made, gate, source, tmp_path):
    folder, cache = shutil.copytree(made.covered / "captures" / gate, tmp_path / gate), Cache(tmp_path / "cache")

    def branches():
        layers, missing = read_layers({gate: [folder]}, made.tree.id)
        measured = measure(made.tree, [source], layers, cache=cache)
        return count_file(measured.files[0], ()).branches, [*missing, *measured.faults]

    sound, faults = branches()
    assert sound.proven and not faults
    captures = [folder / found["file"] for found in json.loads((folder / "layer.json").read_text())["captures"]]
    for file in (folder / "layer.json", *(file for file in captures if source in file.read_text())):
        original = file.read_bytes()
        for content in in_json(original, 60):
            file.write_bytes(content)
            with suppress(NoReport):
                found, faults = branches()
                assert found.total == sound.total and found.proven + found.unprovable <= found.total
                assert faults or content not in (b"", DEEP)
        file.write_bytes(original)


def test_parsing_a_source_leaves_the_guard_against_deep_nesting_in_place(made, tmp_path):
    measure(made.tree, ["rates.js"], [], cache=Cache(tmp_path / "cache"))
    assert sys.getrecursionlimit() < 10_000


def test_no_report_of_a_failure_becomes_a_pass(tmp_path, monkeypatch):
    job = job_for(tmp_path, runner_gate("jest"), {"a": "", "b": ""})
    case = {"event": "case", "outcome": "passed", "title": "it", "count": 1, "retried": False}
    failure = case | {"test": 1, "outcome": "failed", "message": "no\n at b:1"}
    ends = [{"event": "end", "test": test, "seconds": 0.1} for test in (0, 1)]
    events = [{"event": "start", "test": 0}, case | {"test": 0}, failure, *ends, {"event": "finish"}]

    def results(content):
        def run(argv, env, watch):
            with open(os.path.join(os.path.dirname(env["TRUEGREEN_REQUEST"]), "answers.jsonl"), "wb") as answers:
                answers.write(content)
            return Exit(code=0)

        monkeypatch.setattr(job, "run", run)
        found = {}
        run_batch(job, [], {}, None, [File("a"), File("b")], lambda one: bool(found.update({one.test.file: one})))
        json.dumps(msgspec.to_builtins(found), allow_nan=False)
        assert all(result.passed >= 0 for result in found.values())
        return {file: result.status for file, result in found.items()}

    assert results(lines(*events)) == {"a": "pass", "b": "fail"}
    assert results(lines(*events, case | {"test": -2}))["a"] != "pass"
    for content in in_lines(lines(*events), 400):
        assert results(content).get("b") != "pass" or b'"failed"' not in content


def test_a_journal_of_what_a_test_used(tmp_path):
    job = job_for(tmp_path, runner_gate("node"), {"a.js": "function f() {}\n", "a.py": PYTHON, "data/x": ""})
    facts = [["read", "data"], ["ran", "a.js", None, 16, [[0, 15]]], ["called", "a.py", 1, "sign"], ["sought", "b"]]
    sound = lines(*([kind, f"{job.root}/{path}", *rest] for kind, path, *rest in facts), ["program", "git"])
    reader = FactReader(job, tmp_path, Texts(job.files), whole=False)
    for content in (sound, *in_lines(sound, 400)):
        (tmp_path / "journal").write_bytes(content)
        Journals(tmp_path, reader).read("journal", len(sound), extract := Extract(), in_runner=False)
        assert extract.usage.doubts or len(content) >= len(sound)
        assert content != sound or "data/x" in extract.usage.read


@pytest.mark.parametrize("kind", ["node", "browser"])
def test_a_journal_of_captures_vouches_only_for_files_that_are_whole(tmp_path, kind):
    (tmp_path / f"{kind}-1").mkdir()
    (tmp_path / "c.json").write_text("{}")
    began = ["began", "a", True, "main", "it", "node", "24"]
    page = [["began", "1"], ["ran", 1, "u"], ["capture", "c.json", 2, "i"], ["saved", 1], ["over"]]
    sound = {
        "node": lines(began, ["script", "a", False], ["capture", "v8", "c.json", 2, "a"], ["over", 1]),
        "browser": lines(*([fact[0], "a", "t", *fact[1:]] for fact in page)),
    }[kind]
    for content in (sound, *in_lines(sound, 300)):
        (tmp_path / f"{kind}-1/journal").write_bytes(content)
        found = reconcile(tmp_path, tmp_path, lambda _: False, [], [])
        assert {capture.file for capture in found.captures} <= {"c.json"}
        assert content != sound or (found.captures and not found.missing)


def test_a_pack_that_is_well_sealed_and_ill_formed():
    passes = [FilePass(File("a"), "abc", 1, 0, 0.5, Usage(), {"lent": 1})]
    proof = Proof(gate="g", key="k", facets={}, whole="abc", settled=Settled([(File("a"), 1, 0)], {}), passes=passes)
    sound = json.loads(dumps(Pack(tree="abc", proofs=[proof])))
    assert unpacked(seal(sound, FORMAT, "published", "abc"), "published", "abc").proofs == [proof]
    for content in in_values(sound, 400):
        with suppress(RecursionError, OverflowError):  # Not even the writer can encode those.
            sealed = seal(json.loads(content), FORMAT, "published", "abc")
        pack = unpacked(sealed, "published", "abc")
        assert not pack or (pack.tree == "abc" and all(p.tree.isalnum() for one in pack.proofs for p in one.passes))
