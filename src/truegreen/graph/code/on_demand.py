"""Parsers and module resolvers, each imported only when a cache cannot answer.

They take longer to import than a cached rule takes to judge.
"""

from typing import TYPE_CHECKING

import msgspec

from truegreen.git.tree import Tree
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.outline.facts import Outline
from truegreen.syntax.terms.term import Program

if TYPE_CHECKING:
    from truegreen.graph.code.linking import ImportLinker


def import_linker(tree: Tree, cache: Cache) -> "ImportLinker":
    """Resolves the imports of this tree."""
    from truegreen.graph.code.linking import ImportLinker

    return ImportLinker(tree, cache)


def read_program(content: bytes, dialect: Dialect) -> Program:
    """A file as terms."""
    from truegreen.syntax.terms import read

    return read.read_program(content, dialect)


def read_encoded_outline(content: bytes, dialect: Dialect) -> bytes:
    """A file's outline as MessagePack, in which form a worker process returns it."""
    from truegreen.syntax.outline.walk import outline_of
    from truegreen.syntax.terms import read

    try:
        outline = outline_of(read.read_program(content, dialect))
    except RecursionError:
        outline = Outline(problem=read.TOO_DEEP)
    return msgspec.msgpack.encode(outline)


def without_comments(content: bytes, dialect: Dialect) -> str:
    """A file's text with its comments blanked."""
    from truegreen.syntax.terms import read

    return read.without_comments(content, dialect)


def parse_yaml(text: str) -> object:
    """A YAML document. Raises ValueError if it is malformed."""
    from truegreen.syntax import yaml

    return yaml.parse_yaml(text)
