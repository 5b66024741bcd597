"""The config's JSON Schema, for editors."""

import json
from typing import Any

import msgspec

from truegreen.config.schema import Policy


def json_schema() -> str:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "truegreen.toml"}
    return json.dumps(head | _for_toml(msgspec.json.schema(Policy)), indent=1)


def _for_toml(node: Any) -> Any:
    """TOML has no null, and an empty or a whole table is no default worth offering."""
    if not isinstance(node, dict):
        return node
    kept = {key: _for_toml(value) for key, value in node.items()}
    if not isinstance(kept.get("default", ""), str | int | float):
        del kept["default"]
    if isinstance(choices := kept.pop("anyOf", None), list):
        choices = [_for_toml(choice) for choice in choices if choice != {"type": "null"}]
        kept |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    return kept
