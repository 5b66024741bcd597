"""The shared ledger in a folder. Every clone has a ledger, caches and slots of its own."""

import os
import shutil

import pytest

from tests.features.controls.declared import test_in_check as controlled
from tests.features.guards.test_adapters import BAND, JS
from tests.features.shards.machines import EACH, FILES, merge, ran, save_plan, shard
from tests.plan.reuse.projects import BOTH, SMALL, causes, replace
from tests.support.project import Project
from truegreen.ledger.outputs import OutputFile
from truegreen.ledger.packs import packed, unpacked

LEDGER = '[ledger]\nurl = "../store"\n'
BUILD = """
[gates.build]
run = "mkdir out && echo 'exit 0' > out/app && chmod +x out/app && ln -s app out/link"
inputs = ["src/**"]
outputs = ["out/**"]
[gates.use]
run = "out/link"
needs = ["build"]
"""


def objects(project):
    return sorted((project.base / "store").glob("*/*"))


def actions(result):
    return {gate["name"]: gate["action"] for gate in result.json["gates"]}


def has_started_nothing(result):
    return '"checkout"' not in (result.run_dir / "timings.jsonl").read_text()


def test_a_fresh_clone_reuses_passes_from_trees_that_it_lacks(project):
    project.write(SMALL).configure(SMALL["truegreen.toml"] + LEDGER).commit()
    replace(project, "math.js", "return 0", "return 7")  # This tree is never committed.
    assert project.check().ids == {"ledger-miss"} and objects(project) == []
    replace(project, "math.js", "return 7", "return 0")
    replace(project, "math.js", "a - b", "a - b + 0").commit()
    published = project.check("--publish")
    assert published.files() == {"sub.test.js"}
    [stored] = objects(project)
    assert published.json["published"] == f"v1/{stored.name}"
    before = stored.stat().st_ctime_ns
    assert (
        project.check("--publish").json["published"]
        and objects(project) == [stored]
        and stored.stat().st_ctime_ns == before
    )

    fresh = project.clone("fresh", "--depth=1")
    unchanged = fresh.check()
    assert unchanged.files("reuse") == BOTH and has_started_nothing(unchanged) and unchanged.ids == set()

    edited = replace(project.clone("edited", "--depth=1"), "math.js", "a - b + 0", "b - a").commit()
    assert causes(edited.plan()) == {"sub": "function"} and edited.plan().files("reuse") == {"add.test.js"}
    assert replace(edited, "math.js", "a + b", "a * b").check("--keep-going", expect=1).files() == BOTH
    assert {timing["file"] for timing in project.clone("planner").plan("--all").json["times"]} == BOTH

    elsewhere = project.clone("elsewhere").plan(TZ="Asia/Tokyo")
    [note] = elsewhere.json["diagnostics"]
    assert elsewhere.files() == BOTH and note["id"] == "ledger-key-differs" and note["message"].endswith("variables")
    assert project.clone("off").plan(TRUEGREEN_LEDGER="off").files() == BOTH


def test_what_rests_on_a_base_or_a_plan_is_not_published(project):
    project.configure(f'[gates.lint]\nrun = "exit 1"\ninputs = ["checks/**"]\n{EACH}{LEDGER}')
    project.commit({**FILES, "checks/a.sh": "exit 1\n"}).commit({"README.md": "Words\n"})
    project.check("--base", "HEAD~", "--publish")
    plan = save_plan(project, "--base", "HEAD~")
    shallow = project.clone("shallow", "--depth=1")
    shallow.check("--plan", plan, "--publish")
    for n in (1, 2):
        shard(shallow, str(n), "--plan", plan, "--shard", f"{n}/2")
    assert shallow.truegreen("merge", "--publish", str(project.base / "runs")).code == 0
    fresh = project.clone("fresh")
    assert ran(fresh.plan()) == set(FILES) and actions(fresh.plan())["lint"] == "run"
    before = objects(project)
    assert "not-published" in fresh.check("--publish", expect=1).ids and objects(project) == before


