"""What is kept of a run that did not pass."""

import signal

import pytest

from tests.plan.reuse.projects import BOTH, SMALL, node_test
from tests.support.project import wait_until

FAILING = {"z.test.js": node_test("", "assert(false);")}
WRITES = node_test('import fs from "node:fs";', 'fs.appendFileSync("math.js", "\\n");')


def test_files_that_passed_beside_a_failure_keep_their_passes(project):
    project.commit(SMALL | FAILING).check("--serial", expect=1)
    assert project.check(expect=1).files() == {"z.test.js"}
    assert project.write({"z.test.js": node_test()}).check().files("reuse") == BOTH


def test_a_filtered_run_keeps_nothing(project):
    project.commit(SMALL).check("--only", "add.test.js")
    assert project.plan().files() == BOTH


def interrupted(project, files, how):
    project.env["TRUEGREEN_ENGINE"] = "none"
    mark = project.base / "started"
    waits = f'fs.writeFileSync("{mark}", ""); await new Promise((done) => setTimeout(done, 20000));'
    project.commit(files | {"z.test.js": node_test('import fs from "node:fs";', waits)})
    check = project.start("check", "--serial", doomed=how == signal.SIGKILL)
    wait_until(mark.exists)
    check.send_signal(how)
    check.communicate()
    return project.plan().files("reuse")


def test_files_that_finished_before_an_interrupt_keep_their_passes(project):
    assert interrupted(project, SMALL, signal.SIGINT) == BOTH


def test_a_kill_keeps_nothing(project):
    assert interrupted(project, SMALL, signal.SIGKILL) == set()


def test_an_interrupt_hides_no_change_to_a_tracked_file(project):
    assert interrupted(project, SMALL | {"writes.test.js": WRITES}, signal.SIGINT) == set()


def test_a_failure_hides_no_change_to_a_tracked_file(project):
    project.commit(SMALL | FAILING | {"writes.test.js": WRITES}).check("--serial", expect=1)
    assert "tree-modified" in project.write({"z.test.js": node_test()}).check(expect=1).ids


@pytest.mark.parametrize(
    ("conftest", "settings", "kept"),
    [
        ("", "", {"test_a.py"}),
        ("import pytest\n@pytest.fixture(scope='session')\ndef server():\n    yield\n", "", set()),
        ("", 'args = ["--cov=.", "--cov-fail-under=90"]\nthresholds = "full"', set()),
    ],
    ids=["plain", "session fixture", "threshold"],
)
def test_nothing_is_kept_that_the_end_of_the_run_was_yet_to_judge(project, conftest, settings, kept):
    files = {"test_a.py": "def test_a(): pass", "test_z.py": "def test_z(): assert False"}
    project.use("pytest").configure(f'[gates.unit]\nrunner = "pytest"\n{settings}')
    project.commit(files | {"conftest.py": conftest}).check(expect=1)
    assert project.plan().files("reuse") == kept
