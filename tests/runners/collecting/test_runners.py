"""Collecting from vitest, jest and Deno, each with coverage settings of the project's own that would get in the way."""

import json

import pytest

from tests.runners.collecting.layers import collect

SIGN = """\
export function sign(n: number): string {
  if (n < 0) {
    return "NEGATIVE";
  }
  return n ? "POSITIVE" : "ZERO";
}
"""
PLAIN = 'exports.sign = function (n) { if (n < 0) { return "NEGATIVE"; } return n ? "POSITIVE" : "ZERO"; };\n'
CHILD = 'require("./src/plain.cjs").sign(-1);'
SPAWN = 'execFileSync(process.execPath, ["child.cjs"]);'


def counts(layer, test):
    return [layer.count(f'"{word}"', test) for word in ("NEGATIVE", "POSITIVE", "ZERO")]


def has_map(layer, test, name):
    [script] = [script for script in layer.scripts(test) if script["url"].endswith(name)]
    if "map" in script:
        return json.loads(layer.text(script["map"]))["mappings"] != ""
    return "sourceMappingURL=data:" in layer.text(script["text"])


@pytest.mark.parametrize("version", ["vitest3", "vitest5"])
def test_vitest_in_every_pool(project, version):
    pools = {pool: {"pool": pool} for pool in ("forks", "threads", "vmForks", "vmThreads")}
    pools["shared"] = {"pool": "forks", "isolate": False}
    head = 'import { afterAll, test } from "vitest"; import { execFileSync } from "node:child_process";'
    for name in pools:
        start = f'{head} import {{ sign }} from "../src/sign";'
        first = 'test("a", () => { sign(1); sign(2); }); test.skip("b", () => {}); afterAll(() => { sign(0); });'
        second = f'test("a", () => {{ sign(1); {SPAWN} }});'
        project.write({f"{name}/a.test.ts": start + first, f"{name}/b.test.ts": start + second})
    projects = [{"test": {"name": name, "include": [f"{name}/*.ts"], **more}} for name, more in pools.items()]
    coverage = {"enabled": True, "provider": "istanbul", "thresholds": {"lines": 100}}
    config = {"test": {"projects": projects, "coverage": coverage if version == "vitest4" else {}}}
    if version == "vitest4":
        coverage["provider"] = "v8"
    project.use(version).write({"src/sign.ts": SIGN, "src/plain.cjs": PLAIN, "child.cjs": CHILD})
    project.write({"vitest.config.mjs": f"export default {json.dumps(config)};"})
    project.configure('[gates.unit]\nrunner = "vitest"\n[coverage]\nmarks = false\nsources = ["src/**"]')
    layer = collect(project.commit())
    assert (set(layer.statuses.values()), layer.missing) == ({"pass"}, [])
    for name in pools:
        assert (counts(layer, f"{name}/a.test.ts"), counts(layer, f"{name}/b.test.ts")) == ([0, 2, 1], [1, 1, 0]), name
        assert has_map(layer, f"{name}/a.test.ts", "src/sign.ts")
        assert layer.skipped(f"{name}/a.test.ts") == ["b"]
    assert (layer.branches("src/sign.ts"), layer.branches("src/plain.cjs")) == ((3, 4), (1, 4))
    assert not [script["url"] for script in layer.scripts() if "node_modules/" in script["url"]]


def test_a_vitest_worker_that_dies_is_missing(project):
    body = 'import { test } from "vitest"; test("a", () => { process.kill(process.pid, "SIGKILL"); });'
    project.use("vitest4").write({"src/sign.ts": SIGN, "a.test.ts": body})
    project.write({"b.test.ts": 'import { test } from "vitest"; test("a", () => {});'})
    project.configure("""
        [gates.unit]
        runner = "vitest"
        command = ["vitest", "--coverage"]
        [coverage]
        sources = ["src/**"]
    """)
    assert collect(project.commit()).missing == [("a.test.ts", "capture-missing")]


