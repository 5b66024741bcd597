"""The one glob dialect: anchored at the root, dotfiles match, and `!` excludes."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a test for paths. Exclusions win whatever their order, and alone they keep all the rest."""
    if not patterns:
        return lambda _path: False
    from wcmatch import glob  # Costly to import, and a gate on the whole tree needs no glob.

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE | glob.NEGATEALL
    whole = [f"{pattern}**" if pattern.endswith("/") else pattern for pattern in patterns]
    return glob.compile(whole, limit=0, flags=flags | glob.FORCEUNIX).match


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
