"""Machines without namespaces: what gates get there, and what the user is told."""

import re
import socket
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.sandbox.test_isolation import fake_bubblewrap
from tests.support.manual import ROOT, blocks
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox import engines
from truegreen.sandbox.bubblewrap import remedies
from truegreen.sandbox.landlock import engine as landlock
from truegreen.sandbox.landlock.access import all_but
from truegreen.sandbox.landlock.ruleset import READ, Ruleset

PYTHON = str(Path(sys.executable).resolve())


@pytest.fixture
def confined(project):
    project.env["TRUEGREEN_ENGINE"] = "landlock"
    return project


def test_a_gate_cannot_read_the_checkout_and_writes_only_its_own(confined):
    project = confined.write({".gitignore": "node_modules", "node_modules/dep/index.js": "lent", "file": "staged"})
    project.commit().write({"file": "hidden", ".git/secret": "hidden"})
    # The checkout lies in a toolchain's folder, which is readable.
    project.write({"../bin/tool": "#!/bin/sh\necho tool", "../lib/data": ""})
    outside = [project.root / name for name in ("file", "new", "node_modules/dep/index.js")] + [project.base / "new"]
    script = f"cat {project.root}/file {project.root}/.git/secret; ln {project.root}/file linked; cat linked; tool; "
    script += "".join(f"echo x > {path}; truncate -s0 {path}; rm -f {path}; " for path in outside)
    script += "echo x > ../../records/index && echo index; cat file node_modules/dep/index.js; git cat-file -t HEAD; "
    script += 'mkdir a "$HOME/b" && touch a/own && mv a/own "$HOME/b" && ln "$HOME/b/own" "$TRUEGREEN_ARTIFACTS"'
    before = project.state()
    path = f"{project.base / 'bin'}:{project.env['PATH']}"
    result = project.truegreen("run", "--staged", "--", "sh", "-c", script, PATH=path)
    assert (result.code, result.out) == (0, "tool\nstagedlentcommit\n")
    assert project.state() == before
    assert not outside[-1].exists()


def test_what_ordinary_programs_need_is_allowed(confined):
    script = """
        import multiprocessing, os, pty, socket, sys
        multiprocessing.Lock()
        pty.openpty()
        os.listdir("/")
        open("/dev/null", "w"), open("/dev/stderr", "a"), open("/dev/urandom"), open("/proc/cpuinfo")
        socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    """
    with socket.create_server(("127.0.0.1", 0)) as ours:
        gate = f'gates.a.run = "{PYTHON} needs.py {ours.getsockname()[1]}"'
        assert confined.configure(gate).commit({"needs.py": script}).check().gate()["engine"] == "landlock"


def test_a_refused_file_gets_a_hint_that_works(confined):
    gate = f'[gates.a]\nrun = "cat {confined.base}/home/secret"\n'
    failed = confined.write({"../home/secret": ""}).configure(gate).commit().check(expect=1)
    [hint] = [found["hint"] for found in failed.gate()["diagnostics"] if found["id"] == "file-refused"]
    confined.configure(gate + re.search(r'engine = "\w+"', hint)[0]).check()


def test_it_gives_no_network_of_its_own_and_no_cap(confined):
    refused = confined.configure('sandbox.network = "none"\ngates.a.run = "true"').commit().check(expect=2)
    assert refused.ids == {"network-unavailable"}
    assert confined.configure('sandbox.pids = 99\ngates.a.run = "true"').check(expect=2).ids == {"cap-unenforced"}


def test_the_rules_bind_only_the_work_that_they_are_enforced_on(tmp_path):
    for name in ("open", "shut"):
        (tmp_path / name).write_text(name)
    with closing(Ruleset()) as rules:
        rules.allow(tmp_path / "open", READ)
        rules.allow(tmp_path / "absent", READ)
        assert rules.enforced_on((tmp_path / "open").read_text) == "open"
        with pytest.raises(PermissionError):
            rules.enforced_on((tmp_path / "shut").read_text)
    assert (tmp_path / "shut").read_text() == "shut"


def test_a_folder_that_holds_the_checkout_is_allowed_piece_by_piece(tmp_path):
    checkout = tmp_path / "src/app"
    for folder in (checkout / "code", tmp_path / "src/other", tmp_path / "lib/deep"):
        folder.mkdir(parents=True)
    (tmp_path / "link").symlink_to(checkout)
    assert sorted(all_but(checkout, tmp_path)) == [tmp_path / "lib", tmp_path / "src/other"]
    assert list(all_but(checkout, checkout / "code")) == []


def test_init_and_the_first_check_say_what_is_not_protected(project):
    fake_bubblewrap(project, "echo 'no namespaces here' >&2; exit 1")
    project.env["TRUEGREEN_ENGINE"] = "auto"
    project.configure('gates.a.run = "true"').commit()
    for said in (project.truegreen("init").text, project.truegreen("check").text):
        assert re.search(r"engine landlock.*no namespaces here.*shares your network", " ".join(said.split()))
    assert project.check("--all").ids == set()


def test_without_landlock_too_the_notice_is_about_engine_none(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(landlock, "find_engine", lambda: Diagnostic("engine-unavailable", "no Landlock"))
    notice = engines.try_preferred_engine()
    assert "engine none, since bubblewrap is not installed. A gate can read and change all" in notice.message
    assert "apt-get install bubblewrap" in notice.hint


@pytest.mark.parametrize(("switch", "remedy"), [("1\n", "apparmor_parser"), ("0\n", "max_user_namespaces")])
def test_the_remedy_on_ubuntu_is_a_profile_for_the_one_program(tmp_path, monkeypatch, switch, remedy):
    (tmp_path / "switch").write_text(switch)
    monkeypatch.setattr(remedies, "_APPARMOR_SWITCH", tmp_path / "switch")
    monkeypatch.setattr(remedies, "_MARKS_OF_A_CONTAINER", ())
    hint = remedies.how_to_allow("/opt/bwrap")
    assert remedy in hint
    assert "apparmor_restrict" not in hint
    assert ('"/opt/bwrap"' in hint) == (remedy == "apparmor_parser")


def test_the_manual_has_the_profile_that_the_hint_gives(monkeypatch):
    monkeypatch.setattr(remedies, "_is_restricted_by_apparmor", lambda: True)
    monkeypatch.setattr(remedies, "_MARKS_OF_A_CONTAINER", ())
    [profile] = [block.text for block in blocks(ROOT / "docs/sandbox.md") if block.text.startswith("abi ")]
    assert f"echo '{' '.join(profile.split())}'" in remedies.how_to_install()
