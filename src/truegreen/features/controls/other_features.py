"""What declared controls ask of other features. The registry of features supplies it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from truegreen.check.stage import Stage
from truegreen.config.gates import Gate
from truegreen.git.tree import Tree
from truegreen.model.rules import RuleEntry
from truegreen.model.suite import TestFile


class SharedPasses(Protocol):
    """The shared ledger, for passes that are kept under keys which are no gate's."""

    def supply_under(self, keys: Collection[str]) -> None:
        """Copy into the local ledger what other machines have published under these keys."""

    def offer(self, name: str, key: str, inputs: str, tests: Collection[TestFile]) -> None:
        """Have what the local ledger holds under a key published, if this check publishes."""


class OtherFeatures(Struct, frozen=True, kw_only=True):
    """The services of rules, guards and the shared ledger."""

    # Judges the rule of a name on a tree.
    judge_rule: Callable[[Tree, str], RuleEntry]
    # The gates that run the guards' contracts.
    guard_gates: Mapping[str, Gate] = {}
    shared: SharedPasses | None = None
    # The stages that have a part in planning a gate of the unedited tree.
    stages: Sequence[Stage] = ()
