"""Writes a workflow as YAML, laid out as people write one."""

import io
import re

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import LiteralScalarString

_LONG_KEYS = ("steps", "run")


def yaml_text(workflow: dict[str, object]) -> str:
    """No line is wrapped, and an empty one stands before each job."""
    writer = YAML()
    writer.width = 10_000
    writer.indent(sequence=4, offset=2)
    stream = io.StringIO()
    writer.dump(_styled(workflow), stream)
    head, jobs = stream.getvalue().split("\njobs:\n")
    return f"{head}\n\njobs:" + re.sub(r"(?m)^  \w", r"\n\g<0>", jobs)


def _styled(value: object) -> object:
    """A copy that shares nothing, since YAML would write an alias. Steps and scripts come last."""
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key in _LONG_KEYS)
        return {key: _styled(value[key]) for key in keys}
    if isinstance(value, list):
        items = CommentedSeq([_styled(item) for item in value])
        if not any(isinstance(item, dict) for item in value):
            items.fa.set_flow_style()
        return items
    if isinstance(value, str) and "\n" in value:
        return LiteralScalarString(f"{value}\n")
    return value
