"""An edit to a manifest or a patch does not pass on the installation from before it."""

import json
import subprocess
import sys

import pytest

from truegreen.project.drift.patches import patch_drift
from truegreen.project.drift.semver import excludes


@pytest.mark.parametrize(
    ("wanted", "met", "unmet"),
    [
        ("^1.2.3", "1.2.3 1.10.0 2.0.0-rc.1", "1.2.2 2.0.0"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("~1.2", "1.2.9", "1.3.0"),
        ("~1", "1.9.0", "2.0.0"),
        ("1.x || >= 3.1 <4", "1.5.0 3.1.0", "2.0.0 3.0.9 4.0.0"),
        ("1.2 - 2.3", "1.2.0 2.3.9", "1.1.9 2.4.0"),
        ("1.2.3", "1.2.3", "1.2.4"),
        *((other, "1.0.0", "") for other in ("*", "", "latest", "npm:other@2", "github:a/b#v2", "catalog:")),
    ],
)
def test_ranges(wanted, met, unmet):
    assert [version for version in f"{met} {unmet}".split() if excludes(wanted, version)] == unmet.split()


def problems(project, *options):
    gate = project.truegreen("plan", "--format", "json", *options)
    messages = [found["message"] for found in gate.gate()["diagnostics"]]
    assert gate.code == (3 if messages else 0)
    return messages


def test_package_json(project):
    def asking(**wanted):
        return {"package.json": json.dumps({"dependencies": wanted})}

    for name, needs in {"pad": {}, "kit": {"part": "1"}, "part": {}, "new": {}}.items():
        project.write({f"node_modules/{name}/package.json": json.dumps({"version": "1.0.0", "dependencies": needs})})
    project.configure('gates.a.run = "true"').commit(
        asking(pad="1", kit="1", part="1") | {".gitignore": "node_modules"}
    )
    project.write(asking(kit="^2") | {"example/package.json": '{"dependencies": {"part": "9"}}'})
    assert problems(project) == [
        "it asks for kit ^2, but 1.0.0 is installed",
        "it no longer asks for pad, which is still installed",
    ]
    project.write(asking(pad="^1.0.0", kit="1") | {"example/package.json": None})
    assert problems(project) == []
    project.stage({"a.js": "require('pad')"}).write(asking(pad="1", kit="1", new="1"))
    assert problems(project, "--staged") == []
    project.write({"a.js": "require('new')"}).git("add", "a.js")
    assert problems(project, "--staged") == [
        "the change uses new, which only the unstaged version of this file asks for"
    ]


def test_pyproject(project):
    def asking(*wanted):
        return {"pyproject.toml": f"[project]\ndependencies = {json.dumps(wanted)}"}

    with_environment(project, pad="", kit="Requires-Dist: part; extra == 'all'", part="")
    project.configure('gates.a.run = "true"').commit(asking("pad", "kit", "part") | {".gitignore": ".venv"})
    assert problems(project.write(asking("Kit>=2", "pad>=2; python_version < '3'"))) == [
        "it asks for kit >=2, but 1.0 is installed",
        "it no longer asks for part, which is still installed",
    ]
    assert problems(project.write(asking("kit[all]>=1", "pad"))) == []


@pytest.mark.parametrize(
    ("name", "file"), [("@a+b+1.0.0.patch", "node_modules/@a/b/index.js"), ("@a__b@1.0.0.patch", "index.js")]
)
def test_patches(tmp_path, name, file):
    def patch(line):
        return f"diff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1,2 +1,2 @@\n first\n-old\n+{line}\n"

    def drifts(installed, before, now):
        (tmp_path / "node_modules/@a/b/index.js").write_text(f"first\n{installed}\nlast\n")
        return bool(patch_drift(tmp_path, f"patches/{name}", before, now))

    (tmp_path / "node_modules/@a/b").mkdir(parents=True)
    (tmp_path / "node_modules/@a/b/package.json").write_text('{"version": "1.0.0"}')
    assert drifts("old", "", patch("new")) and not drifts("new", "", patch("new"))
    assert drifts("new", patch("new"), patch("other")) and not drifts("other", patch("new"), patch("other"))
    assert drifts("new", patch("new"), "") and not drifts("old", patch("new"), "")


def test_a_change_of_runtime_does_not_pass_on_the_old_one(project):
    project.configure('gates.a.run = "true"').commit({"a.js": ""}).write({".nvmrc": "12"})
    assert project.check(expect=3).ids == {"runtime-drift"}


def with_environment(project, folder=".", **packages):
    """Each package is at 1.0, and has a module of its own name."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / folder / ".venv"], check=True)
    [site] = project.root.glob(f"{folder}/.venv/lib/*/site-packages")
    for name, needs in packages.items():
        record = {"METADATA": f"Name: {name}\nVersion: 1.0\n{needs}", "RECORD": f"{name}.py,,", "INSTALLER": "pip"}
        project.write({site / f"{name}-1.0.dist-info" / file: text for file, text in record.items()})
        project.write({site / f"{name}.py": ""})
    return project.write({".gitignore": ".venv\nnode_modules"})


def locked(**versions):
    return "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in versions.items())


def test_only_the_groups_that_were_installed_count(project):
    with_environment(project, pad="", kit="").configure('gates.a.run = "true"')
    groups = {"requirements-dev.txt": "pad\nkit", "requirements-min.txt": "pad==0.1", "requirements/docs.txt": "pad\nx"}
    project.commit(groups).write({"requirements-min.txt": "pad==0.2", "requirements/docs.txt": "pad==2\nx"})
    assert problems(project) == []
    project.write({"requirements-dev.txt": "pad>1", "tox.ini": "[testenv]\ndeps = kit"})
    assert problems(project) == ["it asks for pad >1, but 1.0 is installed"]


def test_a_new_import_needs_a_manifest_that_asks_for_it(project):
    with_environment(project, kit="Requires-Dist: part", part="", stray="", old="").configure('gates.a.run = "true"')
    project.commit({"requirements.txt": "kit", "a.py": "import old"})
    project.write({"b.py": "import a, kit, old, part\ntry:\n    import stray\nexcept ImportError:\n    pass"})
    assert problems(project) == []
    assert problems(project.write({"c.py": "def f():\n    from stray.inner import g"})) == [
        "it imports stray, but no manifest asks for stray, so a fresh clone would lack it"
    ]
    assert problems(project.write({"pyproject.toml": '[tool.uv]\ndev-dependencies = ["stray"]'})) == []


def test_each_project_answers_to_its_own_lockfile(project):
    with_environment(project, "api", pad="", setuptools="").configure('gates.a = { run = "true", dir = "api" }')
    project.commit({"api/pyproject.toml": "", "api/uv.lock": locked(pad=1.0, setuptools=2), "uv.lock": locked(pad=2)})
    assert problems(project) == []
    project.configure('gates.a.run = "true"').write({"api/uv.lock": locked(pad=3), "uv.lock": None})
    assert problems(project) == ["installed packages disagree with it: pad is 1.0, not 3"]


def test_examples_and_fixtures_do_not_answer_to_the_lockfile_above(project):
    asking = '{"dependencies": {"pad": "*"}}'
    project.configure('gates.a.run = "true"').write({"pnpm-lock.yaml": "packages:\n  fork@1.0.0:\n"})
    project.write({"package.json": asking, "node_modules/pad/package.json": '{"name": "fork", "version": "1.0.0"}'})
    for folder in ("example", "fixture"):
        project.write({f"{folder}/package.json": asking, f"{folder}/node_modules/pad/package.json": '{"version": "2"}'})
    project.commit({"example/node_modules/.package-lock.json": "{}", ".gitignore": "/node_modules\n/example/node_m*"})
    assert problems(project) == []


def test_an_unstaged_new_package_does_not_block_another_change(project):
    def asking(*names):
        packages = {f"node_modules/{name}": {"version": "1.0.0"} for name in names}
        files = {f"{path}/package.json": json.dumps(package) for path, package in packages.items()}
        files |= dict.fromkeys(
            ("package-lock.json", "node_modules/.package-lock.json"), json.dumps({"packages": packages})
        )
        return files | {"package.json": json.dumps({"dependencies": dict.fromkeys(names, "1")})}

    project.configure('gates.a.run = "true"').commit(asking("pad") | {".gitignore": "node_modules"})
    project.stage({"a.js": "require('pad')"}).write(asking("pad", "new"))
    assert problems(project, "--staged") == []
    project.git("checkout", "package.json", "package-lock.json")
    assert problems(project, "--staged") == ["installed packages disagree with it: new is not in it"]


@pytest.mark.parametrize(
    ("lockfile", "text"),
    [("bun.lock", '{"packages": {"part": ["part@VERSION", ""]}}'), ("yarn.lock", '  resolution: "part@npm:VERSION"')],
)
def test_a_dependency_of_a_dependency_is_held_to_the_lockfile(project, lockfile, text):
    project.configure('gates.a.run = "true"').write({".gitignore": "node_modules", "package.json": "{}"})
    project.write({"node_modules/part/package.json": '{"name": "part", "version": "1.0.0"}'})
    assert problems(project.commit({lockfile: text.replace("VERSION", "1.0.0")})) == []
    project.write({lockfile: text.replace("VERSION", "1.0.1")})
    assert problems(project) == ["installed packages disagree with it: part is 1.0.0"]


def test_a_stale_copy_of_the_root_package_is_not_tested_in_its_place(project):
    files = {
        "package.json": '{"name": "lib", "version": "1.0.0", "files": ["index.js"]}',
        "index.js": "module.exports = 1;",
        "example/package.json": '{"dependencies": {"lib": "file:.."}}',
        ".gitignore": "node_modules\n",
    }
    installed = project.write(files).run("pnpm", "install", "--offline", cwd="example", CI="")
    assert installed.code == 0, installed.text
    project.configure('gates.a = { dir = "example", run = ["node", "-r", "lib", "-e", "1"] }').commit().check()
    project.write({"index.js": None}).write({"index.js": "throw 1"})  # pnpm's copy is a hard link.
    assert project.check(expect=3).ids == {"stale-copy"}
