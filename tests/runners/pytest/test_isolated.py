"""With `isolate`, each file's verdict and record are those of `pytest FILE`."""

import pytest

from scripts.toolchain import toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import Example, project

FILES = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "lib.py": "import functools\nSEEN = []\n@functools.cache\ndef cached(): return inner()\ndef inner(): return 1\n",
    "other.py": "",
    "late.txt": "",
    "conftest.py": """
import pytest
@pytest.fixture(scope="session")
def wide():
    yield
    open("late.txt").close()
@pytest.fixture(scope="session")
def breaks():
    yield
    raise ValueError("torn")
""",
    "broken/conftest.py": "raise ImportError('no such thing')",
}
CACHED = "import lib\ndef test_it():\n    lib.SEEN.append(lib.cached())\n    assert lib.SEEN == [1]\n"
EXAMPLES = {
    "test_a.py": Example("import os\ndef test_it(): os.system('true')", "pass", counts=(1, 0)),
    "test_b.py": Example(CACHED, "pass"),
    "test_c.py": Example(CACHED, "pass"),
    "test_d.py": Example("import other\ndef test_it(wide): pass", "pass"),
    "test_fails.py": Example("def test_it(): assert 1 == 2", "fail", "assert 1 == 2"),
    "test_teardown.py": Example("def test_it(breaks): pass", "fail", "torn"),
    "test_unloadable.py": Example("import missing", "fail", "missing"),
    "test_leaves.py": Example("import os\ndef test_it(): os._exit(0)", "incomplete", "before this file was over"),
    "test_dies.py": Example("import os\ndef test_it(): os.kill(os.getpid(), 9)", "fail", "signal 9"),
    "test_late.py": Example("import atexit, os\natexit.register(os._exit, 3)\ndef test_it(): pass", "fail", "status 3"),
    "test_empty.py": Example("", "incomplete", "no tests"),
    "test_skipped.py": Example("import pytest\npytest.skip(allow_module_level=True)", "pass", counts=(0, 1)),
    "package/test_inner.py": Example("def test_it(): pass", "pass", counts=(1, 0)),
}


@pytest.mark.parametrize(
    ("venv", "args"),
    [("oldest_python_venv", ()), ("new_python_venv", ("-p", "xdist", "-n2", "-p", "pytest_cov", "--cov=."))],
)
def test_files_are_judged_and_recorded_apart(tmp_path, subtests, venv, args):
    gate = runner_gate("pytest", isolate=True, args=args, set_env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    tests = {file: example.source for file, example in EXAMPLES.items()}
    job = project(tmp_path, gate, FILES | tests | {"package/__init__.py": ""}, getattr(toolchain(), venv) / "bin")
    run = job.execute(*EXAMPLES)
    for file, example in EXAMPLES.items():
        with subtests.test(file):
            example.check(run, file)
    assert not run.exit.clean
    assert len(run.reports) == len(EXAMPLES)
    assert "runs true" in run.usage("test_a.py").opaque
    b, c, d = (run.usage(f"test_{name}.py") for name in "bcd")
    assert (b.opaque, c.opaque, d.opaque) == (None, None, None)
    # Both functions ran, and `functools.cache` took the description of the first.
    assert b.modules["lib.py"] == c.modules["lib.py"] == ((0, 1, 2) if args else None)
    assert (set(c.modules), set(d.modules)) == (
        {"conftest.py", "lib.py", "test_c.py"},
        {"conftest.py", "other.py", "test_d.py"},
    )
    assert ("late.txt" in d.read, "late.txt" in c.read) == (True, False)


def test_a_coverage_threshold_is_not_dropped_in_silence(tmp_path):
    files = {"test_a.py": "def test_it(): pass", ".coveragerc": "[report]\nfail_under = 1"}
    job = project(
        tmp_path, runner_gate("pytest", isolate=True, args=("--cov=.",)), files, toolchain().pytest_venv / "bin"
    )
    assert "threshold cannot apply" in job.execute().text("test_a.py")
    job.gate = runner_gate("pytest", isolate=True, args=("--cov=.", "--no-cov"))
    assert job.execute().statuses == {"test_a.py": "pass"}