def test_shards_publish_through_merge_and_only_all_together(project):
    project.configure(f'{BUILD}{EACH}needs = ["build"]\n{LEDGER}').commit({**FILES, "src/a": ""})
    plan = save_plan(project, "--all")
    for n in (1, 2):
        shard(project.clone(f"m{n}"), str(n), "--plan", plan, "--shard", f"{n}/2")
    assert project.truegreen("check", "--shard", "1/2", "--publish").code == 2
    runs = [str(project.base / "runs" / name) for name in "12"]
    assert project.truegreen("merge", "--publish", runs[0]).code == 3
    proof = project.base / "runs/2/proof"
    kept = proof.read_bytes()
    shutil.copy(project.base / "runs/1/proof", proof)
    assert "not-published" in project.truegreen("merge", "--publish", *runs).out and objects(project) == []
    proof.write_bytes(kept)
    merge(project, "")
    assert objects(project) == []
    assert "| published" in project.truegreen("merge", "--publish", *runs).out and len(objects(project)) == 1
    fresh = project.clone("fresh").check()
    assert set(actions(fresh).values()) == {"reuse"} and fresh.files("reuse", "each") == set(FILES)
    assert has_started_nothing(fresh)


def test_guards_and_controls_are_shared_too(project):
    config = f'{controlled.CONFIG}[guards.band]\ncall = "band.mjs#f"\n{BAND}{LEDGER}'
    project.configure(config).commit({**controlled.FILES, "band.mjs": f"export const f = {JS};\n"})
    for n in (1, 2):
        shard(project, str(n), "--shard", f"{n}/2")
    assert "| published" in project.truegreen("merge", "--publish", str(project.base / "runs")).out

    def others(result):
        return {entry["name"]: entry["action"] for entry in (*result.json["controls"], *result.json["guards"])}

    fresh = project.clone("fresh").check()
    assert others(fresh) == {"age": "reuse", "sum": "reuse", "band": "reuse"} and has_started_nothing(fresh)
    edited = replace(project.clone("edited"), "errors.mjs", "throw new Error()", "return").check(expect=1)
    assert others(edited)["age"] == "run" and edited.ids == set()


def test_a_failure_here_outranks_a_published_pass(project):
    flag = project.base / "broken"
    project.env["TRUEGREEN_ENGINE"] = "none"
    project.configure(f'[gates.lint]\nrun = "test ! -e {flag}"\n{EACH}{LEDGER}')
    project.commit({**FILES, "checks/a.sh": f"test ! -e {flag}\n"}).check("--publish")
    flag.touch()
    fresh = project.clone("fresh")
    fresh.check("--all", "--keep-going", expect=1)
    again = fresh.check("--keep-going", expect=1)
    assert [gate["status"] for gate in again.json["gates"]] == ["fail", "fail"] and ran(again) == {"checks/a.sh"}


def test_a_commit_on_top_of_a_pass_does_not_ask_the_store(project):
    project.configure(f"{BUILD}{LEDGER}").commit({"src/a": ""}).check()
    (project.base / "store").write_text("no folder")
    assert project.stage({"src/a": "new"}).check("--staged").ids == set()
    assert project.clone("fresh").check().ids == {"ledger-unavailable"}
    assert "../store cannot be read" in project.truegreen("doctor").out
    assert project.check("--publish").ids == {"not-published"}


