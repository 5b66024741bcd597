"""The types of `[coverage]`."""

from collections.abc import Collection, Iterator
from typing import Annotated

from msgspec import Meta

from truegreen.config.faults import Fault, path_faults, unknown_gate_faults
from truegreen.config.table import Table, Words

Percent = Annotated[float, Meta(ge=0, le=100)]


class Artifact(Table, frozen=True):
    """A committed file that ships without a source map.

    The gate `build` makes the same code at `built`, with one.
    """

    path: str
    build: str
    built: str


class Coverage(Table, frozen=True):
    """Which sources are measured, by which gates, and how much of them must be covered."""

    sources: Words
    gates: Words | None = None
    branches: Percent | None = None
    lines: Percent | None = None
    statements: Percent | None = None
    functions: Percent | None = None
    critical: dict[str, Percent] = {}
    skipped: dict[str, Annotated[str, Meta(pattern=r"\S")]] = {}
    virtual: tuple[str, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    marks: bool = True
    python_exclusions: bool = False


def coverage_faults(coverage: Coverage, gates: Collection[str]) -> Iterator[Fault]:
    """Check the gates, the paths and the cases that the table names."""
    builds = [artifact.build for artifact in coverage.artifacts]
    yield from unknown_gate_faults(("coverage", "gates"), coverage.gates or (), gates)
    yield from unknown_gate_faults(("coverage", "artifacts"), builds, gates)
    for field in ("sources", "critical", "virtual"):
        yield from path_faults(("coverage", field), getattr(coverage, field))
    for artifact in coverage.artifacts:
        yield from path_faults(("coverage", "artifacts"), [artifact.path, artifact.built])
    for case in coverage.skipped:
        _, _, title = case.partition("::")
        if not title.strip():
            hint = 'Write "FILE::title", or "FILE::*".'
            yield Fault(("coverage", "skipped"), f"{case!r} names no case", hint)
