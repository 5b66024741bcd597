"""Remembers what was opened while a gate's `caches` were filled, for as long as those last."""

from truegreen.git.slot import Slot
from truegreen.model.trace import Trace
from truegreen.state.codec import dumps, loads
from truegreen.state.files import remove, write_atomically

_NAME = "cached-opens.json"


def take_cached_opens(slot: Slot) -> Trace | None:
    """What went into the caches, if known. It is unknown from now until it is kept again."""
    file = slot.folder / _NAME
    try:
        return loads(file.read_bytes(), Trace)
    except (OSError, ValueError):
        return None
    finally:
        remove(file)


def keep_cached_opens(slot: Slot, trace: Trace | None) -> None:
    """Note all that may have gone into the caches by now."""
    if trace:
        write_atomically(slot.folder / _NAME, dumps(trace))
