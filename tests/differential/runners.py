"""The runners and runtimes that projects use. A new one is a new entry here."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from scripts.toolchain import newest_node, newest_python_venv, toolchain
from tests.differential.features import shared_process, typed


@dataclass(frozen=True)
class Runtime:
    language: str
    # The folder of its program, which is installed when first asked for.
    folder: Callable[[], Path]
    # What features can count on in any of its processes.
    traits: str
    weight: int = 1


RUNTIMES = {
    "node20": Runtime("node", lambda: toolchain().oldest_node, "node npm"),
    "node24": Runtime("node", lambda: toolchain().path[0], "node node24 npm"),
    "node24-newest": Runtime("node", lambda: newest_node(24), "node node24 npm", 2),
    "node26": Runtime("node", lambda: newest_node(26), "node node24 npm", 3),
    "deno2": Runtime("deno", lambda: toolchain().path[0], "deno"),
    "sh": Runtime("shell", lambda: toolchain().path[0], "shell"),
    "python3.9": Runtime("python", lambda: toolchain().oldest_python_venv / "bin", "pip"),
    "python3.13": Runtime("python", lambda: toolchain().new_python_venv / "bin", "pytest9 pip", 5),
    "python3.15": Runtime("python", lambda: newest_python_venv() / "bin", "pytest9 pip", 3),
}


@dataclass(frozen=True)
class Style:
    """One way in which projects use a runner."""

    files: dict
    # The project's own command for the gate `unit`, which is the truth.
    command: tuple
    # The body of the gate's table in truegreen.toml, but for the features' `args`.
    gate: str
    # What features can count on in the runner's own process.
    traits: str = ""
    # The first lines of a JavaScript test file.
    test_header: str = ""
    commonjs: bool = False
    # The toolchain's npm folder that the project has as its `node_modules`.
    packages: str | None = None
    # The project's folder in its repository.
    folder: str = "."
    # The runtimes that it cannot run on.
    not_on: tuple = ()
    # The last lines of a Python test file.
    test_footer: str = ""
    # The scenes for what sets this style apart. Each project starts with one of them.
    scenes: tuple = ()


@dataclass(frozen=True)
class Runner:
    language: str
    # Its share of a run's projects. Cheap runners get more.
    weight: int
    # A project gets features until it has this many test files.
    tests: int
    styles: list


_ASSERT = 'import assert from "node:assert";\n'
_NODE_TEST = _ASSERT + 'import { test } from "node:test";\n'
# On a busy machine, no test may fail for being slow.
_TIMEOUT = "testTimeout: 200000"


def _manifest(commonjs, sections=(), **packages):
    kind = "commonjs" if commonjs else "module"
    fields = {"name": "shop", "version": "1.0.0", "private": True, "type": kind, "scripts": {"test": "node --test"}}
    fields |= {**dict(sections), "devDependencies": packages}
    return {"package.json": json.dumps(fields, indent=2)}


def _node(commonjs):
    return Style(_manifest(commonjs), ("node", "--test"), 'runner = "node"', "node-test", _NODE_TEST, commonjs)


def _built():
    """A gate builds a module that a test imports."""
    files = {
        **_manifest(False),
        "data/limit.md": "9001",
        "scripts/render.js": "export function render(text) {\n  return `export default ${Number(text)};`;\n}",
        "scripts/build.js": """
            import fs from "node:fs";
            import { render } from "./render.js";
            fs.mkdirSync("dist");
            fs.writeFileSync("dist/limit.js", render(fs.readFileSync("data/limit.md")));
        """,
        "tests/limit.test.js": 'import limit from "../dist/limit.js";\ntest("limit", () => assert.equal(limit, 9001));',
    }
    gates = """
        runner = "node"
        needs = ["build"]
        [gates.build]
        run = "node scripts/build.js"
        inputs = ["data/**"]
        outputs = ["dist/**"]
    """
    return Style(files, ("node", "--test"), gates, "node-test", _NODE_TEST)


def _vitest(version, pool, not_on=()):
    config = f'export default {{ test: {{\n  pool: "{pool}",\n  fileParallelism: false,\n  {_TIMEOUT},\n}} }};'
    return Style(
        files={**_manifest(False, vitest=str(version)), "vitest.config.js": config},
        command=("node_modules/.bin/vitest", "run"),
        gate='runner = "vitest"',
        traits=f"vitest vitest{version} typescript",
        test_header=_ASSERT + 'import { expect, test, vi } from "vitest";\n',
        packages=f"vitest{version}",
        not_on=not_on,
    )


def _jest(version, settings=""):
    config = f"export default {{\n  maxWorkers: 1,\n  {_TIMEOUT},\n{settings}}};"
    return Style(
        files={**_manifest(True, jest=str(version)), "jest.config.js": config},
        command=("node_modules/.bin/jest",),
        gate='runner = "jest"',
        traits=f"jest jest{version}",
        test_header=_ASSERT,
        commonjs=True,
        packages=f"jest{version}",
    )


def _jest_in_the_manifest():
    section = {"maxWorkers": 1, "testTimeout": 200000, "transform": {}}
    return replace(_jest(30), files=_manifest(True, {"jest": section}, jest="30"), traits="jest jest30 jest-section")


def _ts_jest():
    """The checker gets the least of libraries, since it reads them anew in each run."""
    style = _jest(29, '  transform: { "[.]ts$": "ts-jest" },\n')
    options = {"strict": True, "module": "commonjs", "lib": ["es5"], "types": [], "skipLibCheck": True}
    files = style.files | {"tsconfig.json": json.dumps({"compilerOptions": options, "include": ["src"]})}
    return replace(style, files=files, packages="ts-jest", scenes=tuple(typed.SCENES))


def _mocha(version, *, commonjs, not_on=()):
    config = {"spec": "tests/**/*.test.js", "timeout": 0}
    return Style(
        files={**_manifest(commonjs, mocha=str(version)), ".mocharc.json": json.dumps(config)},
        command=("node_modules/.bin/mocha",),
        gate='runner = "mocha"',
        test_header=_ASSERT + "const test = (name, body) => describe(name, () => it(name, body));\n",
        commonjs=commonjs,
        packages=f"mocha{version}",
        not_on=not_on,
        scenes=tuple(shared_process.SCENES),
    )


def _through_npm(style, script):
    """npm hands the manifest's fields to the tests as variables."""
    command = ("npm", "--no-update-notifier", "test", "--")
    manifest = style.files["package.json"].replace("node --test", script)
    return replace(
        style,
        files=style.files | {"package.json": manifest},
        command=command,
        gate=f"{style.gate}\ncommand = {json.dumps(command)}",
        traits=f"{style.traits} npm-test",
    )


