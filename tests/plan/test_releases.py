"""A release commit runs only the tests that can see the version, under each real runner."""

import json

import pytest

MANIFEST = '{"name": "p", "version": "1.0.0"}'
NODE = 'const test = require("node:test");'
SEES = 'test("it", () => { if (version !== "1.0.0") throw new Error(version); });'
PLAIN = 'test("it", () => {});'
VITEST = 'import { test } from "vitest";'
PROJECTS = {
    "node": {
        "package.json": MANIFEST,
        "plain.test.js": NODE + PLAIN,
        "sees.test.js": NODE + 'const { version } = require("./package.json");' + SEES,
    },
    "jest": {
        "package.json": MANIFEST,
        "plain.test.js": PLAIN,
        "sees.test.js": 'const { version } = require("./package.json");' + SEES,
    },
    "vitest": {
        "package.json": MANIFEST,
        "vitest.config.mjs": "export default {};",
        "plain.test.js": VITEST + PLAIN,
        "sees.test.js": VITEST + 'import { version } from "./package.json";' + SEES,
    },
    "deno": {
        "deno.json": '{"name": "@a/p", "version": "1.0.0", "exports": "./plain.test.js"}',
        "plain.test.js": "Deno." + PLAIN,
        "sees.test.js": 'import all from "./deno.json" with { type: "json" }; const { version } = all; Deno.' + SEES,
    },
    "pytest": {
        "pyproject.toml": '[project]\nname = "p"\nversion = "1.0.0"\n[tool.pytest.ini_options]\naddopts = "-q"',
        "test_plain.py": "def test_it(): pass",
        "test_sees.py": "import pathlib\ndef test_it(): assert '1.0.0' in pathlib.Path('pyproject.toml').read_text()",
    },
}
TOOLS = {"jest": "jest30", "vitest": "vitest5", "pytest": "pytest"}


def commit(project, runner, more=None):
    if runner in TOOLS:
        project.use(TOOLS[runner])
    isolate = "isolate = true" * (runner == "pytest")
    project.configure(f'[gates.unit]\nrunner = "{runner}"\n{isolate}').commit(PROJECTS[runner] | (more or {}))


def release(project, runner):
    manifest, text = next(iter(PROJECTS[runner].items()))
    project.stage({manifest: text.replace("1.0.0", "1.0.1")})


def by_the_graph(project):
    return project.plan("--base", "HEAD", TRUEGREEN_HOME=str(project.base / "fresh")).files()


def seers(runner):
    return {name for name in PROJECTS[runner] if "sees" in name}


@pytest.mark.parametrize("runner", PROJECTS)
def test_only_a_test_that_can_see_the_version_runs(project, runner):
    commit(project, runner)
    project.check()
    release(project, runner)
    assert project.plan().files() == seers(runner)
    if runner in ("jest", "pytest"):  # Their listings name the manifest as a config.
        assert by_the_graph(project) == seers(runner)


def test_a_config_that_passes_the_version_on_reaches_every_test(project):
    config = 'import all from "./package.json"; export default { define: { version: `"${all.version}"` } };'
    commit(project, "vitest", {"vitest.config.mjs": config, "sees.test.js": VITEST + SEES})
    release(project, "vitest")
    assert by_the_graph(project) == {"plain.test.js", "sees.test.js"}


def test_a_program_that_cannot_be_watched_sees_every_byte(project):
    greps = 'test("it", () => require("child_process").execFileSync("grep", ["1.0.0", "package.json"]));'
    commit(project, "node", {"sees.test.js": NODE + greps})
    project.check()
    # `why` must imagine an edit that changes the meaning.
    [gate] = project.truegreen("why", "package.json", "--format", "json").json["gates"]
    assert "plain.test.js" in json.dumps(gate["on_change"])
    release(project, "node")
    assert project.check(expect=1).files() == {"sees.test.js"}
