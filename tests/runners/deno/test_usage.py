import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import project
from tests.runners.sights import Sight, check_all

FILES = {
    "deno.json": '{"imports": {"lib": "./lib.ts"}}',
    "lib.ts": 'import type {} from "./types.ts"; import "./table.json" with { type: "json" };',
    "late.ts": 'import "./later.ts";',
    "worker.ts": 'Deno.readTextFileSync("data/b.txt"); self.postMessage(1);',
    "old.cjs": "",
    "table.json": "[]",
    **dict.fromkeys(("types.ts", "later.ts", "up.ts", "data/a.txt", "data/b.txt", "data/unused.txt", "deep/e.txt"), ""),
}
SIGHTS = {
    "modules_test.ts": Sight(
        'await import("lib"); await import("./la" + "te.ts");',
        read="lib.ts types.ts table.json late.ts later.ts up.ts",
        unused="worker.ts data/a.txt",
    ),
    "files_test.ts": Sight(
        """
        Deno.readTextFileSync("data/a.txt"); [...Deno.readDirSync("data")]; await Deno.stat("gone").catch(() => {});
        const worker = new Worker(import.meta.resolve("./worker.ts"), { type: "module" });
        await new Promise((done) => (worker.onmessage = done)); worker.terminate();
        """,
        read="data/a.txt gone worker.ts data/b.txt",
        listed="data",
        unused="lib.ts data/unused.txt",
    ),
    "copy_test.ts": Sight(
        '(await import("node:fs")).cpSync("deep", Deno.makeTempDirSync(), { recursive: true })', "deep/e.txt"
    ),
    "program_test.ts": Sight('new Deno.Command("true").outputSync()', opaque="start a program"),
    "moves_test.ts": Sight('Deno.chdir("data")', opaque="chdir"),
    "require_test.ts": Sight('await import("./old.cjs")', opaque="require"),
}


def test_each_use_is_seen(tmp_path, subtests):
    tests = {file: f'Deno.test("it", async () => {{ {sight.code} }});' for file, sight in SIGHTS.items()}
    job = project(tmp_path, runner_gate("deno", args=("-A", "--no-check", "--preload", "./up.ts")), FILES | tests)
    check_all(subtests, job, job.execute(*tests), SIGHTS)


def test_a_file_with_no_permissions_has_a_record(tmp_path):
    job = project(tmp_path, runner_gate("deno"), FILES | {"a_test.ts": 'import "lib"; Deno.test("it", () => {});'})
    usage = job.execute("a_test.ts").usage("a_test.ts")
    assert (set(usage.modules), usage.opaque) == ({"a_test.ts", "lib.ts", "types.ts"}, None)


@pytest.mark.parametrize(
    ("permission", "sight"), [("--allow-read=.", Sight("", "old.cjs")), ("-R", Sight("", opaque="may require"))]
)
def test_what_an_npm_package_requires(tmp_path, permission, sight):
    files = {
        "package.json": '{"dependencies": {"loader": "1.0.0"}}',
        "node_modules/loader/package.json": '{"name": "loader", "version": "1.0.0"}',
        "node_modules/loader/index.js": "module.exports = (name) => require(`${process.cwd()}/${name}`);",
        "a_test.js": 'import load from "loader"; Deno.test("it", () => { load("old" + ".cjs"); });',
    }
    job = project(tmp_path, runner_gate("deno", args=(permission, "--no-check")), FILES | files)
    sight.check(job, job.execute("a_test.js"), "a_test.js")
