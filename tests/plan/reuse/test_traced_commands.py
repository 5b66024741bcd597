"""A command with no `inputs` reruns for what it opened, and for all that a trace cannot see."""

import pytest

from tests.support.project import Project

COMMANDS = {
    "reads": "grep -q 1 data/read.txt",
    "through-link": "cat link.txt",
    "script": "sh check.sh",
    "named-size": "test $(stat -c %s assets/big.bin) -lt 100",
    "listed-size": 'test -z "$(find images -size +100c -type f)"',
    "computed-size": "for n in $(seq 1 1); do test $(stat -c %s pages/p$n.html) -lt 100; done",
    "size-at-the-top": "for n in $(echo ZGFyaw== | base64 -d); do test $(stat -c %s $n.svg) -lt 100; done",
    "linked-size": "test $(stat -L -c %s alias.bin) -lt 100",
    "git": "git grep -q --cached 1",
    "hard-link": "ln kept/hard.txt made && grep -q 1 made",
    "replaces": "echo 1 > new && mv new generated/out.txt",
    "renews-folder": "rm -r made-anew && mkdir made-anew && echo 1 > made-anew/one.txt",
    "checker": "npm run --silent types",
}
FILES = {
    "truegreen.toml": "".join(f"[gates.{name}]\nrun = '{run}'\n" for name, run in COMMANDS.items()),
    "package.json": '{"version": "1.0.0", "files": ["NOTES.md"], "scripts": {"types": "tsc"}}',
    "check.sh": "cat data/by-script.txt\n",
    **dict.fromkeys(["NOTES.md", "data/read.txt", "data/by-script.txt", "data/idle.txt", "target/text.txt"], "1\n"),
    **dict.fromkeys(["assets/big.bin", "images/logo.png", "pages/p1.html", "far/away.bin", "kept/hard.txt"], "1\n"),
    **dict.fromkeys(["generated/out.txt", "made-anew/one.txt", "src/typed.ts", "dark.svg"], "1\n"),
}
EVERY = set(COMMANDS)


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("traced")).write(FILES)
    project.write({".gitignore": "node_modules\n", "node_modules/.bin/tsc": "#!/bin/sh\nls . && cat src/typed.ts\n"})
    (project.root / "link.txt").symlink_to("target/text.txt")
    (project.root / "alias.bin").symlink_to("far/away.bin")
    project.commit().check()
    return project


def running(result):
    return {gate["name"] for gate in result.json["gates"] if gate["action"] == "run"}


@pytest.mark.parametrize(
    ("path", "text", "gates"),
    [
        ("NOTES.md", "Much longer\n", {"listed-size"}),  # `find` opens the folder that it starts in.
        ("data/idle.txt", "Much longer\n", set()),
        ("data/read.txt", "2\n", {"reads"}),
        ("target/text.txt", "2\n", {"through-link"}),
        ("data/by-script.txt", "2\n", {"script"}),
        ("src/typed.ts", "2\n", {"checker"}),
        ("kept/hard.txt", "2\n", {"hard-link"}),
        ("generated/out.txt", "2\n", {"replaces"}),
        ("made-anew/one.txt", "2\n", {"renews-folder"}),
        ("assets/big.bin", "2\n", set()),
        ("assets/big.bin", "22\n", {"named-size"}),
        ("images/logo.png", "22\n", {"listed-size"}),
        ("pages/p1.html", "22\n", {"computed-size"}),
        ("dark.svg", "22\n", {"size-at-the-top", "listed-size"}),
        ("far/away.bin", "22\n", EVERY - {"checker"}),
        ("data/idle.txt", "", EVERY - {"checker"}),
        ("data/idle.txt", None, EVERY - {"checker"}),
        ("data/idle.txt", "#!\n", EVERY),
        ("data/new.txt", "1\n", EVERY - {"checker"}),
        ("data/new.unheard-of", "1\n", EVERY),
    ],
)
def test_an_edit_runs_the_commands_that_can_notice_it(warm, path, text, gates):
    assert running(warm.write({path: text}).plan()) == gates | {"git"}


