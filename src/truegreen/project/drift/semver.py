"""npm's ranges of versions, as far as it takes to see that one is plainly not met."""

import re

_COMPARATOR = re.compile(r"(\^|~|[<>]=?|=?)v?((?:\d+\.){0,2}\d+)(?:\.[xX*])*(?:-[\w.-]+)?")
_RELEASE = re.compile(r"\d+\.\d+\.\d+")


def excludes(wanted: str, version: str) -> bool:
    """False for a prerelease, and for whatever is no range, such as a tag or a URL."""
    if not _RELEASE.fullmatch(version):
        return False
    installed = _numbers(version)
    return not any(_allows(alternative, installed) for alternative in wanted.split("||"))


def _allows(alternative: str, installed: list[int]) -> bool:
    without_hyphens = re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", alternative)
    without_gaps = re.sub(r"([<>=~^]) +", r"\1", without_hyphens)
    for word in without_gaps.split():
        comparator = _COMPARATOR.fullmatch(word)
        if comparator and not _holds(comparator[1], _numbers(comparator[2]), installed):
            return False
    return True


def _holds(operator: str, bound: list[int], installed: list[int]) -> bool:
    """A bound that lacks some numbers says nothing about those."""
    version = installed[: len(bound)]
    match operator:
        case "<":
            return version < bound
        case "<=":
            return version <= bound
        case ">":
            return version > bound
        case ">=":
            return version >= bound
        case "~":
            return version >= bound and version[:2] == bound[:2]
        case "^":
            fixed = _fixed_by_caret(bound)
            return version >= bound and version[:fixed] == bound[:fixed]
    return version == bound


def _fixed_by_caret(bound: list[int]) -> int:
    """How many numbers may not change: all up to the first that is not zero."""
    for count, number in enumerate(bound, 1):
        if number:
            return count
    return len(bound)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
