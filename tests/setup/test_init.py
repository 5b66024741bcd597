"""`init` from end to end: its config, and its account."""

import json
import tomllib
import venv

import pytest

from scripts.toolchain import toolchain


def test_it_tells_what_it_took_what_it_left_and_what_to_run_next(project):
    scripts = {"test": "node --test", "lint": "oxlint", "types": "tsc", "e2e\n[gates.x]\x1b": "node --test e2e/*.js"}
    output = project.write({"package.json": json.dumps({"scripts": scripts}), "a.test.js": ""}).truegreen("init").out
    assert list(tomllib.loads((project.root / "truegreen.toml").read_text())["gates"]) == ["oxlint", "node"]
    assert "oxlint, by file, from npm run lint" in output
    assert "The gate types is commented out: tsc is not installed." in output
    assert "Left out, since neither CI nor the test script runs it:\n  npm run 'e2e" in output
    assert "\x1b" not in output
    assert "Run `truegreen check`." in output.splitlines()[-1]


def test_the_version_file_of_a_build_backend_is_lent(project):
    files = {
        "pyproject.toml": '[tool.setuptools_scm]\nversion_file = "calc/_version.py"',
        ".gitignore": "_version.py",
        "calc/_version.py": "version = 1",
        "calc/__init__.py": "from ._version import version",
        "test_calc.py": "import calc\ndef test_it(): assert calc.version",
    }
    project.use("pytest")
    project.write(files).truegreen("init")
    project.check()
    (project.root / "truegreen.toml").unlink()
    project.check()


def test_it_offers_fixing_where_a_hook_has_fixed(project):
    manifest = {"scripts": {"lint": "oxlint"}, "lint-staged": {"*.js": "oxlint --fix"}}
    output = project.write({"package.json": json.dumps(manifest), "a.js": ""}).truegreen("init").out
    config = (project.root / "truegreen.toml").read_text()
    assert "Uncomment `[hooks]`" in output
    assert "hooks" not in tomllib.loads(config)
    assert tomllib.loads(config.replace("# [hooks]\n# fix", "[hooks]\nfix"))["hooks"] == {"fix": True}


@pytest.mark.parametrize("command", ['command = ["pytest"]', ""])
def test_no_pytest_from_outside_the_projects_environment_is_started(project, command):
    project.env["PATH"] = f"{toolchain().pytest_venv / 'bin'}:{project.env['PATH']}"
    venv.create(project.root / ".venv", symlinks=True)
    project.write({".gitignore": ".venv", "Makefile": "test:\n\tpytest", "test_a.py": "def test_a(): pass"})
    result = project.configure(f'[gates.unit]\nrunner = "pytest"\n{command}').truegreen("check")
    assert (result.code, ".venv has no pytest" in result.text) == (3, True), result.text
