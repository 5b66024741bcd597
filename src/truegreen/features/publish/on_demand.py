"""What only a check that reads or writes the shared ledger needs. Most commit hooks do neither."""

from typing import TYPE_CHECKING

from truegreen.config.ledger import SharedLedger
from truegreen.context.tree import TreeContext

if TYPE_CHECKING:
    from truegreen.features.publish.gathering import Gatherer
    from truegreen.features.publish.reader import Reader


def new_reader(context: TreeContext, config: SharedLedger) -> "Reader":
    """Load the stores and the format of packs, to read."""
    from truegreen.features.publish.reader import Reader

    return Reader(context, config)


def new_gatherer(context: TreeContext, config: SharedLedger) -> "Gatherer":
    """Load them to write."""
    from truegreen.features.publish.gathering import Gatherer

    return Gatherer(context, config)
