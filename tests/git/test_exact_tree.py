"""A gate sees exactly the tree that was named, and the user's repository is left as it was."""

import os
import random
import shutil
import sys

import pytest

from tests.support.project import Project, wait_until

# Passes only while no file in the tree says BAD.
GATE = """[gates.clean]\nrun = "! grep -rl --exclude-dir=.git --exclude=truegreen.toml BAD ."\n"""
AWKWARD = ["two words", "new\nline", 'quo"te', "it's", "st*r[x]?", "-dash", "tab\there", "é", "back\\slash", ":(top)x"]
LIST_FILES = """
import os
for folder, folders, files in os.walk(b"."):
    folders[:] = [name for name in folders if name != b".git"]
    for name in files:
        path = os.path.join(folder, name)[2:]
        kind = "link" if os.path.islink(path) else "x" if os.stat(path).st_mode & 0o100 else "-"
        print(repr((path, (kind, os.readlink(path) if kind == "link" else open(path, "rb").read()))))
"""


def seen(project, *options):
    """Each path that a gate sees, with its kind and content."""
    result = project.truegreen("run", *options, "--", os.path.realpath(sys.executable), "-c", LIST_FILES)
    assert result.code == 0, result.text
    return {os.fsdecode(path): entry for path, entry in map(eval, result.out.splitlines())}


def contents(project, *options):
    return {path: content for path, (_, content) in seen(project, *options).items()}


@pytest.fixture
def hooked(project):
    project.configure(GATE).commit({"a": "good", "b": "good"}).truegreen("hook", "install")
    return project


def commits(project, *arguments):
    return project.run("git", "commit", "-m", "Try", *arguments).code == 0


def test_the_three_trees(each_engine):
    project = each_engine.commit({".gitignore": "ignored", "file": "committed", "gone": ""})
    project.stage({"file": "staged"}).write({"file": "on disk", "new": "new", "ignored": "", "gone": None})
    project.git("add", "--intent-to-add", "new")
    before = project.state()
    assert contents(project) == {".gitignore": b"ignored", "file": b"on disk", "new": b"new"}
    assert contents(project, "--staged") == {".gitignore": b"ignored", "file": b"staged", "gone": b""}
    assert contents(project, "--rev", "HEAD")["file"] == b"committed"
    assert project.state() == before


def test_the_commit_is_judged_and_not_the_working_tree(hooked):
    assert not commits(hooked.stage({"a": "BAD"}).write({"a": "good again"}))
    assert commits(hooked.stage({"a": "fine"}).write({"a": "BAD"}))


def test_commit_all_commit_path_and_amend(hooked):
    hooked.write({"a": "BAD", "b": "better"})
    assert not commits(hooked, "-a")
    assert not commits(hooked, "a")
    assert commits(hooked.stage(), "b")
    assert not commits(hooked, "--amend")
    assert commits(hooked.write({"a": "fixed"}), "-a", "--amend")


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_first_commit(tmp_path, object_format):
    project = Project(tmp_path, init=("init", "-q", f"--object-format={object_format}"))
    project.configure(GATE + '[gates.git]\nrun = "git ls-files --error-unmatch a"').truegreen("hook", "install")
    assert not commits(project.stage({"a": "BAD"}))
    assert commits(project.stage({"a": "good"}))
    assert commits(project.stage({"a": "better"}))


def test_a_commit_that_only_deletes(hooked):
    hooked.configure('[gates.there]\nrun = "test -e a"').commit().check()
    hooked.git("rm", "-q", "--cached", "a")
    assert not commits(hooked)


def test_a_clean_merge_is_checked(hooked):
    hooked.git("checkout", "-qb", "topic")
    hooked.commit({"a": "BAD"}).git("checkout", "-q", "main")
    hooked.commit({"b": "moved on"})
    assert hooked.run("git", "merge", "--no-edit", "topic").code != 0
    assert commits(hooked.stage({"a": "mended"}))


@pytest.mark.parametrize("options", [(), ("--staged",)])
def test_unmerged_paths_are_refused(hooked, options):
    hooked.git("checkout", "-qb", "topic")
    hooked.commit({"a": "theirs"}).git("checkout", "-q", "main")
    hooked.commit({"a": "ours"}).run("git", "merge", "topic")
    [found] = hooked.check(*options, expect=2).json["diagnostics"]
    assert (found["id"], found["path"]) == ("unmerged", "a")


