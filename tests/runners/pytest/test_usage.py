import json
import sqlite3
from textwrap import dedent, indent

import pytest

from scripts.toolchain import newest_python_venv, pyfakefs_venv, toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import project
from tests.runners.sights import Sight, check_all

LIBRARY = """\
import functools

def a(): return "alpha"

@(
    functools.cache
)
def b(): return "beta", open("data/b.txt").close()

class C:
    def c(self): return "gamma"
    async def d(self): return "delta"
"""
FILES = {
    "pytest.ini": "[pytest]\nfilterwarnings = error",
    "lib.py": LIBRARY,
    "child.py": "import lib; lib.C().c(); open('data/c.txt').close()",
    "child.cjs": 'require("fs").readFileSync("data/d.txt")',
    "shown.py": "def f(): pass",
    "warns.py": "import warnings\ndef f(): warnings.warn('alpha')\ndef g(): 'beta'",
    **{f"data/{name}.txt": name for name in ("a", "b", "c", "d", "e", "unused")},
    "deep/er/e.txt": "",
    ".git/HEAD": "",
    "../checkout/stray.py": "",
}
HEAD = "import os, sys, subprocess, pytest\nfrom pathlib import Path\n"
NO_EXTRAS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def write(tmp_path, sights, venv, *args, more=None):
    bodies = {file: indent(dedent(sight.code), "    ") for file, sight in sights.items()}
    tests = {file: f"{HEAD}def test_it(monkeypatch):\n{body}" for file, body in bodies.items()}
    gate = runner_gate("pytest", args=args, set_env=NO_EXTRAS)
    return project(tmp_path, gate, FILES | tests | (more or {}), venv / "bin")


@pytest.fixture(params=["oldest", "newest"])
def venv(request):
    return toolchain().oldest_python_venv if request.param == "oldest" else newest_python_venv()


def test_each_use_is_seen(tmp_path, subtests, venv):
    sights = {
        "tests/test_0_first.py": Sight(
            "import lib; lib.b()",
            read="data/b.txt pytest.ini",
            probed="tests/conftest.py tests/__init__.py tests/lib.py",
            ran={"lib.py": "beta"},
            unused="data/a.txt child.py tests tests/test_2_files.py tests/test_1_memo.py",
        ),
        "tests/test_1_memo.py": Sight("import lib; lib.b(); lib.a()", "data/b.txt", ran={"lib.py": "alpha beta"}),
        "tests/test_2_files.py": Sight(
            """
            import inspect, shown
            inspect.getsource(shown); Path("link").read_text(); list(os.walk("deep")); Path("data/e.txt").stat()
            assert not Path("gone").exists() and not os.access("lost", os.R_OK) and os.path.isfile("data/unused.txt")
            with pytest.raises(ImportError): import optional
            """,
            read="shown.py link data/a.txt data/e.txt",
            listed="deep deep/er",
            probed="gone lost optional.py data/unused.txt",
            unused="data/unused.txt tests/test_1_memo.py",
        ),
        "tests/test_3_sibling.py": Sight("import test_1_memo", ran={"tests/test_1_memo.py": ""}),
        "tests/test_4_warning.py": Sight(
            "import warns, warnings; warnings.simplefilter('always'); warns.f()", ran={"warns.py": "alpha"}
        ),
        "tests/test_5_children.py": Sight(
            """
            subprocess.run([sys.executable, "child.py"], env={}, check=True)
            subprocess.run("node child.cjs", shell=True, check=True)
            """,
            read="data/c.txt data/d.txt",
            ran={"lib.py": "beta gamma", "child.py": ""},
        ),
        "tests/test_6_pools.py": Sight(
            """
            import multiprocessing
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(Path("deep/er/e.txt").read_text)
            """,
            read="deep/er/e.txt",
        ),
        "tests/test_7_unaltered.py": Sight(
            """
            import pickle
            assert pickle.loads(pickle.dumps(os.stat)) is os.stat in os.supports_dir_fd and os.stat.__name__ == "stat"
            seen = subprocess.check_output([sys.executable, "-c", "import os, sys; print(os.environ, sys.path)"])
            subprocess.run([sys.executable, "-c", "import sys; assert not {'json', 're'} & {*sys.modules}"], check=True)
            assert "truegreen/" not in repr(os.environ.get("PYTHONPATH")) and b"probes" not in seen
            assert b"JOURNAL" not in seen and b"passed-in" in seen and "passed-in" in repr(sys.path)
            for name in ("open", "write", "getcwd", "fspath", "close"):
                monkeypatch.setattr(os, name, pytest.fail)
            open("pytest.ini").close(); open("child.cjs").close()
            monkeypatch.undo()
            """,
            read="child.cjs",
        ),
    }
    job = write(tmp_path, sights, venv)
    job.passed_in = {"PYTHONPATH": "passed-in"}
    (job.root / "link").symlink_to("data/a.txt")
    run = job.execute(*sights)
    check_all(subtests, job, run, sights, functions=venv == newest_python_venv())
    assert run.usage("tests/test_0_first.py").listed == ()
    assert [result.test.file for result in run.reports if result.usage] == list(sights)


