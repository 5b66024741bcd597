"""Says of each setting of a tool whether it asks for something or excuses something.

Tools share their words, so a setting is known by its key, whichever tool it is for.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

_STRICT = re.compile(
    r"""(?x) strict\w* | alwaysStrict | no(?:Implicit|Unused|Unchecked|Fallthrough)\w+
    | exactOptionalPropertyTypes | useUnknownInCatchVariables | checkJs | recommended
    | disallow_\w+ | warn_\w+ | check_untyped_defs | xfail_strict | diagnostics
    | forbid_?[oO]nly | check_?[lL]eaks | check_coverage"""
)
_LAX = re.compile(
    r"""(?x) noCheck | allowUnreachableCode | passWithNoTests | allowOnly | warnOnly
    | dangerouslyIgnoreUnhandledErrors | ignore_errors | ignore_missing_imports | allow_untyped_\w+
    """
)
_EXCUSES = re.compile(
    r"""(?x) (?:extend_)? (?:exclude|ignore|per_file_ignores) | ignores | ignorePatterns | omit
    | \w+PathIgnorePatterns | testIgnore | norecursedirs | ignoreCodes | disable(?:_error_code)?
    | exclude_(?:lines|also)"""
)
_ASKS = re.compile(
    r"(?:extend_)?select|enable_error_code|extends|include|testpaths|testMatch|filterwarnings"
)
_MINIMUM = re.compile(r"(?i).*thresholds?|fail_under")
_MEASURES = ("lines", "branches", "functions", "statements")
_EXCUSING_OPTION = re.compile(
    r"--(?:ignore|ignore-glob|deselect)[= ]\S+|--passWithNoTests|--exit-zero|--no-cov\b"
    r"|\|\|\s*(?:true|exit 0)\b"
)
_ASKING_OPTION = re.compile(r"--strict\S*|-W ?error\b|--max-warnings[= ]0\b")
_MINIMUM_OPTION = re.compile(r"--cov-fail-under[= ](\d+)")
_CHECKING_SCRIPT = re.compile(r"test|lint|check|type|verify")


class Sense(Enum):
    """What a setting does to a check."""

    ASKS = auto()
    # It is an item of a list, which another item may stand for.
    ASKS_IN_LIST = auto()
    EXCUSES = auto()
    # Its value is a number, of which more asks more.
    MINIMUM = auto()


class Setting(Struct, frozen=True):
    """One value, under the key that says what it is for."""

    sense: Sense
    key: str
    value: str | float


def settings_in(value: object, keys: tuple[str, ...] = ()) -> Iterator[Setting]:
    """Those of a parsed config that bear on how much is checked."""
    if "rules" in keys[:-1] and (severity := _severity(value)):
        yield from _of_rule(keys[-1], severity)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from settings_in(inner, (*keys, str(key)))
    elif isinstance(value, list):
        for item in value:
            yield from settings_in(item, keys)
    elif keys and isinstance(value, str | int | float):
        yield from _of_value(keys, value)


def _severity(value: object) -> str | None:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("level")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    names: dict[object, str] = {0: "off", 1: "warn", 2: "error", "allow": "off", "deny": "error"}
    name = names.get(value, str(value))
    return name if name in ("off", "warn", "error") else None


def _of_rule(rule: str, severity: str) -> Iterator[Setting]:
    """A warning fails nothing, so to add one asks neither more nor less."""
    if severity == "error":
        yield Setting(Sense.ASKS, rule, severity)
    elif severity == "off":
        yield Setting(Sense.EXCUSES, rule, severity)


def _of_value(keys: tuple[str, ...], value: str | float) -> Iterator[Setting]:
    names = [key.replace("-", "_") for key in keys]
    name = names[-1]
    if isinstance(value, bool):
        yield from _of_switch(name, value)
    elif not isinstance(value, str):
        if name in _MEASURES or any(map(_MINIMUM.fullmatch, names)):
            yield Setting(Sense.MINIMUM, name, value)
    elif name == "addopts" or (names[0] == "scripts" and _CHECKING_SCRIPT.search(name)):
        yield from _of_command(keys[-1], value)
    elif excusing := next(filter(_EXCUSES.fullmatch, names[-2:]), None):
        yield Setting(Sense.EXCUSES, excusing.removeprefix("extend_"), value)
    elif _ASKS.fullmatch(name) and (name != "filterwarnings" or value == "error"):
        yield Setting(Sense.ASKS_IN_LIST, name.removeprefix("extend_"), value)


def _of_switch(name: str, is_on: bool) -> Iterator[Setting]:
    if _STRICT.fullmatch(name):
        yield Setting(Sense.ASKS if is_on else Sense.EXCUSES, name, str(is_on).lower())
    elif _LAX.fullmatch(name) and is_on:
        yield Setting(Sense.EXCUSES, name, "true")


def _of_command(name: str, command: str) -> Iterator[Setting]:
    for option in _EXCUSING_OPTION.findall(command):
        yield Setting(Sense.EXCUSES, name, option)
    for option in _ASKING_OPTION.findall(command):
        yield Setting(Sense.ASKS_IN_LIST, "its options", option)
    for number in _MINIMUM_OPTION.findall(command):
        yield Setting(Sense.MINIMUM, "fail_under", float(number))
