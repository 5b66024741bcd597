"""What vitest's transforms, main process and pools add to a record."""

import json

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import project
from tests.runners.sights import Sight, check_all

VITEST = runner_gate("vitest")
HEAD = 'import { test, expect, vi, afterAll } from "vitest"; import fs from "node:fs";\n'
LIBRARY = """\
import * as path from "node:path";
interface Shape { size: number }
export const a = <T,>(given: T): string => "😀 alpha" + path.sep;
export function b(this: void, shape?: Shape): string { return "beta" + path.sep; }
export class C<T> {
  constructor(private readonly held?: T) { void "gamma"; }
  async d(): Promise<string> { return "delta"; }
}
"""
FILES = {
    "lib.ts": LIBRARY,
    "view.jsx": "/** @jsxRuntime classic */ const React = { createElement() {} };\n"
    "export const A = () => <p>alpha</p>;\nexport const B = () => <p>beta</p>;",
    "shifted.js": 'export const a = () => "alpha";\nexport const b = () => "beta";\n\n',
    "curried.ts": 'export const a = (alpha: 1) => (n: 1) =>\n  "beta";\nexport const c = () => class { gamma = 1 };',
    "table.json": "[1]",
    "style.css": '@import "./base.css";',
    "base.css": "p {}",
    "package.json": '{"type": "module"}',
    **{f"data/{name}.txt": name for name in ("a", "b", "c", "d", "unused")},
}


def write(tmp_path, sights, tools, test="", rest="", more=None):
    tests = {file: f'{HEAD}test("it", async () => {{ {sight.code} }});' for file, sight in sights.items()}
    config = f'import fs from "node:fs"; import "./names.js"; export default {{ test: {{ {test} }}, {rest} }};'
    return project(tmp_path, VITEST, FILES | tests | {"vitest.config.js": config, "names.js": ""} | (more or {}), tools)


@pytest.mark.parametrize(("tools", "pool"), [("vitest3", "forks"), ("vitest4", "threads"), ("vitest5", "forks")])
def test_functions_are_mapped_back_and_files_kept_apart(tmp_path, subtests, tools, pool):
    others = "data/unused.txt data/a.txt table.json text.test.js"
    sights = {
        "typed.test.js": Sight(
            'const lib = await import("./lib"); lib.a(1); new lib.C(); (await import("./view")).B();'
            '(await import("./shifted")).a(); vi.useFakeTimers(); expect(1).toMatchSnapshot();',
            read="__snapshots__/typed.test.js.snap",
            ran={"lib.ts": "alpha gamma", "view.jsx": "beta", "shifted.js": "alpha beta"},
            unused=others,
        ),
        "text.test.js": Sight(
            'await import("./data/a.txt?raw"); await import("./table.json"); await import("./view.jsx?raw");'
            'await import("./style.css?inline"); String((await import("./lib")).b);'
            "expect(1).toMatchInlineSnapshot(`1`);",
            read="data/a.txt table.json view.jsx style.css base.css lib.ts text.test.js",
            unused="shifted.js typed.test.js data",
        ),
        "again.test.js": Sight(
            '(await import("./lib")).a(); vi.resetModules(); (await import("./lib")).b();', ran={"lib.ts": "alpha beta"}
        ),
        "curried.test.js": Sight(
            'const { a, c } = await import("./curried"); a(1); c();', ran={"curried.ts": "alpha gamma"}
        ),
        "late.test.js": Sight("", read="data/b.txt", ran={"lib.ts": "beta"}),
        "skipped.test.js": Sight("", ran={"lib.ts": "alpha"}),
    }
    late = """
        import { b } from "./lib"; vi.mock("node:path"); afterAll(() => b());
        const held = async ({}, use) => { await use(); fs.readFileSync("data/b.txt"); };
        const lazy = test.extend({ held: [held, { scope: "file" }] });
        lazy("it", ({ held }) => {});
    """
    more = {
        "late.test.js": HEAD + late,
        "skipped.test.js": HEAD + 'import { a } from "./lib"; a(); test.skip("it", () => {});',
        "__snapshots__/typed.test.js.snap": "// Vitest Snapshot v1\n\nexports[`it 1`] = `1`;\n",
    }
    # It swaps two lines, and claims to have moved nothing.
    swap = '{ code: code.split("\\n").slice(0, 2).reverse().join("\\n") + "\\n\\n", map: null }'
    plugin = f'plugins: [{{ name: "p", transform: (code, id) => id.endsWith("shifted.js") ? {swap} : null }}]'
    job = write(tmp_path, sights, tools, f"pool: '{pool}', css: true, sequence: {{ hooks: 'list' }}", plugin, more)
    run = job.execute(*sights)
    check_all(subtests, job, run, sights)
    assert run.usage("typed.test.js").listed == ()
    assert run.usage("typed.test.js").modules["names.js"] is None
    assert len(run.reports) == len(sights)


