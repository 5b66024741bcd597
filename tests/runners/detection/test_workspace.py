"""`init` gives a workspace's packages their gates, in a few tables that stand for all of them."""

import json
import tomllib

import pytest

from truegreen.config.workspace.tables import Member
from truegreen.context.policy import policy_of
from truegreen.git.capture import Snapshot
from truegreen.project.detection.delegations import read_delegation
from truegreen.project.detection.scripts import Step
from truegreen.setup.init import write_config

TEST = {"a.test.js": 'import test from "node:test"; test("a", () => {});'}


@pytest.fixture
def init(project, monkeypatch):
    """Returns the config's text, and the gates that it stands for. Files may be added after it."""
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    monkeypatch.chdir(project.root)

    def write(files):
        project.stage({path: json.dumps(text) if isinstance(text, dict) else text for path, text in files.items()})

    def run(files, later=None, *, has_config=True):
        write({".gitignore": "node_modules\n.venv\n", **files})
        text = None
        if has_config:
            write_config(Snapshot())
            text = (project.root / "truegreen.toml").read_text()
        write(later or {})
        snapshot = Snapshot()
        found = policy_of(snapshot.repository, snapshot.tree)
        assert found.policy.packages.unchecked == ()
        return text, found.policy.gates

    return run


def root(**scripts):
    return {"package.json": {"workspaces": ["p/*"], "scripts": scripts}}


def package(name, *uses, fields=None, **scripts):
    manifest = {"name": name, "dependencies": dict.fromkeys(uses, "*"), "scripts": scripts, **(fields or {})}
    return {f"p/{name}/package.json": manifest, **{f"p/{name}/{path}": text for path, text in TEST.items()}}


def library(name, *uses, **scripts):
    return package(name, *uses, fields={"main": "dist/index.js"}, build="node build.js", **scripts)


def needs(gates):
    return {name: list(gate.needs) for name, gate in gates.items()}


def test_fifty_alike_packages_take_three_tables_and_a_new_or_edited_one_runs_whole(init):
    files = root(test="npm run build --workspaces && npm test --workspaces") | library("n0", test="node --test")
    for number in range(1, 50):
        files |= library(f"n{number}", "n0", test="node --test")
    later = package("new", "n1", test="node --test") | library("n2", "n0", test="node --test && node more.js")

    text, gates = init(files, later)

    assert list(tomllib.loads(text)) == ["workspace"]
    assert list(tomllib.loads(text)["workspace"]["gates"]) == ["build", "test", "node"]
    assert len(gates) == 101
    assert gates["build:n0"].outputs == ("p/n0/dist/**",)
    assert gates["build:n1"].needs == ("build:n0",)
    assert set(gates["node:new"].needs) == {f"build:n{number}" for number in range(50)}
    assert gates["test:n2"].run == "npm run test"


def test_turbos_tasks_say_what_comes_first_and_what_it_leaves(init):
    tasks = {
        "build": {"dependsOn": ["^build", "gen", "//#schema"], "outputs": ["out/**", "!out/cache/**"]},
        "gen": {"cache": False},
        "transit": {"dependsOn": ["^transit"]},
        "test": {"dependsOn": ["build", "transit", "^test"]},
        "app#test": {"dependsOn": ["tool#build"]},
        "//#schema": {},
    }
    files = root(test="turbo run test --continue", schema="node schema.js") | {"turbo.json": {"tasks": tasks}}
    files |= package("core", build="node b.js", gen="node g.js", test="node t.js")
    files |= package("ui", "core", test="node t.js") | package("app", test="node t.js")
    files |= package("tool", build="node b.js") | {"p/tool/a.test.js": ""}

    _, gates = init(files)

    by_place = {(gate.dir, gate.run): gate for gate in gates.values()}
    assert by_place["p/core", "npm run build"].needs == ("root-schema", "gen:core")
    assert by_place["p/core", "npm run build"].outputs == ("p/core/out/**", "!p/core/out/cache/**")
    assert by_place["p/core", "npm run build"].stage == "manual"
    assert by_place["p/core", "npm run gen"].outputs == ("p/core/**",)
    assert "build:core" in by_place["p/ui", "npm run test"].needs
    assert by_place["p/app", "npm run test"].needs == ("build:tool",)


def test_nxs_targets_take_in_the_root_and_leave_out_its_config_for_editors(init):
    defaults = {"test:lib": {"dependsOn": [{"target": "build", "dependencies": True}]}}
    defaults["build"] = {"outputs": ["{projectRoot}/lib", "{options.outputPath}"]}
    scripts = {"test": "nx run-many -t test:lib test:links", "test:links": "node links.js"}
    files = {"nx.json": {"targetDefaults": defaults}, "vitest.config.js": "export default {}"}
    files["package.json"] = {"workspaces": ["p/*"], "scripts": scripts, "nx": {"includedScripts": ["test:links"]}}
    files |= package("core", build="node b.js", **{"test:lib": "vitest"})
    files |= package("ui", "core", **{"test:lib": "vitest"})

    _, gates = init(files)

    assert needs(gates) == {"build:core": [], "vitest:core": [], "vitest:ui": ["build:core"], "test-links": []}
    assert gates["build:core"].outputs == ("p/core/lib/**",)


