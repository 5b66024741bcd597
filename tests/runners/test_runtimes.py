"""The probes on the oldest and the newest Node, whose internals differ, under each runner that Node hosts."""

import pytest

from scripts.toolchain import newest_node, toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import project
from tests.runners.sights import Sight

# Each line of Node, with a release of each runner that supports it.
HOSTS = [
    (20, "node", None),
    (24, "node", None),
    (26, "node", None),
    (20, "vitest", "vitest3"),
    (26, "vitest", "vitest5"),
    (20, "jest", "jest29"),
    (26, "jest", "jest30"),
]
on_each_host = pytest.mark.parametrize(("line", "runner", "tools"), HOSTS, ids=lambda value: value or "")
IMPORTS = {"node": 'const test = require("node:test");', "vitest": 'import { expect, test } from "vitest";', "jest": ""}
HEAD = """
const assert = require("node:assert"), cp = require("node:child_process"), fs = require("node:fs");
const { once } = require("node:events"), { promisify } = require("node:util");
const { Worker } = require("node:worker_threads"), { TMPDIR } = process.env;
"""
LIBRARY = """\
exports.a = () => "alpha";
exports.b = () => "beta";
exports.c = () => { throw new Error("gamma"); };
"""
READ = ("sync", "callback", "promise", "stream", "blob", "handle", "copied", "copied-later")
FILES = {
    "package.json": "{}",
    "lib.cjs": LIBRARY,
    "child.cjs": 'require("./lib.cjs").b(); require("fs").promises.readFile("data/child");',
    "sent.cjs": "module.exports = () => 'by value';",
    "thread.cjs": 'require("fs").readFile("data/thread", () => {});',
    "writer.cjs": 'require("fs").writeFileSync("out/by-child", "");',
    "node_modules/sizes/index.js": 'module.exports = (path) => require("fs").statSync(path).size;',
    "node_modules/framework/index.js": "exports.require = (path) => require(`${process.cwd()}/${path}`);"
    "exports.import = (path) => import(`${process.cwd()}/${path}`);",
    "imported.mjs": "",
    "out/old": "",
    "out/spare": "",
    **{f"data/{name}": "" for name in (*READ, "child", "thread", "spawned", "sized", "unused", "ca.pem")},
    **{f"{folder}/inner/file": "" for folder in ("first", "second", "scanned", "scanned-later")},
}
SIGHTS = {
    "reads.test.js": Sight(
        """
        fs.readFileSync("data/sync");
        await promisify(fs.readFile)("data/callback");
        await fs.promises.readFile("data/promise");
        await once(fs.createReadStream("data/stream").resume(), "close");
        await (fs.openAsBlobSync ?? fs.openAsBlob)("data/blob");
        await (await fs.promises.open("data/handle")).close();
        const folder = fs.mkdtempSync(TMPDIR + "/");
        fs.copyFileSync("data/copied", folder + "/a");
        await fs.promises.cp("data/copied-later", folder + "/b");
        fs.cpSync("first", folder + "/c", { recursive: true });
        await fs.promises.cp("second", folder + "/d", { recursive: true });
        fs.readdirSync("scanned", { recursive: true });
        await fs.promises.readdir("scanned-later", { recursive: true, withFileTypes: true });
        require("sizes")("data/sized");
        """,
        read=" ".join(f"data/{name}" for name in (*READ, "sized")) + " first/inner/file second/inner/file",
        listed="scanned scanned/inner scanned-later scanned-later/inner",
        unused="data/unused scanned/inner/file lib.cjs",
    ),
    "children.test.js": Sight(
        """
        await promisify(cp.execFile)(process.execPath, ["child.cjs"]);
        const env = { NODE_EXTRA_CA_CERTS: "data/ca.pem" };
        cp.execFileSync(process.execPath, ["-e", "fs.readFileSync('data/spawned')"], { env });
        await once(new Worker("./thread.cjs"), "exit");
        """,
        read="data/child data/spawned data/thread data/ca.pem",
        ran={"lib.cjs": "beta"},
        unused="data/unused data/sync",
    ),
    "throws.test.js": Sight(
        """
        const { c } = require("./lib.cjs");
        assert.throws(c, /gamma/);
        assert.throws(() => assert.equal(1, 2));
        await assert.rejects(async () => c(), { message: "gamma" });
        if (typeof expect === "function") expect(c).toThrow("gamma");
        const { prepareStackTrace } = Error, own = () => "";
        Error.prepareStackTrace = own;
        assert.equal(Error.prepareStackTrace, own);
        Error.prepareStackTrace = prepareStackTrace;
        fs.writeFileSync(TMPDIR + "/built", "");
        fs.existsSync(TMPDIR + "/sought");
        """,
        ran={"lib.cjs": "gamma"},
        written="/tmp/built",
    ),
    "stack.test.js": Sight(
        """
        assert.throws(require("./lib.cjs").c, ({ stack }) => /lib.cjs:3:/.test(stack));
        const sent = require("./sent.cjs");
        require("node:vm").runInNewContext("Function.prototype.toString.call(sent)", { sent });
        """,
        read="lib.cjs stack.test.js sent.cjs",
    ),
    "exposes.test.js": Sight(
        """
        require("./lib.cjs");
        require("./sent.cjs");
        require("framework").require("sent.cjs");
        if (typeof jest === "undefined") await require("framework").import("imported.mjs");
        """
    ),
    "writes.test.js": Sight(
        """
        fs.writeFileSync("out/sync", "");
        await promisify(fs.appendFile)("out/appended", "");
        await fs.promises.writeFile("out/promise", "");
        await once(fs.createWriteStream("out/stream").end(), "close");
        fs.mkdirSync("out/folder");
        fs.renameSync("out/old", "out/new");
        fs.copyFileSync("out/new", "out/copy");
        await fs.promises.cp("first", "out/tree", { recursive: true });
        fs.linkSync("out/new", "out/link");
        fs.chmodSync("writer.cjs", 0o644);
        fs.rmSync("out/spare");
        cp.execFileSync(process.execPath, ["writer.cjs"]);
        """,
        written="out/sync out/appended out/promise out/stream out/folder out/old out/new out/copy out/tree out/link"
        " writer.cjs out/spare out/by-child",
    ),
}


def node_folder(line):
    return toolchain().oldest_node if line == 20 else newest_node(line)


def hosted(tmp_path, line, runner, tools, sights, files):
    tests = {file: f'{IMPORTS[runner]}{HEAD}test("it", async () => {{ {one.code} }});' for file, one in sights.items()}
    job = project(tmp_path, runner_gate(runner), files | tests, tools)
    job.path.insert(0, node_folder(line))
    for name in ("HOME", "TMPDIR"):
        job.passed_in[name] = str(job.root.with_name(name))
        job.root.with_name(name).mkdir()
    return job


@on_each_host
def test_files_and_children_are_recorded(tmp_path, subtests, line, runner, tools):
    job = hosted(tmp_path, line, runner, tools, SIGHTS, FILES)
    run = job.execute(*SIGHTS)
    for file, sight in SIGHTS.items():
        with subtests.test(file):
            sight.check(job, run, file)
    assert run.usage("children.test.js").written == ()
    assert run.usage("exposes.test.js").exposed == ("imported.mjs",) * (runner != "jest") + ("sent.cjs",)
    assert "/tmp/sought" in run.usage("throws.test.js").visited
    assert run.usage("stack.test.js").visited == ()
    assert run.usage("stack.test.js").loaders_of("lib.cjs") == run.usage("throws.test.js").loaders_of("lib.cjs") != ()
