"""Sources, hops and scenes in JavaScript. A test file gets `test` and `assert` from its runner's `test_header`."""

from tests.differential.features import Feature
from tests.differential.files import Append, File, Swap

MODULE = "src/THIS.js"
TEST = "tests/THIS.test.js"
REST_OF_MODULE = """
    export function other() {
      return 1009;
    }
    export function idle(rows) {
      return rows;
    }
"""


def test_file(function, expected, name="THIS"):
    return f"""
        import {{ {function} }} from "../src/{name}.js";
        test("{function}", async () => assert.equal(String(await {function}()), "{expected}"));
    """


def module(*lines):
    """A module whose `value()` has the last of these lines as its body."""
    *top, body = lines
    return "\n".join([*top, "export async function value() {", f"  {body}", "}"])


def beside(name):
    return f'import.meta.dirname + "/{name}"'


def _reading(name, expression, suffix, needs=""):
    """A source that reads `path`."""
    data = f"THIS-data/rate.{suffix}"
    text = module(FS, f"const path = {beside(data)};", f"return Number({expression});")
    return Feature(name, {MODULE: text, f"src/{data}": "1001"}, needs=needs)


def setting(runner_config, line):
    """Adds a line to a runner's config, unless that has its key already."""
    return {runner_config: Swap("testTimeout", f"{line}\n  testTimeout", unless=line.split()[0])}


def field(line):
    """Adds a line to the manifest, unless that has its key already."""
    return {"package.json": Swap('"private"', f'{line},\n  "private"', unless=line.split()[0])}


FS = 'import fs from "node:fs";'
CHILDREN = 'import children from "node:child_process";'
REQUIRE = 'import { createRequire } from "node:module";\nconst require = createRequire(import.meta.url);'
_FOLDER = f"const folder = {beside('THIS-data')};"
_PAGES = {"src/THIS-data/one.md": "1002", "src/THIS-data/two.md": "1003"}
_NEW_PAGE = {"add a page": {"src/THIS-data/three.md": "three"}}
_LONGER_PAGE = {"lengthen a page": {"src/THIS-data/one.md": Append("more")}}
_RATE = "export const RATE = 1001;"
_OTHER_RATE = "export const RATE = 7;"
_GLOBAL = {MODULE: module("return globalThis.THIS;"), "support/THIS.js": "globalThis.THIS = 1001;"}
_ALIASED = {
    MODULE: module('import { RATE } from "#THIS";', "return RATE;"),
    "src/THIS-live.js": _RATE,
    "src/THIS-next.js": _OTHER_RATE,
}
VITEST, JEST = "vitest.config.js", "jest.config.js"

