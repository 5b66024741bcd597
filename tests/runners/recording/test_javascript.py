"""What is recorded in the same way under every runner that Node hosts."""

import dataclasses
import json
import os
import sqlite3
import sys

import pytest

from scripts.toolchain import toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import project
from tests.runners.sights import Sight, check_all

LIBRARY = """\
exports.a = () => "😀 alpha";
exports.b = function () { return "beta"; };
exports.C = class {
  field = 1;
  static c() { return "gamma"; }
  other = 2;
};
exports.D = class { field = 1; d() { return "delta"; } other = 2; };
"""
FILES = {
    "package.json": "{}",
    "lib.cjs": LIBRARY,
    "marked.cjs": "\ufeff" + LIBRARY,
    "child.cjs": 'require("./lib.cjs").b(); require("fs").readFileSync("data/b.txt"); console.log("ready");',
    "waits.cjs": 'require("./child.cjs"); setInterval(() => {}, 1000);',
    "tool": '#!/usr/bin/env node\nrequire("./child.cjs");',
    "hooks.mjs": 'import fs from "fs"; export const load = (u, _, next) => (fs.readFileSync("data/a.txt"), next(u));',
    "child.py": "import helper; open('data/b.txt').close()",
    "helper.py": "",
    "table.json": "[1]",
    **{f"data/{name}.txt": name for name in ("a", "b", "c", "d", "unused")},
    "deep/er/e.txt": "e",
    ".git/HEAD": "ref: refs/heads/main",
    "node_modules/dep/index.js": "",
    "node_modules/reader/binding.node": "",
    "node_modules/bcrypt/binding.node": "",
    "packages/own/data.txt": "",
    "../checkout/lib.cjs": LIBRARY,
    "../checkout/node_modules/fine/index.js": "",
    "../outside.txt": "",
}
LINKS = {"link.txt": "data/a.txt", "alias": "deep/er", "away": "../outside.txt", "node_modules/own": "../packages/own"}
HEAD = """
const assert = require("node:assert"), fs = require("node:fs"), cp = require("node:child_process");
const { Worker } = require("node:worker_threads"), { once } = require("node:events"), util = require("node:util");
"""
IN_CHILD = {"ran": {"lib.cjs": "beta"}, "read": "data/b.txt"}
SIGHTS = {
    "functions": Sight(
        'require("./lib.cjs").a(); require("./marked.cjs").C.c(); require("./table.json"); require("dep");',
        ran={"lib.cjs": "alpha", "marked.cjs": "gamma"},
        read="table.json",
        unused="data/unused.txt data/a.txt child.cjs",
    ),
    "files": Sight(
        """
        fs.readFileSync("data/a.txt"); await fs.promises.readFile(Buffer.from("data/b.txt"));
        await once(fs.createReadStream(require("url").pathToFileURL("data/c.txt")), "data");
        fs.copyFileSync("data/d.txt", process.env.TMPDIR + "/copy"); fs.readFileSync("lib.cjs");
        fs.readdirSync("deep", { recursive: true }); fs.opendirSync("data").closeSync();
        fs.existsSync("gone"); await fs.promises.stat("lost").catch(() => {}); fs.statSync("child.cjs").size;
        assert.throws(() => fs.readFileSync("absent.txt"));
        """,
        read="data/a.txt data/b.txt data/c.txt data/d.txt lib.cjs absent.txt child.cjs",
        listed="deep deep/er data",
        probed="gone lost",
        unused="data/unused.txt deep/er/e.txt",
    ),
    "copied-folder": Sight(
        'fs.cpSync("deep", fs.mkdtempSync(process.env.TMPDIR + "/"), { recursive: true })', "deep/er/e.txt"
    ),
    "function-text": Sight(
        '`${require("./lib.cjs").b}`; require("./child.cjs");', read="lib.cjs", ran={"child.cjs": ""}
    ),
    "links": Sight(
        'for (const path of ["link.txt", "alias/../er/e.txt", "node_modules/own/data.txt"]) fs.readFileSync(path);',
        read="link.txt data/a.txt alias deep/er/e.txt packages/own/data.txt",
    ),
    "link-out": Sight('fs.readFileSync("away")', opaque="follows away out of the tree"),
    "new-link": Sight(
        'fs.symlinkSync(process.cwd() + "/data", fs.mkdtempSync(process.env.TMPDIR + "/") + "/l")', opaque="symlink"
    ),
    "git-folder": Sight('fs.readFileSync(".git/HEAD")', opaque=".git"),
    "native": Sight('cp.spawnSync(process.execPath, ["-r", "reader/binding.node"])', opaque="loads reader"),
    "harmless-native": Sight('assert.throws(() => require("bcrypt/binding.node"))'),
    "program": Sight('cp.execFileSync("git", ["--version"])', opaque="runs git"),
    "shell": Sight('cp.execSync("cat data/a.txt; node child.cjs")', opaque="runs sh"),
    "clean-child": Sight('cp.execFileSync(process.execPath, ["child.cjs"], { env: {} })', **IN_CHILD),
    "plain-shell": Sight('await util.promisify(cp.exec)("./tool --flag")', **IN_CHILD),
    "killed-child": Sight(
        """
        const child = cp.fork("waits.cjs", { silent: true, execArgv: [] });
        await once(child.stdout, "data"); child.kill("SIGKILL");
        """,
        ran={"lib.cjs": None},
        read="data/b.txt",
    ),
    "unborn-child": Sight('cp.spawnSync(process.execPath, ["--no-such-option"])', opaque="left no record"),
    "run-of-its-own": Sight(
        """
        const env = { TRUEGREEN_JOURNAL: "null" }, shown = ["-p", "process.env.TRUEGREEN_JOURNAL"];
        assert.equal(cp.execFileSync(process.execPath, shown, { env }).toString(), "null\\n");
        """,
        opaque="runs node",
    ),
    "python-child": Sight(f'cp.execFileSync("{sys.executable}", ["-B", "child.py"])', "data/b.txt", "helper"),
    "thread": Sight('await once(new Worker("./child.cjs"), "exit")', **IN_CHILD),
    "bare-thread": Sight('await once(new Worker("./child.cjs", { env: {}, execArgv: [] }), "exit")', **IN_CHILD),
    "unaltered": Sight(
        """
        assert.equal(await util.promisify(fs.exists)("data"), true);
        assert.deepEqual([fs.opendirSync.name, fs.opendirSync.length, Worker.name], ["opendirSync", 2, "Worker"]);
        assert.match(String(fs.opendirSync), /^function opendirSync/);
        assert.equal(String(Function.prototype.toString), "function toString() { [native code] }");
        const seen = "JSON.stringify([process.env.NODE_OPTIONS, process.execArgv, Object.keys(process.env)])";
        const child = cp.spawnSync(process.execPath, ["-p", seen], { encoding: "utf8" });
        assert.doesNotMatch(eval(seen) + child.stdout, /probes|JOURNAL/);
        assert.match(child.stdout, /--no-deprecation/);
        assert.equal(child.stderr, "");
        """
    ),
    "mocked": Sight(
        """
        const [real, { readFileSync }] = [{ ...fs }, fs], { stringify } = JSON;
        for (const name of ["writeSync", "openSync", "fstatSync"]) fs[name] = assert.fail;
        JSON.stringify = assert.fail;
        try { require("node:process").binding("fs").existsSync("gone"); } finally { JSON.stringify = stringify; }
        for (const name of ["writeSync", "openSync", "fstatSync"]) fs[name] = real[name];
        readFileSync("data/a.txt");
        """,
        read="data/a.txt",
        probed="gone",
    ),
    "lent-from-checkout": Sight('require("../checkout/node_modules/fine")'),
}
DATABASES = {
    "database": Sight('new (require("node:sqlite").DatabaseSync)("shop.db").close()', opaque="SQLite opens shop.db"),
    "memory": Sight('new (require("node:sqlite").DatabaseSync)(":memory:").close()'),
}
HOSTS = {
    "node": ("node", 'const test = require("node:test");'),
    "node20": ("node", 'const test = require("node:test");'),
    "vitest4": ("vitest", 'import { test } from "vitest";'),
    "jest30": ("jest", ""),
}


