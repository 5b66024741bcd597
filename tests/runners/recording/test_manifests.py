"""A runner's own read of a manifest is only a question. Any other read counts whole."""

import json

import pytest

from scripts.toolchain import npm_folder, toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import project

MANIFESTS = {"package.json", "tsconfig.json", "tsconfig.base.json", "pyproject.toml", "app/package.json"}
FILES = {
    "package.json": '{"name": "p", "version": "1.0.0"}',
    "tsconfig.json": '{"extends": "./tsconfig.base.json"}',
    "tsconfig.base.json": "{}",
    "lib.ts": "export const one: number = 1;",
    "lib.css": "p {}",
    "node_modules/peeks/package.json": '{"name": "peeks"}',
    "node_modules/peeks/index.js": 'require("fs").readFileSync("package.json");',
}
VITEST = 'import { test } from "vitest"; test("it", () => {});'
JEST = 'test("it", () => {});'
NODE = 'require("node:test")("it", () => {});'


def manifests_read(job):
    """For each test file, the manifests of which every byte counts."""
    run = job.execute()
    assert all(run.usage(file).opaque is None for file in run.results)
    return {file: MANIFESTS.intersection(run.usage(file).read) for file in run.results}


def test_vitest(tmp_path):
    files = {
        "vitest.config.mjs": 'export default { test: { projects: [{ test: { name: "a", css: true } }, "app"] } };',
        "app/package.json": '{"name": "app"}',
        "app/plain.test.ts": VITEST,
        "plain.test.ts": f'import "./lib"; import "./lib.css"; {VITEST}',
        "imports.test.ts": f'import {{ version }} from "./package.json"; version; {VITEST}',
        "package.test.ts": f'import "peeks"; {VITEST}',
    }
    assert manifests_read(project(tmp_path, runner_gate("vitest"), FILES | files, "vitest3")) == {
        "app/plain.test.ts": set(),
        "plain.test.ts": set(),
        "imports.test.ts": {"package.json"},
        "package.test.ts": {"package.json"},
    }


@pytest.mark.parametrize("tools", ["vitest3", "vitest5"])
def test_what_a_vitest_config_or_a_global_set_up_takes_counts_for_all(tmp_path, tools):
    files = {
        "vitest.config.mjs": """
            import fs from "node:fs"; import manifest from "./package.json";
            const plugin = { name: "own", config() { fs.readFileSync("tsconfig.base.json"); } };
            const define = { VERSION: JSON.stringify(manifest.version) };
            export default { define, plugins: [plugin], test: { globalSetup: "up.js" } };
        """,
        "up.js": 'import manifest from "./app/package.json"; export default () => void manifest;',
        "app/package.json": "{}",
        "plain.test.ts": VITEST,
    }
    read = manifests_read(project(tmp_path, runner_gate("vitest"), FILES | files, tools))
    assert read == {"plain.test.ts": {"package.json", "tsconfig.base.json", "app/package.json"}}


def test_jest(tmp_path):
    files = {
        "package.json": '{"name": "p", "jest": {"transform": {}}}',
        "plain.test.js": JEST,
        "imports.test.js": f'require("./package.json"); {JEST}',
        "package.test.js": f'require("peeks"); {JEST}',
    }
    assert manifests_read(project(tmp_path, runner_gate("jest"), FILES | files, "jest27")) == {
        "plain.test.js": set(),
        "imports.test.js": {"package.json"},
        "package.test.js": {"package.json"},
    }


def test_a_set_up_that_requires_the_manifest_with_jests_settings_counts_for_all(tmp_path):
    files = {
        "package.json": '{"jest": {"globalSetup": "./up.js", "transform": {}}}',
        "up.js": 'require("./package.json"); module.exports = () => {};',
        "plain.test.js": JEST,
    }
    read = manifests_read(project(tmp_path, runner_gate("jest"), FILES | files, "jest27"))
    assert read == {"plain.test.js": {"package.json"}}


def test_mocha_searches_for_its_settings(tmp_path):
    files = {"test/plain.js": 'it("passes", () => {});'}
    read = manifests_read(project(tmp_path, runner_gate("mocha"), FILES | files, "mocha10"))
    assert read == {"test/plain.js": set()}


def test_what_a_jest_config_or_resolver_takes_counts_for_all(tmp_path):
    files = {
        "jest.config.js": 'require("./tsconfig.json"); module.exports = { resolver: "./resolver.js" };',
        "resolver.js": "module.exports = (request, options) => options.defaultResolver(request, options);",
        "app/package.json": json.dumps({"main": "main.js"}),
        "app/main.js": "",
        "plain.test.js": f'require("./app"); {JEST}',
    }
    read = manifests_read(project(tmp_path, runner_gate("jest"), FILES | files, "jest29"))
    assert read["plain.test.js"] >= {"tsconfig.json", "app/package.json"}


@pytest.mark.parametrize("tools", ["oldest", "tsx"])
def test_node(tmp_path, tools):
    files = {
        "plain.test.js": NODE,
        "plain.test.mjs": 'import test from "node:test"; test("it", () => {});',
        "requires.test.js": f'require("./package.json"); {NODE}',
        "imports.test.mjs": 'import "./package.json" with { type: "json" }; import "./plain.test.mjs";',
    }
    if tools == "oldest":
        job = project(tmp_path, runner_gate("node"), FILES | files, toolchain().oldest_node)
    else:
        job = project(tmp_path, runner_gate("node", args=("--import", "tsx")), FILES | files)
        (job.root / "node_modules/tsx").symlink_to(npm_folder("guards-tsx", ["tsx@4.20.6"]) / "node_modules/tsx")
    assert manifests_read(job) == {
        "plain.test.js": set(),
        "plain.test.mjs": set(),
        "requires.test.js": {"package.json"},
        "imports.test.mjs": {"package.json"},
    }


def test_pytest(tmp_path):
    files = {
        "pyproject.toml": '[tool.pytest.ini_options]\nfilterwarnings = ["ignore::errors.Dated"]',
        "errors.py": "class Dated(Warning): pass",
        "test_a.py": "def test_it(): pass",
        "test_b.py": "def test_it(): open('pyproject.toml').close()",
    }
    gate = runner_gate("pytest", args=("-p", "pytest_cov", "--cov=."))
    job = project(tmp_path, gate, files, toolchain().new_python_venv / "bin")
    run = job.execute()
    assert "pyproject.toml" not in run.usage("test_a.py").read
    assert "pyproject.toml" in run.usage("test_b.py").read
    assert "errors.py" in run.usage("test_a.py").exposed
