"""Asks a run's processes for a record, and gives each passing file its own part of it."""

import json
import tempfile
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from truegreen.config.gates import TestGate
from truegreen.model.outcome import FileResult
from truegreen.model.verdict import Verdict
from truegreen.runners.events import Used
from truegreen.runners.protocol import Job, as_runner_job
from truegreen.runners.recording.amendments import doubt_attached_databases, expose_modules_in_data
from truegreen.runners.recording.facts import DAMAGED, Facts
from truegreen.runners.recording.journals import CLOSING, MAIN, Extract, Journals
from truegreen.runners.recording.lines import Lines
from truegreen.runners.recording.seen import Seen

# Adds or takes out what only the adapter knows of, given the test's file and a way to get any file's text.
Amendment = Callable[[Seen, str, Callable[[str], str]], None]


def journal_settings(job: Job, folder: Path, name: str) -> dict[str, object]:
    return {
        "folder": str(folder),
        "name": name,
        "role": "main" if name == MAIN else "child",
        "runner": job.gate.runner.name if isinstance(job.gate, TestGate) else None,
        "root": str(job.root),
        "checkout": str(job.checkout),
        # Outside the tree, these are where one test file can leave something for another.
        "common": [job.env[name] for name in ("HOME", "TMPDIR") if name in job.env],
        "lent": sorted(
            {str(home / path) for home in (job.root, job.checkout) for path in job.lent}
        ),
    }


def node_preload(job: Job) -> str:
    """What goes first in `NODE_OPTIONS`."""
    return f"--require {json.dumps(str(job.probes / 'watch' / 'start.cjs'), ensure_ascii=False)} "


class Recorder:
    """Threads may call it at once. It credits nothing in a run that collects coverage."""

    def __init__(self, job: Job, amend: Amendment | None = None, *, whole: bool = False) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="journals-", dir=job.scratch))
        self._job, self.amend = job, amend
        self._facts = Facts(job, self.folder, whole=whole)
        self._journals = Journals(self.folder, self._facts)
        self._lines = Lines(self.folder, job.root, self._text)
        self._lock = Lock()

    def env(self, name: str = MAIN) -> dict[str, str]:
        """What a probe needs to write the journal `name`."""
        if self._job.records == "none":
            return {}
        return {"TRUEGREEN_JOURNAL": json.dumps(journal_settings(self._job, self.folder, name))}

    def node_env(self, name: str = MAIN) -> dict[str, str]:
        """The same, with the probe put before the project's own preloads."""
        ours = "" if self._job.records == "none" else node_preload(self._job)
        return self.env(name) | {"NODE_OPTIONS": ours + self._job.env.get("NODE_OPTIONS", "")}

    def extract(self, marks: Collection[Used]) -> Extract:
        """What the journals said at these marks. Without any, nothing is known."""
        found = Extract()
        found.seen.doubts.update(mark.opaque for mark in marks if mark.opaque)
        for mark in marks:
            found.seen.add(Seen(leaves=mark.leaves))
        if not found.seen.doubts and not (marks and all(mark.journal for mark in marks)):
            found.seen.doubts.add(DAMAGED)
        latest = {mark.journal: mark.size for mark in marks if mark.journal}
        with self._lock:
            for name, size in latest.items():
                self._journals.read(
                    name,
                    size,
                    found,
                    in_runner=name == MAIN or as_runner_job(self._job).gate.runner.name == "jest",
                )
        return found

    def credit(self, result: FileResult, extract: Extract) -> FileResult:
        """Add to a pass what it used, with all that its children and the run's teardown have used by now."""
        if not self._is_recorded(result):
            return result
        whole = Extract(children=list(extract.children))
        whole.seen.add(extract.seen)
        with self._lock:
            if self._journals.exists(CLOSING):
                self._journals.read(CLOSING, None, whole, in_runner=True)
            self._add_children(whole)
            seen, file = whole.seen, result.test.file
            if file not in seen.modules and file not in seen.read and not seen.doubts:
                seen.doubts.add("it was not seen to be loaded")
            if self.amend:
                self.amend(seen, file, self._text)
            expose_modules_in_data(seen, self._text)
            doubt_attached_databases(seen, self._text)
            self._lines.amend(seen, file)
        if seen.strays:
            problem = f"it loaded {min(seen.strays)} from the checkout, so it may have tested unstaged code"
            return replace(result, status=Verdict.INCOMPLETE, problem=problem)
        own = frozenset(extract.seen.runtimes)
        return replace(
            result, usage=seen.usage(), runtimes=own, child_runtimes=frozenset(seen.runtimes - own)
        )

    def credit_alone(self, result: FileResult, name: str) -> FileResult:
        """For a file that had a process to itself, whose journal is `name`."""
        credited = (
            self.credit(result, self.extract([Used(journal=name)]))
            if self._is_recorded(result)
            else result
        )
        with self._lock:
            self._journals.forget(name)
        return credited

    def write(self, name: str, facts: Iterable[tuple[str, str]]) -> None:
        """Keep a journal for a runner that no probe can enter."""
        (self.folder / name).write_text("".join(f"{json.dumps(fact)}\n" for fact in facts))

    def _text(self, path: str) -> str:
        return self._facts.functions.text(path)

    def _is_recorded(self, result: FileResult) -> bool:
        statuses = {"passes": (Verdict.PASS,), "all": (Verdict.PASS, Verdict.FAIL), "none": ()}
        return result.status in statuses[self._job.records] and not self._job.collector

    def _add_children(self, whole: Extract) -> None:
        done = set()
        for name in whole.children:  # It grows as they are read.
            if name in done:
                continue
            done.add(name)
            if self._journals.exists(name):
                self._journals.read(name, None, whole, in_runner=False)
            else:
                whole.seen.doubts.add("a child process or thread left no record")
