"""An install or a lockfile ends only the passes of the tests that used or looked for a package."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from scripts.toolchain import toolchain


def package(place, version, **fields):
    manifest = json.dumps({"name": place.rpartition("/")[2], "version": version, **fields})
    return {f"{place}/package.json": manifest, f"{place}/index.js": "module.exports = 1;\n"}


def lockfile(**versions):
    packages = {f"node_modules/{name}": {"version": version} for name, version in versions.items()}
    return {"package-lock.json": json.dumps({"lockfileVersion": 3, "packages": packages})}


def node_tests(**bodies):
    text = 'const test = require("node:test");\ntest("it", async () => {{ {} }});\n'
    return {f"{name}.test.js": text.format(body) for name, body in bodies.items()}


def reruns(project):
    """Each test that would run, with the package or the file that it runs for."""
    plan = project.plan()
    reasons = {file: plan.reason(file) for file in plan.files()}
    return {file.partition(".")[0]: reason.get("detail") or reason["path"] for file, reason in reasons.items()}


@pytest.fixture
def node(project):
    return project.configure('gates.unit.runner = "node"').write({".gitignore": "node_modules", "package.json": "{}"})


def test_an_install_reruns_the_tests_that_used_or_looked_for_what_it_changed(node):
    node.write(package("node_modules/kit", "1.0.0", dependencies={"part": "*"}))
    for name in ("part", "found", "idle"):
        node.write(package(f"node_modules/{name}", "1.0.0"))
    tests = node_tests(
        loads='require("kit");',
        finds='require.resolve("found");',
        misses='await import("@some/extra").catch(() => {});',
        lists='require("fs").readdirSync("node_modules");',
        opaque='require("child_process").execSync("true && true");',
        plain="",
    )
    node.commit(tests).check()
    whole = {"lists": "installed dependencies", "opaque": "installed dependencies"}

    node.write(package("node_modules/idle", "2.0.0") | package("node_modules/new", "1.0.0"))
    assert reruns(node) == whole
    node.write(package("node_modules/kit/node_modules/part", "2.0.0"))
    node.write(package("node_modules/found", "2.0.0") | package("node_modules/@some/extra", "1.0.0"))
    assert reruns(node) == whole | {"loads": "part", "finds": "found", "misses": "@some/extra"}


def test_a_patch_of_a_manifest_counts_although_no_install_is_recorded(node):
    node.write(package("node_modules/kit", "1.0.0") | {"node_modules/.package-lock.json": "{}"})
    node.commit(node_tests(loads='require("kit");', plain="")).check()
    node.write(package("node_modules/kit", "1.0.0", exports={}))
    assert reruns(node) == {"loads": "node_modules/kit/package.json"}


def test_a_patch_reruns_a_command_that_opens_only_the_patched_file(project):
    project.configure('gates.a.run = "grep -q 1 node_modules/kit/index.js"').write({".gitignore": "node_modules"})
    installed = package("node_modules/kit", "1.0.0") | {"node_modules/.package-lock.json": "{}"}
    project.commit(installed | {"patches/kit+1.0.0.patch": "one"}).check()
    project.stage({"patches/kit+1.0.0.patch": "two", "node_modules/kit/index.js": ""}).check(expect=1)


def test_so_does_an_edit_to_the_code_with_which_an_install_rewrites_a_package(project):
    project.configure('gates.a.run = "grep -q 1 node_modules/kit/index.js"').write({".gitignore": "node_modules"})
    files = {
        "package.json": '{"scripts": {"postinstall": "npm run mend", "mend": "node tools/mend.js"}}',
        "tools/mend.js": 'require("fs").writeFileSync("node_modules/kit/index.js", require("./text"));',
        "tools/text.js": 'module.exports = "1";',
        "other.js": "1",
    }
    project.commit(package("node_modules/kit", "1.0.0") | files).check()
    assert project.stage({"other.js": "2"}).plan().gate()["action"] == "reuse"
    project.stage({"tools/text.js": 'module.exports = "0";', "node_modules/kit/index.js": ""}).check(expect=1)


def test_so_does_an_edit_to_such_a_script_in_the_manifest(project):
    project.configure('gates.a.run = "grep -q 1 node_modules/kit/index.js"').write({".gitignore": "node_modules"})
    manifest = '{"scripts": {"postinstall": "echo 1 > node_modules/kit/index.js"}}'
    project.commit(package("node_modules/kit", "1.0.0") | {"package.json": manifest}).check()
    project.stage({"package.json": manifest.replace("1", "0"), "node_modules/kit/index.js": "0"}).check(expect=1)


def test_another_machine_takes_the_passes_that_hold_with_its_packages(node):
    node.configure(f'gates.unit.runner = "node"\nledger.url = "{(node.base / "store").as_uri()}"')
    installed = package("node_modules/kit", "1.0.0") | package("node_modules/other", "1.0.0")
    node.commit(installed | node_tests(kit='require("kit");', other='require("other");')).check("--publish")
    clone = node.clone("clone").write(installed | package("node_modules/other", "2.0.0"))
    assert reruns(clone) == {"other": "other"}


def test_a_link_that_is_repointed_counts_although_its_old_target_stays(node):
    def link(place, release):
        path = node.root / "node_modules" / place
        path.unlink(missing_ok=True)
        target = node.root / f"node_modules/.pnpm/{release}/node_modules/{path.name}"
        path.symlink_to(os.path.relpath(target, path.parent))
        node.write({"node_modules/.pnpm/lock.yaml": place + release})

    for release in ("kit@1", "part@1", "part@2", "lone@1", "lone@2"):
        name, version = release.split("@")
        node.write(package(f"node_modules/.pnpm/{release}/node_modules/{name}", version))
    link("kit", "kit@1")
    link("lone", "lone@1")
    link(".pnpm/kit@1/node_modules/part", "part@1")
    node.commit(node_tests(kit='require("kit");', lone='require("lone");')).check()

    link("lone", "lone@2")
    assert reruns(node) == {"lone": "lone"}
    link(".pnpm/kit@1/node_modules/part", "part@2")
    assert reruns(node) == {"lone": "lone", "kit": "kit"}


def test_a_lockfile_counts_through_its_entries_even_if_the_install_does_not_follow(node):
    node.configure('gates.unit.runner = "node"\nsandbox.drift = "warn"')
    for name in ("kit", "idle", "settings"):
        node.write(package(f"node_modules/{name}", "1.0.0"))
    versions = {"kit": "1.0.0", "idle": "1.0.0", "settings": "1.0.0"}
    node.write({"tsconfig.json": '{"extends": "./base"}', "base.json": '{"extends": "settings/strict.json"}'})
    node.commit(node_tests(loads='require("kit");', plain="") | lockfile(**versions)).check()

    assert reruns(node.stage(lockfile(**versions | {"idle": "2.0.0"}))) == {}
    assert reruns(node.stage(lockfile(**versions | {"kit": "2.0.0"}))) == {"loads": "kit"}
    assert reruns(node.stage(lockfile(**versions | {"settings": "2.0.0"}))) == {
        "loads": "settings",
        "plain": "settings",
    }
    assert reruns(node.stage({"package-lock.json": "<<<<<<<"})).keys() == {"loads", "plain"}
    node.stage(lockfile(**versions) | {"package.json": '{"dependencies": {"kit": "2"}}'})
    assert reruns(node) == {"loads": "kit"}


def test_a_range_that_the_installation_meets_reruns_nothing_and_any_other_blocks(node):
    def asking(wanted):
        return {"package.json": json.dumps({"dependencies": {"kit": wanted}})}

    node.write(package("node_modules/kit", "1.5.0"))
    node.commit(node_tests(loads='require("kit");', plain="") | asking("^1.0.0")).check()

    assert reruns(node.stage(asking("^1.4.0"))) == {}
    node.stage(asking("^2.0.0"))
    assert "dependency-drift" in node.check(expect=3).ids
    assert reruns(node.write(package("node_modules/kit", "2.0.0"))) == {"loads": "kit"}


def test_another_managers_lockfile_counts_only_for_the_tests_that_look_at_it(node):
    def managed_by(name):
        return {"package.json": json.dumps({"packageManager": f"{name}@10.0.0"})}

    node.configure('gates.unit.runner = "node"\nsandbox.drift = "warn"')
    node.write(package("node_modules/kit", "1.0.0") | {"pnpm-lock.yaml": "packages:\n  kit@1.0.0: {}\n"})
    tests = node_tests(loads='require("kit");', looks='require("fs").existsSync("package-lock.json");')
    node.commit(tests | managed_by("pnpm")).check()

    assert reruns(node.stage(lockfile(kit="2.0.0"))) == {"looks": "package-lock.json"}
    node.commit({}).check()
    assert "loads" not in reruns(node.stage(lockfile(kit="3.0.0")))
    assert "loads" in reruns(node.stage({"package.json": "{}"}))
    assert "loads" in reruns(node.stage(lockfile(kit="2.0.0") | managed_by("npm")))
    assert reruns(node.stage(managed_by("pnpm") | {"pnpm-lock.yaml": "packages:\n  kit@2.0.0: {}\n"})) == {
        "loads": "kit"
    }


def test_a_python_install_counts_through_modules_metadata_and_plugins(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    [site] = project.root.glob(".venv/lib/*/site-packages")
    [shared] = toolchain().pytest_venv.glob("lib/*/site-packages")
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        [metadata] = shared.glob(f"{name}-*.dist-info")
        shutil.copytree(metadata, site / metadata.name)
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        shutil.copytree(shared / name, site / name)
    shutil.copy(shared / "py.py", site)

    def install(name, version, module, entry_points="[console_scripts]\nrun = a:b\n"):
        for old in site.glob(f"{name}-*"):
            shutil.rmtree(old)
        folder = f"{site}/{name}-{version}.dist-info"
        project.write({
            f"{site}/{module}.py": "",
            f"{folder}/METADATA": f"Name: {name}\nVersion: {version}\n",
            f"{folder}/RECORD": f"{module}.py,,\n{name}-{version}.dist-info/RECORD,,\n",
            f"{folder}/entry_points.txt": entry_points,
        })  # fmt: skip

    install("kit", 1, "tools")
    install("idle", 1, "idle")
    project.configure('gates.unit = { runner = "pytest", command = ["python", "-m", "pytest"], isolate = true }')
    project.commit({
        ".gitignore": ".venv\n__pycache__",
        "test_loads.py": "import tools\ndef test(): pass",
        "test_misses.py": "import importlib.util\ndef test(): importlib.util.find_spec('extra')",
        "test_asks.py": "import importlib.metadata as m\ndef test(): list(m.distributions(name='Py-Extra'))",
        "test_counts.py": "import importlib.metadata as m\ndef test(): list(m.distributions())",
        "test_plain.py": "def test(): pass",
    }).check()  # fmt: skip
    whole = {"test_counts": "installed dependencies"}

    install("idle", 2, "idle")
    install("new", 1, "new")
    assert reruns(project) == whole
    install("kit", 2, "tools")
    install("py_extra", 1, "extra")
    assert reruns(project) == whole | {"test_loads": "tools", "test_misses": "extra", "test_asks": "py_extra.dist-info"}
    install("idle", 3, "idle", "[pytest11]\nidle = idle\n")
    assert reruns(project)["test_plain"] == "idle.dist-info/entry_points.txt"
