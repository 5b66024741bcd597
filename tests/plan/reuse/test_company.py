"""Test files that affect each other run together, and the rest are still left out."""

import pytest

from tests.plan.reuse.projects import NODE, causes, node_test, replace

IN_TURN = '[gates.unit]\nrunner = "node"\nargs = ["--test-concurrency=1"]\n'
FS = 'import fs from "node:fs"; import os from "node:os";'


@pytest.mark.parametrize("place", ['"page.out"', 'os.tmpdir() + "/page"'])
def test_the_reader_of_a_file_reruns_with_the_test_that_builds_it(project, place):
    files = {
        "truegreen.toml": IN_TURN,
        ".gitignore": "*.out",
        "page.js": 'export function title() { return "Shop"; }',
        "a.test.js": node_test(FS + 'import { title } from "./page.js";', f"fs.writeFileSync({place}, title());"),
        "b.test.js": node_test(FS, f'assert.equal(fs.readFileSync({place}, "utf8"), "Shop");'),
        "c.test.js": node_test(),
    }
    project.commit(NODE | files).check()
    assert causes(replace(project, "b.test.js", '"it"', '"reads"').check()) == {"a": "precedes", "b": "loaded"}
    broken = replace(project, "page.js", "Shop", "Store").check(expect=1)
    assert causes(broken) == {"a": "function", "b": "function"}


@pytest.mark.parametrize(
    ("writes", "looks"),
    [
        ('fs.writeFileSync(os.tmpdir() + "/lock", "");', '!fs.existsSync(os.tmpdir() + "/lock")'),
        ('shell("cd && touch lock");', '!fs.existsSync(os.homedir() + "/lock")'),
        ('shell("cd pages && touch new");', 'fs.readdirSync("pages").length === 1'),
    ],
)
def test_a_test_that_starts_to_write_brings_in_the_one_that_would_meet_its_file(project, writes, looks):
    head = FS + 'import { execSync as shell } from "node:child_process";'
    files = {
        "truegreen.toml": IN_TURN,
        "pages/one.md": "",
        "a.test.js": node_test(head),
        "b.test.js": node_test(FS, f"assert({looks});"),
        "c.test.js": node_test(FS, 'fs.readdirSync(".");'),
    }
    project.commit(NODE | files).check()
    project.write({"a.test.js": node_test(head, writes)})
    assert causes(project.check(expect=1)) == {"a": "loaded", "b": "follows"}
    project.check(expect=1)


def test_files_that_share_a_vitest_worker_run_together(project):
    head = 'import { expect, test } from "vitest";'
    files = {
        "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
        "package.json": '{"type": "module", "devDependencies": {"vitest": "*"}}',
        "vitest.config.js": "export default { test: { isolate: false, fileParallelism: false } };",
        "a.test.js": head + 'test("is the larger file, and so the first", () => { globalThis.unused = 1; });',
        "b.test.js": head + 'test("it", () => expect(globalThis.left).toBe(undefined));',
    }
    project.use("vitest4").commit(files).check()
    assert replace(project, "a.test.js", "unused", "left").check(expect=1).files() == {"a.test.js", "b.test.js"}
