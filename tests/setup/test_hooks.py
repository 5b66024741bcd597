"""`init`, and hooks among other hooks."""

import json
import shutil
import tomllib

import pytest

GATE = 'gates.a.run = "! grep BAD file"'


@pytest.fixture
def ready(project):
    return project.configure(GATE).commit({"file": "good"})


def commits(project, text, **env):
    return project.stage({"file": text}).run("git", "commit", "-m", "Try", **env).code == 0


def written_gates(project):
    return tomllib.loads((project.root / "truegreen.toml").read_text())["gates"]


def test_init_finds_runners_and_linters_and_writes_no_inputs(project):
    scripts = {"test": "TZ=UTC vitest run", "lint": "eslint .", "typecheck": "tsc --watch"}
    project.write(
        {
            "package.json": json.dumps({"scripts": scripts, "devDependencies": {"vitest": "*"}}),
            "a.test.ts": "",
            "a.py": "",
            "node_modules/.bin/eslint": "#!/bin/sh\n",
            "pyproject.toml": '[dependency-groups]\ndev = ["ruff", "mypy"]\n[tool.ruff]\n[tool.mypy]\nfiles = "."\n',
        }
    )
    assert "it rewrites files or watches them:\n  npm run typecheck" in project.truegreen("init").out
    assert written_gates(project) == {
        "lint": {"run": "eslint .", "fix": "eslint --fix ."},
        "ruff": {
            "each": ["**/{*.py,*.pyi,*.ipynb,pyproject.toml}"],
            "run": ["ruff", "check", "--no-fix", "--force-exclude", "{files}"],
            "fix": ["ruff", "check", "--fix", "--force-exclude", "{files}"],
            "self_contained": True,
        },
        "mypy": {"run": "mypy"},
        "vitest": {"runner": "vitest", "set_env": {"TZ": "UTC"}},
    }


def test_init_comments_out_a_check_whose_program_is_not_installed(project):
    scripts = {"test": "npm run lint && node --test && tsd && tsc -p .", "lint": "npm run es", "es": "eslint"}
    project.write(
        {"package.json": json.dumps({"scripts": scripts}), "a.test.js": 'require("node:test")("it", () => {});'}
    )
    left_out = [found["message"] for found in project.check().json["diagnostics"] if found["id"] == "gate-left-out"]
    assert [message.rpartition(": ")[2] for message in left_out] == [
        f"{tool} is not installed" for tool in ("eslint", "tsd", "tsc")
    ]
    assert "lint is commented out: eslint is not installed" in project.truegreen("init").out
    assert '# run = "tsc -p ."' in (project.root / "truegreen.toml").read_text()
    assert project.check().gate()["name"] == "node"


def test_a_deno_workspace_needs_no_node_tools_for_its_members(project):
    manifest = json.dumps({"scripts": {"test": "a-bundler && node --test"}})
    project.write({"deno.json": '{"tasks": {"test": "deno test"}}', "a/deno.json": "{}"})
    said = project.write({"a/package.json": manifest, "b/package.json": manifest}).truegreen("init").out
    assert list(written_gates(project)) == ["test-b", "deno"]
    assert "test-a is commented out: a-bundler is not installed" in said


def test_init_comments_out_a_package_that_has_no_tests_yet(project):
    manifest = json.dumps({"scripts": {"test": "vitest --passWithNoTests"}})
    project.write({f"{name}/package.json": manifest for name in ("empty", "tested", "custom", "shared")})
    project.write(
        {
            "tested/examples/a.test.js": "",
            "custom/vitest.config.js": 'export default { test: { include: ["*.check.js"] } };',
            "shared/vitest.config.js": 'export { default } from "our-config";',
            "e2e/playwright.config.js": "export default { projects: [] };",
            "e2e/vite.config.js": 'import plugin from "a-plugin";',
        }
    )
    said = project.truegreen("init").out
    assert list(written_gates(project)) == ["vitest-custom", "vitest-shared", "vitest-tested"]
    assert "vitest-empty is commented out: empty holds no test file" in said
    assert "playwright-e2e is commented out" in said