def _deno():
    rights = ["--allow-read", "--allow-write", "--allow-env", "--allow-sys"]
    return Style(
        files={"deno.json": '{ "lock": false }'},
        command=("deno", "test", *rights),
        gate=f'runner = "deno"\ncommand = {json.dumps(["deno", "test", *rights])}',
        test_header=_ASSERT + "const test = Deno.test;\n",
    )


def _pytest(*command):
    # The toolchain's plugins would be a large part of the cost of each run.
    unused = " ".join(f"-p no:{name}" for name in ("pytest_cov", "xdist", "xdist.looponfail", "rerunfailures"))
    files = {
        "pytest.ini": f"[pytest]\npythonpath = .\ntestpaths = tests\naddopts = {unused}",
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0.0"\n[dependency-groups]\ndev = ["pytest"]',
        "app/__init__.py": "",
        "tests/conftest.py": "import pytest",
    }
    return Style(files, command, f'runner = "pytest"\ncommand = {json.dumps(command)}', "pytest")


def _pytest_in_the_manifest():
    files = dict(_PYTEST.files)
    addopts = files.pop("pytest.ini").partition("addopts = ")[2]
    table = f'[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\naddopts = "{addopts}"'
    files["pyproject.toml"] += f"\n{table}"
    return replace(_PYTEST, files=files, traits="pytest pytest-table")


