"""`truegreen fix`, with real fixers in the sandbox."""

import os

import pytest

from tests.support.fixing import CONFIG, TEXT, edited_state, on_disk, staged, text
from tests.support.project import wait_until


def with_fixer(project, script, more=""):
    """One whole command, in place of the fixer that takes files."""
    return project.configure(f"[gates.style]\nrun = 'true'\nfix = '''{script}'''\n{more}")


def test_it_fixes_the_changed_files_in_turn_and_leaves_the_index(fixing):
    fixing.env["TRUEGREEN_ENGINE"] = "bubblewrap"
    second = '[gates.more]\neach = ["*.txt"]\nrun = ["true", "{file}"]\nfix = ["sed", "-i", "s/neat/NEAT/", "{file}"]'
    fixing.configure(CONFIG + second).commit({"old.txt": "ugly\n"})
    odd = ["-n.txt", "a b\n'\"*.txt", os.fsdecode(b"\xff.txt"), "d/$(x).txt"]
    fixing.write(dict.fromkeys([*odd, "a.txt", "other.md"], "ugly\n")).git("add", "-N", "--", "-n.txt")
    index = (fixing.root / ".git/index").read_bytes()
    before = fixing.state()
    assert "has-fixer" in fixing.check(expect=1).ids
    fixing.check("--staged", expect=1)
    assert fixing.state() == before

    result = fixing.truegreen("fix")
    assert (result.code, "fixed a.txt (style, more)\n" in result.out) == (0, True), result.text
    assert [on_disk(fixing, path) for path in odd] == ["NEAT\n"] * 3 + ["neat\n"]
    assert on_disk(fixing, "old.txt") == on_disk(fixing, "other.md") == "ugly\n"
    assert (fixing.root / ".git/index").read_bytes() == index
    assert fixing.truegreen("fix").out == "nothing to fix\n"
    assert fixing.truegreen("fix", "--all", "style").out == "fixed old.txt (style)\n"


def test_a_commit_that_skipped_the_hook_is_fixed_too(fixing):
    fixing.check()
    assert fixing.commit({"a.txt": "ugly\n"}).truegreen("fix").out == "fixed a.txt (style)\n"


def test_a_gate_without_a_fixer_is_refused(project):
    project.configure('gates.a.run = "true"')
    for arguments in ((), ("a",)):
        result = project.truegreen("fix", *arguments)
        assert (result.code, "[no-fixer]" in result.err) == (2, True)


def test_staged_fixes_keep_unstaged_edits_apart(fixing):
    fixing.stage({"a.txt": text(l2="ugly"), "gone.txt": "ugly\n"})
    fixing.write({"a.txt": text(l2="ugly", l9="ugly draft"), "b.txt": "ugly\n", "gone.txt": None, "new.txt": "ugly\n"})
    fixing.git("add", "-N", "new.txt")
    assert fixing.truegreen("fix", "--staged").code == 0
    assert (staged(fixing, "a.txt"), staged(fixing, "gone.txt")) == (text(l2="neat"), "neat\n")
    assert on_disk(fixing, "a.txt") == text(l2="neat", l9="ugly draft")
    assert fixing.git("status", "--short").splitlines() == ["MM a.txt", " M b.txt", "AD gone.txt", " A new.txt"]
    assert on_disk(fixing, "b.txt") == on_disk(fixing, "new.txt") == "ugly\n"


def test_a_conflict_in_one_file_changes_none(fixing):
    fixing.stage({"a.txt": text(l2="ugly"), "b.txt": text(l2="ugly")}).write({"b.txt": text(l2="ugly draft")})
    before = edited_state(fixing)
    result = fixing.truegreen("fix", "--staged")
    assert (result.code, "b.txt: the fix conflicts" in result.out, "Nothing was changed" in result.out) == (
        1,
        True,
        True,
    )
    assert edited_state(fixing) == before


