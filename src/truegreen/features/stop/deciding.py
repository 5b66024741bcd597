"""Decides whether an agent must go on. It cannot keep one going for ever.

The agents' own signs of a repeated stop differ, and are not always set. So this keeps a count.
"""

from msgspec import Struct

from truegreen.features.stop.account import Account

MOST_REFUSALS = 3
_ABOUT_WEAKENING = (
    "The check passes, but this change makes it ask less. "
    "Undo that, or tell the user what it is and why it is needed."
)


class Memory(Struct, frozen=True):
    """What one session of an agent has been told."""

    # How often in a row it was made to go on, and for what it was the last time.
    refusals: int = 0
    subject: str | None = None
    weakened: frozenset[str] = frozenset()


class Decision(Struct, frozen=True, kw_only=True):
    """The hook's answer, and what to remember of it."""

    # If there is any, the agent must go on.
    for_agent: list[str] = []
    for_user: list[str] = []
    memory: Memory


def decide(account: Account, memory: Memory) -> Decision:
    """An agent may stop once it has changed nothing, or has tried often enough."""
    weakened = list(account.weakened)
    if not account.faults and memory.weakened.issuperset(weakened):
        return Decision(for_user=weakened, memory=Memory(weakened=memory.weakened))

    has_given_up = bool(account.faults) and account.subject == memory.subject
    if has_given_up or memory.refusals >= MOST_REFUSALS:
        lines = [*account.faults[1:], *weakened]
        if account.faults:
            lines.insert(0, "The agent has stopped, but truegreen has not passed the working tree.")
        return Decision(for_user=lines, memory=Memory(0, account.subject, memory.weakened))

    told = Memory(memory.refusals + 1, account.subject, memory.weakened.union(weakened))
    lead = account.faults or [_ABOUT_WEAKENING]
    return Decision(for_agent=[*lead, *weakened], for_user=weakened, memory=told)
