"""Asks one gate's processes for captures, and gathers what they leave."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Collection, Sequence
from importlib.metadata import distribution
from pathlib import Path
from threading import Lock

from msgspec import Struct

from truegreen.model.captures import LAYER, TEXTS, Capture, Layer
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic
from truegreen.runners.collecting.accounts import Accounts, reconcile
from truegreen.runners.protocol import Job
from truegreen.runners.recording.recorder import journal_settings, node_preload
from truegreen.state.codec import digest, dumps
from truegreen.state.files import stamp

# Commands, without their folder, that would refuse a probe, or hand its variables to a process that cannot reach it.
_LEFT_ALONE = (
    r"^(bwrap|chroot|deno|firejail|nsenter|sudo|unshare"
    r"|python[\d.]* (-\S+ )*-[a-zA-Z]*[IES]\w*|node (-\S+ )*--(experimental-)?permission)( |$)"
)


class Wanted(Struct, frozen=True):
    """What the policy asks to have measured."""

    # The sources, and the artifacts that are mapped to them.
    paths: frozenset[str]
    # The other files of the tree.
    is_bystander: Callable[[str], bool]
    is_virtual: Callable[[str], bool]


class Collector:
    """Threads may call it at once. `folder` is at the same path for children, who may write to it."""

    def __init__(self, job: Job, wanted: Wanted) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="captures-", dir=job.scratch))
        (self.folder / TEXTS).mkdir()
        self.runtimes: dict[str, str] = {}
        self.is_virtual = wanted.is_virtual
        self._job, self._wanted = job, wanted
        self._prefixes = _prefixes(job, wanted.paths)
        self._library = str(_lend_coverage(job)) if "PYTHONPATH" in self._prefixes else None
        self._captures: list[Capture] = []
        self._missing: list[Diagnostic] = []
        self._whole: list[str] = []
        self._lock = Lock()

    def env(self, test: str | None = "") -> dict[str, str]:
        """What has a child, and all that it starts, collect for `test`.

        None stands for a runner that takes many files, and whose probe tells them apart.
        """
        job, prefixes = self._job, self._prefixes
        # Code that comes from the cache has no counters.
        fixed = {"NODE_DISABLE_COMPILE_CACHE": "1"} if "NODE_OPTIONS" in prefixes else {}
        capture = {
            "test": test or "",
            "own": test is not None,
            "prefixes": prefixes,
            "fixed": fixed,
        }
        settings = journal_settings(job, self.folder, "main" if test is None else "child")
        settings["capture"] = capture | {"left_alone": _LEFT_ALONE, "library": self._library}
        probes = {
            name: (prefix + job.env.get(name, "")).removesuffix(":")
            for name, prefix in prefixes.items()
        }
        return {"TRUEGREEN_JOURNAL": json.dumps(settings), **fixed, **probes}

    def store(self, text: str) -> str:
        """Keep a script's text or its source map, and return its name."""
        content = text.encode(errors="replace")
        name = hashlib.sha256(content).hexdigest()
        with self._lock:
            if not (self.folder / TEXTS / name).exists():
                (self.folder / TEXTS / name).write_bytes(content)
        return name

    def add(self, capture: Capture) -> None:
        """Take in a capture that the adapter itself has put into `folder`."""
        self._captures.append(capture)

    def complete(self, test: str) -> None:
        """The adapter has added all that one run of `test` left. Each file that runs needs this, or a probe's word."""
        self._whole.append(test)

    def miss(self, diagnostic: Diagnostic) -> None:
        """Its `path` is the test file, if there is one."""
        self._missing.append(diagnostic)

    def accounts(self, tests: Sequence[TestFile] | None) -> Accounts:
        """What the processes have left, and what is missing. `tests` is None for a command gate."""
        wanted = self._wanted
        # Vitest's type tests run no code.
        expected = (
            [""]
            if tests is None
            else [test.file for test in tests if not test.project.endswith("(types)")]
        )
        found = reconcile(self.folder, self._job.root, wanted.is_bystander, expected, self._whole)
        found.runtimes |= self.runtimes
        found.captures = [
            one for one in (*found.captures, *self._captures) if not wanted.is_virtual(one.test)
        ]
        found.missing = [
            one for one in (*found.missing, *self._missing) if not wanted.is_virtual(one.path or "")
        ]
        return found

    def seal(self, gate: str, tree: str, found: Accounts, target: Path) -> None:
        """Move the captures to `target`, with their `layer.json`."""
        layer = Layer(
            gate=gate,
            tree=tree,
            root=str(self._job.root),
            runtimes=found.runtimes,
            captures=found.captures,
            missing=found.missing,
        )
        (self.folder / LAYER).write_text(dumps(layer, indent=1))
        target.parent.mkdir(exist_ok=True)
        shutil.move(self.folder, target)


def _prefixes(job: Job, paths: Collection[str]) -> dict[str, str]:
    """What goes before the value of each variable through which a probe arrives.

    A child in a language that has no source is spared the cost.
    """
    is_python = {path.endswith(".py") for path in paths}
    is_python.update([job.gate.language == "python"] if job.gate.language else [])
    for_node = {"NODE_OPTIONS": node_preload(job)} if False in is_python else {}
    return for_node | (
        {"PYTHONPATH": f"{job.probes / 'python-path' / 'at-start'}:"} if True in is_python else {}
    )


def _lend_coverage(job: Job) -> Path:
    """A folder that holds only our coverage.py, where the project's interpreter can also keep its bytecode."""
    ours = Path(str(distribution("coverage").locate_file("coverage")))
    folder = job.cache / f"coverage-{digest(stamp(ours, ('__pycache__',)))}"
    if not folder.exists():
        shutil.copytree(ours, job.scratch / "library" / "coverage")
        shutil.move(job.scratch / "library", folder)
    return folder
