"""The adapter for mocha. Its probe is preloaded, and chooses among the files that mocha loads."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.config.globs import matching
from truegreen.model.outcome import Exit
from truegreen.model.suite import Project, Suite, TestFile
from truegreen.model.verdict import Diagnostic
from truegreen.runners.batch import run_batch
from truegreen.runners.channel import ask_for_listing
from truegreen.runners.flags import Flags
from truegreen.runners.node_options import node_flags, quoted, with_node_options
from truegreen.runners.places import gate_folder, listed_in_order, tree_files, walk
from truegreen.runners.protocol import NoListing, Report, RunnerJob, own_probes
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.recording.run_journal import RunJournal
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import DAMAGED, UsageBuilder

_CONFIG_OPTIONS = ("--config", "--package")


class _Facts(Struct):
    """The probe's answer to a request for a listing."""

    # In mocha's own order.
    tests: list[str]
    # What `--require` names.
    requires: list[str]
    # What `--file`, `--reporter` and `--ui` name.
    setup: list[str]
    configs: list[str]
    # Those that mocha has passed on to Node.
    node_options: list[str]


def listing(job: RunnerJob) -> Suite:
    """Ask mocha for its files, and for the code that it loads before them."""
    if job.gate.isolate:
        hint = "Remove `isolate`, or use an `each` gate."
        raise NoListing(Diagnostic("no-listing", "mocha's files always share a process", hint))
    facts = ask_for_listing(job, _argv(job), _preload(job, job.env), _Facts)
    tests = listed_in_order(job, facts.tests)
    project = Project("", gate_folder(job), tests, tree_files(job, facts.setup))
    requires = [f"--require={name}" for name in facts.requires]
    project = with_node_options(job, project, node_flags(job, [*facts.node_options, *requires]))
    named = Flags(_argv(job), _CONFIG_OPTIONS).values(*_CONFIG_OPTIONS)
    return Suite((project,), tree_files(job, [*named, *facts.configs]))


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Have one mocha load all of the gate's files, and run the cases of these."""
    within = None
    if job.gate.tests:
        within = list(matching(job.gate.tests, walk(job, "")))
    recorder = None
    if job.collector:
        env = job.collector.env(None)
    else:
        recorder = Recorder(job)
        recorder.amend_with(_LeftAtLoad(recorder.folder, job.root).amend)
        env = recorder.node_env()
    return run_batch(job, _argv(job), env | _preload(job, env), recorder, tests, report, within)


class _LeftAtLoad:
    """The files whose loading left state. Every file meets it, even if their cases do not run."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._journal = RunJournal(folder / "left-at-load")
        self._root = f"{root}/"
        self._files: set[str] = set()

    def amend(self, usage: UsageBuilder, test: str, _texts: Texts) -> None:
        """Say that `test` has met them."""
        for kind, file, *_ in self._journal.new_facts():
            if kind == "left":
                self._files.add(file.removeprefix(self._root))
        if self._journal.is_damaged:
            usage.doubts.add(DAMAGED)
        for path in self._files - {test}:
            usage.follows[path] = "import"


def _argv(job: RunnerJob) -> list[str]:
    command = job.gate.command or ("mocha",)
    return [*command, *job.gate.args]


def _preload(job: RunnerJob, env: Mapping[str, str]) -> dict[str, str]:
    """The `NODE_OPTIONS` of `env`, with mocha's own probe at their end."""
    options = env.get("NODE_OPTIONS", "")
    probe = own_probes(job) / "mocha-preload.cjs"
    return {"NODE_OPTIONS": f"{options} --require {quoted(probe)}"}
