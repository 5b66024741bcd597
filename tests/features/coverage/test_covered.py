"""`change.covered` in a check."""

import pytest

from scripts.toolchain import toolchain

CONFIG = '[gates.unit]\nrunner = "%s"\n[change]\ncovered = %s\n'
HEADER = 'import test from "node:test";\nimport * as a from "./a.js";\n'
SOURCE = "export function one(n) {\n  return n;\n}\n"
LONGER = """\
    export function one(n) {
      String(n);
      if (n > 9) {
        // A comment.
        console.log(
          n,
        );
      }
      return n;
    }
"""


def green(project, percent=100):
    tests = {f"t{number}.test.js": f'{HEADER}test("it", () => void a.one({number}));\n' for number in range(3)}
    project.configure(CONFIG % ("node", percent)).commit({"package.json": '{"type": "module"}', "a.js": SOURCE} | tests)
    project.check()
    return project


def lacking(result):
    return [found["message"] for found in result.json["diagnostics"]]


def counted_again(result):
    return (result.run_dir / "logs/covered").exists()


def test_lines_that_no_test_runs_fail_the_check_until_one_does(project):
    result = green(project).write({"a.js": LONGER}).check(expect=1)
    assert lacking(result) == [
        "no test runs the changed lines 5-6",
        "tests run 2 of 4 changed lines, and 100% must be run",
    ]
    # The tests' passes are reused now, and a commit that skipped the hook is no base.
    assert lacking(project.commit().check(expect=1)) == lacking(result)
    project.write({"big.test.js": f'{HEADER}test("it", () => void a.one(10));\n'})
    assert counted_again(project.check())
    assert not counted_again(project.stage().check("--staged"))
    assert not counted_again(project.commit().write({"a.js": f"{LONGER}    // A comment.\n", "README.md": "A"}).check())


def test_the_first_shard_answers_for_it_against_a_named_base(project):
    clone = green(project, percent=50).commit({"a.js": LONGER}).clone("ci")
    assert counted_again(clone.check("--base", "HEAD~", "--shard", "1/3"))
    assert not counted_again(clone.check("--base", "HEAD~", "--shard", "2/3"))
    clone.configure(CONFIG % ("node", 50.1)).check("--base", "HEAD~", "--shard", "1/3", expect=1)


@pytest.mark.parametrize(("call", "status"), [("1", 1), ("10", 0)])
def test_python(project, call, status):
    project.env["VIRTUAL_ENV"] = str(toolchain().pytest_venv)
    test = f"from a import one\ndef test_it():\n    one({call})\n"
    project.configure(CONFIG % ("pytest", 100)).commit({"a.py": "def one(n):\n    return n\n", "test_a.py": test})
    project.write({"a.py": "def one(n):\n    if n > 9:\n        n = 9\n    return n\n"})
    assert ("no test runs the changed line 3" in lacking(project.check(expect=status))) == bool(status)
