"""Command gates and `each` gates: what passes, what is reused, and how gates are kept apart."""

import json
import shutil
import sys
import time

import pytest

from tests.support.project import Project
from truegreen.execute.logs import LOG_LIMIT


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("settings", "status", "problem", "ended"),
    [
        ('run = "echo FAIL; exit 0"', 0, None, {"code": 0}),
        ('run = "echo PASS; exit 3"', 1, "exit-status", {"code": 3}),
        ('run = "exit 139"', 1, "exit-status", {"code": 139, "signal": None}),
        ('run = "kill -SEGV $$"', 1, "signal", {"code": None, "signal": 11}),
        (
            """run = "trap 'exit 0' TERM; sleep 60 & wait"\ntimeout = 0.5""",
            3,
            "timeout",
            {"code": 0, "timed_out": True},
        ),
        ('run = ["no-such-program"]', 3, "never-started", {"code": None}),
        ('run = "no-such-program"', 3, "never-started", {"code": 127}),
        ('run = ["./truegreen.toml"]', 3, "never-started", {"code": None}),
    ],
)
def test_only_a_clean_exit_passes(each_engine, settings, status, problem, ended):
    result = each_engine.configure(f"[gates.a]\n{settings}").check(expect=status)
    assert result.ids == ({problem} if problem else set())
    [child] = [line for line in lines_of(result.run_dir / "timings.jsonl") if line["step"] == "child"]
    assert child["exit"].items() >= ended.items()
    assert each_engine.plan().gate()["action"] == ("run" if status else "reuse")


def test_a_flood_of_output_is_stopped(project):
    result = project.configure('gates.a.run = "yes"').check(expect=3)
    assert "log-too-large" in result.ids
    kept = (result.run_dir / "logs/a.log").read_bytes()
    assert len(kept) < 3 * 2**20 and b" MiB left out]\n" in kept


def test_nothing_to_check_is_incomplete(project):
    assert project.commit({"README.md": ""}).check(expect=3).ids == {"nothing-to-check"}
    assert project.configure('gates.a = { run = "true", stage = "manual" }').check(expect=3).ids == {"nothing-to-check"}


def test_a_pass_on_the_working_tree_serves_the_commit_a_hook_and_another_worktree(project):
    assert project.configure('gates.a.run = "git --version"').check().gate()["action"] == "run"
    project.truegreen("hook", "install")
    assert "0 run, 1 reused" in project.stage().run("git", "commit", "-m", "Try").text
    project.git("worktree", "add", "-q", "../linked")
    assert project.beside("linked").check().gate()["action"] == "reuse"
    assert project.check("--all").gate()["action"] == "run"


def test_inputs_narrow_a_gate_but_manifests_and_configs_always_count(project):
    config = 'gates.a = { run = "true", inputs = ["src/**", "!src/*.md"] }\nselect.shared = ["env.sh"]'
    project.configure(config).commit({"src/a": "", "env.sh": ""}).check()
    for path, action in {
        "other": "reuse",
        "src/notes.md": "reuse",
        "deep/src/a": "reuse",
        "src/a": "run",
        "src/.hidden": "run",
        "package.json": "run",
        ".eslintrc.json": "run",
        "ruff.toml": "run",
        "env.sh": "run",
    }.items():
        assert project.write({path: "{}"}).plan().gate()["action"] == action, path
        project.stage().git("reset", "-q", "--hard")
    (project.root / "src/a").chmod(0o755)
    assert project.plan().gate()["action"] == "run"


def test_against_a_named_base_a_gate_is_skipped_and_not_stored(project):
    project.configure('gates.a = { run = "false", inputs = ["src/**"] }').commit({"src/a": ""}).write({"other": ""})
    assert project.check("--base", "HEAD").gate()["action"] == "skip"
    project.check(expect=1)


