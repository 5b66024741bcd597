"""The version of all that is parsed, which a check with warm caches needs without the rest."""

from truegreen.state.formats import code_digest

_PARSERS = (
    "tree-sitter",
    "tree-sitter-bash",
    "tree-sitter-javascript",
    "tree-sitter-python",
    "tree-sitter-typescript",
)


def syntax_version() -> str:
    """The version for cache keys of all that is parsed. It changes with this package's code."""
    return code_digest("syntax", "model/texts.py", "model/graph.py", libraries=_PARSERS)
