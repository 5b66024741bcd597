"""Coverage that is collected in shards counts as it does on one machine."""

import shutil

from tests.features.coverage import test_artifacts as userscript
from tests.features.coverage.test_command import app, case, coverage
from tests.features.shards.machines import save_plan
from tests.support.istanbul import oracle_modules
from tests.support.project import Project

COUNTED = ("verdict", "branches", "lines", "statements", "functions", "bytes", "files", "target", "results", "captures")
# Its tests lie among the sources, and only its runner can say that they are tests.
UNMEASURED = '[gates.by-hand]\nrunner = "node"\ntests = ["src/hand/*.mjs"]\nstage = "manual"\n'


def collect(project, name, *options):
    folder = project.base / "runs" / name
    return coverage(project.clone(name), *options, "--run-dir", str(folder))


def merge(machine, *names, expect):
    """The machine has git and nothing else."""
    folders = (str(machine.base / "runs" / name) for name in names)
    result = machine.truegreen("merge", "--format", "json", *folders, PATH="/usr/bin:/bin", TRUEGREEN_ENGINE="none")
    assert result.code == expect, result.text
    return result


def test_shards_give_the_counts_and_the_verdict_of_one_machine(project):
    app(project, f"branches = 90\n{UNMEASURED}")
    project.commit(
        {
            "src/hand/a.mjs": "import test from 'node:test';\ntest('a', () => {});\n",
            "src/more.test.mjs": case("sign(2);"),
        }
    )
    alone = coverage(project, expect=1)
    plan = save_plan(project)
    shards = [collect(project, f"{n}", "--plan", plan, "--shard", f"{n}/2") for n in (1, 2)]
    assert [len(one.files("run", "unit")) for one in shards] == [1, 1]
    machine = project.clone("merging")
    merged = merge(machine, "1", "2", expect=1)
    assert [merged.json[name] for name in COUNTED] == [alone.json[name] for name in COUNTED]
    assert "src/hand/a.mjs" in merged.json["not_counted"]
    reports = [(result.run_dir / "coverage/lcov.info").read_text() for result in (merged, alone)]
    assert reports[0] == reports[1]

    assert "shard-missing" in merge(machine, "1", expect=3).ids
    project.check("unit", "--all", "--shard", "2/2", "--run-dir", str(project.base / "runs/check"))
    assert "shard-foreign" in merge(machine, "1", "check", expect=3).ids
    assert merge(Project(project.base, "other").commit({"a": ""}), "1", "2", expect=2).ids == {"tree-missing"}
    shutil.rmtree(project.base / "runs/2/captures")
    lacking = merge(machine, "1", "2", expect=3)
    assert lacking.ids == {"capture-missing"} and lacking.json["results"]["captures_complete"] is False

    collect(project, "report", "--report-only", "--shard", "1/1")
    assert merge(machine, "report", expect=0).json["target"] == []


def test_merge_maps_an_artifact_through_the_build_of_a_shard(project):
    project.write(userscript.FILES).configure(userscript.CONFIG.format(stage="commit"))
    (project.root / "node_modules").symlink_to(oracle_modules())
    userscript.ship(project)
    alone = coverage(project.commit())
    for n in (1, 2):
        coverage(project, "--shard", f"{n}/2", "--run-dir", str(project.base / f"runs/{n}"))
    machine = project.clone("merging")
    assert merge(machine, "", expect=0).json["files"] == alone.json["files"] and alone.json["branches"]["proven"]
    shutil.rmtree(project.base / "runs/1/handover/built")
    merge(machine, "", expect=3)
