"""Reads a layer's captures, and gathers what V8 counted in each instance of each script."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from truegreen.features.coverage.javascript.locations import Location, is_installed
from truegreen.features.coverage.javascript.recognise import Answer, NoCredit, Program, Recogniser
from truegreen.features.coverage.javascript.texts import decoded
from truegreen.model.captures import TEXTS, Capture, Layer
from truegreen.model.covered import Unmapped
from truegreen.model.verdict import Diagnostic

_TOP_LEVEL_RANGE = re.compile(rb'"startOffset":\s*0,\s*"endOffset":\s*(\d+)')
_SHA256 = re.compile(r"[0-9a-f]{64}")
# What the runtime and vite make up for themselves.
_RUNTIME_URLS = (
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
    # Names in the layer's folder of texts.
    text: str | None = None
    map: str | None = None


class _Document(Struct):
    result: list[_Script]


_DOCUMENT = msgspec.json.Decoder(_Document)


class Instance(Struct):
    """One loading of a script into one isolate."""

    program: Program
    # V8's `functions` at each checkpoint, and the captures that those came from.
    checkpoints: list[bytes] = []
    captures: list[Capture] = []


def damaged(layer: Layer, capture: Capture, error: Exception) -> Diagnostic:
    """The complaint about a capture that cannot be read."""
    why: object = error
    if isinstance(error, OSError):
        why = error.strerror
    message = f"the capture {capture.file} of {layer.gate} cannot be used: {why}"
    hint = "Collect the coverage again."
    return Diagnostic("capture-damaged", message, hint, capture.test or None)


class CaptureReader:
    """Finds the instances that are evidence for some source, and notes what could not be used."""

    def __init__(self, recogniser: Recogniser) -> None:
        self.unmapped: dict[tuple[str, str], Unmapped] = {}
        self.faults: list[Diagnostic] = []
        self._recogniser = recogniser
        self._by_name = cache(recogniser.by_name)
        self._answers: dict[tuple[object, ...], Answer] = {}
        self._programs: dict[tuple[object, ...], Program] = {}
        # The URLs that can never be of interest in the layer that is being read.
        self._ignored_urls: set[str] = set()

    def instances(self, folder: Path, layer: Layer) -> Iterator[Instance]:
        """Read a layer. Only one isolate's captures are in memory at a time."""
        self._ignored_urls = set()
        isolates = defaultdict(list)
        for capture in layer.captures:
            if capture.kind == "v8":
                isolates[capture.instance].append(capture)
        for captures in isolates.values():
            yield from self._read_isolate(folder, layer, captures)

    def _read_isolate(self, folder: Path, layer: Layer, captures: list[Capture]) -> list[Instance]:
        found: dict[tuple[str, str, str | None], Instance | None] = {}
        ignored_urls = self._ignored_urls
        for capture in captures:
            try:
                for script in _DOCUMENT.decode((folder / capture.file).read_bytes()).result:
                    if script.url in ignored_urls:
                        continue
                    # Processes in separate containers can have one id, and so pass for one isolate.
                    key = (script.script_id, script.url, script.text)
                    if key not in found:
                        found[key] = self._new_instance(script, folder, layer, capture)
                    if instance := found[key]:
                        instance.checkpoints.append(bytes(script.functions))
                        instance.captures.append(capture)
            except (OSError, ValueError, RecursionError) as error:
                # The other checkpoints are of no use either: a difference of two counts needs all
                # of both.
                self.faults.append(damaged(layer, capture, error))
                return []
        return [instance for instance in found.values() if instance]

    def _new_instance(
        self, script: _Script, folder: Path, layer: Layer, capture: Capture
    ) -> Instance | None:
        answer = self._recognise(script, folder, layer)
        if isinstance(answer, Program):
            return Instance(answer)
        if isinstance(answer, NoCredit):
            url = script.url[:200] or "(no URL)"
            unmapped = Unmapped(url, answer.why, f"{layer.gate}/{capture.file}")
            self.unmapped.setdefault((url, answer.why), unmapped)
        return None

    def _recognise(self, script: _Script, folder: Path, layer: Layer) -> Answer:
        if script.url.startswith(_RUNTIME_URLS):
            self._ignored_urls.add(script.url)
            return None
        if script.text:
            where = Location.of_script(script.url, layer.root)
            return self._by_text(script.text, script.map, where, folder, layer.root)
        if layer.unverified:
            answer = self._by_name(script.url, _length(script), layer.root)
            if answer is None:
                self._ignored_urls.add(script.url)
            return answer
        if is_installed(script.url):
            return None
        return NoCredit("its text was not captured")

    def _by_text(
        self, text_name: str, map_name: str | None, where: Location, folder: Path, root: str
    ) -> Answer:
        key = (text_name, map_name, where, root)
        if key in self._answers:
            return self._answers[key]
        source_map = None
        if map_name:
            source_map = _stored_text(folder, map_name)
        content = decoded(_stored_text(folder, text_name))
        answer = self._recogniser.by_text(content, source_map, where, root)
        if isinstance(answer, Program):  # The same script may run from many temporary folders.
            answer = self._programs.setdefault((text_name, map_name, *answer.links), answer)
        self._answers[key] = answer
        return answer


def _length(script: _Script) -> int:
    """The length of a script's text, from the range of its top level. 0 if that is not there."""
    if top_level := _TOP_LEVEL_RANGE.search(memoryview(script.functions)[:200]):
        return int(top_level[1])
    return 0


def _stored_text(folder: Path, name: str) -> bytes:
    if _SHA256.fullmatch(name):
        content = (folder / TEXTS / name).read_bytes()
        if hashlib.sha256(content).hexdigest() == name:
            return content
    raise ValueError(f"{TEXTS}/{name} is not the text that it is named for")
