"""A fault in the config, and the checks that all of its tables share."""

import re
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

# The names that lead to a value, such as ("gates", "lint", "run").
Key = tuple[str, ...]

_NO_PATH_PARTS = frozenset({"", ".", "..", ".git"})


class Fault(Struct, frozen=True):
    """What is wrong with the value of one key, and how to mend it."""

    key: Key
    cause: str
    hint: str | None = None


def nearest(word: str, known: Iterable[str]) -> str:
    """A hint with the known word that was probably meant, or else with all of them."""
    from difflib import get_close_matches

    choices = list(known)
    if not choices:
        return "There is none to choose from."
    if close := get_close_matches(word.lower(), choices, n=1, cutoff=0.5):
        return f"Did you mean `{close[0]}`?"
    return f"Choose from: {', '.join(choices)}."


def name_faults(table: str, name: str) -> Iterator[Fault]:
    """Check the name that the user has given to a gate, a rule, a guard or a control."""
    if not re.fullmatch(r"\w[\w.:-]{0,79}", name):
        cause = f"this cannot name a {table.removesuffix('s')}"
        yield Fault((table, name), cause, "Use up to 80 letters, digits and `_ . : -`.")


def path_faults(key: Key, paths: Iterable[str]) -> Iterator[Fault]:
    """Check that each path or glob starts at the root of the tree, and stays inside it."""
    hint = (
        "Start at the repository's root and stay inside it, as in `src/**`: no `/`, `./` or `../`."
    )
    for path in paths:
        parts = path.removeprefix("!").removesuffix("/").split("/")
        if "\0" in path or not _NO_PATH_PARTS.isdisjoint(parts):
            yield Fault(key, f"{path!r} is not a path in the tree", hint)


def unknown_gate_faults(key: Key, names: Iterable[str], gates: Collection[str]) -> Iterator[Fault]:
    """Check that each name is that of a gate."""
    for name in names:
        if name not in gates:
            yield Fault(key, f"there is no gate {name!r}", nearest(name, gates))
