"""Each outcome, with each real runner."""

from xml.etree import ElementTree

import pytest

from tests.features.controls.declaring import by_name, control, controls, named_for_outcome, said

SOURCE = """\
export const limit = 10;
export function fits(n) {
  return n <= limit;
}
export async function load() {
  return "ready";
}
"""
CASES = """
describe("fits", () => {
  test("at the limit", () => assert.equal(fits(10), true));
  test("far above", () => assert.equal(fits(99), false));
});
test("loads", %s);
"""
LOADS = 'async () => assert.equal(await load(), "ready")'
IMPORTS = 'import assert from "node:assert";\nimport { fits, load } from "./limit.mjs";\n'
NEVER = "await new Promise(() => {});"
BOUNDARY = ("limit.mjs", "n <= limit", "n < limit")


def test_every_outcome_with_node(project):
    test = "limit.test.mjs"
    config = [
        '[gates.unit]\nrunner = "node"\n',
        control("caught", *BOUNDARY, test),
        control("caught-by-title", *BOUNDARY, f"{test}::fits > at the limit"),
        control("caught-by-glob", *BOUNDARY, "{limit,crlf}.test.mjs", says="false == true"),
        control(
            "caught-in-crlf", "crlf.mjs", "  const one = 1;\n  return one;", "  const a = 2;\n  return a;", "crlf*"
        ),
        control("caught-by-script", "crlf.mjs", "one = 1", "one = 3", "plain.test.mjs"),
        control("survived-title", *BOUNDARY, f"{test}::far above"),
        control("survived-one-of-two", *BOUNDARY, [test, "crlf.test.mjs"]),
        control("accepted", "limit.mjs", "n <= limit", "limit >= n", test, expect="accepted"),
        control("rejected", *BOUNDARY, test, expect="accepted"),
        control("inconclusive-unseen", *BOUNDARY, "crlf.test.mjs", expect="accepted"),
        control("inconclusive-title", *BOUNDARY, f"{test}::no such test"),
        control("inconclusive-says", *BOUNDARY, test, says="something else"),
        control("inconclusive-import", "limit.mjs", "export function fits", "function fits", test),
        control("inconclusive-throw", "limit.mjs", "limit = 10", "limit = missing()", test),
        control("inconclusive-crash", "limit.mjs", "return n <= limit", "process.kill(process.pid, 9)", test),
        control("inconclusive-loop", "limit.mjs", "return n <= limit", "for (;;);", test, timeout=2),
        control("inconclusive-late-throw", "late.mjs", "true", "null.x", "late.test.mjs"),
        control("inconclusive-red", "crlf.mjs", "one = 1", "one = 3", "red.test.mjs"),
        control("stale-absent", "limit.mjs", "n >= limit", "true", test),
        control("stale-twice", "limit.mjs", "return", "throw", test),
        control("stale-file", "gone.mjs", "a", "b", test),
        control("stale-test", *BOUNDARY, "gone.test.mjs"),
    ]
    head = 'import assert from "node:assert";\nimport { one } from "./crlf.mjs";\n'
    with_test = f'{head}import test from "node:test";\n'
    project.commit(
        {
            "truegreen.toml": "\n".join(config),
            "limit.mjs": SOURCE,
            test: IMPORTS + 'import { describe, test } from "node:test";' + CASES % LOADS,
            "crlf.mjs": b"\xef\xbb\xbfexport function one() {\r\n  const one = 1;\r\n  return one;\r\n}\r\n",
            "crlf.test.mjs": with_test + 'test("one", () => assert.equal(one(), 1));',
            "late.mjs": "export const ready = true;",
            "late.test.mjs": with_test + 'test("late", async () => assert((await import("./late.mjs")).ready));',
            "red.test.mjs": with_test + 'test("red", () => assert.equal(one(), 2));',
            "plain.test.mjs": head + "assert.equal(one(), 1);",
        }
    )
    before = project.state()
    result = controls(project, expect=1)
    named_for_outcome(result)
    assert len(by_name(result)) == len(config) - 1
    assert project.state() == before
    assert "never loaded limit.mjs" in said(result, "inconclusive-unseen")
    assert "timed out after 2 s" in said(result, "inconclusive-loop")
    assert "occurs 2 times, as on lines 3, 6" in said(result, "stale-twice")
    assert "red.test.mjs does not pass cleanly without the edit" in said(result, "inconclusive-red")
    statuses = {entry["outcome"]: entry["status"] for entry in result.json["controls"]}
    assert statuses == {
        "caught": "pass",
        "accepted": "pass",
        "survived": "fail",
        "rejected": "fail",
        "inconclusive": "incomplete",
        "stale": "incomplete",
    }
    edited = project.truegreen("run", "--rev", by_name(result)["caught-in-crlf"]["tree"], "--", "cat", "crlf.mjs")
    assert "{\r\n  const a = 2;\r\n  return a;\r\n}" in edited.out
    shown = project.truegreen("show").out
    assert "FAIL control survived-title: survived" in shown
    assert "| -  return n <= limit;\n  | +  return n < limit;" in shown
    assert "limit.test.mjs::far above let it through: it passed, though 'fits > at the limit' failed" in shown
    report = ElementTree.fromstring(project.truegreen("show", "--format", "junit").out)
    failed = {case.get("name") for case in report.iter("testcase") if case.find("failure") is not None}
    assert failed == {"survived-title", "survived-one-of-two", "rejected", "verdict"}
    assert controls(project, "stale-file", expect=3).json["partial"]
    assert controls(project, "caught", expect=0).json["controls"][0]["action"] == "reuse"
    assert "Did you mean `caught`" in project.truegreen("controls", "cought").err


