"""Dependencies are lent, and code is not: the snapshot's code runs, never the working tree's."""

import json
import re
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from scripts.toolchain import python_venv

LIBRARY = {
    "packages/lib/package.json": '{"name": "lib", "version": "1.0.0", "bin": {"lib": "cli.js"}}',
    "packages/lib/cli.js": '#!/usr/bin/env node\nconsole.log(require("./index.js"));',
    "packages/lib/index.js": 'module.exports = "staged";',
    ".gitignore": "node_modules\n.venv\n*.egg-info\nbuild\n__pycache__\n",
}
INSTALL = {"npm": ("npm", "install", "--offline", "--ignore-scripts"), "pnpm": ("pnpm", "install", "--offline")}


def install(project, manager):
    result = project.run(*INSTALL[manager], CI="")
    assert result.code == 0, result.text


@pytest.mark.parametrize("manager", INSTALL)
def test_workspaces(each_engine, manager):
    project = each_engine.write(LIBRARY)
    project.write(
        {
            "package.json": '{"private": true, "workspaces": ["packages/*"]}',
            "pnpm-workspace.yaml": "packages: [packages/*]\n",
            "packages/app/package.json": json.dumps(
                {"dependencies": {"lib": "*" if manager == "npm" else "workspace:*"}}
            ),
        }
    )
    install(project, manager)
    project.configure(
        """
        [gates.app]
        dir = "packages/app"
        run = "node -p 'require(\\"lib\\")' | grep staged && lib | grep staged"
        """
    )
    before = project.commit().write({"packages/lib/index.js": 'module.exports = "on disk";'}).state()
    assert project.check("--staged").ids == set()
    project.check(expect=1)
    assert project.state() == before


def test_an_absolute_link_into_the_checkout_leads_to_the_snapshot(each_engine):
    project = each_engine.write(LIBRARY)
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/lib").symlink_to(project.root / "packages/lib")
    project.commit().write({"packages/lib/index.js": 'module.exports = "on disk";'})
    assert project.truegreen("run", "--staged", "--", "node", "-p", "require('lib')").out == "staged\n"


def test_a_package_linked_from_outside_is_lent_and_is_part_of_the_key(each_engine):
    project = each_engine.write({".gitignore": "node_modules", "package.json": "{}", "../sibling/index.js": "// fine"})
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/dep").symlink_to("../../sibling")
    project.configure("""gates.a.run = "node -e 'require(\\"dep\\")'" """).commit().check()
    project.write({"../sibling/index.js": "throw 1"}).check(expect=1)


def test_lent_folders_follow_the_checkout_and_forget_what_a_gate_wrote(each_engine):
    files = {".gitignore": "node_modules", "node_modules/a/file": "one", "node_modules/b/file": "b"}
    project = each_engine.write(files | {"node_modules/.tmp/stale.tsbuildinfo": ""}).commit()
    script = (
        "cat node_modules/*/file node_modules/.tmp/*; echo x > node_modules/a/file; cp -r node_modules/a node_modules/c"
    )
    assert [project.truegreen("run", "--", "sh", "-c", script).out for _ in range(2)] == ["oneb", "oneb"]
    project.write({"node_modules/a/file": "two", "node_modules/b/file": None})
    assert project.truegreen("run", "--", "sh", "-c", script).out == "two"
    assert project.truegreen("run", "--", "test", "-e", "node_modules/.tmp/stale.tsbuildinfo").code == 1


BACK_ENDS = {
    # A .pth file that names a folder.
    "src": ("src/app", ""),
    # An import hook that holds a table of paths.
    "hook": ("code/app", '[tool.setuptools]\npackages = ["app"]\npackage-dir = { app = "code/app" }\n'),
}


