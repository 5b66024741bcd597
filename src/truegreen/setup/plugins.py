"""What `setup` needs of features, which it may not import. The commands hand these in."""

from collections.abc import Callable, Mapping

from truegreen.config.gates import Gate
from truegreen.config.guards import Guard
from truegreen.context.tree import TreeContext
from truegreen.model.verdict import Diagnostic

# Gives the gates that would run a config's guards, by their names.
GuardGates = Callable[[Mapping[str, Guard]], Mapping[str, Gate]]
# Tries to read the shared ledger, and gives what went wrong. None if it is turned off.
LedgerProblems = Callable[[TreeContext], list[Diagnostic] | None]
