"""Reads TOML, whoever wrote it."""

import tomllib
from typing import Any

_DEEPEST = 100


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError for anything malformed."""
    try:
        _require_shallow(table := tomllib.loads(text), _DEEPEST)
    except RecursionError:
        raise ValueError(f"it is nested too deeply, by more than {_DEEPEST} levels") from None
    return table


def _require_shallow(value: object, levels: int) -> None:
    """Dotted keys nest to any depth without troubling the parser."""
    if levels < 0:
        raise RecursionError
    for inner in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        _require_shallow(inner, levels - 1)
