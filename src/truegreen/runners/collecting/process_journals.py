"""Reads what each process or thread says that it has captured.

Each has a folder with a journal, in which each line is one of:

    runtime EXECUTABLE NAME VERSION
        The first line. A runner repeats it, and adds its own version and program.
    began TEST OWN ROLE WHAT RUNTIME VERSION
        OWN if it is the test's own process, and not one that the test started.
    script PATH MAPPED
        It compiled something that may be a source.
    turn TEST ID
        What follows is for another file.
    capture KIND FILE SIZE TEST
    whole TEST ID
        A file of a runner that takes many is over, and captured.
    over ID
        All that it has run so far is captured.
    saw PATH TEST
        A test took this file as text, or asked for its size.
    started TEST
        A test started a program, of which it is not known what it reads.
    lost WHY
    uncounted PATH WHY
        It runs that file, and cannot count.

It may also hold facts about usage, which are ignored here.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from truegreen.model.captures import Capture
from truegreen.model.runtimes import Runtime
from truegreen.model.verdict import Diagnostic
from truegreen.runners.collecting.accounts import LIST_AS_VIRTUAL, Accounts, require_size
from truegreen.state.codec import parsed

_LET_IT_END = (
    "Let it exit, or end it with SIGTERM. "
    "A test that must kill it can be listed in `coverage.virtual`."
)


def read_processes(
    folder: Path, root: Path, is_bystander: Callable[[str], bool], accounts: Accounts
) -> None:
    """Add the journal of every process to `accounts`."""
    for place in sorted((*folder.glob("node-*/"), *folder.glob("python-*/"))):
        _Process(place, root, is_bystander, accounts).read()


class _Process:
    """Reads the journal in `place`."""

    def __init__(
        self, place: Path, root: Path, is_bystander: Callable[[str], bool], accounts: Accounts
    ) -> None:
        self._place = place
        self._root = f"{root}/"
        self._is_bystander = is_bystander
        self._accounts = accounts
        self._test = ""
        self._what = "a process"
        self._runtime: Runtime | None = None
        self._is_own = False
        self._is_pooled = False
        self._has_sources = False
        self._is_over = False

    def read(self) -> None:
        try:
            for line in (self._place / "journal").read_bytes().splitlines():
                self._take(parsed(line))
        except (OSError, ValueError):
            hint = "The gate's log may say why."
            self._miss("capture-damaged", "could not write its capture", hint)
            return
        self._account_for_runtime()
        self._account_for_end()

    def _take(self, fact: object) -> None:
        match fact:
            case ["runtime", str(executable), str(name), str(version), *runner]:
                self._runtime = Runtime(name, version, executable, *map(str, runner))
            case ["began", str(test), bool(own), str(role), str(what), str(name), str(version)]:
                self._test = self._relative(test)
                self._what = what.replace(self._root, "")[:120]
                self._is_own = own
                self._is_pooled = role == "pooled"
                if own or role == "main" or name not in self._accounts.runtimes:
                    self._accounts.runtimes[name] = version
            case ["turn", str(test), _]:
                self._test = self._relative(test)
            case ["script", str(path), bool(is_mapped)]:
                if is_mapped or self._may_be_source(path):
                    self._has_sources = True
            case ["saw", str(path), str(test)]:
                self._accounts.seen.add((self._relative(test), self._relative(path)))
            case ["started", str(test)]:
                self._accounts.readers.add(self._relative(test))
            case ["capture", "v8" | "python" as kind, str(file), int(size), str(test)]:
                self._add_capture(kind, file, size, test)
            case ["whole", str(test), _]:
                self._accounts.whole.append(self._relative(test))
            case ["over", _]:
                self._is_over = True
            case ["uncounted", str(path), str(why)] if self._may_be_source(path):
                self._lose(why)
            case ["lost", str(why)]:
                self._lose(why)

    def _add_capture(self, kind: Literal["v8", "python"], file: str, size: int, test: str) -> None:
        require_size(self._place.parent / file, size)
        capture = Capture(
            file=file, kind=kind, test=self._relative(test), instance=self._place.name
        )
        self._accounts.captures.append(capture)

    def _account_for_runtime(self) -> None:
        if self._runtime is None:
            return
        if self._is_own or self._runtime.runner_version:
            self._accounts.own_runtimes.add(self._runtime)
        elif self._has_sources:
            self._accounts.child_runtimes.add(self._runtime)

    def _account_for_end(self) -> None:
        """A runner ends the workers of its pool as it likes, so those account for each file."""
        if self._is_over:
            if self._is_own:
                self._accounts.whole.append(self._test)
        elif self._has_sources and not self._is_pooled:
            problem = "was ended before it could save its counts"
            self._miss("capture-cut-short", problem, _LET_IT_END)

    def _may_be_source(self, path: str) -> bool:
        return not self._is_bystander(self._relative(path))

    def _relative(self, path: str) -> str:
        return path.removeprefix(self._root)

    def _lose(self, why: str) -> None:
        why = why.replace(self._root, "")
        self._miss("capture-lost", f"lost counts: {why}", LIST_AS_VIRTUAL)

    def _miss(self, name: str, problem: str, hint: str) -> None:
        diagnostic = Diagnostic(name, f"{self._what} {problem}", hint, self._test or None)
        self._accounts.missing.append(diagnostic)
