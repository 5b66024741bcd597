"""The one glob dialect: anchored at the root, dotfiles match, and `!` excludes."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import Protocol

from truegreen import __version__
from truegreen.model.paths import contains, parent
from truegreen.model.verdict import Diagnostic, Refusal

_MOST_ALTERNATIVES = 10_000
_IN_ANY_FOLDER = re.compile(r"\*\*/(?!.*\*\*)[^/]+")


class _Memory(Protocol):
    def remember(
        self, key: str, kind: type[list[str]], compute: Callable[[], list[str]]
    ) -> list[str]: ...


_memory: _Memory | None = None


def keep_translations_in(memory: _Memory) -> None:
    """To import wcmatch and translate the usual globs takes 20 ms, which only the first run then pays."""
    global _memory
    _memory = memory


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a test for paths. Exclusions win whatever their order, and alone they keep all the rest."""
    if not patterns:
        return lambda _path: False
    whole = [f"{pattern}**" if pattern.endswith("/") else pattern for pattern in patterns]
    excluding = [pattern for pattern in whole if pattern.startswith("!")]
    # Trying `**` on every path for each of many names is what takes the time in a large tree.
    names = [pattern[3:] for pattern in whole if _IN_ANY_FOLDER.fullmatch(pattern)]
    others = [
        pattern
        for pattern in whole
        if pattern not in excluding and not _IN_ANY_FOLDER.fullmatch(pattern)
    ]
    groups = [names, others if names or others else ["**"], [pattern[1:] for pattern in excluding]]
    key = f"globs {__version__} {groups!a}"
    regexes = (
        _memory.remember(key, list[str], lambda: list(_regexes(groups)))
        if _memory
        else _regexes(groups)
    )
    is_name, is_other, is_excluded = (re.compile(regex).match for regex in regexes)
    return lambda path: bool(
        path and (is_name(path.rpartition("/")[2]) or is_other(path)) and not is_excluded(path)
    )


def _regexes(groups: list[list[str]]) -> Iterator[str]:
    """One regex for each group. They share one bound on what their braces stand for."""
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    flags, spare = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX, _MOST_ALTERNATIVES
    for patterns in groups:
        try:
            regexes, _ = glob.translate(patterns, limit=len(patterns) + spare, flags=flags)
        except PatternLimitException as error:
            widest = max(patterns, key=lambda pattern: pattern.count("{"))[:200]
            message = f"the braces of {widest!r} stand for more than {_MOST_ALTERNATIVES:,} globs"
            raise Refusal(
                Diagnostic("glob-too-wide", message, "Use `*` or `[0-9]` in their place.")
            ) from error
        spare -= len(regexes) - len(patterns)
        yield "|".join(regexes) or "(?!)"


def matching(patterns: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    listed = list(paths)
    return list(filter(matcher(patterns), listed)) if listed else []


def unmatched(patterns: tuple[str, ...], paths: Collection[str]) -> list[str]:
    """The including patterns that match no path. If the exclusions leave nothing, that is all of them."""
    including = [pattern for pattern in patterns if not pattern.startswith("!")]
    if patterns and not any(map(matcher(patterns), paths)):
        return including or list(patterns)
    return [pattern for pattern in including if not any(map(matcher((pattern,)), paths))]


def may_match_below(patterns: tuple[str, ...], folder: str) -> bool:
    """Whether some path in `folder` could match, whatever that holds."""
    for pattern in (pattern for pattern in patterns if not pattern.startswith("!")):
        fixed = parent(re.split(r"[*?\[{\\]", pattern)[0])
        is_deep = pattern.endswith("/") or re.search(r"/|\*\*", pattern[len(fixed) + bool(fixed) :])
        if contains(folder, fixed) or (is_deep and contains(fixed, folder)):
            is_kept = matcher(("**", *(other for other in patterns if other.startswith("!"))))
            return is_kept(f"{folder}/\0") or is_kept(f"{folder}/\0/\0")
    return False


def literal(path: str) -> str:
    """The glob that matches only `path`."""
    return re.sub(r"([\\*?\[\]{}!])", r"\\\1", path)
