"""Reads TOML, whoever wrote it."""

import tomllib
from typing import Any

_DEEPEST = 100


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError for anything malformed."""
    try:
        table = tomllib.loads(text)
        _require_shallow(table, _DEEPEST)
    except RecursionError:
        raise ValueError(f"it is nested too deeply, by more than {_DEEPEST} levels") from None
    return table


def _require_shallow(value: object, levels: int) -> None:
    """Dotted keys nest to any depth without troubling the parser."""
    if levels < 0:
        raise RecursionError
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            _require_shallow(inner, levels - 1)