SOURCES = [
    Feature("a function", {MODULE: module("function rate() {\n  return 1001;\n}", "return rate();")}),
    Feature(
        "a table",
        {MODULE: module("const LOW = 1001;", "const RATES = { low: LOW, high: 1002 };", "return RATES.low;")},
        {"use a constant too early": {MODULE: Swap("const LOW", "const FIRST = LOW;\nconst LOW")}},
    ),
    Feature(
        "a value computed on loading",
        {MODULE: module("function rate(base = 1001) {\n  return base;\n}", "const RATE = rate();", "return RATE;")},
    ),
    Feature(
        "a class",
        {
            MODULE: module(
                "class Base {\n  get rate() {\n    return 1001;\n  }\n}",
                "class Plan extends Base {\n}",
                "return new Plan().rate;",
            )
        },
        {
            "override a getter": {MODULE: Swap("Base {\n}", "Base {\n  get rate() { return 7; }\n}")},
            "add a field": {MODULE: Swap("class Base {", "class Base {\n  rate = 7;")},
        },
    ),
    Feature(
        "a barrel",
        {
            MODULE: module('import { RATE } from "./THIS-all.js";', "return RATE;"),
            "src/THIS-all.js": 'export * from "./THIS-rates.js";\nexport * from "./THIS-sizes.js";',
            "src/THIS-rates.js": _RATE,
            "src/THIS-sizes.js": "export const SIZE = 1002;",
        },
        {"export a name twice": {"src/THIS-sizes.js": Append(_OTHER_RATE)}},
    ),
    Feature(
        "the names of a namespace",
        {
            MODULE: module('import * as rates from "./THIS-rates.js";', "return Object.values(rates).join();"),
            "src/THIS-rates.js": _RATE,
        },
    ),
    Feature(
        "a registry that imports fill",
        {
            MODULE: module(
                'import "./THIS-first.js";\nimport "./THIS-last.js";\nimport { rates } from "./THIS-list.js";',
                "return rates.at(-1);",
            ),
            "src/THIS-list.js": "export const rates = [];",
            "src/THIS-first.js": 'import { rates } from "./THIS-list.js";\nrates.push(1002);',
            "src/THIS-last.js": 'import { rates } from "./THIS-list.js";\nrates.push(1001);',
        },
        {"reorder imports": {MODULE: Swap('first.js";\nimport "./THIS-last', 'last.js";\nimport "./THIS-first')}},
    ),
    _reading("a read", 'fs.readFileSync(path, "utf8")', "txt"),
    _reading("a read with a promise", 'await fs.promises.readFile(path, "utf8")', "md"),
    _reading("a read with a callback", "await new Promise((done) => fs.readFile(path, (_, got) => done(got)))", "md"),
    _reading("a blob", "await (await fs.openAsBlob(path)).text()", "md", needs="node"),
    _reading("a stream", "(await fs.createReadStream(path).toArray()).join()", "csv"),
    Feature(
        "a copy",
        {
            MODULE: module(
                FS,
                'import os from "node:os";',
                'const copy = fs.mkdtempSync(os.tmpdir() + "/copy-") + "/rate";\n'
                f"  await fs.promises.copyFile({beside('THIS.md')}, copy);\n"
                "  return Number(fs.readFileSync(copy));",
            ),
            "src/THIS.md": "1001",
        },
    ),
    Feature(
        "a copy of a folder",
        {
            MODULE: module(
                FS,
                'import os from "node:os";',
                _FOLDER,
                'const copy = fs.mkdtempSync(os.tmpdir() + "/copy-");\n'
                "  fs.cpSync(folder, copy, { recursive: true });\n"
                '  return fs.readdirSync(copy).length + " " + Number(fs.readFileSync(copy + "/one.md"));',
            ),
            **_PAGES,
        },
        _NEW_PAGE,
        value="2 1002",
    ),
    Feature(
        "a glob",
        {MODULE: module(FS, 'return fs.globSync("src/THIS-data/*.md").length;'), **_PAGES},
        _NEW_PAGE,
        needs="node24",
        value="2",
    ),
    Feature(
        "a JSON module",
        {
            MODULE: module('import data from "./THIS.json" with { type: "json" };', "return data.rate;"),
            "src/THIS.json": '{ "rate": 1001 }',
        },
    ),
    Feature(
        "a listing",
        {MODULE: module(FS, _FOLDER, "return (await fs.promises.readdir(folder)).length;"), **_PAGES},
        _NEW_PAGE,
        value="2",
    ),
    Feature(
        "a recursive listing",
        {
            MODULE: module(FS, _FOLDER, "return fs.readdirSync(folder, { recursive: true }).length;"),
            "src/THIS-data/deep/one.md": "1002",
        },
        {"add a page further down": {"src/THIS-data/deep/two.md": "two"}},
        value="2",
    ),
    Feature(
        "a size",
        {MODULE: module(FS, _FOLDER, 'return (await fs.promises.stat(folder + "/one.md")).size;'), **_PAGES},
        _LONGER_PAGE,
        value="5",
    ),
    Feature(
        "the size of a module",
        {
            MODULE: module(
                FS, 'import "./THIS-rates.js";', f"return fs.statSync({beside('THIS-rates.js')}).size < 50;"
            ),
            "src/THIS-rates.js": _RATE,
        },
        {"add a long comment": {"src/THIS-rates.js": Append("// This one is the rate for most goods.")}},
        value="true",
    ),
    Feature(
        "a mode",
        {
            MODULE: module(FS, f"return (fs.statSync({beside('THIS.sh')}).mode & 0o100) > 0;"),
            "src/THIS.sh": "#!/bin/sh",
        },
        value="true",
    ),
    Feature(
        "a file that is not there",
        {MODULE: module(FS, _FOLDER, 'return fs.existsSync(folder + "/three.md") ? 7 : 1001;'), **_PAGES},
        _NEW_PAGE,
    ),
    Feature(
        "a symlink",
        {
            MODULE: module(FS, f"return Number(fs.readFileSync({beside('THIS-now/rate.md')}));"),
            "src/THIS-now": File("THIS-old", is_link=True),
            "src/THIS-old/rate.md": "1001",
            "src/THIS-new/rate.md": "1002",
        },
        {"point a symlink elsewhere": {"src/THIS-now": Swap("old", "new")}},
    ),
    Feature(
        "a computed require.resolve",
        {
            MODULE: module(
                REQUIRE,
                'const find = (name) => require.resolve("./THIS-data/" + name);',
                'return find("one.md") && 1001;',
            ),
            **_PAGES,
        },
        {"delete a page": {"src/THIS-data/one.md": None}},
        needs="node",
    ),
    Feature(
        "a line number",
        {MODULE: module(r"return new Error().stack.match(/THIS\w*\.js:(\d+)/)[1];")},
        {"add a comment": {MODULE: Swap("export async", "// Says where it is.\nexport async")}},
        value="2",
    ),
    Feature(
        "a function that is sent to a worker as text",
        {
            MODULE: module(
                'import { once } from "node:events";\nimport { Worker } from "node:worker_threads";',
                "function rate() {\n  return 1001;\n}",
                'const code = `require("node:worker_threads").parentPort.postMessage((${rate})())`;\n'
                '  return (await once(new Worker(code, { eval: true }), "message"))[0];',
            )
        },
        needs="node",
    ),
    *(
        Feature(
            "a folder's index",
            {MODULE: module('import { RATE } from "./THIS-rates";', "return RATE;"), "src/THIS-rates/index.js": _RATE},
            {
                "hide a folder with a module": {"src/THIS-rates.js": _OTHER_RATE},
                "hide a folder with JSON": {"src/THIS-rates.json": '{ "RATE": 7 }'},
            },
            needs=loader,
        )
        for loader in ("commonjs", "vitest")
    ),
    Feature(
        "TypeScript",
        {
            MODULE: module('import { rate } from "./THIS-rates.ts";', "return rate();"),
            "src/THIS-types.ts": "export type Rate = number;",
            "src/THIS-rates.ts": """
                import type { Rate } from "./THIS-types.ts";
                export function rate(): Rate {
                  return 1001 as Rate;
                }
                export function unused(): void {}
            """,
        },
        {
            "import a type as a value": {"src/THIS-rates.ts": Swap("import type", "import")},
            "add an enum to an idle function": {"src/THIS-rates.ts": Swap("void {}", "void { enum Kind { Low } }")},
            "cast with angle brackets": {"src/THIS-rates.ts": Swap("1001 as Rate", "<Rate>1001")},
            "change a type": {"src/THIS-types.ts": Swap("number", "string")},
        },
        needs="typescript",
    ),
    Feature(
        "a config that tsconfig extends",
        {
            MODULE: module('import { Plan } from "./THIS-types/plan.ts";', "return new Plan().rate;"),
            "src/THIS-types/plan.ts": """
                class Base { rate = 1001; }
                export class Plan extends Base { rate: number; }
            """,
            "src/THIS-types/tsconfig.json": '{ "extends": "../../support/THIS.json" }',
            "support/THIS.json": '{ "compilerOptions": { "useDefineForClassFields": false } }',
        },
        {"change how fields compile": {"support/THIS.json": Swap("false", "true")}},
        needs="vitest",
    ),
    Feature(
        "a CommonJS module",
        {
            MODULE: module('import { rate } from "./THIS-rates.cjs";', "return rate();"),
            "src/THIS-rates.cjs": "function rate() {\n  return 1001;\n}\nmodule.exports = { rate };",
        },
        {"export in a way that no scan finds": {"src/THIS-rates.cjs": Swap("{ rate }", "Object.freeze({ rate })")}},
    ),
    Feature(
        "a script that is evaluated",
        {
            MODULE: module(
                FS,
                'import vm from "node:vm";',
                f'return vm.runInNewContext(fs.readFileSync({beside("THIS-script.js")}, "utf8"));',
            ),
            "src/THIS-script.js": "function rate() {\n  return 1001;\n}\nrate();",
        },
    ),
    Feature(
        "a field of the manifest",
        {
            MODULE: module(FS, 'return JSON.parse(fs.readFileSync("package.json", "utf8")).THIS;'),
            "package.json": Swap('"private"', '"THIS": 1001,\n  "private"'),
        },
    ),
    Feature(
        "the manifest's imports",
        _ALIASED | field('"imports": { "#THIS": "./src/THIS-live.js" }'),
        {"point an alias elsewhere": {"package.json": Swap("THIS-live", "THIS-next")}},
    ),
    Feature(
        "deno's import map",
        {**_ALIASED, "deno.json": Swap('"lock"', '"imports": { "#THIS": "./src/THIS-live.js" }, "lock"')},
        {"point an alias elsewhere": {"deno.json": Swap("THIS-live", "THIS-next")}},
    ),
    Feature(
        "vitest's alias",
        _ALIASED | setting(VITEST, 'alias: { "#THIS": import.meta.dirname + "/src/THIS-live.js" },'),
        {"point an alias elsewhere": {VITEST: Swap("THIS-live", "THIS-next")}},
        needs="vitest",
    ),
    Feature(
        "jest's alias",
        _ALIASED | setting(JEST, 'moduleNameMapper: { "^#THIS$": "<rootDir>/src/THIS-live.js" },'),
        {"point an alias elsewhere": {JEST: Swap("THIS-live", "THIS-next")}},
        needs="jest",
    ),
    Feature("node's preload", _GLOBAL, needs="node-test", args=("--import=./support/THIS.js",)),
    Feature("deno's preload", _GLOBAL, needs="deno", args=("--preload=./support/THIS.js",)),
    Feature("vitest's set-up", _GLOBAL | setting(VITEST, 'setupFiles: ["./support/THIS.js"],'), needs="vitest"),
    Feature("jest's set-up", _GLOBAL | setting(JEST, 'setupFiles: ["./support/THIS.js"],'), needs="jest"),
    Feature(
        "an env file",
        {MODULE: module("return process.env.THIS;"), "support/THIS.env": "THIS=1001"},
        needs="node-test",
        args=("--env-file=support/THIS.env",),
    ),
    *(
        Feature(
            "a global set-up that reads a file",
            {
                MODULE: module("return process.env.THIS;"),
                "support/THIS.md": "1001",
                "support/THIS.js": f"""
                    {FS}
                    export default () => {{
                      process.env.THIS = Number(fs.readFileSync("support/THIS.md"));
                    }};
                """,
                **setting(config, 'globalSetup: "./support/THIS.js",'),
            },
            needs=runner,
        )
        for runner, config in (("vitest", VITEST), ("jest", JEST))
    ),
    Feature(
        "import.meta.glob",
        {
            MODULE: module('return Object.keys(import.meta.glob("./THIS-data/*.md", { query: "?raw" })).length;'),
            **_PAGES,
        },
        _NEW_PAGE,
        needs="vitest",
        value="2",
    ),
]