def python_project(project, layout, venv, *pip_options):
    folder, table = BACK_ENDS[layout]
    manifest = f'[project]\nname = "app"\nversion = "1"\nscripts = {{ app = "app:main" }}\n{table}'
    project.write({"pyproject.toml": manifest, ".gitignore": LIBRARY[".gitignore"]})
    project.write({f"{folder}/__init__.py": "def main(): print('staged')\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # pip and setuptools are borrowed for the install, so that it needs no network.
    [tools] = python_venv("installer", ["pip==25.3", "setuptools==80.9.0"]).glob("lib/*/site-packages")
    pip = (str(venv / "bin/python"), "-m", "pip", "install", "--no-index", "--no-build-isolation")
    result = project.run(*pip, *pip_options, ".", PYTHONPATH=str(tools))
    assert result.code == 0, result.text
    return f"{folder}/__init__.py"


@pytest.mark.parametrize(
    ("layout", "place"), [("src", "project/.venv"), ("hook", "project/.venv"), ("src", "elsewhere")]
)
def test_editable_installs(each_engine, layout, place):
    project, venv = each_engine, each_engine.base / place
    source = python_project(project, layout, venv, "--editable")
    project.env |= {"VIRTUAL_ENV": str(venv)} if place == "elsewhere" else {}
    before = project.commit().write({source: "def main(): print('on disk')\n"}).state()
    script = "app; python -c 'import app; app.main()'"
    assert project.truegreen("run", "--staged", "--", "sh", "-c", script).text == "staged\nstaged\n"
    assert project.truegreen("run", "--", "sh", "-c", script).text == "on disk\non disk\n"
    assert project.state() == before


def test_a_stale_copy_of_the_project_is_not_tested_in_its_place(project):
    source = python_project(project, "src", project.root / ".venv")
    project.configure('gates.a.run = "app"').commit().check()
    result = project.write({source: "raise SystemExit(1)"}).check(expect=3)
    assert result.ids == {"stale-copy"}
    assert "pip install -e" in result.out


def test_a_stale_copy_of_a_local_npm_package_is_not_tested_in_its_place(project):
    project.write(LIBRARY | {"package.json": '{"dependencies": {"lib": "file:packages/lib"}}'})
    install(project, "pnpm")
    project.configure('gates.a.run = "lib"').commit().check()
    project.write({"packages/lib/index.js": None}).write({"packages/lib/index.js": "throw 1"})
    assert project.check(expect=3).ids == {"stale-copy"}


def test_an_install_that_leads_to_another_worktree_is_refused(project):
    python_project(project, "src", project.root / ".venv", "--editable")
    project.configure('gates.a.run = "app"').commit().git("worktree", "add", "-q", "../linked")
    refused = project.beside("linked").check(expect=2, VIRTUAL_ENV=str(project.root / ".venv"))
    assert refused.ids == {"foreign-install"}


def test_lend_shows_ignored_paths_and_keys_on_them(each_engine):
    project = each_engine.write({".gitignore": ".env.test\ngen/\n", ".env.test": "ok", "gen/types": "ok"})
    gate = 'gates.a.run = "grep ok .env.test && grep ok gen/types"\n'
    failed = project.configure(gate).commit().check(expect=1)
    assert 'lend = [".env.test"]' in failed.gate()["diagnostics"][1]["hint"]
    assert 'lend = ["gen"]' in failed.gate()["diagnostics"][2]["hint"]
    project.configure(f'{gate}sandbox.lend = [".env.test", "gen", "absent"]').check()
    project.write({".env.test": "no"}).check(expect=1)
    project.write({".env.test": "ok", "gen/types": "no"}).check(expect=1)


@pytest.mark.parametrize("path", ["tracked", "untracked", "link"])
def test_only_ignored_paths_in_the_checkout_can_be_lent(project, path):
    project.configure(f'gates.a.run = "true"\nsandbox.lend = ["{path}"]').commit({"tracked": "", ".gitignore": "link"})
    (project.write({"untracked": ""}).root / "link").symlink_to(project.base / "home")
    assert project.check("--staged", expect=2).ids == {"lend-refused"}


def test_a_withheld_variable_is_named_but_its_value_is_not(project):
    project.configure("""gates.a.run = 'test -n "$API_TOKEN"' """).commit()
    failed = project.check(expect=1, API_TOKEN="s3cret")
    assert 'env = [\\"API_TOKEN\\"]' in failed.out
    assert "s3cret" not in failed.text


def test_a_service_on_the_hosts_loopback_is_out_of_reach_until_the_hint_is_followed(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        project.write({"ask.py": f"import socket; socket.create_connection({server.getsockname()})"})
        gate = '[gates.a]\nrun = "python3 ask.py"\n'
        [found] = [one for one in project.configure(gate).check(expect=1).gate()["diagnostics"] if one["hint"]]
        assert found["id"] == "loopback-private"
        project.configure(gate + re.search(r'network = "\w+"', found["hint"])[0]).check()


def test_a_link_out_of_the_tree_is_never_reused(project):
    project.write({"../outside": "ok"}).configure('[gates.a]\nrun = "grep ok link"\nengine = "none"')
    (project.root / "link").symlink_to(project.base / "outside")
    project.commit().check()
    project.write({"../outside": "no"}).check(expect=1)


def test_a_link_back_into_the_checkout_cannot_show_unstaged_code(each_engine):
    project = each_engine.write({"real": "bad"}).configure('gates.a.run = "grep good link"')
    (project.root / "link").symlink_to(project.root / "real")
    project.commit().write({"real": "good"})
    assert project.truegreen("check", "--staged").code in (1, 2)


def pack(project, version):
    """A dependency as a tarball, which package managers treat as they do one from a registry."""
    project.write({"../package/package.json": json.dumps({"name": "dep", "version": version})})
    with tarfile.open(project.root / f"dep-{version}.tgz", "w:gz") as archive:
        archive.add(project.base / "package", "package")
    project.write({"package.json": json.dumps({"dependencies": {"dep": f"file:dep-{version}.tgz"}})})


@pytest.mark.parametrize(
    ("manager", "lock_only", "command"),
    [("npm", "--package-lock-only", "npm ci"), ("pnpm", "--lockfile-only", "pnpm install")],
)
def test_a_lockfile_change_that_is_not_installed_does_not_pass(project, manager, lock_only, command):
    pack(project.write({".gitignore": "node_modules"}).configure('gates.a.run = "true"'), "1.0.0")
    install(project, manager)
    assert project.commit().check().ids == set()
    pack(project, "2.0.0")
    record = project.root / "node_modules" / (".package-lock.json" if manager == "npm" else ".pnpm/lock.yaml")
    installed = record.read_bytes()
    assert project.run(*INSTALL[manager], lock_only, CI="").code == 0
    record.write_bytes(installed)
    drifted = project.check(expect=3)
    assert drifted.ids == {"dependency-drift"}
    assert command in drifted.out
    project.configure('gates.a.run = "true"\nsandbox.drift = "warn"')
    assert project.check().ids == {"dependency-drift"}
    record.unlink()
    install(project, manager)
    assert project.check().ids == set()


@pytest.mark.parametrize(
    ("lockfile", "text"),
    [
        ("yarn.lock", '"dep@^1.0.0":\n  version "{}"\n'),
        ("yarn.lock", '"dep@npm:^1.0.0":\r\n  version: {}\r\n'),
        ("pnpm-lock.yaml", "packages:\n  dep@{}:\n    resolution: x\n"),
        ("bun.lock", '{{"packages": {{"dep": ["dep@{}", ""]}}}}'),
    ],
)
def test_the_installed_version_is_looked_for_in_any_lockfile(project, lockfile, text):
    project.configure('gates.a.run = "true"').write({".gitignore": "node_modules"})
    project.write(
        {"package.json": '{"dependencies": {"dep": "^1.0.0"}}', "node_modules/dep/package.json": '{"version": "1.0.0"}'}
    )
    assert project.write({lockfile: text.format("1.0.0").encode()}).plan().ids == set()
    project.write({"node_modules/dep/package.json": '{"version": "v1.0.0+build"}'})
    assert project.write({lockfile: text.format("1.0.0").encode()}).plan().ids == set()
    assert project.write({lockfile: text.format("1.0.1").encode()}).check(expect=3).ids == {"dependency-drift"}


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("uv.lock", '[[package]]\nname = "pytest"\nversion = "1.0"\n', {"dependency-drift"}),
        ("requirements.txt", "PyTest==1.0 \\\n  --hash=sha256:0\n", {"dependency-drift"}),
        ("requirements.txt", "pytest>=1.0\npytest==1.0; python_version < '3'\n", set()),
        (".python-version", "2.7.18\n", {"runtime-drift"}),
        (".python-version", "{}.{}\n".format(*sys.version_info), set()),
        (".nvmrc", "v12\r\n", {"runtime-drift"}),
        (".nvmrc", "24\n", set()),
        (".nvmrc", "lts/*\n", set()),
    ],
)
def test_a_wrong_package_blocks_and_a_wrong_runtime_is_named(project, path, text, found):
    project.use("pytest").configure('gates.a.run = "true"').commit({"a.py": "", "a.js": "", path: text})
    assert project.check(expect=3 if "dependency-drift" in found else 0).ids == found


def test_poetrys_environment_is_found_without_being_active(each_engine):
    project = each_engine.write({"poetry.lock": "", "a.py": ""})
    project.write({"pyproject.toml": '[project]\nname = "app"\nversion = "1"\n'})
    poetry = python_venv("poetry", ["poetry==2.5.4"]) / "bin/poetry"
    made = project.run(poetry, "env", "use", Path(sys.executable).resolve(), POETRY_VIRTUALENVS_OPTIONS_NO_PIP="1")
    assert made.code == 0, made.text
    [site] = project.base.glob("home/.cache/pypoetry/virtualenvs/app-*/lib/*/site-packages")
    (site / "only_here.py").write_text("print('lent')")
    assert project.truegreen("run", "--", "python", "-c", "import only_here").text == "lent\n"