@pytest.mark.parametrize(
    "config",
    [
        'gates.a = { run = "true", inputs = ["*.toml", "scr/**"] }',
        'gates.a = { run = "true", inputs = ["*.toml", "!**"] }',
        'gates.a = { run = "true", outputs = ["dist/**"] }',
        'gates.a = { run = ["true", "{file}"], each = ["*.sh"] }',
        'gates.a.run = "true"\nselect.shared = ["gone"]',
    ],
)
def test_a_glob_that_matches_nothing_is_incomplete(project, config):
    assert project.configure(config).check(expect=3).ids == {"glob-unmatched"}


def test_the_key_holds_variables_programs_and_installs_but_not_path_or_home(project):
    project.write({"../bin/tool": "#!/bin/sh\n", ".gitignore": "node_modules", "node_modules/.package-lock.json": "1"})
    project.env["PATH"] += f":{project.base / 'bin'}"
    project.configure('gates.a.run = "tool"\nsandbox.env = ["MODE"]').commit().check()

    def reason(**env):
        [found] = project.plan(**env).gate()["reasons"]
        return found["detail"] or found["kind"]

    assert reason(PATH=f"/nowhere:{project.env['PATH']}", HOME=str(project.base), TERM="x", OTHER="1") == "passed"
    assert reason(MODE="x") == reason(TZ="Asia/Tokyo") == reason(LANG="C") == "variables"
    assert reason(TRUEGREEN_ENGINE="none") == "engine"
    project.write({"node_modules/.package-lock.json": "2"})
    assert reason() == "installed dependencies"
    project.write({"node_modules/.package-lock.json": "1", "../bin/tool": "#!/bin/sh\nexit 1\n"})
    assert reason() == "programs"


@pytest.mark.parametrize(
    ("settings", "action"),
    [('network = "host"', "run"), ("reuse = false", "run"), ('network = "host"\nreuse = true', "reuse")],
)
def test_a_gate_with_the_network_is_not_reused_unless_asked(project, settings, action):
    project.configure(f'[gates.a]\nrun = "true"\n{settings}').check()
    assert project.plan().gate()["action"] == action


def test_a_later_failure_voids_a_pass(project):
    project.configure(f'[gates.a]\nrun = "test ! -e {project.base}/broken"\nengine = "none"').check()
    (project.base / "broken").touch()
    project.check("--all", expect=1)
    project.check(expect=1)


@pytest.mark.parametrize("fix", ["echo fixed > a", "echo fixed > a; git add a", "rm a", "chmod +x a"])
def test_a_gate_that_changes_the_tree_fails_and_no_other_gate_sees_it(each_engine, fix):
    config = f'gates.fix.run = "touch litter; {fix}"\ngates.look.run = "sleep 0.2; grep wrong a && test ! -e litter"'
    result = each_engine.configure(config).commit({"a": "wrong\n"}).check("--keep-going", expect=1)
    assert result.ids == {"tree-modified"}
    assert result.gate("look")["status"] == "pass"
    assert "diff --git a/a b/a" in each_engine.truegreen("show").out
    assert (each_engine.root / "a").read_text() == "wrong\n"


BUILD = """
[gates.build]
run = "mkdir dist && cp src dist/built && cp src tracked && touch litter"
inputs = ["src"]
outputs = ["dist/**", "tracked"]

[gates.middle]
run = "cat dist/built"
needs = ["build"]

[gates.use]
run = "cmp src dist/built && cmp src tracked && test ! -e litter"
needs = ["middle"]
"""


def test_outputs_reach_the_gates_that_need_them_and_are_restored_on_reuse(each_engine):
    project = each_engine.configure(BUILD).commit({"src": "1", "tracked": "old"})

    def actions(result):
        return [gate["action"] for gate in result.json["gates"]]

    assert actions(project.plan()) == ["run", "pending", "pending"]
    assert actions(project.check()) == ["run", "run", "run"]
    assert actions(project.write({"other": ""}).check("use")) == ["reuse", "run", "run"]
    assert actions(project.write({"src": "2"}).check()) == ["run", "run", "run"]
    for kept in project.base.glob("state/cache/outputs/*/dist/built"):
        kept.write_text("damaged")
    assert actions(project.write({"other": "2"}).check()) == ["run", "run", "run"]


