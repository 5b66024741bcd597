"""Whole checks of a mocha project, whose probe has to pass its self-test first."""

LIBRARY = """
exports.limits = { most: 2 };
exports.add = function (a, b) { return a + b; };
exports.double = function (a) { return a * exports.limits.most; };
"""
HEAD = 'const assert = require("assert");\nconst lib = require("../lib.js");\n'


def suite(*bodies, top=""):
    cases = "".join(f'  it("case {number}", () => {{ {body} }});\n' for number, body in enumerate(bodies))
    return f'{HEAD}{top}\ndescribe("suite", () => {{\n{cases}}});\n'


ADDS = "assert.equal(lib.add(1, 2), 3)"
FILES = {
    "package.json": '{"scripts": {"test": "mocha"}}',
    "lib.js": LIBRARY,
    "test/a.js": suite(""),
    "test/b.js": suite(ADDS),
    "test/c.js": suite("assert.equal(lib.double(2), 4)"),
}


def test_a_file_is_left_out_unless_an_edit_or_another_file_reaches_it(project):
    project.use("mocha12")
    project.commit(FILES)
    assert "probe-blind" not in project.check().ids

    project.stage({"lib.js": LIBRARY.replace("a + b", "b + a")})
    assert project.check().files() == {"test/b.js"}
    project.commit().stage({"test/b.js": suite(ADDS, ADDS)})
    assert project.plan().files() == {"test/b.js"}

    project.stage({"test/b.js": suite(ADDS, "lib.limits.most = 3")})
    assert "test/c.js" in project.check(expect=1).files()
