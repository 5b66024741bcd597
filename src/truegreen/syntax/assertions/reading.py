"""Reads a test file in the way of its language."""

from truegreen.syntax.assertions import javascript, python
from truegreen.syntax.assertions.shapes import Block
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.parsing import parse_leniently


def blocks_in(path: str, content: bytes) -> list[Block]:
    """The file's cases and other functions. It has none if it is no code."""
    blocks = []
    for script in parse_leniently(path, content):
        if script.dialect is Dialect.PYTHON:
            blocks.extend(python.blocks_of(script))
        else:
            blocks.extend(javascript.blocks_of(script))
    return blocks
