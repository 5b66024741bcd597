"""What `truegreen ci` writes, and what it leaves alone."""

import json
import platform
import sys
from pathlib import Path

import pytest

from tests.support.actions import WEEKLY, WORKFLOW, Run, lint, load
from tests.support.project import LIBRARIES
from truegreen.git.capture import Snapshot
from truegreen.setup.workflow.source import source_url

GATE = 'gates.a.run = "true"\n'


def steps(project, *options):
    result = project.truegreen("ci", *options)
    assert result.code == 0, result.text
    assert lint(project).text == ""
    return load(project)["jobs"]["check"]["steps"]


def test_an_edited_workflow_is_kept_and_options_are_remembered(project):
    file = project.configure(GATE).root / WORKFLOW
    assert "Wrote" in project.truegreen("ci", "--shards", "3", "--branch", "release/c++").out
    assert load(project)["on"]["push"]["branches"] == [r"release/c\+\+"]
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert "up to date" in project.truegreen("ci").out
    project.configure(GATE + "gates.a.exclusive = true").truegreen("ci")
    assert list(load(project)["jobs"]) == ["plan", "check", "exclusive", "merge", "verdict"]
    assert load(project)["jobs"]["check"]["strategy"]["matrix"] == {"shard": [1, 2, 3]}
    assert (lint(project).text, load(project)["permissions"]) == ("", {"contents": "read"})
    written = file.read_text()
    for edited in (written.replace("ubuntu-24.04", "ubuntu-25"), f"# Mine\n{written}", "on: push\n"):
        file.write_text(edited)
        result = project.truegreen("ci")
        assert (result.code, "[workflow-edited]" in result.err) == (2, True)
        assert "jobs:" in project.truegreen("ci", "--print").out
        assert file.read_text() == edited
    assert lint(project).code == 1
    assert project.truegreen("ci", "--force").code == lint(project).code == 0


def test_the_linter_reads_the_scripts(project):
    project.configure(GATE).truegreen("ci")
    file = project.root / WORKFLOW
    file.write_text(file.read_text().replace('"$TG_BASE"', "$TG_BASE"))
    assert "shellcheck reported" in lint(project).text


def manifest(**fields):
    return json.dumps({"scripts": {"test": "true"}, **fields})


@pytest.mark.parametrize(
    ("files", "folder", "script"),
    [
        ({"package.json": manifest(), "package-lock.json": "{}"}, None, "npm ci"),
        ({"package.json": manifest(workspaces=["app"]), "app/package.json": "{}"}, None, "npm install"),
        ({"app/package.json": manifest(), "app/pnpm-lock.yaml": ""}, "app", "pnpm@10.34.11\npnpm install --frozen"),
        ({"package.json": manifest(packageManager="yarn@4.5.0+sha1.a"), "yarn.lock": ""}, None, "install --immutable"),
        ({"package.json": manifest(packageManager="yarn@1.22.22"), "yarn.lock": ""}, None, "yarn@1.22.22\nyarn inst"),
        ({"deno.json": "{}", "deno.lock": "{}"}, None, "deno install --frozen"),
        (
            {"uv.lock": "", "pyproject.toml": '[dependency-groups]\ntest = []\na = ["click"]\nb = ["absent-here"]'},
            None,
            "uv sync --locked --group=test --group=a\n",
        ),
        ({"app/poetry.lock": "", "app/pyproject.toml": ""}, "app", "poetry install"),
        (
            {"requirements.txt": "", "requirements-dev.txt": "x", "requirements-docs.txt": "absent-here"},
            None,
            "pip install --requirement=requirements-dev.txt\n",
        ),
        ({"pyproject.toml": '[project]\nname = "a"\noptional-dependencies.tests = []'}, None, "'--editable=.[tests]'"),
    ],
)
def test_packages_are_installed_by_the_projects_own_manager(project, files, folder, script):
    project.env["VIRTUAL_ENV"] = str(LIBRARIES.parents[2])
    is_python = "package.json" not in str(files) and "deno.json" not in files
    project.configure(GATE + 'gates.a.dir = "app"').write(files | {"app/a.py" if is_python else "app/a.txt": ""})
    *before, install, _, _, _ = steps(project)
    runtime = before[-2] if is_python else before[-1]
    assert (install.get("working-directory"), script in install["run"]) == (folder, True), install["run"]
    expected = platform.python_version() if is_python else "2.8.0" if "deno.json" in files else "24.16.0"
    assert list(runtime["with"].values()) == [expected]


