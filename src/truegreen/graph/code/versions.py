"""The version of what this package caches about a whole tree."""

from truegreen.state.formats import code_digest
from truegreen.syntax.languages import syntax_version


def graph_version() -> str:
    """Changes whenever the same tree may give other imports, or other answers about its names."""
    return syntax_version() + code_digest("graph", "project", "model")