def test_a_gate_that_uses_git_cannot_touch_a_linked_worktree(each_engine):
    meddle = "git -c user.name=x -c user.email=x@x.invalid commit -qm x --allow-empty && git config core.bare true"
    each_engine.configure(f'{GATE}[gates.meddle]\nrun = "{meddle}"').commit().truegreen("hook", "install")
    each_engine.git("worktree", "add", "-q", "../linked")
    linked = each_engine.beside("linked")
    assert not commits(linked.stage({"a": "BAD"}))
    assert commits(linked.stage({"a": "good"}))
    assert linked.git("rev-list", "--count", "HEAD") == "2"
    assert each_engine.git("config", "core.bare") == "false"


def test_a_gate_has_the_users_head_and_tags_and_this_tree_as_its_index(each_engine):
    project = each_engine.commit({"a": "1"})
    project.git("tag", "-am", "First", "v1")
    script = "git describe; git branch --show-current; git diff --cached --name-only; git diff --name-only"
    result = project.write({"b": "2"}).truegreen("run", "--", "sh", "-c", script)
    assert (result.out.split(), result.err) == (["v1", "main", "b"], "")


@pytest.mark.parametrize("option", ["--depth=1", "--sparse", "--shared"])
def test_clones(project, option):
    project.commit({"top": "1"}).commit({"deep/file": "2"})
    project.git("clone", "-q", option, str(project.root) if option == "--shared" else project.root.as_uri(), "../clone")
    clone = project.beside("clone")
    before = clone.state()
    for options in ((), ("--staged",)):
        assert contents(clone, *options) == {"top": b"1", "deep/file": b"2"}
    assert clone.truegreen("run", "--", "git", "log", "--oneline").code == 0
    assert clone.state() == before


def test_a_partial_clone_that_lacks_files_is_refused_and_fetches_nothing(project):
    project.commit({"top": "1", "deep/file": "2"}).git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--sparse", "--filter=blob:none", project.root.as_uri(), "../clone")
    clone = project.beside("clone")
    before = clone.state()
    result = clone.truegreen("run", "--", "true")
    assert result.code == 2
    assert "partial clone" in result.err
    assert clone.state() == before


def test_awkward_names_links_and_modes(each_engine):
    names = [*AWKWARD, os.fsdecode(b"latin\xe9")]
    project = each_engine.write(dict.fromkeys(names, "x") | {"tool": "#!/bin/sh\n"})
    (project.root / "link").symlink_to("two words")
    expected = dict.fromkeys(names, ("-", b"x")) | {"tool": ("x", b"#!/bin/sh\n"), "link": ("link", b"two words")}
    assert seen(project) == expected
    project.configure(GATE).commit().check()
    assert set(project.write(dict.fromkeys(names, "y")).check().json["changes"]) == set(names)


def test_settings_and_export_attributes_do_not_shape_the_tree(project):
    project.commit({".gitattributes": "kept export-ignore\n*.bat eol=crlf\n", "kept": "a\n", "run.bat": "b\n"})
    project.git("config", "--global", "core.autocrlf", "true")
    project.git("config", "core.splitIndex", "true")
    project.git("update-index", "--split-index")
    before = project.state()
    found = contents(project)
    assert (found["kept"], found["run.bat"]) == (b"a\n", b"b\r\n")
    assert project.state() == before
    assert contents(project.write({".gitattributes": ""}), "--staged")["run.bat"] == b"b\r\n"
    assert contents(project)["run.bat"] == b"b\n"


def test_a_file_committed_against_its_attributes_is_not_blamed_on_the_gate(project):
    project.configure(GATE).commit({"old.txt": b"a\r\n"})
    project.write({".gitattributes": "*.txt text eol=lf\n"}).git("add", ".gitattributes")
    project.check("--staged")


def test_a_write_that_git_takes_for_no_change_passes_and_is_undone(project):
    project.configure("""gates.a.run = 'sleep 1; touch binary; printf "a\\r\\n" > text; sleep 1'""")
    project.commit({".gitattributes": "* text=auto\n", "text": "a\n", "binary": b"\0"}).check()
    assert project.configure("gates.a.run = 'test $(wc -c < text) = 2'").check().gate()["action"] == "run"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_seen(project, flag):
    project.commit({"file": "old"}).git("update-index", flag, "file")
    assert contents(project.write({"file": "new"})) == {"file": b"new"}


