"""The config's JSON Schema, for editors."""

import json

import msgspec

from truegreen.config.schema import Policy


def json_schema() -> str:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "truegreen.toml"}
    return json.dumps(head | msgspec.json.schema(Policy), indent=1)
