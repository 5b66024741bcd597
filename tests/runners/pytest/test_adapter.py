import pytest

from scripts.toolchain import toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import AWKWARD_NAMES, Example, project
from truegreen.runners.protocol import NoListing

HEAD = "import os, sys, unittest, pytest\n"
GOOD = HEAD + "def test_good(): pass\n"
EXAMPLES = {
    "a_wrong": Example("\ndef test_a(): assert [1] == [2]", "fail", "assert [1] == [2]"),
    "good": Example(GOOD + "def test_b(): pytest.skip()\ndef test_c(): pytest.xfail()", "pass", "", (1, 2)),
    "skipped": Example(GOOD + "pytest.importorskip('not_installed')", "pass", "", (0, 1)),
    "deselected": Example("def test_slow(): assert False", "pass", "", (0, 1)),
    "exit": Example(HEAD + "def test_a(): sys.exit(0)", "fail", "SystemExit"),
    "set_up": Example(GOOD + "def setup_module(): raise OSError('hook')", "fail", "hook"),
    "tear_down": Example(GOOD + "def teardown_function(): raise OSError('hook')", "fail", "hook"),
    "syntax": Example("def (", "fail", "SyntaxError"),
    "missing_import": Example("import gone", "fail", "No module named 'gone'"),
    "strict_xfail": Example(HEAD + "@pytest.mark.xfail(strict=True)\ndef test_a(): pass", "fail", "XPASS"),
    "subtest": Example(
        HEAD + "class T(unittest.TestCase):\n def test_a(self):\n  with self.subTest(): self.fail('sub')",
        "fail",
        "sub",
    ),
    "empty": Example("", "incomplete", 'tests = ["!test_empty.py"]'),
    "z_last": Example(HEAD + "@pytest.mark.parametrize('n', range(3))\ndef test_a(n): pass", "pass", "", (3, 0)),
}
NO_EXTRAS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def gate(*args, **settings):
    return runner_gate("pytest", args=args, **settings)


@pytest.fixture
def current():
    return toolchain().pytest_venv / "bin"


@pytest.fixture(params=["pytest_venv", "oldest_python_venv"])
def tools(request):
    return getattr(toolchain(), request.param) / "bin"


@pytest.mark.parametrize(
    ("venv", "args"), [("pytest_venv", ()), ("pytest_venv", ("-n", "2")), ("oldest_python_venv", ())]
)
def test_each_example_gets_its_verdict_under_a_lax_config(tmp_path, venv, args, subtests):
    files = {f"test_{name}.py": example.source for name, example in EXAMPLES.items()}
    ini = {"pytest.ini": "[pytest]\naddopts = -x --stepwise -k 'not slow'\nfilterwarnings = error"}
    if args:  # Workers end in any order, and a teardown that fails last of all is laid to the whole run.
        del files["test_tear_down.py"]
    run = project(tmp_path, gate(*args), files | ini, getattr(toolchain(), venv) / "bin").execute()
    for file in files:
        with subtests.test(file):
            EXAMPLES[file[5:-3]].check(run, file)
    [failure] = run.results["test_a_wrong.py"].failures
    assert (failure.title, failure.line) == ("test_a", 2)
    assert run.exit.code == 1
    assert "short test summary" in run.log


def test_runs_the_cases_of_exactly_the_named_files_in_pytests_order(tmp_path, tools):
    wanted = [f"{name}_test.py" for name in (*AWKWARD_NAMES, "new\nline", "x::y", "a")]
    files = dict.fromkeys(wanted, GOOD) | dict.fromkeys(("aa_test.py", "star_test.py"), "def test_a(): raise OSError")
    run = project(tmp_path, gate(), files, tools).execute(*wanted)
    assert list(run.statuses.items()) == [(file, "pass") for file in sorted(wanted)]
    assert run.exit.clean


@pytest.mark.parametrize(
    "source",
    ["def test_b(): os._exit(0)", "def test_b(): pytest.exit('bye', 0)", "os._exit(0)", "sys.exit(0)"],
)
def test_a_file_that_ends_pytest_leaves_no_pass(tmp_path, tools, source):
    files = {"test_a.py": GOOD + source, "test_b.py": GOOD}
    run = project(tmp_path, gate(set_env=NO_EXTRAS), files, tools).execute(*files)
    assert run.statuses["test_a.py"] != "pass"


def test_a_worker_that_dies_fails_its_file(tmp_path, current):
    files = {"test_a.py": GOOD + "def test_b(): os._exit(0)"}
    assert project(tmp_path, gate("-n", "1"), files, current).execute(*files).statuses == {"test_a.py": "fail"}


def test_a_shared_fixture_that_fails_at_the_end_leaves_its_user_no_pass(tmp_path, tools):
    conftest = HEAD + "@pytest.fixture(scope='session')\ndef db():\n yield\n raise OSError('leak')"
    files = {"test_a.py": "def test_a(db): pass", "test_b.py": GOOD}
    run = project(tmp_path, gate(), files | {"conftest.py": conftest}, tools).execute(*files)
    assert run.statuses == {"test_a.py": "incomplete", "test_b.py": "fail"}


