"""CommonJS through babel, and jest's mocks by convention."""

import pytest

from tests.plan.reuse.projects import causes, replace

RUNNER = "jest30"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "jest"\n',
    "package.json": '{"devDependencies": {"jest": "*"}}',
    "math.js": """
        const STEP = 1;
        function next(a) { return a + STEP }
        function idle() { return 0 }
        module.exports = { next, idle };
    """,
    "next.test.js": 'const math = require("./math");\ntest("it", () => expect(math.next(1)).toBe(2));\n',
    "other.test.js": 'test("it", () => expect(require("ms")("1s")).toBe(1000));\n',
}


@pytest.mark.parametrize(("old", "new"), [("a + STEP", "a - STEP"), ("STEP = 1", "STEP = 2"), ("{ next, idle }", "{}")])
def test_an_edit_that_breaks_a_test(warm, old, new):
    found = causes(replace(warm, "math.js", old, new).plan())
    assert found.keys() == {"next"}


def test_an_edit_to_a_function_that_never_ran_needs_only_a_witness(warm):
    assert causes(replace(warm, "math.js", "return 0", "return 1").plan()) == {"math.js": "witness"}


def test_a_new_manual_mock_replaces_a_package_unasked(warm):
    assert "other" in causes(warm.write({"__mocks__/ms.js": "module.exports = () => 0;"}).plan())


def test_a_file_that_is_gone_though_it_was_only_resolved(project):
    files = {name: FILES[name] for name in ("truegreen.toml", "package.json", "math.js", "next.test.js")}
    files["mocking.test.js"] = 'jest.mock("./math", () => 1);\ntest("it", () => void require("./math"));\n'
    project.use(RUNNER).commit(files | {"other.test.js": 'test("it", () => {});'}).check()
    project.git("rm", "-q", "math.js", "next.test.js")
    assert causes(project.check(expect=1))["mocking"] == "probed"


def test_a_failing_teardown_is_not_hidden_by_a_failing_file_that_is_then_deleted(project):
    manifest = '{"devDependencies": {"jest": "*"}, "jest": {"globalTeardown": "./down.js", "transform": {}}}'
    files = {"truegreen.toml": FILES["truegreen.toml"], "package.json": manifest, "down.js": "module.exports = () => 0"}
    project.use(RUNNER).commit(files | dict.fromkeys(("a.test.js", "z.test.js"), 'test("it", () => {});')).check()
    project.write({"down.js": "module.exports = () => null.x", "z.test.js": "null.x"}).check("--keep-going", expect=1)
    project.git("rm", "-qf", "z.test.js")
    assert project.plan().files() == {"a.test.js"}
