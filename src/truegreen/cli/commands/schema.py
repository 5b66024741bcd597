"""The `schema` command."""

import click

from truegreen.config.json_schema import json_schema
from truegreen.runners.registry import RUNNERS


@click.command()
def schema() -> None:
    """Print the JSON Schema of truegreen.toml, for editors."""
    print(json_schema(RUNNERS))
