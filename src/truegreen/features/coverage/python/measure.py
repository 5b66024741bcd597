"""What captures prove of each Python source.

Statements and branches are coverage.py's, less the code that is only there for type checkers.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.features.coverage.measurement import Measurement, Witness
from truegreen.features.coverage.python.source import Arc, ExceptionsSeen, PythonSource, Unreadable
from truegreen.git.tree import Tree
from truegreen.model.captures import Capture, Layer
from truegreen.model.covered import Unmapped
from truegreen.model.verdict import Diagnostic
from truegreen.state.codec import loads


class _Ran(Struct):
    # The SHA-256 of each text that ran under the file's name, or "" if it was not the file's.
    texts: list[str]
    arcs: list[Arc]
    # Each line at which an exception arose, and whether that was a `StopAsyncIteration`.
    raised: list[tuple[int, bool]]


class _Document(Struct):
    """One capture, as the probe writes it."""

    raises: ExceptionsSeen
    # By absolute path.
    files: dict[str, _Ran]


def measure_python(
    tree: Tree,
    paths: Sequence[str],
    layers: Sequence[tuple[Path, Layer]],
    witnesses: Sequence[Witness],
) -> Measurement:
    """Measure the Python sources at `paths`. `witnesses` has one for each capture of `layers`."""
    totals = _Totals(witnesses)
    for path, content in tree.read_files(paths):
        totals.add_source(path, content)
    for folder, layer in layers:
        for capture in layer.captures:
            if capture.kind == "python":
                totals.add_capture(folder, layer, capture)
    return Measurement(
        files=[totals.sources[path].coverage(path, tree.blobs[path]) for path in sorted(paths)],
        witnesses=list(witnesses),
        unmapped=list(totals.unmapped.values()),
        faults=totals.faults,
    )


class _Totals:
    def __init__(self, witnesses: Sequence[Witness]) -> None:
        self.sources: dict[str, PythonSource] = {}
        self.unmapped: dict[str, Unmapped] = {}
        self.faults: list[Diagnostic] = []
        # Only of the sources that can be read.
        self._digests: dict[str, str] = {}
        self._witness_bits = {witness: 1 << index for index, witness in enumerate(witnesses)}

    def add_source(self, path: str, content: bytes) -> None:
        try:
            self.sources[path] = PythonSource(content)
        except Unreadable as error:
            self.sources[path] = PythonSource(b"")
            message = f"{path} cannot be parsed, so it cannot be counted: {error}"
            hint = (
                "Correct its syntax, install truegreen on a Python as new as the project's, "
                "or leave it out."
            )
            self.faults.append(Diagnostic("source-unreadable", message, hint, path, error.line))
        else:
            self._digests[path] = hashlib.sha256(content).hexdigest()

    def add_capture(self, folder: Path, layer: Layer, capture: Capture) -> None:
        """Credit each source under whose name its own text ran, and no other."""
        name = f"{layer.gate}/{capture.file}"
        try:
            document = loads((folder / capture.file).read_bytes(), _Document)
        except (OSError, ValueError) as error:
            message = f"the capture {name} cannot be read: {error}"
            self.faults.append(Diagnostic("capture-damaged", message))
            return
        witness = self._witness_bits[Witness(layer.gate, capture.test)]
        for file, ran in document.files.items():
            path = file.removeprefix(f"{layer.root}/")
            if path not in self.sources:
                continue
            if ran.texts == [self._digests.get(path)]:
                self.sources[path].credit(ran.arcs, ran.raised, document.raises, witness)
            else:
                why = "what ran under this name is not the source's text"
                self.unmapped.setdefault(path, Unmapped(path, why, name))
