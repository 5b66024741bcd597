"""The JSON documents: what a check will do and why, and then what came of it.

They are for display and for storage. A check decides on the values in `model.gate`, and these are
made from those.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from truegreen.model.cases import CaseTotals
from truegreen.model.controls import ChangeEntry, ControlOutcome, Reaction
from truegreen.model.guards import GuardFailure
from truegreen.model.outcome import Attachment, Failure
from truegreen.model.rules import RuleEntry
from truegreen.model.shards import Shard, Terms, Timing
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.model.weakening import Weakening

SCHEMA = 1


class Action(StrEnum):
    """What a plan does with a gate or a test."""

    RUN = "run"
    # An earlier pass holds.
    REUSE = "reuse"
    SKIP = "skip"
    # It cannot be planned before another gate has run.
    PENDING = "pending"


class Why(StrEnum):
    """The kinds of reason. `report.reasons` has the words for each."""

    ALL = "all"
    ALWAYS = "always"
    FAILED_LAST = "failed-last"
    OLD_PASS = "old-pass"
    NO_REUSE = "no-reuse"
    NO_BASE = "no-base"
    KEY_CHANGED = "key-changed"
    INPUT = "input"
    SHARED = "shared"
    UNKNOWN = "unknown"
    REACHES = "reaches"
    OPEN = "open"
    SERVED = "served"
    FUNCTION = "function"
    TOP_LEVEL = "top-level"
    NAME = "name"
    LOADED = "loaded"
    READ = "read"
    OPENED = "opened"
    LISTED = "listed"
    PROBED = "probed"
    SHADOWED = "shadowed"
    LINK = "link"
    LENT = "lent"
    PACKAGE = "package"
    OPAQUE = "opaque"
    WITNESS = "witness"
    PRECEDES = "precedes"
    FOLLOWS = "follows"
    SHARES_PROCESS = "shares-process"
    SHARES_SERVICE = "shares-service"
    THRESHOLD = "threshold"
    DISTRUSTED = "distrusted"
    OUTSIDE = "outside"
    UPSTREAM = "upstream"
    NEEDED = "needed"
    TRIGGER = "trigger"
    PASSED = "passed"
    UNREACHED = "unreached"
    FILTERED = "filtered"
    STAGE = "stage"
    WAITING = "waiting"
    BLOCKED = "blocked"
    ELSEWHERE = "elsewhere"
    PLANNED = "planned"
    PLAN_KEY = "plan-key"


# The reasons that come of having loaded a module.
THROUGH_LOADING = (Why.FUNCTION, Why.TOP_LEVEL, Why.NAME, Why.LOADED)


class Reason(Struct, frozen=True):
    """Why something runs or does not, for the user to read.

    `chain` leads to the test from the changed `path`, or from the file that makes the test open.
    """

    kind: Why
    path: str | None = None
    chain: tuple[str, ...] = ()
    detail: str | None = None

    @classmethod
    def about(cls, kind: Why, path: str) -> "Reason":
        """The reason that is one path's doing, with nothing between it and the test."""
        return cls(kind, path, (path,))


