"""Notes the installed packages that are looked for, whether or not they are found."""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder

from truegreen_callers import as_meant, caller, module_of
from truegreen_journal import Spy

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from typing import Any

    from truegreen_types import Recorder

_ANY_PACKAGE = "*"
# These go through all distributions, and take only their plugins, which count for every test.
_SEEKS_PLUGINS = ("_pytest.config.", "pluggy.", "pydantic.plugin.")


class Packages:
    """Hears of questions about installed files, and about distributions."""

    def __init__(self, watcher: Recorder) -> None:
        self._watcher = watcher

    def start(self) -> None:
        """`importlib.metadata` remembers its listings, but each of its searches begins here."""
        finder: Any = PathFinder
        finder.find_distributions = Spy(
            finder.find_distributions, self._watcher.guarded(self._on_search)
        )

    def on_question(self, kind: str, path: str) -> None:
        """Note that an installed path was asked about, or listed."""
        if kind != "listed":
            self._watcher.journal.note("probed", path)
        elif as_meant(kind, path) or module_of(caller()).startswith("importlib_metadata"):
            # The backport of `importlib.metadata` searches by itself.
            self._watcher.journal.note(kind, path)

    def _on_search(self, given: tuple[object, ...], named: dict[str, object]) -> None:
        context = (*given, named.get("context"))[0]
        if name := getattr(context, "name", None):
            self._watcher.journal.note("distribution", str(name))
        elif not self._is_for_plugins():
            self._watcher.journal.note("package", _ANY_PACKAGE)

    def _is_for_plugins(self) -> bool:
        """A project's own code may ask for scripts too, unless it names another group."""
        frame = sys._getframe()
        wanted = None
        while frame.f_back and module_of(frame).startswith(("truegreen_", "importlib.")):
            if frame.f_code.co_name == "entry_points":
                wanted = frame.f_locals.get("params", {})
            frame = frame.f_back
        if self._watcher.is_projects(frame.f_code.co_filename):
            group = (wanted or {}).get("group")
            return type(group) is str and not group.endswith("_scripts")
        return wanted is not None or f"{module_of(frame)}.".startswith(_SEEKS_PLUGINS)