@pytest.mark.parametrize(
    ("sandbox", "override", "engine"),
    [
        ("", "", "bubblewrap"),
        ('engine = "bubblewrap", network = "private", memory = "1GiB"', "none", "bubblewrap"),
        ('engine = "none"', "bubblewrap", "none"),
        ('image = "localhost/any"', "none", "docker"),
    ],
)
def test_the_engine_is_the_configs_on_a_machine_that_has_none(project, sandbox, override, engine):
    broken = project.beside("bin").write(dict.fromkeys(("bwrap", "podman", "docker"), "#!/bin/sh\nexit 1\n"))
    project.env |= {"PATH": f"{broken.root}:{project.env['PATH']}", "TRUEGREEN_ENGINE": override}
    installs = "apt-get install --yes bubblewrap" in str(steps(project.configure(f"{GATE}sandbox = {{ {sandbox} }}")))
    assert (load(project)["env"]["TRUEGREEN_ENGINE"], installs) == (engine, engine == "bubblewrap")


def test_the_schedule_is_in_a_workflow_that_github_may_turn_off(project):
    project.configure(GATE).truegreen("ci", "--main", "affected")
    assert "schedule" not in load(project)["on"]
    weekly = load(project, WEEKLY)
    assert (list(weekly["on"]), lint(project, WEEKLY).text) == (["schedule"], "")
    assert weekly["permissions"] == load(project)["jobs"]["check"]["permissions"]
    before = (project.root / WORKFLOW).read_text()
    project.write({WEEKLY: "on: push\n"})
    assert f"{WEEKLY}: this file was edited" in project.truegreen("ci", "--shards", "2").err
    assert (project.root / WORKFLOW).read_text() == before


def test_a_version_file_chooses_the_runtime_and_python_falls_back_on_its_series(project):
    files = {".nvmrc": "22", ".python-version": "3.9.6", "a.js": "", "a.py": ""}
    found = steps(project.configure('gates.a.run = "python3 a.py"').write(files))
    node, exact, series = (step for step in found if "/setup-" in step.get("uses", ""))
    assert (node["with"], exact["with"]) == (
        {"node-version-file": ".nvmrc"},
        {"python-version-file": ".python-version"},
    )
    assert exact["continue-on-error"] and series["if"] == f"${{{{ steps.{exact['id']}.outcome == 'failure' }}}}"
    assert series["with"]["python-version"] == "{}.{}".format(*sys.version_info)


def test_a_pull_request_that_changes_the_runner_runs_everything(project, tmp_path):
    project.configure('gates.a = { run = "false", inputs = ["src/**"] }').write({"src/a": ""})
    project.truegreen("ci", "--source", "https://example.invalid/t.whl")
    values = {"github.event.pull_request.base.sha": project.commit().git("rev-parse", "HEAD")}
    project.commit({"notes.txt": ""})
    run = Run(project, tmp_path / "same", "pull_request", values)
    assert run.results["verdict"] == "success", run.log
    project.truegreen("ci", "--runs-on", "ubuntu-22.04")
    assert Run(project.commit(), tmp_path / "other", "pull_request", values).results["verdict"] == "failure"


def test_what_is_left_to_the_user_is_said(project):
    project.configure('gates.a.run = "oxlint"\nsandbox = { env = ["API_URL", "CI"], lend = [".env"] }')
    said = project.truegreen("ci").out
    assert "for sandbox.env: API_URL." in said
    assert "does not provide oxlint, .env." in said
    action = "name: Own\ndescription: Own\nruns: {using: composite, steps: [{run: 'true', shell: bash}]}"
    project.write({".github/actions/truegreen-setup/action.yml": action, ".gitattributes": "*.bin filter=lfs"})
    checkout, *rest = steps(project)
    assert checkout["with"]["lfs"] is True
    assert {"uses": "./.github/actions/truegreen-setup"} in rest


