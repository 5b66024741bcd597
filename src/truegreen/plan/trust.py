"""The one rule that says what a check may store.

Whatever is stored lets a later check leave something out. So a claim is stored only if this machine
has seen all that it rests on. What was left out on someone's word proves nothing.
"""

from collections.abc import Iterable
from enum import IntEnum

from truegreen.model.gate import Basis


class Storable(IntEnum):
    """How much may be stored. Each level includes those below it."""

    NOTHING = 0
    # The pass of each file that ran here.
    FILE_PASSES = 1
    # The list of the files that are known to pass on this tree, which spares the next search.
    SUMMARY = 2
    # That the gate, or the check, passed as a whole. The tree then serves as a base.
    WHOLE_PASS = 3


_MOST = {
    Basis.OBSERVED: Storable.WHOLE_PASS,
    # These leave files unproved, but say nothing wrong about the others.
    Basis.NAMED_BASE: Storable.SUMMARY,
    Basis.LATER_STAGE: Storable.SUMMARY,
    # Under these, a file may pass here only on a condition that another machine sees to.
    Basis.SAVED_PLAN: Storable.FILE_PASSES,
    Basis.OTHER_SHARD: Storable.FILE_PASSES,
    # A file may pass only because the files that would disturb it did not run.
    Basis.FILTER: Storable.NOTHING,
}


def may_store(bases: Iterable[Basis]) -> Storable:
    """What may be stored of a pass whose decisions rest on these. The weakest one decides."""
    return min((_MOST[basis] for basis in bases), default=Storable.WHOLE_PASS)