def test_an_edit_of_the_same_size_and_second_is_seen(project):
    project.commit({"file": "old"})
    times = os.stat(project.root / "file")
    project.write({"file": "new"})
    for path in ("file", ".git/index"):
        os.utime(project.root / path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert contents(project) == {"file": b"new"}


def test_a_locked_index_is_no_obstacle(project):
    project.commit({"file": "1"}).write({".git/index.lock": ""})
    assert contents(project, "--staged") == {"file": b"1"}


def test_lfs_files_have_their_content(project):
    project.git("lfs", "install", "--local", "--skip-repo")
    project.commit({".gitattributes": "*.big filter=lfs diff=lfs merge=lfs -text\n", "a.big": "real content"})
    assert "git-lfs" in project.git("cat-file", "-p", "HEAD:a.big")
    before = project.write({"b.big": "not yet added"}).state()
    found = contents(project)
    assert (found["a.big"], found["b.big"]) == (b"real content", b"not yet added")
    assert project.state() == before
    project.configure(GATE).check()


def test_an_lfs_object_that_is_not_here_is_refused(project):
    project.git("lfs", "install", "--local", "--skip-repo")
    project.commit({".gitattributes": "*.big filter=lfs -text\n", "a.big": "real content"})
    shutil.rmtree(project.root / ".git/lfs/objects")
    result = project.truegreen("run", "--staged", "--", "true")
    assert result.code == 2
    assert "git lfs fetch" in result.err


def test_submodules(project):
    library = Project(project.base, "library").commit({"code": "first"})
    project.configure(GATE).git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    project.commit().git("config", "submodule.recurse", "true")
    inner = project.beside("project/lib").commit({"code": "BAD"})
    before = project.state()
    assert contents(project, "--staged")["lib/code"] == b"first"
    project.check("--staged")
    project.check(expect=1)
    assert project.state() == before
    inner.git("reset", "-q", "--hard", "HEAD~")
    assert project.configure('[gates.fix]\nrun = "echo x > lib/code"').check(expect=1).ids == {"tree-modified"}
    project.git("submodule", "deinit", "--force", "lib")
    assert project.check(expect=2).ids == {"submodule-missing"}


def test_whatever_happened_to_a_slot_it_is_exact_again(each_engine):
    """Between seeded changes to the tree, a command does seeded damage to the slot."""
    project, dice = each_engine, random.Random(7)
    damage = [
        "for f in *; do [ -f $f ] && printf zz > $f; done",
        "rm -rf a b; mkdir -p a/inner; touch a/inner/x stray",
        "git add -A; echo zz > c; git add -A; git init -q nested",
        "rm -rf d; ln -s .. d",
        "chmod +x * ; mkdir locked; touch locked/x; chmod 0 locked",
        "true",
    ]
    for command in damage:
        for path in project.root.glob("[a-d]"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        files = {dice.choice([name, f"{name}/x"]): dice.choice(["aa", "bb"]) for name in dice.sample("abcd", 3)}
        project.write(files).truegreen("run", "--", "sh", "-c", command)
        assert seen(project) == {path: ("-", text.encode()) for path, text in files.items()}, command


def test_a_slot_left_half_updated_is_rebuilt(project):
    assert contents(project.commit({"file": "1"})) == {"file": b"1"}
    [records] = (project.base / "state/cache/slots").glob("*/records")
    (records / "index.lock").touch()
    assert contents(project.write({"file": "2"})) == {"file": b"2"}
    (records / "index").write_text("garbage")
    assert contents(project) == {"file": b"2"}


WAITS = """
[gates.wait]
engine = "none"
run = "touch {base}/began-$(cat a); until [ -e {base}/go ]; do sleep 0.05; done; {then}"
"""


def test_a_check_of_the_same_tree_waits_and_does_not_repeat_the_work(project):
    runs = project.base / "runs"
    project.configure(WAITS.format(base=project.base, then=f"echo once >> {runs}")).commit({"a": "good"})
    first = project.start("check")
    wait_until((project.base / "began-good").exists)
    second = project.start("check", "--staged")
    assert second.stderr.readline() == "waiting for another check of the same tree\n"
    (project.base / "go").touch()
    assert [check.communicate() and check.returncode for check in (first, second)] == [0, 0]
    assert runs.read_text() == "once\n"


def test_two_checks_at_once_each_see_their_own_tree(project):
    project.configure(WAITS.format(base=project.base, then="grep good a")).commit({"a": "good"}).write({"a": "bad"})
    staged, working = project.start("check", "--staged"), project.start("check")
    wait_until(lambda: len(list(project.base.glob("began-*"))) == 2)
    (project.base / "go").touch()
    staged.communicate(), working.communicate()
    assert (staged.returncode, working.returncode) == (0, 1)


def test_an_index_that_changes_during_the_run_does_not_pass(project):
    project.configure(WAITS.format(base=project.base, then="true")).commit({"a": "1"})
    check = project.start("check", "--staged")
    wait_until((project.base / "began-1").exists)
    project.stage({"a": "2"})
    (project.base / "go").touch()
    assert "index-changed" in check.communicate()[0]
    assert check.returncode == 3


def test_state_inside_the_checkout_is_refused(project):
    project.configure(GATE)
    assert project.check(expect=2, TRUEGREEN_HOME=str(project.root / "state")).ids == {"home-inside"}
    assert not (project.root / "state").exists()
