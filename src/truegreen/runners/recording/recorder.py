"""Has a run's processes keep journals, and gives each test file its usage from them."""

import json
import tempfile
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from truegreen.model.outcome import FileResult
from truegreen.model.runtimes import Runtime
from truegreen.model.usage import Usage
from truegreen.model.verdict import Verdict
from truegreen.runners.events import Used
from truegreen.runners.journal_settings import MAIN, journal_settings, node_preload
from truegreen.runners.protocol import JOURNALS, Job
from truegreen.runners.recording.amendments import doubt_attached_databases, expose_modules_in_data
from truegreen.runners.recording.facts import FactReader
from truegreen.runners.recording.journals import CLOSING, Extract, Journals
from truegreen.runners.recording.lines import LineNumbers
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import DAMAGED, UsageBuilder

# Adds to the usage of a test file, or takes out of it, what only the adapter knows of.
Amendment = Callable[[UsageBuilder, str, Texts], None]

# The journal of what the runner did only to compile style sheets.
_STYLES = "styles"
_RECORDED_STATUSES = {
    "passes": (Verdict.PASS,),
    "all": (Verdict.PASS, Verdict.FAIL),
    "none": (),
}


class Recorder:
    """Records usage for one run. Threads may call it at once.

    It records nothing in a run that collects coverage. With `whole`, a module that is loaded
    counts as read. `workers_compile` says that the runner compiles code in its workers too, and
    not only in its main process.
    """

    def __init__(self, job: Job, *, whole: bool = False, workers_compile: bool = False) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=JOURNALS, dir=job.scratch))
        # Set by an adapter whose one Python process imports and runs all the files.
        self.holds_all_files = False
        # What an adapter has to tell its own probes.
        self.settings: dict[str, object] = {}
        self._job = job
        self._workers_compile = workers_compile
        self._amendments: list[Amendment] = []
        self.texts = Texts(job.files)
        self.facts = FactReader(job, self.folder, self.texts, whole=whole)
        self._journals = Journals(self.folder, self.facts)
        self._line_numbers = LineNumbers(self.folder, job.root, self.texts)
        self._lock = Lock()

    def amend_with(self, amendment: Amendment) -> None:
        """Have every usage go through this, before the amendments that all runners share."""
        self._amendments.append(amendment)

    def env(self, name: str = MAIN) -> dict[str, str]:
        """The variables that have a probe write the journal `name`."""
        if self._job.records == "none":
            return {}
        settings = journal_settings(self._job, self.folder, name) | self.settings
        return {"TRUEGREEN_JOURNAL": json.dumps(settings)}

    def node_env(self, name: str = MAIN) -> dict[str, str]:
        """The same, with Node's probe put before the project's own preloads."""
        options = self._job.env.get("NODE_OPTIONS", "")
        if self._job.records != "none":
            options = node_preload(self._job) + options
        return self.env(name) | {"NODE_OPTIONS": options}

    def extract(self, marks: Collection[Used]) -> Extract:
        """What the journals said at these marks. Without any mark, nothing is known."""
        extract = Extract(told_by(marks))
        sizes = {mark.journal: mark.size for mark in marks if mark.journal}
        with self._lock:
            for name, size in sizes.items():
                if name != MAIN:
                    self._journals.read(name, size, extract, in_runner=self._workers_compile)
            if self._journals.exists(_STYLES) and extract.usage.has_style_sheet():
                extract.children.append(_STYLES)
            if MAIN in sizes:
                self._journals.read(MAIN, sizes[MAIN], extract, in_runner=True)
        return extract

    def credit(self, result: FileResult, extract: Extract) -> FileResult:
        """Give a result its usage, with what its children and the run's teardown have used by now.

        A file that loaded code from the user's working tree becomes incomplete.
        """
        if not self.is_recorded(result):
            return result
        with self._lock:
            usage = self._with_children(extract)
            self.amend(usage, result.test.file)
        return with_usage(result, usage, usage.build(), frozenset(extract.usage.runtimes))

    def credit_alone(self, result: FileResult, name: str) -> FileResult:
        """As `credit`, for a file that had a process to itself, whose journal is `name`."""
        if self.is_recorded(result):
            result = self.credit(result, self.extract([Used(journal=name)]))
        with self._lock:
            self._journals.forget(name)
        return result

    def write(self, name: str, facts: Iterable[tuple[str, str]]) -> None:
        """Write the journal of a process that no probe can enter."""
        lines = [f"{json.dumps(fact)}\n" for fact in facts]
        (self.folder / name).write_text("".join(lines))
        self._journals.written_afterwards.add(name)

    def is_recorded(self, result: FileResult) -> bool:
        """Whether the job wants a usage for this result."""
        if self._job.collector:
            return False
        return result.status in _RECORDED_STATUSES[self._job.records]

    def _with_children(self, extract: Extract) -> UsageBuilder:
        """A copy of its usage, with the run's teardown and all the processes that were started."""
        whole = Extract(children=list(extract.children))
        whole.usage.add(extract.usage)
        if self._journals.exists(CLOSING):
            self._journals.read(CLOSING, None, whole, in_runner=True)
        done = set()
        for name in whole.children:  # It grows as they are read.
            if name in done:
                continue
            done.add(name)
            if self._journals.exists(name):
                self._journals.read(name, None, whole, in_runner=False)
            else:
                whole.usage.doubts.add("a child process or thread left no record")
        return whole.usage

    def amend(self, usage: UsageBuilder, test: str) -> None:
        """Add to a usage what no journal says by itself."""
        was_loaded = test in usage.modules or test in usage.read
        if not was_loaded and not usage.doubts:
            usage.doubts.add("it was not seen to be loaded")
        for amendment in self._amendments:
            amendment(usage, test, self.texts)
        expose_modules_in_data(usage, self.texts)
        doubt_attached_databases(usage, self.texts)
        self._line_numbers.amend(usage, test)


def told_by(marks: Collection[Used]) -> UsageBuilder:
    """What the marks themselves say. A journal may be lacking only for a reason that one gives."""
    usage = UsageBuilder()
    for mark in marks:
        if mark.opaque:
            usage.doubts.add(mark.opaque)
            if mark.only_opens:
                usage.mild_doubts.add(mark.opaque)
        if mark.leaves:
            usage.add_leaves(mark.leaves)
    lacks_journal = not marks or not all(mark.journal for mark in marks)
    if lacks_journal and not usage.doubts:
        usage.doubts.add(DAMAGED)
    return usage


def with_usage(
    result: FileResult, builder: UsageBuilder, usage: Usage, own_runtimes: frozenset[Runtime]
) -> FileResult:
    """The result with its usage, and with what else the builder of that knows."""
    if builder.strays:
        stray = min(builder.strays)
        problem = f"it loaded {stray} from the checkout, so it may have tested unstaged code"
        return replace(result, status=Verdict.INCOMPLETE, problem=problem)
    return replace(
        result,
        usage=usage,
        unwatched=builder.unwatched(),
        runtimes=own_runtimes,
        child_runtimes=frozenset(builder.runtimes - own_runtimes),
    )