@pytest.mark.parametrize(
    ("version", "how"), [("jest27", "-i"), ("jest29", "--runInBand"), ("jest30", "--maxWorkers=2")]
)
def test_jest(project, version, how):
    start = 'const { execFileSync } = require("node:child_process"), { sign } = require("./src/plain.cjs");'
    config = {
        "collectCoverage": True,
        "coverageThreshold": {"global": {"lines": 100}},
        "globalSetup": "./setup.cjs",
        "transform": {"\\.mapped\\.js$": "./transform.cjs", "\\.c?js$": "babel-jest"},
    }
    mapped = '{ code: text, map: { version: 3, sources: [name], names: [], mappings: "AAAA" } }'
    files = {
        "src/plain.cjs": PLAIN,
        "src/other.mapped.js": "exports.other = 1;",
        "child.cjs": CHILD,
        "setup.cjs": 'module.exports = async () => { require("./src/plain.cjs").sign(0); };',
        "transform.cjs": f"exports.process = (text, name) => ({mapped});",
        "a.test.js": start + 'test("a", () => { sign(1); sign(2); }); afterAll(() => { sign(0); });',
        "b.test.js": start + f'test("a", () => {{ sign(1); {SPAWN} require("./src/other.mapped.js"); }});',
        "c.test.js": 'describe("a", () => { test.skip("b", () => {}); test.todo("c"); });',
        "package.json": json.dumps({"jest": config}),
    }
    project.use(version).write(files)
    project.configure(
        f'[gates.unit]\nrunner = "jest"\nargs = ["{how}"]\n[coverage]\nmarks = false\nsources = ["src/**"]'
    )
    layer = collect(project.commit())
    assert (set(layer.statuses.values()), layer.missing) == ({"pass"}, [])
    assert [counts(layer, test) for test in ("a.test.js", "b.test.js", "")] == [[0, 2, 1], [1, 1, 0], [0, 0, 1]]
    assert layer.branches("src/plain.cjs") == (4, 4)
    assert has_map(layer, "a.test.js", "plain.cjs")
    assert has_map(layer, "b.test.js", "other.mapped.js")
    assert layer.skipped("c.test.js") == ["a > b", "a > c"]


def test_mocha(project):
    start = 'const { execFileSync } = require("child_process"); const { sign } = require("../src/plain.cjs");'
    files = {
        "src/plain.cjs": PLAIN,
        "child.cjs": CHILD,
        "test/a.js": start + 'sign(0); it("a", () => { sign(1); sign(2); });',
        "test/b.js": start + f'describe("b", () => it("a", () => {{ sign(1); {SPAWN} }}));',
    }
    project.use("mocha12").write(files)
    project.configure('[gates.unit]\nrunner = "mocha"\n[coverage]\nsources = ["src/**"]')
    layer = collect(project.commit())
    assert (set(layer.statuses.values()), layer.missing) == ({"pass"}, [])
    assert [counts(layer, test) for test in ("test/a.js", "test/b.js", "")] == [[0, 2, 0], [1, 1, 0], [0, 0, 1]]


def test_deno(each_engine):
    child = 'new Deno.Command(Deno.execPath(), { args: ["run", "child.ts"] }).outputSync();'
    files = {
        "src/sign.ts": f"\ufeff{SIGN}".replace("\n", "\r\n").encode(),
        "src/plain.cjs": PLAIN,
        "worker.ts": 'import { sign } from "./src/sign.ts"; sign(-1); postMessage(1); self.close();',
        "w.test.ts": """Deno.test("a", async () => {
            const worker = new Worker(import.meta.resolve("./worker.ts"), { type: "module" });
            await new Promise((done) => (worker.onmessage = done));
        });""",
        "child.ts": 'import { sign } from "./src/sign.ts"; sign(-1);',
        "a.test.ts": f"""import {{ sign }} from "./src/sign.ts";
            Deno.test("a", () => {{ sign(1); sign(2); {child} }}); Deno.test.ignore("b", () => {{}});""",
        "b.test.js": 'import plain from "./src/plain.cjs"; Deno.test("a", () => { plain.sign(0); });',
        "c.test.js": 'Deno.test("a", () => { Deno.kill(Deno.pid, "SIGKILL"); });',
    }
    each_engine.write(files).configure("""
        [gates.unit]
        runner = "deno"
        args = ["-A", "--no-check", "--coverage=theirs"]
        [coverage]
        marks = false
        sources = ["src/**"]
    """)
    layer = collect(each_engine.commit())
    assert layer.missing == [("c.test.js", "capture-missing")]
    assert (counts(layer, "a.test.ts"), counts(layer, "b.test.js")) == ([1, 2, 0], [0, 0, 1])
    assert (layer.branches("src/sign.ts"), layer.branches("src/plain.cjs")) == ((3, 4), (2, 4))
    assert counts(layer, "w.test.ts") == [1, 0, 0]
    assert all("map" in script for script in layer.scripts("a.test.ts"))
    assert (layer.skipped("a.test.ts"), layer.layer["runtimes"]) == (["b"], {"deno": "2.8.0"})