def test_what_is_saved_or_staged_while_the_fixer_runs_is_kept(fixing):
    began, go = fixing.base / "began", fixing.base / "go"
    script = f"touch {began}; until rm {go} 2>/dev/null; do sleep 0.02; done; sed -i s/ugly/neat/ a.txt"
    with_fixer(fixing, script).commit()

    def meanwhile(act, *arguments):
        process = fixing.start("fix", *arguments)
        wait_until(began.exists)
        began.unlink()
        act({"a.txt": text(l2="ugly", l9=f"saved{len(arguments)}")})
        go.touch()
        return process.communicate()[0], process.returncode

    fixing.write({"a.txt": text(l2="ugly")})
    assert meanwhile(fixing.write) == ("fixed a.txt (style)\n", 0)
    assert on_disk(fixing, "a.txt") == text(l2="neat", l9="saved0")
    fixing.stage({"a.txt": text(l2="ugly")})
    printed, code = meanwhile(fixing.stage, "--staged")
    assert (code, "changed while the fixers ran" in printed) == (1, True)
    assert on_disk(fixing, "a.txt") == staged(fixing, "a.txt") == text(l2="ugly", l9="saved1")


def test_a_fixer_that_does_more_than_edit_its_files(fixing):
    outside = fixing.base / "outside"
    outside.write_text("theirs")
    script = (
        "echo fixed | tee a.txt b.txt cache.log; rm doomed; mkdir made; echo new > made/new; "
        f"ln -sf {outside} linked; ln -s {outside} new-link; rm link; echo file > link; rm -r d; ln -s made d"
    )
    (fixing.root / "link").symlink_to("b.txt")
    with_fixer(fixing, script).commit({".gitignore": "*.log", "doomed": "1", "linked": "1", "d/new": "1"})
    result = fixing.stage({"a.txt": "edited"}).truegreen("fix", "--staged")
    assert "b.txt, made/new is left out, as no part of this commit" in result.out
    assert fixing.git("status", "--short", "--ignored") == "M  a.txt"
    assert "Fixing deletes no file" in fixing.truegreen("fix").out
    assert fixing.git("status", "--short", "--ignored").splitlines() == ["M  a.txt", " M b.txt", "?? made/"]
    assert (on_disk(fixing, "made/new"), outside.read_text()) == ("new\n", "theirs")


@pytest.mark.parametrize(
    ("script", "code", "content"),
    [
        ("echo whole > a.txt; echo one fault is left; exit 1", 1, "whole\n"),
        ("echo half > a.txt; kill -9 $$", 3, TEXT),
        ("echo half > a.txt; sh -c 'kill -9 $$'; exit $?", 3, TEXT),
        (": > a.txt; exit 1", 3, TEXT),
        ("trap : XFSZ; ulimit -f 8; yes > a.txt; exit 2", 3, TEXT),
        ("echo half > a.txt; sleep 60", 3, TEXT),
    ],
)
def test_only_a_fixer_that_ran_to_its_end_counts(fixing, script, code, content):
    result = with_fixer(fixing, script, "timeout = 1" * ("sleep" in script)).truegreen("fix")
    assert (result.code, on_disk(fixing, "a.txt")) == (code, content), result.text
    assert ("| one fault is left" in result.out) == (code == 1)


def test_a_fixer_gets_the_builds_that_its_gate_needs(fixing):
    more = """needs = ["build", "failing"]
        [gates.build]
        run = "mkdir out && echo built > out/x"
        outputs = ["out/**"]
        [gates.failing]
        run = "false"
    """
    assert with_fixer(fixing, "cp out/x a.txt", more).truegreen("fix").out == "fixed a.txt (style)\n"
    assert (on_disk(fixing, "a.txt"), (fixing.root / "out").exists()) == ("built\n", False)
    result = with_fixer(fixing, "cp out/x b.txt", more.replace("mkdir out", "false")).truegreen("fix")
    assert (result.code, "[fix-needs]" in result.out) == (3, True)


