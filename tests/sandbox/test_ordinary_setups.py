"""Machines and repositories that are a little unusual, and in which the project's own commands work."""

import errno
import json
import os
import tarfile

import pytest

from tests.support.project import COMMAND
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.model.io_errors import io_error
from truegreen.project.installed.lend_globs import expand_lend
from truegreen.project.installed.pnpm import pnpm_switches, virtual_store
from truegreen.sandbox.variables import declared_variables

# Without these, modes bind root too.
HEEDING_MODES = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") if os.geteuid() == 0 else ()


def check_heeding_modes(project, **env):
    return project.run(*HEEDING_MODES, *COMMAND, "check", "--format", "json", **env)


def test_git_crypt(project):
    assert project.run("git-crypt", "init").code == 0
    files = {
        ".gitattributes": "secret.js filter=git-crypt",
        "secret.js": 'exports.key = () => require("./plain.js");',
        "plain.js": 'module.exports = "clear";',
        "a.test.js": 'require("node:test")("it", () => require("assert").equal(require("./secret").key(), "clear"));',
    }
    before = project.configure('gates.unit.runner = "node"').commit(files).state()
    assert "clear" not in project.git("cat-file", "blob", "HEAD:secret.js")
    project.check()
    assert project.state() == before
    project.write({"secret.js": files["secret.js"].replace("=> ", "=> 1 + ")}).check(expect=1)
    project.write(files | {"plain.js": ""})
    assert project.plan("--base", "HEAD", TRUEGREEN_HOME=str(project.base / "fresh")).files() == {"a.test.js"}


def test_a_filter_finds_its_key_in_the_config_and_one_that_fails_is_named(project):
    for way in ("clean", "smudge"):
        project.git("config", f"filter.turn.{way}", 'key=$(git config turn.key) && tr a-z "$key" # %f')
    project.git("config", "filter.turn.required", "true")
    project.git("config", "turn.key", "n-za-m")
    project.configure('gates.a.run = "grep hello a"').commit({".gitattributes": "a filter=turn", "a": "hello"})
    project.check()
    project.git("config", "--unset", "turn.key")
    refused = project.check("--rev", "HEAD", expect=2, TRUEGREEN_HOME=str(project.base / "fresh"))
    assert refused.ids == {"checkout-failed"} and "unlock" in refused.err


def test_folders_that_cannot_be_entered_are_passed_over(each_engine):
    project = each_engine.configure('gates.a.run = "tool"').commit({"a.js": "", "a.py": ""})
    project.write({f"../{name}/bin/tool": "#!/bin/sh" for name in ("closed", "listed", "open")})
    (project.base / "open/bin/other").symlink_to(project.base / "closed/bin/tool")
    (project.base / "closed").chmod(0)
    (project.base / "listed/bin").chmod(0o444)
    path = ":".join(f"{project.base}/{name}/bin" for name in ("closed", "listed", "open"))
    closed = {name: f"{project.base}/closed/{name}" for name in ("VOLTA_HOME", "DENO_DIR", "CONDA_PREFIX")}
    result = check_heeding_modes(project, PATH=f"{path}:{project.env['PATH']}", **closed)
    assert result.code == 0, result.text


@pytest.mark.parametrize("mode", [0o500, 0])
def test_a_home_that_cannot_be_written(project, mode):
    project.configure('gates.a.run = "true"').commit({"a.js": "", "a.py": "", "poetry.lock": ""})
    del project.env["TRUEGREEN_HOME"]
    (project.base / "home").chmod(mode)
    (project.base / "temp").mkdir()
    project.env["TMPDIR"] = str(project.base / "temp")
    first, second = (check_heeding_modes(project) for _ in range(2))
    assert (first.code, second.gate()["action"]) == (0, "reuse"), first.text
    assert first.run_dir.is_relative_to(project.base / f"temp/truegreen-{os.getuid()}")


def test_a_stated_home_that_cannot_be_written_is_named_and_no_disk_is_blamed(project):
    project.configure('gates.a.run = "true"').commit()
    (project.base / "state").mkdir(0o500)
    result = check_heeding_modes(project)
    assert (result.code, result.ids) == (2, {"io-error"})
    assert f"{project.base}/state" in result.err and "Permission denied" in result.err
    assert "TRUEGREEN_HOME" in result.err and "gc" not in result.json["diagnostics"][0]["hint"]


@pytest.mark.parametrize(
    ("number", "hint"),
    [(errno.ENOSPC, "gc"), (errno.EDQUOT, "gc"), (errno.EROFS, "TRUEGREEN_HOME"), (errno.EMFILE, "ulimit -n")],
)
def test_an_io_error_names_its_cause(number, hint):
    found = io_error(OSError(number, os.strerror(number), b"/a"))
    assert found.message == f"/a: {os.strerror(number)}" and hint in found.hint
    assert io_error(OSError(errno.EIO, os.strerror(errno.EIO))).hint is None


def pack(project, name, code, **fields):
    manifest = json.dumps({"name": name, "version": "1.0.0", **fields})
    project.write({f"../{name}/package.json": manifest, f"../{name}/index.js": f"#!/usr/bin/env node\n{code}"})
    with tarfile.open(project.base / f"{name}.tgz", "w:gz") as archive:
        archive.add(project.base / name, "package")
    return f"file:{project.base}/{name}.tgz"


