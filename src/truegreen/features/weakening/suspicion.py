"""Whether a change is worth a closer look. This is all that most commits pay for."""

import re
from collections.abc import Sequence

from truegreen.check.session import Session
from truegreen.config.load import CONFIG, PYPROJECT
from truegreen.model.plan import Action, GateEntry
from truegreen.model.weakening import Weakening

# Our config, and whatever may tell a runner which files are tests.
_SETTINGS = re.compile(
    r"(?:config|workspace|conftest)[^/]*$|\.(?:toml|ini|cfg)$|(?:package|deno)\.jsonc?$"
)


def weakened(session: Session, gates: Sequence[GateEntry]) -> list[Weakening]:
    """`gates` are as planned, or with their results."""
    changes, tests = session.changes, [test for gate in gates for test in gate.tests]
    is_suspect = (
        "D" in changes.values()
        or any(map(_SETTINGS.search, changes))
        or any(
            test.file in changes or (test.skipped and test.action is Action.RUN) for test in tests
        )
    )
    if not (changes and is_suspect and session.before):
        return []
    from truegreen.features.weakening.config import config_losses
    from truegreen.features.weakening.tests import lost_tests

    losses = []
    if not changes.keys().isdisjoint((CONFIG, PYPROJECT)):
        losses = config_losses(
            session.before.tree, session.tree, session.policy, session.config_path
        )
    return [*losses, *lost_tests(session.ledger, session.before, session.tree, gates)]