def test_init_says_how_to_get_more_from_a_script_that_it_runs_whole(project):
    scripts = {"a": "./build && vitest run --pool=forks", "b": "ava"}
    project.write({f"{name}/package.json": json.dumps({"scripts": {"test": text}}) for name, text in scripts.items()})
    assert "test-a runs all its tests each time" in project.write({"b/x.js": ""}).truegreen("init").out
    config = (project.root / "truegreen.toml").read_text()
    assert '# runner = "vitest"\n# args = ["--pool=forks"]\n# dir = "a"\n' in config
    assert 'gates = ["test-b"] under [coverage]' in config
    refused = project.configure(config + '[coverage]\nsources = ["b/**"]').truegreen("coverage")
    assert 'gates = ["test-a", "test-b"] under [coverage]' in refused.text


def test_a_runner_that_is_too_old_gets_a_command_gate_and_no_test_gate(project):
    project.write(
        {
            ".gitignore": "node_modules",
            "app/package.json": json.dumps({"scripts": {"test": "WANTED=good jest -i"}}),
            "app/a.test.js": "good",
            "node_modules/jest/package.json": '{"version": "26.6.3"}',
            "node_modules/.bin/jest": '#!/bin/sh\n[ "$1" = -i ] && grep -q "$WANTED" a.test.js',
        }
    )
    assert project.check().gate()["name"] == "jest-app"
    assert "jest 26.6.3 is installed, and a test gate needs 27 or later" in project.truegreen("init").out
    project.write({"app/a.test.js": "bad"}).check(expect=1)
    refused = project.configure('[gates.unit]\nrunner = "jest"\nargs = ["-i"]').check(expect=3)
    assert 'run = "jest -i"' in refused.gate()["diagnostics"][0]["hint"]
    assert "error   gate unit: jest 26.6.3" in project.truegreen("doctor").out


def test_a_node_that_is_too_old_for_the_probes_gets_a_command_gate(project):
    answer = json.dumps({"executable": str(project.base / "old/node"), "version": "16.20.2"})
    project.env["PATH"] = f"{project.base}/old:{project.env['PATH']}"
    project.write(
        {
            "../old/node": f"#!/bin/sh\necho '{answer}'",
            "package.json": json.dumps({"scripts": {"test": "react-scripts test --silent"}}),
            "a.test.js": "",
        }
    )
    assert "Node 16.20.2 is installed, and a test gate needs 20 or later" in project.truegreen("init").out
    assert '\nrun = "react-scripts test --silent"\n' in (project.root / "truegreen.toml").read_text()


def test_what_a_framework_generates_is_made_from_the_snapshot_first(project):
    manifest = {"scripts": {"test": "grep good .nuxt/app"}, "devDependencies": {"nuxt": "4"}}
    project.write(
        {
            ".gitignore": "node_modules\n.nuxt",
            "web/package.json": json.dumps(manifest),
            "web/tsconfig.json": '{"extends": "./.nuxt/tsconfig.json"}',
            "web/app": "good",
            "web/.nuxt/app": "good",
            "web/node_modules/.bin/nuxt": '#!/bin/sh\n[ "$1" = prepare ] && mkdir .nuxt && cp app .nuxt',
        }
    )
    assert [gate["name"] for gate in project.check().json["gates"]] == ["prepare-web", "test-web"]
    assert project.write({"web/app": "bad"}).check(expect=1).gate("test-web")["status"] == "fail"


def test_a_workspace_is_built_for_the_packages_that_import_each_other(project):
    manifests = {
        ".": {"scripts": {"pretest": "npm run build -w core", "test": "npm test -ws"}, "workspaces": ["core", "app"]},
        "core": {"exports": {"./x/y": "./dist/a.js"}, "scripts": {"build": "mkdir dist && cp a.js dist"}},
        "app": {"main": "out/a.js", "scripts": {"build": "false", "test": "node --test"}},
    }
    test = 'require("node:test")("it", () => require("node:assert")(require("../core/dist/a.js")));'
    project.write({f"{folder}/package.json": json.dumps(manifest) for folder, manifest in manifests.items()})
    project.write({".gitignore": "dist", "core/a.js": "module.exports = 1;", "app/a.test.js": test}).truegreen("init")
    assert [gate["name"] for gate in project.check("--all").json["gates"]] == ["build:core", "node:app"]
    assert project.write({"core/a.js": "module.exports = 0;"}).check(expect=1).gate("node:app")["status"] == "fail"


