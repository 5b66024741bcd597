"""Caps on memory, processes and CPUs, and the way that sizes are written."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from truegreen.config.faults import Fault

Pids = Annotated[int, Meta(ge=8, le=1 << 22)]
Cpus = Annotated[float, Meta(ge=0.01, le=4096)]
# No engine takes less.
_SMALLEST = 6 << 20


class Caps(Struct, frozen=True):
    """`memory` is in bytes, and covers swap too."""

    memory: int | None = None
    pids: int | None = None
    cpus: float | None = None

    @classmethod
    def of(cls, memory: str | None, pids: int | None = None, cpus: float | None = None) -> "Caps":
        return cls(parse_size(memory) if memory else None, pids, cpus)

    @property
    def names(self) -> list[str]:
        """Those that are set."""
        return [name for name in self.__struct_fields__ if getattr(self, name) is not None]


def parse_size(text: str) -> int | None:
    """As Podman and Docker read it: `2g`, `2GB` and `2GiB` are the same."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d{1,9})?) ?(?:([kmgt])i?)?b?", text.lower(), re.ASCII)
    size = int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else 0
    return size if _SMALLEST <= size < 1 << 60 else None


def size_in_words(size: int) -> str:
    return (
        f"{size / (1 << 30):g}GiB"
        if size % (1 << 28) == 0 and size >> 30
        else f"{size / (1 << 20):g}MiB"
    )


def size_faults(key: tuple[str, ...], table: object, *fields: str) -> Iterator[Fault]:
    for field in fields:
        if (text := getattr(table, field)) is not None and parse_size(text) is None:
            yield Fault(
                (*key, field),
                f"{text!r} is not a size of 6MiB or more",
                'Write it as "512MiB" or "8GiB".',
            )
