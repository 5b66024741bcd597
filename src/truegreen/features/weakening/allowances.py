"""The file in which a person allows a change to weaken the check, and which is part of it."""

from collections.abc import Iterable

from truegreen.git.tree import Tree
from truegreen.model.texts import text_of
from truegreen.model.weakening import ALLOWANCES, Weakening


def not_allowed(losses: Iterable[Weakening], base: Tree, tree: Tree) -> list[Weakening]:
    """Those that no line names, with a reason, which the file has gained since the base."""
    earlier = _lines(base)
    new = [line for line in _lines(tree) if line not in earlier]
    return [loss for loss in losses if not any(_allows(line, loss) for line in new)]


def _allows(line: str, loss: Weakening) -> bool:
    start = f"{loss.subject}:"
    reason = line.removeprefix(start).strip()
    return line.startswith(start) and reason not in ("", "REASON")


def _lines(tree: Tree) -> list[str]:
    if not tree.find(ALLOWANCES):
        return []
    return [line.strip() for line in text_of(tree.read(ALLOWANCES)).splitlines()]
