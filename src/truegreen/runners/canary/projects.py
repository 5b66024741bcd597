"""The text of a canary: its runner's config, and a test file that runs given code."""

import json
from collections.abc import Sequence
from textwrap import indent

from truegreen.config.gates import TestGate
from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.runners.registry import RUNNERS

# Longer than the whole self-test may take, so that a busy machine fails no case.
_MILLISECONDS = 600_000
# The probe arrives in each by another route.
_VITEST_POOLS = ("forks", "threads")
_REQUIRE = 'import { createRequire } from "node:module";\nconst require = createRequire(import.meta.url);\n'
_NODE_MODULES = """\
const fs = require("fs");
const children = require("child_process");
const threads = require("worker_threads");
const { once } = require("events");
"""
_PYTHON_MODULES = "import os, subprocess, sys\nfrom pathlib import Path\n"


def gate_for(runtime: Runtime, runner: str, *, isolate: bool) -> TestGate:
    """`runner` is empty for the bare runtime."""
    match runner or runtime.name:
        case "vitest":
            return TestGate(
                runner=RUNNERS["vitest"], command=(runtime.executable, runtime.runner_program)
            )
        case "jest":
            return TestGate(
                runner=RUNNERS["jest"], command=(runtime.executable, runtime.runner_program)
            )
        case "deno":
            return TestGate(
                runner=RUNNERS["deno"],
                command=(runtime.executable, "test"),
                args=("--allow-all", "--no-check"),
            )
        case "pytest" | "Python":
            return TestGate(
                runner=RUNNERS["pytest"],
                command=(runtime.executable, "-m", "pytest"),
                isolate=isolate,
            )
    return TestGate(runner=RUNNERS["node"], command=(runtime.executable,))


def configs() -> dict[str, str]:
    """Each tool finds its own here, and so looks no further up."""
    projects = [
        {
            "css": {"postcss": {}},
            "test": {"name": pool, "pool": pool, "globals": True, "testTimeout": _MILLISECONDS},
        }
        for pool in _VITEST_POOLS
    ]
    jest = {
        "transform": {},
        "testRegex": r"\.test\.js$",
        "testTimeout": _MILLISECONDS,
        "watchman": False,
    }
    vitest = {"css": {"postcss": {}}, "test": {"projects": projects}}
    return {
        "package.json": json.dumps({"name": "canary", "private": True, "jest": jest}),
        "vitest.config.mjs": f"export default {json.dumps(vitest)};\n",
        "vitest.workspace.json": json.dumps(projects),  # Before 3.2, vitest has no `projects`.
        "tsconfig.json": "{}",
        "deno.json": "{}",
        "pytest.ini": "[pytest]\n",
    }


def projects_of(runner: str) -> Sequence[str]:
    return _VITEST_POOLS if runner == "vitest" else ("",)


def test_file(
    runtime: Runtime, runner: str, project: str, stem: str, codes: Sequence[str]
) -> tuple[TestFile, str]:
    """A file, with its text, whose one test runs each of `codes` in turn."""
    if runtime.name == "Python":
        return TestFile(f"test_{stem}.py", project), _python(runner, codes)
    ending = "js" if runner == "jest" else "mjs"
    return TestFile(f"{stem}.test.{ending}", project), _javascript(runner, codes)


def _python(runner: str, codes: Sequence[str]) -> str:
    text = f"{_PYTHON_MODULES}\ndef test_canary():\n" + "".join(
        indent(f"{code}\n", "    ") for code in codes
    )
    if runner:
        return text
    return f'{text}\nif __name__ == "__main__":\n    test_canary()\n'


def _javascript(runner: str, codes: Sequence[str]) -> str:
    body = "".join(f"{{ {code}; }}\n" for code in codes)
    test = f'test("canary", async () => {{\n{body}}});\n'
    match runner:
        case "deno":
            return f'import fs from "node:fs";\nDeno.{test}'
        case "jest":
            return _NODE_MODULES + test
        case "vitest":
            return _REQUIRE + _NODE_MODULES + test
        case "node":
            return f'import test from "node:test";\n{_REQUIRE}{_NODE_MODULES}{test}'
    return _REQUIRE + _NODE_MODULES + body
