"""The types of `[coverage]`."""

from collections.abc import Collection, Iterator
from typing import Annotated

from msgspec import Meta

from truegreen.config.faults import Fault, nearest, path_faults
from truegreen.config.table import Table, Words

Percent = Annotated[float, Meta(ge=0, le=100)]


class Artifact(Table, frozen=True):
    """A committed file that ships without a map. The gate `build` makes the same code at `built`, with one."""

    path: str
    build: str
    built: str


class Coverage(Table, frozen=True):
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


def coverage_faults(coverage: Coverage, gates: Collection[str]) -> Iterator[Fault]:
    builds = [artifact.build for artifact in coverage.artifacts]
    for field, names in (("gates", coverage.gates or ()), ("artifacts", builds)):
        for name in names:
            if name not in gates:
                yield Fault(("coverage", field), f"there is no gate {name!r}", nearest(name, gates))
    for field in ("sources", "critical", "virtual"):
        yield from path_faults(("coverage", field), getattr(coverage, field))
    yield from path_faults(
        ("coverage", "artifacts"), (path for a in coverage.artifacts for path in (a.path, a.built))
    )
    for key in coverage.skipped:
        if not key.partition("::")[2].strip():
            yield Fault(
                ("coverage", "skipped"),
                f"{key!r} names no case",
                'Write "FILE::title", or "FILE::*".',
            )
