"""Stores once the large parts that the passes of many files have in common."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct, structs

from truegreen.ledger.tables import Table
from truegreen.model.layers import layered, layers_of
from truegreen.model.usage import Usage
from truegreen.state.codec import digest

# A smaller part stays in its pass.
_FEWEST_ENTRIES = 32
_PATH_FIELDS = ("exposed", "read", "probed", "listed", "visited")


class Piece(Struct, frozen=True, array_like=True):
    """One part of a pass. Only the field of its kind is filled."""

    paths: tuple[str, ...] = ()
    modules: dict[str, tuple[int, ...] | None] = {}
    lent: dict[str, int] = {}
    packages: dict[str, str] = {}


class Pieces:
    """Takes parts out of passes, and puts them back. A pass that lacks one is a missing pass."""

    def __init__(self, table: Table[Piece]) -> None:
        self._table = table
        # By digest, those that were read. All passes share these objects.
        self._known: dict[str, Piece] = {}
        # By id, each part that was taken out and not yet saved, with its digest.
        self._taken: dict[int, tuple[str, Piece]] = {}

    def take_out(self, kind: str, part: Any, names: dict[str, str], name: str) -> Any:
        """What stays of a part. If it is large, its digest goes into `names` instead."""
        if part is None or len(part) < _FEWEST_ENTRIES:
            return part
        if id(part) not in self._taken:
            self._taken[id(part)] = (digest(kind, part), Piece(**{kind: part}))
        names[name] = self._taken[id(part)][0]
        return type(part)()

    def take_out_of(self, usage: Usage, names: dict[str, str]) -> Usage:
        """The same for each part of a usage."""
        rest = {}
        for name in _PATH_FIELDS:
            rest[name] = self.take_out("paths", getattr(usage, name), names, name)
        own, base = layers_of(usage.modules)
        rest["modules"] = {**self.take_out("modules", base, names, "modules"), **own}
        return structs.replace(usage, **rest)

    def save(self) -> None:
        """Store all that was taken out."""
        taken = self._taken
        self._taken = {}
        self._table.put({(name,): piece for name, piece in taken.values()})

    def load(self, digests: Iterable[str]) -> None:
        """Read these pieces, with one query."""
        wanted = [(name,) for name in set(digests) if name not in self._known]
        for (name,), piece in self._table.get_many(wanted).items():
            self._known[name] = piece

    def named(self, names: dict[str, str]) -> dict[str, Piece] | None:
        """The loaded pieces of one pass. None if one is lacking."""
        if not all(name in self._known for name in names.values()):
            return None
        return {field: self._known[name] for field, name in names.items()}

    def renew(self) -> None:
        """Note that all that were read have been of use."""
        self._table.renew([(name,) for name in list(self._known)])


def put_back(usage: Usage, pieces: dict[str, Piece]) -> Usage:
    """Undoes `Pieces.take_out_of`."""
    parts: dict[str, Any] = {name: pieces[name].paths for name in _PATH_FIELDS if name in pieces}
    if "modules" in pieces:
        parts["modules"] = layered(usage.modules, pieces["modules"].modules)
    return structs.replace(usage, **parts)
