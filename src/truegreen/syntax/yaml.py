"""Reads YAML 1.2, in which `on` and `no` are text."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

# A few lines of aliases to aliases can stand for more values than any machine holds.
_MOST_REPEATED = 1_000_000
# The library lets all of these out, as for `!!bool maybe`.
_MALFORMED = (YAMLError, TypeError, LookupError, AssertionError, OverflowError)


def parse_yaml(text: str) -> object:
    """Several documents make a list. Raises ValueError."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Bounded
    yaml.composer.warn_double_anchors = False
    try:
        documents = list(yaml.load_all(text))
    except _MALFORMED as error:
        raise ValueError(f"it is not valid YAML: {error}") from error
    if len(documents) == 1:
        return documents[0]
    return documents


class _Bounded(SafeConstructor):
    def construct_document(self, node: Any) -> Any:
        sizes: dict[int, int] = {}
        if _size(node, sizes) - len(sizes) > _MOST_REPEATED:
            raise ValueError(f"its aliases stand for more than {_MOST_REPEATED:,} values")
        return super().construct_document(node)


def _size(node: Node, known: dict[int, int]) -> int:
    """How many values it has once every alias is written out."""
    if id(node) not in known:
        known[id(node)] = 1 + sum(_size(part, known) for part in _parts(node))
    return known[id(node)]


def _parts(node: Node) -> Iterable[Node]:
    if isinstance(node, ScalarNode):
        return ()
    if isinstance(node, MappingNode):
        return chain.from_iterable(node.value)
    return list(node.value)
