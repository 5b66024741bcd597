"""The workflow's own commands, on separate clones, against one machine."""

import json
import tarfile

import pytest

from scripts.object_store import object_store
from tests.support.actions import Run, expand, lint, load
from tests.support.project import Project
from tests.support.readers import junit_cases, sarif_results, workflow_commands

CONFIG = """
    sandbox.env = ["WORD"]
    gates."lint:js" = { run = '[ "$WORD" = secret ] && ! grep -Hn TODO src/*', inputs = ["src/**"] }
    gates.unit = { runner = "node", tests = ["test/*.test.js"], stage = "full" }
    gates.timing = { runner = "node", tests = ["timing/*.test.js"], exclusive = true }
    coverage = { sources = ["src/**"], branches = 50 }
"""
TEST = 'require("node:test")("works", () => require("node:assert").equal(require("../src/%s")(%s), %s));\n'
FILES = {
    ".gitignore": "node_modules\n",
    "package.json": json.dumps({"dependencies": {"two": "file:two"}}),
    "two/package.json": json.dumps({"name": "two", "version": "1.0.0"}),
    "two/index.js": "module.exports = 2;\n",
    "src/double.js": 'const two = require("two");\nmodule.exports = (n) => (n ? n * two : 0);\n',
    "src/sign.js": "module.exports = (n) => (n > 0 ? 1 : n < 0 ? -1 : 0);\n",
    "test/double.test.js": TEST % ("double", 2, 4),
    "test/up.test.js": TEST % ("sign", 5, 1),
    "test/down.test.js": TEST % ("sign", -5, -1),
    "timing/quick.test.js": TEST % ("sign", 1, 1),
}
BROKEN = {"src/double.js": "module.exports = (n) => n;\n"}
SECRETS = {"secrets.WORD": "secret"}


def repository(folder, *options, config=CONFIG):
    project = Project(folder).configure(config).write(FILES)
    project.env["WORD"] = "secret"
    assert project.run("npm", "install", "--offline", "--no-audit").code == 0
    assert project.truegreen("ci", "--source", "git+https://example.invalid/truegreen@1", *options).code == 0
    assert lint(project).text == ""
    return project.commit()


@pytest.fixture
def divided(tmp_path):
    return repository(tmp_path, "--shards", "2")


def result_of(job):
    return json.loads((job.temp / "run/result.json").read_text())


def outcomes(document):
    return document["verdict"], {
        gate["name"]: (gate["status"], {test["file"]: (test["action"], test["status"]) for test in gate["tests"]})
        for gate in document["gates"]
    }


def test_shards_pass_on_main_and_fail_a_pull_request_as_one_machine_does(divided, tmp_path):
    run = Run(divided, tmp_path / "push", "push", SECRETS, cache=tmp_path / "cache")
    assert run.results["verdict"] == "success", run.log
    assert outcomes(result_of(run.jobs["merge"])) == outcomes(divided.check("--all").json)
    ran = [outcomes(result_of(run.jobs[name]))[1] for name in ("check1", "check2", "exclusive")]
    assert [[name for name, (status, _) in gates.items() if status] for gates in ran] == [
        ["lint:js", "unit"],
        ["unit"],
        ["timing"],
    ]
    calls = (run.jobs["check1"].temp / "calls").read_text()
    assert "pipx install truegreen @ git+https://example.invalid/truegreen@1\n" in calls

    base = divided.git("rev-parse", "HEAD")
    divided.commit(BROKEN)
    values = SECRETS | {"github.event.pull_request.base.sha": base}
    run = Run(divided, tmp_path / "pull", "pull_request", values, cache=tmp_path / "cache")
    assert (run.results["merge"], run.results["verdict"]) == ("failure", "failure"), run.log
    divided.env["TRUEGREEN_HOME"] = str(tmp_path / "fresh")
    alone = outcomes(divided.check("--stage", "full", "--base", base, "--keep-going", expect=1).json)
    assert outcomes(result_of(run.jobs["merge"])) == alone
    assert alone[1]["unit"][1]["test/up.test.js"] == ("skip", None)
    assert len(json.loads((run.jobs["plan"].temp / "plan.json").read_text())["times"]) >= 4
    errors = [place.get("file") for name, place, _ in workflow_commands(run.log) if name == "error"]
    assert errors == ["test/double.test.js"]
    with tarfile.open(run.artifacts / "truegreen-check/check.tgz") as kept:
        assert {"./result.json", "./logs/lint:js.log"} <= set(kept.getnames())
    shards = str(run.jobs["merge"].temp / "shards")
    cases = junit_cases(divided.truegreen("merge", shards, "--format", "junit").out)
    assert cases["unit", "test/double.test.js"] == "failure"
    [found] = sarif_results(divided.truegreen("merge", shards, "--format", "sarif").out)
    assert found["ruleId"] == "gate/unit"


