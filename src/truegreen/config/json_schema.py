"""The config's JSON Schema, for editors."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from truegreen.config.schema import WrittenPolicy

_HEAD = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "truegreen.toml"}
# The schema's names for the types that have another name in the code.
_PUBLIC_NAMES = {"WrittenPolicy": "Policy", "GateTable": "Gate"}
# What an editor shows for a table. The types' docstrings are for readers of the code.
_DESCRIPTIONS = {
    "Gate": (
        "A command gate has `run`, an `each` gate has `run` and `each`, "
        "and a test gate has `runner`."
    ),
    "PackageTable": "A gate in each package that it applies to. Its paths start at the package.",
    "Artifact": (
        "A committed file that ships without a map. "
        "The gate `build` makes the same code at `built`, with one."
    ),
    "Rule": "Has exactly one of `forbid`, `require`, `values` and `each`.",
    "Guard": (
        "One contract. `kind`, `call` and `good` are required, and each kind has keys of its own."
    ),
    "Closed": (
        "Hours that begin on each of `days`. If `to` is the earlier time, they end on the next day."
    ),
}


def json_schema(runner_names: Iterable[str]) -> str:
    """The schema's text, in which a gate's `runner` is one of these names."""
    text = json.dumps(_for_toml(msgspec.json.schema(WrittenPolicy)))
    for name, public_name in _PUBLIC_NAMES.items():
        text = text.replace(name, public_name)
    schema = json.loads(text)
    tables = schema["$defs"]
    for name, table in tables.items():
        _describe(table, _DESCRIPTIONS.get(name))
    runner = {"enum": sorted(runner_names)}
    tables["Gate"]["properties"]["runner"] = runner
    tables["PackageTable"]["properties"]["runner"] = runner
    return json.dumps(_HEAD | schema, indent=1)


def _describe(table: dict[str, Any], description: str | None) -> None:
    if description is None:
        table.pop("description", None)
    else:
        table["description"] = description


def _for_toml(node: Any) -> Any:
    """TOML has no null, and an empty or a whole table is no default worth offering."""
    if not isinstance(node, dict):
        return node
    kept = {key: _for_toml(value) for key, value in node.items()}
    if not isinstance(kept.get("default", ""), str | int | float):
        del kept["default"]
    choices = kept.pop("anyOf", None)
    if not isinstance(choices, list):
        return kept
    choices = [_for_toml(choice) for choice in choices if choice != {"type": "null"}]
    if len(choices) == 1:
        return kept | choices[0]
    return kept | {"anyOf": choices}
