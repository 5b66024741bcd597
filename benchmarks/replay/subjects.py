"""The packages that edits are made in, and private copies of them."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpora import RECIPES, corpus
from scripts.toolchain import build_once, make_venv, run, toolchain


@dataclass(frozen=True)
class Subject:
    name: str
    runner: str
    # How many breaking edits it gets. A full run of zod or fastify takes ten times as long as the others'.
    edits: int
    sources: tuple[str, ...]
    # Code that only the tests use.
    helpers: tuple[str, ...]
    # The folder for the tests that we add, and how a test's name ends there.
    folder: str
    ending: str
    # A config file, some text in it, and what to put in its place.
    config_edits: tuple[tuple[str, str, str], ...]


SUBJECTS = {
    subject.name: subject
    for subject in (
        Subject(
            "jsx-ast-utils",
            "jest",
            90,
            ("src/**/*.js",),
            ("__tests__/helper.js",),
            "__tests__/added",
            "-test.js",
            (
                (".babelrc", '"@babel/plugin-transform-modules-commonjs"', ""),
                ("jest.config.js", "testMatch", 'moduleNameMapper: { propName: "<rootDir>/src/getProp" }, testMatch'),
                ("jest.config.js", "testMatch", "automock: true, testMatch"),
            ),
        ),
        Subject(
            "click",
            "pytest",
            86,
            ("src/click/*.py",),
            ("tests/conftest.py",),
            "tests/added",
            "_test.py",
            (
                ("pyproject.toml", "-m 'not stress'", "-m 'not stress' -p no:monkeypatch"),
                ("pyproject.toml", "-m 'not stress'", "-m 'not stress' -p no:tmpdir"),
            ),
        ),
        Subject(
            "zod",
            "vitest",
            14,
            ("src/**/*.ts", "!**/{tests,benchmarks,locales}/**"),
            ("src/v3/tests/Mocker.ts",),
            "src/added",
            ".test.ts",
            (("vitest.config.ts", "test: {", 'test: { setupFiles: ["./gone.ts"],'),),
        ),
        Subject(
            "fastify",
            "node",
            10,
            ("lib/*.js", "fastify.js"),
            ("test/helper.js", "test/logger/logger-test-utils.js", "test/input-validation.js"),
            "test/added",
            ".test.js",
            (("package.json", '"type": "commonjs"', '"type": "module"'),),
        ),
    )
}

# These packages ship no data fixtures, so each gets a test that reads one and a test that lists a folder.
_JS_HEADS = {
    "jest": 'const assert = require("assert"), fs = require("fs");\nconst here = __dirname;\n',
    "node": 'const assert = require("assert"), fs = require("fs"), test = require("node:test");\n'
    "const here = __dirname;\n",
    "vitest": 'import assert from "node:assert";\nimport fs from "node:fs";\nimport { test } from "vitest";\n'
    "const here = import.meta.dirname;\n",
}
_JS_TESTS = {
    "golden": 'test("golden", () => assert.equal(fs.readFileSync(here + "/golden.txt", "utf8"), "gold\\n"));\n',
    "cases": 'test("cases", () => assert.deepEqual(fs.readdirSync(here + "/cases"), ["one.txt"]));\n',
}
_PYTHON_HEAD = "from pathlib import Path\n\nhere = Path(__file__).parent\n\n\ndef test_it():\n    assert "
_PYTHON_TESTS = {
    "golden": '(here / "golden.txt").read_text() == "gold\\n"\n',
    "cases": '[path.name for path in (here / "cases").iterdir()] == ["one.txt"]\n',
}


def working_copy(subject: Subject, purpose: str, python_tools: tuple[str, ...] = ()) -> Path:
    """A copy of the package with our tests added, as it is committed. Each purpose has its own."""

    def build(folder: Path) -> None:
        without_venv = shutil.ignore_patterns(".venv")
        shutil.copytree(corpus(subject.name), folder, symlinks=True, dirs_exist_ok=True, ignore=without_venv)
        if subject.runner == "pytest":
            make_venv(folder / ".venv", ["--editable", ".", *RECIPES[subject.name].test_tools, *python_tools])
        for path, text in _added_files(subject).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        git(folder, "add", "--all")
        git(folder, "commit", "-m", "Add tests that read files")

    recipe = [repr(RECIPES[subject.name]), _added_files(subject), python_tools]
    folder = build_once(f"copies/{purpose}/{subject.name}", recipe, build)
    restore(folder)
    return folder


def restore(folder: Path) -> None:
    git(folder, "reset", "--hard")
    git(folder, "clean", "-fd")


def git(folder: Path, *arguments: str) -> None:
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    run("git", *author, *arguments, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull)


def environment(folder: Path) -> dict[str, str]:
    path = [folder / "node_modules/.bin", folder / ".venv/bin", *toolchain().path, os.environ["PATH"]]
    return os.environ | {"PATH": os.pathsep.join(map(str, path)), "CI": "1", "PYTHONDONTWRITEBYTECODE": "1"}


# bubblewrap's options that make a command's children end with it.
OWN_PROCESSES = ("--unshare-pid", "--proc", "/proc")


def offline(
    folder: Path, *argv: str | Path, timeout: float = 3600, bubblewrap: Sequence[str | Path] = OWN_PROCESSES
) -> subprocess.CompletedProcess[str]:
    """Run a package's own tools with a loopback and no other network. `bubblewrap` holds more options for it."""
    jail = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", *bubblewrap)
    options = {"capture_output": True, "text": True, "errors": "replace", "stdin": subprocess.DEVNULL}
    return subprocess.run([*jail, *argv], cwd=folder, env=environment(folder), timeout=timeout, **options)


def _added_files(subject: Subject) -> dict[str, str]:
    python = subject.runner == "pytest"
    head, tests = (_PYTHON_HEAD, _PYTHON_TESTS) if python else (_JS_HEADS[subject.runner], _JS_TESTS)
    files = {f"{name}{subject.ending}": head + body for name, body in tests.items()}
    files |= {"golden.txt": "gold\n", "cases/one.txt": "1\n"}
    return {f"{subject.folder}/{name}": text for name, text in files.items()}