def test_the_reason_says_how_the_command_depends_on_the_file(warm):
    said = warm.write({"data/read.txt": "2\n", "assets/big.bin": "22\n"}).truegreen("plan").out
    assert "data/read.txt changed, and it was opened" in said
    assert "assets/big.bin changed, and its size may have been asked for" in said
    assert "git was asked" in said


def test_a_type_checker_takes_a_manifest_by_its_meaning(warm):
    manifest = FILES["package.json"]
    assert running(warm.write({"package.json": manifest.replace("1.0.0", "1.0.1")}).plan()) == {"git"}
    assert "checker" in running(warm.write({"package.json": manifest.replace("tsc", "tsc -b")}).plan())


def test_a_reused_pass_makes_a_base_and_a_broken_file_still_fails(each_engine):
    project = each_engine.configure('[gates.it]\nrun = "grep -q 1 a"').commit({"a": "1", "b": "1"})
    project.check()
    assert project.commit({"b": "2"}).check().gate()["action"] == "reuse"
    assert project.write({"a": "2"}).check(expect=1).json["base"] == project.git("rev-parse", "HEAD")


def test_with_no_trace_any_edit_runs_the_command(project):
    project.configure('[gates.it]\nrun = "cat a"').commit({"a": "1", "b": "1"}).check(TRUEGREEN_TRACE="off")
    assert project.write({"b": "2"}).plan().gate()["action"] == "run"


def test_attributes_and_shared_files_count_although_nothing_opens_them(project):
    project.configure('[gates.it]\nrun = "cat a"\n[select]\nshared = ["b"]')
    project.commit({"a": "1\n", "b": "1", ".gitattributes": "x eol=crlf"}).check()
    assert project.write({"b": "2"}).plan().gate()["action"] == "run"
    assert project.write({"b": "1", ".gitattributes": "a eol=crlf"}).plan().gate()["action"] == "run"


def test_a_tracked_file_among_the_outputs_counts(project):
    project.configure('[gates.it]\nrun = "echo 1 > out/made"\noutputs = ["out/**"]').commit({"out/kept": "1"}).check()
    assert project.write({"out/kept": "2"}).plan().gate()["action"] == "run"


SKIPS_THE_UNCHANGED = """
    mkdir -p cache
    for file in a b; do
      [ cache/$file -nt $file ] || { grep -q 1 $file && touch cache/$file; } || exit 1
    done
"""


@pytest.mark.parametrize("first_trace", ["on", "off"])
def test_what_a_warm_cache_spares_from_being_opened_still_counts(project, first_trace):
    project.configure('[gates.it]\nrun = "sh lint.sh"\ncaches = ["cache"]')
    project.commit({"lint.sh": SKIPS_THE_UNCHANGED, "a": "1", "b": "1", "idle": "1"})
    project.check(TRUEGREEN_TRACE=first_trace)
    project.commit({"a": "11"}).check()
    assert project.write({"idle": "2"}).plan().gate()["action"] == {"on": "reuse", "off": "run"}[first_trace]
    project.write({"b": "2"}).check(expect=1)


def test_a_failure_ends_the_pass_of_another_tree_that_hid_it(project, tmp_path):
    project.env["TRUEGREEN_ENGINE"] = "none"
    project.configure(f'[gates.it]\nrun = "test ! -e {tmp_path}/broken"').commit({"a": "1"}).check()
    (tmp_path / "broken").touch()
    project.write({"a": "2"}).check("--all", expect=1)
    project.write({"a": "3"}).check(expect=1)


def test_a_hard_link_in_the_temporary_folder_counts_under_engine_none(project):
    project.env["TRUEGREEN_ENGINE"] = "none"
    project.configure('[gates.it]\nrun = "ln a $TMPDIR/b && grep -q 1 $TMPDIR/b && rm $TMPDIR/b"')
    project.commit({"a": "1", "idle": "1"}).check()
    assert project.write({"idle": "2"}).plan().gate()["action"] == "reuse"
    project.write({"a": "2"}).check(expect=1)
