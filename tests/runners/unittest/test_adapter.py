"""unittest and Django's runner, each started as a project starts it."""

from textwrap import dedent

import pytest

from scripts.toolchain import django_venv, newest_python_venv, toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import Example, project

HEAD = "import doctest, os, sys, unittest\n"
CASE = "class T(unittest.TestCase):\n"
PASSES = f"{CASE} def test(self): pass\n"
DOCTESTS = "def load_tests(loader, tests, pattern):\n tests.addTest(doctest.DocTestSuite('{}'))\n return tests\n"
EXAMPLES = {
    "passes": Example(PASSES, "pass", counts=(1, 0)),
    "fails": Example(f"{CASE} def test(self): self.assertEqual(1, 2)", "fail", "T.test: Traceback"),
    "is_empty": Example("", "pass", counts=(0, 0)),
    "skips": Example(f"{PASSES} @unittest.skip('')\n def test_b(self): 1/0", "pass", counts=(1, 1)),
    "skips_module": Example("raise unittest.SkipTest('')", "pass", counts=(0, 1)),
    "skips_class": Example(
        f"{PASSES} @classmethod\n def setUpClass(cls): raise unittest.SkipTest('')", "pass", counts=(0, 1)
    ),
    "skips_subtest": Example(f"{CASE} def test(self):\n  with self.subTest(): self.skipTest('')", "pass"),
    "expected": Example(f"{CASE} @unittest.expectedFailure\n def test(self): 1/0", "pass", counts=(0, 1)),
    "unexpected": Example(f"{CASE} @unittest.expectedFailure\n def test(self): pass", "fail", "expected failure"),
    "subtest": Example(f"{CASE} def test(self):\n  with self.subTest(i=3): 1/0", "fail", "T.test (i=3)"),
    "does_not_import": Example("import missing", "fail", "No module named 'missing'"),
    "exits": Example(f"{CASE} def test(self): sys.exit(0)", "fail", "SystemExit"),
    "set_up_class": Example(f"{PASSES} @classmethod\n def setUpClass(cls): 1/0", "fail", "setUpClass"),
    "tear_down_class": Example(f"{PASSES} @classmethod\n def tearDownClass(cls): 1/0", "fail", "tearDownClass"),
    "set_up_module": Example(f"{PASSES}def setUpModule(): 1/0", "fail", "setUpModule"),
    "tear_down_module": Example(f"{PASSES}def tearDownModule(): 1/0", "fail", "tearDownModule"),
    "load_tests": Example("def load_tests(*given): 1/0", "fail", "ZeroDivisionError"),
    "doctests": Example(DOCTESTS.format("wrong"), "fail", "Expected"),
    "nests": Example(
        f"{CASE} def test(self):\n  unittest.TestSuite([unittest.FunctionTestCase(divmod)])(unittest.TestResult())",
        "pass",
        counts=(1, 0),
    ),
    "sees_no_probe": Example(
        f"{CASE} def test(self): assert not [n for n in os.environ if n.startswith(('TRUEGREEN', 'PYTHONPATH'))]",
        "pass",
    ),
}
VENVS = {
    "oldest": lambda: toolchain().oldest_python_venv,
    "new": lambda: toolchain().new_python_venv,
    "newest": newest_python_venv,
}


def suite(folder, files, venv=None, **settings):
    files = {name: HEAD + dedent(text) for name, text in files.items()}
    return project(folder, runner_gate("unittest", **settings), files, (venv or VENVS["new"]()) / "bin")


@pytest.mark.parametrize("python", VENVS)
def test_each_file_gets_the_verdict_that_unittest_gives_it(tmp_path, python):
    files = {f"tests/test_{name}.py": example.source for name, example in EXAMPLES.items()}
    files |= {"tests/__init__.py": "", "wrong.py": "def f():\n '''\n >>> 1\n 2\n '''"}
    run = suite(tmp_path, files, VENVS[python](), args=("--failfast",)).execute()
    assert len(run.results) == len(EXAMPLES), run.log
    for name, example in EXAMPLES.items():
        example.check(run, f"tests/test_{name}.py")
    [failure] = run.results["tests/test_fails.py"].failures
    assert (failure.line, failure.in_case) == (3, True)
    assert not run.usage("tests/test_passes.py").opaque


@pytest.mark.parametrize(
    "source",
    [f"{CASE} def test(self): os._exit(0)", f"{PASSES} @classmethod\n def setUpClass(cls): sys.exit(0)"],
)
def test_a_process_that_ends_early_passes_nothing(tmp_path, source):
    run = suite(tmp_path, {"test_a.py": PASSES, "test_b.py": source, "test_c.py": PASSES}).execute()
    assert set(run.statuses.values()) == {"incomplete"}


def test_a_part_runs_no_other_case_but_imports_every_file(tmp_path):
    job = suite(tmp_path, {"test_a.py": PASSES, "test_b.py": f"{CASE} def test(self): 1/0", "test_empty.py": ""})
    for file in ("test_a.py", "test_empty.py"):
        run = job.execute(file)
        assert run.exit.clean and run.statuses == {file: "pass"}
    (job.root / "test_b.py").write_text("import missing")
    assert "missing" in job.execute("test_a.py").text("test_a.py")


def test_a_listing_follows_the_arguments_and_imports_no_test(tmp_path):
    files = {"t/a_test.py": "os._exit(1)", "t/test_b.py": PASSES, "t/in/__init__.py": PASSES, "t/no/__init__.py": ""}
    [listed] = suite(tmp_path, files, args=("discover", "-s", "t", "-p", "*_test.py")).listing().projects
    assert listed.tests == ("t/a_test.py", "t/in/__init__.py")
    assert listed.imported == ("t/in/__init__.py", "t/no/__init__.py")