def test_a_rebuilt_output_reruns_a_gate_whose_own_inputs_are_unchanged(project):
    config = BUILD.replace('run = "cmp src dist/built', 'inputs = ["tracked"]\nrun = "grep 1 dist/built')
    project.configure(config).commit({"src": "1", "tracked": "old"}).check()
    project.write({"src": "2"}).check(expect=1)
    project.check("--base", "HEAD", expect=1)


def test_a_gate_waits_in_vain_for_one_that_fails(project):
    project.configure('gates.a.run = "false"\ngates.b = { run = "true", needs = ["a"] }')
    assert project.check("--keep-going", expect=1).gate("b")["status"] is None


def test_one_failure_cancels_the_rest_and_outranks_an_incomplete(project):
    started = time.monotonic()
    result = project.configure('gates.bad.run = "false"\ngates.slow.run = "sleep 120"').check(expect=1)
    assert time.monotonic() - started < 100
    assert result.gate("slow")["status"] is None
    assert project.plan().gate("slow")["action"] == "run"
    project.configure('gates.bad.run = "false"\ngates.lost.run = ["no-such-program"]').check("--keep-going", expect=1)


def test_a_gate_with_a_network_gets_to_clean_up_after_a_failure(project):
    started, cleaned = project.base / "started", project.base / "cleaned"
    fixture = f"""
        import pathlib, pytest, time
        @pytest.fixture(scope="session", autouse=True)
        def database():
            pathlib.Path("{started}").touch()
            yield
            time.sleep(2)
            pathlib.Path("{cleaned}").touch()
        """
    tests = {"test_a.py": "def test_a(): assert False", "test_b.py": "def test_b(): assert False"}
    project.use("pytest").write({"conftest.py": fixture, **tests}).configure(
        f"""
        sandbox.engine = "none"
        gates.unit = {{ runner = "pytest", network = "host" }}
        gates.bad.run = "timeout 60 sh -c 'until [ -e {started} ]; do sleep 0.1; done'; false"
        """
    )
    assert project.check(expect=1).gate("unit")["status"] == "fail"
    assert cleaned.exists()


@pytest.mark.parametrize(("settings", "option"), [("exclusive = true", "--keep-going"), ("", "--serial")])
def test_gates_can_have_the_machine_to_themselves(project, settings, option):
    alone = f"mkdir {project.base}/busy && sleep 0.3 && rmdir {project.base}/busy"
    project.configure(
        f"""
        sandbox.engine = "none"
        gates.other.run = "{alone}"
        [gates.each]
        each = ["*.txt"]
        run = ["sh", "-c", "{alone}", "{{file}}"]
        {settings}
        """
    )
    assert project.write({"a.txt": "", "b.txt": ""}).check(option).files(gate="each") == {"a.txt", "b.txt"}


@pytest.mark.parametrize("cache", [".tool-cache", "node_modules/.cache/tool"])
def test_caches_last_from_run_to_run_and_nothing_else_does(each_engine, cache):
    script = f"test ! -e litter && touch litter && mkdir -p {cache} && echo again >> {cache}/runs && cat {cache}/runs"
    each_engine.write({".gitignore": "node_modules", "node_modules/.cache/tool/runs": "the user's\n"})
    each_engine.configure(f'gates.a = {{ run = "{script}", caches = ["{cache}"] }}').check()
    assert (each_engine.write({"edit": ""}).check().run_dir / "logs/a.log").read_text() == "again\nagain\n"


NAMES = ["-n.sh", "two words.sh", "$(touch pwned).sh", "st*r.sh", "new\nline.sh"]


def test_each_file_is_judged_by_its_own_child(each_engine):
    each_engine.configure('gates.a = { each = ["*.sh"], run = ["sh", "{file}"], timeout = 2 }')
    each_engine.write(dict.fromkeys(NAMES, "exit 0") | {"bad.sh": "echo PASS; exit 1", "hangs.sh": "sleep 60"})
    tests = each_engine.check("--keep-going", expect=1).gate()["tests"]
    expected = dict.fromkeys(NAMES, "pass") | {"bad.sh": "fail", "hangs.sh": "incomplete"}
    assert {test["file"]: test["status"] for test in tests} == expected