def _unittest():
    """Each file makes cases of its plain functions, so that the features are those of pytest."""
    command = ("python3", "-m", "unittest", "discover", "-s", "tests")
    files = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1.0.0"', "app/__init__.py": ""}
    footer = (
        "\ndef load_tests(loader, tests, pattern):\n    import unittest\n"
        "    found = [value for name, value in globals().items() if name.startswith('test_')]\n"
        "    return unittest.TestSuite(map(unittest.FunctionTestCase, found))\n"
    )
    return Style(files, command, f'runner = "unittest"\ncommand = {json.dumps(command)}', test_footer=footer)


def _each():
    """Only the command names the set-up file."""
    files = {**_manifest(False), "support/limits.js": "globalThis.LIMIT = 9001;"}
    files["tests/limit.test.js"] = 'test("has a limit", () => assert.equal(globalThis.LIMIT, 9001));'
    loop = 'for file in tests/*.test.js; do node --import=./support/limits.js "$file" || exit 1; done'
    gate = 'each = ["tests/*.test.js"]\nrun = ["node", "--import=./support/limits.js", "{file}"]'
    return Style(files, ("sh", "-c", loop), gate, test_header=_NODE_TEST)


def _command(inputs):
    """The script, and what it imports, lie outside any `inputs`."""
    files = {
        **_manifest(False),
        "scripts/test.js": 'import { tests } from "./find.js";\nfor (const name of tests()) await import(name);',
        "scripts/find.js": """
            import fs from "node:fs";
            export function tests() {
              return fs.readdirSync("tests").filter((name) => name.endsWith(".js")).map((name) => "../tests/" + name);
            }
        """,
    }
    gate = f'run = ["node", "scripts/test.js"]\n{inputs}'
    return Style(files, ("node", "scripts/test.js"), gate, test_header=_NODE_TEST)


def _tools(gate, traits="checks"):
    """Shell scripts in `checks` run programs that no probe can watch."""
    files = {**_manifest(False), "checks/first.sh": "grep -q Shop README.md"}
    return Style(files, ("sh", "-c", _ALL_CHECKS), gate, traits)


_ALL_CHECKS = 'for check in checks/*.sh; do sh "$check" || exit 1; done'
_ONE_COMMAND = _tools(f"run = '{_ALL_CHECKS}'")
_EACH_CHECK = _tools('each = ["HERE/checks/*.sh"]\nrun = ["sh", "{file}"]')
_MANY_GATES = replace(_ONE_COMMAND, traits="gates")
_ESM = _node(commonjs=False)
_CJS = _node(commonjs=True)
_PYTEST = _pytest("pytest")
_NO_BABEL = "  transform: {},\n"

_NODES = [_ESM, _ESM, replace(_ESM, folder="web"), _CJS, replace(_CJS, folder="web"), _built()]
_PYTESTS = [_PYTEST, replace(_PYTEST, folder="api"), _pytest("python3", "-m", "pytest"), _pytest_in_the_manifest()]
_VITESTS = [
    _vitest(3, "forks"),
    _vitest(4, "threads"),
    _vitest(5, "forks", ("node20",)),
    _through_npm(_vitest(4, "forks"), "vitest run"),
]
_JESTS = [_jest(29, _NO_BABEL), _jest(30, _NO_BABEL), _jest(30), _jest_in_the_manifest()]
_TOOLS = [_ONE_COMMAND, _EACH_CHECK, replace(_EACH_CHECK, folder="web"), _MANY_GATES, _MANY_GATES]

RUNNERS = {
    "node": Runner("node", 14, 4, _NODES),
    "pytest": Runner("python", 14, 7, _PYTESTS),
    "unittest": Runner("python", 7, 7, [_unittest(), replace(_unittest(), folder="api")]),
    "vitest": Runner("node", 5, 3, _VITESTS),
    "jest": Runner("node", 4, 4, _JESTS),
    "ts-jest": Runner("node", 3, 4, [_ts_jest()]),
    "mocha": Runner(
        "node",
        5,
        6,
        [_mocha(10, commonjs=True, not_on=("node26",)), _mocha(12, commonjs=False), _mocha(12, commonjs=True)],
    ),
    "deno": Runner("deno", 2, 4, [_deno()]),
    "each": Runner("node", 2, 4, [_each()]),
    "command": Runner("node", 2, 4, [_command('inputs = ["{src,app,assets,tests}/**"]'), _command("")]),
    "tools": Runner("shell", 10, 4, _TOOLS),
}
