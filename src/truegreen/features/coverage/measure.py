"""From captures to what they prove of each source, in any language.

coverage.py is slow to import, so it is loaded here only for a project with Python sources.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from truegreen.features.coverage.javascript.artifacts import BuiltArtifact
from truegreen.features.coverage.javascript.measure import measure_javascript
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.measurement import FileCoverage, Measurement, Witness
from truegreen.git.tree import Tree
from truegreen.model.captures import Layer
from truegreen.state.cache import Cache


def measure(
    tree: Tree,
    sources: Sequence[str],
    layers: Sequence[tuple[Path, Layer]],
    *,
    artifacts: Sequence[BuiltArtifact] = (),
    test_lines: Mapping[str, set[int]] | None = None,
    python_exclusions: bool = False,
    cache: Cache,
) -> Measurement:
    """Measure each of `sources`, whether or not any capture has seen it.

    `test_lines` holds the lines of the tests inside some sources, which are not counted. Raises
    `NoReport` if a map's originals are not today's sources, or an artifact is not what its build
    makes.
    """
    test_lines = test_lines or {}
    witnesses = _witnesses(layers)
    scripts = Sources(tree, sources, cache)
    measured = measure_javascript(scripts, layers, witnesses, artifacts, test_lines)
    if python_paths := [path for path in sources if path.endswith(".py")]:
        from truegreen.features.coverage.python.exclusions import Exclusions
        from truegreen.features.coverage.python.measure import measure_python

        python = measure_python(tree, python_paths, layers, witnesses)
        if python_exclusions:
            python.files = list(map(Exclusions(tree).apply, python.files))
        measured.files += python.files
        measured.unmapped += python.unmapped
        measured.faults += python.faults
    measured.files.sort(key=lambda file: file.path)
    for file in measured.files:
        if lines := test_lines.get(file.path):
            _leave_out(file, lines)
    return measured


def _witnesses(layers: Sequence[tuple[Path, Layer]]) -> list[Witness]:
    witnesses = []
    for _, layer in layers:
        witnesses += [Witness(layer.gate, capture.test) for capture in layer.captures]
    return list(dict.fromkeys(witnesses))


def _leave_out(file: FileCoverage, lines: set[int]) -> None:
    file.statements = [item for item in file.statements if item.span.line not in lines]
    file.functions = [found for found in file.functions if found.item.span.line not in lines]
    file.branches = [branch for branch in file.branches if branch.span.line not in lines]
