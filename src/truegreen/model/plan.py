"""What a check will do and why, and then what came of it."""

from enum import StrEnum

from msgspec import Struct

from truegreen.model.controls import ChangeEntry, ControlOutcome, Reaction
from truegreen.model.guards import GuardFailure
from truegreen.model.outcome import Failure, FileResult
from truegreen.model.rules import RuleEntry
from truegreen.model.shards import Shard, Terms, Timing
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.model.weakening import Weakening

SCHEMA = 1


class Action(StrEnum):
    RUN = "run"
    REUSE = "reuse"
    SKIP = "skip"
    PENDING = "pending"


class Why(StrEnum):
    """The kinds of reason."""

    ALL = "all"
    ALWAYS = "always"
    FAILED_LAST = "failed-last"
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
    LISTED = "listed"
    PROBED = "probed"
    SHADOWED = "shadowed"
    LINK = "link"
    LENT = "lent"
    OPAQUE = "opaque"
    WITNESS = "witness"
    PRECEDES = "precedes"
    FOLLOWS = "follows"
    SHARES_PROCESS = "shares-process"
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
    """`chain` leads from the changed `path` to the test, or for an open test from the file that opens it."""

    kind: Why
    path: str | None = None
    chain: tuple[str, ...] = ()
    detail: str | None = None


class TestEntry(Struct, kw_only=True):
    file: str
    project: str = ""
    action: Action
    status: Verdict | None = None
    flaky: bool = False
    reasons: tuple[Reason, ...]
    passed: int = 0
    skipped: int = 0
    # Known only for a file that ran.
    skipped_titles: tuple[str, ...] = ()
    seconds: float = 0.0
    failures: tuple[Failure, ...] = ()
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
        return TestFile(self.file, self.project)

    def take(self, result: FileResult) -> None:
        self.status, self.flaky, self.seconds = (
            result.status,
            result.flaky,
            round(result.seconds, 3),
        )
        self.passed, self.skipped, self.skipped_titles = (
            result.passed,
            result.skipped,
            result.skipped_titles,
        )
        self.failures, self.problem = result.failures, result.problem


class GateEntry(Struct, kw_only=True):
    name: str
    key: str | None = None
    engine: str | None = None
    base: str | None = None
    action: Action
    status: Verdict | None = None
    seconds: float = 0.0
    reasons: tuple[Reason, ...] = ()
    tests: list[TestEntry] = []
    diagnostics: list[Diagnostic] = []
    # The path of its log within the run directory.
    log: str | None = None
    reproduce: str | None = None

    def times(self) -> list[Timing]:
        """Those of the files that ran."""
        ran = (test for test in self.tests if test.action is Action.RUN and test.status)
        return [
            Timing(self.name, test.file, test.project, test.seconds, test.affects_others)
            for test in ran
        ]


class GuardEntry(Struct, kw_only=True):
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
    failures: list[GuardFailure] = []
    diagnostics: list[Diagnostic] = []
    log: str | None = None
    reproduce: str | None = None


class ControlEntry(Struct, kw_only=True):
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
    reactions: list[Reaction] = []
    diagnostics: list[Diagnostic] = []
    log: str | None = None

    def conclude(self, outcome: ControlOutcome) -> None:
        self.outcome, self.status = outcome, outcome.verdict


def is_elsewhere(entry: GateEntry | TestEntry | ControlEntry | GuardEntry) -> bool:
    """Whether another shard owns it."""
    return any(reason.kind is Why.ELSEWHERE for reason in entry.reasons)


class Document(Struct, kw_only=True):
    """What every JSON document has."""

    schema: int = SCHEMA
    tree: str | None
    diagnostics: list[Diagnostic] = []


class SelectedValue(Document, kw_only=True):
    """What a selector yields, unless `diagnostics` say why that is not known."""

    value: object = None


class Plan(Document, kw_only=True):
    base: str | None
    plan_id: str
    # Each path that differs from the base, with git's letter for how.
    changes: dict[str, str]
    # Only some of the tests or gates were asked for.
    partial: bool
    # The `full` gates that this check leaves to a full run.
    left_out: list[str]
    gates: list[GateEntry]
    rules: list[RuleEntry] = []
    guards: list[GuardEntry] = []
    controls: list[ControlEntry] = []
    weakened: list[Weakening] = []
    terms: Terms | None = None
    shard: Shard | None = None
    # Only `plan` gives them.
    times: list[Timing] = []


class LastReport(Struct, frozen=True):
    """A coverage report, and the sources that have come, gone or changed in the working tree since."""

    report_dir: str
    stale: bool
    changed: list[str]


class RunRecord(Plan, kw_only=True):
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
        """It is a `CoverageRecord`, whose module a check need not load."""
        return hasattr(self, "report_dir")


def no_run(diagnostics: list[Diagnostic]) -> RunRecord:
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
