"""Children that lie, or whose report is missing or cut short."""

import json
import sys

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import project
from truegreen.runners.protocol import NoListing
from truegreen.runners.registry import RUNNERS

PASSED, END, FINISH = (
    '{"event": "case", "test": 0, "outcome": "passed"}\n',
    '{"event": "end", "test": 0}\n',
    '{"event": "finish"}\n',
)
WRITER = """
import json, os, sys, time
request = json.load(open(os.environ["TRUEGREEN_REQUEST"]))
with open(request["answers"], "a") as answers:
    answers.write(sys.argv[1])
exec(sys.argv[2])
"""


def pretend(tmp_path, answers, then="", timeout=60):
    gate = runner_gate("jest", command=(sys.executable, "-c", WRITER, answers, then), timeout=timeout)
    return project(tmp_path, gate, {"a": ""})


@pytest.mark.parametrize("runner", RUNNERS)
def test_printed_words_and_a_clean_exit_are_no_evidence(tmp_path, runner):
    gate = runner_gate(runner, command=("sh", "-c", "echo PASS 1 passed", "sh"))
    run = project(tmp_path, gate, {"a.test.js": ""}).execute("a.test.js")
    assert "pass" not in run.statuses.values()
    assert "PASS" in run.log


@pytest.mark.parametrize("runner", ["vitest", "jest", "node", "pytest"])
@pytest.mark.parametrize(("program", "says"), [("true", "status 0"), ("not-installed", "could not start")])
def test_a_program_that_is_no_runner_gives_no_listing(tmp_path, runner, program, says):
    with pytest.raises(NoListing, match=says):
        project(tmp_path, runner_gate(runner, command=(program,)), {"a": ""}).listing()


def test_a_whole_report_passes(tmp_path):
    run = pretend(tmp_path, PASSED + END + FINISH).execute("a")
    assert (run.statuses, run.exit.clean) == ({"a": "pass"}, True)


@pytest.mark.parametrize(
    ("answers", "then"),
    [
        (PASSED + END[:-5], ""),
        (PASSED + END, ""),
        (PASSED + FINISH, ""),
        (END + FINISH, ""),
        (PASSED + "{\n" + END + FINISH, ""),
        (PASSED + PASSED.replace("passed", "unknown") + END + FINISH, ""),
        (PASSED + '{"event": "snapshot", "test": 0}\n' + END + FINISH, ""),
        (PASSED + END + '{"event": "error", "test": 0, "message": "late"}\n' + FINISH, ""),
        (PASSED + END + FINISH, "sys.exit(1)"),
        (PASSED + END + FINISH, "time.sleep(60)"),
    ],
)
def test_a_flawed_report_or_exit_leaves_no_pass(tmp_path, answers, then):
    run = pretend(tmp_path, answers, then, timeout=1).execute("a")
    assert run.statuses.get("a") != "pass"


def test_a_message_is_made_fit_to_show_and_store(tmp_path):
    message = "\x1b[31m\ud800\x1b[0m\n    at node:internal/x:1\n" + "line\n" * 500 + "    at /p/a:7:1"
    error = json.dumps({"event": "error", "test": 0, "message": message})
    [failure] = pretend(tmp_path, f"{error}\n{END}{FINISH}").execute("a").results["a"].failures
    assert failure.message.startswith("?\nline\n")
    assert (len(failure.message.splitlines()), failure.line) == (81, 7)


def test_many_files_do_not_overflow_the_command_line(tmp_path):
    files = [f"{'long/' * 40}{number}.test.js" for number in range(20_000)]
    run = pretend(tmp_path, FINISH, "sys.exit(len(request['tests']) != 20_000)").execute(*files)
    assert run.exit.clean
