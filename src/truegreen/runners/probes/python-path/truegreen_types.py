"""What the parts of the watcher may ask of it. Only a type checker imports this."""

from __future__ import annotations

from collections.abc import Callable
from types import CodeType, FrameType, ModuleType
from typing import Any, Protocol

from truegreen_journal import Journal


class ImportEvents(Protocol):
    """Where to sign up to hear of each module whose first run has just ended."""

    listeners: list[Callable[[ModuleType, FrameType], None]]


class Recorder(Protocol):
    """Takes the facts that a part of the watcher finds."""

    settings: dict[str, Any]
    journal: Journal
    before_change: Callable[[], None]
    is_runners: Callable[[str, str, str], bool]
    modules: dict[str, CodeType]

    @property
    def imports(self) -> ImportEvents:
        """The part that hears of imports."""

    def guarded(self, action: Callable[..., Any]) -> Callable[..., Any]:
        """Make `action` safe to call from inside a test."""

    def is_projects(self, path: str) -> bool:
        """Whether this is the name of a file of the tree."""

    def tell(self, kind: str, subject: str) -> None:
        """Note a fact, unless the runner caused it for its own ends."""

    def touch(self, kind: str, given: object) -> None:
        """Note an access to a path, if it is one that is watched."""

    def fact_of_call(self, code: CodeType) -> tuple[object, ...] | None:
        """What a journal says of a function's start, if it says anything."""

    def note_call(self, code: CodeType, kind: str = "called") -> None:
        """Note that a function has started, or another use that only the running test makes."""

    def note_function(self, kind: str, code: CodeType) -> None:
        """Note a fact about a function."""

    def is_projects_code(self, code: CodeType) -> bool:
        """Whether this code may come from a file of the tree."""
