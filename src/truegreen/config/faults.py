"""A fault in the config, and the spelling that was probably meant."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct


class Fault(Struct, frozen=True):
    key: tuple[str, ...]
    cause: str
    hint: str | None = None


def nearest(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    choices = list(known)
    if close := get_close_matches(word.lower(), choices, n=1, cutoff=0.5):
        return f"Did you mean `{close[0]}`?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is none to choose from."


def name_faults(table: str, name: str) -> Iterator[Fault]:
    if not re.fullmatch(r"\w[\w.:-]{0,79}", name):
        yield Fault(
            (table, name),
            f"this cannot name a {table[:-1]}",
            "Use up to 80 letters, digits and `_ . : -`.",
        )


def path_faults(key: tuple[str, ...], paths: Iterable[str]) -> Iterator[Fault]:
    for path in paths:
        parts = path.removeprefix("!").removesuffix("/").split("/")
        if "\0" in path or {"", ".", "..", ".git"} & set(parts):
            hint = "Start at the repository's root and stay inside it, as in `src/**`: no `/`, `./` or `../`."
            yield Fault(key, f"{path!r} is not a path in the tree", hint)
