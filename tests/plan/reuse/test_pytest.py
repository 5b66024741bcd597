"""Files share one process, so each is credited with what earlier ones left. They run in the order of their names."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import structs

from scripts.toolchain import toolchain
from tests.plan.reuse.projects import causes, replace
from truegreen.ledger.passes import Ledger

RUNNER = "pytest"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "pytest"\n',
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "app/__init__.py": "",
    "app/core.py": """
        import functools
        LIMIT = 3
        UNUSED = 1
        def late():
            return LIMIT
        def idle():
            return 0
        @functools.cache
        def cached():
            return 1
        def at_import():
            return 2
        TABLE = at_import()
    """,
    "golden.txt": "gold\n",
    "tests/test_a.py": "from app import core\ndef test_a(): assert core.cached()\n",
    "tests/test_b.py": """
        from app import core
        def test_b(): assert core.cached() and core.late() and open("golden.txt").read()
    """,
}
WITNESS = {"app/core.py": "witness"}


def both(kind):
    return {"test_a": kind, "test_b": kind}


def later(kind):
    """The first file fills a cache, which the second can meet."""
    return {"test_a": "precedes", "test_b": kind}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("app/core.py", "return LIMIT", "return -LIMIT", later("function")),
        ("app/core.py", "return 0", "return 5", WITNESS),
        ("app/core.py", "return 1", "return 5", both("function")),
        ("app/core.py", "return 2", "return 5", both("function")),
        ("app/core.py", "LIMIT = 3", "LIMIT = 4", later("name")),
        ("app/core.py", "UNUSED = 1", "UNUSED = 2\ndef added(): pass", WITNESS),
        ("app/core.py", "import functools", "import functools, this", both("top-level")),
        ("golden.txt", "gold", "lead", later("read")),
        ("tests/test_b.py", "def test_b", "def test_c", later("loaded")),
        ("tests/test_a.py", "def test_a", "def test_c", {"test_a": "loaded", "test_b": "function"}),
    ],
)
def test_an_edit(warm, path, old, new, expected):
    assert causes(replace(warm, path, old, new).plan()) == expected


@pytest.mark.parametrize("path", ["tests/conftest.py", "tests/__init__.py", "app/core/__init__.py", "colorsys.py"])
def test_a_new_file_that_changes_how_tests_are_imported(warm, path):
    assert causes(warm.write({path: ""}).plan()).keys() == {"test_a", "test_b"}


def test_where_only_files_are_recorded_any_function_may_have_run(project):
    project.use("pytest").env["VIRTUAL_ENV"] = str(toolchain().oldest_python_venv)
    project.commit(FILES).check()
    assert causes(replace(project, "app/core.py", "return 0", "return 0  # None.").plan()) == WITNESS
    assert causes(replace(project, "app/core.py", "return 0", "return 5").plan()) == both("loaded")


def test_a_manifest_counts_only_above_the_scripts_of_a_node_child(project):
    test = 'import subprocess\ndef test_a(): subprocess.check_call(["node", "web/parts/cli.js"])\n'
    scripts = {"web/package.json": '{"type": "module"}', "web/parts/cli.js": "export {};"}
    project.use("pytest").commit({"truegreen.toml": FILES["truegreen.toml"], "test_a.py": test, **scripts}).check()
    assert causes(project.write({"site/package.json": '{"type": "commonjs"}'}).plan()) == {}
    assert causes(project.write({"web/parts/package.json": '{"type": "commonjs"}'}).plan()) == {"test_a": "shared"}


def test_a_witness_that_does_not_load_its_module_is_not_enough(project):
    files = {
        "lazy.py": "def idle():\n    pass\n",
        "test_a.py": "def test_a():\n    import lazy\n",
        "test_b.py": "def never():\n    import lazy\ndef test_b(): pass\n",
    }
    project.use("pytest").env["VIRTUAL_ENV"] = str(toolchain().new_python_venv)
    project.configure(FILES["truegreen.toml"]).commit(files).check()
    # The quicker file is chosen as the witness.
    ledger = Ledger(Path(project.env["TRUEGREEN_HOME"], "state"), project.root)
    with closing(sqlite3.connect(ledger.path)) as database:
        [(key,)] = database.execute("SELECT DISTINCT gate_key FROM file_passes")
    [slow] = (found for found in ledger.latest_passes(key) if found.test.file == "test_a.py")
    ledger.add_file_passes(key, [structs.replace(slow, seconds=3600.0)])
    assert replace(project, "lazy.py", "pass", "break").plan().files() == {"test_b.py"}
    assert project.check(expect=1).files() == {"test_a.py", "test_b.py"}


def test_isolated_files_rerun_only_for_what_they_ran_themselves(project):
    project.use("pytest").env["VIRTUAL_ENV"] = str(toolchain().new_python_venv)
    files = {
        "truegreen.toml": f'{FILES["truegreen.toml"]}isolate = true\n[coverage]\nsources = ["app/**"]',
        "tests/test_c.py": "from app import core\ndef test_c(): assert core.idle() == 0\n",
    }
    project.commit(FILES | files).check()
    assert causes(replace(project, "app/core.py", "return LIMIT", "return -LIMIT").plan()) == {"test_b": "function"}
    project.check()
    failed = replace(project, "app/core.py", "return 1", "return None").check("--keep-going", expect=1)
    assert {test["file"]: test["status"] for test in failed.gate()["tests"]} == {
        "tests/test_a.py": "fail",
        "tests/test_b.py": "fail",
        "tests/test_c.py": "pass",
    }
    assert failed.files() == {"tests/test_a.py", "tests/test_b.py"}
    covered = project.truegreen("coverage", "--rev", "HEAD", "--format", "json").json
    assert (covered["verdict"], covered["functions"]) == ("pass", {"proven": 4, "unprovable": 0, "total": 4})


def test_tidy_files_run_alone_and_what_an_import_leaves_reaches_all(project):
    files = {
        "app/tables.py": "NAMES = set()\ndef add(name):\n    assert name not in NAMES\n    NAMES.add(name)\n",
        "tests/test_a.py": "def test_a(): pass\n",
        "tests/test_b.py": "from app import tables\ndef test_b(): assert 'c' not in tables.NAMES\n",
        "tests/test_z.py": "from app import tables\ntables.add('a')\ndef test_z(): tables.add('b')\n",
    }
    project.use("pytest").env["VIRTUAL_ENV"] = str(toolchain().new_python_venv)
    project.commit(FILES | files).check()
    assert causes(replace(project, "tests/test_a.py", "pass", "assert 1").plan()) == {"test_a": "loaded"}
    project.git("checkout", "HEAD", ".")
    assert causes(replace(project, "tests/test_z.py", "'b'", "'c'").plan()) == {"test_z": "loaded"}
    project.git("checkout", "HEAD", ".")
    assert "tests/test_b.py" in replace(project, "tests/test_z.py", "'a'", "'c'").check(expect=1).files()


def test_a_new_file_whose_module_name_is_taken_fails(warm):
    assert "import file mismatch" in warm.write({"more/test_a.py": "def test_a(): pass"}).check(expect=1).text
