"""Reads a layer's captures, and gathers the checkpoints of each instance of each script that is of any interest."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from truegreen.features.coverage.javascript.maps import Place
from truegreen.features.coverage.javascript.recognise import Answer, Program, Recogniser
from truegreen.features.coverage.javascript.texts import decoded
from truegreen.model.captures import TEXTS, Capture, Layer
from truegreen.model.covered import Unmapped
from truegreen.model.verdict import Diagnostic

_LENGTH = re.compile(rb'"startOffset":\s*0,\s*"endOffset":\s*(\d+)')
_NAME = re.compile(r"[0-9a-f]{64}")
# What the runtime and vite make up for themselves.
_RUNTIME = (
    "node:",
    "ext:",
    "chrome:",
    "extensions::",
    "\0",
    "virtual:",
    "file:///@vite/",
    "/@vite/",
)


class _Script(Struct, rename="camel", gc=False):
    script_id: str
    url: str
    functions: Raw
    text: str | None = None
    map: str | None = None


class _Document(Struct):
    result: list[_Script]


_decode = msgspec.json.Decoder(_Document).decode


@dataclass
class Instance:
    program: Program
    # V8's `functions` at each checkpoint, and the captures that those came from.
    checkpoints: list[bytes] = field(default_factory=list)
    captures: list[Capture] = field(default_factory=list)


def damaged(layer: Layer, capture: Capture, error: Exception) -> Diagnostic:
    why = error.strerror if isinstance(error, OSError) else error
    message = f"the capture {capture.file} of {layer.gate} cannot be used: {why}"
    return Diagnostic(
        "capture-damaged", message, "Collect the coverage again.", capture.test or None
    )


class Reader:
    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._by_name = cache(recogniser.by_name)
        self._answers: dict[tuple[object, ...], Answer] = {}
        self._programs: dict[tuple[object, ...], Program] = {}
        self.unmapped: dict[tuple[str, str], Unmapped] = {}
        self.faults: list[Diagnostic] = []

    def instances(self, folder: Path, layer: Layer) -> Iterator[Instance]:
        """Only one isolate's captures are held at a time."""
        isolates = defaultdict(list)
        for capture in layer.captures:
            if capture.kind == "v8":
                isolates[capture.instance].append(capture)
        dull: set[str] = set()
        for captures in isolates.values():
            found: dict[tuple[str, str, str | None], Instance | None] = {}
            try:
                for capture in captures:
                    for script in _decode((folder / capture.file).read_bytes()).result:
                        if script.url in dull:
                            continue
                        # Processes in separate containers can have one id, and so pass for one isolate.
                        if (key := (script.script_id, script.url, script.text)) not in found:
                            program = self._program(script, folder, layer, capture, dull)
                            found[key] = Instance(program) if program else None
                        if instance := found[key]:
                            instance.checkpoints.append(bytes(script.functions))
                            instance.captures.append(capture)
            except (OSError, ValueError, RecursionError) as error:
                # The other checkpoints are of no use either: a difference of two counts needs all of both.
                self.faults.append(damaged(layer, capture, error))
            else:
                yield from filter(None, found.values())

    def _program(
        self, script: _Script, folder: Path, layer: Layer, capture: Capture, dull: set[str]
    ) -> Program | None:
        """`dull` gains the URLs that can never be of interest."""
        url = script.url
        if url.startswith(_RUNTIME):
            dull.add(url)
            return None
        answer: Answer
        if script.text:
            answer = self._by_text(
                script.text, script.map, Place.of(url, layer.root), folder, layer.root
            )
        elif layer.unverified:
            top = _LENGTH.search(memoryview(script.functions)[:200])
            if (answer := self._by_name(url, int(top[1]) if top else 0, layer.root)) is None:
                dull.add(url)
        else:
            answer = None if "node_modules/" in url else "its text was not captured"
        if isinstance(answer, str):
            shown = url[:200] or "(no URL)"
            self.unmapped.setdefault(
                (shown, answer), Unmapped(shown, answer, f"{layer.gate}/{capture.file}")
            )
            return None
        return answer

    def _by_text(
        self, text: str, map_name: str | None, place: Place, folder: Path, root: str
    ) -> Answer:
        if (key := (text, map_name, place, root)) not in self._answers:
            source_map = _stored(folder, map_name) if map_name else None
            answer = self._recogniser.by_text(
                decoded(_stored(folder, text)), source_map, place, root
            )
            if isinstance(answer, Program):  # The same script may run from many a temporary folder.
                answer = self._programs.setdefault((text, map_name, *answer.links), answer)
            self._answers[key] = answer
        return self._answers[key]


def _stored(folder: Path, name: str) -> bytes:
    content = (folder / TEXTS / name).read_bytes() if _NAME.fullmatch(name) else b""
    if hashlib.sha256(content).hexdigest() != name:
        raise ValueError(f"{TEXTS}/{name} is not the text that it is named for")
    return content
