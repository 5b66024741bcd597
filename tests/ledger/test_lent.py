import os
import time

from truegreen.ledger.lent import LentFiles
from truegreen.state.cache import Cache


def lent(tmp_path):
    return LentFiles(tmp_path, Cache(tmp_path / "cache.sqlite"))


def test_only_content_counts_even_behind_the_same_size_and_mtime(tmp_path, monkeypatch):
    monkeypatch.setattr("truegreen.ledger.lent._SETTLING_NS", 0)
    file = tmp_path / "a.js"
    file.write_text("one")
    first, mtime = lent(tmp_path), file.stat().st_mtime_ns
    recorded = first.digests(["a.js", "missing.js"])
    first.save()
    time.sleep(0.02)
    file.write_text("two")
    os.utime(file, ns=(mtime, mtime))
    assert lent(tmp_path).first_changed(recorded) == "a.js"
    file.write_text("one")
    assert lent(tmp_path).first_changed(recorded) is None
    (tmp_path / "missing.js").touch()
    assert lent(tmp_path).first_changed(recorded) == "missing.js"


def test_a_file_that_changed_during_a_run_is_known(tmp_path):
    (tmp_path / "before.js").touch()
    time.sleep(0.05)
    began = time.time_ns()
    (tmp_path / "during.js").touch()
    files = lent(tmp_path)
    files.digests(["before.js", "during.js"])
    assert files.touched_since(began) == {"during.js"}
