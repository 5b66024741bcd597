"""Repeats a rule for each item of its `for`."""

import re

import msgspec

from truegreen.config.rules import Rule

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def repeats(rule: Rule) -> list[Rule]:
    """The rule with each item's words filled in, or without `for`, the rule itself."""
    if not rule.for_:
        return [rule]
    table = msgspec.to_builtins(msgspec.structs.replace(rule, for_=None))
    return [msgspec.convert(_filled(table, words_of(item)), Rule) for item in rule.for_]


def words_of(item: str | dict[str, str]) -> dict[str, str]:
    """By what stands between the braces of its placeholder, each word of one item."""
    if isinstance(item, str):
        return {"": item}
    return item


def _filled(value: object, words: dict[str, str]) -> object:
    """Any other braces stay, since globs and regular expressions have them too."""
    if isinstance(value, dict):
        return {_filled(key, words): _filled(item, words) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_filled(item, words) for item in value]
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: words.get(found[1], found[0]), value)
    return value
