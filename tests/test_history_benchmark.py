"""The benchmark that replays a repository's commits."""

import os
import re
import sys

from scripts.toolchain import toolchain
from tests.support.manual import ROOT

# The gate leaves out a file, so that there is a failure to miss.
CONFIG = 'gates.unit = { runner = "pytest", isolate = true, tests = ["test_quick.py", "test_slow.py"] }'
PASSING = "def test_it():\n    pass\n"


def test_it_reports_shares_and_a_miss_and_leaves_the_clone_alone(project):
    slow = "import time\n\ndef test_it():\n    time.sleep(0.2)\n"
    project.use("pytest").commit({"test_quick.py": PASSING, "test_slow.py": slow, "test_left_out.py": PASSING})
    project.commit({"test_quick.py": PASSING + "    assert 1\n", "test_left_out.py": PASSING + "    assert 0\n"})
    project.write({"test_slow.py": "uncommitted work"})
    config = project.base / "config.toml"
    config.write_text(CONFIG)
    before = project.state()

    options = ("--runner", "pytest", "--config", config, "--peer", f"touch {project.root}/litter")
    path = f"{toolchain().pytest_venv / 'bin'}{os.pathsep}{project.env['PATH']}"
    tools = os.environ.get("TRUEGREEN_DEV") or os.path.expanduser("~/.cache/truegreen-dev")
    argv = (sys.executable, "-m", "benchmarks.history", project.root, *options)
    result = project.run(*argv, cwd=ROOT, PATH=path, TRUEGREEN_DEV=tools)

    assert result.code == 1, result.text
    assert "engine bubblewrap" in result.out
    [share] = re.findall(r"1 of 3 files +(\d+)% of test time  pass; main reason: \S+ test_quick.py", result.out)
    assert int(share) < 33
    assert "MISSED by truegreen: test_left_out.py\n" in result.out
    assert "failures: 1; missed by truegreen: 1; by the peer: 1" in result.out
    assert project.state() == before
