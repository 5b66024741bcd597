"""What a check does with a probe that fails its self-test."""

import shutil
from pathlib import Path

import pytest

import truegreen
from scripts.toolchain import NEWEST_NODES, newest_node, toolchain

CONFIG = 'gates.unit.runner = "node"\ncoverage.sources = ["lib.js"]\n'
TEST = 'require("node:test")("it", async () => require("node:assert").equal(String(%s), "1"));\n'
# As the first release did on Node 26, it leaves out what is read asynchronously. It counts nothing there either.
BLIND_ON_26 = """
    if (process.versions.node.startsWith("26.")) {
        const { promises, readFileSync } = require("fs"), journal = require("./journal.cjs");
        promises.readFile = async (...given) => journal.unwatched(() => readFileSync(...given));
        if (journal.settings?.capture) {
            const { Session } = require("inspector"), { post } = Session.prototype;
            Session.prototype.post = function (method, ...rest) {
                if (method === "Profiler.startPreciseCoverage") rest[0] = { callCount: true, detailed: false };
                return post.call(this, method, ...rest);
            };
        }
    }
"""


@pytest.fixture(scope="module")
def blind_copy(tmp_path_factory):
    """A folder for `PYTHONPATH`."""
    folder = tmp_path_factory.mktemp("blind")
    package = shutil.copytree(Path(truegreen.__file__).parent, folder / "truegreen")
    start = package / "runners/probes/watch/start.cjs"
    start.write_text(BLIND_ON_26 + start.read_text())
    return str(folder)


def test_a_child_in_a_runtime_where_the_probe_is_blind_makes_only_its_test_run(project, blind_copy):
    child = f'require("node:child_process").execFileSync("{newest_node(26)}/node", ["child.js"])'
    files = {
        "child.js": 'require("fs").promises.readFile("data.txt").then((data) => process.stdout.write(data));',
        "data.txt": "1",
        "child.test.js": TEST % child,
        # With the data known to be another test's, nothing but the record could tie it to the child.
        "plain.test.js": TEST % 'require("fs").readFileSync("data.txt").length',
        "other.test.js": TEST % "1",
    }
    project.env |= {"PYTHONPATH": blind_copy, "TRUEGREEN_ENGINE": "none"}
    [warning] = project.configure(CONFIG).commit(files).check().gate()["diagnostics"]
    assert warning["id"] == "probe-blind"
    assert f"Node {NEWEST_NODES[26]} does not see readFile with a promise" in warning["message"]
    plan = project.write({"data.txt": "2"}).plan()
    assert plan.files() == {"child.test.js", "plain.test.js"}
    assert plan.reason("child.test.js")["detail"] == warning["message"]


def test_blind_coverage_gives_its_cause_and_no_figures(project, blind_copy):
    project.env |= {"PYTHONPATH": blind_copy, "PATH": f"{newest_node(26)}:{project.env['PATH']}"}
    project.configure(CONFIG).commit({"lib.js": "exports.one = () => 1;", "a.test.js": TEST % 'require("./lib").one()'})
    result = project.truegreen("coverage")
    assert (result.code, "%" in result.text) == (3, False), result.text
    assert f"the probe for Node {NEWEST_NODES[26]} does not see what runs in" in result.text
    assert "[probe-blind]" in result.text
    doctor = project.truegreen("doctor")
    assert [line.split()[0] for line in doctor.out.splitlines() if "does not see" in line] == ["warning", "error"]


def test_a_pass_is_noted_once_and_only_by_a_check_that_runs_tests(project):
    notes = project.base / "notes"
    project.use("pytest").configure('gates.unit.runner = "pytest"').commit({"test_a.py": "def test_a(): pass"})
    project.env["TRUEGREEN_SELF_TESTS"] = str(notes)
    assert project.check().ids == set()
    written = {note: note.stat().st_ino for note in notes.iterdir()}
    assert sorted(note.read_text().split()[0] for note in written) == ["Python", "pytest"]
    assert "its probe passes the self-test on Python" in project.truegreen("doctor").out
    assert project.check("--all", TRUEGREEN_ENGINE="none").ids == set()
    assert {note: note.stat().st_ino for note in notes.iterdir()} == written
    shutil.rmtree(notes)
    assert project.write({"README.md": ""}).check().files() == set()
    assert not notes.exists()


@pytest.mark.parametrize(("tools", "script"), [("vitest5", "vitest/vitest.mjs"), ("jest30", "jest/bin/jest.js")])
def test_a_runner_that_only_the_command_can_find_is_tried(project, tools, script):
    command = ["node", str(toolchain().node_modules(tools) / script)]
    runner = tools.rstrip("0123456789")
    args = ["--globals"] if runner == "vitest" else []
    config = f'gates.unit = {{ runner = "{runner}", command = {command}, args = {args} }}'
    files = {"package.json": "{}", "a.test.js": 'test("it", () => {});', "unused.js": ""}
    project.env["TRUEGREEN_ENGINE"] = "none"
    assert "probe-blind" not in project.configure(config).commit(files).check().ids
    assert project.write({"unused.js": "1;"}).plan().files() == set()
