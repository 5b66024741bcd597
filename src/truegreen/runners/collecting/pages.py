"""Reconciles what a browser's pages ran with what was captured of them.

Each browser that was followed has a folder with a journal. A line has its kind, the test file and the scenario, and:

    began VERSION
    ran DOCUMENT URL              a page, a frame or a worker has loaded its first script
    saved DOCUMENT                its counts were taken
    capture FILE SIZE INSTANCE
    lost WHY
    over                          the browser was let go of, with all its counts taken
"""

from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.model.captures import Capture
from truegreen.model.verdict import Diagnostic
from truegreen.state.codec import parsed

if TYPE_CHECKING:
    from truegreen.runners.collecting.accounts import Accounts

_HINT = "List a test that cannot be measured in `coverage.virtual`."


class _Browser:
    def __init__(self, folder: Path, root: Path, found: "Accounts") -> None:
        self._folder, self._root, self._found = folder, f"{root}/", found
        self._scenario = "", ""
        self._unsaved: dict[int, tuple[tuple[str, str], str]] = {}
        self._is_open = False

    def read(self, journal: Path) -> None:
        try:
            for line in journal.read_bytes().splitlines():
                kind, test, title, *details = parsed(line)
                self._scenario = str(test).removeprefix(self._root), str(title)
                self._take([kind, *details])
        except (OSError, ValueError, TypeError):
            self._miss("capture-damaged", self._scenario, "its capture could not be written")
            return
        for scenario, url in self._unsaved.values():
            self._miss(
                "capture-cut-short",
                scenario,
                f"what loaded {url} was gone before its counts were taken",
            )
        if self._is_open and not self._unsaved:
            self._miss(
                "capture-cut-short",
                self._scenario,
                "its browser was never closed, so counts may be lacking",
            )

    def _take(self, fact: list[object]) -> None:
        test, title = self._scenario
        match fact:
            case ["began", str(version)]:
                self._found.runtimes["chromium"], self._is_open = version, True
            case ["ran", int(document), str(url)]:
                self._unsaved[document] = self._scenario, url
            case ["saved", int(document)]:
                self._unsaved.pop(document, None)
            case ["capture", str(file), int(size), str(instance)]:
                if (self._folder / file).stat().st_size != size:
                    raise ValueError(file)
                self._found.captures.append(
                    Capture(file=file, test=test, title=title, instance=instance)
                )
            case ["lost", str(why)]:
                self._miss("capture-lost", self._scenario, why)
            case ["over"]:
                self._is_open = False
            case _:
                raise ValueError(fact)

    def _miss(self, name: str, scenario: tuple[str, str], problem: str) -> None:
        test, title = scenario
        message = f"{title}: {problem}" if title else problem
        self._found.missing.append(Diagnostic(name, message, _HINT, test or None))


def read_pages(folder: Path, root: Path, found: "Accounts") -> None:
    for place in sorted(folder.glob("browser-*/")):
        _Browser(folder, root, found).read(place / "journal")
