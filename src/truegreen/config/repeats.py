"""Repeats a rule for each word of its `for`."""

import msgspec

from truegreen.config.rules import Rule


def repeats(rule: Rule) -> list[Rule]:
    """The rule with `{}` filled by each word in turn, or without `for`, the rule itself."""
    if not rule.for_:
        return [rule]
    table = msgspec.to_builtins(msgspec.structs.replace(rule, for_=None))
    return [msgspec.convert(_filled(table, word), Rule) for word in rule.for_]


def _filled(value: object, word: str) -> object:
    if isinstance(value, dict):
        return {_filled(key, word): _filled(item, word) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_filled(item, word) for item in value]
    if isinstance(value, str):
        return value.replace("{}", word)
    return value
