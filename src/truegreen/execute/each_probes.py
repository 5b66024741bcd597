"""Gives the children of an `each` gate a probe, where their program is Node or Python itself."""

import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from truegreen.execute.job import GateJob
from truegreen.model.outcome import FileResult
from truegreen.model.usage import Usage
from truegreen.runners.journal_settings import python_preload
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.versions import is_supported_runtime

_RUNTIMES = {"Node": re.compile(r"node(js)?"), "Python": re.compile(r"python[\d.]*")}
_FIRST_LINE = re.compile(r"#!\s*(?:\S*/env\s+)?(\S+)[ \t]*\n")
# The script that pnpm puts in `node_modules/.bin`, which does nothing but start Node.
_PNPM_SHIM = re.compile(r'#!/bin/sh\nbasedir=\$\(dirname .*\n\s*exec node  ?"\$basedir/', re.S)
# With these, Node refuses a preload, or would take its options from a file if it had none.
_CLASHING_OPTION = re.compile(r"--(env-file|(experimental-)?(permission|config-file))")
_BYTES_OF_HEAD = 4096


class EachProbes:
    """Records what each child uses. Threads may call it at once.

    A linter reads code as text and a runner loads it, and either way a file counts whole.
    """

    def __init__(self, job: GateJob) -> None:
        self._job = job
        self._recorder = Recorder(job, whole=True)

    def env(self, argv: list[str], journal: str) -> dict[str, str]:
        """The variables that have this command write the journal. Empty if it gets no probe."""
        runtime = self._runtime_of(argv)
        if runtime == "Node":
            return self._recorder.node_env(journal)
        if runtime == "Python":
            folders = [python_preload(self._job), self._job.env.get("PYTHONPATH", "")]
            search = os.pathsep.join(filter(None, folders))
            return self._recorder.env(journal) | {"PYTHONPATH": search}
        return {}

    def credit(self, result: FileResult, journal: str) -> FileResult:
        """The result with its usage, if the probe saw all of it. If not, the trace stands in."""
        credited = self._recorder.credit_alone(result, journal)
        if credited.usage is None or credited.usage.opaque:
            return result
        if self._may_lean_on_others(credited.usage):
            return result
        return structs.replace(credited, unwatched=result.unwatched)

    def _may_lean_on_others(self, usage: Usage) -> bool:
        """Whether it used a file that another child may have made, from files that it never saw."""
        workspace = self._job.workspace
        tracked = workspace.gate.on_built_tree.context.tree.blobs
        places = [self._job.files / path for path in usage.read if path not in tracked]
        common = {"home": workspace.home, "tmp": workspace.temp}
        for path in usage.visited:
            name, _, rest = path.lstrip("/").partition("/")
            places.append(common[name] / rest)
        return any(map(os.path.isfile, places)) or any("/.cache/" in path for path in usage.lent)

    def _runtime_of(self, argv: list[str]) -> str | None:
        job = self._job
        # A cache may answer for a file that is then never opened, and a browser reads unseen.
        if job.records == "none" or job.collector or job.gate.caches or job.gate.browses:
            return None
        if _CLASHING_OPTION.search(" ".join([*argv, job.env.get("NODE_OPTIONS", "")])):
            return None
        runtime = _runtime_named(argv[0]) or _runtime_named(self._interpreter_of(argv[0]))
        if runtime and is_supported_runtime(runtime, job.workspace.toolset):
            return runtime
        return None

    def _interpreter_of(self, program: str) -> str:
        head = self._head_of(program)
        if _PNPM_SHIM.match(head):
            return "node"
        if found := _FIRST_LINE.match(head):
            return found[1]
        return ""

    def _head_of(self, program: str) -> str:
        folders = self._job.env.get("PATH", "").split(os.pathsep)
        if "/" in program:
            folders = [""]
        for folder in folders:
            path = self._job.root / self._job.gate.dir / folder / program
            with suppress(OSError), self._as_seen_here(path).open("rb") as script:
                return script.read(_BYTES_OF_HEAD).decode(errors="replace")
        return ""

    def _as_seen_here(self, path: Path) -> Path:
        job = self._job
        if not path.is_relative_to(job.root):
            return path
        inside = path.relative_to(job.root)
        if any(inside.is_relative_to(lent) for lent in job.lent):
            return job.checkout / inside
        return job.files / inside


def _runtime_named(program: str) -> str | None:
    for runtime, pattern in _RUNTIMES.items():
        if pattern.fullmatch(os.path.basename(program)):
            return runtime
    return None
