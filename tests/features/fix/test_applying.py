"""Bringing a fix into a file, and writing it, without a sandbox."""

import errno
import random
from functools import partial
from pathlib import Path

import pytest

from truegreen.features.fix import writing
from truegreen.features.fix.combining import combined
from truegreen.features.fix.writing import FileChangedError, Rewrite, rewrite
from truegreen.git.merging import merged
from truegreen.git.store import Store
from truegreen.git.swap_index import BUSY, swap


@pytest.fixture
def merge(project, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_HOME", str(project.base / "state"))
    return partial(merged, Store(project.root / ".git", "sha1"))


def edited(lines, *edits):
    by_line = {number: new for edit in edits for number, new in edit.items()}
    return [new for number, line in enumerate(lines) for new in by_line.get(number, [line])]


def test_a_fix_and_an_edit_both_survive_or_conflict(merge):
    dice = random.Random(7)
    lines = [f"line {number}" for number in range(14)]
    outcomes = set()
    for _ in range(80):
        fix, edit = (
            {number: [f"{word} {number}"] * dice.randrange(1, 3) for number in dice.sample(range(14), count)}
            for word, count in (("fix", 2), ("edit", dice.randrange(3)))
        )
        ours, theirs = dice.choices(["\n", "\r\n"], k=2)
        before, after = (ours.join(edited(lines, *edits)).encode() for edits in ((), (fix,)))
        result = combined(before, after, theirs.join(edited(lines, edit)).encode(), merge)
        is_apart = all(abs(one - other) > 1 for one in fix for other in edit)
        assert result == (theirs.join(edited(lines, fix, edit)).encode() if is_apart else None)
        outcomes.add(is_apart)
    assert outcomes == {True, False}


def test_line_ends_binaries_and_a_fix_that_is_there_already(merge):
    assert combined(b"a\r\nb\r\n", b"a\nb\n", b"a\r\nb\r\n", merge) == b"a\nb\n"
    assert combined(b"\0a\n", b"\0b\r\n", b"\0a\n", merge) == b"\0b\r\n"
    assert combined(b"\0a\n\n\nc\n", b"\0b\n\n\nc\n", b"\0a\n\n\nd\n", merge) is None
    assert combined(b"a\n\n\nc\n", b"b\n\n\nc\n", b"b\n\n\nd\n", merge) == b"b\n\n\nd\n"


@pytest.fixture
def rewrites(tmp_path):
    (tmp_path / "drafts").mkdir()
    for name in "ab":
        (tmp_path / name).write_bytes(b"old")
    return [Rewrite(file=tmp_path / name, old=b"old", new=b"new") for name in "ab"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_save_while_the_drafts_are_written_stops_all(tmp_path, rewrites, monkeypatch):
    monkeypatch.setattr(writing, "flush", lambda _draft: (tmp_path / "b").write_bytes(b"saved"))
    with pytest.raises(FileChangedError):
        rewrite(rewrites, tmp_path / "drafts")
    assert contents(tmp_path) == {"a": b"old", "b": b"saved"}


def test_a_save_between_two_files_is_kept(tmp_path, rewrites, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (replace(*paths), (tmp_path / "b").write_bytes(b"saved")))
    with pytest.raises(FileChangedError) as raised:
        rewrite(rewrites, tmp_path / "drafts")
    assert (raised.value.done, contents(tmp_path)) == (1, {"a": b"new", "b": b"saved"})


def test_drafts_on_another_file_system(tmp_path, rewrites, monkeypatch):
    replace = Path.replace

    def within_one_folder(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, target)

    monkeypatch.setattr(Path, "replace", within_one_folder)
    rewrite(rewrites, tmp_path / "drafts")
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}


def test_the_index_is_swapped_only_if_it_is_free_and_unchanged(tmp_path, rewrites):
    (tmp_path / "b").write_bytes(b"new")
    swapping = partial(swap, f"{tmp_path}/a", f"{tmp_path}/b")
    assert swapping(b"other") == BUSY
    (tmp_path / "a.lock").write_bytes(b"theirs")
    assert (swapping(b"old"), contents(tmp_path)) == (BUSY, {"a": b"old", "b": b"new", "a.lock": b"theirs"})
    (tmp_path / "a.lock").unlink()
    assert (swapping(b"old"), contents(tmp_path)) == (0, {"a": b"new"})