@pytest.mark.parametrize("host", HOSTS)
def test_each_use_is_seen(tmp_path, subtests, host):
    runner, head = HOSTS[host]
    named = SIGHTS | ({} if host == "node20" else DATABASES)
    if runner == "jest":  # Its map quotes a file with the byte order mark, and is then not trusted.
        named["functions"] = dataclasses.replace(named["functions"], ran={"lib.cjs": "alpha", "marked.cjs": None})
    sights = {f"{name}.test.js": sight for name, sight in named.items()}
    codes = {file: sight.code for file, sight in sights.items()}
    codes["stray.test.js"] = 'require("../checkout/lib.cjs")'
    tests = {file: f'{head}{HEAD}test("it", async () => {{ {code} }});' for file, code in codes.items()}
    tools = {"node": None, "node20": toolchain().oldest_node}.get(host, host)
    job = project(tmp_path, runner_gate(runner), FILES | tests, tools)
    job.passed_in = {"NODE_OPTIONS": "--no-deprecation"}
    for link, target in LINKS.items():
        os.symlink(target, job.root / link)
    (job.root / "tool").chmod(0o755)
    sqlite3.connect(job.root / "shop.db").close()

    run = job.execute(*tests)

    for file, sight in sights.items():
        with subtests.test(file):
            sight.check(job, run, file)
    assert "node_modules/dep/index.js" in run.usage("functions.test.js").lent
    assert "helper.py" in run.usage("python-child.test.js").modules
    assert run.statuses["stray.test.js"] == "incomplete"
    assert "lib.cjs from the checkout" in run.text("stray.test.js")


