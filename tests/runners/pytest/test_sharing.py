"""Which files leave state behind in pytest's process, and whose records must then hold them."""

import subprocess
import tempfile
from textwrap import dedent, indent

import pytest

from scripts.toolchain import django_venv, newest_python_venv, toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import project

FILES = {
    "pytest.ini": "[pytest]\npythonpath = . ../site-packages\nfilterwarnings = error",
    "../site-packages/framework.py": "_cache = {}",
    "app/__init__.py": "",
    "app/state.py": """
import argparse, collections, functools, itertools, sqlite3, weakref
SIGNAL = argparse.Namespace(_by_sender=collections.defaultdict(set), _weak={})
def watch(value): SIGNAL._weak[id(value)] = weakref.ref(value)
MODE, SEEN, NUMBERS, BYTES = "plain", {"a": [1]}, itertools.count(), bytearray(1)
DB = sqlite3.connect(":memory:")
DB.execute("create table t (a)")
class Config:
    level = 1
class Slotted:
    __slots__ = ("value",)
CONFIG, SLOTTED = Config(), Slotted()
@functools.cache
def cached(): return 1
def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
    return step
step = counter()
""",
    "app/plain.py": "import dataclasses\n@dataclasses.dataclass\nclass Point:\n    x: int = 0",
    "app/registry.py": "NAMES = set()",
    "app/registers.py": "from app.registry import NAMES\nNAMES.add('orders')",
    "app/fresh.py": "FLAG = False",
    "app/implied.py": "",
    "app/lazy.py": "",
    "conftest.py": """
import os, socket, pytest
from app import state
@pytest.fixture(scope="session", autouse=True)
def everyones():
    os.environ["FOR_ALL"] = "1"
    yield
    del os.environ["FOR_ALL"]
    state.DB.close()
@pytest.fixture(scope="session")
def basket(): return {"items": []}
@pytest.fixture(scope="session")
def folder(tmp_path_factory): return tmp_path_factory.mktemp("shared")
@pytest.fixture(scope="session")
def connection():
    with socket.socket() as made:
        yield made
""",
}
HEAD = "import decimal, json, logging, os, subprocess, sys, tempfile, warnings, pytest\nfrom app import state\n"
# The body of a test, which may use the fixtures that it names.
CLEAN = {
    "nothing": "assert state.MODE == 'plain'",
    "own_names": "globals().setdefault('CALLS', []).append(1)",
    "undone": "monkeypatch.setattr(state, 'MODE', 'x'); monkeypatch.setenv('A', 'b'); monkeypatch.chdir(tmp_path)",
    "patched": "from unittest import mock\nwith mock.patch('json.dumps'), mock.patch.dict(state.SEEN, b=2): pass",
    "put_back": "state.SEEN = {'a': [1]}",
    "logs": "logging.getLogger('app').warning('a'); warnings.simplefilter('ignore'); assert caplog.records",
    "own_folders": "(tmp_path / 'a').touch()\nwith tempfile.TemporaryFile(), tempfile.TemporaryDirectory(): pass",
    "tidies_up": "open('brief.txt', 'w').close(); os.remove('brief.txt')",
    "reads_fixtures": "assert basket == {'items': []} and folder.is_dir()",
    "inspects": "import inspect; inspect.getmodule(sys._getframe()); monkeypatch.syspath_prepend('app')",
    "lazy_import": "import app.lazy, colorsys",
    "private_lookup": "global kept; kept = state.Config(); state.watch(kept); state.SIGNAL._by_sender[1]",
}
LEAVING = {
    "name": "state.MODE = 'fancy'",
    "nested": "state.SEEN['a'].append(2)",
    "class": "state.Config.level = 2",
    "instance": "state.CONFIG.extra = 1",
    "slot": "state.SLOTTED.value = 1",
    "closure": "state.step()",
    "cache": "state.cached()",
    "counter": "next(state.NUMBERS)",
    "buffer": "state.BYTES[0] = 1",
    "database": "state.DB.execute('insert into t values (1)')",
    "environment": "os.environ['A'] = 'b'",
    "search_path": "sys.path.append('elsewhere')",
    "stand_in": "sys.modules['not_installed'] = object()",
    "patch": "from unittest import mock; mock.patch('colorsys.rgb_to_hls').start()",
    "method": "json.JSONDecoder.extra = 1",
    "logger": "logging.getLogger('app').setLevel(5)",
    "precision": "decimal.getcontext().prec = 5",
    "wide_fixture": "basket['items'].append(1)",
    "wide_folder": "(folder / 'a').write_text('a')",
    "unreadable": "assert connection",
    "file": "open(os.path.expanduser('~/left.txt'), 'w').close()",
    "file_by_child": "subprocess.run([sys.executable, '-c', 'open(\"left.txt\", \"w\").close()'])",
    "thread": "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()",
    "dependency": "import multiprocessing; multiprocessing.set_start_method('spawn')",
    "dependencys_cache": "import framework; framework._cache['a'] = 1",
    "private_entry": "state.SIGNAL._by_sender[2].add(1)",
    "weak_receiver": "state.watch(state.counter)",
    "seeded": "import random; random.seed(1)",
    "working_folder": "os.chdir('app')",
}
# The top level of a file, and how it leaves.
IMPORTS = {
    "clean": ("from app.plain import Point\n@pytest.mark.parametrize('a', [Point()])\ndef test_b(a): pass", None),
    "sets": ("state.Config.name = 'set'", "import"),
    "sets_what_it_loads": ("from app import fresh\nfresh.FLAG = True", "import"),
    "loads_what_registers": ("import app.registers", "import"),
    "loads_for_another": ("import app.implied", "import"),
    "leans": ("import app\ndef test_b(): assert app.implied", None),
    "both": ("os.environ['B'] = 'c'\ndef test_b(): del os.environ['B']", "both"),
}
FIXTURES = ("monkeypatch", "tmp_path", "caplog", "basket", "folder", "connection")
NO_EXTRAS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def source(body):
    fixtures = ", ".join(name for name in FIXTURES if name in body)
    return f"{HEAD}def test_it({fixtures}):\n{indent(dedent(body), '    ')}\n"


