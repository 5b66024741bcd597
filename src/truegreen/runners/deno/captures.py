"""Turns the profiles of `deno test --coverage` into a capture.

Deno's profiles count in code that it has compiled, so the texts that ran come from its cache.
"""

import json
import re
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from truegreen.model.verdict import Diagnostic
from truegreen.runners.places import tree_path
from truegreen.runners.protocol import CaptureSink, Job
from truegreen.state.codec import parsed
from truegreen.syntax.extents import width

# In a sandbox, what a child adds to the cache is gone when it ends.
_KEEP_EMITTED = (
    'root=$1; shift; "$@"; status=$?; '
    'cp -R "$DENO_DIR/gen/file$root" "$0" 2>/dev/null; exit $status'
)
_MAP = "//# sourceMappingURL=data:application/json;base64,"
# Deno imports CommonJS through a module of its own under the same URL, with one branch here.
_BRANCH_OF_FACADE = (189, 263)

_Json = dict[str, Any]


class _Code(Struct, frozen=True):
    text: str
    encoded_map: str | None = None


def note_version(job: Job, collector: CaptureSink, program: str) -> None:
    """Ask Deno for its version, for the layer's list of runtimes."""
    answer = job.scratch / "deno-version"
    answer.write_bytes(b"")
    job.run([program, "--version"], stdout=answer)
    if found := re.search(r"(?m)^deno (\S+)", answer.read_text(errors="replace")):
        collector.note_runtime("deno", found[1])


class DenoCapture:
    """Collects coverage for one run of one file. `folder` is its own."""

    def __init__(self, job: Job, collector: CaptureSink, folder: Path) -> None:
        self._job = job
        self._collector = collector
        self._name = folder.name
        self._profiles = folder / "profiles"
        self._emitted = folder / "emitted"

    def command(self, command: Sequence[str]) -> list[str]:
        """The same `deno test`, which leaves its profiles and its compiled code behind."""
        wrapper = ["sh", "-c", _KEEP_EMITTED, str(self._emitted), str(self._job.root)]
        return [*wrapper, *command, f"--coverage={self._profiles}", "--coverage-raw-data-only"]

    def env(self) -> dict[str, str]:
        """The variables that `command` needs."""
        cache = self._job.env.get("DENO_DIR") or str(self._job.cache / "deno")
        return {"DENO_DIR": cache, "DENO_COVERAGE_DIR": str(self._profiles)}

    def gather(self, test: str) -> None:
        """Hand the capture to the collector, once the process has ended by itself."""
        try:
            files = sorted(self._profiles.glob("*.json"))
            profiles = [parsed(file.read_bytes()) for file in files]
            scripts = self._with_texts(profiles, test)
        except (OSError, ValueError, LookupError, TypeError):
            message = "Deno left a profile that cannot be read"
            self._collector.miss(Diagnostic("capture-damaged", message, None, test))
            return
        file = f"{self._name}.json"
        (self._collector.folder / file).write_text(json.dumps({"result": scripts}))
        self._collector.add(file, test, self._name)
        if profiles:
            self._collector.complete(test)

    def _with_texts(self, profiles: Sequence[_Json], test: str) -> list[_Json]:
        """The profiles of the tree's files, each with the names of its text and its map."""
        scripts: list[_Json] = []
        ran = set()
        found = set()
        for profile in profiles:
            path = self._tree_path(profile["url"])
            if not path:
                continue
            ran.add(path)
            if code := self._code_that_ran(path, profile["functions"]):
                found.add(path)
                # The profiles of a process and of its children are mixed, so their ids may clash.
                scripts.append(profile | self._store(code) | {"scriptId": str(len(scripts))})
        for path in sorted(ran - found):
            if (self._job.files / path).exists():
                message = f"the code that Deno ran for {path} is not in its cache"
                self._collector.miss(Diagnostic("capture-lost", message, None, test))
        return scripts

    def _tree_path(self, url: str) -> str | None:
        parts = urlsplit(url)
        if parts.scheme != "file":
            return None
        return tree_path(self._job, unquote(parts.path))

    def _code_that_ran(self, path: str, functions: list[_Json]) -> _Code | None:
        """None unless its text is of the length that V8 saw."""
        try:
            code = self._read_code(path)
        except (OSError, ValueError):
            return None
        length = max(function["ranges"][0]["endOffset"] for function in functions)
        if _may_be_facade(path, functions):
            return None
        for text in (code.text, code.text.removeprefix("\ufeff")):
            if width(text) == length:
                return _Code(text, code.encoded_map)
        return None

    def _read_code(self, path: str) -> _Code:
        if path.endswith((".js", ".mjs", ".cjs")):
            return _Code((self._job.files / path).read_bytes().decode())
        emitted = (self._emitted / f"{path}.js").read_bytes().decode()
        text, _, rest = emitted.rpartition(_MAP)
        if not rest:
            return _Code(text)
        return _Code(text, rest.partition("\n")[0])

    def _store(self, code: _Code) -> dict[str, str]:
        names = {"text": self._collector.store(code.text)}
        if code.encoded_map is not None:
            names["map"] = self._collector.store(b64decode(code.encoded_map).decode())
        return names


def _may_be_facade(path: str, functions: list[_Json]) -> bool:
    if not path.endswith(("js", ".cts")) or len(functions) != 1:
        return False
    blocks = functions[0]["ranges"][1:]
    return [(block["startOffset"], block["endOffset"]) for block in blocks] == [_BRANCH_OF_FACADE]