@pytest.mark.parametrize("runner", ["vitest", "jest", "deno"])
def test_only_a_failed_case_catches(project, runner):
    test, source, loads = "limit.test.mjs", SOURCE, f"{LOADS}, 3000"
    head = IMPORTS + 'import { describe, test } from "vitest";'
    if runner == "jest":
        test, head = "limit.test.js", 'const assert = require("assert"), { fits, load } = require("./limit.cjs");'
        source = SOURCE.replace("export ", "") + "module.exports = { fits, load };\n"
    elif runner == "deno":
        head, loads = IMPORTS + "const describe = (_, add) => add(), { test } = Deno;", LOADS
    if runner != "deno":
        project.use({"vitest": "vitest4", "jest": "jest30"}[runner])
    file = "limit.cjs" if runner == "jest" else "limit.mjs"
    config = [
        f'[gates.unit]\nrunner = "{runner}"\n',
        control("caught", file, *BOUNDARY[1:], f"{test}::at the limit"),
        control("inconclusive-load", file, "limit = 10", "limit = missing()", test),
    ]
    config += [control("inconclusive-slow", file, 'return "ready";', NEVER, test)] if runner != "deno" else []
    files = {"truegreen.toml": "\n".join(config), "package.json": "{}", file: source, test: head + CASES % loads}
    result = controls(project.commit(files), expect=3)
    named_for_outcome(result)
    assert runner == "deno" or "timed out" in said(result, "inconclusive-slow")


def test_pytest(project):
    test = "test_limit.py"
    config = [
        '[gates.unit]\nrunner = "pytest"\n[gates.whole]\nrun = "python -m pytest -p no:cacheprovider"\n',
        control("inconclusive-command-load", test, "class TestFits", "1 / 0\nclass TestFits", "gate:whole"),
        control("caught-by-command", "limit.py", "n <= LIMIT", "n < LIMIT", "gate:whole"),
        control("caught", "limit.py", "n <= LIMIT", "n < LIMIT", f"{test}::TestFits::test_limit"),
        control("caught-in-helper", "conftest.py", "return LIMIT", "return LIMIT + 1", test),
        control("survived", "limit.py", "n <= LIMIT", "n < LIMIT", f"{test}::test_late"),
        control("inconclusive-fixture", "conftest.py", "return LIMIT", "return LIMIT.value", test),
        control("inconclusive-collection", "limit.py", "def fits", "def fitted", test),
        control("inconclusive-late-import", "late.py", "READY", "STEADY", test),
        control("inconclusive-late-throw", "late.py", "True", "1 / 0", test),
    ]
    files = {
        "truegreen.toml": "\n".join(config),
        "limit.py": "LIMIT = 10\n\ndef fits(n):\n    return n <= LIMIT\n",
        "late.py": "READY = True\n",
        "conftest.py": "import pytest\nfrom limit import LIMIT\n\n@pytest.fixture\ndef edge():\n    return LIMIT\n",
        test: """
            import pytest
            from limit import fits

            class TestFits:
                @pytest.mark.parametrize("less", [0, 1])
                def test_limit(self, edge, less):
                    assert fits(edge - less)

            def test_late():
                from late import READY
                assert READY
            """,
    }
    named_for_outcome(controls(project.use("pytest").commit(files), expect=1))


