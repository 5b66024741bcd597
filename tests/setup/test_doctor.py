"""What `doctor` says of programs and of hook managers, and the folder that a hint names."""

import json

import pytest

from scripts.toolchain import hook_managers, husky
from truegreen.setup.hooks import NAMES
from truegreen.syntax.shell_commands import leading_commands

GATE = 'gates.a.run = "! grep BAD file"'


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("A=1 one 'x && y' > out && two $HOME | three; (four) # five", ["one", "two", "three", "four"]),
        ("optional || true; needed", ["needed"]),
        ("one; if two; then three; fi; four", ["one"]),
        ("mine() { one; }; mine", []),
        ('"$TOOL" x; two', []),
        ("PATH=bin one", []),
        ("one 'unclosed", []),
    ],
)
def test_the_commands_that_a_line_is_sure_to_start(line, programs):
    assert [program for program, _ in leading_commands(line)] == programs


def test_missing_programs(project):
    project.configure("""
        gates.line.run = "test -e x; echo && absent-one | cat"
        gates.script = { run = "npm run lint", dir = "web" }
        gates.path.run = ["./absent.sh"]
        gates.fixer = { run = "true", fix = "absent-fixer" }
        gates.made.run = "cp ok.sh made && ./made"
        gates.fine = { run = "npx local && ../ok.sh && cd other && absent-elsewhere", dir = "web" }
    """)
    scripts = {"lint": "npm run inner", "inner": "local && absent-two ."}
    project.write({"web/package.json": json.dumps({"scripts": scripts}), ".gitignore": "node_modules"})
    result = project.write({"web/node_modules/.bin/local": "#!/bin/sh", "ok.sh": "#!/bin/sh"}).truegreen("doctor")
    assert [line for line in result.out.splitlines() if "cannot be found" in line] == [
        "error   gate line: absent-one cannot be found",
        "error   gate script: absent-two cannot be found",
        "error   gate path: ./absent.sh cannot be found",
        "warning gate fixer: absent-fixer cannot be found",
        "warning gate made: ./made cannot be found",
    ]
    assert (result.code, "dependencies in web/," in result.out, "ok      gate fine" in result.out) == (2, True, True)


def test_a_hint_to_install_names_its_folder(project):
    wanted = {"dependencies": {"pad": "1.0.0"}}
    lockfile = {"lockfileVersion": 3, "packages": {"": wanted, "node_modules/pad": {"version": "1.0.0"}}}
    for folder in (".", "site"):
        project.write({f"{folder}/package.json": json.dumps(wanted)})
        project.write({f"{folder}/package-lock.json": json.dumps(lockfile)})
    said = project.configure('gates.a.run = "true"\ngates.b = { run = "true", dir = "site" }').truegreen("plan").text
    assert "Run `npm ci` in site/." in said and "Run `npm ci` at the repository's root." in said


def hooks_finding(project):
    said = project.truegreen("doctor").out
    return said[said.rindex("\n", 0, said.index(" hooks: ")) + 1 :].partition("\nok ")[0]


def blocks(project):
    return project.stage({"file": "BAD"}).run("git", "commit", "--allow-empty", "-m", "Try").code != 0


def test_husky_in_a_new_worktree(project):
    project.configure(GATE).commit({f".husky/{name}": f'truegreen hook run {name} "$@"' for name in NAMES})
    project.run(husky() / "husky")
    project.git("worktree", "add", "-q", "../second")
    second = project.beside("second")
    assert not blocks(second)
    assert f"Run `npx husky` in {second.root}" in hooks_finding(second)
    assert f"Run `npx husky` in {second.root}" in second.truegreen("hook", "install").out
    second.run(husky() / "husky")
    assert (hooks_finding(second), blocks(second)) == ("ok      hooks: run by husky", True)


@pytest.mark.parametrize("manager", ["pre-commit", "prek"])
def test_a_hook_that_pre_commit_has_displaced_still_counts(project, manager):
    project.configure(GATE).commit({".pre-commit-config.yaml": "repos: []"}).truegreen("hook", "install")
    assert project.run(hook_managers() / manager, "install").code == 0
    assert (hooks_finding(project).startswith("ok      hooks: run by pre-commit, "), blocks(project)) == (True, True)


def test_a_line_counts_only_for_its_own_manager_and_stage(project):
    config = """
        default_stages: [pre-commit]
        repos:
        - repo: local
          hooks: [{id: a, name: a, language: system, entry: truegreen hook run pre-commit, pass_filenames: false}]
    """
    project.configure(GATE).commit({".pre-commit-config.yaml": config, ".git/hooks/pre-commit": "#!/bin/sh\n"})
    finding = hooks_finding(project)
    assert "truegreen at pre-commit, " in finding and "Run `pre-commit install -t pre-commit` in" in finding
    project.run(hook_managers() / "pre-commit", "install", "-t", "pre-commit", "-t", "pre-merge-commit")
    assert ("truegreen at pre-merge-commit, pre-push\n" in hooks_finding(project), blocks(project)) == (True, True)


def test_a_job_that_lefthook_skips_in_a_linked_worktree(project):
    project.env["PATH"] += f":{hook_managers()}"
    advice = project.configure(GATE).write({"lefthook.yml": ""}).truegreen("hook", "install").out.partition("\n")[2]
    project.commit({"lefthook.yml": advice.replace(" --path-format=relative", "")})
    assert "Run `lefthook install` in" in hooks_finding(project)
    project.run("lefthook", "install")
    assert hooks_finding(project) == "ok      hooks: run by lefthook"
    project.git("worktree", "add", "-q", "../second")
    second = project.beside("second")
    assert (blocks(second), hooks_finding(second).startswith("warning")) == (False, True)
    assert advice in second.truegreen("hook", "install").out
