"""A file that comes, goes or grows in another package reruns only the gates that can find it."""

import json

import pytest

from tests.support.project import Project

CHECKS = {
    "own": "cat src/index.js",
    "asks": "test ! -e ../other/src/new.js",
    "asks-by-name": "test ! -e node_modules/@x/named/src/new.js",
    "lists": "find .. -name new.js",
    "reads": "cat ../other/src/index.js",
    "documents": "test ! -e ../../docs/guide/new.md",
    "git": "git ls-files ../..",
}
CONFIG = '[workspace.gates.check]\nhaving = ["check.sh"]\nrun = "tsup"\n'
CONFIG += '[workspace.gates.unknown]\ndir = "p/own"\nrun = "house-rules"'
# Stands in for a well-known tool, whose config may ask about any path.
PROGRAMS = {"tsup": "sh check.sh", "house-rules": "test ! -e ../other/src/new.js"}
EVERY = set(CHECKS)


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("distance")).configure(CONFIG)
    project.write({"package.json": '{"workspaces": ["p/*"]}', "docs/guide/old.md": "1", "tools/old.js": "1"})
    for name in (*CHECKS, "other"):
        project.write({f"p/{name}/package.json": "{}", f"p/{name}/src/index.js": "1"})
    project.write({f"p/{name}/check.sh": check for name, check in CHECKS.items()})
    project.write({"p/other/package.json": json.dumps({"name": "@x/named"}), "p/other/src/big.js": "1"})
    project.write({".gitignore": "node_modules", "node_modules/.pnpm/lock.yaml": record("^1.0.0", "1.0.0")})
    project.write({f"node_modules/.bin/{name}": f"#!/bin/sh\n{line}\n" for name, line in PROGRAMS.items()})
    (project.root / "p/own/node_modules").mkdir()
    (project.root / "p/own/node_modules/linked").symlink_to("../../other")
    project.commit().check()
    return project


def record(specifier, version):
    return (
        f"importers:\n  .:\n    dependencies:\n      a:\n        specifier: {specifier}\n        version: {version}\n"
    )


@pytest.mark.parametrize(
    ("change", "rerun"),
    [
        ({"p/other/src/new.js": "1"}, {"asks", "asks-by-name", "lists", "reads", "git"}),
        ({"p/other/src/big.js": None}, {"asks", "asks-by-name", "lists", "reads", "git"}),
        ({"p/fresh/package.json": "{}", "p/fresh/deep/new.js": "1"}, {"lists", "git"}),
        ({"p/other/package.json": '{"name": "@x/named", "v": 2}'}, {"lists", "git"}),
        ({"p/own/public/new.png": "1"}, {"own", "lists", "git"}),
        ({"docs/guide/new.md": "1"}, {"documents", "git"}),
        ({"tools/new.js": "1"}, EVERY),
        ({"NEW.md": "1"}, EVERY),
        ({"node_modules/.pnpm/lock.yaml": record("~1.0.0", "1.0.0")}, set()),
        ({"node_modules/.pnpm/lock.yaml": record("^1.0.0", "1.0.1")}, EVERY),
    ],
)
def test_a_change_reruns(passed, change, rerun):
    passed.write({"node_modules/.pnpm/lock.yaml": record("^1.0.0", "1.0.0")}).git("reset", "-q", "--hard")
    gates = passed.stage(change).plan("check").json["gates"]
    assert {gate["name"].removeprefix("check:") for gate in gates if gate["action"] == "run"} == rerun


def test_an_unknown_program_may_have_any_folder_built_in(passed):
    passed.write({"node_modules/.pnpm/lock.yaml": record("^1.0.0", "1.0.0")}).git("reset", "-q", "--hard")
    assert passed.stage({"p/other/src/big.js": "22"}).plan("unknown").gate()["action"] != "run"
    passed.stage({"p/other/src/new.js": "1"}).check("unknown", expect=1)
