"""`init` from end to end: its config, and its account."""

import json
import tomllib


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