def test_line_ends_and_filters_are_as_they_were(fixing):
    fixing.git("config", "filter.notes.clean", "sed /^note/d")
    fixing.git("config", "filter.turn.clean", "tr a-z n-za-m")
    fixing.git("config", "filter.turn.smudge", "tr a-z n-za-m")
    ugly, neat = text(l2="ugly"), text(l2="neat")
    crlf = ugly.replace("\n", "\r\n")
    attributes = "notes.txt filter=notes\nturned.txt filter=turn\neol.txt eol=crlf\n"
    fixing.commit({".gitattributes": attributes}).stage({"kept.txt": crlf.encode()})
    fixing.git("config", "core.autocrlf", "true")
    files = {"notes.txt": f"{ugly}note\n", "turned.txt": ugly, "eol.txt": crlf, "auto.txt": crlf, "lf.txt": ugly}
    fixing.stage({path: content.encode() for path, content in files.items()})
    assert fixing.truegreen("fix", "--staged").code == 0
    for path, content in {**files, "kept.txt": crlf}.items():
        assert on_disk(fixing, path) == content.replace("ugly", "neat")
    assert [staged(fixing, path) for path in ("notes.txt", "eol.txt", "auto.txt", "lf.txt")] == [neat] * 4
    assert staged(fixing, "kept.txt") == neat.replace("\n", "\r\n")
    assert "arng" in staged(fixing, "turned.txt")
    assert fixing.run("git", "diff-files", "--exit-code").code == 0


def test_modes_links_and_flags(fixing):
    script = 'for f in *.txt d/*.txt; do sed s/ugly/neat/ "$f" > new; mv new "$f"; done; chmod +x run.txt'
    with_fixer(fixing, script).commit()
    names = ("tool.txt", "run.txt", "private.txt", "hard.txt", "link.txt", "d/x.txt", "assumed.txt")
    fixing.write(dict.fromkeys(names, "ugly\n"))
    root, outside = fixing.root, fixing.base / "outside"
    (root / "tool.txt").chmod(0o755)
    (root / "run.txt").chmod(0o640)
    (root / "private.txt").chmod(0o400)
    fixing.stage().git("update-index", "--assume-unchanged", "assumed.txt")
    (root / "d").rename(outside)
    (root / "d").symlink_to(outside)
    (root / "link.txt").rename(outside / "target")
    (root / "link.txt").symlink_to(outside / "target")
    (outside / "twin").hardlink_to(root / "hard.txt")

    assert fixing.truegreen("fix", "--staged").code == 0
    assert [staged(fixing, name) for name in names] == ["neat\n"] * len(names)
    assert [file.read_text() for file in outside.iterdir()] == ["ugly\n"] * 3
    assert ((root / "link.txt").is_symlink(), on_disk(fixing, "hard.txt")) == (True, "neat\n")
    assert [(root / name).stat().st_mode & 0o777 for name in names[:3]] == [0o755, 0o750, 0o400]
    assert fixing.git("ls-files", "--stage", "tool.txt", "run.txt").count("100755") == 2
    assert fixing.git("ls-files", "-v", "assumed.txt") == "h assumed.txt"


def test_the_fixed_content_of_a_large_file_is_where_git_lfs_looks_for_it(fixing):
    fixing.git("lfs", "install", "--local")
    fixing.commit({".gitattributes": "big.txt filter=lfs -text"}).stage({"big.txt": "ugly\n"})
    assert fixing.truegreen("fix", "--staged").code == 0
    assert staged(fixing, "big.txt").startswith("version ")
    fixing.write({"big.txt": None}).git("checkout", "big.txt")
    assert on_disk(fixing, "big.txt") == "neat\n"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_file_outside_a_sparse_checkout_is_fixed_in_the_index_alone(fixing, index):
    fixing.commit({"far/x.txt": "ugly\n", "near/x.txt": "ugly\n"}).git("sparse-checkout", "set", index, "near")
    assert "far/x.txt: its fix is left out" in fixing.truegreen("fix", "--all").out
    assert fixing.truegreen("fix", "--all", "--staged").code == 0
    assert fixing.git("status", "--short").splitlines() == ["M  far/x.txt", "M  near/x.txt"]
    assert (staged(fixing, "far/x.txt"), (fixing.root / "far").exists()) == ("neat\n", False)


def test_a_locked_index_changes_nothing_and_stays_locked(fixing):
    before = edited_state(fixing.stage({"a.txt": "ugly\n"}).write({".git/index.lock": ""}))
    result = fixing.truegreen("fix", "--staged")
    assert (result.code, "index.lock" in result.out, edited_state(fixing)) == (1, True, before)
