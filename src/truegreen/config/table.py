"""What the config's types are made of."""

from typing import Annotated

from msgspec import Meta, Struct

Words = Annotated[tuple[str, ...], Meta(min_length=1)]
Seconds = Annotated[float, Meta(gt=0, le=7 * 24 * 3600)]


class Table(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A TOML table in which an unknown key is an error."""
