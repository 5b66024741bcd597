"""Sources, hops and scenes in Python."""

from tests.differential.features import Feature
from tests.differential.files import Append, File, Swap

MODULE = "app/THIS.py"
TEST = "tests/test_THIS.py"
REST_OF_MODULE = """
    def other():
        return 1009
    def idle(rows):
        return rows
"""


def test_file(function, expected, name="THIS"):
    return f"""
        from app.{name} import {function}
        def test_{function}():
            assert str({function}()) == "{expected}"
    """


def module(*lines):
    """A module whose `value()` has the last of these lines as its body."""
    *top, body = lines
    return "\n".join([*top, "def value():", f"    {body}"])


_FOLDER = 'from pathlib import Path\nFOLDER = Path(__file__).parent / "THIS_data"'
_PAGES = {"app/THIS_data/one.md": "1001", "app/THIS_data/two.md": "1002"}
_NEW_PAGE = {"add a page": {"app/THIS_data/three.md": "three"}}
_LONGER_PAGE = {"lengthen a page": {"app/THIS_data/one.md": Append("more")}}
_RATES = "app/THIS_rates.py"
_CONFIG, CONFTEST = "pytest.ini", "tests/conftest.py"

SOURCES = [
    Feature("a function", {MODULE: module("def rate():\n    return 1001", "return rate()")}),
    Feature("a table", {MODULE: module("LOW = 1001", 'RATES = {"low": LOW, "high": 1002}', 'return RATES["low"]')}),
    Feature(
        "a value computed on loading",
        {MODULE: module("def rate(base=1001):\n    return base", "RATE = rate()", "return RATE")},
    ),
    Feature(
        "a class",
        {
            MODULE: module(
                "class Base:\n    def rate(self):\n        return 1001",
                "class Plan(Base):\n    pass",
                "return Plan().rate()",
            )
        },
        {"override a method": {MODULE: Swap("    pass", "    def rate(self):\n        return 7")}},
    ),
    Feature(
        "a cached function",
        {MODULE: module("from functools import cache", "@cache\ndef rate():\n    return 1001", "return rate()")},
    ),
    Feature(
        "a generator that nothing advances",
        {MODULE: module("def rates():\n    yield 1002", "return type(rates()).__name__")},
        {"return in place of a yield": {MODULE: Swap("yield", "return")}},
        value="generator",
    ),
    Feature("a docstring", {MODULE: module('def rate():\n    """1001"""', "return rate.__doc__")}),
    Feature(
        "an annotation",
        {MODULE: module("def rate(base: int):\n    return base", 'return rate.__annotations__["base"].__name__')},
        {"change an annotation": {MODULE: Swap("base: int", "base: float")}},
        value="int",
    ),
    Feature(
        "star imports",
        {
            MODULE: module("from app.THIS_rates import *", "from app.THIS_sizes import *", "return RATE"),
            _RATES: "RATE = 1001",
            "app/THIS_sizes.py": "SIZE = 1002",
        },
        {
            "define a name twice": {"app/THIS_sizes.py": Append("RATE = 7")},
            "narrow __all__": {_RATES: Append("__all__ = []")},
        },
    ),
    Feature(
        "a computed attribute",
        {
            MODULE: module("from app import THIS_rates", 'return getattr(THIS_rates, "rate".upper())'),
            _RATES: "RATE = 1001",
        },
        {
            "hide a module with a package": {"app/THIS_rates/__init__.py": "RATE = 7"},
            "hide a module with a name": {"app/__init__.py": Append("THIS_rates = None")},
        },
    ),
    Feature(
        "a name in a config file",
        {
            MODULE: module(
                _FOLDER,
                "import pkgutil\nfrom app.THIS_rates import SIZE",
                'return pkgutil.resolve_name((FOLDER / "rate.cfg").read_text().strip())',
            ),
            "app/THIS_data/rate.cfg": "app.THIS_rates:RATE",
            _RATES: "RATE = 1001\nSIZE = 1002",
        },
    ),
    Feature(
        "a name in a logging config",
        {
            MODULE: module(
                _FOLDER,
                "import json, logging.config\nfrom app.THIS_rates import SIZE",
                'logging.config.dictConfig(json.loads((FOLDER / "logging.json").read_text()))\n'
                '    return logging.getLogger("THIS").level',
            ),
            "app/THIS_data/logging.json": """
                {"version": 1, "incremental": true, "loggers": {"THIS": {"level": "ext://app.THIS_rates.LEVEL"}}}
            """,
            _RATES: "LEVEL = 1001\nSIZE = 1002",
        },
    ),
    Feature(
        "the standard library",
        {MODULE: module("import statistics", "return statistics.mean([1001])")},
        {"hide a standard module": {"fractions.py": "def half(n):\n    return n / 2"}},
    ),
    Feature("a read", {MODULE: module(_FOLDER, 'return int((FOLDER / "one.md").read_text())'), **_PAGES}),
    Feature(
        "a resource",
        {MODULE: module("import pkgutil", 'return int(pkgutil.get_data("app", "THIS_data/one.md"))'), **_PAGES},
    ),
    Feature(
        "a listing",
        {MODULE: module(_FOLDER, 'return len(list(FOLDER.rglob("*.md")))'), **_PAGES},
        _NEW_PAGE,
        value="2",
    ),
    Feature(
        "sizes from a folder scan",
        {
            MODULE: module(_FOLDER, "import os", "return sum(one.stat().st_size for one in os.scandir(FOLDER))"),
            **_PAGES,
        },
        _NEW_PAGE | _LONGER_PAGE,
        value="10",
    ),
    Feature(
        "a size",
        {MODULE: module(_FOLDER, "import os", 'return os.path.getsize(FOLDER / "one.md")'), **_PAGES},
        _LONGER_PAGE,
        value="5",
    ),
    Feature(
        "a mode",
        {MODULE: module("import os", 'return os.access("app/THIS.sh", os.X_OK)'), "app/THIS.sh": "#!/bin/sh"},
        value="True",
    ),
    Feature(
        "a file that is not there",
        {MODULE: module(_FOLDER, 'return 7 if (FOLDER / "three.md").exists() else 1001'), **_PAGES},
        _NEW_PAGE,
    ),
    Feature(
        "a module that is not there",
        {MODULE: module("try:\n    from THIS_local import RATE\nexcept ImportError:\n    RATE = 1001", "return RATE")},
        {"add a module of local settings": {"THIS_local.py": "RATE = 7"}},
    ),
    Feature(
        "a line number",
        {MODULE: module("import traceback", "return traceback.extract_stack(limit=1)[0].lineno")},
        {"add a comment": {MODULE: Swap("def value", "# Says where it is.\ndef value")}},
        value="3",
    ),
    Feature(
        "the line at which a function starts",
        {MODULE: module("def rate():\n    pass", "return rate.__code__.co_firstlineno")},
        {"add a comment": {MODULE: Swap("def rate", "# For most goods.\ndef rate")}},
        value="1",
    ),
    Feature(
        "a patch by name",
        {
            MODULE: module(
                "from unittest import mock",
                'with mock.patch("app.THIS_rates.fetch", autospec=True) as fetch:\n        return fetch(1) and 1001',
            ),
            _RATES: "def fetch(url):\n    return 1002",
        },
        {"add a parameter": {_RATES: Swap("(url)", "(url, token)")}},
    ),
    Feature(
        "a copy of a folder",
        {
            MODULE: module(
                _FOLDER,
                "import shutil, tempfile",
                'copy = shutil.copytree(FOLDER, Path(tempfile.mkdtemp(), "copy"))\n'
                '    return len(list(copy.iterdir())), int((copy / "one.md").read_text())',
            ),
            **_PAGES,
        },
        _NEW_PAGE,
        value="(2, 1001)",
    ),
    Feature(
        "a walk by descriptors",
        {
            MODULE: module(
                _FOLDER,
                "import os",
                "return [os.stat(name, dir_fd=at).st_size for *_, names, at in os.fwalk(FOLDER) for name in names]",
            ),
            **_PAGES,
        },
        _NEW_PAGE | _LONGER_PAGE,
        value="[5, 5]",
    ),
    Feature(
        "the modules of a package",
        {
            MODULE: module("import pkgutil", 'return len(list(pkgutil.iter_modules(["app/THIS_plugins"])))'),
            "app/THIS_plugins/post.py": "RATE = 1002",
        },
        {"add a plugin": {"app/THIS_plugins/rail.py": "RATE = 7"}},
        value="1",
    ),
    Feature(
        "the text of a function",
        {
            MODULE: module(
                "import inspect", "def rate():\n    pass  # 1001", "return inspect.getsource(rate).split()[-1]"
            )
        },
    ),
    Feature(
        "a coding line",
        {MODULE: File('# coding: latin-1\ndef value():\n    return ord("é")\n', encoding="latin-1")},
        {
            "change a letter": {MODULE: Swap("é", "è")},
            "drop the coding line": {MODULE: Swap("# coding: latin-1\n", "")},
        },
        value="233",
    ),
    Feature(
        "a fixture that every test gets",
        {
            MODULE: module("import os", 'return os.environ["THIS"]'),
            CONFTEST: Append("""
                @pytest.fixture(autouse=True)
                def THIS(monkeypatch):
                    monkeypatch.setenv("THIS", "1001")
            """),
        },
        needs="pytest",
    ),
    Feature(
        "a plugin that the config names",
        {
            MODULE: module("import os", 'return os.environ["THIS"]'),
            "THIS_plugin.py": 'import os\ndef pytest_configure():\n    os.environ["THIS"] = "1001"',
            _CONFIG: Swap("addopts =", "addopts = -p THIS_plugin"),
        },
        needs="pytest pytest9",
    ),
]

