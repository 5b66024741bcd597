"""Which cases of a pytest file run after an edit, and that those which are left out hide no failure."""

from tests.plan.reuse.projects import replace

RUNNER = "pytest"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "pytest"\nset_env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1" }\n',
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "app.py": """
        FLAGS = []
        def one(): return 1
        def two(): return 2
        def three(): return 3
        def four(): return 4
        def five(): return 5
        def six(): return 6
    """,
    "lazy.py": "import app\nVALUE = app.five()\n",
    "test_a.py": """
        import app, pytest
        SEEN = []
        @pytest.fixture(scope="module")
        def wide(): return app.four()
        def test_one(): assert app.one()
        def test_two(): assert app.two() == 2
        def test_puts(): SEEN.append(app.three())
        def test_takes(): assert SEEN.pop() == 3
        def test_sets_up(wide): pass
        def test_uses(wide): assert wide == 4
        def test_loads(): import lazy
        @pytest.mark.skip
        def test_skipped(): assert False
    """,
    "test_b.py": """
        import app
        def test_tidy(): assert not app.FLAGS
        def test_leans():
            import lazy
            assert lazy.VALUE == 5
        def test_six(): assert app.six() == 6
    """,
}


def cases(result):
    return {test["file"]: (test["cases"]["run"], test["cases"]["reused"]) for test in result.gate()["tests"]}


def test_a_call_whose_result_is_kept_counts_for_those_who_get_it(warm):
    def after(old):
        planned = cases(replace(warm, "app.py", old, "return -1").plan())
        replace(warm, "app.py", "return -1", old)
        return [reused for _, reused in planned.values()]

    assert after("return 3") == [6, 3]  # The run must then show the same imprint.
    assert after("return 4") == [0, 3]
    assert after("return 5") == [0, 0]


def test_a_case_whose_mark_is_gone_runs(warm):
    assert cases(replace(warm, "test_a.py", "@pytest.mark.skip\n", "").plan())["test_a.py"] == (3, 5)


# From here on, the tests add to the project's ledger.


def test_only_the_cases_that_ran_a_function_run_and_the_rest_keep_their_records(warm):
    replace(warm, "app.py", "def one(): return 1", "def new(): pass\ndef one(): return 11")
    replace(warm, "test_b.py", "def test_tidy", "def test_new(): assert app.one()\ndef test_tidy")
    # Two cases of the first file leave state, though it is gone by the file's end.
    assert cases(warm.check()) == {"test_a.py": (3, 5), "test_b.py": (1, 3)}
    assert cases(replace(warm, "app.py", "return 6", "return 0").plan()) == {"test_a.py": (0, 8), "test_b.py": (1, 3)}


def test_a_case_that_now_leaks_brings_in_the_later_ones(warm):
    failed = replace(warm, "app.py", "return 2", "FLAGS.append(1); return 2").check(expect=1)
    assert [failure["title"] for failure in failed.gate()["tests"][1]["failures"]] == ["test_tidy"]
