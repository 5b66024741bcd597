"""`weakened`, with real runners."""

import sys

HEAD = 'import test from "node:test";\n'
CASE = 'test("{}", () => {{}});\n'
CONFIG = '[gates.unit]\nrunner = "node"\n[gates.lint]\nrun = "true"\n'
FILES = {f"{name}.test.mjs": HEAD + CASE.format(name) * 2 for name in "abcd"} | {"lib.mjs": "\n", "README.md": "\n"}


def said(result):
    return [f"{loss['kind']} {loss['key'] or loss['path']}" for loss in result.json["weakened"]]


def test_what_a_change_takes_away_stands_beside_its_verdict(project):
    project.write(FILES).configure(CONFIG).commit()
    assert said(project.check()) == []
    skipping = FILES["b.test.mjs"].replace("test(", "test.skip(", 1)
    project.write({"a.test.mjs": None, "b.test.mjs": skipping, "c.test.mjs": HEAD + CASE.format("c")})
    project.write({"d.test.mjs": None, "moved/e.test.mjs": FILES["d.test.mjs"], "lib.mjs": None})
    project.configure(CONFIG + 'stage = "manual"\n')
    by_text = ["later gates.lint.stage", "removed a.test.mjs", "skipped b.test.mjs"]
    assert said(project.plan()) == by_text
    for _ in ("run", "reused"):
        assert sorted(said(project.check())) == sorted([*by_text, "removed c.test.mjs"])
    verdict, *lines = project.truegreen("show").out.splitlines()
    assert verdict.startswith("PASS") and "| weakened: 4 |" in verdict
    assert "weakened: b.test.mjs skips 1 case more than it did" in lines
    assert "weakened: a.test.mjs is removed" in project.truegreen("show", "--format", "sarif").out

    project.commit()
    assert said(project.check()) == []
    elsewhere = {"TRUEGREEN_HOME": str(project.base / "fresh")}
    runs = [project.base / name for name in ("first", "second")]
    for number, run in enumerate(runs, 1):
        project.check("--base", "HEAD^", "--shard", f"{number}/2", "--run-dir", run, **elsewhere)
    assert said(project.truegreen("merge", *runs, "--format", "json")) == by_text


def test_what_the_runner_is_told_to_leave_out(project):
    tests = {f"test_{name}.py": "def test_it():\n    pass\n" for name in "ab"}
    tests["test_c.py"] = "import flag, pytest\n@pytest.mark.skipif(flag.OFF, reason='')\ndef test_it():\n    pass\n"
    project.use("pytest").write(tests | {"flag.py": "OFF = False\n"}).configure('[gates.unit]\nrunner = "pytest"\n')
    project.commit().check()
    assert said(project.write({"flag.py": "OFF = True\n"}).check()) == ["skipped test_c.py"]
    project.write({"flag.py": "OFF = False\n", "conftest.py": 'collect_ignore = ["test_b.py"]\n'})
    assert said(project.check()) == ["narrowed test_b.py"]


def test_with_no_base_and_with_a_broken_one(project):
    project.configure(CONFIG + "no-such-key = 1\n").write(FILES).commit()
    assert said(project.configure(CONFIG).plan()) == ["changed truegreen.toml"]
    project.commit().configure('[gates.lint]\nrun = "false"\n')
    assert said(project.check(expect=1)) == ["removed gates.unit", "changed gates.lint.run"]


def test_a_commit_that_touches_no_config_and_no_test_pays_nothing(project):
    project.write(FILES).configure(CONFIG).commit().check()
    for change, pays in (({"lib.mjs": "// A\n", "README.md": "B\n"}, False), ({"a.test.mjs": None}, True)):
        hook = project.stage(change).run(
            sys.executable, "-X", "importtime", "-m", "truegreen", "hook", "run", "pre-commit"
        )
        assert (hook.code, "weakening.tests" in hook.err, "check.guards" in hook.err) == (0, pays, False)


def test_with_block_a_weakening_fails_until_a_person_allows_it(project):
    config = '[gates.lint]\nrun = "true"\n'
    project.write({"a.py": "", "truegreen.allowed": "a.py: of old\n"}).configure(f'weakening = "block"\n{config}')
    project.commit().check()
    hook = project.stage({"a.py": "f()  # noqa\n"}).truegreen("hook", "run", "pre-commit")
    assert hook.code == 1 and "weakened: a.py:1 gains" in hook.out and "a.py: REASON" in hook.out
    assert said(project.check("--allow-weakening")) == ["exempted a.py"]
    project.write({"truegreen.allowed": "a.py: of old\na.py: REASON\n"}).check(expect=1)

    project.write({"truegreen.allowed": "\ufeffa.py: of old\r\na.py: f comes from C\r\n"}).check()
    assert said(project.configure(config).check(expect=1)) == ["off weakening", "exempted a.py"]

    project.configure(f'weakening = "block"\n{config}').commit().commit({"b.py": "g()  # noqa\n"})
    assert said(project.clone("ci").check(expect=1)) == ["exempted b.py"]
