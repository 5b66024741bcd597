"""What a gate can see and do, and that nothing of it is left behind."""

import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.project import wait_until

PYTHON = str(Path(sys.executable).resolve())


def test_a_gate_gets_only_the_allowed_variables(each_engine):
    each_engine.configure('sandbox.env = ["WANTED", "UNSET"]').commit()
    outside = {"WANTED": "yes", "SECRET": "no", "GIT_INDEX_FILE": ".git/index", "GIT_DIR": ".git"}
    printed = each_engine.truegreen("run", "--", "env", **outside).out
    variables = dict(line.split("=", 1) for line in printed.splitlines())
    assert set(variables) - {"PWD"} == {"PATH", "HOME", "TMPDIR", "TZ", "LANG", "CI", "TRUEGREEN_ARTIFACTS", "WANTED"}
    assert variables["HOME"] != each_engine.env["HOME"]


def test_home_and_temp_start_empty_each_time(each_engine):
    script = 'test ! -e "$HOME/x" && test ! -e "$TMPDIR/x" && touch "$HOME/x" "$TMPDIR/x"'
    each_engine.commit()
    assert [each_engine.truegreen("run", "--", "sh", "-c", script).code for _ in range(2)] == [0, 0]


def test_bubblewrap_keeps_writes_off_the_host_and_hides_the_users_files(project):
    project.write({".gitignore": "node_modules\n", "node_modules/dep/index.js": "1"}).commit()
    secret = project.base / "home/secret"
    secret.write_text("hidden")
    tools = project.base / "tools/bin"
    tools.mkdir(parents=True)
    targets = [project.base / "escaped", tools / "planted", "node_modules/dep/index.js", "new", ".git/HEAD"]
    before = project.state()
    script = f"cat {secret}; " + "; ".join(f"echo x > {target}" for target in targets)
    result = project.truegreen("run", "--", "sh", "-c", script, PATH=f"{tools}:{project.env['PATH']}")
    assert "hidden" not in result.out
    assert project.state() == before
    assert not any(Path(path).exists() for path in targets[:2])


@pytest.mark.parametrize(("network", "reached"), [("none", False), ("host", True)])
def test_bubblewrap_has_its_own_loopback(project, network, reached):
    project.configure(f'sandbox = {{ engine = "bubblewrap", network = "{network}" }}').commit()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        own = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
        ours = f"import socket; socket.create_connection({listener.getsockname()})"
        assert project.truegreen("run", "--", PYTHON, "-c", own).code == 0
        assert (project.truegreen("run", "--", PYTHON, "-c", ours).code == 0) is reached


def test_bubblewrap_hides_the_hosts_unix_sockets(project, monkeypatch):
    monkeypatch.chdir(project.commit().base)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("ours.sock")
        listener.listen()
        assert project.truegreen("run", "--", "test", "-e", str(project.base / "ours.sock")).code == 1


def fake_bubblewrap(project, script):
    project.write({"../fake/bwrap": f"#!/bin/sh\n{script}\n"})
    real = project.run("sh", "-c", "command -v bwrap").out.strip()
    project.env |= {"PATH": f"{project.base / 'fake'}:{project.env['PATH']}"}
    fake = project.base / "fake/bwrap"
    fake.write_text(fake.read_text().replace("REAL", real))


def test_an_engine_that_was_asked_for_is_never_swapped(project):
    fake_bubblewrap(project, "echo 'no namespaces here' >&2; exit 1")
    project.configure('[gates.a]\nrun = "true"').commit()
    assert project.check().gate()["engine"] == "landlock"
    refused = project.check(expect=2, TRUEGREEN_ENGINE="bubblewrap")
    assert "no namespaces here" in refused.err
    assert project.check(expect=2, TRUEGREEN_ENGINE="bublewrap").ids == {"engine-unknown"}


def test_bubblewrap_without_overlays_copies_dependencies(project):
    fake_bubblewrap(project, 'case "$*" in *--tmp-overlay*) exit 1;; esac; exec REAL "$@"')
    project.write({".gitignore": "node_modules\n", "node_modules/dep/file": "lent"})
    project.configure('[gates.a]\nrun = "grep lent node_modules/dep/file && echo x > node_modules/dep/file"').commit()
    assert [project.check("--all").gate()["engine"] for _ in range(2)] == ["bubblewrap"] * 2
    assert (project.root / "node_modules/dep/file").read_text() == "lent"


def sleepers(project):
    """The `sleep` processes of this test, told apart by their argument."""
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", duration(project)]]


def duration(project):
    return f"120.{project.base.stat().st_ino}"


def with_strays(project, then, settings=""):
    sleep = f"sleep {duration(project)}"
    script = f"{sleep} & setsid {sleep} & (env -i setsid {sleep} &) ; sleep 0.2; {then}"
    return project.configure(f'[gates.a]\nrun = "{script}"\n{settings}').commit()


def test_no_child_outlives_a_passing_gate(each_engine):
    with_strays(each_engine, "true").check()
    assert not sleepers(each_engine)


def test_no_child_outlives_a_timeout(each_engine):
    with_strays(each_engine, "trap '' TERM; sleep 100", "timeout = 0.5").check(expect=3)
    assert not sleepers(each_engine)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_no_child_outlives_the_check(each_engine, number, status):
    before = with_strays(each_engine, "wait").state()
    check = each_engine.start("check", doomed=number == signal.SIGKILL)
    wait_until(lambda: len(sleepers(each_engine)) == 3)
    check.send_signal(number)
    output, _ = check.communicate()
    assert check.returncode == status
    assert "PASS" not in output
    wait_until(lambda: not sleepers(each_engine), 10)
    assert each_engine.state() == before
    assert each_engine.plan().gate()["action"] == "run"


def test_a_toolchain_in_the_home_folder_works(project):
    project.write(
        {
            "../home/.local/share/tools/t/bin/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"',
            "../home/.local/share/tools/t/lib/data": "found",
            "../home/.local/share/keyring": "hidden",
        }
    ).commit()
    local = project.base / "home/.local"
    (local / "bin").mkdir()
    (local / "bin/tool").symlink_to(local / "share/tools/t/bin/tool")
    script = f"tool; cat {local}/share/keyring"
    assert (
        project.truegreen("run", "--", "sh", "-c", script, PATH=f"{local / 'bin'}:{project.env['PATH']}").out == "found"
    )
