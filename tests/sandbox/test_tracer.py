"""The kernel's account of what was opened, and what is made of its gaps."""

import os
import random
import subprocess

import pytest

from truegreen.sandbox import tracer as tracer_module
from truegreen.sandbox.tracer import Tracer

NAMES = ["a.txt", "src/b c.txt", "src/deep/ü.txt", os.fsdecode(b"src/\xff.bin"), "src/deep/new\nline"]


@pytest.fixture
def root(tmp_path):
    for name in [*NAMES, ".git/HEAD"]:
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_text("1")
    (tmp_path / "surveying").touch()
    return tmp_path / "tree"


@pytest.fixture
def tracer(root):
    started = Tracer(root, ["", "src", "src/deep"], root.parent / "surveying")
    yield started
    started.close()


def test_each_span_has_exactly_what_was_opened_in_it(root, tracer):
    chance = random.Random(1)
    expected = {}
    with tracer.listening():
        for _ in range(50):
            start = tracer.now()
            names = chance.choices(NAMES, k=chance.randrange(4))
            for name in names:
                (root / name).read_bytes()
            expected[start, tracer.now()] = set(names)
    assert {span: tracer.during(span).files for span in expected} == expected
    assert tracer.outside(list(expected)).files == set()


def test_another_process_is_seen_and_a_question_about_a_file_is_not(root, tracer):
    with tracer.listening():
        subprocess.run("cat a.txt .git/HEAD; ls src/deep; stat src/b\\ c.txt", shell=True, cwd=root, check=True)
    opens = tracer.outside([])
    assert (opens.files, opens.listed, opens.has_new_entries) == ({"a.txt", ".git"}, {"src/deep"}, False)


def test_nothing_counts_while_nobody_listens(root, tracer):
    (root / "a.txt").read_bytes()
    with tracer.listening():
        (root / NAMES[1]).read_bytes()
    (root / NAMES[2]).read_bytes()
    assert tracer.outside([]).files == {NAMES[1]}


def test_a_new_journal_parts_what_came_before_it_from_what_came_after(root, tracer, tmp_path):
    (tmp_path / "journals").mkdir()
    tracer.take_marks_from(tmp_path / "journals")
    with tracer.listening():
        (root / NAMES[0]).read_bytes()
        (tmp_path / "journals/first").touch()
        (root / NAMES[1]).read_bytes()
    assert tracer.during((tracer.position_of("first"), tracer.now())).files == {NAMES[1]}
    assert tracer.during((tracer.position_of("never made"), tracer.now())).files == set(NAMES[:2])


def test_a_survey_hides_its_listings_and_no_file(root, tracer):
    with tracer.listening():
        with (root.parent / "surveying").open("a"):
            os.listdir(root)
            (root / "a.txt").read_bytes()
        os.listdir(root / "src")
    opens = tracer.outside([])
    assert (opens.files, opens.listed) == ({"a.txt"}, {"src"})


def test_a_full_queue_leaves_nothing_known(root, monkeypatch):
    monkeypatch.setattr(tracer_module, "_SECONDS_BETWEEN_READS", 60)
    with open("/proc/sys/fs/inotify/max_queued_events") as setting:
        room = int(setting.read())
    tracer = Tracer(root, ["", "src"], root.parent / "surveying")
    with tracer.listening():
        for number in range(room + 1):  # The kernel merges an event with an equal one before it.
            os.close(os.open(root / NAMES[number % 2], os.O_RDONLY))
    assert tracer.outside([]) is None
    tracer.close()


def test_a_folder_that_cannot_be_watched_is_refused(root):
    with pytest.raises(OSError, match="No such file"):
        Tracer(root, ["", "gone"], root.parent / "surveying")
