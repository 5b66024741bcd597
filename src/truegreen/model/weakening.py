"""A way in which a change makes the check ask less."""

from enum import StrEnum

from msgspec import Struct


class Loss(StrEnum):
    """The kinds of weakening."""

    REMOVED = "removed"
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

    `path` is the config, with the dotted `key` in it, or else a test file.
    """

    kind: Loss
    path: str
    key: str | None
    message: str

    def __str__(self) -> str:
        return f"{self.key or self.path} {self.message}"
