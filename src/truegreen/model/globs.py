"""The one glob dialect: anchored at the root, dotfiles match, and `!` excludes."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache

from truegreen.model.verdict import Diagnostic, Refusal

_MOST_ALTERNATIVES = 10_000


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a test for paths. Exclusions win whatever their order, and alone they keep all the rest."""
    if not patterns:
        return lambda _path: False
    from wcmatch import glob  # Costly to import, and a gate on the whole tree needs no glob.
    from wcmatch._wcparse import PatternLimitException

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE | glob.NEGATEALL
    whole = [f"{pattern}**" if pattern.endswith("/") else pattern for pattern in patterns]
    try:
        return glob.compile(whole, limit=len(whole) + _MOST_ALTERNATIVES, flags=flags | glob.FORCEUNIX).match
    except PatternLimitException as error:
        widest = max(patterns, key=lambda pattern: pattern.count("{"))[:200]
        message = f"the braces of {widest!r} stand for more than {_MOST_ALTERNATIVES:,} globs"
        raise Refusal(Diagnostic("glob-too-wide", message, "Use `*` or `[0-9]` in their place.")) from error


def matching(patterns: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    return list(filter(matcher(patterns), paths))


def unmatched(patterns: tuple[str, ...], paths: Collection[str]) -> list[str]:
    """The including patterns that match no path. If the exclusions leave nothing, that is all of them."""
    including = [pattern for pattern in patterns if not pattern.startswith("!")]
    if patterns and not any(map(matcher(patterns), paths)):
        return including or list(patterns)
    return [pattern for pattern in including if not any(map(matcher((pattern,)), paths))]


def literal(path: str) -> str:
    """The glob that matches only `path`."""
    return re.sub(r"([\\*?\[\]{}!])", r"\\\1", path)
