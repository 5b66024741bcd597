"""The generated workflow's own commands, with a shared ledger and with coverage in shards."""

import pytest

from tests.setup.workflow.test_running import CONFIG, SECRETS, repository, result_of
from tests.support.actions import Run, lint, load


def test_main_publishes_and_a_pull_request_only_reads(tmp_path):
    project = repository(tmp_path, config=f'{CONFIG}    ledger.url = ".cache/ledger"\n')
    project.commit({".gitignore": "node_modules\n.cache\n"})
    run = Run(project, tmp_path / "push", "push", SECRETS, cache=tmp_path / "cache")
    assert run.results["verdict"] == "success" and result_of(run.jobs["publish"])["published"], run.log
    base = project.git("rev-parse", "HEAD")
    project.commit({"src/double.js": 'const two = require("two");\nmodule.exports = (n) => n * two;\n'})
    values = SECRETS | {"github.event.pull_request.base.sha": base}
    run = Run(project, tmp_path / "pull", "pull_request", values, cache=tmp_path / "cache")
    assert (run.results["verdict"], run.results["publish"]) == ("success", "skipped"), run.log
    [unit] = [gate for gate in result_of(run.jobs["merge"])["gates"] if gate["name"] == "unit"]
    assert [test["file"] for test in unit["tests"] if test["action"] != "reuse"] == ["test/double.test.js"]
    assert len(list((tmp_path / "cache/ledger").rglob("v1/*"))) == 1


@pytest.mark.parametrize("url", ["s3://bucket/app", "az://box"])
def test_only_the_publishing_job_has_the_environment_and_it_runs_no_gate(project, url):
    project.configure(f'gates.lint.run = "true"\nledger.url = "{url}"\n').commit()
    written = project.truegreen("ci", "--source", "git+https://example.invalid/truegreen@1")
    assert "truegreen-publish" in written.text and lint(project).text == ""
    jobs = load(project)["jobs"]
    scripts = {name: "\n".join(step.get("run", "") for step in job["steps"]) for name, job in jobs.items()}
    assert [name for name in jobs if "environment" in jobs[name] or "--publish" in scripts[name]] == ["publish"]
    assert "truegreen check" not in scripts["publish"] and "truegreen[remote]" in scripts["check"]
    assert jobs["publish"]["if"] == "${{ github.event_name == 'push' && github.ref == 'refs/heads/main' }}"


def test_weekly_coverage_in_shards_counts_as_one_machine_does(tmp_path):
    project = repository(tmp_path, "--shards", "2")
    run = Run(project, tmp_path / "weekly", "schedule", SECRETS, lost=["check", "exclusive", "merge"])
    merged, alone = result_of(run.jobs["coverage"]), project.truegreen("coverage", "--format", "json").json
    assert run.results["coverage"] == "success", run.log
    assert (merged["verdict"], merged["files"]) == (alone["verdict"], alone["files"]) and merged["branches"]["proven"]
