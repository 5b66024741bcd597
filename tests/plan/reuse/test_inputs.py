"""Each kind of input reruns the tests that used it, and no others."""

import pytest

from tests.plan.reuse.projects import MATH, NODE, SMALL, causes, node_test, replace

FS = 'import fs from "node:fs";'
FILES = NODE | {
    "truegreen.toml": """
        [gates.unit]
        runner = "node"
        [select]
        shared = ["env.sh"]
        map = { "icons/**" = ["mapped.test.js"] }
    """,
    "README.md": "Hello\n",
    "env.sh": "A=1\n",
    "mystery.bin": "?\n",
    "icons/a.svg": "<svg/>\n",
    "native/table.bin": "1\n",
    "golden.txt": "gold\n",
    "cases/one.txt": "1\n",
    "src/math.js": MATH,
    "src/text.js": "export function text() { return 1; }\n",
    "src/shown.js": "export function shown() { return 1; }\n",
    "src/shape.js": "export class Shape extends Object { sides = 3; area() { return 1; } }\n",
    "src/lazy.js": "export const lazy = 1;\n",
    "src/child.js": "function used() { return 1; }\nused();\n",
    "src/settings.json": "{}\n",
    "add.test.js": node_test('import { add } from "./src/math.js";', 'add(1, 1); () => import("./src/lazy.js");'),
    "sub.test.js": node_test('import { sub } from "./src/math.js";', "sub(1, 1);"),
    "shape.test.js": node_test('import "./src/shape.js";'),
    "golden.test.js": node_test(FS, 'fs.readFileSync(["golden", "txt"].join("."));'),
    "source.test.js": node_test(FS + 'import "./src/text.js";', 'fs.readFileSync("src/text.js");'),
    "string.test.js": node_test('import { shown } from "./src/shown.js";', "shown.toString();"),
    "scan.test.js": node_test(FS, 'fs.readdirSync("cases");'),
    "missing.test.js": node_test(FS, 'assert(!fs.existsSync("local/override.txt"));'),
    "child.test.js": node_test(
        'import { execFileSync } from "node:child_process";', 'execFileSync(process.execPath, ["src/child.js"]);'
    ),
    "settings.test.cjs": 'require("./src/" + ["settings"][0]); require("node:test")("it", () => {});\n',
    "native.test.js": node_test("", 'new URL("./native/table.bin", import.meta.url);'),
    "mapped.test.js": node_test(),
}
EVERY = {path.partition(".")[0] for path in FILES if ".test." in path}


def test_the_same_tree_reuses_everything(warm):
    assert causes(warm.plan()) == {}


def test_a_function_runs_only_the_tests_that_executed_it_and_is_named(warm):
    plan = replace(warm, "src/math.js", "a + b", "b + a").plan()
    assert causes(plan) == {"add": "function"}
    assert plan.json["base"] is None and plan.files("skip") == set()
    assert plan.reason("add.test.js")["detail"] == "add"
    assert plan.reason("add.test.js")["chain"] == ["src/math.js", "add.test.js"]
    assert "ran add in src/math.js, which changed" in warm.truegreen("plan").out


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("src/math.js", "return 0", "return 1", {"src/math.js": "witness"}),
        ("src/math.js", "a + b;", "a + b; /* Sum. */", {"src/math.js": "witness"}),
        ("src/math.js", "export", "export const ZERO = 0; export", {"src/math.js": "witness"}),
        ("src/math.js", "sub(a, b)", "sub(a, b, c)", {"sub": "function"}),
        ("src/math.js", "export function sub", "function sub", {"sub": "name"}),
        ("src/math.js", "export", "globalThis.a = 1; export", {"add": "top-level", "sub": "top-level"}),
        ("src/math.js", "return 0", "return (", {"add": "loaded", "sub": "loaded"}),
        ("src/shape.js", "sides = 3", "sides = 4", {"shape": "top-level"}),
        ("src/text.js", "\n", " // Text.\n", {"source": "read"}),
        ("src/shown.js", "return 1", "return  1", {"string": "read"}),
        ("src/child.js", "return 1", "return 2", {"child": "function"}),
        ("src/lazy.js", "1", "2", {}),
        ("src/settings.json", "{}", "[]", {"settings": "read"}),
        ("golden.txt", "gold", "lead", {"golden": "read"}),
        ("native/table.bin", "1", "2", {}),
        ("icons/a.svg", "svg", "g", {"mapped": "reaches"}),
        ("sub.test.js", "sub(1", "sub(2", {"sub": "loaded"}),
        ("README.md", "Hello", "Bye", {}),
        ("env.sh", "1", "2", dict.fromkeys(EVERY, "shared")),
        ("package.json", "}", ', "sideEffects": false}', dict.fromkeys(EVERY, "shared")),
        ("mystery.bin", "?", "!", {}),
    ],
)
def test_an_edit(warm, path, old, new, expected):
    assert causes(replace(warm, path, old, new).plan()) == expected


