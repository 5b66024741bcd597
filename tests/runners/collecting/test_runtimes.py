"""Whole runs on the oldest and the newest Node, under each runner that Node hosts."""

import os

import pytest

from tests.runners.collecting.layers import collect
from tests.runners.test_runtimes import HOSTS, IMPORTS, node_folder, on_each_host

SIGN = 'exports.sign = function (n) { if (n < 0) { return "NEGATIVE"; } return n ? "POSITIVE" : "ZERO"; };\n'
BODIES = {
    "direct": 'require("./src/sign.cjs").sign(1);',
    "child": 'await require("util").promisify(require("child_process").execFile)(process.execPath, ["child.cjs"]);',
    "data": 'require("assert").equal(await require("fs").promises.readFile("limit.txt", "utf8"), "1");',
}


def write(project, line, runner, tools):
    if tools:
        project.use(tools)
    project.env["PATH"] = f"{node_folder(line)}{os.pathsep}{project.env['PATH']}"
    for name, body in BODIES.items():
        project.write({f"{name}.test.js": f'{IMPORTS[runner]} test("it", async () => {{ {body} }});'})
    project.write({"package.json": "{}", "limit.txt": "1", "src/sign.cjs": SIGN})
    project.write({"child.cjs": 'require("./src/sign.cjs").sign(-1);'})
    return project.configure(
        f'[gates.unit]\nrunner = "{runner}"\n[coverage]\nmarks = false\nsources = ["src/**"]'
    ).commit()


@on_each_host
def test_coverage_is_collected(project, line, runner, tools):
    layer = collect(write(project, line, runner, tools))
    assert (set(layer.statuses.values()), layer.missing) == ({"pass"}, [])
    assert layer.layer["runtimes"]["node"].startswith(f"{line}.")
    assert layer.count('"POSITIVE"', "direct.test.js") == 1
    assert layer.count('"NEGATIVE"', "child.test.js") == 1
    assert layer.branches("src/sign.cjs") == (3, 4)


@pytest.mark.parametrize(("line", "runner", "tools"), [host for host in HOSTS if host[0] == 26])
def test_a_check_selects_on_the_newest_node(project, line, runner, tools):
    write(project, line, runner, tools).check()
    project.write({"limit.txt": "2"})
    assert project.check(expect=1).files() == {"data.test.js"}