_IMPORT = "from app.INNER import value as inner"
_PRINTS = f"{_IMPORT}\nprint(inner())"


def _child(name, command, files, starts="python", needs=""):
    text = module("import subprocess, sys", f"return subprocess.check_output({command}, text=True).strip()")
    return Feature(name, {MODULE: text, **files}, starts=starts, needs=needs)


HOPS = [
    Feature("an import", {MODULE: module(_IMPORT, "return inner()")}),
    Feature("a relative import", {MODULE: module("from . import INNER", "return INNER.value()")}),
    Feature("a re-export", {MODULE: "from app.INNER import value"}),
    Feature("an import in a function", {MODULE: module(f"{_IMPORT}\n    return inner()")}),
    Feature(
        "importlib",
        {MODULE: module("import importlib", 'return importlib.import_module(__package__ + ".INNER").value()')},
    ),
    Feature(
        "runpy", {MODULE: module("import runpy", 'return runpy.run_path("app/INNER.py", None, "app.x")["value"]()')}
    ),
    Feature(
        "a try around an import",
        {MODULE: module(f"try:\n    {_IMPORT}\nexcept Exception:\n    inner = str", "return inner()")},
    ),
    Feature(
        "a thread",
        {
            MODULE: module(
                f"from concurrent.futures import ThreadPoolExecutor\n{_IMPORT}",
                "with ThreadPoolExecutor() as pool:\n        return pool.submit(inner).result()",
            )
        },
    ),
    Feature(
        "a pool of processes",
        {
            MODULE: module(
                f"from concurrent.futures import ProcessPoolExecutor\n{_IMPORT}",
                "with ProcessPoolExecutor(1) as pool:\n        return pool.submit(inner).result()",
            )
        },
        needs="runner",
        starts="python",
    ),
    _child("python -m", '[sys.executable, "-m", "app.THIS_cli"]', {"app/THIS_cli.py": _PRINTS}),
    _child(
        "a child that answers as it exits",
        '[sys.executable, "THIS_cli.py"]',
        {"THIS_cli.py": f"import atexit\n{_IMPORT}\natexit.register(lambda: print(inner()))"},
    ),
    _child("a child with no variables", '[sys.executable, "THIS_cli.py"], env={}', {"THIS_cli.py": _PRINTS}),
    _child("a shell", '"python3 THIS_cli.py", shell=True', {"THIS_cli.py": _PRINTS}),
    _child("python -c", f'[sys.executable, "-c", "{_IMPORT}; print(inner())"]', {}),
    _child("a script with a #! line", '"./THIS_cli.py"', {"THIS_cli.py": f"#!/usr/bin/env python3\n{_PRINTS}"}),
    _child(
        "a Node child",
        '["node", "src/THIS.js"]',
        {
            "src/package.json": '{ "type": "module" }',
            "src/THIS.js": 'import { value } from "./INNER.js";\nconsole.log(String(await value()));',
        },
        starts="node",
        needs="runner",
    ),
]

