import json

import pytest

from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.project.detection.layout import Layout
from truegreen.runners.detection.proposals import find_proposals, named


@pytest.fixture
def layout_of(tmp_path):
    """Writes files, of which any that is not text is JSON, and gives the layout of their tree."""

    def run(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        git = Git(tmp_path)
        git.run("init", "--template=")
        git.run("add", "--force", ".")
        return Layout(Tree(git, git.text("write-tree")))

    return run


@pytest.fixture
def detect(layout_of):
    """The gates that run the packages' tests, or else the further ones."""

    def run(files, *, linters=False):
        proposals = named(find_proposals(layout_of(files)).proposals)
        return {name: one.gate for name, one in proposals.items() if one.is_further == linters}

    return run
