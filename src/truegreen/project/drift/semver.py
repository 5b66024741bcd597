"""npm's ranges of versions, as far as it takes to see that one is plainly not met."""

import re

_COMPARATOR = re.compile(r"(\^|~|[<>]=?|=?)v?((?:\d+\.){0,2}\d+)(?:\.[xX*])*(?:-[\w.-]+)?")
_RELEASE = re.compile(r"\d+\.\d+\.\d+")


def excludes(wanted: str, version: str) -> bool:
    """False for a prerelease, and for whatever is no range, such as a tag or a URL."""
    if not _RELEASE.fullmatch(version):
        return False
    installed = _numbers(version)
    for alternative in wanted.split("||"):
        spelled_out = re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", alternative)
        comparators = [
            _COMPARATOR.fullmatch(word)
            for word in re.sub(r"([<>=~^]) +", r"\1", spelled_out).split()
        ]
        if all(
            found is None or _holds(found[1], _numbers(found[2]), installed)
            for found in comparators
        ):
            return False
    return True


def _holds(operator: str, bound: list[int], installed: list[int]) -> bool:
    """A bound that lacks some numbers says nothing about those."""
    compared = installed[: len(bound)]
    if operator in ("^", "~"):
        first_nonzero = next(
            (place for place, number in enumerate(bound) if number), len(bound) - 1
        )
        fixed = first_nonzero + 1 if operator == "^" else 2
        return compared >= bound and compared[:fixed] == bound[:fixed]
    outcomes = {
        "<": compared < bound,
        "<=": compared <= bound,
        ">": compared > bound,
        ">=": compared >= bound,
    }
    return outcomes.get(operator, compared == bound)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
