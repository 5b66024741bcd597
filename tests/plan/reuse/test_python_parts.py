"""What pytest's records tell of docstrings, annotations, classes, imports and a function's text."""

import pytest

from scripts.toolchain import toolchain
from tests.plan.reuse.projects import causes, replace

RUNNER = "pytest"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "pytest"\n',
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = --doctest-modules\ntestpaths = tests calc.py\n",
    "calc.py": '''
        import functools
        def wrapped(function):
            return functools.wraps(function)(lambda: function())
        class Till:
            def add(self, a: int, step=1):
                return a + step
        @wrapped
        def described():
            "Old words."
        @wrapped
        def unasked():
            "Other words."
        def typed(a: float): pass
        def quoted():
            return 3  # Three.
        def idle():
            return 4
        def shown():
            """
            >>> 1 + 1
            2
            """
    ''',
    "tests/test_a.py": "import calc\ndef test_a(): calc.unasked()\n",
    "tests/test_b.py": """
        import inspect, typing
        import calc
        def test_b():
            assert calc.Till().add(1) == 2 and calc.described.__doc__ == "Old words."
            assert typing.get_type_hints(calc.typed) and "Three" in inspect.getsource(calc.quoted)
    """,
}


def reached(project):
    found = causes(project.plan())
    return {test: kind for test, kind in found.items() if test in ("test_a", "test_b") and kind != "witness"}


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("Other words", "New words", None),
        ("return 4", "return 5", None),
        ("Old words", "New words", "function"),
        ("a: float", "a: str", "function"),
        ("step=1", "step=2", "function"),
        ("# Three", "# 3", "function"),
        ("class Till:", "class Till:\n    def empty(self): pass", "function"),
    ],
)
def test_an_edit_reaches_only_the_test_that_can_observe_it(warm, old, new, kind):
    assert reached(replace(warm, "calc.py", old, new)) == ({"test_b": kind} if kind else {})


def test_an_edited_doctest_runs(warm):
    assert "calc.py" in replace(warm, "calc.py", "1 + 1", "1 + 2").check(expect=1).files()


@pytest.mark.parametrize(
    "swallows",
    [
        "def test_a():\n    try:\n        import lazy\n    except ImportError:\n        pass\n",
        "import subprocess, sys\ndef test_a(): subprocess.run([sys.executable, 'lazy.py'])\n",
    ],
)
def test_a_witness_that_hides_a_failed_import_is_not_enough(project, swallows):
    files = {
        "lazy.py": "def idle():\n    pass\n",
        "test_a.py": swallows,
        "test_b.py": "import time\ndef test_b():\n    import lazy\n    time.sleep(0.3)\n",
    }
    project.use("pytest").env["VIRTUAL_ENV"] = str(toolchain().new_python_venv)
    project.configure(FILES["truegreen.toml"]).commit(files).check()
    broken = replace(project, "lazy.py", "def idle", "from typing import Missing\ndef idle")
    assert "test_b.py" in broken.check(expect=1).files()