_IMPORT = 'import { value as inner } from "./INNER.js";'
_PRINTS = f"{_IMPORT}\ninner().then((found) => console.log(String(found)));"
_SCRIPT = beside("THIS-cli.js")


def _child(name, expression, script=_PRINTS):
    """A hop whose `expression` gives the output of a Node script."""
    files = {MODULE: module(CHILDREN, f"return String({expression}).trim();"), "src/THIS-cli.js": script}
    return Feature(name, files, needs="node", starts="node")


HOPS = [
    Feature("an import", {MODULE: module(_IMPORT, "return inner();")}),
    Feature("a namespace", {MODULE: module('import * as inner from "./INNER.js";', "return inner.value();")}),
    Feature("a re-export", {MODULE: 'export { value } from "./INNER.js";'}),
    Feature("a dynamic import", {MODULE: module('return (await import("./INNER.js")).value();')}),
    Feature(
        "an import that a data file names",
        {
            MODULE: module(
                FS,
                f'const [path, name] = JSON.parse(fs.readFileSync({beside("THIS-plugin.json")}, "utf8"));\n'
                '  return (await import(import.meta.dirname + "/" + path + ".js"))[name]();',
            ),
            "src/THIS-plugin.json": '["INNER", "value"]',
        },
    ),
    Feature(
        "a try around an import",
        {
            MODULE: module(
                'let inner = () => "missing";',
                'try {\n  inner = (await import("./INNER.js")).value;\n} catch {}',
                "return inner();",
            )
        },
    ),
    _child("a child", f"children.execFileSync(process.execPath, [{_SCRIPT}])"),
    _child("a spawned child", f'await children.spawn("node", [{_SCRIPT}]).stdout.toArray()'),
    _child("a child with no variables", f"children.execFileSync(process.execPath, [{_SCRIPT}], {{ env: {{}} }})"),
    _child(
        "a child that starts in another folder",
        'children.execFileSync("node", ["THIS-cli.js"], { cwd: "src" })',
        _PRINTS.replace("inner()", 'process.chdir("..");\ninner()'),
    ),
    _child(
        "a child that answers as it exits",
        f"children.execFileSync(process.execPath, [{_SCRIPT}])",
        f'{_IMPORT}\nprocess.once("beforeExit", async () => console.log(String(await inner())));',
    ),
    _child(
        "a server that is killed",
        "await new Promise((done) => {\n"
        f'    const server = children.fork({_SCRIPT}, {{ execArgv: [] }}).on("exit", done);\n'
        '    server.on("message", (found) => server.kill("SIGKILL") && done(found));\n'
        "  })",
        f'{_IMPORT}\ninner().then((found) => process.on("message", () => {{}}).send(String(found)));',
    ),
    _child("a pipeline", 'children.execSync("node src/THIS-cli.js | cat")'),
    _child("a shell", 'children.execSync("node src/THIS-cli.js")'),
    _child("a script with a #! line", f"children.execFileSync({_SCRIPT})", f"#!/usr/bin/env node\n{_PRINTS}"),
    Feature(
        "a worker",
        {
            MODULE: module(
                'import { Worker } from "node:worker_threads";',
                f"const worker = new Worker({beside('THIS-worker.js')});\n"
                '  return new Promise((done) => worker.on("message", done).on("error", done).on("exit", done));',
            ),
            "src/THIS-worker.js": f"""
                import {{ parentPort }} from "node:worker_threads";
                {_IMPORT}
                inner().then((found) => parentPort.postMessage(found));
            """,
        },
        needs="node",
        starts="node",
    ),
    Feature(
        "a Python child",
        {
            MODULE: module(CHILDREN, 'return String(children.execFileSync("python3", ["-m", "app.THIS"])).trim();'),
            "app/__init__.py": "",
            "app/THIS.py": "from app.INNER import value\n\nprint(value())",
        },
        needs="node runner",
        starts="python",
    ),
]

