"""Describes the small project with which a probe proves that it can see."""

from collections.abc import Sequence
from textwrap import indent

from msgspec import Struct

from truegreen.model.runtimes import Runtime
from truegreen.runners.ways.way import Needs, Place, Way

# Longer than the whole self-test may take, so that a busy machine fails no case.
TIMEOUT_MILLISECONDS = 600_000


class Canary(Struct, frozen=True, kw_only=True):
    """A runner's `canary` module has one, as `CANARY`. So has each runtime, without a runner."""

    # What follows the runtime's executable, and the runner's script if its package has one.
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    # By path. Each tool must find its own here, so that it looks no further up.
    configs: dict[str, str]
    # The runner's projects, in each of which the ways are tried.
    projects: tuple[str, ...] = ("",)

    # A test file's name, with `{}` for its stem, and its text before and after the ways' code.
    file_name: str
    head: str
    tail: str = ""

    ways: tuple[Way, ...]
    places: tuple[Place, ...]
    offers: tuple[Needs, ...] = ()

    def ways_in(self, runtime: Runtime) -> list[Way]:
        """The ways that can be tried with this version of the runtime."""
        offered = [way for way in self.ways if self._offers(way.needs)]
        return [way for way in offered if runtime.release >= way.since]

    def offered_places(self) -> list[Place]:
        """The places that can be tried."""
        return [place for place in self.places if self._offers(place.needs)]

    def test_text(self, codes: Sequence[str]) -> str:
        """A test file whose one test runs each of `codes` in turn."""
        body = "".join(self._statement(code) for code in codes)
        return self.head + body + self.tail

    def _offers(self, needs: Needs | None) -> bool:
        return needs is None or needs in self.offers

    def _statement(self, code: str) -> str:
        if self.file_name.endswith(".py"):
            return indent(f"{code}\n", "    ")
        return f"{{ {code}; }}\n"
