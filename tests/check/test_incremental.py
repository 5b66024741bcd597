"""The state that type checkers keep between runs spares work, and hides no error."""

import json
import os
import re
import sys

import pytest

from scripts.toolchain import checkers, native_typescript

OPTIONS = {"strict": True, "lib": ["es5"], "types": [], "skipLibCheck": True, "module": "preserve"}
BOX = "export class Box {\n  private content = %s;\n  size(): number {\n    return %s;\n  }\n}\n"
PROGRAM = {
    "src/box.ts": BOX % ("1", "1"),
    "src/index.ts": 'export * from "./box";\n',
    "src/peek.ts": 'import { Box } from "./index";\nexport const seen: number = new Box()["content"];\n',
    "src/apart.ts": "export const apart = 1;\n",
}


def tsconfig(more=None, **options):
    return json.dumps({"compilerOptions": OPTIONS | options, "include": ["src"], **(more or {})})


def green(project, command, files, packages=checkers):
    (project.root / "node_modules").symlink_to(packages())
    project.configure(f'gates.types.run = "{command}"').commit({".gitignore": "node_modules\n"} | files).check()


def checked(project, files, expect=0):
    """Check an edit. Returns what was noted of each program, and the gate's log."""
    result = project.commit(files).check("--verbose", expect=expect)
    log = (result.run_dir / "logs/types.log").read_text()
    return re.findall(r"\d+ of \d+(?= files are checked again)|checked whole", result.err), log


@pytest.mark.parametrize(("command", "packages"), [("tsc", checkers), ("tsc -b", checkers), ("tsc", native_typescript)])
def test_tsc_checks_again_only_what_an_edit_reaches(project, command, packages):
    green(project, command, PROGRAM | {"tsconfig.json": tsconfig(noEmit=True)}, packages)
    assert checked(project, {"src/box.ts": BOX % ("1", "2")}) == (["1 of 4"], "")
    noted, log = checked(project, {"src/box.ts": BOX % ("1", "'a'")}, expect=1)
    assert (noted, log.split("(")[0]) == (["1 of 4"], "src/box.ts")
    # The declaration file of `box.ts` stays the same, so tsc by itself would not see this.
    assert checked(project, {"src/box.ts": BOX % ("2", "1")})[0] == ["3 of 4"]
    noted, log = checked(project, {"src/box.ts": BOX % ("'a'", "1")}, expect=1)
    assert (noted, log.split("(")[0]) == (["3 of 4"], "src/peek.ts")


def test_what_can_reach_any_file_drops_the_state(project):
    adds = 'import "./index";\ndeclare module "./index" {\n  interface Box { more: %s }\n}\n'
    user = 'import { Box } from "./box";\nexport const more: 1 = new Box().more;\n'
    files = {"src/adds.ts": adds % 1, "src/user.ts": user, "tsconfig.json": tsconfig(noEmit=True)}
    green(project, "tsc", PROGRAM | files)
    noted, log = checked(project, {"src/adds.ts": adds % 2}, expect=1)
    assert (noted, log.split("(")[0]) == ([], "src/user.ts")
    hides = 'import "./index";\ndeclare module "./index" {\n  interface Box { other: 1 }\n}\n'
    assert checked(project, {"src/adds.ts": adds % 1, "src/new.ts": hides})[0] == ["0 of 6", "checked whole"]


def test_project_references_get_all_their_outputs_again(project):
    library = tsconfig(composite=True, emitDeclarationOnly=True, outDir="out", rootDir="src")
    files = {
        "lib/tsconfig.json": library,
        "lib/src/a.ts": "export function a(): number {\n  return 1;\n}\n",
        "lib/src/b.ts": "export const b = 1;\n",
        "tsconfig.json": tsconfig({"references": [{"path": "lib"}]}, noEmit=True),
        "src/app.ts": 'import { a } from "../lib/src/a";\nimport { b } from "../lib/src/b";\na() * b;\n',
    }
    green(project, "tsc -b", files)
    noted, _ = checked(project, {"lib/src/a.ts": files["lib/src/a.ts"].replace("1", "2")})
    assert sorted(noted) == ["0 of 1", "1 of 2"]
    assert checked(project, {"lib/src/b.ts": "export const b = 'a';\n"}, expect=1)[1].startswith("src/app.ts")


def test_vue_tsc_checks_an_edited_template(project):
    component = '<script setup lang="ts">const a = 1</script>\n<template>{{ %s }}</template>\n'
    config = tsconfig(noEmit=True, lib=["es2020", "dom"], jsx="preserve")
    green(project, "vue-tsc", {"src/A.vue": component % "a", "src/b.ts": "export {};", "tsconfig.json": config})
    noted, log = checked(project, {"src/A.vue": component % "a.nothing"}, expect=1)
    assert (noted, log.split("(")[0]) == (["1 of 2"], "src/A.vue")


def test_data_and_documents_start_no_type_checker(project):
    files = {"tsconfig.json": tsconfig(noEmit=True), "old.md": "", "src/x.ts": '// @ts-ignore\nimport "./a.json"'}
    green(project, "tsc", PROGRAM | files)

    def action(files):
        found = project.stage(files).plan().gate()["action"]
        project.git("reset", "-q", "--hard")
        return found

    assert action({"old.md": None, "docs/new.md": "", "src/data/b.json": "1", "src/a.snap": ""}) == "reuse"
    assert action({"src/a.json": "1"}) == "run"
    assert action({"src/package.json": "{}"}) == "run"
    assert action({"docs/new.ts": ""}) == "run"


def test_mypy_opens_only_what_an_edit_reaches_and_the_rest_still_counts(project):
    project.env["VIRTUAL_ENV"] = sys.prefix
    modules = {"a.py": "A = 111\n", "b.py": "from a import A\nB: int = A\n", "c.py": "C: int = 111\n"}
    project.configure('gates.types.run = "mypy -v ."').commit(modules).check()
    _, log = checked(project, {"a.py": "A = 222\n"})
    assert {os.path.basename(path) for path in re.findall(r"Parsing (\S+\.pyi?) ", log)} == {"a.py", "b.py"}
    assert "c.py:1: error" in checked(project, {"c.py": "C: int = 'a'\n"}, expect=1)[1]
    assert "b.py:2: error" in checked(project, {"c.py": modules["c.py"], "a.py": "A = 'a'\n"}, expect=1)[1]
