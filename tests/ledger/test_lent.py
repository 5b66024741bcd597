import os
import time

from tests.support.project import wait_until
from truegreen.ledger.lent import _TICK_NS, LentFiles
from truegreen.state.cache import Cache


def lent(tmp_path):
    return LentFiles(tmp_path, Cache(tmp_path / "cache.sqlite"))


def let_ticks_pass(file):
    """Wait until the file system's own clock has left this file's last change well behind."""
    clock = file.with_name("clock")
    wait_until(lambda: clock.touch() or clock.stat().st_ctime_ns > file.stat().st_ctime_ns + 2 * _TICK_NS)


def test_only_content_counts_even_behind_the_same_size_and_mtime(tmp_path, monkeypatch):
    monkeypatch.setattr("truegreen.ledger.lent._SETTLING_NS", 0)
    file = tmp_path / "a.js"
    file.write_text("one")
    first, mtime = lent(tmp_path), file.stat().st_mtime_ns
    recorded = first.digests(["a.js", "missing.js"])
    first.save()
    let_ticks_pass(file)
    file.write_text("two")
    os.utime(file, ns=(mtime, mtime))
    assert lent(tmp_path).first_changed(recorded) == "a.js"
    file.write_text("one")
    assert lent(tmp_path).first_changed(recorded) is None
    (tmp_path / "missing.js").touch()
    assert lent(tmp_path).first_changed(recorded) == "missing.js"


def test_a_file_that_changed_during_a_run_is_known(tmp_path):
    (tmp_path / "before.js").touch()
    let_ticks_pass(tmp_path / "before.js")
    began = time.time_ns()
    (tmp_path / "during.js").touch()
    files = lent(tmp_path)
    files.digests(["before.js", "during.js"])
    assert files.touched_since(began) == {"during.js"}


def test_a_file_that_changed_after_it_was_first_looked_at_is_known(tmp_path):
    for name in ("edited.js", "removed.js", "same.js"):
        (tmp_path / name).touch()
    let_ticks_pass(tmp_path / "same.js")
    began, files = time.time_ns(), lent(tmp_path)
    files.digests(["edited.js", "removed.js", "same.js", "added.js", "missing.js"])
    (tmp_path / "edited.js").write_text("new")
    (tmp_path / "removed.js").rename(tmp_path / "added.js")
    assert files.touched_since(began) == {"edited.js", "removed.js", "added.js"}


def test_a_settled_file_is_read_once_and_a_folder_is_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr("truegreen.ledger.lent._SETTLING_NS", 0)
    (tmp_path / "a.js").write_text("one")
    (tmp_path / "folder").mkdir()
    first = lent(tmp_path)
    recorded = first.digests(["a.js", "folder"])
    first.save()
    with monkeypatch.context() as patch:
        patch.delattr("hashlib.file_digest")
        assert lent(tmp_path).first_changed(recorded) is None
    (tmp_path / "folder").rmdir()
    assert lent(tmp_path).first_changed(recorded) == "folder"


def test_a_new_hard_link_is_no_change_but_a_replacement_with_an_old_time_is(tmp_path):
    for name in ("linked", "replaced", "rewritten", "store"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.js").write_text(name)
    let_ticks_pass(tmp_path / "store/a.js")
    began, files = time.time_ns(), lent(tmp_path)
    files.digests(["rewritten/a.js"])
    os.link(tmp_path / "linked/a.js", tmp_path / "store/b.js")
    os.rename(tmp_path / "store/a.js", tmp_path / "replaced/a.js")
    (tmp_path / "rewritten/a.js").write_text("new")
    os.utime(tmp_path / "rewritten/a.js", (1, 1))
    files.digests(["linked/a.js", "replaced/a.js"])
    assert files.touched_since(began) == {"replaced/a.js", "rewritten/a.js"}