def test_an_exception_that_ends_a_thread_fails_its_file(tmp_path, tools):
    source = "from threading import Thread\ndef test_a(): t = Thread(target=lambda: 1 / 0); t.start(); t.join()"
    run = project(tmp_path, gate(), {"test_a.py": source}, tools).execute("test_a.py")
    Example(source, "fail", "ZeroDivisionError").check(run, "test_a.py")
    assert not run.exit.clean


def test_a_pass_after_a_retry_is_flaky(tmp_path, current):
    flaky = "runs = []\ndef test_a():\n runs.append(1)\n assert len(runs) > 1\n"
    files = {"test_a.py": flaky, "test_b.py": flaky + "def test_b(): assert False", "test_c.py": GOOD}
    run = project(tmp_path, gate("--reruns=1"), files, current).execute(*files)
    seen = [(result.status, result.passed, result.flaky) for result in run.results.values()]
    assert seen == [("pass", 1, True), ("fail", 1, True), ("pass", 1, False)]


def test_thresholds_bind_only_a_whole_run(tmp_path, current):
    files = {"test_a.py": GOOD, "lib/a.py": "x = 1", ".coveragerc": "[report]\nfail_under = 100"}
    job = project(tmp_path, gate("--cov=lib"), files, current)
    assert job.listing().has_threshold
    assert not project(tmp_path, gate("--cov=lib", "--cov-fail-under=0"), files, current).listing().has_threshold
    assert job.execute("test_a.py").exit.clean
    assert job.execute().statuses == {"test_a.py": "incomplete"}


def test_a_run_of_deselected_files_is_clean_and_one_that_only_sets_up_is_not(tmp_path, current):
    assert project(tmp_path, gate("-k", "other"), {"test_a.py": GOOD}, current).execute("test_a.py").exit.clean
    run = project(tmp_path, gate("--setup-only"), {"test_a.py": GOOD}, current).execute("test_a.py")
    assert run.statuses == {"test_a.py": "incomplete"}


def test_listing_imports_no_test_and_describes_the_project(tmp_path, tools):
    files = {
        "app/pytest.ini": "[pytest]\npythonpath = src\ntestpaths = tests\naddopts = -p plugin",
        "app/plugin.py": "",
        "app/src/lib.py": "",
        "app/test_elsewhere.py": "",
        "app/tests/conftest.py": "collect_ignore = ['test_ignored.py']",
        "app/tests/test_ignored.py": "",
        "app/tests/test_a.py": "raise OSError",
        "app/tests/deep/__init__.py": "",
        "app/tests/deep/conftest.py": "def pytest_collection_modifyitems(): pass",
        "app/tests/deep/test_b.py": "",
        "app/tests/fixtures_only/conftest.py": "",
    }
    suite = project(tmp_path, gate(dir="app"), files, tools).listing()
    [found] = suite.projects
    assert (found.root, found.opaque, suite.by_content) == ("app", None, True)
    assert sorted(found.tests) == ["app/tests/deep/test_b.py", "app/tests/test_a.py"]
    assert set(found.setup) == {"app/plugin.py"}
    assert set(found.resolution.search) == {"app", "app/src", "app/tests", "app/tests/fixtures_only"}
    assert set(suite.configs) == {"app/pytest.ini", "app/tests/conftest.py", "app/tests/deep/conftest.py"}


def test_a_file_without_tests_passes_only_if_it_serves_another(tmp_path, tools):
    files = {
        "test_lib.py": "def run(): pass",
        "test_rows.py": "ROWS = []",
        "test_base.py": "class Base: pass",
        "test_renamed.py": "import os\ndef tset_a(): assert False",
        "test_hidden.py": "class TestA:\n def __init__(self): pass\n def test_a(self): assert False",
        "conftest.py": "from test_base import Base",
        "test_a.py": "import test_rows, test_hidden\nfrom test_lib import run\n" + GOOD,
    }
    statuses = project(tmp_path, gate(), files, tools).execute().statuses
    assert {file for file in statuses if statuses[file] != "pass"} == {"test_renamed.py", "test_hidden.py"}
    assert len(statuses) == 6


def test_doctests_are_not_opaque_and_a_source_without_one_is_a_helper(tmp_path, tools):
    files = {"plain.py": "", "wrong.py": '"""\n>>> 1\n2\n"""', "test_a.py": '""">>> 1\n1"""\n' + GOOD}
    job = project(tmp_path, gate("--doctest-modules"), files | {"test_empty.py": ""}, tools)
    assert job.listing().projects[0].opaque is None
    run = job.execute()
    assert run.statuses == {
        "plain.py": "pass",
        "wrong.py": "fail",
        "test_a.py": "pass",
        "test_empty.py": "incomplete",
    }
    assert run.results["test_a.py"].passed == 2


def test_a_broken_conftest_gives_no_listing(tmp_path, current):
    with pytest.raises(NoListing):
        project(tmp_path, gate(), {"a/conftest.py": "raise OSError", "a/test_a.py": GOOD}, current).listing()
