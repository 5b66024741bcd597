"""Measures a project's tree in this process, from captures that real Node took."""

import json
from pathlib import Path

import msgspec

from scripts.toolchain import npm_folder
from tests.features.coverage.programs import Writer
from tests.support.istanbul import Comparison, oracle_modules
from truegreen.features.coverage.measure import measure
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.model.captures import Capture, Layer
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.marking import mark

HERE = Path(__file__).parent


def node(project, *arguments, **env):
    result = project.run("node", *map(str, arguments), NODE_PATH=str(oracle_modules()), **env)
    assert result.code == 0, result.text
    return result.out


def measured(project, sources, *layers, artifacts=()):
    project.stage()
    tree = Tree(Git(project.root, project.env), project.git("write-tree"))
    return measure(tree, sources, layers, artifacts=artifacts, cache=Cache(project.base / "cache.sqlite"))


def generated(seeds):
    return {f"p{seed}.js": Writer(seed).program().encode() for seed in seeds}


def against_istanbul(project, programs, builds, *, with_marks=False):
    """For each build of these programs, how its measurement compares with the truth."""
    out = project.write(programs).base / "out"
    babel = npm_folder("babel", ["@babel/core@7.29.21", "@babel/preset-env@7.29.20"]) / "node_modules"
    env = {"BABEL": str(babel)}
    if with_marks:
        env["MARKED"] = str(project.base / "marked")
        (project.base / "marked").mkdir()
        for name, text in programs.items():
            (project.base / "marked" / name).write_text(mark(text.decode(), Dialect.JAVASCRIPT).text)
    node(project, HERE / "run-programs.cjs", project.root, out, *builds, **env)
    result, comparisons = json.loads((out / "result.json").read_text()), {}
    for build, ran in result["layers"].items():
        captures = msgspec.convert(ran["captures"], list[Capture])
        layer = Layer(gate=build, tree="", root=str(project.root), captures=captures)
        measurement = measured(project, list(programs), (out / build, layer))
        assert (measurement.faults, measurement.calls_without_blocks) == ([], []), measurement.calls_without_blocks[:3]
        comparisons[build] = Comparison()
        # A minifier may drop a read that would have thrown, and then the program is another one.
        for file in (file for file in measurement.files if file.path not in ran["strayed"]):
            comparisons[build].add(file, result["truth"][file.path])
    return comparisons
