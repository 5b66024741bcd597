"""A slice of each kind of ill-treatment in `scripts/abuse`, and the faults that only an aimed blow shows."""

import sqlite3
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from tests.support.project import COMMAND
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.ledger.passes import GatePass, Ledger
from truegreen.model.verdict import Refusal
from truegreen.state.cache import Cache

GATE = 'gates.a.run = "grep -q good file"'


@pytest.mark.parametrize(
    "option", ["--kills=5", "--services=2", "--fixes=6", "--disks=5", "--damages=20", "--crowds=1", "--children=2"]
)
def test_a_slice(option):
    done = subprocess.run(
        [sys.executable, "-m", "scripts.abuse", option], cwd=Path(__file__).parents[2], capture_output=True
    )
    assert done.returncode == 0 and b": 0 faults" in done.stdout, (done.stdout + done.stderr).decode()


def test_a_cached_failure_that_is_altered_does_not_pass(project):
    project.configure('rules.r = { in = ["a.js"], forbid = { call = ["eval"] } }').write({"a.js": "eval('1');"})
    assert project.truegreen("rules").code == 1
    [cache] = project.base.glob("state/cache/facts-*.sqlite")
    failed, passed = (msgspec.msgpack.encode({"status": word})[1:] for word in ("fail", "pass"))
    assert failed in cache.read_bytes()
    cache.write_bytes(cache.read_bytes().replace(failed, passed))
    assert project.truegreen("rules").code == 1


@pytest.mark.parametrize("damage", ["DROP TABLE entries; CREATE TABLE entries (x)", "UPDATE entries SET value = 7", ""])
def test_a_damaged_cache_serves_again(tmp_path, damage):
    Cache(file := tmp_path / "cache").put("key", 1)
    if damage:
        sqlite3.connect(file, isolation_level=None).executescript(damage)
    else:
        file.unlink()
        file.mkdir()
    assert Cache(file).remember("key", int, lambda: 2) == Cache(file).get("key", int) == 2


def test_a_pass_that_cannot_be_voided_is_gone_all_the_same(tmp_path):
    (ledger := Ledger(tmp_path, tmp_path)).add_gate_pass("key", ["tree"], GatePass())
    [file] = tmp_path.iterdir()
    Path(f"{file}-journal").symlink_to(tmp_path / "nowhere/journal")  # As on a full disk, there can be no journal.
    assert ledger.gate_passes("key", ["tree"])
    ledger.void_gate_pass("key", ["tree"])
    assert not Ledger(tmp_path, tmp_path).gate_passes("key", ["tree"])


def test_half_a_blob_is_never_taken_for_the_blob(project):
    project.commit({"file": "".join(f"{number}\n" for number in range(50_000))})
    tree = Tree(Git(project.root, project.env), project.git("rev-parse", "HEAD^{tree}"))
    loose = project.root / ".git/objects" / tree.blobs["file"][:2] / tree.blobs["file"][2:]
    loose.chmod(0o600)
    loose.write_bytes(loose.read_bytes()[:-2000])
    with pytest.raises(Refusal, match="cannot read"):
        tree.read("file")


def test_objects_that_a_power_cut_emptied_are_made_again(project):
    project.configure(GATE).write({"file": "good"}).check()
    for file in project.base.glob("state/cache/stores/*/objects/??/*"):
        file.unlink()
        file.touch()
    assert "removed damaged state" in project.check("--all").err


def test_a_push_that_mends_its_state_still_checks_what_is_pushed(project):
    project.configure(GATE).commit({"file": "bad"}).write({"../state/state/runs": "no folder"})
    tip = project.git("rev-parse", "HEAD")
    pushed = f"refs/heads/main {tip} refs/heads/main {'0' * 40}\n"
    result = project.run(*COMMAND, "hook", "run", "pre-push", "origin", "url", stdin=pushed)
    assert result.code == 1 and "removed damaged state" in result.err, result.text


def test_a_chosen_run_directory_serves_again_after_a_kill(project):
    project.configure('gates.a.run = "true"').write({"../run/timings.jsonl": "", "../run/.result.json.0a1b2c3d": "{"})
    project.check("--run-dir", str(project.base / "run"))


@pytest.mark.parametrize(("module", "error"), [("datetime", "raise"), ("sqlite3", "raise ImportError")])
def test_an_interrupt_during_an_import_is_an_interrupt(project, module, error):
    program = f"""if True:
        import signal, sys, truegreen.cli
        class Finder:
            def find_spec(self, name, *_):
                if name == "{module}":
                    sys.meta_path.remove(self)
                    try:
                        signal.raise_signal(signal.SIGTERM)
                    except KeyboardInterrupt:
                        {error}
        sys.meta_path.insert(0, Finder())
        sys.modules.pop("{module}", None)  # Coverage loads it early.
        truegreen.cli.main()
    """
    assert project.configure('gates.a.run = "true"').run(sys.executable, "-c", program, "check").code == 130
