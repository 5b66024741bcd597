"""Under the real lefthook and pre-commit. `scripts/installs.py` also has pre-commit install truegreen itself."""

import sys
from pathlib import Path
from textwrap import dedent

import pytest
from ruamel.yaml import YAML

from scripts.toolchain import hook_managers, toolchain

ROOT = Path(__file__).parents[2]


@pytest.fixture
def managed(project):
    project.env["PATH"] += f":{hook_managers()}"
    project.git("init", "-q", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    return project.configure('gates.a.run = "! grep BAD file"').commit({"file": "good"})


def test_the_lines_for_lefthook_hold_where_it_sees_no_changed_file(managed):
    lines = dedent(managed.write({"lefthook.yml": ""}).truegreen("hook", "install").out.partition("\n")[2])
    assert lines in (ROOT / "docs/commands.md").read_text()
    assert managed.commit({"lefthook.yml": lines}).run("lefthook", "install").code == 0
    assert "PASS" in managed.run("git", "push", "-u", "origin", "main").text
    assert "checking" not in managed.run("git", "push", "origin", "main:same").text
    managed.git("checkout", "-q", "-b", "bad")
    assert "FAIL a" in managed.stage({"file": "BAD"}).run("git", "commit", "-m", "Try").text
    managed.commit()
    assert managed.run("git", "commit", "--allow-empty", "-m", "Try").code == 1
    managed.git("checkout", "-q", "main")
    for command in (("push", "origin", "bad"), ("merge", "--no-ff", "--no-edit", "bad")):
        result = managed.run("git", *command)
        assert (result.code, "FAIL a" in result.text) == (1, True), result.text
    managed.git("worktree", "add", "-q", "../second")
    assert "FAIL a" in managed.beside("second").stage({"file": "BAD"}).run("git", "commit", "-m", "Try").text


def test_the_entry_for_pre_commit_leaves_its_own_environment_out(managed):
    assert managed.run("pre-commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml").code == 0
    [hook] = YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")
    # As if pre-commit had made the environment of these tests, and activated it over the project's.
    theirs = toolchain().oldest_python_venv
    managed.env |= {"VIRTUAL_ENV": sys.prefix, "PATH": f"{sys.prefix}/bin:{theirs}/bin:{managed.env['PATH']}"}
    hook.pop("description")
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    YAML().dump(config, managed.root / ".pre-commit-config.yaml")
    test = "import pytest\ndef test_a():\n    assert pytest.__version__ == %r\n"
    assert managed.configure('gates.a.runner = "pytest"').run("pre-commit", "install").code == 0
    for version, code in ((pytest.__version__, 1), ("7.0.1", 0)):
        result = managed.stage({"test_a.py": test % version}).run("git", "commit", "-m", "Try")
        assert result.code == code, result.text
