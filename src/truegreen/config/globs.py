"""The one glob dialect: anchored at the root, dotfiles match, and `!` excludes.

wcmatch translates globs to regular expressions. To import it and translate the usual globs takes
20 ms, so the translations are cached, and only the first run pays for them.
"""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from msgspec import Struct

from truegreen.model.paths import contains, parent
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.folders import cache_home
from truegreen.state.formats import code_digest

_MOST_ALTERNATIVES = 10_000
_NAME_IN_ANY_FOLDER = re.compile(r"\*\*/(?!.*\*\*)[^/]+")
_NEVER_MATCHES = "(?!)"
# What wcmatch makes of a name of letters, digits, dots and dashes. Any other form stays a regex.
_PLAIN_NAME = r"\^\(\?s:((?:\w|\\[.-])+)\[/\]\*\?\)\\Z"


class _Translation(Struct, frozen=True):
    """A list of globs, as regular expressions."""

    # Most of the usual globs are plain names. A set of those is far quicker to make than a regex.
    exact_names: list[str]
    names: str
    paths: str
    exclusions: str


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for paths. Exclusions win whatever their order, and alone they keep all the rest."""
    if not patterns:
        return _matches_nothing
    translation = _cached_translation(_grouped(patterns))
    exact_names = frozenset(translation.exact_names)
    name_matches = re.compile(translation.names).match
    path_matches = re.compile(translation.paths).match
    is_excluded = re.compile(translation.exclusions).match

    def matches(path: str) -> bool:
        if not path:
            return False
        name = path.rpartition("/")[2]
        if name in exact_names or name_matches(name) or path_matches(path):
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


def _cached_translation(groups: list[list[str]]) -> _Translation:
    try:
        return _translations(cache_home()).fetch(ascii(groups), lambda: _translated(groups))
    except OSError:  # Commands that keep no state work even where the cache cannot be made.
        return _translated(groups)


@cache
def _translations(home: Path) -> BlobCache[_Translation]:
    version = code_digest("config/globs.py", libraries=("wcmatch", "bracex"))
    return BlobCache(Cache.in_folder(home), "globs", version, _Translation)


def _translated(groups: list[list[str]]) -> _Translation:
    """The groups share one bound on what their braces stand for."""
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
        regexes.append(alternatives)
    for_names, for_paths, for_exclusions = regexes
    exact_names = []
    other_names = []
    for regex in for_names:
        if name := _only_match(regex):
            exact_names.append(name)
        else:
            other_names.append(regex)
    return _Translation(
        exact_names, _any_of(other_names), _any_of(for_paths), _any_of(for_exclusions)
    )


def _only_match(regex: str) -> str | None:
    """The one name that a translated glob matches, if it plainly has no wildcard."""
    plain = re.fullmatch(_PLAIN_NAME, regex)
    if plain is None:
        return None
    return plain[1].replace("\\", "")


def _any_of(regexes: list[str]) -> str:
    return "|".join(regexes) or _NEVER_MATCHES


def _too_wide(patterns: list[str]) -> Refusal:
    widest = max(patterns, key=lambda pattern: pattern.count("{"))[:200]
    message = f"the braces of {widest!r} stand for more than {_MOST_ALTERNATIVES:,} globs"
    return Refusal(Diagnostic("glob-too-wide", message, "Use `*` or `[0-9]` in their place."))
