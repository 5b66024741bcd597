"""Later cases depend on what an earlier one left, and on its code only where that cannot be read."""

from tests.plan.reuse.projects import replace

RUNNER = "pytest"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "pytest"\nset_env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1" }\n',
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "app.py": """
        SETTINGS = {}
        LIMITS = [1]
        def greet(): return "hello"
        def level(): return 1
        def stamp(): return "now"
        def note(): return "kept"
        def start(): SETTINGS["level"] = level()
        def lend(): SETTINGS["limits"] = LIMITS
        def fail():
            raise ValueError("no")  # why
        def calm(): return 0
    """,
    "test_a.py": """
        import time, traceback, app
        def test_starts():
            app.start()
            app.lend()
            assert app.greet()
        def test_stamps(): app.SETTINGS[app.stamp()] = time.time_ns()
        def test_logs():
            try: app.fail()
            except ValueError: assert "# why" in traceback.format_exc()
    """,
    "test_b.py": """
        import app
        def test_level(): assert app.SETTINGS.get("level") == 1
        def test_limits(): assert app.SETTINGS["limits"] == [1]
        def test_calm(): assert app.calm() == 0
    """,
    "test_c.py": """
        import app
        def test_writes(tmp_path):
            app.SETTINGS["file"] = tmp_path / "note"
            app.SETTINGS["file"].write_text(app.note())
        def test_reads(): assert app.SETTINGS["file"].read_text() == "kept"
    """,
}


def left_out(result):
    """For each file that runs, how many of its cases are left out."""
    tests = result.gate()["tests"]
    return {test["file"][5]: test["cases"]["reused"] for test in tests if test["action"] == "run"}


def failures(result):
    return [failure["title"] for test in result.gate()["tests"] for failure in test["failures"]]


def test_a_declaration_that_was_handed_on_counts_for_the_later_cases(warm):
    assert left_out(replace(warm, "app.py", "[1]", "[2]").plan())["b"] == 0


def test_a_path_does_not_stand_for_what_its_file_holds(warm):
    assert left_out(replace(warm, "app.py", '"kept"', '"lost"').plan())["c"] == 0


def test_a_traceback_shows_only_the_functions_in_it(warm):
    assert left_out(replace(warm, "app.py", "# why", "# because").plan()) == {"a": 0}
    replace(warm, "app.py", "# because", "# why")
    assert left_out(replace(warm, "app.py", "return 0", "return 0 * 1").plan()) == {"a": 1, "b": 2}


# From here on, the tests add to the project's ledger.


def test_the_later_cases_are_left_out_if_the_same_is_left_but_for_chance(warm):
    assert left_out(replace(warm, "app.py", '"hello"', '"hi"').check()) == {"a": 1}
    assert left_out(replace(warm, "app.py", '"hi"', '"hey"').check()) == {"a": 1}


def test_they_run_if_something_else_is_left(warm):
    assert failures(replace(warm, "app.py", "return 1", "return 2").check(expect=1)) == ["test_level"]
    assert failures(warm.check(expect=1)) == ["test_level"]
    replace(warm, "app.py", "return 2", "return 1 * 1").check()


def test_they_run_if_nothing_is_left_any_more(warm):
    replace(warm, "app.py", 'SETTINGS["level"] = level()', "pass")
    assert failures(warm.check(expect=1)) == ["test_level"]
