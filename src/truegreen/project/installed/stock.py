"""An installation, package by package."""

from collections.abc import Iterable

from msgspec import Struct

from truegreen.state.codec import digest

# A pass holds a mark for each of some hundreds of names.
_MARK_LENGTH = 12


class Package(Struct, frozen=True):
    """Something that is installed: a copy of a package, a link to one, or a set of plugins."""

    # All by which it can be asked for, as `model.packages` spells them.
    names: Iterable[str]
    # Changes whenever it is replaced or moved, and is the same on every machine.
    identity: object
    # The names of what it always brings with it.
    requires: Iterable[str] = ()
    # It can act on a test that was not seen to use it.
    is_for_all: bool = False


class Stock(Struct, frozen=True):
    """What is installed under each name."""

    marks: dict[str, str]
    requires: dict[str, list[str]]
    for_all: list[str]

    def needed_for(self, used: Iterable[str]) -> dict[str, str]:
        """The marks of these packages, of those that count for all, and of all that they require.

        Native code may use a dependency unseen. A name under which nothing is installed has an
        empty mark. The nearest come first.
        """
        names = list(dict.fromkeys([*used, *self.for_all]))
        known = set(names)
        for name in names:  # It grows as it is read.
            new = [other for other in self.requires.get(name, ()) if other not in known]
            names.extend(new)
            known.update(new)
        return {name: self.marks.get(name, "") for name in names}

    def first_changed(self, needed: dict[str, str]) -> str | None:
        """A name that tells this installation from the one that gave `needed`, if there is any."""
        for name, mark in needed.items():
            if self.marks.get(name, "") != mark:
                return name
        return next((name for name in self.for_all if name not in needed), None)


def stock_of(packages: Iterable[Package]) -> Stock:
    """Sum up the packages under each name."""
    identities: dict[str, set[str]] = {}
    requires: dict[str, set[str]] = {}
    for_all: set[str] = set()
    for package in packages:
        identity = digest(package.identity)
        for name in package.names:
            identities.setdefault(name, set()).add(identity)
            requires.setdefault(name, set()).update(package.requires)
        if package.is_for_all:
            for_all.update(package.names)
    return Stock(
        marks={name: digest(sorted(found))[:_MARK_LENGTH] for name, found in identities.items()},
        requires={name: sorted(found) for name, found in requires.items() if found},
        for_all=sorted(for_all),
    )