@pytest.mark.parametrize("tools", [None, toolchain().oldest_node], ids=["node", "node20"])
def test_node_sees_modules_and_what_its_resolver_missed(tmp_path, subtests, tools):
    sights = {
        "esm.test.mjs": Sight(
            '(await import("./lib.mjs?v=1")).a(); await import("./table.json", { with: { type: "json" } });',
            ran={"lib.mjs": "alpha"},
            read="table.json",
        ),
        "missed.test.mjs": Sight('try { require("./optional"); } catch {}', probed="optional.js"),
        "twice.test.mjs": Sight(
            'require("./lib.cjs").a(); delete require.cache[require.resolve("./lib.cjs")]; require("./lib.cjs").b();',
            ran={"lib.cjs": "alpha beta"},
        ),
        "mixin.test.mjs": Sight('require("./mixin.cjs")()', ran={"mixin.cjs": "alpha"}),
        "at-exit.test.mjs": Sight('process.on("exit", require("./lib.cjs").b)', ran={"lib.cjs": "beta"}),
        "rewritten.test.mjs": Sight(
            """
            const { prototype } = require("module"), compile = prototype._compile;
            prototype._compile = function (code, file) { compile.call(this, " ".repeat(40) + code, file); };
            require("./lib.cjs").a();
            """,
            ran={"lib.cjs": None},
        ),
        "own-coverage.test.mjs": Sight(
            """
            const session = new (require("inspector/promises").Session)(), lib = require("./lib.cjs");
            session.connect(); lib.a();
            await session.post("Profiler.enable");
            await session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
            lib.b(); await session.post("Profiler.takePreciseCoverage"); lib.C.c();
            """,
            ran={"lib.cjs": "alpha beta gamma"},
        ),
        "stopped-coverage.test.mjs": Sight(
            """
            const session = new (require("inspector/promises").Session)(), lib = require("./lib.cjs");
            session.connect(); await session.post("Profiler.enable");
            await session.post("Profiler.stopPreciseCoverage"); lib.a();
            """,
            ran={"lib.cjs": None},
        ),
        "hooks.test.mjs": Sight(
            'require("module").register("./hooks.mjs", import.meta.url); await import("./lib.mjs");',
            ran={"hooks.mjs": None},
            read="data/a.txt",
        ),
    }
    if not tools:
        sights["types.test.mjs"] = Sight('(await import("./lib.mts")).a(1)', ran={"lib.mts": "alpha"})
        sights["typed-text.test.mjs"] = Sight('String((await import("./lib.mts")).a)', read="lib.mts")
    head = 'import test from "node:test"; import m from "module"; const require = m.createRequire(import.meta.url);'
    files = {file: f'{head}test("it", async () => {{ {sight.code} }});' for file, sight in sights.items()}
    files["mixin.cjs"] = 'module.exports = () => class { alpha = 1;\n b() { return "beta"; } }'
    files["lib.mjs"] = '\ufeffexport const a = () => "alpha";\r\nexport const b = () => "beta";'
    files["lib.mts"] = 'export const a = (n: number): string => "alpha";\nexport const b = <T>(t: T) => "beta";'
    job = project(tmp_path, runner_gate("node"), FILES | files, tools)
    check_all(subtests, job, job.execute(*sights), sights)


@pytest.mark.parametrize("tools", [None, toolchain().oldest_node], ids=["node", "node20"])
def test_node_sees_into_a_loader(tmp_path, tools):
    test = 'import test from "node:test"; import "./table.json" with { type: "json" }; test("it", () => {});'
    job = project(tmp_path, runner_gate("node", args=("--loader=./hooks.mjs",)), FILES | {"a.test.mjs": test}, tools)
    Sight("", "table.json data/a.txt", ran={"hooks.mjs": None}).check(job, job.execute("a.test.mjs"), "a.test.mjs")


def test_node_leaves_the_projects_own_coverage_whole(tmp_path):
    test = 'require("node:test")("it", () => { const { a } = require("./lib.cjs"); a(); a(); });'
    job = project(tmp_path, runner_gate("node", set_env={"NODE_V8_COVERAGE": "raw"}), FILES | {"a.test.js": test})
    Sight("", ran={"lib.cjs": "alpha"}).check(job, job.execute("a.test.js"), "a.test.js")
    [capture] = (job.root / "raw").iterdir()
    [script] = [found for found in json.loads(capture.read_text())["result"] if found["url"].endswith("/lib.cjs")]
    counts = {function["functionName"]: function["ranges"][0]["count"] for function in script["functions"]}
    assert (counts["exports.a"], counts["exports.b"]) == (2, 0)


