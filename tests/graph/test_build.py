"""The builder's guarantees: declared loads, the cache, its cost, and bad input."""

import json
import os
import random
import subprocess
import sys

import pytest

from tests.graph.trees import SUBMODULE, Link, Repository, reached
from truegreen.git.tree import Tree
from truegreen.graph.build import GraphBuilder
from truegreen.model.graph import Edge, EdgeKind

WARM_BUILD = """
import sys
from pathlib import Path
from truegreen.graph.build import GraphBuilder
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.state.cache import Cache

tree = Tree(Git(Path()), sys.argv[1])
tree.read_blobs = lambda ids: [sys.exit(f"read {blob}") for blob in ids]
graph = GraphBuilder(tree, Cache(Path("cache.sqlite"))).build(["t.ts", "t.py"])
print(sorted(graph.edges), "tree_sitter" in sys.modules)
"""


def test_loads_replace_an_unknown_target(repository):
    graph = repository.graph({"t.js": "\nimport(name)", "a.js": ""}, loads={"t.js": ["a.js"]})
    assert (graph.edges["t.js"], graph.openings) == ((Edge("a.js", EdgeKind.DYNAMIC, 2),), {})


@pytest.mark.parametrize("other", ['import "fs"', 'import "./gone"', "eval(code)"])
def test_loads_leave_other_openings(repository, other):
    graph = repository.graph({"t.js": f"import(name)\n{other}", "a.js": ""}, loads={"t.js": ["a.js"]})
    assert graph.openings["t.js"].line == 2


def test_an_opening_stays_in_its_file(repository):
    assert list(repository.graph({"t.js": 'import "./a"', "a.js": 'import "fs"'}).openings) == ["a.js"]


def test_entries_that_cannot_be_read_are_open(repository):
    files = {"t.sh": "", "out.js": Link("/elsewhere.js"), "sub.js": SUBMODULE, "package.json": "{}"}
    graph = repository.build(repository.tree(files), [*files, "gone.js"])
    assert set(graph.openings) == {"t.sh", "out.js", "sub.js", "gone.js"}


def test_a_warm_build_reads_no_blob_and_imports_no_parser(repository):
    files = {"t.ts": 'import "./a"', "a.ts": "", "t.py": "import b, c", "b.py": "", "requirements.txt": "c"}
    tree = repository.tree(files)
    repository.build(tree, ["t.ts", "t.py"])
    output = subprocess.check_output([sys.executable, "-c", WARM_BUILD, tree.id], cwd=repository.folder)
    assert output == b"['a.ts', 'b.py', 't.py', 't.ts'] False\n"


def test_a_damaged_cache_entry_is_parsed_again(tmp_path, monkeypatch):
    repository, files = Repository(tmp_path), {"t.ts": 'import "./a"', "a.ts": ""}
    monkeypatch.setattr(repository.cache, "get_many", lambda keys: dict.fromkeys(keys, b"\x91\x01"))
    assert reached(repository.graph(files)) == {"a.ts"}


def test_one_blob_has_facts_for_each_language(repository):
    code = "import a"
    graph = repository.build(repository.tree({"t.js": code, "t.py": code, "a.py": ""}), ["t.js", "t.py"])
    assert [edge.target for edge in graph.edges["t.py"]] == ["a.py"]
    assert graph.edges["t.js"] == ()


def test_builds_of_one_builder_do_not_affect_each_other(repository):
    tree = repository.tree({"t.js": 'import(a); f("./b.txt")', "a.js": "", "b.txt": ""})
    builder = GraphBuilder(tree, repository.cache)
    builder.build(["t.js"], loads={"t.js": ["a.js"]}, named=False)
    assert builder.build(["t.js"]) == repository.build(tree, ["t.js"])


def test_a_folder_or_glob_that_many_name_is_listed_once(repository):
    tests = {f"t/{n}.js": 'f("../data"); import.meta.glob("../data/*.json")' for n in range(200)}
    data = {f"data/{n}.json": "" for n in range(200)}
    graph = repository.build(repository.tree(tests | data), tests)
    assert sum(map(len, graph.edges.values())) == 4 * 200


def test_a_long_chain_starts_few_git_processes(repository, monkeypatch):
    files = {f"{n}.js": f'import "./{n + 1}.js"' for n in range(1500)}
    calls, read_blobs = [], Tree.read_blobs
    monkeypatch.setattr(Tree, "read_blobs", lambda tree, ids: calls.append(1) or read_blobs(tree, ids))
    assert len(repository.graph(files).edges) == 1500
    assert len(calls) < 50


def test_paths_that_are_not_utf8(repository):
    folder = os.fsdecode(b"caf\xe9")
    files = {
        f"{folder}/t.js": b'import "./a"; import "../caf\xe9/b.js"',
        f"{folder}/a.js": "",
        f"{folder}/b.js": "",
    }
    graph = repository.graph(files | {f"{folder}/package.json": "{}"})
    assert reached(graph) == {f"{folder}/a.js"}
    assert f"{folder}/t.js" in graph.openings


def random_json(generator, depth=0):
    keys = "name main exports imports dependencies workspaces extends compilerOptions paths baseUrl outDir "
    keys += "rootDirs references path include importMap scopes . ./* * #a a default"
    kind = generator.randrange(6 if depth < 4 else 2) if depth else 5
    if kind < 2:
        return generator.choice([None, 1, "", ".", "..", "a", "*", "./*", "/", "file:", "#a", "./a/", "\0", "…"])
    if kind == 2:
        return [random_json(generator, depth + 1) for _ in range(2)]
    return {key: random_json(generator, depth + 1) for key in generator.sample(keys.split(), 9 - 2 * depth)}


@pytest.mark.parametrize("seed", range(30))
def test_manifests_of_any_shape_keep_relative_imports(repository, seed):
    generator = random.Random(seed)
    names = [f"{folder}{name}.json" for folder in ("", "a/") for name in ("package", "tsconfig", "deno")]
    code = 'import "./m.js"; import "a"; import "a/b"; import "#a"; import "./a"; import(`a/${b}`)'
    files = {"t.js": code, "m.js": "", **{name: json.dumps(random_json(generator)) for name in names}}
    assert "m.js" in reached(repository.graph(files))


@pytest.mark.parametrize("seed", range(10))
def test_a_random_project_gives_exactly_its_imports(repository, seed):
    generator = random.Random(seed)
    stems = ["/".join([*generator.choices("ab", k=generator.randrange(3)), f"m{n}"]) for n in range(30)]
    forms = ['import "{}"', 'export * from "{}.js"', 'require("{}")', 'import("{}.ts")', 'vi.mock("{}")']
    targets = {stem: generator.sample([other for other in stems if other != stem], 3) for stem in stems}
    files = {
        f"{stem}.ts": "\n".join(
            generator.choice(forms).format("./" + os.path.relpath(target, os.path.dirname(stem) or "."))
            for target in targets[stem]
        )
        for stem in stems
    }
    graph = repository.build(repository.tree(files), files)
    found = {node: {edge.target for edge in edges} for node, edges in graph.edges.items()}
    assert found == {f"{stem}.ts": {f"{target}.ts" for target in targets[stem]} for stem in stems}
    assert not graph.openings
