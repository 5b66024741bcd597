"""A Python runner is not started to list its files after an edit to code, if its run can confirm them."""

import json

import pytest

from tests.support.project import Project

TEST = (
    "import unittest\nfrom shop import price\nclass T(unittest.TestCase):\n    def test(self): assert price() == {}\n"
)
SHOP = "LEFT_OUT = {!r}\ndef price():\n    return {}\n"
CHOOSERS = {
    "pytest": {
        "truegreen.toml": '[gates.unit]\nrunner = "pytest"\n',
        "conftest.py": "import shop\ncollect_ignore = [f'{name}.py' for name in shop.LEFT_OUT]\n",
    },
    "unittest": {
        "truegreen.toml": '[gates.unit]\nrunner = "unittest"\ncommand = ["python3", "runtests.py"]\n',
        "runtests.py": """
            import unittest, shop
            pattern = "test_good.py" if shop.LEFT_OUT else "test_*.py"
            unittest.main(None, argv=["runtests", "discover", "-p", pattern])
        """,
    },
}


def starts(result):
    lines = (result.run_dir / "timings.jsonl").read_text().splitlines()
    return sum("argv" in json.loads(line) for line in lines)


@pytest.mark.parametrize("runner", CHOOSERS)
def test_a_run_confirms_the_files_or_has_them_listed_again(tmp_path, runner):
    files = {"shop.py": SHOP.format(["test_bad"], 1), "test_good.py": TEST.format(1), "test_bad.py": TEST.format(2)}
    project = Project(tmp_path).use("pytest").commit(files | CHOOSERS[runner])
    assert project.check().files() == {"test_good.py"}

    assert starts(project.commit({"shop.py": SHOP.format(["test_bad"], "2 - 1")}).check()) == 1
    assert starts(project.check("--staged")) == 0

    widened = project.commit({"shop.py": SHOP.format([], "2 - 1")}).check("--keep-going", expect=1)
    assert widened.files() == {"test_good.py", "test_bad.py"}

    # Every pass holds for this text, and only a listing can show that the failing file is gone.
    project.commit({"shop.py": SHOP.format(["test_bad"], 1)}).check()
    project.commit({"shop.py": SHOP.format([], "2 - 1")}).check(expect=1)


def test_an_edit_that_breaks_the_conftest_is_reported_as_a_listing_would(tmp_path):
    files = {"shop.py": SHOP.format([], 1), "test_good.py": TEST.format(1)}
    project = Project(tmp_path).use("pytest").commit(files | CHOOSERS["pytest"])
    project.check()
    assert "no-listing" in project.commit({"shop.py": "raise ValueError"}).check(expect=3).ids
