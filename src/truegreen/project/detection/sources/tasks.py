"""What every source yields: named lists of command lines."""

import re

from msgspec import Struct

_HERE_DOCUMENT = re.compile(r"""<<-?\s*["']?(\w+)["']?.*?^\s*\1\s*$""", re.M | re.S)


class Task(Struct, frozen=True):
    """A make target, a tox environment, a step of a workflow, or the like."""

    name: str
    # What people would type to run it, or the file that holds it.
    source: str
    # Each runs in a shell of its own, so a `cd` lasts to the end of one.
    scripts: list[str]
    # It runs for every change: in CI, or when its tool is given no name.
    is_required: bool = False
    # Where it starts, from the folder of the file's project.
    folder: str = ""
    # It runs beside a database or another server.
    has_services: bool = False


def lines_of(script: str) -> list[str]:
    """A shell script's lines, less its comments and here-documents."""
    joined = re.sub(r"\s*\\\r?\n\s*", " ", _HERE_DOCUMENT.sub("", script))
    lines = [re.sub(r"""(^|\s)#[^"']*$""", "", line).strip() for line in joined.splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def with_unknowns_marked(line: str) -> str:
    """Writes a placeholder that only the task's tool could fill as one that only a shell could."""
    return re.sub(r"(?<![${])\{(?=\{|\[|\w+[:}])", "${", line)


def table_at(value: object, *keys: str) -> dict[str, object]:
    """The table that these keys lead to in a parsed file. Empty if anything else is there."""
    for key in keys:
        if not isinstance(value, dict):
            return {}
        value = value.get(key)
    if not isinstance(value, dict):
        return {}
    return {str(key): item for key, item in value.items()}


def items_of(value: object) -> list[object]:
    """A setting that may be one value or a list of them, as a list."""
    if isinstance(value, list):
        return value
    if value is None:
        return []
    return [value]
