"""A changed module must be seen to start, under each loader that a reused pass relied on."""

from tests.plan.reuse.projects import NODE, causes, node_test, replace

SLOW = "await new Promise((done) => setTimeout(done, 300));"
EXPORTER = 'export const name = "csv";\nexport function save(rows) { return rows; }\n'


def test_a_test_that_swallows_the_load_error_is_no_witness(project):
    files = {
        "csv.js": EXPORTER,
        "app.js": 'export const found = [];\ntry { found.push((await import("./csv.js")).name); } catch {}\n',
        "quick.test.js": node_test('import "./app.js";'),
        "strict.test.js": node_test('import { found } from "./app.js";', f"{SLOW} assert.equal(found.length, 1);"),
    }
    project.commit(NODE | files).check()
    assert len(replace(project, "csv.js", "return rows", "return [rows]").check().files()) == 1
    assert "strict.test.js" in replace(project, "csv.js", "[rows]", "await rows").check(expect=1).files()


def test_each_loader_has_a_witness_of_its_own(project):
    head = 'import { test } from "vitest";'
    files = {
        "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
        "package.json": '{"type": "module", "devDependencies": {"vitest": "*"}}',
        "rates.js": "export const RATE = 1;\n",
        "csv.js": EXPORTER,
        "direct.test.js": head + 'import "./csv.js"; test("it", () => {});',
        "child.test.js": head
        + """
            import { execFileSync } from "node:child_process";
            test("it", () => { execFileSync("node", ["csv.js"]); }, 60_000);
        """,
        "other.test.js": head + 'test("it", () => {});',
    }
    project.use("vitest4").commit(files).check()
    plan = replace(project, "csv.js", "return rows", "return [rows]").plan()
    assert (plan.files(), causes(plan)) == ({"direct.test.js", "child.test.js"}, {"csv.js": "witness"})
    # Only vite adds an extension.
    replace(project, "csv.js", "export const", 'import "./rates";\nexport const').check(expect=1)


def test_the_bytes_of_an_interpreter_line_count(project):
    script = b"#!/usr/bin/env node\nconsole.log(1);\n"
    runs = node_test('import { execFileSync } from "node:child_process";', 'execFileSync("./cli.js");')
    project.commit(NODE | {"cli.js": script, "cli.test.js": runs, "other.test.js": node_test()}).check()
    for spoiled in (b"\xef\xbb\xbf" + script, script.replace(b"\n", b"\r\n")):
        (project.root / "cli.js").write_bytes(spoiled)
        assert project.check(expect=1).files() == {"cli.test.js"}
