"""What captures prove of each Python source. Statements and branches are coverage.py's, with nothing excluded.

A capture is `{"raises": SEEN, "files": {PATH: {"texts", "arcs", "raised"}}}`, with the fields of `_Ran`.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.features.coverage.measurement import Measurement, Witness
from truegreen.features.coverage.python.source import Arc, PythonSource, Seen, Unreadable
from truegreen.git.tree import Tree
from truegreen.model.captures import Capture, Layer
from truegreen.model.covered import Unmapped
from truegreen.model.verdict import Diagnostic
from truegreen.state.codec import loads


class _Ran(Struct):
    # The SHA-256 of each text that ran under the file's name, or "" for one that was not the file's.
    texts: list[str]
    arcs: list[Arc]
    # Each line at which an exception arose, and whether that was a `StopAsyncIteration`.
    raised: list[tuple[int, bool]]


class _Document(Struct):
    raises: Seen
    files: dict[str, _Ran]


def measure_python(
    tree: Tree,
    paths: Sequence[str],
    layers: Sequence[tuple[Path, Layer]],
    witnesses: Sequence[Witness],
) -> Measurement:
    """`paths` are the Python sources, and `witnesses` has one for each capture of `layers`."""
    found = Measurement(files=[], witnesses=list(witnesses))
    sources: dict[str, tuple[str, PythonSource]] = {}
    for path, content in tree.read_files(paths):
        try:
            sources[path] = hashlib.sha256(content).hexdigest(), PythonSource(content)
        except Unreadable as error:
            sources[path] = "unreadable", PythonSource(b"")
            hint = "Correct its syntax, install truegreen on a Python as new as the project's, or leave it out."
            message = f"{path} cannot be parsed, so it cannot be counted: {error}"
            found.faults.append(Diagnostic("source-unreadable", message, hint, path, error.line))
    bits = {witness: 1 << index for index, witness in enumerate(witnesses)}
    unmapped: dict[str, Unmapped] = {}
    for folder, layer, capture in _python_captures(layers):
        name = f"{layer.gate}/{capture.file}"
        try:
            document = loads((folder / capture.file).read_bytes(), _Document)
        except (OSError, ValueError) as error:
            found.faults.append(
                Diagnostic("capture-damaged", f"the capture {name} cannot be read: {error}")
            )
            continue
        for path in _credit(sources, layer, document, bits[Witness(layer.gate, capture.test)]):
            unmapped.setdefault(
                path, Unmapped(path, "what ran under this name is not the source's text", name)
            )
    found.files = [
        source.coverage(path, tree.blobs[path]) for path, (_, source) in sorted(sources.items())
    ]
    found.unmapped = list(unmapped.values())
    return found


def _python_captures(layers: Sequence[tuple[Path, Layer]]) -> Iterator[tuple[Path, Layer, Capture]]:
    for folder, layer in layers:
        yield from (
            (folder, layer, capture) for capture in layer.captures if capture.kind == "python"
        )


def _credit(
    sources: Mapping[str, tuple[str, PythonSource]], layer: Layer, document: _Document, bit: int
) -> list[str]:
    """Return the sources under whose names some other text ran."""
    strangers = []
    for place, ran in document.files.items():
        if (path := place.removeprefix(f"{layer.root}/")) in sources:
            text, source = sources[path]
            if ran.texts == [text]:
                source.credit(ran.arcs, ran.raised, document.raises, bit)
            else:
                strangers.append(path)
    return strangers
