"""Checks that our graph has every edge that oxc finds in JS and TS, and that grimp finds in Python.

`python -m benchmarks.graph_oracles [CORPUS | REPOSITORY]...` exits 1 if one is missing. An edge that
exists at run time must not be type-only in ours, unless its target is a declaration file.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import grimp

from benchmarks.corpora import RECIPES, corpus, npm_tools
from scripts.toolchain import toolchain
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.graph.build import GraphBuilder
from truegreen.graph.javascript.probe import is_declaration
from truegreen.model.graph import EdgeKind, Graph
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of

_OXC = ("oxc-parser@0.165.1", "oxc-resolver@11.25.0")
_SCRIPTS = (Dialect.JAVASCRIPT, Dialect.TYPESCRIPT, Dialect.TSX)


class TheirEdge(NamedTuple):
    importer: str
    target: str
    is_type_only: bool


def oxc_edges(repository: Path, tree: Tree) -> Iterator[TheirEdge]:
    files = [path for path in tree.blobs if dialect_of(path) in _SCRIPTS and path not in tree.links]
    script = Path(__file__).with_name("graph_oracle.mjs")
    argv = [toolchain().path[0] / "node", script, npm_tools("oxc", _OXC)]
    output = subprocess.check_output(argv, cwd=repository, input=json.dumps(files).encode())
    return (TheirEdge(*edge) for edge in json.loads(output) if edge[1] in tree.blobs)


def grimp_edges(repository: Path, tree: Tree, package: str) -> Iterator[TheirEdge]:
    def path_of(module: str) -> str:
        stem = module.replace(".", "/")
        return f"{stem}/__init__.py" if f"{stem}/__init__.py" in tree.blobs else f"{stem}.py"

    sys.path.insert(0, str(repository))
    everything = grimp.build_graph(package, cache_dir=None)
    at_run_time = grimp.build_graph(package, cache_dir=None, exclude_type_checking_imports=True)
    for module in everything.modules:
        for imported in everything.find_modules_directly_imported_by(module):
            is_loaded = at_run_time.direct_import_exists(importer=module, imported=imported)
            yield TheirEdge(path_of(module), path_of(imported), not is_loaded)


def is_missing(edge: TheirEdge, graph: Graph) -> bool:
    kinds = {ours.kind for ours in graph.edges[edge.importer] if ours.target == edge.target}
    if not (edge.is_type_only or is_declaration(edge.target)):
        kinds.discard(EdgeKind.TYPE_ONLY)
    return not kinds - {EdgeKind.UNRESOLVED}


def check(name: str) -> bool:
    repository = corpus(name) if name in RECIPES else Path(name).resolve()
    git = Git(repository)
    tree = Tree(git, git.text("rev-parse", "HEAD^{tree}"))
    found = grimp_edges(repository, tree, name) if name == "django" else oxc_edges(repository, tree)
    theirs = {edge for edge in found if edge.importer != edge.target}
    with tempfile.TemporaryDirectory() as folder:
        importers = sorted({edge.importer for edge in theirs})
        graph = GraphBuilder(tree, Cache(Path(folder) / "cache")).build(importers, named=False)
    missing = sorted(edge for edge in theirs if is_missing(edge, graph))
    print(f"{name}: {len(missing)} missing of {len(theirs):,} edges from {len(importers):,} files")
    for edge in missing[:20]:
        print(f"  {edge.importer} -> {edge.target}")
    return bool(theirs) and not missing


if __name__ == "__main__":
    sys.exit(not all([*map(check, sys.argv[1:] or ["zod", "effect", "three", "django"])]))
