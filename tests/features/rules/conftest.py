from textwrap import dedent

import pytest

from tests.graph.trees import Repository
from truegreen.config.load import CONFIG, load_policy
from truegreen.features.rules.judge import judge_rules
from truegreen.runners.registry import RUNNERS


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("rules"))


@pytest.fixture(scope="session")
def judge(repository):
    """Judge a config's rules on a real tree of these files. A file that is None is left out."""

    def judge(config, files):
        policy = load_policy(CONFIG, dedent(config).encode(), RUNNERS)
        kept = {path: dedent(text) if type(text) is str else text for path, text in files.items() if text is not None}
        return judge_rules(policy.rules, repository.tree(kept), repository.cache, policy.select.loads, CONFIG)

    return judge
