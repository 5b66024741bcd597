"""The answer to `why`."""

from msgspec import Struct

from truegreen.model.plan import Document, GateEntry, Reason, TestEntry


class TestExplanation(Struct, frozen=True):
    """A test that a change to the path would run, and how the change reaches it."""

    file: str
    project: str
    reasons: list[Reason]


class Use(Struct, frozen=True):
    """One thing that a test's latest pass was seen to use."""

    file: str
    project: str
    # loaded, read, opened, probed or listed; or opaque, with no path, if no probe saw it all.
    how: str
    path: str | None
    # Of a loaded file, the functions that ran. None stands for any of them.
    functions: list[str] | None = None
    detail: str | None = None


class GateExplanation(Struct, frozen=True):
    """What the path means to one gate."""

    name: str
    # Why a change to the path runs the whole gate.
    reasons: list[Reason] = []
    # Or else the tests that it runs.
    tests: list[TestExplanation] = []
    is_test: bool = False
    # For one of this gate's tests, all that it depends on.
    depends_on: list[Reason] = []
    # All of the above is what the graph says. Where a test has a pass, its record decides instead.
    recorded: list[Use] = []
    # What a check of this tree does with the test, or the tests that it runs for the path.
    planned: list[TestEntry] = []
    # The gate as `plan` would give it after an edit to the path, or as it does for a deleted one.
    on_change: GateEntry | None = None
    # A commit check would not take the gate even then, so that is its plan when it is asked for.
    left_out: bool = False


class Explanation(Document, frozen=True, kw_only=True):
    """What depends on a path, or for a test, what it depends on."""

    path: str
    # The change has removed it.
    deleted: bool = False
    # It is no file of the tree, and lies among the `outputs` of this gate.
    built_by: str | None = None
    gates: list[GateExplanation] = []