def test_programs_and_installed_files_count_by_content(project):
    def machine(name, patch=""):
        clone = project.clone(name).write({"node_modules/a/package.json": "{}", "data/rates": f"1{patch}"})
        (tools := project.base / f"tools-{name}").mkdir()
        shutil.copy("/bin/true", tools / "linter")
        clone.env["PATH"] = f"{tools}{os.pathsep}{clone.env['PATH']}"
        return clone, tools / "linter"

    project.configure(f'[sandbox]\nlend = ["data"]\n[gates.lint]\nrun = "linter"\n{LEDGER}')
    project.commit({".gitignore": "node_modules\ndata\n", "package.json": "{}"})
    machine("ci")[0].check("--publish")
    laptop, linter = machine("laptop")
    assert laptop.check().gate()["action"] == "reuse"
    assert machine("patched", "0")[0].plan().gate()["action"] == "run"
    times = linter.stat()
    linter.write_bytes(linter.read_bytes()[:-1] + b"x")
    os.utime(linter, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert laptop.plan().gate()["action"] == "run"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built")).configure(f"{BUILD}{LEDGER}").commit({"src/a": ""})
    project.check("--publish")
    [stored] = objects(project)
    return project, stored, stored.read_bytes()


def test_outputs_come_with_their_pass(built):
    project, stored, content = built
    stored.write_bytes(content)
    assert actions(project.clone("user").commit({"other": ""}).check()) == {"build": "reuse", "use": "run"}


def test_a_damaged_object_is_a_miss_and_is_never_replaced(built):
    project, stored, content = built
    for name, damaged in (("cut", content[:-9]), ("flipped", content[:40] + bytes([content[40] ^ 1]) + content[41:])):
        stored.write_bytes(damaged)
        result = project.clone(name).check("--publish" if name == "flipped" else "--serial")
        assert result.ids == {"ledger-damaged"} and actions(result)["build"] == "run"
    [_, second] = objects(project)
    assert stored.read_bytes() == damaged and actions(project.clone("healed").plan())["build"] == "reuse"
    second.unlink()
    renamed = project.clone("renamed").commit({"other": ""})
    stored.with_name(f"{renamed.git('rev-parse', 'HEAD^{tree}')}.0").write_bytes(content)
    assert renamed.plan().ids == {"ledger-damaged"}
    [extra] = set(objects(project)) - {stored}
    extra.unlink()


def test_outputs_that_are_not_the_gates_are_built_instead(built):
    project, stored, content = built
    pack = unpacked(content, "published", stored.stem)
    [proof] = [proof for proof in pack.proofs if proof.outputs]
    proof.files.append(OutputFile("out/../../../../../../escaped", "file", b""))
    stored.write_bytes(packed(pack, "published"))
    result = project.clone("careful").check()
    assert "ledger-damaged" in result.ids and actions(result)["build"] == "run"
    assert list(project.base.parent.rglob("escaped")) == []


def test_a_folder_that_a_commit_could_fill_is_not_used(project):
    project.configure('[gates.lint]\nrun = "true"\n[ledger]\nurl = ".cache/ledger"\n').commit()
    assert project.check("--publish").ids == {"ledger-unavailable", "not-published"}
    assert project.git("status", "--porcelain") == ""
    assert project.commit({".gitignore": ".cache/\n"}).check("--publish").json["published"]
    project.git("add", "--force", ".cache")
    assert project.commit().plan().ids == {"ledger-unavailable"}


@pytest.mark.parametrize(
    ("config", "found"),
    [
        ("", "ledger-not-configured"),
        ('[ledger]\nurl = "s3://id:hunter2@bucket/x"', "config-invalid"),
        ('[ledger]\nurl = "az://box/x?sig=hunter2"', "config-invalid"),
        ('[ledger]\nurl = "ftp://bucket"', "config-invalid"),
        ('[ledger]\nurl = "s3://bucket"\n[sandbox]\nenv = ["AWS_SECRET_ACCESS_KEY"]', "config-invalid"),
    ],
)
def test_a_config_that_cannot_publish_is_refused(project, config, found):
    project.configure(f'[gates.lint]\nrun = "true"\n{config}\n').commit()
    result = project.check("--publish", expect=2, TRUEGREEN_LEDGER="off")
    assert result.ids == {found} and "hunter2" not in result.text