def test_with_no_trace_the_graph_answers_for_files_that_no_record_shows(project):
    files = {path: FILES[path] for path in ("native/table.bin", "native.test.js", "mystery.bin")}
    project.commit().stage(SMALL | files).check(TRUEGREEN_TRACE="off")
    assert causes(replace(project, "native/table.bin", "1", "2").plan()) == {"native": "reaches"}
    plan = replace(project, "mystery.bin", "?", "!").plan()
    assert causes(plan) == {"native": "reaches", "add": "unknown", "sub": "unknown"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cases/two.txt": "2"}, {"scan": "listed"}),
        ({"cases/more/two.txt": "2"}, {"scan": "listed"}),
        ({"cases/one.txt": None}, {"scan": "listed"}),
        ({"local/override.txt": ""}, {"missing": "probed"}),
        ({"golden.txt": None}, {"golden": "read"}),
        ({"src/math.js": None}, {"add": "loaded", "sub": "loaded", "mapped": "unknown"}),
        ({"new.test.js": node_test()}, {"new": "no-base"}),
        ({"mapped.test.js": node_test("", "1"), ".github/ci.yml": ""}, {"mapped": "loaded"}),
    ],
)
def test_a_file_that_comes_or_goes(warm, files, expected):
    assert causes(warm.write(files).plan()) == expected


def test_a_new_file_that_shadows_a_computed_import(warm):
    assert causes(warm.write({"src/settings.js": ""}).plan())["settings"] in ("shadowed", "probed")


def test_a_mode_counts_for_those_who_used_the_file(warm):
    (warm.root / "golden.txt").chmod(0o755)
    assert causes(warm.plan()) == {"golden": "read"}


def test_a_symlink_may_redirect_any_import(warm):
    (warm.root / "src/link").symlink_to("math.js")
    assert causes(warm.plan()) == dict.fromkeys(EVERY, "link")


def test_why_tells_what_ran_and_what_would_run(warm):
    replace(warm, "src/math.js", "a + b", "b + a")
    text = warm.truegreen("why", "src/math.js").out
    assert "sub.test.js: ran sub in src/math.js" in text
    assert "run add.test.js: ran add in src/math.js, which changed" in text
    text = warm.truegreen("why", "golden.test.js").out
    assert "read golden.txt" in text and "reuse golden.test.js" in text


@pytest.mark.parametrize("loader", ["", "export const load = (name) => import(name);"])
def test_a_new_import_of_a_new_file_shadows_only_in_a_module_that_can_load_by_name(project, loader):
    project.commit(SMALL | {"math.js": MATH + loader}).check()
    project.write({"math.js": f'import {{ x }} from "./new.js";{MATH}{loader}', "new.js": "export const x = 1;"})
    assert len(project.plan().files()) == (2 if loader else 1)