def test_a_module_that_shadows_a_standard_one_does_so_here_too(tmp_path):
    job = suite(tmp_path, {"test_a.py": f"import json\n{PASSES}", "json.py": "1/0"})
    assert job.execute("test_a.py").statuses == {"test_a.py": "fail"}


def test_cases_that_a_script_adds_run_with_any_file(tmp_path):
    script = """
        import lib
        tests = unittest.defaultTestLoader.discover(".")
        tests.addTest(unittest.FunctionTestCase(lib.check))
        unittest.TextTestRunner().run(tests)
    """
    files = {"run.py": script, "lib.py": "def check(): pass", "test_a.py": PASSES}
    job = suite(tmp_path, files, command=("python3", "run.py"))
    assert job.execute().usage("test_a.py").modules["lib.py"] == (0,)
    (job.root / "lib.py").write_text("def check(): 1/0")
    assert job.execute("test_a.py").statuses == {"test_a.py": "fail"}


def test_only_a_file_that_leaves_state_is_in_the_records_of_others(tmp_path):
    files = {
        "lib.py": "SEEN = []",
        ".git/HEAD": "",
        "tests/__init__.py": "",
        "tests/test_a.py": f"import lib\n{CASE} def test(self): assert lib.SEEN == []",
        "tests/test_b.py": f"import lib\n{CASE} def test(self): lib.SEEN.append(1)",
        "tests/test_c.py": f"from unittest import mock\n{CASE} @mock.patch('lib.SEEN')\n def test(self, seen): pass",
        "tests/test_d.py": f"os.environ['A'] = '1'\n{PASSES}",
        "tests/unit/__init__.py": "",
        "tests/unit/test_e.py": PASSES,
    }
    run = suite(tmp_path, files).execute()
    leaves = {file[-4]: run.usage(file).leaves for file in run.results}
    assert leaves == {"a": None, "b": "later", "c": None, "d": "import", "e": None}
    assert run.usage("tests/test_c.py").follows == {"tests/test_b.py": "later", "tests/test_d.py": "import"}
    first = run.usage("tests/test_a.py")
    assert "tests/test_c.py" not in first.modules and not first.listed and not first.opaque


def test_a_file_that_is_imported_outside_its_turn_stays_in_every_record(tmp_path):
    run = suite(tmp_path, {"test_a.py": PASSES, "test_b.py": PASSES}, args=("test_a", "test_b.T")).execute()
    assert "test_a.py" in run.usage("test_b.py").modules


def test_a_search_whose_finds_are_not_listed_is_in_the_record(tmp_path):
    script = """
        for folder in ("first", "second"):
            unittest.TextTestRunner().run(unittest.TestLoader().discover(folder))
    """
    files = {
        "run.py": script,
        "first/test_a.py": "def load_tests(*given): return unittest.TestLoader().discover('inner')",
        "inner/test_b.py": PASSES,
        "second/test_c.py": PASSES,
    }
    run = suite(tmp_path, files, command=("python3", "run.py")).execute()
    assert run.statuses == {"first/test_a.py": "pass"}
    usage = run.usage("first/test_a.py")
    assert (usage.listed, usage.leaves) == (("inner", "second"), "all")


DJANGO = {
    "manage.py": """
        from django.core.management import execute_from_command_line
        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        if __name__ == "__main__":
            execute_from_command_line()
    """,
    "settings.py": """
        SECRET_KEY, INSTALLED_APPS = "x", ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
    """,
    "shop/__init__.py": "",
    "shop/migrations/__init__.py": "",
    "shop/migrations/0001_initial.py": """
        from django.db import migrations, models
        class Migration(migrations.Migration):
            operations = [migrations.CreateModel("Item", [("id", models.BigAutoField(primary_key=True))])]
    """,
    "shop/models.py": "from django.db import models\nclass Item(models.Model): pass",
    "shop/templates/page.html": "",
    "shop/test_a.py": """
        from django.template.loader import render_to_string
        from django.test import SimpleTestCase, TestCase
        class Page(SimpleTestCase):
            def test(self): assert render_to_string("page.html")
        class Skipped(TestCase):
            @classmethod
            def setUpClass(cls): raise unittest.SkipTest("")
            def test(self): pass
            def test_too(self): pass
    """,
    "shop/test_b.py": """
        from django.test import TestCase
        from shop.models import Item
        class Items(TestCase):
            fixtures = ["items"]
            def test(self): assert Item.objects.count() == 1
    """,
}


@pytest.mark.parametrize("args", [(), ("--parallel", "2")])
def test_a_record_holds_what_django_loads_by_convention(tmp_path, args):
    job = suite(tmp_path, DJANGO, django_venv(), command=("python3", "manage.py", "test"), args=args)
    (job.root / "shop/fixtures").mkdir()
    (job.root / "shop/fixtures/items.json").write_text('[{"model": "shop.item", "pk": 1, "fields": {}}]')
    run = job.execute()
    assert run.exit.clean and run.statuses == {"shop/test_a.py": "pass", "shop/test_b.py": "pass"}, run.log
    usage = run.usage("shop/test_a.py")
    assert (usage.opaque, usage.leaves) == (None, "all")
    assert {"shop/templates/page.html", "shop/fixtures/items.json"} <= set(usage.read)
    assert "shop/migrations/0001_initial.py" in usage.modules and "shop/migrations" in usage.listed

    (job.root / "shop/fixtures/items.json").write_text('[{"model": "shop.item", "pk": 1, "fields": {"a": 1}}]')
    assert job.execute("shop/test_b.py").statuses["shop/test_b.py"] != "pass"
