"""From V8's captures to what they prove of each source. Memory does not grow with their number."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from truegreen.features.coverage.javascript.artifacts import BuiltArtifact, bundles_of
from truegreen.features.coverage.javascript.batch import Batch
from truegreen.features.coverage.javascript.instances import CaptureReader, Instance, damaged
from truegreen.features.coverage.javascript.recognise import Program, Recogniser
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.javascript.tally import Tally
from truegreen.features.coverage.javascript.texts import load_flows
from truegreen.features.coverage.measurement import Measurement, NoReport, Witness
from truegreen.model.captures import Layer
from truegreen.model.covered import BlocklessCall
from truegreen.model.verdict import Diagnostic

# The bytes of distinct records that may wait to be credited together.
_MOST_WAITING = 12_000_000


def measure_javascript(
    sources: Sources,
    layers: Sequence[tuple[Path, Layer]],
    witnesses: Sequence[Witness],
    artifacts: Sequence[BuiltArtifact],
    test_lines: Mapping[str, set[int]],
) -> Measurement:
    """Measure `sources`. `witnesses` has one for each capture of `layers`.

    Raises `NoReport` if a map's originals are not today's sources, or an artifact is not what its
    build makes.
    """
    load_flows(list(sources.texts.values()), sources.cache)
    recogniser = Recogniser(sources, bundles_of(artifacts, sources))
    reader = CaptureReader(recogniser)
    totals = _Totals(sources, witnesses)
    for folder, layer in layers:
        for instance in reader.instances(folder, layer):
            totals.add(layer, instance)
    if recogniser.stale:
        raise NoReport(list(recogniser.stale.values()))
    totals.flush()

    files = [
        tally.coverage(path, sources.tree.blobs[path], test_lines.get(path, ()))
        for path, tally in totals.tallies.items()
    ]
    return Measurement(
        files=files,
        witnesses=list(witnesses),
        calls_without_blocks=list(totals.blockless),
        unmapped=list(reader.unmapped.values()),
        faults=[*_unreadable(sources), *reader.faults, *totals.faults],
        left_out=recogniser.left_out,
        without_blocks=list(totals.functions_without_blocks()),
    )


class _Totals:
    """Gathers instances into batches, and credits those to the tallies when they grow large."""

    def __init__(self, sources: Sources, witnesses: Sequence[Witness]) -> None:
        self.tallies = {path: Tally(text, len(witnesses)) for path, text in sources.texts.items()}
        self.faults: list[Diagnostic] = []
        # Each with the index of its scope in the source.
        self.blockless: dict[BlocklessCall, int] = {}
        self._witness_bits = {
            (witness.layer, witness.test): 1 << index for index, witness in enumerate(witnesses)
        }
        self._batches: dict[Program, Batch] = {}
        self._waiting = 0

    def add(self, layer: Layer, instance: Instance) -> None:
        program = instance.program
        if program not in self._batches:
            self._batches[program] = Batch(program)
        batch = self._batches[program]
        size_before = batch.size
        try:
            column = batch.column_for(tuple(instance.checkpoints))
        except msgspec.DecodeError as error:
            self.faults.append(damaged(layer, instance.captures[0], error))
            return
        column.instances += 1
        for capture in instance.captures:
            column.witnesses |= self._witness_bits[layer.gate, capture.test]
        for call in column.blockless:
            capture = instance.captures[call.checkpoint]
            self._note_blockless(program, call.scope, f"{layer.gate}/{capture.file}")
        self._waiting += batch.size - size_before
        if self._waiting > _MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        while self._batches:
            _, batch = self._batches.popitem()
            batch.credit(self.tallies)
        self._waiting = 0

    def _note_blockless(self, program: Program, script_scope: int, capture: str) -> None:
        for path, links in program.links.items():
            if links is None:
                index = script_scope
            elif script_scope in links.scopes:
                index = links.scopes[script_scope]
            else:
                continue
            text = self.tallies[path].text
            scope = text.flow.scopes[index]
            call = BlocklessCall(path, scope.name, text.line_at(scope.start), capture)
            self.blockless[call] = index

    def functions_without_blocks(self) -> Iterator[Diagnostic]:
        """A complaint for each function that was called, and of which no record has blocks."""
        hint = (
            "It was compiled before counting began, "
            "or came from a compile cache such as NODE_COMPILE_CACHE."
        )
        last_calls = {(call.path, index): call for call, index in self.blockless.items()}
        for (path, index), call in last_calls.items():
            if index in self.tallies[path].scopes_with_blocks:
                continue
            message = (
                f"{call.function} was called, and no capture has its blocks (see {call.capture})"
            )
            yield Diagnostic("call-without-blocks", message, hint, path, call.line)


def _unreadable(sources: Sources) -> Iterator[Diagnostic]:
    hint = "Correct its syntax, or leave it out of `coverage.sources`."
    for path, text in sources.texts.items():
        if text.flow.errors:
            message = f"{path} cannot be parsed, so it cannot be counted"
            yield Diagnostic("source-unreadable", message, hint, path, text.first_error_line())
