"""Gates share one copy of the dependencies, and none of them sees what another wrote there."""

import os
import random
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from truegreen.sandbox import inotify
from truegreen.sandbox.shared.pool import _Pool
from truegreen.state.files import renew, walk
from truegreen.state.machine import usable_cores

FOLDERS = ["node_modules", "packages/a b/node_modules"]
FILES = [
    "node_modules/one/index.js",
    "node_modules/one/deep/er.js",
    "node_modules/@scope/two/index.js",
    "node_modules/.pnpm/three@1/node_modules/three/index.js",
    "node_modules/.modules.yaml",
    "packages/a b/node_modules/four/index.js",
]


class Worktree:
    def __init__(self, base):
        self.base, self.root = base, base / "checkout"
        for name in FILES:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(name)
        self.pool = None
        self.next_check()

    def next_check(self):
        if self.pool:
            self.pool._held.close()
            for replica in self.pool._replicas:
                replica.stop_watching()
        self.pool = _Pool(self.base / "cache", self.root)

    def lend(self, gate, withheld=()):
        slot = SimpleNamespace(files=renew(self.base / gate), tree_id="tree")
        toolset = SimpleNamespace(dependencies=SimpleNamespace(fingerprint=""))
        return self.pool.lend(SimpleNamespace(slot=slot, toolset=toolset, withheld=withheld), FOLDERS, slot.files)


@pytest.fixture
def worktree(tmp_path):
    worktree = Worktree(tmp_path)
    yield worktree
    worktree.next_check()


def contents(root):
    """Each file's text and mode."""
    files = (Path(entry) for folder in FOLDERS for entry in walk(root / folder))
    return {str(file.relative_to(root)): (file.read_text(), file.stat().st_mode) for file in files}


def test_gates_share_files_with_each_other_and_never_with_the_user(worktree):
    first, second = worktree.lend("first"), worktree.lend("second")
    for name in FILES:
        assert (first.files / name).samefile(second.files / name)
        assert (worktree.root / name).stat().st_nlink == 1


def test_an_unchanged_install_is_only_listed_and_only_once(worktree, monkeypatch):
    worktree.lend("first").give_back()
    worktree.next_check()
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **more: started.append(argv[0]) or run(argv, **more))
    for gate in ("second", "third"):
        worktree.lend(gate).give_back()
    assert started == ["find", "find"]


HARMLESS = [
    'rm "$0"',
    'rm "$0"; echo new > "$0"',
    'echo new > "$0.new"; mv "$0.new" "$0"',
    'mkdir -p "$0.d/e"; echo new > "$0.d/e/f"',
    'rm -r "$(dirname "$0")"',
    'mv node_modules old; cp -r old node_modules; echo new > "$0"',
    'mv packages old; cp -r old packages; echo new > "packages/a b/node_modules/four/index.js"',
]
HARMFUL = [
    'echo new >> "$0"',
    'cp -p "$0" time; echo "$0" | tr a-z A-Z | tr -d "\\n" > "$0"; touch -r time "$0"',
    'chmod +x "$0"',
    'mv "$0" away; echo new > away',
    'mv "$(dirname "$0")" away; echo new > "away/$(basename "$0")"',
]


@pytest.mark.parametrize("script", HARMLESS + HARMFUL)
@pytest.mark.parametrize("file", [FILES[1], FILES[3], FILES[4]])
def test_only_a_write_to_a_shared_file_disturbs_and_only_once(worktree, script, file):
    installed = contents(worktree.root)
    for is_first in (True, False):
        writer, bystander = worktree.lend("writer"), worktree.lend("bystander")
        assert contents(writer.files) == contents(bystander.files) == installed
        subprocess.run(["sh", "-ec", script, file], cwd=writer.files, check=True)
        assert bool(bystander.disturbed()) == (is_first and script in HARMFUL)
        assert not writer.disturbed()
        writer.give_back()
        bystander.give_back()
    assert contents(worktree.root) == installed


