"""The record of a coverage run: the counts, the target, and what the counts rest on."""

from typing import Literal

from msgspec import Struct

from truegreen.model.plan import RunRecord

Metric = Literal["branches", "lines", "statements", "functions"]
METRICS: tuple[Metric, ...] = ("branches", "lines", "statements", "functions")


class Ratio(Struct, frozen=True):
    """How many items there are, how many surely ran, and how many may have run without proof."""

    proven: int = 0
    unprovable: int = 0
    total: int = 0


class BlocklessCall(Struct, frozen=True):
    """A call that V8 reported without block ranges. It proves no branch."""

    path: str
    function: str
    line: int
    capture: str


class Unmapped(Struct, frozen=True):
    """A script that ran and earned nothing."""

    url: str
    why: str
    capture: str


class Counts(Struct, frozen=True, kw_only=True):
    """A ratio for each thing that is counted."""

    branches: Ratio = Ratio()
    lines: Ratio = Ratio()
    statements: Ratio = Ratio()
    functions: Ratio = Ratio()
    bytes: Ratio = Ratio()


class FileCounts(Counts, frozen=True, kw_only=True):
    """The counts of one source, in the version that `blob` names."""

    path: str
    blob: str
    # The lines that differ from the base, and on which something that is not proven starts.
    changed_unproven: list[int] = []
    # On how many lines the project's own exclusions have taken something out of the counts.
    excluded_lines: int = 0


class Threshold(Struct, frozen=True, kw_only=True):
    """One comparison with the target. Without a `path`, it is of all files together."""

    path: str | None = None
    metric: Metric
    percent: float
    proven: int
    total: int
    reached: bool


class Results(Struct, frozen=True, kw_only=True):
    """Four answers that each have their own remedy.

    Each is null where it is not known, or for the target, where none was applied.
    """

    tests_passed: bool | None = None
    captures_complete: bool | None = None
    calls_had_blocks: bool | None = None
    target_reached: bool | None = None


class CoverageRecord(RunRecord, frozen=True, kw_only=True):
    """The record of a run, with all that its captures proved."""

    # Null if there is no report. The counts are then empty.
    report_dir: str | None = None
    layers: list[str] = []
    # The layers that the gate requires, and that this run lacks.
    layers_left_out: list[str] = []
    runtimes: dict[str, str] = {}
    # How many captures each layer gave.
    captures: dict[str, int] = {}
    interpretation: Literal["exact", "lower-bound"] = "lower-bound"
    target: list[Threshold] = []
    results: Results
    calls_without_blocks: list[BlocklessCall] = []
    unmapped: list[Unmapped] = []
    branches: Ratio = Ratio()
    lines: Ratio = Ratio()
    statements: Ratio = Ratio()
    functions: Ratio = Ratio()
    bytes: Ratio = Ratio()
    # `coverage.sources`, and the tests and generated files that it matches, which are not counted.
    sources: tuple[str, ...] = ()
    not_counted: list[str] = []
    files: list[FileCounts] = []
