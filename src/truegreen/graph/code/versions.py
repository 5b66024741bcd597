"""The versions of what this package caches."""

from truegreen.state.formats import code_digest

_PARSERS = (
    "tree-sitter",
    "tree-sitter-bash",
    "tree-sitter-javascript",
    "tree-sitter-python",
    "tree-sitter-typescript",
)


def syntax_version() -> str:
    """Changes whenever the same text may give other terms or another outline."""
    return code_digest("syntax", "model/texts.py", libraries=_PARSERS)


def graph_version() -> str:
    """Changes whenever the same tree may give other imports, or other answers about its names."""
    return code_digest("syntax", "graph", "project", "model", libraries=_PARSERS)
