"""What a report is made of: the sections that features supply, and the items that were judged."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from truegreen.model.plan import Action, Plan, RunRecord
from truegreen.model.verdict import Diagnostic, Verdict

Level = Literal["fail", "incomplete", "warning"]
NOT_PASSED = (Verdict.FAIL, Verdict.INCOMPLETE)


class Problem(Struct, frozen=True):
    """One thing that is wrong. Its strings are as the user wrote them, so formats escape them."""

    level: Level
    message: str
    path: str | None = None
    line: int | None = None
    # The name of a test case.
    title: str = ""
    chain: tuple[str, ...] = ()
    excerpt: str | None = None

    @classmethod
    def of(cls, diagnostic: Diagnostic, level: Level) -> "Problem":
        """A diagnostic as a problem, with its id and its hint in the message."""
        message = f"{diagnostic.message} [{diagnostic.id}]"
        if diagnostic.hint:
            message += f"\n{diagnostic.hint}"
        return cls(level, message, diagnostic.path, diagnostic.line)

    @property
    def is_warning(self) -> bool:
        """Whether it leaves the verdict alone."""
        return self.level == "warning"

    @property
    def heading(self) -> str:
        """Where it is, as in `a.test.js:3 > adds`. It is empty if that is not known."""
        parts = []
        if self.path:
            parts.append(place_in_words(self.path, self.line))
        if self.title:
            parts.append(self.title)
        return " > ".join(parts)


class Item(Struct, frozen=True, kw_only=True):
    """Something that was judged: a gate, a rule or the like, a gate's test file, or the run."""

    kind: str
    name: str
    status: Verdict | None
    action: Action = Action.RUN
    seconds: float = 0.0
    about: str | None = None
    problems: tuple[Problem, ...] = ()
    files: tuple["Item", ...] = ()
    path: str | None = None
    log: Path | None = None

    @property
    def label(self) -> str:
        """As in `gate unit`."""
        return f"{self.kind} {self.name}"

    @property
    def state(self) -> str:
        """What became of it, in a word or two."""
        if self.action is Action.SKIP:
            return "skipped"
        if self.action is Action.REUSE:
            return "reused"
        return str(self.status or "not finished")

    def all_problems(self) -> list[Problem]:
        """Those of its files, and then its own."""
        problems: list[Problem] = []
        for file in self.files:
            problems.extend(file.problems)
        problems.extend(self.problems)
        return problems


class Section:
    """How a feature's part of a plan or a run is reported. This base class reports nothing."""

    def plan_lines(self, plan: Plan) -> list[str]:
        """What `plan` prints of it."""
        return []

    def run_lines(self, record: RunRecord) -> list[str]:
        """What a run prints of it, which is mostly what went wrong."""
        return []

    def tallies(self, record: RunRecord) -> list[str]:
        """Its counts, for the line with the verdict."""
        return []

    def items(self, record: RunRecord) -> list[Item]:
        """What it judged, for the formats that other systems read."""
        return []


class Sections(Struct, frozen=True, kw_only=True):
    """The section for each part of one document. A part that it lacks has the empty section."""

    rules: Section = Section()
    guards: Section = Section()
    controls: Section = Section()
    change: Section = Section()
    coverage: Section = Section()
    weakened: Section = Section()


def level_of(status: Verdict | None) -> Level:
    """How grave the problems are of something that has this status."""
    if status is Verdict.FAIL:
        return "fail"
    if status is Verdict.INCOMPLETE:
        return "incomplete"
    return "warning"


def place_in_words(path: str, line: int | None) -> str:
    """`path:line`, or the path alone."""
    if line:
        return f"{path}:{line}"
    return path


def log_path(record: RunRecord, log: str | None) -> Path | None:
    """Where an entry's log is, if it has one."""
    if log:
        return Path(record.run_dir, log)
    return None
