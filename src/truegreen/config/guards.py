"""The types of `[guards.NAME]`."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from truegreen.config.rules import Count, Text
from truegreen.config.table import Table, Words

GuardKind = Literal["band", "grounding", "refresh", "spend", "publication"]
Language = Literal["en", "de", "es", "fr", "it", "nl", "pt"]
Status = Annotated[int, Meta(ge=400, le=599)]


class FieldWaiver(Table, frozen=True):
    """Excuses some cases for what becomes of one field, and for nothing else."""

    field: Text
    why: Text


class Guard(Table, frozen=True):
    """One contract. `kind`, `call` and `good` are required, and each kind has keys of its own."""

    kind: GuardKind | None = None
    call: str = ""
    good: Any = None
    refusals: tuple[Text, ...] = ()
    waive: dict[str, Text | FieldWaiver] = {}

    # For a band and a grounding guard.
    baseline: dict[str, Any] = {}
    range: dict[str, Any] = {}
    sources: dict[str, str] = {}

    # For a refresh guard.
    ignore: tuple[Text, ...] = ()

    # For a spend guard.
    calls: Count | None = None
    reply: dict[str, Any] = {}
    saturated: Annotated[tuple[Status, ...], Meta(min_length=1)] = (429, 503, 504)
    quota: Count | None = None
    reserve: Annotated[float, Meta(gt=0, lt=1)] | None = None

    # For a publication guard.
    context: str | dict[str, Any] | list[Any] | None = None
    # msgspec crashes on this union if its parts have bounds.
    links: int | tuple[int, int] = 0
    language: Language = "en"
    judged: bool = True
    approval: Any = True
    rejection: Any = False

    # How its adapter is run.
    command: Words | None = None
    dir: str = "."
    needs: tuple[str, ...] = ()
    set_env: dict[str, str] = {}
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30

    @property
    def file(self) -> str:
        """The file of the adapter that `call` names."""
        return self.call.rpartition("#")[0]

    @property
    def function(self) -> str:
        """The function that `call` names."""
        return self.call.rpartition("#")[2]

    @property
    def link_range(self) -> tuple[int, int]:
        """The fewest and the most links that a publication may have."""
        if isinstance(self.links, int):
            return self.links, self.links
        return self.links


def gate_of_guard(name: str) -> str:
    """The name of the gate that runs a contract. It has a space, so no config's gate has it."""
    return f"guard {name}"