@pytest.mark.parametrize("seed", range(4))
def test_a_gate_sees_the_install_or_is_told_that_it_did_not(worktree, seed):
    chance = random.Random(seed)
    lent, writers = {}, set()
    for step in range(25):
        gate = chance.choice("abc")
        if gate not in lent:
            lent[gate] = worktree.lend(gate)
            assert contents(lent[gate].files) == contents(worktree.root)
        elif chance.random() < 0.5:
            writers.add(gate)
            script = ["sh", "-c", chance.choice(HARMLESS + HARMFUL), chance.choice(FILES)]
            subprocess.run(script, cwd=lent[gate].files, capture_output=True)
        elif chance.random() < 0.7:
            copy = lent.pop(gate)
            assert gate in writers or copy.disturbed() or contents(copy.files) == contents(worktree.root)
            writers.discard(gate)
            copy.give_back()
        else:  # A kill, after which the user edits a package.
            lent, writers = {}, set()
            (worktree.root / chance.choice(FILES)).write_text(str(step))
            worktree.next_check()


@pytest.mark.parametrize("damage", [os.unlink, lambda file: file.write_text("damaged")])
@pytest.mark.parametrize("place", ["original", "0"])
def test_damage_between_checks_is_mended(worktree, place, damage):
    worktree.lend("gate").give_back()
    [file] = worktree.base.glob(f"cache/slots/*/{place}/{FILES[1]}")
    damage(file)
    worktree.next_check()
    assert contents(worktree.lend("gate").files) == contents(worktree.root)


def test_what_is_uninstalled_or_withheld_goes(worktree):
    worktree.lend("gate").give_back()
    shutil.rmtree(worktree.root / "node_modules/.pnpm")
    worktree.next_check()
    lent = worktree.lend("gate", withheld=("node_modules/one/deep", "node_modules/@scope"))
    assert set(contents(lent.files)) == {FILES[0], *FILES[4:]}


def test_links_and_scripts_lead_into_each_gates_own_tree(worktree):
    (worktree.root / "node_modules/lib").symlink_to(worktree.root / "lib")
    (renew(worktree.root / "node_modules/.bin") / "tool").write_text(f"#!/bin/sh\necho {worktree.root}/lib")
    worktree.lend("earlier").give_back()
    for lent in [worktree.lend("first"), worktree.lend("second")]:
        assert (lent.files / "node_modules/lib").readlink() == lent.files / "lib"
        assert (lent.files / "node_modules/.bin/tool").read_text().endswith(f"echo {lent.files}/lib")


def test_lost_events_disturb_every_package(worktree):
    writer, bystander = worktree.lend("writer"), worktree.lend("bystander")
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(room + 1):
        os.utime(writer.files / "node_modules" / ("one", "@scope")[number % 2])
    assert len(bystander.disturbed()) == 5


def test_nothing_is_shared_where_no_events_come(worktree, monkeypatch):
    monkeypatch.setattr(inotify.Inotify, "read", lambda _: b"")
    assert worktree.lend("gate") is None


def test_a_second_check_at_the_same_time_has_a_copy_of_its_own(worktree):
    first = worktree.lend("first")
    earlier, worktree.pool = worktree.pool, _Pool(worktree.base / "cache", worktree.root)
    assert not (first.files / FILES[0]).samefile(worktree.lend("second").files / FILES[0])
    earlier._held.close()


def test_a_gate_that_passed_by_anothers_write_runs_again_and_fails(project):
    """Each waits for the other, through files outside the tree."""
    assert usable_cores() > 1, "two gates must run at once"
    signals = renew(project.base / "signals")
    wait = f"wait_for() {{ until [ -e {signals}/$1 ]; do sleep 0.05; done; }}"
    files = {
        ".gitignore": "node_modules",
        "node_modules/dep/file": "bad",
        "write.sh": f"{wait}; wait_for reading; echo good > node_modules/dep/file; touch {signals}/written",
        "read.sh": f"{wait}; touch {signals}/reading; wait_for written; grep good node_modules/dep/file",
    }
    project.configure('sandbox.engine = "none"\ngates.writes.run = "sh write.sh"\ngates.reads.run = "sh read.sh"')
    result = project.commit(files).check("--keep-going", expect=1)
    assert [result.gate(name)["status"] for name in ("writes", "reads")] == ["pass", "fail"]
    assert "another gate wrote to node_modules/dep" in (result.run_dir / "logs/reads.log").read_text()
    assert (project.root / "node_modules/dep/file").read_text() == "bad"