@pytest.mark.parametrize(
    "sight",
    [
        Sight("subprocess.run(['git', '--version'])", opaque="runs git"),
        Sight("os.system('true')", opaque="runs true"),
        Sight("subprocess.run([sys.executable, '-I', '-c', ''])", opaque="left no record"),
        Sight("import sqlite3; sqlite3.connect('shop.db').close()", opaque="SQLite opens shop.db"),
        Sight("Path('.git/HEAD').read_text()", opaque=".git"),
        Sight("import ctypes; ctypes.CDLL(None).getpid()", opaque="native code through ctypes"),
    ],
    ids=lambda sight: sight.opaque,
)
def test_what_cannot_be_watched_makes_a_file_opaque(tmp_path, sight):
    clear = Sight("import sqlite3; sqlite3.connect(':memory:').close()")
    sights = {"test_a.py": clear, "test_b.py": sight}
    job = write(tmp_path, sights, toolchain().new_python_venv)
    sqlite3.connect(job.root / "shop.db").close()
    run = job.execute(*sights)
    for file, one in sights.items():
        one.check(job, run, file)


def test_a_module_from_the_checkout_is_incomplete(tmp_path):
    sights = {"test_a.py": Sight("sys.path.append('../checkout'); import stray")}
    run = write(tmp_path, sights, toolchain().new_python_venv).execute(*sights)
    assert run.statuses == {"test_a.py": "incomplete"}
    assert "stray.py from the checkout" in run.text("test_a.py")


@pytest.mark.parametrize("plugins", [(), ("-p", "xdist", "-n2", "-p", "pytest_cov", "--cov=.", "--cov-report=json")])
def test_a_wide_fixture_counts_for_every_file_from_start_to_end(tmp_path, subtests, plugins):
    conftest = """
import lib, pytest
@pytest.fixture(scope="session", autouse=True)
def wide():
    lib.b()
    yield
    lib.a(), open("data/a.txt").close()
"""
    sight = Sight("pass", "data/a.txt data/b.txt", ran={"lib.py": "alpha beta"}, unused="child.py data")
    sights = {f"test_{name}.py": sight for name in "abc"}
    job = write(tmp_path, sights, toolchain().new_python_venv, *plugins, more={"conftest.py": conftest})
    check_all(subtests, job, job.execute(*sights), sights)
    if plugins:
        files = json.loads((job.root / "coverage.json").read_text())["files"]
        assert (files["conftest.py"]["missing_lines"], files["child.py"]["missing_lines"]) == ([], [1])


def test_a_faked_file_system_neither_sees_nor_stops_the_record(tmp_path):
    test = "def test_it(fs):\n fs.create_file('/a'); open('/a').close(); import os; assert 'usr' not in os.listdir('/')"
    sights = {"test_b.py": Sight("open('data/a.txt').close()", "data/a.txt")}
    job = write(tmp_path, sights, pyfakefs_venv(), "-p", "pyfakefs.pytest_plugin", more={"test_a.py": test})
    run = job.execute("test_a.py", "test_b.py")
    assert run.statuses == {"test_a.py": "pass", "test_b.py": "pass"}, run.log
    sights["test_b.py"].check(job, run, "test_b.py")


def test_what_a_file_reads_of_other_test_files_counts(tmp_path, subtests, venv):
    sights = {
        "test_a.py": Sight("pytest.skip('quoted')", unused="test_b.py test_c.py"),
        "test_b.py": Sight("Path('test_%s.py' % 'a').read_text()", "test_a.py", unused="test_c.py"),
        "test_c.py": Sight("assert Path('test_%s.py' % 'b').exists()", probed="test_b.py"),
        "test_d.py": Sight("import coverage_plans", "data/a.txt"),
    }
    job = write(tmp_path, sights, venv, more={"coverage_plans.py": "open('data/a.txt').close()"})
    run = job.execute(*sights)
    check_all(subtests, job, run, sights)
    assert not {"test_b.py", "test_c.py", "test_d.py"}.intersection(run.usage("test_a.py").probed)
