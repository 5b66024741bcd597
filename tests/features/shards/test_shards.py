"""Shards as CI runs them: separate processes, clones and ledgers."""

import json
import shutil

import msgspec
import pytest

from tests.features.shards.machines import EACH, FILES, merge, ran, save_plan, shard
from truegreen.check.entries import plan_id
from truegreen.model.plan import Plan

WHOLE = f"""
[gates.lint]
run = "true"
[gates.build]
run = "mkdir -p out && echo built > out/app"
outputs = ["out/**"]
{EACH}needs = ["build", "lint"]
[gates.timing]
run = "test -f out/app"
needs = ["build"]
exclusive = true
[rules.no-eval]
in = ["*.js"]
forbid = {{ call = ["eval"] }}
"""


def test_shards_own_each_item_once_and_merge_wants_them_all(project):
    project.configure(WHOLE).commit({**FILES, "checks/a.sh": "test -f out/app\n", "app.js": "1\n"})
    plan = save_plan(project, "--all")
    first, second = (
        shard(project.clone(f"m{n}"), str(n), "--plan", plan, "--shard", f"{n}/2", "--exclusive", "skip")
        for n in (1, 2)
    )
    alone = shard(project.clone("m3"), "x", "--plan", plan, "--exclusive", "only")
    assert ran(first) | ran(second) == set(FILES) and not ran(first) & ran(second)
    running = [{gate["name"] for gate in r.json["gates"] if gate["action"] == "run"} for r in (first, second, alone)]
    assert running == [{"lint", "build", "each"}, {"build", "each"}, {"build", "timing"}]
    assert [len(r.json["rules"]) for r in (first, second, alone)] == [1, 0, 0]
    assert (second.json["shard"]["index"], second.json["shard"]["count"], second.json["partial"]) == (2, 2, True)

    whole = merge(project, "x", "2", "1", options=("--plan", plan, "--run-dir", str(project.base / "joined")))
    assert ran(whole) == set(FILES) and [rule["status"] for rule in whole.json["rules"]] == ["pass"]
    assert {gate["status"] for gate in whole.json["gates"]} == {"pass"}
    assert (whole.json["shard"], whole.json["partial"], whole.ids) == (None, False, set())
    assert project.truegreen("show", str(project.base / "joined")).out.startswith("PASS in")
    merge(project, "")

    assert merge(project, "1", "x", expect=3).ids == {"shard-missing", "item-missing"}
    assert "shard-missing" in merge(project, "2", "x", expect=3).ids
    assert "shard-missing" in merge(project, "x", expect=3).ids
    assert merge(project, "1", "2", expect=3).gate("timing")["diagnostics"][0]["id"] == "item-missing"
    assert merge(project, "1", "2", "x", "2", expect=3).ids == {"shard-repeated"}
    assert merge(project, "1", "2", "x", "never-ran", expect=3).ids == {"shard-missing"}
    assert merge(project, "never-ran", expect=3).ids == {"shard-missing"}
    shutil.copytree(project.base / "runs/2", project.base / "runs/cut")
    (project.base / "runs/cut/result.json").write_text(second.out[:200])
    assert "shard-missing" in merge(project, "1", "cut", "x", expect=3).ids
    kept = merge(project, "1", "2", expect=2, options=("--run-dir", str(project.base / "runs/1")))
    assert kept.ids == {"run-dir-in-use"} and (project.base / "runs/1/result.json").exists()


