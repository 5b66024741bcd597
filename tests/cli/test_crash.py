import platform
import sys
from importlib import metadata

import truegreen

SECRET = "hunter2-is-a-secret"
BUGGY = """if True:
    import os, truegreen.cli, truegreen.cli.output
    def bug(*_):
        raise RuntimeError("lost " + os.environ["TOKEN"] + "\\x1b[2J")
    truegreen.cli.output.emit_plan = bug
    truegreen.cli.main()
"""


BREAK_THE_LOG = """\
    import truegreen.cli.crash
    truegreen.cli.crash.write_atomically = bug
    truegreen.cli.main()"""


def crash(project):
    project.configure('sandbox.env = ["TOKEN"]\ngates.a.run = "true"')
    result = project.run(sys.executable, "-c", BUGGY, "plan", "--format", "json", TOKEN=SECRET)
    assert (result.code, result.out) == (70, "")
    assert "RuntimeError: lost ***\\x1b[2J\nThis is a bug in truegreen" in result.err
    return result


def test_a_crash_leaves_a_log_with_versions_and_no_secret(project):
    result = crash(project)
    log = project.base / "state/state/crash.log"
    assert result.err.endswith(f"this log: {log}\n")
    assert {
        "command: truegreen plan --format json",
        f"truegreen: {truegreen.__version__}",
        f"python: CPython {platform.python_version()}",
        f"git: {project.git('--version').removeprefix('git version ')}",
        f"platform: {platform.platform()}",
        f"msgspec: {metadata.version('msgspec')}",
        "Traceback (most recent call last):",
        "RuntimeError: lost ***\\x1b[2J",
    } <= set(log.read_text().splitlines())
    assert "hunter2" not in log.read_text() + result.err and "mypy" not in log.read_text()
    assert log.stat().st_mode & 0o777 == 0o600


def test_a_crash_is_reported_even_if_its_log_cannot_be_written(project):
    program = BUGGY.replace("    truegreen.cli.main()", BREAK_THE_LOG)
    result = project.configure('gates.a.run = "true"').run(sys.executable, "-c", program, "plan", TOKEN="it")
    assert result.code == 70 and "RuntimeError: lost it" in result.err and result.err.endswith("the lines above.\n")
