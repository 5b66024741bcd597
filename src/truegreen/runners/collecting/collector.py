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
from truegreen.model.runner_spec import RunnerLanguage
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic
from truegreen.runners.collecting.accounts import Accounts
from truegreen.runners.collecting.reconcile import reconcile
from truegreen.runners.journal_settings import MAIN, journal_settings, node_preload, python_preload
from truegreen.runners.protocol import Job
from truegreen.state.codec import digest, dumps
from truegreen.state.files import stamp

# Commands, without their folder, that would refuse a probe, or hand its variables to a process
# that cannot reach it.
_LEFT_ALONE = (
    r"^(bwrap|chroot|deno|firejail|nsenter|sudo|unshare"
    r"|python[\d.]* (-\S+ )*-[a-zA-Z]*[IES]\w*|node (-\S+ )*--(experimental-)?permission)( |$)"
)
# How the name of a project ends whose tests are only checked for types, and run no code.
_TYPE_TESTS = "(types)"


class Wanted(Struct, frozen=True):
    """What the policy asks to have measured."""

    # The sources, and the artifacts that are mapped to them.
    paths: frozenset[str]
    # Whether a path is one of the other files of the tree.
    is_bystander: Callable[[str], bool]
    # Whether a test file is listed in `coverage.virtual`.
    is_virtual: Callable[[str], bool]
    # The sources that have marks.
    marked: frozenset[str] = frozenset()


class Collector:
    """The `CaptureSink` of one gate, which in the end turns its captures into a layer."""

    def __init__(self, job: Job, wanted: Wanted) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="captures-", dir=job.scratch))
        (self.folder / TEXTS).mkdir()
        self._job = job
        self._wanted = wanted
        self._prefixes = _prefixes(job, wanted.paths)
        self._library: str | None = None
        if "PYTHONPATH" in self._prefixes:
            self._library = str(_lend_coverage(job))
        # What the adapter has said, beside what the journals say.
        self._told = Accounts()
        self._lock = Lock()

    def is_virtual(self, file: str) -> bool:
        """Whether this test file is listed in `coverage.virtual`, and so is not measured."""
        return self._wanted.is_virtual(file)

    def env(self, test: str | None = "") -> dict[str, str]:
        """The variables that have a child, and all that it starts, collect for `test`.

        None stands for a runner that takes many files, and whose probe tells them apart.
        """
        env = {"TRUEGREEN_JOURNAL": json.dumps(self._settings(test))}
        env |= self._fixed_variables()
        for name, prefix in self._prefixes.items():
            value = prefix + self._job.env.get(name, "")
            env[name] = value.removesuffix(":")
        return env

    def store(self, text: str) -> str:
        """Keep a script's text or its source map, and return its name."""
        content = text.encode(errors="replace")
        name = hashlib.sha256(content).hexdigest()
        file = self.folder / TEXTS / name
        with self._lock:
            if not file.exists():
                file.write_bytes(content)
        return name

    def add(self, file: str, test: str, instance: str) -> None:
        """Take in a V8 capture that the adapter itself has put into `folder`."""
        self._told.captures.append(Capture(file=file, test=test, instance=instance))

    def complete(self, test: str) -> None:
        """Say that all of one run of `test` is captured. Each file needs this or a probe's word."""
        self._told.whole.append(test)

    def miss(self, diagnostic: Diagnostic) -> None:
        """Say that a capture is lacking. The diagnostic's path is the test file, if any."""
        self._told.missing.append(diagnostic)

    def note_runtime(self, name: str, version: str) -> None:
        """Name a runtime that no probe enters."""
        self._told.runtimes[name] = version

    def accounts(self, tests: Sequence[TestFile] | None) -> Accounts:
        """What the processes have left, and what is missing. `tests` is None for a command gate."""
        told = self._told
        is_bystander = self._wanted.is_bystander
        found = reconcile(self.folder, self._job.root, is_bystander, _expected(tests), told.whole)
        found.runtimes |= told.runtimes
        found.readers.update(test for test, path in found.seen if self._holds_marks(path))
        captures = found.captures + told.captures
        found.captures = [one for one in captures if not self.is_virtual(one.test)]
        missing = found.missing + told.missing
        found.missing = [one for one in missing if not self.is_virtual(one.path or "")]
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

    def _holds_marks(self, path: str) -> bool:
        """A test can copy a whole folder, and name a file by way of a symlink."""
        file = (self._job.files / path).resolve()
        if not file.is_relative_to(self._job.files):
            return False
        name = str(file.relative_to(self._job.files))
        return name in self._wanted.marked or file.is_dir()

    def _settings(self, test: str | None) -> dict[str, object]:
        name = "child"
        if test is None:
            name = MAIN
        settings = journal_settings(self._job, self.folder, name)
        settings["capture"] = {
            "test": test or "",
            "own": test is not None,
            "prefixes": self._prefixes,
            "fixed": self._fixed_variables(),
            "left_alone": _LEFT_ALONE,
            "library": self._library,
            "marked": bool(self._wanted.marked),
        }
        return settings

    def _fixed_variables(self) -> dict[str, str]:
        if "NODE_OPTIONS" not in self._prefixes:
            return {}
        # Code that comes from the cache has no counters.
        return {"NODE_DISABLE_COMPILE_CACHE": "1"}


def _expected(tests: Sequence[TestFile] | None) -> list[str]:
    if tests is None:
        return [""]
    return [test.file for test in tests if not test.project.endswith(_TYPE_TESTS)]


def _prefixes(job: Job, paths: Collection[str]) -> dict[str, str]:
    """What goes before the value of each variable through which a probe arrives.

    A child in a language that has no source is spared the cost.
    """
    languages = {job.gate.language, *map(_language_of, paths)}
    prefixes = {}
    if "javascript" in languages:
        prefixes["NODE_OPTIONS"] = node_preload(job)
    if "python" in languages:
        prefixes["PYTHONPATH"] = f"{python_preload(job)}:"
    return prefixes


def _language_of(path: str) -> RunnerLanguage:
    if path.endswith(".py"):
        return "python"
    return "javascript"


def _lend_coverage(job: Job) -> Path:
    """A folder with only our coverage.py, where the project's Python can keep its bytecode."""
    ours = Path(str(distribution("coverage").locate_file("coverage")))
    version = digest(stamp(ours, ("__pycache__",)))
    folder = job.cache / f"coverage-{version}"
    if not folder.exists():
        shutil.copytree(ours, job.scratch / "library" / "coverage")
        shutil.move(job.scratch / "library", folder)
    return folder
