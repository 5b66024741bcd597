"""A source stays a source when a runner lists it, and whatever it is called."""

from tests.features.controls.declaring import controls
from truegreen.syntax.languages import language_of

GATE = """
[gates.unit]
runner = "{}"
[coverage]
sources = ["shop/**"]
branches = 100
[change]
min_caught = 100
"""
FEE = """\
export const fee = (n) => {};
if (import.meta.vitest) {{
  const {{ it, expect }} = import.meta.vitest;
  {}
}}
"""
OLD_CASE = 'it("is five", () => expect(fee(1)).toBe(5));'


def faults(result):
    return {(fault["path"], fault["line"], fault["outcome"]) for fault in result.json["change"]["faults"]}


def coverage(project):
    result = project.truegreen("coverage", "--format", "json")
    assert result.code == 1, result.text
    return result.json, {file["path"]: file for file in result.json["files"]}


def test_modules_that_pytest_lists_for_their_doctests(project):
    project.use("pytest").configure(GATE.format("pytest"))
    files = {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
        "shop/__init__.py": "from shop.fixtures import football\n",
        "shop/fixtures/__init__.py": "",
        "shop/fixtures/football.py": "",
        "shop/tests/helper.py": "",
        "shop/tests/test_shop.py": "import shop\ndef test_loads():\n    assert shop\n",
    }
    project.commit(files).write(
        {
            "shop/fee.py": 'def fee():\n    """\n    >>> fee()\n    5\n    """\n    return 5\n',
            "shop/fixtures/football.py": "def teams(league):\n    for team in league:\n        return team\n",
            "shop/tests/helper.py": "def help():\n    return 1\n",
        }
    )
    found = faults(controls(project, "--change", expect=1))
    assert found == {("shop/fee.py", 6, "caught"), ("shop/fixtures/football.py", 3, "survived")}
    record, counted = coverage(project)
    assert counted["shop/fixtures/football.py"]["branches"] == {"proven": 0, "unprovable": 0, "total": 2}
    assert record["not_counted"] == ["shop/tests/helper.py", "shop/tests/test_shop.py"]


def test_a_source_with_vitests_tests_inside(project):
    project.use("vitest4").configure(GATE.format("vitest"))
    files = {
        "package.json": '{"type": "module"}',
        "vitest.config.js": 'export default { test: { includeSource: ["shop/*.js"] } };',
        "shop/fee.js": FEE.format("5", OLD_CASE),
    }
    idle = 'it("is idle", () => expect(fee(2) ? fee(2) : 0).toBe(5));'
    project.commit(files).write({"shop/fee.js": FEE.format("(n ? 5 : 0)", f"{OLD_CASE}\n  {idle}")})
    result = controls(project, "--change", expect=0)
    assert faults(result) == {("shop/fee.js", 1, "caught")}
    assert [(one["title"], one["status"]) for one in result.json["change"]["on_base"]] == [("is idle", "pass")]
    _, counted = coverage(project)
    assert counted["shop/fee.js"]["branches"] == {"proven": 1, "unprovable": 0, "total": 2}
    assert counted["shop/fee.js"]["functions"]["total"] == 1


def test_what_only_looks_like_a_test_block_is_code():
    python = b"def test_connection(db):\n    return db.ping()\n@mark\ndef test_it():\n    assert 1\n"
    assert language_of("a.py").inline_test_lines(python) == {3, 4, 5}
    script = b"test(value);\nrun(); it('a', f);\nif (import.meta.vitest) {} else run();\nDeno.test('b', f);\n"
    assert language_of("a.ts").inline_test_lines(script) == {4}
