"""Compares a generated Prisma client with the tree's schema.

The client keeps a reformatted copy of the schema that it was made from.
"""

import re
from pathlib import Path

from truegreen.git.tree import Tree
from truegreen.model.paths import parent
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import in_folder
from truegreen.project.drift.finding import Drift
from truegreen.project.manifests import PACKAGE_JSON, nearest_file

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|//.*|\w+|\n|[^\s,]')
_MODEL_KEYWORDS = ("model", "enum", "type", "view")
# By the tokens of its heading, the tokens on each line of a block.
_Blocks = dict[tuple[str, ...], list[list[str]]]


def client_drift(tree: Tree, copies: list[Path]) -> list[Drift]:
    """Each of the clients' copies must be made up of whole schema files of the tree.

    A repository may hold several schemas, and one schema may be several files.
    """
    paths = [path for path in tree.blobs if path.endswith(".prisma")]
    schemas = {path: _blocks(content) for path, content in tree.read_files(paths)}
    if not schemas:
        return []
    for copy in copies:
        generated = _blocks(copy.read_bytes())
        matched: _Blocks = {}
        for schema in schemas.values():
            if _is_part_of(schema, generated):
                matched |= schema
        if matched != generated:
            return [_stale_client(tree, _likeliest_source(schemas, generated))]
    return []


def _is_part_of(schema: _Blocks, generated: _Blocks) -> bool:
    return schema.items() <= generated.items()


def _likeliest_source(schemas: dict[str, _Blocks], generated: _Blocks) -> str:
    """The file that shares the most models with the client, and yet disagrees with it."""

    def likelihood(path: str) -> tuple[bool, int]:
        disagrees = not _is_part_of(schemas[path], generated)
        shared_models = schemas[path].keys() & generated.keys()
        return disagrees, len(shared_models)

    return max(schemas, key=likelihood)


def _stale_client(tree: Tree, path: str) -> Drift:
    message = (
        "the Prisma client was generated from another version of this schema,"
        " and would be tested with it"
    )
    place = in_folder(parent(nearest_file(tree, parent(path), [PACKAGE_JSON]) or ""))
    hint = f"Run `prisma generate` {place}. If the schema has unstaged changes, stage them."
    return Drift(Diagnostic("stale-copy", message, hint, path), substitutes=True)


def _blocks(content: bytes) -> _Blocks:
    """Formatting moves attributes within a line and lines within a block, so both are sorted."""
    blocks: _Blocks = {}
    block: list[list[str]] = []
    line: list[str] = []
    for token in _TOKEN.findall(text_of(content)):
        if token.startswith("//"):
            continue
        if token == "{" and line and line[0] in _MODEL_KEYWORDS:
            block = []
            blocks[tuple(line)] = block
            line = []
        elif token in ("\n", "}"):
            if line:
                block.append([line[0], *sorted(line[1:])])
            line = []
            if token == "}":
                block = []
        else:
            line.append(token)
    return {heading: sorted(lines) for heading, lines in blocks.items()}