def test_a_foreign_shard_is_incomplete_and_a_failing_one_fails(project):
    project.configure(EACH).commit(FILES)
    for n in (1, 2):
        shard(project, str(n), "--shard", f"{n}/2")
    shard(project, "thirds", "--shard", "2/3")
    shard(project, "all", "--shard", "2/2", "--all")
    plan = save_plan(project)
    shard(project, "planned", "--shard", "2/2", "--plan", plan)
    victim = min(ran(merge(project, "2", expect=3)))
    project.write({victim: "echo broken here; exit 1\n"})
    shard(project, "bad1", "--shard", "1/2")
    shard(project, "bad2", "--shard", "2/2", expect=1)
    merge(project, "1", "2")
    assert "shard-foreign" in merge(project, "1", "2", expect=3, options=("--plan", plan)).ids
    for other in ("thirds", "all", "planned"):
        assert "shard-foreign" in merge(project, "1", other, expect=3).ids
    assert "shard-foreign" in merge(project, "2", "bad1", expect=3).ids
    failed = merge(project, "bad1", "bad2", expect=1)
    assert [test["file"] for test in failed.gate()["tests"] if test["status"] == "fail"] == [victim]
    assert "broken here" in (failed.run_dir / failed.gate()["log"]).read_text()
    merge(project, "bad2", expect=1)


def test_a_shard_stores_only_its_own_files_and_may_have_none(project):
    project.configure(EACH).commit(FILES)
    own = ran(shard(project, "1", "--shard", "1/2"))
    after = project.plan()
    assert own and after.files("reuse") == own and ran(after) == set(FILES) - own and after.json["base"] is None
    plan = save_plan(project, "--only", "checks/a.sh", "--all")
    results = [shard(project, f"few/{n}", "--plan", plan, "--shard", f"{n}/2") for n in (1, 2)]
    assert [ran(result) for result in results] == [{"checks/a.sh"}, set()]
    assert merge(project, "few").json["partial"]


def test_a_plan_is_followed_where_the_key_is_the_same_and_never_stored(project):
    project.configure(f'[gates.lint]\nrun = "true"\n{EACH}').commit(FILES)
    project.check()
    plan = save_plan(project)
    same, other = project.clone("same"), project.clone("other")
    followed = same.check("--plan", plan)
    assert followed.files("reuse", "each") == set(FILES) and followed.gate("lint")["action"] == "reuse"
    assert followed.reason("checks/a.sh", "each")["kind"] == "planned"
    assert ran(same.plan()) == set(FILES) and same.plan().gate("lint")["action"] == "run"
    rerun = other.check("--plan", plan, TZ="Asia/Tokyo")
    assert ran(rerun) == set(FILES) and rerun.gate("lint")["reasons"][0]["kind"] == "plan-key"


def test_a_plan_with_a_base_serves_a_shallow_clone(project):
    project.configure(EACH).commit(FILES).commit({"README.md": "Words\n"})
    plan = save_plan(project, "--base", "HEAD~")
    shallow = project.clone("shallow", "--depth=1")
    assert shallow.check("--plan", plan).files("skip") == set(FILES)
    assert ran(shallow.plan()) == set(FILES)


def test_times_decide_the_split_even_for_a_pending_gate(project):
    project.configure(WHOLE).commit({**FILES, "app.js": "1\n"})
    project.check()
    document = project.plan("--all").json
    assert {timing["file"] for timing in document["times"] if timing["gate"] == "each"} == set(FILES)
    assert {timing["gate"] for timing in document["times"]} == {"each", "lint", "build", "timing"}
    for timing in document["times"]:
        timing["seconds"] = 100 if timing["file"] == "checks/c.sh" else 1
    (project.base / "plan.json").write_text("\ufeff" + json.dumps(document, indent=1).replace("\n", "\r\n"))
    assert ran(shard(project, "2", "--plan", str(project.base / "plan.json"), "--shard", "2/2")) == {"checks/c.sh"}


