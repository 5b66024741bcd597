"""The code that a command, or the config of one of its tools, names is an input, whatever `inputs` says."""

import json

import pytest

from tests.support.project import Project

GATES = {
    "script": "node tools/check.js",
    "module": "python3 -m checks.layout",
    "npm": "npm run verify",
    "shell": "sh tools/all.sh",
    "config": "mocha",
    "entry": "lint-shop",
}
FILES = {
    "truegreen.toml": "".join(f'[gates.{name}]\nrun = "{run}"\ninputs = ["src/**"]\n' for name, run in GATES.items()),
    "package.json": json.dumps({"scripts": {"preverify": "node tools/before", "other": "node tools/other.js"}}),
    "pyproject.toml": '[project]\nname = "shop"\n[project.scripts]\nlint-shop = "checks.lint:main"\n',
    ".mocharc.json": '{"require": "./tools/setup.js"}',
    "src/app.js": "",
    "tools/check.js": 'require("./helper"); require(require("./plugins.json")[0]);',
    "tools/plugins.json": '["./plugin.js"]',
    "tools/plugin.js": 'require("child_process").execSync("sh tools/last.sh");',
    "tools/last.sh": "node tools/last.js",
    "tools/all.sh": 'node "$ROOT/tools/inner.js"',
    "checks/layout.py": "from checks import limits",
    **dict.fromkeys(("checks/__init__.py", "checks/limits.py", "checks/lint.py", "checks/other.py"), ""),
    **{f"tools/{name}.js": "" for name in ("helper", "before", "other", "inner", "setup", "last")},
}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("named"), "project").commit(FILES)
    for program in ("mocha", "lint-shop"):
        project.write({f"../bin/{program}": "#!/bin/sh\n"})
    project.env["PATH"] += f":{project.base / 'bin'}"
    return project


@pytest.mark.parametrize(
    ("path", "gates"),
    [
        ("tools/helper.js", {"script"}),
        ("tools/last.js", {"script"}),
        ("checks/limits.py", {"module"}),
        ("tools/before.js", {"npm"}),
        ("tools/inner.js", {"shell"}),
        ("tools/setup.js", {"config"}),
        ("checks/lint.py", {"entry"}),
        ("tools/other.js", set()),
        ("checks/other.py", set()),
    ],
)
def test_an_edit_runs_the_gates_that_name_the_file(committed, path, gates):
    committed.git("reset", "-q", "--hard")
    plan = committed.write({path: "\n"}).plan("--base", "HEAD")
    assert {gate["name"] for gate in plan.json["gates"] if gate["action"] == "run"} == gates


def test_a_pass_ends_when_the_script_changes(project):
    gate = '[gates.size]\nrun = "node tools/size.js"\ninputs = ["src/**"]\n'
    files = {"truegreen.toml": gate, "src/app.js": "", "tools/size.js": 'require("./limit");', "tools/limit.js": ""}
    project.commit(files).check()
    assert project.write({"tools/other.js": ""}).check().gate()["action"] == "reuse"
    project.write({"tools/limit.js": "process.exit(1);"}).check(expect=1)
