"""Contracts within `check`, `plan` and `merge`."""

import json

import pytest

from tests.features.guards.test_adapters import BAND, JS, PY
from truegreen.config.load import load_policy
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS

FILES = {
    "limits.json": '{"high": 60}',
    "lib/band.mjs": f"""
        import {{ readFileSync }} from "node:fs";
        const {{ high }} = JSON.parse(readFileSync("limits.json"));
        export const f = {JS.replace("60", "high")};
    """,
    "lib/band.py": PY,
    "lib/other.mjs": "export const a = 1;\n",
    "g/a.mjs": 'export const { f } = await import(["..", "lib", "band.mjs"].join("/"));\n',
    "g/b.mjs": f"export const f = {JS};\n",
    "g/c.py": "from lib.band import sound as f\n",
    "README.md": "Text\n",
}
CONFIG = "".join(f'[guards.{file[0]}]\ncall = "g/{file}#f"\n{BAND}' for file in ("a.mjs", "b.mjs", "c.py"))


def with_action(result, action="run"):
    return "".join(guard["name"] for guard in result.json["guards"] if guard["action"] == action)


def test_a_pass_holds_until_something_that_it_used_changes(each_engine):
    project = each_engine.write(FILES).configure(CONFIG).commit()
    assert with_action(project.plan()) == with_action(project.check()) == "abc"
    project.write({"README.md": "More\n", "lib/other.mjs": "export const a = 2;\n", "lib/new.py": ""})
    reused = project.check()
    assert with_action(reused, "reuse") == "abc"
    assert {(guard["status"], guard["cases"] > 15) for guard in reused.json["guards"]} == {("pass", True)}
    assert "used by 1 test\n  g/c.py: " in project.truegreen("why", "lib/band.py").out
    for path, name in (("limits.json", "a"), ("lib/band.mjs", "a"), ("lib/band.py", "c")):
        broken = project.write({path: FILES[path].replace("60", "99").replace("<= high", "<= 99")}).check(expect=1)
        [guard] = [guard for guard in broken.json["guards"] if guard["status"] == "fail"]
        assert (guard["name"], guard["reasons"][0]["path"]) == (name, path)
        assert "b" in with_action(broken, "reuse")
        project.write({path: FILES[path]}).check()
    project.write({"lib/band/__init__.py": "def sound(b, p):\n    return p\n"}).check(expect=1)
    project.write({"lib/band/__init__.py": None}).configure(CONFIG.replace("60", "50", 1)).check(expect=1)


def test_no_base_and_no_quarantine_lets_a_broken_guard_through(project):
    project.write(FILES).configure(CONFIG + '[select]\nquarantine = { "g/a.mjs" = "Flaky" }\n').commit()
    assert with_action(project.check("--base", "HEAD"), "skip") == "abc"
    project.write({"limits.json": '{"high": 99}'})
    for _ in range(2):
        project.check("--base", "HEAD", expect=1)


def test_alone_with_a_build_and_by_name(project):
    gates = '[gates.build]\nrun = "mkdir -p out && cp src.txt out/f.mjs"\noutputs = ["out/**"]\nstage = "manual"\n'
    config = f'{gates}[gates.other]\nrun = "false"\n[guards.built]\ncall = "g/d.mjs#f"\nneeds = ["build"]\n{BAND}'
    project.write(FILES | {"src.txt": FILES["g/b.mjs"], "g/d.mjs": 'export { f } from "../out/f.mjs";\n'})
    project.configure(config + CONFIG)
    assert with_action(project.plan(), "pending") == "built"
    alone = project.truegreen("guards", "built", "--format", "json")
    assert (alone.code, with_action(alone), alone.gate()["name"], alone.json["partial"]) == (0, "built", "build", True)
    assert project.truegreen("guards").code == 0
    assert project.commit().plan().json["base"] is None
    assert project.check("build").json["guards"] == []
    assert project.truegreen("guards", "bilt", "--format", "json").ids == {"guard-unknown"}
    project.configure(config.replace('"false"', '"true"')).check()
    project.write({"src.txt": "export const f = (b, p) => p;"}).check(expect=1)
    assert "rate: NaN" in project.truegreen("show", "--format", "junit").out
    assert project.configure(gates).truegreen("guards", "--format", "json").ids == {"nothing-to-check"}


