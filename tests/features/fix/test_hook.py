"""`[hooks] fix = true`, under real commits and the real hook managers."""

import pytest

from scripts.toolchain import hook_managers, husky, newest_git
from tests.support.fixing import CONFIG, TEXT, edited_state, on_disk, staged, text

UGLY, NEAT = text(l2="ugly"), text(l2="neat")


def commit(project, *options, code=0):
    result = project.run("git", "commit", "-m", "Try", *options)
    assert result.code == code, result.text
    return result.text


@pytest.mark.parametrize("is_newest_git", [False, True])
def test_each_way_to_commit(hooked, is_newest_git):
    if is_newest_git:
        hooked.env["PATH"] = f"{newest_git()}:{hooked.env['PATH']}"
    hooked.stage({"a.txt": UGLY}).write({"a.txt": text(l2="ugly", l9="draft")})
    assert "fixed and staged a.txt (style)" in commit(hooked)
    assert (staged(hooked, "a.txt", "HEAD"), on_disk(hooked, "a.txt")) == (NEAT, text(l2="neat", l9="draft"))

    commit(hooked.write({"b.txt": UGLY}), "-a", "--amend")
    assert (staged(hooked, "b.txt", "HEAD"), hooked.git("status", "--short")) == (NEAT, "")

    commit(hooked.stage({"a.txt": "ugly\n"}).write({"b.txt": "ugly\n"}), "b.txt")
    assert staged(hooked, "b.txt", "HEAD") == "neat\n"
    assert (hooked.git("status", "--short"), staged(hooked, "a.txt")) == ("M  a.txt", "ugly\n")


def test_a_linked_worktree_with_a_split_index(hooked):
    hooked.git("config", "core.splitIndex", "true")
    hooked.git("worktree", "add", "-q", "../second")
    second = hooked.beside("second")
    commit(second.stage({"a.txt": UGLY}))
    commit(second.write({"b.txt": UGLY}), "b.txt")
    assert (staged(second, "a.txt", "HEAD"), staged(second, "b.txt", "HEAD")) == (NEAT, NEAT)
    assert (second.git("status", "--short"), hooked.git("status", "--short")) == ("", "")


def test_the_fixed_tree_is_judged_and_a_conflict_leaves_it_to_the_check(hooked):
    hooked.configure(CONFIG + '[gates.picky]\nrun = "! grep neat a.txt"').commit()
    assert "FAIL picky" in commit(hooked.write({"a.txt": UGLY}), "-a", code=1)
    assert (on_disk(hooked, "a.txt"), staged(hooked, "a.txt")) == (NEAT, TEXT)
    hooked.stage({"a.txt": UGLY}).write({"a.txt": text(l2="ugly draft")})
    printed = commit(hooked, code=1)
    assert "[fix-conflict]" in printed and "FAIL style" in printed
    assert (on_disk(hooked, "a.txt"), staged(hooked, "a.txt")) == (text(l2="ugly draft"), UGLY)


def test_a_fix_that_empties_the_commit_stops_it(hooked):
    head = hooked.commit({"a.txt": NEAT}).git("rev-parse", "HEAD")
    assert "[fix-empties-commit]" in commit(hooked.stage({"a.txt": UGLY}), code=1)
    assert (hooked.git("rev-parse", "HEAD"), hooked.git("status", "--short")) == (head, "")


def test_no_fixer_starts_for_files_that_have_passed_or_if_it_is_off(hooked):
    calls = hooked.base / "calls"
    config = CONFIG.replace('"sed", "-i", "s/ugly/neat/"', f"""'sh', '-c', 'echo "$@" >> {calls}', 'sh'""")
    hooked.configure(config).commit().write({"a.txt": "passed\n"}).check()
    commit(hooked, "-a")
    assert not calls.exists()
    hooked.write({"a.txt": "passed again\n"}).check()
    commit(hooked.write({"b.txt": "unseen\n"}), "-a")
    assert calls.read_text() == "b.txt\n"
    before = edited_state(hooked.configure(CONFIG.replace("hooks.fix = true", "")).stage({"a.txt": UGLY}))
    assert (hooked.truegreen("hook", "run", "pre-commit").code, edited_state(hooked)) == (1, before)


