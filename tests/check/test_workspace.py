"""The gates of a workspace's packages, from the config to the verdict."""

import json

from truegreen.state.machine import usable_cores

CONFIG = """
[workspace.gates.build]
script = "build"
run = "mkdir dist && cp source dist/built"
outputs = ["dist/**"]
needs = ["^build"]

[workspace.gates.test]
script = "test"
run = "sh check.sh"
needs = ["^build"]
"""


def package(name, check, *uses):
    manifest = {"name": name, "scripts": {"test": "sh check.sh"}, "dependencies": dict.fromkeys(uses, "*")}
    return {f"p/{name}/package.json": json.dumps(manifest), f"p/{name}/check.sh": check}


def workspace(project):
    core = {"p/core/package.json": '{"name": "core", "scripts": {"build": "x"}}', "p/core/source": "good"}
    project.configure(CONFIG).write({"package.json": '{"workspaces": ["p/*"]}', **core})
    return project.commit(package("ui", "grep good ../core/dist/built", "core"))


def ran(result):
    return [gate["name"] for gate in result.json["gates"] if gate["action"] == "run"]


def test_a_build_reaches_its_users_and_a_new_package_is_checked_at_once(project):
    assert ran(workspace(project).check()) == ["build:core", "test:ui"]
    assert project.stage({"p/core/source": "evil"}).check(expect=1).gate("test:ui")["status"] == "fail"
    project.stage({"p/core/source": "good", **package("new", "exit 1")})
    assert project.check("test", expect=1).gate("test:new")["status"] == "fail"
    project.stage({"p/new/package.json": '{"scripts": {"check": "sh check.sh"}}'})
    assert "package-unchecked" in project.check().ids


def test_a_gate_that_goes_with_its_script_is_a_weakening(project):
    workspace(project).commit(package("other", "true")).stage({"p/other/package.json": "{}"})
    [lost] = project.plan().json["weakened"]
    assert "test:other" in str(lost)


def test_many_gates_share_a_few_copies_of_the_tree_and_see_nothing_of_each_other(project):
    workspace(project)
    for number in range(2 * usable_cores() + 3):
        project.write(package(f"n{number}", "test ! -e ../left && test ! -e ../core/dist && touch ../left"))
    project.commit().check()
    assert len(list(project.base.glob("state/cache/slots/*/tree"))) <= 2 * usable_cores()