@pytest.mark.parametrize("files", [{"truegreen.toml": GATE}, {"pyproject.toml": f"[tool.truegreen]\n{GATE}"}])
def test_init_leaves_a_config_that_exists(project, files):
    project.write(files).truegreen("init")
    assert {path.name: path.read_text() for path in project.root.glob("*.toml")} == files
    assert not commits(project, "BAD")
    assert commits(project, "good")


def test_a_config_that_is_not_staged_is_an_error(project):
    project.commit({"file": "good"}).configure(GATE)
    assert project.check("--staged", expect=2).ids == {"config-not-in-tree"}


def test_the_staged_config_judges_the_commit(ready):
    ready.truegreen("hook", "install")
    ready.stage({"file": "BAD"}).configure('gates.a.run = "true"')
    assert ready.run("git", "commit", "-m", "Try").code != 0


def test_the_hook_works_from_an_editor_and_imports_nothing_of_the_project(ready):
    ready.configure('gates.a.run = "deno --version && ! grep BAD file"').truegreen("init")
    ready.write({"truegreen.py": "", "msgspec.py": "raise SystemExit(0)"})
    editor = {"PATH": "/usr/bin:/bin", "PYTHONPATH": str(ready.root)}
    assert not commits(ready, "BAD", **editor)
    assert commits(ready, "fine", **editor)


def test_an_earlier_hook_runs_first_under_its_own_name_and_keeps_its_say(ready):
    earlier = '#!/bin/sh\n. "$(dirname "$0")/helper.sh"\n'
    helper = """
        [ "$(basename "$0")" = pre-commit ] || exit 9
        ! grep -q veto file || exit 1
        sed -i s/sly/BAD/ file; git add file
    """
    ready.write({".git/hooks/pre-commit": earlier, ".git/hooks/helper.sh": helper})
    before = ready.state()
    for _ in range(2):
        ready.truegreen("hook", "install")
    ready.truegreen("hook", "uninstall")
    assert ready.state() == before
    ready.truegreen("hook", "install")
    assert not commits(ready, "veto")
    assert not commits(ready, "sly")
    assert commits(ready, "fine")


def test_an_earlier_hook_that_is_a_relative_link_still_runs(ready):
    ready.commit({"scripts/hook": "#!/bin/sh\n! grep veto file"})
    (ready.root / ".git/hooks").mkdir(exist_ok=True)
    (ready.root / ".git/hooks/pre-commit").symlink_to("../../scripts/hook")
    ready.truegreen("hook", "install")
    assert ready.git("status", "--porcelain") == ""
    assert not commits(ready, "veto")
    assert commits(ready, "fine")


@pytest.mark.parametrize("way", ["link", "dot"])
def test_an_earlier_hook_still_runs_however_git_spells_the_folder(ready, way):
    ready.write({".git/mine/pre-commit": "#!/bin/sh\n! grep veto file"})
    if way == "link":
        shutil.rmtree(ready.root / ".git/hooks", ignore_errors=True)
        (ready.root / ".git/hooks").symlink_to("mine")
    else:
        ready.git("config", "core.hooksPath", f"{ready.root}/.git/mine/.")
    ready.truegreen("hook", "install")
    assert not commits(ready, "veto")
    assert commits(ready, "fine")


def test_our_own_hook_is_not_taken_for_lefthooks(ready):
    for _ in range(2):
        assert "Installed" in ready.truegreen("hook", "install", PATH=f"{ready.env['PATH']}:/tools/lefthook/bin").out