_BUILT_ONCE = {
    "src/THIS-page.js": "export const title = () => 1001;",
    MODULE: module(
        FS,
        'import { title } from "./THIS-page.js";',
        'fs.mkdirSync("built", { recursive: true });\n'
        '  if (!fs.existsSync("built/THIS")) fs.writeFileSync("built/THIS", String(title()));\n'
        '  return fs.readFileSync("built/THIS", "utf8");',
    ),
    "tests/THIS-a.test.js": """
        import { value } from "../src/THIS.js";
        test("builds", async () => assert.ok(await value()));
    """,
    "tests/THIS-b.test.js": test_file("value", 1001),
}
_EXEMPTION = "/* istanbul ignore next */\n/* v8 ignore next 3 -- @preserve */\n/* node:coverage ignore next 3 */\n"
_COVERED = {
    MODULE: "export function low() {\n  return 1001;\n}\nexport function high() {\n  return 1002;\n}\n"
    + f"{_EXEMPTION}function debug() {{\n  return 1003;\n}}",
    "tests/THIS-low.test.js": test_file("low", 1001),
    "tests/THIS-high.test.js": test_file("high", 1002),
}
_UNCOVERING = {
    "drop the comments that exempt a function": {MODULE: Swap(_EXEMPTION, "")},
    "add a function that no test runs": {MODULE: Append("export function untested() {\n  return 7;\n}")},
    "delete the only test of a function": {"tests/THIS-high.test.js": None},
}
_SNAPSHOT = "tests/__snapshots__/THIS.test.js.snap"
_LEFT_OUT = 'process.getBuiltinModule("fs").readFileSync("support/THIS.txt", "utf8").trim().split("\\n")'
_MOCKED = {
    MODULE: module('import { RATE } from "./THIS-rates.js";', "return RATE;"),
    "src/THIS-rates.js": "export const RATE = 1002;",
    "src/__mocks__/THIS-rates.js": _RATE,
    "tests/THIS-real.test.js": test_file("value", 1002),
}

