"""What the name of a script or a task says about it."""

import re

# These scripts are a project's checks even if nothing is seen to run them.
_USUAL_CHECKS = ("lint", "typecheck", "type-check", "check-types", "types:check", "check:types")
_CHECKING = re.compile(
    r"(es|ox|style)?lint(ing)?|typ(es?|ing|echeck)|tsc|mypy|pyright|format|fmt|prettier|style"
    r"|biome|ruff|flake8|isort|black"
)
_GENERAL = re.compile(r"checks?|verify|validate|ci")
_BUILT = re.compile(r"buil[dt]s?|dist|bundles?|pack(age)?|umd")
_TESTING = re.compile(r"tests?|spec|unit|e2e|integration|cypress|playwright")
# For a person who is at work on the code, or for files that are not part of the project.
_ASIDE = re.compile(
    r"watch|debug|dev|ui|open|update|fix|write|only|clean|clear|staged|examples?|report|trace"
)


def is_usual_check(name: str) -> bool:
    """Whether it is `lint`, or a usual name of the type check."""
    return name in _USUAL_CHECKS


def names_linting(name: str) -> bool:
    """Whether it says that it lints, or checks types or format."""
    return name == "check" or _has_part(name, _CHECKING)


def names_check(name: str) -> bool:
    """Whether it says that it checks anything."""
    if _has_part(name, _ASIDE):
        return False
    return any(_has_part(name, kind) for kind in (_CHECKING, _GENERAL, _TESTING))


def names_build(name: str) -> bool:
    """Whether it says that it is about the built package."""
    return _has_part(name, _BUILT)


def is_aside(name: str) -> bool:
    """Whether it says that it is no part of the project's verdict."""
    return _has_part(name, _ASIDE)


def _has_part(name: str, pattern: re.Pattern[str]) -> bool:
    parts = re.findall(r"[A-Z]?[a-z0-9]+", name)
    return any(pattern.fullmatch(part.lower()) for part in parts)