def write(tmp_path, files, *args, venv=None, **settings):
    gate = runner_gate("pytest", args=args, set_env=NO_EXTRAS, **settings)
    job = project(tmp_path, gate, FILES | files, (venv or toolchain().new_python_venv) / "bin")
    for name in ("HOME", "TMPDIR"):
        job.passed_in[name] = tempfile.mkdtemp(dir=job.scratch)
    return job


@pytest.mark.parametrize("python", ["oldest", "newest"])
def test_each_way_to_leave_state_is_seen_and_a_tidy_file_is_clean(tmp_path, subtests, python):
    expected = {f"test_a_{name}.py": (source(body), None) for name, body in CLEAN.items()}
    expected |= {
        f"test_b_{at:02}_{name}.py": (source(body), "later") for at, (name, body) in enumerate(LEAVING.items())
    }
    expected |= {f"test_c_{name}.py": (f"{source('pass')}{top}\n", how) for name, (top, how) in IMPORTS.items()}
    expected["test_d_last.py"] = (source("pass"), None)
    venv = toolchain().oldest_python_venv if python == "oldest" else newest_python_venv()
    run = write(tmp_path, {file: text for file, (text, _) in expected.items()}, venv=venv).execute()
    for file, (_, leaves) in expected.items():
        with subtests.test(file):
            assert (run.usage(file).leaves, run.usage(file).opaque) == (leaves, None)
    leaving = {file: leaves for file, (_, leaves) in expected.items() if leaves}
    first, last = run.usage("test_a_nothing.py"), run.usage("test_d_last.py")
    assert last.follows == leaving | {"test_c_both.py": "later"}
    assert first.follows == {file: "import" for file, leaves in leaving.items() if leaves != "later"}
    assert last.modules.keys() & expected.keys() == {*leaving, "test_d_last.py"}


def test_a_partial_run_imports_the_whole_suite_and_keeps_its_order(tmp_path):
    files = {
        "pytest.ini": "[pytest]\npythonpath = .\ntestpaths = second first",
        "second/test_z.py": source("state.MODE = 'fancy'"),
        "second/test_unchosen.py": source("assert False") + "state.Config.level = 2",
        "first/test_a.py": source("assert (state.MODE, state.Config.level) == ('fancy', 2)"),
        "first/test_excluded.py": "raise OSError",
    }
    job = write(tmp_path, files, tests=("!**/test_excluded.py",))
    assert job.listing().projects[0].tests == ("second/test_unchosen.py", "second/test_z.py", "first/test_a.py")
    run = job.execute("first/test_a.py", "second/test_z.py")
    assert list(run.statuses.items()) == [("second/test_z.py", "pass"), ("first/test_a.py", "pass")]
    assert run.usage("first/test_a.py").follows == {"second/test_unchosen.py": "import", "second/test_z.py": "later"}
    (job.root / "second/test_unchosen.py").write_text("import gone")
    run = job.execute("second/test_z.py")
    assert run.statuses == {"second/test_z.py": "fail"}
    assert "second/test_unchosen.py: ImportError" in run.text("second/test_z.py")


