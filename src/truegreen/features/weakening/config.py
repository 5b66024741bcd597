"""Compares two configs, key by key."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import structs

from truegreen.check.bases import Base
from truegreen.check.policy import policy_in
from truegreen.check.session import Session
from truegreen.config.load import CONFIG, PYPROJECT
from truegreen.config.schema import Policy
from truegreen.config.table import Table
from truegreen.features.weakening.judges import Edit, changed
from truegreen.features.weakening.keys import JUDGES
from truegreen.model.verdict import Refusal
from truegreen.model.weakening import Loss, Weakening


def config_losses(session: Session, base: Base) -> list[Weakening]:
    if base.changes.keys().isdisjoint((CONFIG, PYPROJECT)):
        return []
    try:
        earlier = policy_in(base.tree)
    except Refusal:
        path = session.config_path or CONFIG
        return [
            Weakening(
                Loss.CHANGED, path, None, "cannot be compared with the base's, which is not valid"
            )
        ]
    if earlier is None:
        return []
    return list(
        losses(
            earlier[0], session.policy, session.config_path or earlier[1], list(session.tree.blobs)
        )
    )


def losses(old: Policy, new: Policy, path: str, files: Sequence[str]) -> Iterator[Weakening]:
    """`files` are those of the new tree, by which globs are compared."""
    for key, pattern, before, after in _edits(old, new, (), ""):
        if after is None and isinstance(before, Table) and pattern not in JUDGES:
            yield Weakening(Loss.REMOVED, path, key, "is removed")
        else:
            for kind, message in JUDGES.get(pattern, changed)(Edit(before, after, old, new, files)):
                yield Weakening(kind, path, key, message)


def _edits(
    before: Any, after: Any, key: tuple[str, ...], pattern: str
) -> Iterator[tuple[str, str, Any, Any]]:
    """Each key whose value differs, with its pattern in `JUDGES`. A new table asks more, and is left out."""
    if before == after or (before is None and isinstance(after, Table) and pattern not in JUDGES):
        return
    if isinstance(before, Table) and after is not None and pattern not in JUDGES:
        for field in structs.fields(before):
            name, values = (
                field.encode_name,
                (getattr(before, field.name), getattr(after, field.name)),
            )
            yield from _edits(*values, (*key, name), f"{pattern}.{name}".lstrip("."))
    elif isinstance(before, dict) and pattern not in JUDGES:
        newcomers = [table for name, table in after.items() if name not in before]
        for name, table in before.items():
            if name not in after and table in newcomers:
                newcomers.remove(table)  # It was only renamed.
            else:
                yield from _edits(table, after.get(name), (*key, name), f"{pattern}.*")
    else:
        yield ".".join(key), pattern, before, after