def test_node_credits_preloads_and_env_files_and_keeps_their_options(tmp_path):
    files = {"a.test.js": 'require("node:test")("it", () => { if (!globalThis.ready) throw 1; });'}
    files |= {"up.cjs": 'globalThis.ready = require("./lib.cjs").a();', "plain.env": "A=1"}
    files |= {"loads.env": 'NODE_OPTIONS="--require ./up.cjs"'}
    job = project(tmp_path, runner_gate("node", args=("-r", "./up.cjs", "--env-file=plain.env")), FILES | files)
    Sight("", "plain.env", ran={"lib.cjs": "alpha"}).check(job, job.execute("a.test.js"), "a.test.js")
    job = project(tmp_path, runner_gate("node", args=("--env-file=loads.env",)), FILES | files)
    Sight("", opaque="missing").check(job, job.execute("a.test.js"), "a.test.js")


@pytest.mark.parametrize("damage", ["fs.unlinkSync(journal)", "fs.appendFileSync(journal, '[\"read')"])
def test_a_damaged_record_makes_a_pass_opaque(tmp_path, damage):
    find = 'const dir = process.env.TMPDIR + "/", journal = dir + fs.readdirSync(dir).find((n) => /^journals/.test(n))'
    test = f'const fs = require("fs"); {find} + "/file-0"; require("node:test")("it", () => {{ {damage} }});'
    job = project(tmp_path, runner_gate("node"), {"a.test.js": test})
    Sight("", opaque="missing or cut short").check(job, job.execute("a.test.js"), "a.test.js")


@pytest.mark.parametrize("tools", ["jest27", "jest30"])
def test_jest_keeps_apart_the_files_of_one_process(tmp_path, subtests, tools):
    whole = {"setup.js": None, "global.js": None, "plugin.js": None, "down.js": None}
    reads = "data/a.txt data/b.txt data/c.txt .babelrc"
    sights = {
        "a.test.js": Sight(
            'jest.useFakeTimers(); require("./lib.cjs"); require("fs").readFileSync("data/d.txt");'
            "expect(1).toMatchSnapshot();",
            read=f"{reads} data/d.txt __snapshots__/a.test.js.snap",
            ran=whole | {"lib.cjs": ""},
        ),
        "c.test.js": Sight(
            'require("./lib.cjs").a(); jest.resetModules(); require("./lib.cjs").C.c();',
            ran={"lib.cjs": "alpha gamma"},
        ),
        "timer.test.js": Sight('setTimeout(require("./lib.cjs").a, 60_000).unref();', ran={"lib.cjs": None}),
        "server.test.js": Sight(
            'require("net").createServer(require("./lib.cjs").a).listen(0, "127.0.0.1");',
            ran={"lib.cjs": None},
        ),
        "d.test.js": Sight(
            'jest.mock("./lib.cjs"); require("./lib.cjs").b(); jest.requireActual("./lib.cjs").a();',
            ran={"lib.cjs": "alpha"},
        ),
        "b.test.js": Sight(
            'jest.mock("fs"); expect(require("fs").readFileSync("x")).toMatchInlineSnapshot(`undefined`);',
            read=f"{reads} b.test.js",
            unused="lib.cjs data/d.txt a.test.js data/unused.txt data child.cjs",
            ran=whole,
        ),
    }
    reader = 'module.exports = () => (require("fs").readFileSync("data/{}.txt"), {{ visitor: {{}} }});'
    files = {file: f'test("it", () => {{ {sight.code} }});' for file, sight in sights.items()}
    files |= {name: reader.format(data) for name, data in (("global.js", "a"), ("plugin.js", "b"), ("down.js", "c"))}
    config = {"globalSetup": "./global.js", "globalTeardown": "./down.js", "setupFiles": ["./setup.js"]}
    link = "https://goo.gl/fbAQLP" if tools != "jest30" else "https://jestjs.io/docs/snapshot-testing"
    files |= {
        "package.json": json.dumps({"jest": config}),
        ".babelrc": '{"plugins": ["./plugin.js"]}',
        "setup.js": "",
        "__snapshots__/a.test.js.snap": f"// Jest Snapshot v1, {link}\n\nexports[`it 1`] = `1`;\n",
    }
    job = project(tmp_path, runner_gate("jest", args=("-i", "--coverage", "--forceExit")), FILES | files, tools)
    run = job.execute(*sights)
    check_all(subtests, job, run, sights)
    assert "" not in run.usage("b.test.js").listed
    assert "lib.cjs" in (job.root / "coverage/lcov.info").read_text()
