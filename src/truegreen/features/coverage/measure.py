"""From captures to what they prove of each source. Memory does not grow with the number of captures."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from truegreen.features.coverage.javascript.artifacts import BuiltArtifact, NoReport, bundles_of
from truegreen.features.coverage.javascript.batch import Batch
from truegreen.features.coverage.javascript.instances import Instance, Reader, damaged
from truegreen.features.coverage.javascript.recognise import Program, Recogniser
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.javascript.tally import Tally
from truegreen.features.coverage.javascript.texts import flows
from truegreen.features.coverage.measurement import FileCoverage, Measurement, Witness
from truegreen.git.tree import Tree
from truegreen.model.captures import Capture, Layer
from truegreen.model.covered import BlocklessCall
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.cache import Cache

__all__ = ["BuiltArtifact", "NoReport", "layer_of_plain_captures", "measure"]

# The bytes of distinct records that may wait to be judged together.
_WAITING = 12_000_000
_NODE_CAPTURE = re.compile(r"coverage-(\d+)-(\d+)-(\d+)\.json")


def measure(
    tree: Tree,
    sources: Sequence[str],
    layers: Sequence[tuple[Path, Layer]],
    *,
    artifacts: Sequence[BuiltArtifact] = (),
    test_lines: Mapping[str, set[int]] | None = None,
    cache: Cache,
) -> Measurement:
    """Raises `NoReport` if a map's originals are not today's sources, or an artifact is not what its build makes.

    `test_lines` holds the lines of the tests inside some sources, which are not counted.
    """
    test_lines = test_lines or {}
    scripts = Sources(tree, sources, cache)
    flows(list(scripts.texts.values()), cache)
    recogniser = Recogniser(scripts, bundles_of(artifacts, scripts))
    found = dict.fromkeys(
        Witness(layer.gate, capture.test) for _, layer in layers for capture in layer.captures
    )
    judge, reader = _Judge(scripts, list(found)), Reader(recogniser)
    for folder, layer in layers:
        for instance in reader.instances(folder, layer):
            judge.add(layer, instance)
    if recogniser.stale:
        raise NoReport(list(recogniser.stale.values()))
    judge.finish()
    python = _measure_python(tree, sources, layers, list(found))
    files = list(python.files)
    for path, tally in judge.tallies.items():
        files.append(tally.coverage(path, tree.blobs[path], test_lines.get(path, ())))
    for file in files:
        _leave_out(file, test_lines.get(file.path, set()))
    return Measurement(
        files=sorted(files, key=lambda file: file.path),
        witnesses=list(found),
        calls_without_blocks=list(judge.blockless),
        unmapped=[*reader.unmapped.values(), *python.unmapped],
        faults=[*_unreadable(scripts), *reader.faults, *judge.faults, *python.faults],
        without_blocks=list(judge.without_blocks()),
    )


def _leave_out(file: FileCoverage, lines: set[int]) -> None:
    if lines:
        file.statements = [item for item in file.statements if item.span.line not in lines]
        file.functions = [
            function for function in file.functions if function.item.span.line not in lines
        ]
        file.branches = [branch for branch in file.branches if branch.span.line not in lines]


def _measure_python(
    tree: Tree,
    sources: Sequence[str],
    layers: Sequence[tuple[Path, Layer]],
    witnesses: list[Witness],
) -> Measurement:
    if not (paths := [path for path in sources if path.endswith(".py")]):
        return Measurement(files=[])
    from truegreen.features.coverage.python.measure import (
        measure_python,  # coverage.py is slow to import.
    )

    return measure_python(tree, paths, layers, witnesses)


def layer_of_plain_captures(folder: Path, root: Path | str) -> Layer:
    """For a folder that `NODE_V8_COVERAGE` named, while tests ran in `root`. It holds no texts, and names no tests."""
    names = sorted(entry.name for entry in folder.glob("*.json")) if folder.is_dir() else []
    if not names:
        hint = "Run the tests with NODE_V8_COVERAGE set to that folder."
        raise Refusal(Diagnostic("no-captures", f"there are no captures in {folder}", hint))
    captures = []
    for name in names:
        parts = _NODE_CAPTURE.fullmatch(name)
        captures.append(
            Capture(file=name, test="", instance=f"{parts[1]}-{parts[3]}" if parts else name)
        )
    return Layer(
        gate="captures", tree="", root=os.path.realpath(root), captures=captures, unverified=True
    )


class _Judge:
    def __init__(self, sources: Sources, witnesses: list[Witness]) -> None:
        self.tallies = {path: Tally(text, len(witnesses)) for path, text in sources.texts.items()}
        self.faults: list[Diagnostic] = []
        # Each with the index of its scope.
        self.blockless: dict[BlocklessCall, int] = {}
        self._bits = {
            (witness.layer, witness.test): 1 << index for index, witness in enumerate(witnesses)
        }
        self._batches: dict[Program, Batch] = {}
        self._waiting = 0

    def add(self, layer: Layer, instance: Instance) -> None:
        program = instance.program
        batch = self._batches.get(program) or self._batches.setdefault(program, Batch(program))
        before = batch.size
        try:
            column = batch.column(tuple(instance.checkpoints))
        except msgspec.DecodeError as error:
            self.faults.append(damaged(layer, instance.captures[0], error))
            return
        column.instances += 1
        for capture in instance.captures:
            column.witnesses |= self._bits[layer.gate, capture.test]
        for checkpoint, scope in column.blockless:
            self._note_blockless(
                program, scope, f"{layer.gate}/{instance.captures[checkpoint].file}"
            )
        self._waiting += batch.size - before
        if self._waiting > _WAITING:
            self.finish()

    def finish(self) -> None:
        while self._batches:
            self._batches.popitem()[1].judge(self.tallies)
        self._waiting = 0

    def _note_blockless(self, program: Program, ran: int, capture: str) -> None:
        for path, links in program.links.items():
            if (index := ran if links is None else links.scopes.get(ran)) is not None:
                text = self.tallies[path].text
                scope = text.flow.scopes[index]
                self.blockless[
                    BlocklessCall(path, scope.name, text.lines.place(scope.start)[0] + 1, capture)
                ] = index

    def without_blocks(self) -> Iterator[Diagnostic]:
        hint = "It was compiled before counting began, or came from a compile cache such as NODE_COMPILE_CACHE."
        for (path, index), call in {
            (call.path, index): call for call, index in self.blockless.items()
        }.items():
            if index not in self.tallies[path].with_blocks:
                message = f"{call.function} was called, and no capture has its blocks (see {call.capture})"
                yield Diagnostic("call-without-blocks", message, hint, path, call.line)


def _unreadable(sources: Sources) -> Iterator[Diagnostic]:
    for path, text in sources.texts.items():
        if errors := text.flow.errors:
            hint = "Correct its syntax, or leave it out of `coverage.sources`."
            line = text.lines.place(min(errors))[0] + 1
            yield Diagnostic(
                "source-unreadable",
                f"{path} cannot be parsed, so it cannot be counted",
                hint,
                path,
                line,
            )