def test_a_shard_that_is_lost_fails_the_verdict(divided, tmp_path):
    run = Run(divided, tmp_path / "push", "push", SECRETS, lost=["check2"])
    assert (result_of(run.jobs["merge"])["verdict"], run.results["verdict"]) == ("incomplete", "failure")


def test_main_compares_with_its_last_green_run_and_not_with_the_commit_before(tmp_path):
    project = repository(tmp_path, "--main", "affected", config=CONFIG.replace("exclusive = true", "timeout = 99"))
    green = project.git("rev-parse", "HEAD")
    red = project.commit(BROKEN).git("rev-parse", "HEAD")
    later = project.commit({"README.md": "1"}).commit({"README.md": "2"}).git("rev-parse", "HEAD")
    project.git("branch", "later")
    project.git("reset", "-q", "--hard", "HEAD~")
    for number, (last, base) in enumerate({green: green, red: red, "": None, later: None}.items()):
        run = Run(project, tmp_path / f"push{number}", "push", SECRETS, LAST_GREEN=last)
        assert result_of(run.jobs["check"])["base"] == base
        assert run.results["verdict"] == ("success" if last == red else "failure"), run.log
        assert (run.artifacts / "truegreen-check").exists() == (last != red)


def test_the_verdict_takes_nothing_but_success(divided):
    jobs = load(divided)["jobs"]
    verdict = jobs.pop("verdict")
    assert (verdict["needs"], verdict["if"]) == (list(jobs), "${{ always() }}")
    [step] = verdict["steps"]

    def passes(event, **results):
        values = {f"needs.{job}.result": results.get(job, "success") for job in jobs}
        env = {name: expand(value, values) for name, value in step["env"].items()}
        return divided.run("bash", "-eo", "pipefail", "-c", step["run"], GITHUB_EVENT_NAME=event, **env).code == 0

    assert passes("schedule")
    assert passes("pull_request", captures="skipped", coverage="skipped")
    for result in ("failure", "cancelled", "skipped", ""):
        assert [job for job in jobs if passes("schedule", **{job: result})] == []
        assert [job for job in jobs if passes("pull_request", **{job: result})] == ["captures", "coverage"]


def test_the_writers_secrets_publish_to_a_bucket_and_the_readers_reuse_that(tmp_path):
    config = 'ledger.url = "s3://ledger/ci"\ngates.unit = { runner = "node", tests = ["test/*.test.js"] }'
    project = repository(tmp_path, config=config)
    with object_store(tmp_path / "store") as store:
        values = {
            f"{place}secrets.LEDGER_{name}": value
            for place, role in {"": "reader", "truegreen-publish:": "writer"}.items()
            for name, value in store.variables(role).items()
        }
        run = Run(project, tmp_path / "push", "push", values)
        assert result_of(run.jobs["publish"])["published"], run.log
        # Its base differs in the file, so only the ledger can spare that file's test.
        values["github.event.pull_request.base.sha"] = project.commit(BROKEN).git("rev-parse", "HEAD")
        project.commit({"src/double.js": FILES["src/double.js"]})
        run = Run(project, tmp_path / "pull", "pull_request", values)
    assert (run.results["publish"], run.results["verdict"]) == ("skipped", "success"), run.log
    assert outcomes(result_of(run.jobs["merge"]))[1]["unit"][1]["test/double.test.js"] == ("reuse", "pass")


def test_weekly_coverage_that_misses_its_target_fails_the_verdict(tmp_path):
    config = CONFIG.replace("exclusive = true", "timeout = 99").replace("branches = 50", "branches = 90")
    project = repository(tmp_path, config=config)
    run = Run(project, tmp_path / "weekly", "schedule", SECRETS)
    assert run.results == {"check": "success", "coverage": "failure", "verdict": "failure"}, run.log
    alone = project.truegreen("coverage", "--format", "json").json
    assert (result_of(run.jobs["coverage"])["files"], alone["verdict"]) == (alone["files"], "fail")
    assert [place["title"] for name, place, _ in workflow_commands(run.log) if name == "error"] == ["coverage branches"]
    with tarfile.open(run.artifacts / "truegreen-coverage/coverage.tgz") as kept:
        assert "./coverage/lcov.info" in kept.getnames()


def test_a_pull_request_must_prove_its_change_where_the_config_gates_on_that(tmp_path):
    config = 'gates.unit = { runner = "node", tests = ["test/*.test.js"] }\nchange = { min_caught = 100, faults = 1 }'
    project = repository(tmp_path, config=config)
    values = {"github.event.pull_request.base.sha": project.git("rev-parse", "HEAD")}
    project.commit({"src/idle.js": "module.exports = (n) => n > 1;\n"})
    run = Run(project, tmp_path / "pull", "pull_request", values)
    assert run.results == {"check": "success", "change": "failure", "verdict": "failure"}, run.log
    assert "change-unheld" in run.jobs["change"].log
    run = Run(project, tmp_path / "push", "push")
    assert run.results == {"check": "success", "change": "skipped", "verdict": "success"}, run.log