def test_the_first_shard_owns_them(project):
    project.write(FILES).configure(f'{CONFIG}[ledger]\nurl = "{project.base}/store"\n').commit()
    first, second = runs = [project.base / name for name in ("first", "second")]
    shards = [project.check("--shard", f"{n}/2", "--run-dir", run) for n, run in enumerate(runs, 1)]
    assert (with_action(shards[0]), with_action(shards[1], "skip")) == ("abc", "abc")
    merged = project.truegreen("merge", *runs, "--format", "json", "--publish")
    assert (merged.code, with_action(merged)) == (0, "abc")
    elsewhere = project.check(TRUEGREEN_HOME=str(project.base / "fresh"))
    assert (with_action(elsewhere, "reuse"), elsewhere.ids) == ("abc", set())
    for run, guards, problem in ((second, shards[0], "item-repeated"), (first, shards[1], "item-missing")):
        kept = (run / "result.json").read_text()
        (run / "result.json").write_text(json.dumps(json.loads(kept) | {"guards": guards.json["guards"]}))
        merged = project.truegreen("merge", *runs, "--format", "json")
        assert (merged.code, merged.json["guards"][0]["diagnostics"][0]["id"]) == (3, problem)
        (run / "result.json").write_text(kept)


def test_a_control_can_be_caught_by_a_guard_and_is_then_reused(project):
    control = '[controls.%s]\nfile = "limits.json"\nreplace = "60"\nwith = "99"\ncaught_by = ["guard:%s"]\n'
    project.write(FILES).configure(CONFIG + control % ("high", "a")).commit()
    result = project.check()
    assert "control high: caught in " in result.err
    [reused] = project.write({"lib/other.mjs": ""}).check().json["controls"]
    assert (reused["action"], reused["outcome"]) == ("reuse", "caught")
    alone = project.configure(CONFIG + control % ("high", "b")).truegreen("controls", "--format", "json")
    assert (alone.code, alone.json["controls"][0]["outcome"]) == (1, "survived")


def test_a_runtime_that_is_missing(project):
    project.write(FILES).configure(CONFIG + 'command = ["no-such-python"]\n')
    assert "gate guard c: no-such-python cannot be found" in project.truegreen("doctor").out
    assert [guard["status"] for guard in project.check(expect=3).json["guards"]] == ["pass", "pass", "incomplete"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("", "needs a `kind`"),
        ('kind = "bend"', "is not one of band"),
        ('kind = "band"', "needs `good` and `baseline` and `range`"),
        (BAND + "calls = 2", "calls: this is not for a band guard"),
        (BAND + 'needs = ["x"]', "there is no gate 'x'"),
        (BAND + 'dir = "../x"', "is not a path in the tree"),
        (BAND.replace("42", "40"), "equals the baseline"),
        (BAND.replace("42", "nan"), "must be a number in its range"),
        (BAND.replace("30, 60", "60, 30"), "the lower first"),
        (BAND.replace("rate = 40", "other = 40"), "it lacks rate"),
        ('kind = "grounding"\ngood = { a = 1 }\nrange = { a = [0, 2] }\nsources = { a = "bank" }', "must be an http"),
        ('kind = "grounding"\ngood = { a = 1 }\nrange = { a = [0, 2] }\nsources = { b = "http://b" }', "same names"),
        ('kind = "refresh"\ngood = { a = " " }', "empty, blank or NaN"),
        ('kind = "spend"\ngood = [1]\ncalls = 1\nquota = 5', "go together"),
        ('kind = "spend"\ngood = [1]\ncalls = 4\nquota = 5\nreserve = 0.5', "too little"),
        ('kind = "publication"\ngood = "a"\ncontext = "b"\nlinks = [2, 1]', "fewest first"),
        ('kind = "publication"\ngood = "a"\ncontext = "b"\nlinks = "one"', "links: expected"),
    ],
)
def test_a_contract_that_makes_no_sense_is_refused(table, words):
    with pytest.raises(Refusal) as refusal:
        load_policy("truegreen.toml", f'[guards.a]\ncall = "a.py#f"\n{table}'.encode(), RUNNERS)
    assert words in str(refusal.value)


def test_a_sound_guard_whose_adapter_edits_the_tree_fails_each_time(project):
    adapter = f'import fs from "node:fs";\nfs.appendFileSync("README.md", "x");\nexport const f = {JS};\n'
    project.configure(f'[guards.a]\ncall = "a.mjs#f"\n{BAND}').write({"a.mjs": adapter, "README.md": ""})
    for _ in range(2):
        [guard] = project.check(expect=1).json["guards"]
        assert (guard["status"], [found["id"] for found in guard["diagnostics"]]) == ("fail", ["tree-modified"])