@pytest.mark.parametrize("tools", ["vitest3", "vitest5"])
def test_the_main_process_and_a_shared_worker_are_credited(tmp_path, subtests, tools):
    main = "data/a.txt data/b.txt data/c.txt .env"
    sights = {
        "a.test.js": Sight('(await import("./memo")).get(); import.meta.glob("./deep/*.txt");', main, listed="deep"),
        "b.test.js": Sight(
            '(await import("./memo")).get()',
            f"{main} data/d.txt",
            probed=".env.local",
            ran={"lib.ts": "beta", "global.js": None},
        ),
    }
    more = {
        "memo.js": 'import fs from "fs"; import { b } from "./lib"; let held;'
        'export const get = () => (held ??= b() + fs.readFileSync("data/d.txt"));',
        "global.js": 'import fs from "fs";'
        'export default () => (fs.readFileSync("data/a.txt"), () => fs.readFileSync("data/b.txt"));',
        ".env": "VITE_A=1",
        "deep/e.txt": "",
    }
    plugin = 'plugins: [{ name: "p", config() { fs.readFileSync("data/c.txt"); } }]'
    job = write(tmp_path, sights, tools, "isolate: false, maxWorkers: 1, globalSetup: './global.js'", plugin, more)
    run = job.execute(*sights)
    check_all(subtests, job, run, sights)
    assert run.usage("a.test.js").leaves == "all"


def test_what_cannot_be_seen_into_is_opaque(tmp_path, subtests):
    esbuild = 'const esbuild = await import("esbuild");'
    sights = {
        "transform.test.js": Sight(esbuild + 'await esbuild.transform("1"); esbuild.transformSync("1");'),
        "bundle.test.js": Sight(
            esbuild + 'await esbuild.build({ entryPoints: ["view.jsx"], write: false })', opaque="bundler"
        ),
        "outside.test.js": Sight('await import("./away.js")', opaque="follows away.js out of the tree"),
        "vm.test.js": Sight("", opaque="vmThreads"),
        "stray.test.js": Sight('await import("../checkout/lib.js")'),
    }
    projects = "{ test: { name: 'vm', pool: 'vmThreads', include: ['vm.*'] } },"
    projects += "{ test: { name: 'a', exclude: ['vm.*', 'node_modules'] } }"
    job = write(
        tmp_path, sights, "vitest3", f"projects: [{projects}]", more={"../away.js": "", "../checkout/lib.js": ""}
    )
    (job.root / "away.js").symlink_to("../away.js")
    run = job.execute()
    del sights["stray.test.js"]
    check_all(subtests, job, run, sights)
    assert run.statuses["stray.test.js"] == "incomplete"


def test_the_projects_own_coverage_is_whole_and_is_no_input(tmp_path):
    sights = {
        "a.test.js": Sight('const { a } = await import("./lib"); a(); a();', ran={"lib.ts": "alpha"}, unused="view.jsx")
    }
    job = write(
        tmp_path, sights, "vitest4", "coverage: { enabled: true, include: ['lib.ts', '*.jsx'], reporter: 'json' }"
    )
    sights["a.test.js"].check(job, job.execute("a.test.js"), "a.test.js")
    report = json.loads((job.root / "coverage/coverage-final.json").read_text())
    assert list(report[str(job.root / "lib.ts")]["f"].values()) == [2, 0, 0, 0]


def test_a_vue_component_is_mapped_back(tmp_path):
    component = """\
<script setup lang="ts">
function a(): string { return "alpha"; }
const b = (): string => "beta";
</script>
<template><p @click="b">{{ a() }}</p></template>
"""
    code = """
        const [{ createSSRApp }, { renderToString }] = [await import("vue"), await import("vue/server-renderer")];
        expect(await renderToString(createSSRApp((await import("./card.vue")).default))).toContain("alpha");
    """
    sights = {"a.test.js": Sight(code, ran={"card.vue": "alpha"})}
    plugin = 'plugins: [(await import("@vitejs/plugin-vue")).default()]'
    job = write(tmp_path, sights, "vue", rest=plugin, more={"card.vue": component})
    sights["a.test.js"].check(job, job.execute("a.test.js"), "a.test.js")