def test_a_target_that_is_no_script_stays_with_nx(init):
    files = root(test="nx run-many -t test") | package("a", test="node --test")
    files["p/b/project.json"] = {"targets": {"test": {"command": "sh check.sh"}}}
    files["nx.json"] = {"defaultBase": "main"}

    _, gates = init(files)

    assert "npm test" in [getattr(gate, "run", None) for gate in gates.values()]


def test_arguments_for_the_scripts_are_not_lost(init):
    _, gates = init(root(test="pnpm -r test --coverage") | package("a", test="node --test"))
    assert gates["test"].run == "npm test"


def test_a_filter_is_named_and_a_package_without_tests_is_not_dropped(init):
    files = root(test="pnpm -r --filter '!old' test", lint="pnpm -r lint")
    files |= package("a", test="node --test", lint="node lint.js") | package("old", test="node --test")
    files |= {"p/idle/package.json": {"scripts": {"test": "echo none && exit 1"}}}
    files["p/edited/package.json"] = files["p/idle/package.json"]
    files["p/empty/package.json"] = {"scripts": {"test": "vitest --passWithNoTests"}}

    text, gates = init(files, {"p/edited/package.json": {"scripts": {"test": "node check.js"}}})

    assert {name: getattr(gate, "run", None) for name, gate in gates.items()} == {
        "node:a": None,
        "lint:a": "npm run lint",
        "placeholder:idle": "true",
        "test:edited": "npm run test",
        "test:empty": "npm run test",
    }
    assert "pass over the package:\n#   test in p/old" in text


def test_a_package_that_is_not_installed_is_left_out_of_a_config_but_not_of_a_check_without_one(init, project):
    files = root() | package("a", "a-dependency", test="node --test") | package("b", "absent", test="node --test")
    project.write({"node_modules/a-dependency/package.json": "{}"})

    assert list(init(files, has_config=False)[1]) == ["node:a", "node:b"]
    text, gates = init(files)

    assert list(gates) == ["node:a"]
    assert "not installed:\n#   p/b\n" in text


def test_before_the_first_install_no_package_is_left_out(init):
    files = {"package.json": {"workspaces": ["p/*"], "devDependencies": {"absent": "1"}}}
    assert list(init(files | package("b", "absent", test="node --test"))[1]) == ["node:b"]


def test_the_members_of_a_uv_workspace_share_a_table(init, project):
    def member(name):
        manifest = f'[project]\nname = "{name}"\n[build-system]\nrequires = ["hatchling"]\n'
        return {f"libs/{name}/pyproject.toml": manifest, f"libs/{name}/tests/test_a.py": "def test_a(): pass"}

    project.write({f".venv/lib/python3.12/site-packages/{name}-1.dist-info/RECORD": "" for name in "ab"})
    files = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n', "libs/bare/pyproject.toml": ""}

    text, gates = init(files | member("a") | member("b") | member("c"), member("new"))

    assert {name: gate.dir for name, gate in gates.items()} == {f"pytest:{x}": f"libs/{x}" for x in ("a", "b", "new")}
    assert "not installed:\n#   libs/c\n" in text


@pytest.mark.parametrize(
    ("command", "scripts", "reached"),
    [
        ("nx run-many --targets=test,build --exclude=apps/** --parallel 3", "test build", "core"),
        ("nx affected -t test lint -p web", "test lint", "web"),
        ("nx run @x/core:test:unit", "test:unit", "core"),
        ("turbo lint test --filter=./apps/* --concurrency 2", "lint test", "web"),
        ("turbo run test --filter ...[origin/main]", "test", "core web"),
        ("turbo test -- --run", "test", "core web"),
        ("pnpm --filter core run test", "test", "core"),
        ("pnpm -r --parallel --filter=!{apps/*} lint", "lint", "core"),
        ("npm test --workspaces --if-present", "test", "core web"),
        ("npm run lint -w apps", "lint", "web"),
        ("yarn workspaces foreach -Apt --exclude web run build", "build", "core"),
        ("yarn workspace @x/core test", "test", "core"),
        ("bun run --filter @x/* test", "test", "core"),
        ("lerna run test --stream --ignore web", "test", "core"),
    ],
)
def test_what_a_command_runs_and_where(command, scripts, reached):
    members = {"core": Member(folder="libs/core", name="@x/core"), "web": Member(folder="apps/web", name="web")}
    delegation = read_delegation(Step({}, command.split()))
    assert delegation.scripts == tuple(scripts.split())
    assert [name for name, member in members.items() if delegation.reaches(member)] == reached.split()


@pytest.mark.parametrize(
    "command",
    [
        "turbo lint -- --max-warnings=0",
        "pnpm -r test --coverage",
        "pnpm -r exec vitest",
        "nx run-many -t test --configuration=ci",
        "turbo watch test",
        "moon ci",
    ],
)
def test_a_command_that_may_mean_more_is_not_read(command):
    assert read_delegation(Step({}, command.split())) is None
    assert read_delegation(Step({"TZ": "UTC"}, ["turbo", "test"])) is None
