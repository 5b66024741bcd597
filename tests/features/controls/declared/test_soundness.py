"""A failure counts only if the test noticed what the edited code does."""

from textwrap import dedent

import pytest

from tests.features.controls.declaring import control, controls, named_for_outcome, said
from tests.graph.trees import Repository
from truegreen.features.controls.effects import stops_parsing
from truegreen.graph.code.sources import Sources
from truegreen.graph.code.unbound import first_unbound

FILES = {
    "a.js": 'import { rate } from "./b.js"; import * as b from "./b.js"; (n) => { const m = n; return m * rate; }',
    "b.js": "export const rate = 2;\nexport const fee = 1;",
    "c.cjs": 'const d = require("./d.cjs");\nmodule.exports = () => d.one;',
    "d.cjs": "module.exports = { one: 1, two: 2 };",
    "a.py": "import shop.tax\nfrom shop import RATE\nfrom shop.tax import *\ndef f(n):\n    m = n\n    return m * RATE",
    "shop/__init__.py": "RATE = 2\nFEE = 1",
    "shop/tax.py": "VAT = 3",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("soundness"))


@pytest.mark.parametrize(
    ("path", "old", "new", "found"),
    [
        ("a.js", "m * rate", "m * sum", "a.js names sum,"),
        ("a.js", "const m = n;", "", "a.js names m,"),
        ("a.js", "const m = n;", "const m = m + n;", "names m before"),
        ("a.js", "{ rate }", "{ rate, gone }", "takes gone from ./b.js"),
        ("a.js", "m * rate", "b.gone", "takes gone from ./b.js"),
        ("a.js", "m * rate", 'import("./gone.js")', "imports ./gone.js"),
        ("b.js", "export const rate", "const rate", "a.js takes rate"),
        ("c.cjs", "d.one", "d.three", "takes three"),
        ("a.py", "m * RATE", "m * total", "a.py names total,"),
        ("a.py", "m = n", "n = m; m = 1", "names m before"),
        ("a.py", "m * RATE", "shop.tax.GONE", "takes tax.GONE"),
        ("a.py", "import RATE", "import RATE, GONE", "GONE"),
        ("shop/__init__.py", "RATE", "SPEED", "a.py imports shop.RATE"),
        ("a.js", "m * rate", "Math.abs(b.fee) + [n].map((k) => k * g()); function g() {}", None),
        ("b.js", "export const fee = 1;", "", None),
        ("c.cjs", "d.one", "d.two + process.pid", None),
        ("a.py", "m * RATE", "abs(VAT + shop.FEE + shop.tax.VAT) + sum(k for k in n)", None),
    ],
)
def test_names_that_an_edit_leaves_unbound(repository, path, old, new, found):
    trees = (repository.tree(files) for files in (FILES, FILES | {path: FILES[path].replace(old, new)}))
    answer = first_unbound(*(Sources(tree, repository.cache, {}) for tree in trees), [path])
    assert found in answer if found else answer is None


def test_data_and_shell_files_can_stop_parsing():
    edits = {"a.json": ("[1]", "[1,]"), "a.toml": ("a = 1", "a ="), "a.yml": ("a: 1", "a: ["), "a.sh": ("ls", "if")}
    for path, (before, after) in edits.items():
        assert stops_parsing(path, before.encode(), after.encode())
        assert not stops_parsing(path, before.encode(), before.replace("1", "2").encode())


