"""A few projects of each runner. `python -m tests.differential` tries as many as you like."""

import pytest

from tests.differential.history import Recipe
from tests.differential.report import play
from tests.differential.runners import RUNNERS

RECIPES = [
    Recipe("node", "node26", seed=1, edits=5),
    Recipe("node", "node20", seed=4, edits=3),
    Recipe("pytest", "python3.13", seed=1, edits=5),
    Recipe("unittest", "python3.13", seed=1, edits=3),
    Recipe("pytest", "python3.15", seed=5, edits=3),
    Recipe("vitest", "node26", seed=7, edits=3),
    Recipe("jest", "node24-newest", seed=7, edits=3),
    Recipe("ts-jest", "node24", seed=8, edits=2),
    Recipe("mocha", "node24", seed=6, edits=4),
    Recipe("deno", "deno2", seed=1, edits=3),
    Recipe("each", "node24", seed=7, edits=3),
    Recipe("command", "node24", seed=3, edits=3),
    Recipe("tools", "sh", seed=5, edits=4),
]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: f"{recipe.runner}-{recipe.runtime}")
def test_check_agrees_with_the_command_on_a_fresh_clone(recipe, tmp_path):
    outcome = play(recipe, tmp_path)
    assert not outcome.findings, "\n\n".join(outcome.findings)
    assert outcome.counts["edits"] == recipe.edits
    assert outcome.counts["broke"] > 0
    # A command is one unit, which nearly every edit reaches.
    assert outcome.counts["left out"] > 0 or recipe.runner == "command"


def test_every_runner_has_a_project():
    assert {recipe.runner for recipe in RECIPES} == RUNNERS.keys()