@pytest.mark.parametrize("args", [("-p", "xdist", "-n1"), ("-p", "backwards")])
def test_in_any_other_order_a_file_reaches_all(tmp_path, args):
    files = {
        "backwards.py": "def pytest_collection_modifyitems(items): items.reverse()",
        "test_a.py": source("pass"),
        "test_b.py": source("state.MODE = 'fancy'"),
    }
    run = write(tmp_path, files, *args).execute("test_a.py", "test_b.py")
    assert (run.usage("test_a.py").leaves, run.usage("test_b.py").leaves) == (None, "all")
    assert run.usage("test_a.py").follows == {"test_b.py": "all"}


def test_what_one_file_keeps_for_another_is_shared(tmp_path):
    files = {
        "test_a.py": source("CALLS.append(1)") + "CALLS = []",
        "test_b.py": source("import test_a; assert test_a.CALLS"),
    }
    assert write(tmp_path, files).execute(*files).usage("test_a.py").leaves == "later"


def test_a_program_makes_later_files_opaque_only_if_its_answer_may_be_kept(tmp_path):
    asks = "subprocess.check_output(['git', '--version'])"
    bodies = {"test_a.py": asks, "test_b.py": "pass", "test_c.py": f"state.MODE = {asks}", "test_d.py": "pass"}
    run = write(tmp_path, {file: source(body) for file, body in bodies.items()}).execute(*bodies)
    assert [bool(run.usage(file).opaque) for file in bodies] == [True, False, True, True]


def test_a_wide_fixture_is_its_first_users_doing_unless_it_is_automatic(tmp_path):
    conftest = "import os, pytest\n@pytest.fixture(scope='session')\ndef basket(): os.environ['A'] = 'b'"
    tests = dict.fromkeys(("test_a.py", "test_b.py"), source("assert not basket"))
    run = write(tmp_path, {"conftest.py": conftest, **tests}).execute(*tests)
    assert [run.usage(file).leaves for file in tests] == ["later", None]


@pytest.mark.parametrize(("reader", "leaves"), [("", None), ("def peek(): return _", "later")])
def test_a_doctests_last_result_is_left_only_for_code_that_may_read_it(tmp_path, reader, leaves):
    files = {"calc.py": f'"""\n>>> 1 + 2\n3\n"""\n{reader}'}
    run = write(tmp_path, files, "--doctest-modules", "calc.py").execute("calc.py")
    assert run.usage("calc.py").leaves == leaves


def test_a_search_of_a_modules_text_does_not_make_it_whole(tmp_path):
    files = {
        "names.py": "import app\ndef idle(): return app.other.lazy",
        "test_a.py": source("import names, app.lazy"),
    }
    job = write(tmp_path, files)
    # With its bytecode at hand, the probe is the first to read its text.
    python = toolchain().new_python_venv / "bin/python"
    subprocess.run([python, "-m", "py_compile", job.root / "names.py"], check=True)
    assert job.execute("test_a.py").usage("test_a.py").modules["names.py"] == ()


def test_under_pytest_django_every_file_reaches_every_other(tmp_path):
    files = {
        "pytest.ini": "[pytest]\npythonpath = .\nDJANGO_SETTINGS_MODULE = settings",
        "settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}",
        "shop.py": "def price(): return 1\ndef idle(): pass",
        "test_plain.py": "import shop\ndef test_it(): assert shop.price()",
        "test_rows.py": "from django.db import connection\ndef test_it(db): connection.cursor().execute('select 1')",
    }
    run = project(tmp_path, runner_gate("pytest"), files, django_venv() / "bin").execute()
    assert run.statuses == {"test_plain.py": "pass", "test_rows.py": "pass"}, run.log
    usages = [run.usage(file) for file in run.statuses]
    assert [(usage.leaves, usage.opaque, usage.cases) for usage in usages] == [("all", None, ())] * 2
    assert run.usage("test_plain.py").modules["shop.py"] == (0,)