def test_rules_commands_drivers_and_builds(project):
    gates = """
        [gates.lint]
        run = "if grep TODO src/app.mjs; then exit 1; fi; node --check src/app.mjs"
        [gates.smoke]
        run = "node drivers/drive.mjs"
        [gates.drivers]
        each = ["drivers/*"]
        run = ["node", "{file}"]
        [gates.build]
        run = "! grep -q UNBUILDABLE src/app.mjs && mkdir dist && cp src/app.mjs dist"
        inputs = ["src/**"]
        outputs = ["dist/**"]
        [gates.built]
        runner = "node"
        needs = ["build"]
        [rules.no-timers]
        in = ["src/**"]
        forbid = { call = ["setInterval"] }
        """
    app, driver = ("src/app.mjs", "return 1;"), "drivers/drive.mjs"
    config = [
        gates,
        control("caught-by-rule", *app, "setInterval(one); return 1;", "rule:no-timers"),
        control("survived-rule", *app, "setTimeout(one); return 1;", "rule:no-timers"),
        control("caught-by-command", *app, "return 1; // TODO", "gate:lint"),
        control("survived-command", *app, "return 1; // FIXME", "gate:lint"),
        control("inconclusive-syntax", *app, "return (1;", "gate:lint"),
        control("caught-syntax-as-meant", *app, "return (1;", "gate:lint", says="SyntaxError"),
        control("caught-by-driver", *app, "return 2;", driver),
        control("inconclusive-driver-import", "src/app.mjs", "export ", "", driver),
        control("inconclusive-driver-load", "src/app.mjs", "export ", "null.x;\nexport ", driver),
        control("inconclusive-driver-crash", *app, "process.kill(process.pid, 9);", driver),
        control("caught-by-smoke", *app, "return 2;", "gate:smoke"),
        control("inconclusive-smoke-load", "src/app.mjs", "export ", "null.x;\nexport ", "gate:smoke"),
        control("caught-after-rebuild", *app, "return 2;", "gate:built"),
        control("inconclusive-build", *app, "return 2; // UNBUILDABLE", "built.test.mjs"),
        """
        [controls.accepted-in-two-files]
        edits = [
          { file = "src/app.mjs", replace = "function one", with = "function uno" },
          { file = "drivers/drive.mjs", replace = "{ one }", with = "{ uno as one }" },
        ]
        caught_by = ["drivers/drive.mjs"]
        expect = "accepted"
        """,
    ]
    files = {
        "truegreen.toml": "\n".join(config),
        "src/app.mjs": "export function one() {\n  return 1;\n}\n",
        driver: 'import { one } from "../src/app.mjs";\nif (one() !== 1) throw new Error("not one");\n',
        "built.test.mjs": """
            import assert from "node:assert";
            import test from "node:test";
            import { one } from "./dist/app.mjs";
            test("one", () => assert.equal(one(), 1));
            """,
    }
    result = controls(project.commit(files), expect=1)
    named_for_outcome(result)
    assert "the gate build, which it needs, did not pass" in said(result, "inconclusive-build")


@pytest.mark.parametrize("runner", ["vitest", "deno", "node"])
def test_a_module_that_throws_as_a_case_imports_it_catches_nothing(project, runner):
    heads = {"vitest": 'import { test } from "vitest";', "node": 'import test from "node:test";'}
    head = 'import assert from "node:assert";\n' + heads.get(runner, "const { test } = Deno;")
    late, lazy = ("l ate.mjs", "const ready = true;"), ("lazy.test.mjs", "own.test.mjs")
    config = [
        f'[gates.unit]\nrunner = "{runner}"\n',
        control("inconclusive-behind-a-source", *late, "const ready = /* é */ null.x;", lazy[0]),
        control(
            "inconclusive-deep", *late, "const ready = (function f(n) { return n ? f(n - 1) : n.a.b; })(200);", lazy[1]
        ),
        control("caught-in-a-field", late[0], "size = 1", "size = null.x", lazy[1]),
    ]
    files = {
        "truegreen.toml": "\n".join(config),
        "package.json": "{}",
        late[0]: "export const ready = true;\nexport class Box {\n  size = 1;\n}\n",
        "lazy.mjs": 'export const load = () => import("./l ate.mjs");\n',
        lazy[0]: f'{head}\nimport {{ load }} from "./lazy.mjs";\ntest("it", async () => assert((await load()).ready));',
        lazy[1]: f'{head}\ntest("it", async () => assert(new (await import("./l ate.mjs")).Box().size));',
    }
    if runner == "vitest":
        project.use("vitest4")
    named_for_outcome(controls(project.commit(files), expect=3))
