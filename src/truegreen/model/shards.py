"""One machine's part of a check, and what all the parts must agree on."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from truegreen.model.suite import TestFile

MOST_SHARDS = 1024
_Number = Annotated[int, Meta(ge=1, le=MOST_SHARDS)]


class Shard(Struct, frozen=True):
    """Part `index` (from 1) of `count`: of all gates, only the exclusive ones, or all but those."""

    index: _Number = 1
    count: _Number = 1
    exclusive: Literal["only", "skip"] | None = None
    # Stands for the tree, the terms and the saved plan. Shards that differ in it did not divide the
    # same work.
    split: str = ""

    @property
    def leads(self) -> bool:
        """Whether it owns what is not a gate, such as the rules."""
        return self.index == 1 and self.exclusive != "only"

    def __str__(self) -> str:
        if self.exclusive == "only":
            return f"shard {self.index}/{self.count} of the exclusive gates"
        return f"shard {self.index}/{self.count}"


class Terms(Struct, frozen=True, kw_only=True):
    """The options that say what a check covers. `base` is the commit that the user named."""

    gates: tuple[str, ...] = ()
    all: bool = False
    stage: Literal["commit", "full"] = "commit"
    only: tuple[str, ...] = ()
    no_browser: bool = False
    base: str | None = None
    coverage: bool = False
    report_only: bool = False

    @property
    def partial(self) -> bool:
        """Whether some gates or tests were left out on request."""
        return bool(self.gates or self.only or self.no_browser)


class Timing(Struct, frozen=True, order=True):
    """How long a test file, or with no `file` a command gate, took when it last ran."""

    gate: str
    file: str
    project: str
    seconds: float
    affects_others: bool = False

    @property
    def test(self) -> TestFile:
        """The test file that it is about."""
        return TestFile(self.file, self.project)
