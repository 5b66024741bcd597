"""A tree answers for one path as its whole listing would, and a revision may be spelled in any of git's ways."""

import os
import random

from truegreen.git.git import Git
from truegreen.git.tree import Tree

# They sort on both sides of `/`, and otherwise as bytes than as text.
PARTS = ["a", "a.b", "a-", "a0", "a\tb", "a\nb", "\x01", "é", "\U0001f600", "\uffee", os.fsdecode(b"\xff"), "b"]


def test_lookups_agree_with_the_listing(project):
    dice = random.Random(3)
    asked = ["/".join(dice.choices(PARTS, k=dice.randint(1, 3))) for _ in range(300)]
    files = {path for path in asked[:150] if not any(other.startswith(f"{path}/") for other in asked[:150])}
    for path in files:
        (project.root / path).parent.mkdir(parents=True, exist_ok=True)
        (project.root / path).write_bytes(os.fsencode(path))
    tree_id = project.commit().git("rev-parse", "HEAD^{tree}")
    whole, tree = (Tree(Git(project.root), tree_id) for _ in range(2))
    assert whole.blobs.keys() == files
    for path in (*asked, "", "zz", "\ud800"):
        assert tree.find(path) == whole.blobs.get(path), path
        assert tree.has_folder(path) == any(file.startswith(f"{path}/") for file in files), path
    assert list(tree.read_files(files)) == [(path, os.fsencode(path)) for path in files]
    empty = Tree(Git(project.root), project.git("mktree"))
    assert (empty.find("a"), empty.has_folder("a")) == (None, False)


def test_a_revision_with_a_colon(project):
    config = 'gates.a.run = "true"'
    project.configure(config).commit({"inner/truegreen.toml": config}).git("tag", "-am", "Tag", "v1")
    for revision, tree in {":/Change": "HEAD^{tree}", "HEAD:inner": "HEAD:inner", "v1": "HEAD^{tree}"}.items():
        assert project.plan("--rev", revision).json["tree"] == project.git("rev-parse", tree)
    assert project.truegreen("plan", "--rev", "HEAD:truegreen.toml").code == 2
