"""Small projects, and ways to ask what an edit to one runs."""

NODE = {"truegreen.toml": '[gates.unit]\nrunner = "node"\n', "package.json": '{"type": "module"}'}


def node_test(imports="", body=""):
    head = 'import test from "node:test";\nimport assert from "node:assert";'
    return f'{head}\n{imports}\ntest("it", async () => {{ {body} }});\n'


MATH = """
    export function add(a, b) { return a + b; }
    export function sub(a, b) { return a - b; }
    export function idle() { return 0; }
"""
SMALL = NODE | {
    "README.md": "Title\n",
    "math.js": MATH,
    "add.test.js": node_test('import { add } from "./math.js";', "assert.equal(add(1, 1), 2);"),
    "sub.test.js": node_test('import { sub } from "./math.js";', "assert.equal(sub(1, 1), 0);"),
}
BOTH = {"add.test.js", "sub.test.js"}


def replace(project, path, old, new):
    text = (project.root / path).read_text()
    assert old in text
    (project.root / path).write_text(text.replace(old, new, 1))
    return project


def causes(result, gate=None):
    """The kind of reason for each test that runs, by the start of its name. A witness is named by its module."""
    reasons = {file: result.reason(file, gate) for file in result.files(gate=gate)}
    return {
        reason["path"] if reason["kind"] == "witness" else file.rpartition("/")[2].partition(".")[0]: reason["kind"]
        for file, reason in reasons.items()
    }
