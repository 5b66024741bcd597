"""A way in which a change makes the check ask less."""

from enum import StrEnum

from msgspec import Struct

# The file in which a person allows a weakening that would block.
ALLOWANCES = "truegreen.allowed"


class Loss(StrEnum):
    """The kinds of weakening."""

    REMOVED = "removed"
    EMPTIED = "emptied"
    LATER = "later"
    NARROWED = "narrowed"
    SKIPPED = "skipped"
    EXEMPTED = "exempted"
    LOWERED = "lowered"
    OPENED = "opened"
    OFF = "off"
    CHANGED = "changed"


class Weakening(Struct, frozen=True):
    """One way in which a change makes the check ask less.

    `path` is the config, with the dotted `key` in it, or else any other file.
    """

    kind: Loss
    path: str
    key: str | None
    message: str
    line: int | None = None
    # It fails the check, since nobody has allowed it.
    blocks: bool = False

    @property
    def subject(self) -> str:
        """What the message is about."""
        return self.key or self.path

    def __str__(self) -> str:
        if self.line:
            return f"{self.subject}:{self.line} {self.message}"
        return f"{self.subject} {self.message}"
