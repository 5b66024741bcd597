"""The one glob dialect: anchored at the root, dotfiles match, and `!` excludes.

wcmatch translates globs to regular expressions. To import it and translate the usual globs takes
20 ms, so the translations are cached, and only the first run pays for them.
"""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from truegreen.model.paths import contains, parent
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.folders import cache_home
from truegreen.state.formats import code_digest

_MOST_ALTERNATIVES = 10_000
_NAME_IN_ANY_FOLDER = re.compile(r"\*\*/(?!.*\*\*)[^/]+")
_NEVER_MATCHES = "(?!)"


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for paths. Exclusions win whatever their order, and alone they keep all the rest."""
    if not patterns:
        return _matches_nothing
    for_names, for_paths, for_exclusions = _cached_regexes(_grouped(patterns))
    name_matches = re.compile(for_names).match
    path_matches = re.compile(for_paths).match
    is_excluded = re.compile(for_exclusions).match

    def matches(path: str) -> bool:
        if not path:
            return False
        if name_matches(path.rpartition("/")[2]) or path_matches(path):
            return not is_excluded(path)
        return False

    return matches


def matching(patterns: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    """The paths that match, in their order. With no paths, the globs are not even translated."""
    listed = list(paths)
    if not listed:
        return []
    return list(filter(matcher(patterns), listed))


def unmatched(patterns: tuple[str, ...], paths: Collection[str]) -> list[str]:
    """The including patterns that match no path. If the exclusions leave nothing, that is all."""
    including = _including(patterns)
    if not _matches_any(patterns, paths):
        return including or list(patterns)
    return [pattern for pattern in including if not _matches_any((pattern,), paths)]


def may_match_below(patterns: tuple[str, ...], folder: str) -> bool:
    """Whether some path in `folder` could match, whatever that folder holds."""
    if not any(_reaches_into(pattern, folder) for pattern in _including(patterns)):
        return False
    exclusions = [pattern for pattern in patterns if pattern.startswith("!")]
    is_kept = matcher(("**", *exclusions))
    # No glob names a NUL, so these stand for any file in the folder and any file further down.
    return is_kept(f"{folder}/\0") or is_kept(f"{folder}/\0/\0")


def literal(path: str) -> str:
    """The glob that matches only `path`."""
    return re.sub(r"([\\*?\[\]{}!])", r"\\\1", path)


def _matches_nothing(_path: str) -> bool:
    return False


def _matches_any(patterns: tuple[str, ...], paths: Iterable[str]) -> bool:
    return any(map(matcher(patterns), paths))


def _including(patterns: tuple[str, ...]) -> list[str]:
    return [pattern for pattern in patterns if not pattern.startswith("!")]


def _reaches_into(pattern: str, folder: str) -> bool:
    fixed_folder = parent(re.split(r"[*?\[{\\]", pattern)[0])
    if contains(folder, fixed_folder):
        return True
    rest = pattern
    if fixed_folder:
        rest = pattern[len(fixed_folder) + 1 :]
    goes_deeper = pattern.endswith("/") or "/" in rest or "**" in rest
    return goes_deeper and contains(fixed_folder, folder)


def _grouped(patterns: tuple[str, ...]) -> list[list[str]]:
    """The globs for a file's name alone, those for its whole path, and the exclusions.

    Trying `**` on every path for each of many names is what takes the time in a large tree.
    """
    for_names = []
    for_paths = []
    exclusions = []
    for pattern in patterns:
        if pattern.endswith("/"):
            pattern += "**"
        if pattern.startswith("!"):
            exclusions.append(pattern.removeprefix("!"))
        elif _NAME_IN_ANY_FOLDER.fullmatch(pattern):
            for_names.append(pattern.removeprefix("**/"))
        else:
            for_paths.append(pattern)
    if not for_names and not for_paths:
        for_paths.append("**")
    return [for_names, for_paths, exclusions]


def _cached_regexes(groups: list[list[str]]) -> list[str]:
    try:
        return _translations(cache_home()).fetch(ascii(groups), lambda: _translated(groups))
    except OSError:  # Commands that keep no state work even where the cache cannot be made.
        return _translated(groups)


@cache
def _translations(home: Path) -> BlobCache[list[str]]:
    version = code_digest("config/globs.py", libraries=("wcmatch", "bracex"))
    return BlobCache(Cache.in_folder(home), "globs", version, list[str])


def _translated(groups: list[list[str]]) -> list[str]:
    """One regex for each group. They share one bound on what their braces stand for."""
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX
    spare = _MOST_ALTERNATIVES
    regexes = []
    for patterns in groups:
        try:
            alternatives, _ = glob.translate(patterns, limit=len(patterns) + spare, flags=flags)
        except PatternLimitException as error:
            raise _too_wide(patterns) from error
        spare -= len(alternatives) - len(patterns)
        regexes.append("|".join(alternatives) or _NEVER_MATCHES)
    return regexes


def _too_wide(patterns: list[str]) -> Refusal:
    widest = max(patterns, key=lambda pattern: pattern.count("{"))[:200]
    message = f"the braces of {widest!r} stand for more than {_MOST_ALTERNATIVES:,} globs"
    return Refusal(Diagnostic("glob-too-wide", message, "Use `*` or `[0-9]` in their place."))
