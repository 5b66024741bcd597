"""A generated Prisma client against the tree's schema. The client keeps a reformatted copy of what it was made from."""

import re
from pathlib import Path

from truegreen.git.tree import Tree
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic
from truegreen.project.drift.finding import Drift

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|//.*|\w+|\n|[^\s,]')
_MODELS = ("model", "enum", "type", "view")
# By its heading, the lines of each block.
_Blocks = dict[tuple[str, ...], list[list[str]]]


def client_drift(tree: Tree, copies: list[Path]) -> list[Drift]:
    """A repository may hold several schemas, and one schema may be several files."""
    paths = (path for path in tree.blobs if path.endswith(".prisma"))
    schemas = {path: _blocks(content) for path, content in tree.read_files(paths)}
    for copy in copies if schemas else ():
        generated = _blocks(copy.read_bytes())
        matched: _Blocks = {}
        for blocks in schemas.values():
            if blocks.items() <= generated.items():
                matched |= blocks
        if matched != generated:
            path = max(schemas, key=lambda path: _differences(schemas[path], generated))
            message = "the Prisma client was generated from another version of this schema, and would be tested with it"
            hint = "Run `prisma generate`. If the schema has unstaged changes, stage them."
            return [Drift(Diagnostic("stale-copy", message, hint, path), True)]
    return []


def _differences(schema: _Blocks, generated: _Blocks) -> tuple[bool, int]:
    """Greatest for the file that shares the most models with the client, and yet disagrees with it."""
    return not schema.items() <= generated.items(), len(schema.keys() & generated.keys())


def _blocks(content: bytes) -> _Blocks:
    """Formatting moves attributes within a line and lines within a block, so their order does not count."""
    tokens = [token for token in _TOKEN.findall(text_of(content)) if not token.startswith("//")]
    blocks: _Blocks = {}
    lines: list[list[str]] = []
    line: list[str] = []
    for token in tokens:
        if token == "{" and line and line[0] in _MODELS:
            lines = blocks[tuple(line)] = []
            line = []
        elif token in ("\n", "}"):
            if line:
                lines.append([line[0], *sorted(line[1:])])
            line = []
            if token == "}":
                lines = []
        else:
            line.append(token)
    return {heading: sorted(found) for heading, found in blocks.items()}
