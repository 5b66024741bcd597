"""The types of `[workspace]`, and what its tables need to know of a package."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Protocol

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.config.table import Table, Words

# Before a table's name in `needs`, it means that table's gates in the package's dependencies.
UPSTREAM = "^"
EVERY_PACKAGE = "**"
# In place of a package in a gate's name, it means each that can be imported.
ANY_IMPORTED = "*"
_CHECK_IN_NAME = r"test|lint|check|types|tsc|verify|validate|^ci$"


class PackageTable(GateTable, frozen=True):
    """A gate for each package that it applies to. Its paths start at the package's folder."""

    # A glob for the folders of those packages.
    dir: str = EVERY_PACKAGE
    skip: tuple[str, ...] = ()
    # The package must have this script, and a file that these globs match.
    script: str | None = None
    having: Words | None = None
    # It takes the place of that table, in the packages whose script runs exactly `where`.
    replaces: str | None = None
    where: str | None = None


class Workspace(Table, frozen=True):
    """`[workspace]`. Which packages there are is for the package manager's own files to say."""

    roots: Words = (".",)
    skip: tuple[str, ...] = ()
    gates: dict[str, PackageTable] = {}


class PackageGates(Struct, frozen=True):
    """The names of the gates that a `[workspace]` stands for in one tree."""

    # The gates that each table's name stands for: its own, and those that take its place. The
    # same for `TABLE:*`, and for `TABLE:PACKAGE` where the table is replaced.
    groups: dict[str, tuple[str, ...]] = {}
    # The table that each gate comes from.
    origins: dict[str, str] = {}
    # The packages that have checks and no gate, although no `skip` names them.
    unchecked: tuple[str, ...] = ()

    def spelled_out(self, names: Iterable[str]) -> tuple[str, ...]:
        """The names, with its gates in place of each table's."""
        gates = [gate for name in names for gate in self.groups.get(name, (name,))]
        return tuple(dict.fromkeys(gates))


class Member(Struct, frozen=True, kw_only=True):
    """One package of a workspace."""

    folder: str
    name: str
    # What each script runs, with its hooks and its calls to other scripts written out.
    scripts: dict[str, str] = {}
    # The folders of the members that it depends on in any way, and of those that it ships with.
    uses: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    # Its manifest says what an import of it finds.
    has_entry: bool = False

    @property
    def has_checks(self) -> bool:
        """Whether any of its scripts is named like a check."""
        return any(map(is_named_like_a_check, self.scripts))


def is_named_like_a_check(script: str) -> bool:
    """Whether the name of a script says that it tests, lints or checks types."""
    return bool(re.search(_CHECK_IN_NAME, script))


class Packages(Protocol):
    """Answers for the tree that a config lies in."""

    def members(self, roots: Collection[str]) -> Sequence[Member]:
        """The packages of the workspaces that have their roots in these folders."""

    def files_in(self, folder: str) -> Iterator[str]:
        """The paths of a package's files, from its folder."""