def test_each_files_are_selected_like_tests(project):
    project.configure('gates.a = { each = ["scripts/*.mjs"], run = ["node", "tool.mjs", "{file}"] }')
    project.commit(
        {"scripts/a.mjs": 'import "../lib.mjs";', "scripts/b.mjs": "", "lib.mjs": "", "tool.mjs": ""}
    ).check()
    assert project.write({"lib.mjs": "1;"}).plan().files() == {"scripts/a.mjs"}
    assert project.write({"tool.mjs": "1;"}).plan().files() == {"scripts/a.mjs", "scripts/b.mjs"}


def test_a_shell_script_may_use_anything_unless_inputs_say_what(project):
    gate = 'gates.a = {{ each = ["*.sh"], run = ["sh", "{{file}}"]{} }}'
    project.configure(gate.format("")).commit({"a.sh": ". ./lib/x", "b.sh": "", "lib/x": ""}).check()
    project.write({"lib/x": "exit 1"}).check(expect=1)
    project.configure(gate.format(', inputs = ["lib/**"]')).commit({"lib/x": ""}).check()
    assert project.write({"b.sh": "true"}).plan().files() == {"b.sh"}
    project.write({"lib/x": "exit 1"}).check(expect=1)


@pytest.mark.parametrize("inputs", ["src/**", "src/**/*.txt"])
def test_inputs_reach_through_symlinks_and_into_submodules(project, inputs):
    library = Project(project.base, "library").commit({"a.txt": ""})
    project.configure(f'gates.a = {{ run = "true", inputs = ["{inputs}", "!src/old", "!src/old/**"] }}')
    project.write(dict.fromkeys(("src/own.txt", "file", "folder/a.txt", "far/a.txt", "rc", "unused/a.txt"), ""))
    links = {"src/file.txt": "../file", "src/folder": "../folder", "folder/on": "../far", ".eslintrc": "rc"}
    for link, target in (links | {"src/old": "../unused", "other": "unused"}).items():
        (project.root / link).symlink_to(target)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "src/library")
    project.commit().check()

    def actions():
        found = [project.plan(*base).gate()["action"] for base in ((), ("--base", "HEAD"))]
        project.git("checkout", "-q", ".")
        return found

    for path in ("file", "folder/a.txt", "far/a.txt", "rc", "unused/a.txt"):
        project.write({path: "changed"})
        assert actions() == ["reuse" if path == "unused/a.txt" else "run"] * 2, path
    (project.root / "src/folder").unlink()
    assert actions() == ["run", "run"]
    project.beside("project/src/library").commit({"a.txt": "changed"})
    assert actions() == ["run", "run"]


def test_a_glob_is_translated_once_and_a_bare_check_needs_no_click(project):
    project.configure('gates.a = { run = "true", inputs = ["src/**"] }').commit({"src/a": "", "b": ""})
    for path, is_first, ran in (("src/b", True, 1), ("other", False, 0), ("src/c", False, 1)):
        result = project.write({path: ""}).run(sys.executable, "-X", "importtime", "-m", "truegreen", "check")
        assert (result.code, "wcmatch" in result.err, f"gates: {ran} run" in result.out) == (0, is_first, True)
        assert "click" not in result.err


def test_files_that_fill_the_log_between_them_leave_the_rest_unproved(project):
    loud = f"head -c {LOG_LIMIT * 2 // 3} /dev/zero"
    project.configure('gates.a = { each = ["*.sh"], run = ["sh", "{file}"] }')
    result = project.write(dict.fromkeys(("a.sh", "b.sh", "c.sh"), loud)).check("--serial", expect=3)
    assert sorted(str(test["status"]) for test in result.gate()["tests"]) == ["None", "pass", "pass"]
    shutil.rmtree(result.run_dir)