def test_a_plan_that_does_not_fit_is_refused(project):
    project.configure(EACH).commit(FILES)
    plan = save_plan(project)
    assert project.check("--plan", plan, "--all", expect=2).ids == {"plan-conflict"}
    assert project.check("--plan", "absent.json", expect=2).ids == {"plan-unreadable"}
    altered = project.base / "altered.json"
    altered.write_text((project.base / "plan.json").read_text().replace('"run"', '"skip"'))
    assert project.check("--plan", str(altered), expect=2).ids == {"plan-unreadable"}
    document = json.loads((project.base / "plan.json").read_text())
    altered.write_text(json.dumps(document | {"schema": 0}))
    assert "is larger than" in project.check("--plan", "/dev/zero", expect=2).err
    assert "another version" in project.check("--plan", str(altered), expect=2).err
    document["gates"][0]["tests"][0]["file"] = "only/there.sh"
    foreign = msgspec.convert(document, Plan)
    altered.write_text(json.dumps(document | {"plan_id": plan_id(foreign.tree, foreign.gates)}))
    assert project.check("--plan", str(altered), expect=3).ids == {"plan-mismatch"}
    assert project.write({"new": ""}).check("--plan", plan, expect=2).ids == {"plan-foreign"}


@pytest.mark.parametrize("text", ["0/2", "3/2", "1/2000", "1"])
def test_a_shard_that_cannot_be(project, text):
    result = project.truegreen("check", "--shard", text)
    assert result.code == 2 and "2/4" in result.err


def test_skipped_cases_in_every_shard_are_no_pass(project):
    skipped = 'require("node:test").skip("later", () => {});\n'
    project.configure('[gates.unit]\nrunner = "node"\n').commit({"a.test.js": skipped, "b.test.js": skipped})
    plan = save_plan(project)
    for n in (1, 2):
        shard(project, str(n), "--plan", plan, "--shard", f"{n}/2")
    assert merge(project, "", expect=3).ids == {"no-tests"}


def test_a_changed_module_is_loaded_by_the_shard_that_reuses_its_tests(project):
    test = 'const lib = require("./lib.js");\nrequire("node:test")("one", () => { lib.used(); });\n'
    lib = "exports.used = () => 1;\nexports.unused = () => { return %s; };\n"
    project.configure('[gates.unit]\nrunner = "node"\n')
    project.commit({"lib.js": lib % 1, **{f"{name}.test.js": test for name in "abc"}}).check()
    project.commit({"lib.js": lib % 2})
    plan = save_plan(project)
    machine = project.clone("machine")
    for n in (1, 2):
        shard(machine, str(n), "--plan", plan, "--shard", f"{n}/2")
    merged = merge(project, "")
    [witness] = ran(merged, "unit")
    assert merged.reason(witness)["kind"] == "witness" and len(merged.files("reuse")) == 2
    assert {tuple(test["awaits"]) for test in merged.gate()["tests"]} == {(), ("lib.js",)}


def test_a_planned_gate_that_this_machine_does_not_detect_is_missing(project):
    scripts = {"test": "node --test", "lint": "own-linter"}
    project.commit({"package.json": json.dumps({"scripts": scripts}), "a.test.js": ""})
    tools = project.beside("tools").write({"own-linter": "#!/bin/sh\nexit 1\n"}).root
    plan = project.base / "plan.json"
    plan.write_text(project.plan(PATH=f"{tools}:{project.env['PATH']}").out)
    assert "lint" in [gate["name"] for gate in json.loads(plan.read_text())["gates"]]
    assert "plan-mismatch" in shard(project, "1", "--plan", str(plan), "--shard", "1/1", expect=3).ids
    merge(project, "1", expect=3, options=("--plan", str(plan)))


def test_a_planned_build_is_made_again_where_its_outputs_are_needed(project):
    build = 'gates.build = { run = "echo > out", outputs = ["out"], inputs = ["truegreen.toml"] }\n'
    project.configure(build + 'gates.use = { run = "test -e out", needs = ["build"] }').commit().check()
    plan = save_plan(project.commit({"new": ""}))
    assert [gate["action"] for gate in project.plan().json["gates"]] == ["reuse", "run"]
    assert [gate["action"] for gate in project.clone("other").check("--plan", plan).json["gates"]] == ["run", "run"]
