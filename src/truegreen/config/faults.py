"""A fault in the config, and the spelling that was probably meant."""

from collections.abc import Iterable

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
