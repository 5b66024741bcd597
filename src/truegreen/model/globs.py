"""The one glob dialect: anchored at the root, dotfiles match, and `!` excludes."""

from collections.abc import Callable, Iterable
from functools import cache


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a test for paths. Exclusions win whatever their order, and alone they keep all the rest."""
    if not patterns:
        return lambda _path: False
    from wcmatch import glob  # Costly to import, and a gate on the whole tree needs no glob.

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE | glob.NEGATEALL
    return glob.compile(patterns, flags=flags | glob.FORCEUNIX).match


def matching(patterns: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    return list(filter(matcher(patterns), paths))
