"""Users' text stays text, on a terminal and in a CI log."""

import os
import pty
import subprocess
import termios
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.project import COMMAND
from truegreen.model.words import plain
from truegreen.report.text import uncoloured, write

HOSTILE = r"printf '\\033]0;title\\007\\033[2J\\033c\\n::error::forged\\n  ##[group]x\\nPASS\\n'; exit 1"


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["::", " ", "##[", "\x1b", "\n", "\r", "\x9b", "\u202e", "\udce9", "é"]), max_size=6))
def test_no_text_becomes_a_command(pieces):
    line = plain("".join(pieces))
    assert line.isprintable()
    assert not line.lstrip().startswith("::")
    assert "##[" not in line


def test_a_gates_output_is_quoted(project):
    result = project.configure(f'gates.a.run = "{HOSTILE}"').truegreen("check")
    assert "\x1b" not in result.text
    assert "##[" not in result.text
    assert [line for line in result.out.splitlines() if "forged" in line or "PASS" in line] == [
        "  | ::error::forged",
        "  | PASS",
    ]
    assert result.err.splitlines()[0] == "a: running"


def test_a_terminal_gets_live_progress_and_then_the_verdict(project):
    seen, progress = project.base / "seen", b"running    a  [...................."
    script = f"until [ -e {seen} ]; do sleep 0.02; done; false"
    project.configure(f'gates.a = {{ each = ["*.txt"], run = ["sh", "-c", "{script}", "{{file}}"], timeout = 30 }}')
    project.write({"[bold]\x1b[5m.txt": ""})
    ours, theirs = pty.openpty()
    env = project.env | {"TERM": "xterm", "TRUEGREEN_ENGINE": "none"}
    check = subprocess.Popen([*COMMAND, "check"], cwd=project.root, env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
            if progress in screen:
                seen.touch()
    os.close(ours)
    assert check.wait() == 1
    assert progress in screen
    assert b"\x1b[1;31mFAIL\x1b[0m in " in screen
    assert rb"[bold]\x1b[5m.txt" in screen
    assert b"\x1b[5m" not in screen


def test_a_narrow_terminal_gets_the_verdict_in_whole_parts():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 30))
    with open(theirs, "w") as terminal:
        write(terminal, ["PASS (partial) in 1 s | gates: 1 run | engine: none | /a/folder"])
    with open(ours) as screen:
        lines = [uncoloured(screen.readline()).rstrip() for _ in range(3)]
    assert lines == ["PASS (partial) in 1 s", "  gates: 1 run | engine: none", "  /a/folder"]


def test_a_long_traceback_shows_its_error_and_is_shown_once(project):
    fixture = "import pytest\n@pytest.fixture\ndef db():\n" + "    x = 1\n" * 60 + "    raise OSError('no ' + 'base')\n"
    project.use("pytest").configure('gates.unit = { runner = "pytest", args = ["--tb=long", "--no-summary"] }')
    project.write({"conftest.py": fixture, "test_a.py": "def test_a(db): pass\ndef test_b(db): pass"})
    shown = project.truegreen("check", "--keep-going").out.partition("  x test_a.py")[2]
    assert shown.count("OSError: no base") == 1
    assert "test_b\n    (the same as above)" in shown


def test_a_warning_is_no_error_beside_a_failure(project):
    result = project.configure('budget = 0.001\ngates.a.run = "false"\nledger.url = "../none"').truegreen("check")
    leads = {line.rpartition(" ")[2]: line.partition(" ")[0] for line in result.out.splitlines()}
    assert (result.code, leads["[over-budget]"], leads["[ledger-miss]"]) == (1, "warning:", "warning:")
    assert "error: " not in result.out


def test_the_log_is_shown_only_where_no_failure_explains_the_verdict(project):
    test = 'console.log("PRINTED"); require("node:test")("a", () => { %s });'
    project.configure('gates.a.runner = "node"').write({"a.test.js": test % 'throw Error("THROWN")'})
    said = project.truegreen("check").out
    assert ("THROWN" in said, "the end of" in said, "  log: " in said) == (True, False, True)
    assert "PRINTED" in project.write({"a.test.js": test % "process.exit(0)"}).truegreen("check").out


def test_a_mistyped_command_gets_the_nearest(project):
    result = project.truegreen("chek")
    assert (result.code, "Did you mean 'check'?" in result.err) == (2, True)
