"""Reconciles what a browser's pages ran with what was captured of them.

Each browser that was followed has a folder with a journal. A line has its kind, the test file and
the scenario, and then:

    began VERSION
    ran DOCUMENT URL              a page, a frame or a worker has loaded its first script
    saved DOCUMENT                its counts were taken
    capture FILE SIZE INSTANCE
    lost WHY
    over                          the browser was let go of, with all its counts taken
"""

from pathlib import Path

from msgspec import Struct

from truegreen.model.captures import Capture
from truegreen.model.verdict import Diagnostic
from truegreen.runners.collecting.accounts import LIST_AS_VIRTUAL, Accounts, require_size
from truegreen.state.codec import parsed


def read_pages(folder: Path, root: Path, accounts: Accounts) -> None:
    """Add the journal of every browser to `accounts`."""
    for place in sorted(folder.glob("browser-*/")):
        _Browser(place, root, accounts).read()


class _Scenario(Struct, frozen=True):
    test: str = ""
    title: str = ""


class _Document(Struct, frozen=True):
    scenario: _Scenario
    url: str


class _Browser:
    """Reads the journal in `place`."""

    def __init__(self, place: Path, root: Path, accounts: Accounts) -> None:
        self._place = place
        self._root = f"{root}/"
        self._accounts = accounts
        self._scenario = _Scenario()
        self._unsaved: dict[int, _Document] = {}
        self._is_open = False

    def read(self) -> None:
        try:
            for line in (self._place / "journal").read_bytes().splitlines():
                kind, test, title, *details = parsed(line)
                self._scenario = _Scenario(str(test).removeprefix(self._root), str(title))
                self._take([kind, *details])
        except (OSError, ValueError, TypeError):
            self._miss("capture-damaged", self._scenario, "its capture could not be written")
            return
        for document in self._unsaved.values():
            problem = f"what loaded {document.url} was gone before its counts were taken"
            self._miss("capture-cut-short", document.scenario, problem)
        if self._is_open and not self._unsaved:
            problem = "its browser was never closed, so counts may be lacking"
            self._miss("capture-cut-short", self._scenario, problem)

    def _take(self, fact: list[object]) -> None:
        match fact:
            case ["began", str(version)]:
                self._accounts.runtimes["chromium"] = version
                self._is_open = True
            case ["ran", int(document), str(url)]:
                self._unsaved[document] = _Document(self._scenario, url)
            case ["saved", int(document)]:
                self._unsaved.pop(document, None)
            case ["capture", str(file), int(size), str(instance)]:
                self._add_capture(file, size, instance)
            case ["lost", str(why)]:
                self._miss("capture-lost", self._scenario, why)
            case ["over"]:
                self._is_open = False
            case _:
                raise ValueError(fact)

    def _add_capture(self, file: str, size: int, instance: str) -> None:
        require_size(self._place.parent / file, size)
        scenario = self._scenario
        capture = Capture(file=file, test=scenario.test, title=scenario.title, instance=instance)
        self._accounts.captures.append(capture)

    def _miss(self, name: str, scenario: _Scenario, problem: str) -> None:
        if scenario.title:
            problem = f"{scenario.title}: {problem}"
        diagnostic = Diagnostic(name, problem, LIST_AS_VIRTUAL, scenario.test or None)
        self._accounts.missing.append(diagnostic)
