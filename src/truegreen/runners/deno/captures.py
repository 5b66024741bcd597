"""Turns the profiles of `deno test --coverage` into a capture, with the texts that ran from Deno's cache."""

import json
import re
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from truegreen.model.captures import Capture
from truegreen.model.verdict import Diagnostic
from truegreen.runners.collecting.collector import Collector
from truegreen.runners.places import tree_path
from truegreen.runners.protocol import Job
from truegreen.state.codec import parsed
from truegreen.syntax.extents import width

# In a sandbox, what a child adds to the cache is gone when it ends.
_KEEP_EMITTED = 'root=$1; shift; "$@"; status=$?; cp -R "$DENO_DIR/gen/file$root" "$0" 2>/dev/null; exit $status'
_MAP = "//# sourceMappingURL=data:application/json;base64,"


def note_version(job: Job, collector: Collector, program: str) -> None:
    answer = job.scratch / "deno-version"
    answer.write_bytes(b"")
    job.run([program, "--version"], stdout=answer)
    collector.runtimes |= dict(re.findall(r"^(deno) (\S+)", answer.read_text(errors="replace")))


class DenoCapture:
    """For one run of one file. `folder` is its own."""

    def __init__(self, job: Job, collector: Collector, folder: Path) -> None:
        self._job, self._collector, self._name = job, collector, folder.name
        self._profiles, self._emitted = folder / "profiles", folder / "emitted"
        self.options = [f"--coverage={self._profiles}", "--coverage-raw-data-only"]
        self.wrapper = ["sh", "-c", _KEEP_EMITTED, str(self._emitted), str(job.root)]
        cache = job.env.get("DENO_DIR") or str(job.cache / "deno")
        self.env = {"DENO_DIR": cache, "DENO_COVERAGE_DIR": str(self._profiles)}

    def gather(self, test: str) -> None:
        """Call it once the process has ended by itself."""
        try:
            profiles = [parsed(path.read_bytes()) for path in sorted(self._profiles.glob("*.json"))]
            scripts = self._with_texts(profiles, test)
        except (OSError, ValueError, LookupError, TypeError):
            self._collector.miss(
                Diagnostic("capture-damaged", "Deno left a profile that cannot be read", None, test)
            )
            return
        (self._collector.folder / f"{self._name}.json").write_text(json.dumps({"result": scripts}))
        self._collector.add(Capture(file=f"{self._name}.json", test=test, instance=self._name))
        if profiles:
            self._collector.complete(test)

    def _with_texts(self, profiles: Sequence[dict[str, Any]], test: str) -> list[dict[str, Any]]:
        scripts: list[dict[str, Any]] = []
        ran, found = set(), set()
        for profile in profiles:
            url = urlsplit(profile["url"])
            if url.scheme != "file" or not (path := tree_path(self._job, unquote(url.path))):
                continue
            ran.add(path)
            if names := self._keep(path, profile["functions"]):
                found.add(path)
                # The profiles of a process and of its children are mixed, so their own ids may clash.
                scripts.append(profile | names | {"scriptId": str(len(scripts))})
        for path in sorted(path for path in ran - found if (self._job.files / path).exists()):
            message = f"the code that Deno ran for {path} is not in its cache"
            self._collector.miss(Diagnostic("capture-lost", message, None, test))
        return scripts

    def _keep(self, path: str, functions: list[dict[str, Any]]) -> dict[str, str] | None:
        """The names of a script's text and map, if those are of the length that V8 saw."""
        is_plain = path.endswith((".js", ".mjs", ".cjs"))
        try:
            text = (
                (self._job.files / path if is_plain else self._emitted / f"{path}.js")
                .read_bytes()
                .decode()
            )
        except (OSError, ValueError):
            return None
        code, _, rest = (text, "", "") if is_plain else text.rpartition(_MAP)
        length = max(function["ranges"][0]["endOffset"] for function in functions)
        fitting = next(
            (one for one in (code, code.removeprefix("\ufeff")) if width(one) == length), None
        )
        if fitting is None or _may_be_facade(path, functions):
            return None
        maps = (
            {"map": self._collector.store(b64decode(rest.partition("\n")[0]).decode())}
            if rest
            else {}
        )
        return {"text": self._collector.store(fitting), **maps}


def _may_be_facade(path: str, functions: list[dict[str, Any]]) -> bool:
    """Deno imports CommonJS through a module of its own under the same URL, which has one branch at this place."""
    blocks = [
        (block["startOffset"], block["endOffset"])
        for function in functions
        for block in function["ranges"][1:]
    ]
    return path.endswith(("js", ".cts")) and len(functions) == 1 and blocks == [(189, 263)]
