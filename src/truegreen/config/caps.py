"""Caps on memory, processes and CPUs, and the way that sizes are written."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from truegreen.config.faults import Fault, Key

Pids = Annotated[int, Meta(ge=8, le=1 << 22)]
Cpus = Annotated[float, Meta(ge=0.01, le=4096)]
# No engine takes less.
_SMALLEST = 6 << 20
_MIB = 1 << 20
_GIB = 1 << 30
_UNITS = {None: 1, "k": 1 << 10, "m": _MIB, "g": _GIB, "t": 1 << 40}


class Caps(Struct, frozen=True):
    """Limits on a group of processes. `memory` is in bytes, and covers swap too."""

    memory: int | None = None
    pids: int | None = None
    cpus: float | None = None

    @classmethod
    def of(cls, memory: str | None, pids: int | None = None, cpus: float | None = None) -> "Caps":
        """The caps that these values of the config mean."""
        if not memory:
            return cls(None, pids, cpus)
        return cls(parse_size(memory), pids, cpus)

    @property
    def names(self) -> list[str]:
        """The names of those that are set."""
        return [name for name in self.__struct_fields__ if getattr(self, name) is not None]


def parse_size(text: str) -> int | None:
    """The bytes in a size, as Podman and Docker read it: `2g`, `2GB` and `2GiB` are the same.

    None for what is no size, or one that no engine takes.
    """
    found = re.fullmatch(r"(\d{1,15}(?:\.\d{1,9})?) ?(?:([kmgt])i?)?b?", text.lower(), re.ASCII)
    if found is None:
        return None
    size = int(float(found[1]) * _UNITS[found[2]])
    if not _SMALLEST <= size < 1 << 60:
        return None
    return size


def size_in_words(size: int) -> str:
    """In GiB if it is at least one and a whole number of quarters, and else in MiB."""
    if size >= _GIB and size % (_GIB // 4) == 0:
        return f"{size / _GIB:g}GiB"
    return f"{size / _MIB:g}MiB"


def size_faults(key: Key, text: str | None) -> Iterator[Fault]:
    """Check a size, if one is given."""
    if text is not None and parse_size(text) is None:
        hint = 'Write it as "512MiB" or "8GiB".'
        yield Fault(key, f"{text!r} is not a size of 6MiB or more", hint)
