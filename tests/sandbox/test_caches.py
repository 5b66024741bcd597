"""No cache that a tool filled from the working tree, or in an earlier run, can sway a verdict."""

import os
import subprocess
import sys

import pytest

from scripts.toolchain import toolchain
from truegreen.git.repository import Repository
from truegreen.project.drift.prisma import client_drift

STORED = "node_modules/.pnpm/@orm+client@1/node_modules"
INSTALLED = {
    "node_modules/.package-lock.json": "{}",
    "node_modules/.modules.yaml": "installed",
    "node_modules/.bin/tool": "installed",
    "node_modules/tool/package.json": "{}",
    "node_modules/tool/.build/main.js": "installed",
    "node_modules/tool/cache/index.js": "installed",
    "node_modules/tool/node_modules/inner/index.js": "installed",
    "node_modules/stub/index.js": "module.exports = require('.made/client');",
    "node_modules/.made/client/index.js": "module.exports = 'generated';",
    f"{STORED}/@orm/client/index.js": 'module.exports = require(".orm/client");',
    f"{STORED}/.orm/client/index.js": "module.exports = 'in the store';",
}
CACHES = (
    "node_modules/.never-heard-of/entry",
    "node_modules/.build-info.json",
    "node_modules/compiled/entry",
    "node_modules/@scope/compiled/entry",
    "node_modules/tool/.cache/entry",
    "node_modules/tool/.later/entry",
    "node_modules/tool/node_modules/.anything/entry",
    f"{STORED}/.anything/entry",
    ".venv/.mypy/entry",
    "../deno/location_data/entry",
)


def test_a_gate_sees_what_was_installed_or_generated_and_no_cache(each_engine):
    project = each_engine.write(INSTALLED | {".gitignore": "node_modules\n.venv", "package.json": "{}"})
    project.write({"../deno/remote/module": "downloaded"}).env["DENO_DIR"] = str(project.base / "deno")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    for record in ("node_modules/.package-lock.json", ".venv/pyvenv.cfg"):
        os.utime(project.root / record, (1e9, 1e9))
    os.utime(project.root / "node_modules/tool/.build", (1e9, 1e9))
    (project.root / "node_modules/@orm").mkdir()
    (project.root / "node_modules/@orm/client").symlink_to(f"../../{STORED}/@orm/client")
    project.configure('gates.a.run = "true"').commit().check()

    before = project.write(dict.fromkeys(CACHES, "from the working tree")).state()
    script = """grep -R "working tree" node_modules .venv/.mypy "$DENO_DIR"; cat "$DENO_DIR/remote/module"; echo
        grep -rl installed node_modules | wc -l; node -p 'require("stub") + " " + require("@orm/client")'"""
    shown = project.truegreen("run", "--", "sh", "-c", script)
    assert shown.out.split("\n") == ["downloaded", "5", "generated in the store", ""]
    assert project.state() == before
    assert project.plan().gate()["action"] == "reuse"
    project.write({"node_modules/.made/client/index.js": "module.exports = 'generated again';"})
    assert project.plan().gate()["action"] == "run"


def test_vitests_cache_neither_serves_unstaged_code_nor_ends_passes(project):
    subprocess.run(["cp", "-a", toolchain().node_modules("vitest5"), project.root], check=True)
    test = """
        import { expect, test } from "vitest";
        import sheet from "./page.css?inline";
        test("the gap", () => expect(sheet).toContain("4px"));
    """
    files = {".gitignore": "node_modules", "package.json": '{"type": "module"}', "page.test.js": test}
    files |= {"vitest.config.js": "export default { test: { css: true } };", "page.css": '@import "./gap.css";'}
    project.configure('gates.unit.runner = "vitest"').commit(files | {"gap.css": "p { gap: 4px }"}).check()
    assert project.run("node_modules/.bin/vitest", "run").code == 0
    assert any((project.root / "node_modules/.vitest-cache").iterdir())
    assert project.plan().files("reuse") == {"page.test.js"}
    project.stage({"gap.css": "p { gap: 0 }"}).write({"gap.css": "p { gap: 4px }"}).check("--staged", expect=1)


def test_only_declared_caches_last_and_all_starts_without_them(project):
    lint = "ls -A . .. | grep cache; mkdir -p .ruff_cache .mypy_cache own-cache ../cache; touch .eslintcache"
    project.configure(f'[gates.a]\nrun = "{lint}"\ncaches = ["own-cache"]\nengine = "none"').commit().check()
    again = project.write({"edit": ""}).check()
    assert (again.run_dir / "logs/a.log").read_text() == "own-cache\n"
    assert (project.check("--all").run_dir / "logs/a.log").read_text() == ""


USER = "model User {\n  id Int @id @default(1)\n  name String // shown\n}\n"
POST = "model Post {\n  id Int @id\n}\n"
FORMATTED = 'generator client {\n  provider = "x"\n}\n\nmodel User {\n  id   Int    @default(1) @id\n  name String\n}\n'


@pytest.mark.parametrize(
    ("schemas", "copy", "stale"),
    [
        ({"a.prisma": USER}, FORMATTED, None),
        ({"a.prisma": USER.replace("\n", "\r\n").encode()}, FORMATTED, None),
        ({"a.prisma": USER, "b.prisma": POST}, FORMATTED + POST, None),
        ({"a.prisma": USER, "other/a.prisma": USER.replace("String", "Int")}, FORMATTED, None),
        ({"a.prisma": USER.replace("name", "title"), "b.prisma": POST}, FORMATTED + POST, "a.prisma"),
        ({"a.prisma": USER}, FORMATTED + POST, "a.prisma"),
        ({"a.prisma": USER + POST}, FORMATTED, "a.prisma"),
    ],
)
def test_a_prisma_client_is_compared_with_the_schema_by_meaning(project, monkeypatch, schemas, copy, stale):
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    project.commit(schemas).write({"../schema.prisma": copy})
    tree = Repository.at(project.root).store.tree(project.git("rev-parse", "HEAD^{tree}"))
    drifts = client_drift(tree, [project.base / "schema.prisma"])
    assert [drift.diagnostic.path for drift in drifts] == ([stale] if stale else [])


def test_a_client_generated_from_an_unstaged_schema_is_not_tested(project):
    client = {
        "node_modules/@prisma/client/default.js": "module.exports = require('.prisma/client/default');",
        "node_modules/.prisma/client/schema.prisma": FORMATTED + POST,
    }
    project.configure('gates.a.run = "true"').write(client | {".gitignore": "node_modules", "package.json": "{}"})
    project.commit({"prisma/schema.prisma": USER}).write({"prisma/schema.prisma": USER + POST}).check()
    assert project.check("--staged", expect=3).ids == {"stale-copy"}
