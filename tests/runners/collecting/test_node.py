"""Collecting from node:test, and from whatever its tests start."""

import json

import pytest

from tests.runners.collecting.layers import collect
from tests.support.project import Project

SIGN = """\
// \U0001f600 takes two of V8's offsets.
exports.sign = function (n) {
  if (n < 0) {
    return "NEGATIVE";
  }
  return n ? "POSITIVE" : "ZERO";
};
"""
HEAD = """\
const { test } = require("node:test");
const assert = require("node:assert");
const cp = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { Worker } = require("node:worker_threads");
"""
START = 'const child = cp.fork("bin/serve.js", [%s]); await once(child, "message");'
BODIES = {
    "plain": 'const { sign } = require("../src/sign.js"); sign(1); sign(2); sign(0); require("dependency"); debugger;',
    "child": 'cp.execFileSync(process.execPath, ["bin/once.js"], { env: { NODE_COMPILE_CACHE: "/tmp/cache" } });' * 2,
    "shell": 'cp.execSync("node bin/once.js && node bin/once.js | cat");',
    "thread": 'await once(new Worker("./bin/once.js"), "exit");',
    "terminated": 'const w = new Worker("./bin/spin.js"); await once(w, "message"); await w.terminate();',
    "abandoned": 'const w = new Worker("./bin/idle.js"); await once(w, "message"); w.unref();',
    "signalled": START % "" + 'child.kill(); assert.deepEqual(await once(child, "exit"), [null, "SIGTERM"]);',
    "handled": START % '"handle"' + 'child.kill(); assert.deepEqual(await once(child, "exit"), [7, null]);',
    "raised": START % '"raise"' + 'child.kill(); assert.deepEqual(await once(child, "exit"), [null, "SIGTERM"]);',
    "killed": START % "" + 'child.kill("SIGKILL"); await once(child, "exit");',
    "virtual": START % "" + 'child.kill("SIGKILL"); await once(child, "exit"); require("../src/sign.js").sign(1);',
    "bystander": 'const c = cp.fork("bin/hang.js"); await once(c, "message"); c.kill(9); await once(c, "exit");',
    "evaluated": """
        const text = fs.readFileSync("src/sign.js", "utf8"), [a, b] = [{}, {}];
        require("node:vm").runInNewContext(text, { exports: a });
        new Function("exports", text)(b);
        a.sign(-1); b.sign(-1);""",
    "built": """
        fs.writeFileSync("/tmp/out.js", 'exports.made = "BUILT";\\n//# sourceMappingURL=out.js.map');
        fs.writeFileSync("/tmp/out.js.map", '{"version":3}');
        require("/tmp/out.js"); fs.rmSync("/tmp/out.js"); fs.rmSync("/tmp/out.js.map");""",
    "sharing": """
        const session = new (require("node:inspector").Session)(), { sign } = require("../src/sign.js");
        session.connect(); sign(-1);
        session.post("Profiler.enable"); session.post("Profiler.startPreciseCoverage", {}); sign(-1);
        session.post("Profiler.takePreciseCoverage", (_, taken) => assert.ok(taken.result.length)); sign(-1);""",
    "stopping": """
        const session = new (require("node:inspector").Session)();
        session.connect(); session.post("Profiler.enable"); session.disconnect();""",
    "theirs": """
        cp.execFileSync(process.execPath, ["bin/once.js"], { env: { NODE_V8_COVERAGE: "/tmp/theirs" } });
        const scripts = fs.readdirSync("/tmp/theirs").flatMap((name) => require(`/tmp/theirs/${name}`).result);
        const ranges = scripts.filter(({ url }) => url.endsWith("/sign.js")).flatMap(({ functions }) => functions);
        assert.equal(ranges.filter((one) => one.functionName && one.ranges[0].count === 1).length, 1);""",
    "late": """
        const early = `NODE_OPTIONS="--require ./src/sign.js $NODE_OPTIONS"`;
        cp.execSync(`${early} node bin/once.js`);""",
    "hidden": "assert.deepEqual([process.env.NODE_OPTIONS, process.env.TRUEGREEN_JOURNAL], [undefined, undefined]);",
    "dying": 'require("../src/sign.js"); cp.execSync(`kill -9 ${process.pid}`);',
}
USE = 'require("../src/sign.js").sign(-1);'
POST = 'require("node:worker_threads").parentPort.postMessage(1);'
FILES = {
    "src/sign.js": SIGN,
    "bin/once.js": USE,
    "bin/spin.js": f"{USE} {POST} for (;;);",
    "bin/idle.js": f"{USE} {POST} Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);",
    "bin/hang.js": "process.send(1); setInterval(() => {}, 1000);",
    "bin/serve.js": f"""{USE}
        if (process.argv[2] === "handle") process.once("SIGTERM", () => setTimeout(() => process.exit(7), 50));
        if (process.argv[2] === "raise") process.once("SIGTERM", () => process.kill(process.pid, "SIGTERM"));
        process.send(1); setInterval(() => {{}}, 1000);""",
    "node_modules/dependency/index.js": 'exports.name = "DEPENDENCY";',
    ".gitignore": "node_modules\n",
    "test/skips.js": HEAD + 'test("a", async (t) => { await t.test("b", { skip: true }); }); test.todo("c");',
    **{f"test/{name}.js": f'{HEAD}test("it", async () => {{ {body} }});' for name, body in BODIES.items()},
}


