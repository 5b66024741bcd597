"""The benchmark that replays a repository's commits."""

import os
import re
import sys

from scripts.toolchain import toolchain
from tests.support.manual import ROOT

# The gate leaves out a file, so that there is a failure to miss.
CONFIG = 'gates.unit = { runner = "pytest", isolate = true, tests = ["test_quick.py", "test_slow.py"] }'
PASSING = "def test_it():\n    pass\n"


def replay(project, *options, module="benchmarks.history"):
    path = f"{toolchain().pytest_venv / 'bin'}{os.pathsep}{project.env['PATH']}"
    tools = os.environ.get("TRUEGREEN_DEV") or os.path.expanduser("~/.cache/truegreen-dev")
    argv = (sys.executable, "-m", module, project.root, *options)
    return project.run(*argv, cwd=ROOT, PATH=path, TRUEGREEN_DEV=tools)


def test_it_reports_shares_and_a_miss_and_leaves_the_clone_alone(project):
    slow = "import time\n\ndef test_it():\n    time.sleep(0.2)\n"
    project.use("pytest").commit({"test_quick.py": PASSING, "test_slow.py": slow, "test_left_out.py": PASSING})
    project.commit({"test_quick.py": PASSING + "    assert 1\n", "test_left_out.py": PASSING + "    assert 0\n"})
    project.write({"test_slow.py": "uncommitted work"})
    config = project.base / "config.toml"
    config.write_text(CONFIG)
    before = project.state()

    result = replay(project, "--runner", "pytest", "--config", config, "--peer", f"touch {project.root}/litter")

    assert result.code == 1, result.text
    assert "engine bubblewrap" in result.out
    [share] = re.findall(r"1 of 3 files +(\d+)% of test time  pass; main reason: \S+ test_quick.py", result.out)
    assert int(share) < 33
    assert "MISSED by truegreen: test_left_out.py\n" in result.out
    assert "failures: 1; missed by truegreen: 1; by the peer: 1" in result.out
    assert project.state() == before


def test_it_installs_keeps_what_the_runner_did_and_names_the_open_tests(project):
    runs = project.base / "runs"
    installs = project.base / "installs"
    # It fails the first time that it runs.
    flaky = f"""
        import fs from "node:fs"
        test("it", () => {{
            fs.appendFileSync("{runs}", "x")
            expect(fs.readFileSync("{runs}", "utf8")).not.toBe("x")
        }})
    """
    files = {".gitignore": "node_modules\n", "package.json": "{}", "value.js": "export default 1\n"}
    files["truegreen.toml"] = 'gates.unit = { runner = "vitest", args = ["--globals"] }'
    files["value.test.js"] = 'import value from "./value.js"\ntest("it", () => expect(value).toBe(1))\n'
    project.commit(files | {"flaky.test.js": flaky})
    project.commit({"value.js": "export default 2\n"})
    install = f"ln -sfn {toolchain().node_modules('vitest4')} node_modules && printf x >> {installs}"
    options = ["--runner", "vitest", "--args=--globals --no-cache", "--base", "--plan-only"]
    options += ["--install", install, "--keep", project.base / "kept"]

    first = replay(project, *options)

    assert first.code == 0, first.text
    assert "failing already" not in first.out
    assert "kept" not in first.out
    assert re.search(r"beyond the peer's files: 1, of which 1 open\n +1 open flaky.test.js", first.out)
    assert "failures: 1; missed by truegreen: 0; by the peer: 0" in first.out
    assert installs.read_text() == "xxx", "once for each side, since the last commit changes no manifest"
    runs.unlink()

    second = replay(project, *options)

    assert "kept from an earlier replay: the full run and the peer at 1 commits" in second.out
    assert "failures: 1; missed by truegreen: 0; by the peer: 0" in second.out
    assert not runs.exists()


def test_mochas_peer_is_the_bare_suite_and_a_failing_hook_counts_for_its_file(project):
    slow = 'it("waits", (done) => setTimeout(done, 200))\n'
    hooked = 'describe("it", () => {{ before(() => {{ {} }}); it("passes", () => {{}}) }})\n'
    files = {".gitignore": "node_modules\n", "truegreen.toml": 'gates.unit = { runner = "mocha" }'}
    project.commit(files | {"test/slow.js": slow, "test/hooked.js": hooked.format("")})
    project.commit({"test/hooked.js": hooked.format('throw new Error("no")')})
    install = f"ln -sfn {toolchain().node_modules('mocha12')} node_modules"

    result = replay(project, "--runner", "mocha", "--install", install)

    assert result.code == 0, result.text
    assert re.search(r"peer +[\d.]+ s +2 of 2 files +100% of test time  exit 1", result.out)
    assert "the full run failed: test/hooked.js\n" in result.out
    assert "failures: 1; missed by truegreen: 0; by the peer: 0" in result.out


def test_a_whole_commit_misses_what_only_its_whole_project_command_finds(project):
    case = "import unittest\nclass A(unittest.TestCase):\n    def test_it(self): pass\n"
    project.use("pytest").commit({"test_a.py": case, "a.txt": "fine", "b.md": "fine"})
    project.commit({"a.txt": "BAD", "b.md": "BAD"})
    config = project.base / "config.toml"
    config.write_text(
        'gates.unit.runner = "pytest"\ngates.found.run = "! grep BAD a.txt"\ngates.narrow.run = "! grep BAD test_a.py"'
    )
    options = ["--config", config, "--runner", "unittest", "--types", "true"]
    options += ["--lint-staged", "true", "--staged", "{}"]
    options += ["--whole", "found=! grep BAD a.txt", "--whole", "narrow=! grep BAD b.md"]

    result = replay(project, *options, module="benchmarks.history.whole")

    assert result.code == 1, result.text
    assert "MISSED by truegreen: narrow\n" in result.out
    assert "commits that fail: 1; with a miss by truegreen: 1; passed by the stack: 1" in result.out
