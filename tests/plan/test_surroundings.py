"""Another package's files concern a gate only where something of the gate leads there."""

import json

import pytest

TEST = 'import test from "node:test";\n{}\ntest("it", () => {{}});\n'
PACKAGES = ("core", "used", "listed", "base", "deeper", "including", "site")
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "node"\ndir = "packages/core"\n',
    "package.json": json.dumps({"workspaces": [f"packages/{name}" for name in PACKAGES]}),
    **{f"packages/{name}/package.json": f'{{"name": "@a/{name}", "type": "module"}}' for name in PACKAGES},
    "packages/core/package.json": '{"type": "module", "babel": {"presets": ["@a/listed"]}}',
    "packages/core/tsconfig.json": '{"extends": ["../base/shared.json", "./settings/own"]}',
    "packages/core/settings/own.json": "{}",
    "packages/core/a.test.js": TEST.format('import "../used/index.js";'),
    "packages/core/open.test.js": TEST.format('import fs from "node:fs"; fs.readFileSync("./settings/own.json");'),
    "packages/used/index.js": "",
    "packages/base/shared.json": '{"extends": "../deeper/shared.json"}',
    "packages/deeper/shared.json": "{}",
    "packages/including/tsconfig.json": '{"include": ["../core"]}',
    "packages/site/postcss.config.js": 'import "./plugin.js";',
    "packages/site/plugin.js": 'import "node:fs";',
    "packages/site/data.bin": "",
}
OPEN = {"packages/core/open.test.js"}
EVERY = OPEN | {"packages/core/a.test.js"}


def test_what_no_tool_of_the_gate_comes_upon_selects_only_open_tests(repository):
    edits = {
        "packages/site/package.json": '{"name": "@a/site", "type": "commonjs"}',
        "packages/site/tsconfig.json": "{}",
        "packages/site/plugin.js": "",
        "packages/site/data.bin": None,
        "packages/new/package.json": "{}",
        "packages/core/logo.png": "",
        "packages/core/locales/en.json": "{}",
        "renovate.json": "{}",
        "packages/core/native/Cargo.toml": "",
        "packages/core/native/src/main.rs": "",
    }
    assert repository.write(edits).plan("--base", "HEAD").files() == OPEN


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("packages/used/package.json", '{"type": "commonjs"}'),
        ("packages/listed/package.json", '{"name": "renamed"}'),
        ("packages/deeper/shared.json", "[]"),
        ("packages/including/tsconfig.json", "{}"),
        ("packages/site/tsconfig.json", '{"include": ["../core"]}'),
        ("packages/site/package.json", "{"),
        ("packages/site/.env", ""),
        ("packages/tsconfig.json", "{}"),
        ("packages/core/settings/own.json", "[]"),
        ("packages/core/some-tool.json", "{}"),
        ("packages/core/.config/some-tool.json", "{}"),
        ("patches/some.patch", ""),
    ],
)
def test_what_a_tool_may_come_upon_selects_every_test(repository, path, text):
    assert repository.write({path: text}).plan("--base", "HEAD").files() == EVERY


def test_a_config_that_imports_an_unknown_package_may_read_anything(project):
    files = {"package.json": '{"dependencies": {"loader": "*"}}', "babel.config.js": 'import "loader";'}
    project.commit(
        FILES | files | {".gitignore": "node_modules", "node_modules/loader/package.json": '{"version": "1.0.0"}'}
    )
    for path in ("packages/site/data.bin", "settings/default.json"):
        project.git("checkout", "-q", ".")
        assert project.write({path: "{}"}).plan("--base", "HEAD").files() == EVERY


def test_without_a_trace_a_pass_heeds_only_the_packages_that_bear_on_it(project):
    loads = 'await import(atob("Li4vbG9hZGVkL2luZGV4Lmpz"));'  # ../loaded/index.js
    loader = "packages/core/loader.test.js"
    more = {loader: TEST.format(loads), "packages/loaded/package.json": "{}", "packages/loaded/index.js": ""}
    project.env["TRUEGREEN_TRACE"] = "off"
    project.commit(FILES | more).check()
    for edits, chosen in (
        ({"packages/site/tsconfig.json": "{}", "packages/site/postcss.config.js": ""}, set()),
        ({"packages/loaded/package.json": '{"type": "commonjs"}'}, {loader}),
        ({"packages/including/tsconfig.json": "{}"}, EVERY | {loader}),
    ):
        project.git("clean", "-qfd")
        project.git("checkout", "-q", ".")
        assert project.write(edits).plan().files() == chosen