@pytest.fixture(scope="module")
def layer(tmp_path_factory):
    project = (
        Project(tmp_path_factory.mktemp("node"))
        .write(FILES)
        .configure("""
        [gates.unit]
        runner = "node"
        args = ["--experimental-test-coverage", "--test-coverage-lines=100"]
        [coverage]
        marks = false
        sources = ["src/**"]
        virtual = ["test/virtual.js"]
    """)
    )
    return collect(project.commit())


def test_the_counts_are_exact_and_by_block(layer):
    assert [layer.count(f'"{word}"', "test/plain.js") for word in ("NEGATIVE", "POSITIVE", "ZERO")] == [0, 2, 1]
    assert layer.branches("src/sign.js") == (4, 4)
    assert SIGN in {layer.text(script["text"]) for script in layer.scripts("test/plain.js")}
    assert layer.layer["runtimes"]["node"].startswith("24.")


@pytest.mark.parametrize(
    ("test", "count"),
    [
        *{"child": 2, "shell": 2, "thread": 1, "terminated": 1, "abandoned": 1, "evaluated": 2, "sharing": 3}.items(),
        *{"signalled": 1, "handled": 1, "raised": 1, "killed": 0, "virtual": 0, "theirs": 1}.items(),
    ],
)
def test_what_a_test_starts_counts_for_it(layer, test, count):
    assert layer.count('"NEGATIVE"', f"test/{test}.js") == count


def test_collecting_changes_no_verdict(layer):
    assert {file for file, status in layer.statuses.items() if status != "pass"} == {"test/dying.js"}


def test_lost_counts_are_missing(layer):
    assert layer.missing == [
        ("test/dying.js", "capture-cut-short"),
        ("test/killed.js", "capture-cut-short"),
        ("test/late.js", "capture-lost"),
        ("test/stopping.js", "capture-lost"),
    ]


def test_node_and_dependencies_are_left_out(layer):
    assert sorted(script["url"].rpartition("/")[2] for script in layer.scripts("test/plain.js")) == [
        "plain.js",
        "sign.js",
    ]
    assert not list(layer.scripts("test/virtual.js"))


def test_a_map_outlives_its_file(layer):
    [script] = [script for script in layer.scripts("test/built.js") if script["url"].endswith("/out.js")]
    assert json.loads(layer.text(script["map"])) == {"version": 3}


def test_skipped_cases_have_titles(layer):
    assert layer.skipped("test/skips.js") == ["a > b", "c"]


def test_commands_collect_and_leave_no_pass_behind(each_engine):
    project = each_engine.write({"src/sign.js": SIGN, "bin/once.js": USE, "bin/other.sh": "#!/bin/sh\n"})
    project.write({"bin/run.sh": "#!/bin/sh\nnode bin/once.js; node bin/once.js\n"}).configure("""
        [gates.command]
        run = "node bin/once.js && node bin/once.js"
        [gates.silent]
        run = "true"
        [gates.each]
        each = ["bin/*.sh"]
        run = ["{file}"]
        [coverage]
        sources = ["src/**"]
        gates = ["command", "silent", "each"]
    """)
    command, silent, each = collect(project.commit(), "command", "silent", "each")
    assert (command.count('"NEGATIVE"'), command.missing) == (2, [])
    assert silent.missing == [("", "capture-missing")]
    assert (each.count('"NEGATIVE"', "bin/run.sh"), each.missing) == (2, [("bin/other.sh", "capture-missing")])
    actions = {gate["name"]: gate["action"] for gate in project.plan().json["gates"]}
    assert actions == {"command": "run", "silent": "run", "each": "run"}
