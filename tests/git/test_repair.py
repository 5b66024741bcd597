"""An object of our own that a power cut has emptied is replaced by whatever trips over it."""

import pytest

from truegreen.git.capture import Snapshot, revision_tree
from truegreen.git.checkout import Checkout
from truegreen.git.edits import with_contents
from truegreen.model.verdict import Refusal


@pytest.fixture
def snapshot(project, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(project.write({"first": "1", "folder/second": "2"}).root)
    return Snapshot()


def empty(store, *ids):
    for one in ids:
        file = store.objects / one[:2] / one[2:]
        file.unlink()
        file.touch()


def test_a_stream_of_blobs_goes_on_where_it_stopped(snapshot, capsys):
    empty(snapshot.repository.store, snapshot.tree.blobs["folder/second"])
    assert list(snapshot.tree.read_files(snapshot.tree.blobs)) == [("first", b"1"), ("folder/second", b"2")]
    assert capsys.readouterr().err.count("warning: removed damaged state") == 1


def test_a_checkout_gets_an_edited_tree_back(snapshot, project):
    store = snapshot.repository.store
    edited = with_contents(store, snapshot.tree, {"first": b"edited"})
    empty(store, edited.id, snapshot.tree.id, *edited.blobs.values())
    Checkout(snapshot.repository, edited, project.base / "files", project.base / "records").update()
    assert (project.base / "files/first").read_text() == "edited"


def test_our_copy_does_not_hide_a_tree_that_was_committed_since(snapshot, project):
    project.commit()
    empty(snapshot.repository.store, snapshot.tree.id)
    assert revision_tree(snapshot.repository, "HEAD").read("first") == b"1"


def test_a_file_that_has_changed_since_is_never_taken_for_the_lost_one(snapshot, project):
    empty(snapshot.repository.store, snapshot.tree.blobs["first"])
    project.write({"first": "other"})
    with pytest.raises(Refusal, match="cannot read"):
        snapshot.tree.read("first")