class TestEntry(Struct, frozen=True, kw_only=True):
    """One test file of a gate."""

    file: str
    project: str = ""
    action: Action
    status: Verdict | None = None
    flaky: bool = False
    reasons: tuple[Reason, ...]
    passed: int = 0
    skipped: int = 0
    # In a plan, `run` counts only the cases that the file's last pass knew of.
    cases: CaseTotals = CaseTotals(0, 0)
    # Known only for a file that ran.
    skipped_titles: tuple[str, ...] = ()
    seconds: float = 0.0
    failures: tuple[Failure, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    problem: str | None = None
    quarantined: str | None = None
    # The changed modules that some test must load for this one to be reused.
    awaits: tuple[str, ...] = ()
    # The loaders under which that must happen.
    loaders: tuple[str, ...] = ()
    # It leaves something that other files can meet, so shards must not part it from them.
    affects_others: bool = False
    # Another shard owns it, and this one has it for company.
    guest: bool = False

    @property
    def test(self) -> TestFile:
        """Its identity within the gate."""
        return TestFile(self.file, self.project)


class GateEntry(Struct, frozen=True, kw_only=True):
    """One gate. A command has no tests."""

    name: str
    key: str | None = None
    engine: str | None = None
    base: str | None = None
    action: Action
    status: Verdict | None = None
    seconds: float = 0.0
    reasons: tuple[Reason, ...] = ()
    tests: Sequence[TestEntry] = []
    diagnostics: Sequence[Diagnostic] = []
    # The path of its log within the run directory.
    log: str | None = None
    reproduce: str | None = None

    def times(self) -> list[Timing]:
        """How long each file that ran took."""
        ran = (test for test in self.tests if test.action is Action.RUN and test.status)
        return [
            Timing(self.name, test.file, test.project, test.seconds, test.affects_others)
            for test in ran
        ]


class GuardEntry(Struct, frozen=True, kw_only=True):
    """One guard contract."""

    name: str
    kind: str
    call: str
    engine: str | None = None
    action: Action
    status: Verdict | None = None
    seconds: float = 0.0
    reasons: tuple[Reason, ...]
    # How many were judged, and how many of those failed under a waiver.
    cases: int = 0
    waived: int = 0
    failures: Sequence[GuardFailure] = []
    diagnostics: Sequence[Diagnostic] = []
    log: str | None = None
    reproduce: str | None = None


class ControlEntry(Struct, frozen=True, kw_only=True):
    """One control: a deliberate edit, and whether the tests caught it."""

    name: str
    action: Action
    status: Verdict | None = None
    outcome: ControlOutcome | None = None
    expect: str = "caught"
    seconds: float = 0.0
    reasons: tuple[Reason, ...] = ()
    # The rest is known only for one that ran. `tree` is the edited one.
    tree: str | None = None
    # Where the first edit is.
    path: str | None = None
    line: int | None = None
    diff: str | None = None
    reactions: Sequence[Reaction] = []
    diagnostics: Sequence[Diagnostic] = []
    log: str | None = None


def is_elsewhere(entry: GateEntry | TestEntry | ControlEntry | GuardEntry) -> bool:
    """Whether a document says that another shard owns this part."""
    return any(reason.kind is Why.ELSEWHERE for reason in entry.reasons)


class Cause(Struct, frozen=True, kw_only=True):
    """One of the largest causes of a big run, and what the user can do about it."""

    kind: Why
    # The paths that its reasons name, the costliest first.
    paths: tuple[str, ...]
    gates: tuple[str, ...]
    # How many test files and command gates run for it.
    files: int
    commands: int
    # Its part of all that runs, from 0 to 1: by time, or if `seconds` is None, by count.
    share: float
    seconds: float | None
    # How many of all the run's files and commands have no time on record.
    untimed: int
    message: str
    hint: str


class Document(Struct, frozen=True, kw_only=True):
    """What every JSON document has."""

    schema: int = SCHEMA
    tree: str | None
    diagnostics: Sequence[Diagnostic] = []


class SelectedValue(Document, frozen=True, kw_only=True):
    """What a selector yields, unless `diagnostics` say why that is not known."""

    value: object = None


class Plan(Document, frozen=True, kw_only=True):
    """What a check will do."""

    base: str | None
    plan_id: str
    # Each path that differs from the base, with git's letter for how.
    changes: Mapping[str, str]
    # Only some of the tests or gates were asked for.
    partial: bool
    # The `full` gates that this check leaves to a full run.
    left_out: Sequence[str]
    gates: Sequence[GateEntry]
    rules: Sequence[RuleEntry] = []
    guards: Sequence[GuardEntry] = []
    controls: Sequence[ControlEntry] = []
    weakened: Sequence[Weakening] = []
    terms: Terms | None = None
    shard: Shard | None = None
    # Only `plan` gives them.
    times: Sequence[Timing] = []
    # Only a big run has them.
    causes: Sequence[Cause] = []


class LastReport(Struct, frozen=True):
    """A coverage report, and the sources that have come, gone or changed since it was made."""

    report_dir: str
    stale: bool
    changed: list[str]


class RunRecord(Plan, frozen=True, kw_only=True):
    """A finished run: its plan, with each part as it ended."""

    verdict: Verdict
    run_dir: str
    started: str
    seconds: float
    # The object of the shared ledger that holds what this run proved.
    published: str | None = None
    # Only `controls --change` gives it.
    change: ChangeEntry | None = None
    # Only `show` gives it.
    last_report: LastReport | None = None

    @property
    def is_covered(self) -> bool:
        """Whether it is a `CoverageRecord`, whose module a check need not load."""
        return hasattr(self, "report_dir")


def no_run(diagnostics: Sequence[Diagnostic]) -> RunRecord:
    """The record of a run that never began."""
    return RunRecord(
        tree=None,
        diagnostics=diagnostics,
        base=None,
        plan_id="",
        changes={},
        partial=False,
        left_out=[],
        gates=[],
        verdict=Verdict.INCOMPLETE,
        run_dir="",
        started="",
        seconds=0.0,
    )
