"""After a failure, the variables that the user's own test command would have had."""

import json


def hints(result):
    assert "s3cret" not in result.text
    return [(one["path"], one["hint"]) for one in result.gate()["diagnostics"] if one["id"] == "variable-withheld"]


def test_a_variable_that_only_a_library_reads_is_found_in_the_script_or_through_the_stack(project):
    library = """
        import os
        def start():
            if not os.environ.get("APP_MODE") or os.getenv("NO_COLOR") or "UNRELATED" == "":
                raise RuntimeError("no front end")
    """
    project.use("pytest").write(
        {
            ".gitignore": "site-packages",
            "site-packages/library.py": library,
            "api/pytest.ini": "[pytest]\npythonpath = ../site-packages",
            "api/conftest.py": "import library\nlibrary.start()",
            "api/test_a.py": "def test_a(): pass",
        }
    )
    config = 'sandbox.lend = ["site-packages"]\n[gates.api]\nrunner = "pytest"\ndir = "api"\nset_env = { OWN = "1" }'
    shell = dict.fromkeys(("APP_MODE", "NO_COLOR", "UNRELATED"), "s3cret")
    [(_, hint)] = hints(project.configure(config).check(expect=3, **shell))
    assert 'env = ["APP_MODE"] under [sandbox]' in hint
    project.write({"api/scripts/test.sh": "OWN=2 APP_MODE=s3cret coverage run -m pytest"})
    [(path, hint)] = hints(project.check(expect=3, **shell))
    assert path == "api/scripts/test.sh"
    assert 'set_env = { OWN = "...", APP_MODE = "..." } under [gates.api]' in hint


def test_a_variable_that_a_failed_test_reads_through_its_imports_is_named(project):
    project.write(
        {
            "package.json": json.dumps({"scripts": {"test": "STAGE=s3cret node --test", "build": "BUILD=1 make"}}),
            "a.test.js": 'require("node:test")("it", () => require("node:assert")(require("./b.js").ready));',
            "b.js": 'module.exports = require("./c.js");',
            "c.js": "const { API_KEY } = process.env; exports.ready = API_KEY && process.env.API_URL;",
            "unused.js": "process.env.UNUSED",
        }
    )
    shell = dict.fromkeys(("API_KEY", "API_URL", "UNUSED"), "s3cret")
    (path, scripted), (_, own) = hints(project.configure('gates.a.runner = "node"').check(expect=1, **shell))
    assert path == "package.json"
    assert 'set_env = { STAGE = "..." }' in scripted
    line = 'env = ["API_KEY", "API_URL"]'
    assert line in own
    project.configure(f'gates.a.runner = "node"\nsandbox.{line}').check(**shell)
