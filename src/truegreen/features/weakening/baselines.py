"""Finds the rules' baselines that accept more than they did."""

from collections import Counter
from collections.abc import Iterator

from truegreen.config.repeats import repeats
from truegreen.config.schema import Policy
from truegreen.context.bases import Base
from truegreen.features.weakening.edits import edits_to
from truegreen.git.tree import Tree
from truegreen.model.rules import baseline_lines_in
from truegreen.model.texts import text_of
from truegreen.model.weakening import Loss, Weakening
from truegreen.model.words import some


def grown_baselines(base: Base, tree: Tree, policy: Policy) -> Iterator[Weakening]:
    """One that is new comes with a new rule, or with a change to the config that is named."""
    rules = [repeat for rule in policy.rules.values() for repeat in repeats(rule)]
    paths = {rule.baseline for rule in rules if rule.baseline}
    edited = sorted(path for path in paths if base.changes.get(path) == "M")
    for edit in edits_to(edited, base, tree):
        if new := _lines(edit.after) - _lines(edit.before):
            yield Weakening(Loss.EXEMPTED, edit.path, None, f"now accepts {some(new, 1)}")


def _lines(content: bytes | None) -> Counter[str]:
    return Counter(line for _, line in baseline_lines_in(text_of(content or b"")))