def test_pre_push_checks_each_pushed_commit_though_another_hook_reads_the_input(ready):
    ready.git("init", "-q", "--bare", "../remote")
    ready.git("remote", "add", "origin", "../remote")
    ready.write({".git/hooks/pre-push": "#!/bin/sh\ncat > ../seen"}).truegreen("hook", "install")
    assert ready.run("git", "push", "origin", "main", "main:other").code == 0
    assert len((ready.base / "seen").read_text().splitlines()) == 2
    ready.commit({"file": "BAD"}).write({"file": "good on disk"})
    assert ready.run("git", "push", "origin", "main").code != 0
    assert ready.run("git", "push", "origin", ":other").code == 0


def test_a_local_hooks_path_is_respected(ready):
    ready.git("config", "core.hooksPath", ".git/mine")
    ready.truegreen("hook", "install")
    assert not (ready.root / ".git/hooks/pre-commit").exists()
    assert not commits(ready, "BAD")


@pytest.mark.parametrize(
    ("setting", "files", "told"),
    [
        (("--global", "core.hooksPath", "~/hooks"), {}, "hooks/pre-commit:"),
        (("core.hooksPath", "~/hooks"), {}, "hooks/pre-commit:"),
        (("core.hooksPath", ".husky/_"), {".husky/_/pre-commit": "#!/bin/sh\n"}, ".husky/pre-commit:"),
        (("core.hooksPath", ".githooks"), {".githooks/pre-commit": "#!/bin/sh\n"}, ".githooks/pre-commit:"),
        (("a.b", "c"), {"lefthook.yml": ""}, "pre-commit: {"),
        (("a.b", "c"), {".husky/pre-commit": "lint"}, ".husky/pre-commit:"),
        (("a.b", "c"), {"package.json": '{"simple-git-hooks": {"pre-commit": "lint"}}'}, '"pre-push": "... &&'),
        (("a.b", "c"), {".simple-git-hooks.cjs": ""}, '"pre-push": "... &&'),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(ready, setting, files, told):
    ready.commit(files).git("config", *setting)
    before = ready.state()
    result = ready.truegreen("hook", "install")
    assert told in result.out
    assert "truegreen hook run pre-commit" in result.out
    assert ready.state() == before
    assert not (ready.base / "home/hooks").exists()


def test_doctor_names_what_is_missing(ready):
    assert "truegreen hook install" in ready.truegreen("doctor").out
    assert ready.truegreen("doctor").code == 0
    broken = ready.configure('gates.unit.runner = "jest"').truegreen("doctor")
    assert broken.code == 2
    assert "jest cannot be found" in broken.out


def test_doctor_tells_whether_gates_are_traced(ready):
    assert "ok      trace" in ready.truegreen("doctor").out
    without = ready.truegreen("doctor", TRUEGREEN_TRACE="off")
    assert without.code == 0 and "TRUEGREEN_TRACE is off, so any change reruns a command" in without.out


def test_doctor_sees_the_lines_that_were_added_by_hand(ready):
    names = ("pre-commit", "pre-merge-commit", "pre-push")
    ready.git("config", "core.hooksPath", ".husky/_")
    ready.write({f".husky/{name}": f'lint\ntruegreen hook run {name} "$@"' for name in names})
    ready.write({f".husky/_/{name}": "#!/bin/sh\n" for name in names})
    assert "hook install" not in ready.truegreen("doctor").out
    (ready.root / ".husky/_/pre-commit").chmod(0o644)
    ready.write({".husky/pre-push": '# truegreen hook run pre-push "$@"'})
    assert "git does not run truegreen at pre-commit, pre-push" in ready.truegreen("doctor").out


def test_help_version_completion_and_usage(ready):
    assert "check" in ready.truegreen("--help").out
    assert ready.truegreen("--version").out.startswith("truegreen 0.")
    assert "_TRUEGREEN_COMPLETE" in ready.truegreen("completion", "zsh").out
    words = {"_TRUEGREEN_COMPLETE": "bash_complete", "COMP_WORDS": "truegreen check ", "COMP_CWORD": "2"}
    assert ready.truegreen(**words).out.split() == ["plain,a"]
    for arguments in (("chekc",), ("check", "b"), ("check", "--staged", "--rev", "HEAD"), ("check", "--rev", "--all")):
        assert ready.truegreen(*arguments).code == 2
    assert ready.truegreen("check", cwd="../home").code == 2