def test_pnpms_global_virtual_store_and_a_pinned_version_that_is_not_there(project):
    inner = pack(project, "inner", 'module.exports = "sound";')
    outer = pack(project, "outer", 'console.log(require("inner"));', bin="index.js", dependencies={"inner": inner})
    manifest = {"scripts": {"check": "outer | grep sound"}, "dependencies": {"outer": outer}}
    settings = f"enableGlobalVirtualStore: true\nstoreDir: {project.base}/store\nblockExoticSubdeps: false\n"
    project.write({"package.json": json.dumps(manifest), "pnpm-workspace.yaml": settings, ".gitignore": "node_modules"})
    installed = project.run("pnpm", "install", "--offline", CI="")
    assert (project.root / "node_modules/outer").resolve().is_relative_to(project.base / "store"), installed.text

    project.write({"package.json": json.dumps(manifest | {"packageManager": "pnpm@10.0.1"})})
    project.configure('gates.a = { run = "pnpm check", timeout = 60 }').commit().check(TRUEGREEN_ENGINE="bubblewrap")
    for engine in ("landlock", "none"):
        assert project.truegreen("run", "--", "outer", TRUEGREEN_ENGINE=engine).out == "sound\n"


def test_another_install_into_a_virtual_store_ends_every_pass(project):
    files = {
        ".gitignore": "node_modules",
        "../store/a/node_modules/a/index.js": "",
        "node_modules/.modules.yaml": "virtualStoreDir: ../../store\n",
        "node_modules/.pnpm/lock.yaml": "one",
        "a.test.js": 'require("node:test")("it", () => require("a"));',
    }
    (project.write(files).root / "node_modules/a").symlink_to("../../store/a/node_modules/a")
    project.configure('gates.unit.runner = "node"').commit().check()
    assert project.plan().files() == set()
    assert project.write({"node_modules/.pnpm/lock.yaml": "two"}).plan().files() == {"a.test.js"}


@pytest.mark.parametrize(
    ("line", "store"),
    [
        ("virtualStoreDir: .pnpm", None),
        ('  "virtualStoreDir": "../../a b",', "a b"),
        ("virtualStoreDir: >-\n  ../../links", "links"),
    ],
)
def test_where_the_virtual_store_is(project, line, store):
    project.write({"node_modules/.modules.yaml": f"storeDir: /a\n{line}\nvirtualStoreDirMaxLength: 120\n"})
    assert virtual_store(project.root / "node_modules") == (store and project.base / store)


def test_a_pinned_pnpm_that_has_been_downloaded_is_used(project):
    project.write({"package.json": '{"packageManager": "pnpm@10.0.1+sha1.0"}', "node_modules/.modules.yaml": ""})
    switch = "npm_config_manage_package_manager_versions"
    assert pnpm_switches([project.root], project.base)[switch] == "false"
    (project.base / ".tools/pnpm/10.0.1/bin").mkdir(parents=True)
    assert switch not in pnpm_switches([project.root], project.base)


IGNORED = ["src/a.so", "src/deep/b.so", "src/[id]/c.so", "pkg/one/gen/x", "pkg/two/gen/y", "node_modules/m/m.so"]


@pytest.mark.parametrize(
    ("lend", "paths"),
    [
        (["**/*.so"], ["src/[id]/c.so", "src/a.so", "src/deep/b.so"]),
        (["src/*"], ["src/[id]/c.so", "src/a.so", "src/deep/b.so"]),
        (["./pkg/*/gen/"], ["pkg/one/gen", "pkg/two/gen"]),
        (["pkg/one/gen", "pkg/{one,two}/gen/?"], ["pkg/one/gen", "pkg/two/gen/y"]),
        (["src/[id]/c.so", "absent*"], ["src/[id]/c.so"]),
        (["node_modules/*/*.so"], ["node_modules/m/m.so"]),
    ],
)
def test_a_glob_lends_only_what_git_ignores(project, monkeypatch, lend, paths):
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    project.commit({"src/tracked.so": ""}).commit({".gitignore": "*.so\n!new.so\ngen\nnode_modules\n"})
    project.write(dict.fromkeys([*IGNORED, "src/new.so"], ""))
    repository = Repository.at(project.root)
    tree = repository.store.tree(project.git("rev-parse", "HEAD^{tree}"))
    assert expand_lend(repository, tree, tuple(lend)) == paths


def test_what_a_glob_matches_is_in_the_key(project):
    project.configure('gates.a.run = "! grep -L ok lib/*.so | grep ."\nsandbox.lend = ["lib/*.so"]')
    project.commit({".gitignore": "*.so", "lib/a.so": "ok"}).check()
    project.write({"lib/b.so": "no"}).check(expect=1)


def test_only_variables_that_turn_telemetry_off_are_passed_in(monkeypatch):
    off = {"DO_NOT_TRACK": "1", "NEXT_TELEMETRY_DISABLED": "true", "NG_CLI_ANALYTICS": "False", "WANTED": "x"}
    others = {"ASTRO_TELEMETRY_DISABLED": "0", "SCARF_ANALYTICS": "true", "NO_TELEMETRY_TOKEN": "hush", "DEBUG": "1"}
    monkeypatch.setattr(os, "environ", off | others)
    assert declared_variables(Sandbox(env=("WANTED",))) == off


def test_a_gate_gets_them_and_its_pass_depends_on_them(project):
    project.configure("""gates.a.run = 'test "$DO_NOT_TRACK"'""").commit().check(DO_NOT_TRACK="1")
    project.check(expect=1)