@pytest.mark.parametrize(
    ("config", "options", "told"),
    [
        (GATE, ["--runs-on", "${{ secrets.KEY }}"], "workflow-text"),
        (GATE + 'gates.a.dir = "${{ github.token }}"', [], "workflow-text"),
        (GATE, ["--source", "truegreen"], "workflow-source"),
        (GATE, ["--source", "git+https://token@example.invalid/a"], "workflow-source"),
        ("", [], "nothing-to-check"),
    ],
)
def test_refusals(project, config, options, told):
    result = project.configure(config).write({"${{ github.token }}/package.json": "{}"}).truegreen("ci", *options)
    assert (result.code, f"[{told}]" in result.err, (project.root / WORKFLOW).exists()) == (2, True, False)


def installed_from(folder, origin):
    """A folder for `sys.path`, with the record that pip would have left."""
    record = folder / "truegreen-0.dist-info"
    record.mkdir(parents=True, exist_ok=True)
    (record / "METADATA").write_text("Name: truegreen\nVersion: 0\n")
    (record / "direct_url.json").write_text(json.dumps(origin))
    return str(folder)


def test_truegreen_comes_from_where_this_copy_did(project, monkeypatch):
    project.write({"vendor/a b.whl": ""}).git("init", "-q", "../clone")
    clone = project.beside("clone").commit()
    clone.git("remote", "add", "origin", "git@example.invalid:team/truegreen.git")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    tree = Snapshot().tree

    def source(url, **more):
        monkeypatch.setattr(sys, "path", [installed_from(project.base / "site", {"url": url, **more}), *sys.path])
        return source_url(None, project.root, tree)

    assert source("https://me:pw@example.invalid/t", vcs_info={"commit_id": "1"}) == "git+https://example.invalid/t@1"
    assert source("https://example.invalid/t.whl") == "https://example.invalid/t.whl"
    assert source((project.root / "vendor/a b.whl").as_uri()) == "file://${{ github.workspace }}/vendor/a%20b.whl"
    assert source(Path("/nowhere/t.whl").as_uri()) is source(clone.root.as_uri()) is None
    clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert (
        source(clone.root.as_uri()) == f"git+https://example.invalid/team/truegreen.git@{clone.git('rev-parse', '@')}"
    )


def test_with_no_source_the_workflow_fails_until_it_is_given_one(project, tmp_path):
    project.configure(GATE).env["PYTHONPATH"] = installed_from(tmp_path / "site", {"url": "file:///nowhere/t.whl"})
    assert "TRUEGREEN_SOURCE" in project.truegreen("ci").out
    run = Run(project.commit(), tmp_path / "unset", "push")
    assert (run.results["verdict"], "TRUEGREEN_SOURCE: run truegreen ci --source" in run.log) == ("failure", True)
    run = Run(project, tmp_path / "set", "push", {"vars.TRUEGREEN_SOURCE": "https://example.invalid/t.whl"})
    assert run.results["verdict"] == "success", run.log


def test_guards_get_their_runtime_and_the_packages_of_their_folder(project):
    band = 'kind = "band"\nbaseline = { n = 1 }\ngood = { n = 2 }\nrange = { n = [1, 3] }\n'
    config = f'[guards.a]\ncall = "a.py#f"\n{band}[guards.b]\ncall = "app/b.mjs#f"\ndir = "app"\n{band}'
    project.configure(config).write({"a.py": "", "app/package.json": "{}", "app/package-lock.json": "{}"})
    found = steps(project)
    assert "actions/setup-python@v6" in [step.get("uses") for step in found]
    assert ("app", "npm ci") in [(step.get("working-directory"), step.get("run")) for step in found]
