"""The types of `[coverage]`."""

from typing import Annotated

from msgspec import Meta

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