def test_broken_code_in_a_child_catches_nothing(project):
    """The driver sees only its child's exit status."""
    tool = "let n = 2;\nif (process.argv[2]) process.exit(1);\n"
    files = {
        "tool.mjs": tool,
        "tool.mts": tool.replace("n = 2", "n: number = 2"),
        "tool.py": "class Tool:\n    size = 2\nprint(Tool.size)\n",
        "tools.sh": "node tool.mjs && node tool.mts && python3 tool.py",
        "quiet.sh": "sh tools.sh >/dev/null 2>&1",
    }
    config = [
        '[gates.quiet]\nrun = "sh quiet.sh"\n[gates.loud]\nrun = "sh tools.sh"\n',
        control("caught", "tool.mjs", "process.argv[2]", "n > 1", "gate:quiet"),
        control("inconclusive-twice", "tool.mjs", "let n = 2;", "let n = 2; let n;", "gate:quiet"),
        control("inconclusive-await", "tool.mts", "= 2;", "= 2; () => await n;", "gate:quiet"),
        control("inconclusive-loop", "tool.py", "print(Tool.size)", "continue", "gate:quiet"),
        control("inconclusive-name", "tool.py", "Tool.size)", "size)", "gate:quiet"),
        control("inconclusive-attribute", "tool.py", "Tool.size)", "Tool.width)", "gate:loud"),
    ]
    result = controls(project.configure("".join(config)).commit(files), expect=3)
    named_for_outcome(result)
    assert "already been declared" in said(result, "inconclusive-twice")
    assert "not properly in loop" in said(result, "inconclusive-loop")


def test_a_failure_by_chance_or_by_another_file_catches_nothing(project):
    """Chance is played by a test that fails on the edit the first time only."""
    head = 'import fs from "node:fs"; import { test } from "node:test"; import assert from "node:assert";\n'
    once = project.base / "once"
    once.write_text("")
    tests = {
        "a-builds": 'fs.writeFileSync("built", "")',
        "b-leans": 'fs.readFileSync("built")',
        "chance": f'if (/2/.test(fs.readFileSync("cart.mjs")) && fs.existsSync("{once}")) assert(fs.rmSync("{once}"))',
        "reads": 'assert.doesNotMatch(fs.readFileSync("cart.mjs", "utf8"), /setInterval/)',
    }
    files = {f"{name}.test.mjs": f"{head}test('it', async () => {{ {body} }});\n" for name, body in tests.items()}
    config = [
        '[gates.unit]\nrunner = "node"\n[sandbox]\nengine = "none"\n',
        control("inconclusive-unseen", "cart.mjs", "1", "2", "a-builds.test.mjs", expect="accepted"),
        control("inconclusive-leans", "cart.mjs", "1", "2", "b-leans.test.mjs"),
        control("inconclusive-chance", "cart.mjs", "1", "2", "chance.test.mjs"),
        control("caught-as-text", "cart.mjs", "1", "setInterval(job)", "reads.test.mjs"),
    ]
    project.configure("".join(config)).commit(files | {"cart.mjs": "export default 1;", ".gitignore": "built"})
    result = controls(project, "--serial", expect=3)
    named_for_outcome(result)
    assert "not when it was run again" in said(result, "inconclusive-chance")
    assert "apart from the other tests" in said(result, "inconclusive-leans")


SET_UPS = {
    "vitest": """
        import { test as plain } from "vitest";
        import { open, use } from "./db.mjs";
        const prepare = async ({}, give) => give(open());
        const test = plain.extend({ db: prepare, other: async ({}, give) => give(open()) });
        test("named", ({ db }) => use(db));
        test("inline", ({ other }) => use(other));
        """,
    "deno": """
        import { open, use } from "./db.mjs";
        Deno.test.beforeEach(() => open());
        Deno.test("named", () => use());
        """,
}


@pytest.mark.parametrize("runner", SET_UPS)
def test_a_fixture_or_a_hook_that_fails_catches_nothing(project, runner):
    if runner == "vitest":
        project.use("vitest4").write({"package.json": "{}"})
    config = [
        f'[gates.unit]\nrunner = "{runner}"\n',
        control("inconclusive", "db.mjs", "return 1", "throw new Error('no')", "db.test.mjs"),
        control("caught", "db.mjs", "return 2", "throw new Error('no')", "db.test.mjs::named"),
    ]
    module = "export function open() { return 1; }\nexport function use() { return 2; }\n"
    project.configure("".join(config)).commit({"db.mjs": module, "db.test.mjs": dedent(SET_UPS[runner])})
    named_for_outcome(controls(project, expect=3))


def test_a_json_file_that_holds_just_false_still_parses():
    assert not stops_parsing("flag.json", b"true", b"false")
    assert stops_parsing("flag.json", b"false", b"fals")