SCENES = [
    Feature("a file that is built once", _BUILT_ONCE, needs="node-test", args=("--test-concurrency=1",)),
    Feature("a file that is built once", _BUILT_ONCE, needs="jest"),
    Feature("a file that is built once", _BUILT_ONCE, needs="vitest"),
    Feature(
        "a file that one test leaves for the next",
        {
            MODULE: "export const title = () => 1001;",
            "tests/THIS-a.test.js": f"""
                {FS}
                import {{ title }} from "../src/THIS.js";
                test("writes", () => fs.writeFileSync("THIS.out", String(title())));
            """,
            "tests/THIS-b.test.js": f'{FS}\ntest("reads", () => assert.equal(fs.readFileSync("THIS.out"), "1001"));',
        },
        {
            "delete the test that writes": {"tests/THIS-a.test.js": None},
            "write elsewhere": {"tests/THIS-a.test.js": Swap("THIS.out", "THIS-new.out")},
        },
        needs="node-test",
        args=("--test-concurrency=1",),
    ),
    Feature(
        "node's coverage threshold",
        _COVERED,
        _UNCOVERING,
        needs="node-test node24",
        args=("--experimental-test-coverage", f"--test-coverage-include={MODULE}", "--test-coverage-functions=100"),
    ),
    Feature(
        "jest's coverage threshold",
        _COVERED
        | setting(JEST, f'collectCoverageFrom: ["{MODULE}"], coverageThreshold: {{ global: {{ functions: 100 }} }},'),
        _UNCOVERING,
        needs="jest",
        args=("--coverage",),
    ),
    Feature(
        "vitest's coverage threshold",
        _COVERED
        | setting(VITEST, f'coverage: {{ enabled: true, include: ["{MODULE}"], thresholds: {{ functions: 100 }} }},'),
        _UNCOVERING,
        needs="vitest4",
    ),
    Feature(
        "a check as the process exits",
        {
            MODULE: """
                export const ready = () => true;
                export function leaks() {
                  return 1001;
                }
            """,
            "tests/THIS-a.test.js": test_file("ready", "true"),
            "tests/THIS-b.test.js": """
                import { leaks } from "../src/THIS.js";
                test("starts", () => void process.on("exit", () => assert.equal(leaks(), 1001)));
            """,
        },
        needs="node-test",
    ),
    *(
        Feature(
            "a snapshot",
            {
                MODULE: "export const title = () => 1001;",
                "tests/THIS.test.js": """
                    import { title } from "../src/THIS.js";
                    test("title", () => expect(title()).toMatchSnapshot());
                """,
                _SNAPSHOT: f"// {header}\n\nexports[`title 1`] = `1001`;",
            },
            {
                "change a snapshot": {_SNAPSHOT: Swap("`1001`", "`7`")},
                "leave an obsolete snapshot": {_SNAPSHOT: Append("exports[`gone 1`] = `7`;")},
            },
            needs=runner,
        )
        for runner, header in (
            ("vitest", "Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html"),
            ("jest30", "Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing"),
        )
    ),
    *(
        Feature(
            "a failing test that a list leaves out",
            {
                "tests/THIS-broken.test.js": 'test("is broken", () => assert.fail());',
                "support/THIS.txt": pattern,
                **setting(config, f"{key}: {_LEFT_OUT},"),
            },
            {"take a test off the list": {"support/THIS.txt": Swap("broken", "mended")}},
            needs=runner,
        )
        for runner, config, key, pattern in (
            ("vitest", VITEST, "exclude", "**/node_modules/**\ntests/THIS-broken.*"),
            ("jest", JEST, "testPathIgnorePatterns", "THIS-broken"),
        )
    ),
    *(
        Feature(
            "a manual mock",
            _MOCKED | {"tests/THIS.test.js": f'\n        {mock}("../src/THIS-rates.js");' + test_file("value", 1001)},
            needs=runner,
        )
        for runner, mock in (("vitest", "vi.mock"), ("jest", "jest.mock"))
    ),
]