@pytest.mark.parametrize("is_newest_git", [False, True])
def test_git_merge_is_never_fixed_since_git_would_not_commit_the_fix(hooked, is_newest_git):
    if is_newest_git:
        hooked.env["PATH"] = f"{newest_git()}:{hooked.env['PATH']}"
    hooked.git("checkout", "-q", "-b", "side")
    hooked.commit({"a.txt": UGLY}).git("checkout", "-q", "main")
    hooked.write({".git/hooks/pre-merge-commit": "#!/bin/sh\nexec .git/hooks/pre-commit"})
    result = hooked.run("git", "merge", "--no-ff", "--no-edit", "side")
    assert (result.code, "FAIL style" in result.text, staged(hooked, "a.txt")) == (1, True, UGLY)

    # Of a merge that is concluded by hand, only what neither side has is fixed.
    assert "FAIL style" in commit(hooked.stage({"b.txt": UGLY}), code=1)
    assert (staged(hooked, "a.txt"), staged(hooked, "b.txt")) == (UGLY, NEAT)
    commit(hooked.stage({"a.txt": text(l2="ugly", l9="resolved")}))
    assert staged(hooked, "a.txt", "HEAD") == text(l2="neat", l9="resolved")
    assert hooked.git("rev-parse", "HEAD^2") == hooked.git("rev-parse", "side")


def test_nor_is_a_patch_that_git_am_applies(hooked):
    hooked.commit({"a.txt": UGLY}).git("format-patch", "-1", "--output=../patch")
    hooked.git("reset", "--hard", "HEAD^")
    hooked.write({".git/hooks/pre-applypatch": "#!/bin/sh\nexec .git/hooks/pre-commit"})
    result = hooked.run("git", "am", "../patch")
    assert ("FAIL style" in result.text, staged(hooked, "a.txt", "HEAD")) == (True, TEXT)


def test_a_hook_in_gits_config(fixing):
    fixing.env["PATH"] = f"{newest_git()}:{fixing.env['PATH']}"
    fixing.git("config", "hook.gate.command", "truegreen hook run pre-commit")
    fixing.git("config", "hook.gate.event", "pre-commit")
    commit(fixing.stage({"a.txt": UGLY}))
    assert (staged(fixing, "a.txt", "HEAD"), fixing.git("status", "--short")) == (NEAT, "")


def test_a_rebase_that_has_stopped(hooked):
    hooked.git("checkout", "-q", "-b", "side")
    hooked.commit({"a.txt": text(l2="theirs")}).git("checkout", "-q", "main")
    assert hooked.commit({"a.txt": text(l2="ours")}).run("git", "rebase", "side").code == 1
    before = edited_state(hooked.write({"b.txt": UGLY}))
    assert ("[unmerged]" in hooked.truegreen("fix").err, edited_state(hooked)) == (True, before)
    commit(hooked.stage({"a.txt": UGLY}))
    hooked.git("rebase", "--continue")
    assert (staged(hooked, "a.txt", "main"), hooked.git("status", "--short")) == (NEAT, "")


def test_under_husky(fixing):
    fixing.commit({".husky/pre-commit": "truegreen hook run pre-commit"}).run(husky() / "husky")
    commit(fixing.write({"a.txt": UGLY}), "a.txt")
    assert (staged(fixing, "a.txt", "HEAD"), fixing.git("status", "--short")) == (NEAT, "")


@pytest.mark.parametrize("manager", ["pre-commit", "prek", "lefthook"])
def test_edits_that_a_manager_has_hidden_come_back_in_their_place(fixing, manager):
    fixing.env["PATH"] += f":{hook_managers()}"
    files = {
        ".pre-commit-config.yaml": """
            repos:
            - repo: local
              hooks: [{id: a, name: a, language: system, entry: truegreen hook run pre-commit, pass_filenames: false}]
        """,
        "lefthook.yml": "pre-commit: { jobs: [{ run: truegreen hook run pre-commit }] }",
    }
    # This fix moves the later lines, and lies within the context of the hidden edit.
    fixing.configure(CONFIG.replace("s/ugly/neat/", "s/ugly/neat\\\\nneat/")).commit(files)
    assert fixing.run(manager, "install").code == 0
    drafted = text(l2="ugly", l4="line 4\ndraft")
    fixing.stage({"a.txt": UGLY}).write({"a.txt": drafted})
    assert "truegreen fix --staged" in commit(fixing, code=1)
    assert (on_disk(fixing, "a.txt"), staged(fixing, "a.txt")) == (drafted, UGLY)
    assert fixing.truegreen("fix", "--staged").code == 0
    commit(fixing)
    assert staged(fixing, "a.txt", "HEAD") == text(l2="neat\nneat")
    assert on_disk(fixing, "a.txt") == drafted.replace("ugly", "neat\nneat")

    commit(fixing.stage({"b.txt": UGLY}), code=int(manager != "lefthook"))
    assert on_disk(fixing, "b.txt") == text(l2="neat\nneat")


def test_a_manual_gate_mends_what_is_staged_and_leaves_old_faults(hooked):
    hooked.configure(CONFIG + 'stage = "manual"\n[gates.other]\nrun = "true"').commit({"old.txt": UGLY})
    commit(hooked.stage({"a.txt": UGLY}))
    assert (staged(hooked, "a.txt", "HEAD"), staged(hooked, "old.txt", "HEAD")) == (NEAT, UGLY)