_FIRST, _SECOND = "tests/test_THIS_a.py", "tests/test_THIS_b.py"


def _test(*lines):
    """A test file with one test, which has the last of these lines as its body."""
    *top, body = lines
    return "\n".join([*top, "def test_it():", f"    {body}"])


def _leak(name, top, look, leak):
    """The second file looks at a state of the process, and an edit makes the first file's code leave it changed."""
    return Feature(
        name,
        {
            MODULE: f"{top}\ndef work():\n    return 1001",
            "app/THIS_state.py": 'MODES = ["plain"]',
            _FIRST: test_file("work", 1001),
            _SECOND: _test(top, f"assert {look}"),
        },
        {
            "leak from a function": {MODULE: Swap("def work():", f"def work():\n    {leak}")},
            "leak from a module's top level": {MODULE: Append(leak)},
            "leak from a test": {_FIRST: Append(f"{top}\ndef test_more():\n    {leak}")},
            "leak from a new test": {"tests/test_THIS_0.py": _test(top, leak)},
            "leak from a later test, as it is imported": {"tests/test_THIS_z.py": _test(top, leak, "pass")},
            "leak from a later test, too late to matter": {"tests/test_THIS_z.py": _test(top, leak)},
        },
    )


SCENES = [
    _leak("the working folder", "import os", 'os.path.basename(os.getcwd()) != "app"', 'os.chdir("app")'),
    _leak(
        "a standard module's state", "import decimal", "decimal.getcontext().prec > 4", "decimal.getcontext().prec = 4"
    ),
    _leak("a module's state", "from app.THIS_state import MODES", 'MODES == ["plain"]', 'MODES.append("fancy")'),
    _leak("the environment", "import os", '"THIS" not in os.environ', 'os.environ["THIS"] = "fancy"'),
    _leak("a stray file", "from pathlib import Path", 'not Path("THIS.out").exists()', 'Path("THIS.out").touch()'),
    Feature(
        "a registry that refuses a name twice",
        {
            MODULE: "TABLES = []\ndef table(name):\n    assert name not in TABLES\n    TABLES.append(name)",
            "app/THIS_orders.py": 'from app.THIS import table\ntable("orders")',
            "app/THIS_users.py": 'from app.THIS import table\ntable("users")',
            _FIRST: _test("import app.THIS_orders", "pass"),
            _SECOND: _test("import app.THIS_users", "pass"),
        },
        {
            "take a later module's name": {"app/THIS_orders.py": Swap('"orders"', '"users"')},
            "take an earlier module's name": {"app/THIS_users.py": Swap('"users"', '"orders"')},
            "take a name in a new test": {
                "tests/test_THIS_c.py": _test("from app.THIS import table", 'table("users")')
            },
        },
    ),
    Feature(
        "a test that leans on an earlier one",
        {
            MODULE: "RATES = {}\ndef load():\n    RATES.update(low=1001)\n    return True",
            _FIRST: test_file("load", True),
            _SECOND: _test("from app.THIS import RATES", 'assert RATES["low"] == 1001'),
        },
        {
            "delete the earlier test": {_FIRST: None},
            "move the earlier test to the end": {_FIRST: None, "tests/test_THIS_z.py": test_file("load", True)},
            "skip the earlier test": {_FIRST: Swap("def test", "import pytest\n@pytest.mark.skip\ndef test")},
        },
    ),
    Feature(
        "a test that leans on another's import",
        {
            "app/THIS/__init__.py": "",
            "app/THIS/rates.py": "RATE = 1001",
            _FIRST: _test("import app.THIS", "assert app.THIS.rates.RATE == 1001"),
            _SECOND: _test("import app.THIS.rates", "pass"),
        },
        {
            "drop an unused import": {_SECOND: Swap("import app.THIS.rates\n", "")},
            "delete the importer": {_SECOND: None},
        },
    ),
    Feature(
        "a cache that one test fills for another",
        {
            MODULE: 'import functools\n@functools.cache\ndef rate():\n    return int(open("app/THIS.md").read())',
            "app/THIS.md": "1001",
            _FIRST: _test("from app.THIS import rate", "assert rate()"),
            _SECOND: test_file("rate", 1001),
        },
    ),
    Feature(
        "a session's fixture",
        {
            MODULE: "def rates():\n    return [1001]\ndef close():\n    return 1002",
            CONFTEST: Append("""
                @pytest.fixture(scope="session")
                def THIS():
                    from app.THIS import close, rates
                    yield rates()
                    assert close() == 1002
            """),
            _FIRST: "def test_some(THIS):\n    assert THIS",
            _SECOND: "def test_all(THIS):\n    assert THIS == [1001]",
        },
        {"use up a shared value": {_FIRST: Swap("assert THIS", "assert THIS.pop()")}},
        needs="pytest",
    ),
    Feature(
        "a folder of tests",
        {
            CONFTEST: Append("@pytest.fixture\ndef THIS():\n    return 1001"),
            "tests/THIS/test_THIS.py": "def test_it(THIS):\n    assert THIS == 1001",
        },
        {
            "override a fixture": {
                "tests/THIS/conftest.py": "import pytest\n@pytest.fixture\ndef THIS():\n    return 7"
            },
            "give two tests one name": {"tests/test_THIS.py": _test("pass")},
        },
        needs="pytest",
    ),
    Feature(
        "a test that imports another",
        {
            _FIRST: _test("def rate():\n    return 1001", "assert rate()"),
            _SECOND: _test("from test_THIS_a import rate", "assert rate() == 1001"),
        },
    ),
    Feature(
        "cases from a folder",
        {
            **_PAGES,
            _FIRST: """
                import pathlib, pytest
                @pytest.mark.parametrize("page", sorted(pathlib.Path("app/THIS_data").iterdir()))
                def test_page(page):
                    assert int(page.read_text()) in (1001, 1002)
            """,
        },
        _NEW_PAGE,
        needs="pytest",
    ),
    Feature(
        "a log with line numbers",
        {
            MODULE: 'import logging\ndef pay():\n    logging.warning("late")',
            _FIRST: _test("import app.THIS", "pass"),
            _SECOND: """
                from app.THIS import pay
                def test_it(caplog):
                    pay()
                    assert ".py:3 late" in caplog.text
            """,
        },
        {"add a comment": {MODULE: Swap("def pay", "# Payments.\ndef pay")}},
        needs="pytest",
    ),
    Feature(
        "warnings as errors",
        {
            MODULE: 'def work():\n    return 1001\ndef pattern():\n    return "d"',
            _FIRST: test_file("work", 1001),
            _CONFIG: Append("filterwarnings =\n    error::SyntaxWarning\n    error:invalid escape"),
        },
        {"write a bad escape in an idle function": {MODULE: Swap('"d"', r'"\d"')}},
        needs="pytest",
    ),
    Feature(
        "a failing test that a list leaves out",
        {
            _FIRST: _test("assert False"),
            "tests/THIS.md": "test_THIS_a.py",
            CONFTEST: Append('collect_ignore = open("tests/THIS.md").read().split()'),
        },
        {"take a test off the list": {"tests/THIS.md": Swap("_a", "_b")}},
        needs="pytest",
    ),
    Feature(
        "a failing test that a constant skips",
        {
            MODULE: "IS_READY = False",
            _FIRST: _test(
                "import pytest\nfrom app.THIS import IS_READY",
                'pytestmark = pytest.mark.skipif(not IS_READY, reason="not yet")',
                "assert False",
            ),
        },
        {"switch a feature on": {MODULE: Swap("False", "True")}},
        needs="pytest",
    ),
    Feature(
        "subclasses that register themselves",
        {
            MODULE: "class Plan:\n    pass",
            "app/THIS_more.py": "from app.THIS import Plan\nRATE = 1001",
            _FIRST: _test("from app.THIS import Plan", "assert not Plan.__subclasses__()"),
            _SECOND: _test("from app.THIS_more import RATE", "assert RATE == 1001"),
        },
        {"add a subclass that a later test imports": {"app/THIS_more.py": Append("class Gold(Plan):\n    pass")}},
    ),
    Feature(
        "doctests",
        {
            "tests/THIS.py": 'def rate():\n    """\n    >>> rate()\n    1001\n    """\n    return 1001',
            _FIRST: _test("import THIS", "assert THIS.rate"),
            _CONFIG: Swap("addopts =", "addopts = --doctest-modules"),
        },
    ),
    Feature(
        "a coverage threshold",
        {
            MODULE: "def low():\n    return 1001\ndef high():\n    return 1002\n"
            + "def debug():  # pragma: no cover\n    return 1003",
            _FIRST: test_file("low", 1001),
            _SECOND: test_file("high", 1002),
            _CONFIG: Swap("-p no:pytest_cov", "--cov=app.THIS --cov-fail-under=100"),
        },
        {
            "add a function that no test runs": {MODULE: Append("def untested():\n    return 7")},
            "delete the only test of a function": {_SECOND: None},
            "drop the comment that exempts a function": {MODULE: Swap("  # pragma: no cover", "")},
        },
        needs="pytest9",
    ),
]
