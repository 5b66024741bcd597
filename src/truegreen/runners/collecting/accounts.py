"""Reconciles what each process says that it captured with the files that the gate ran.

Each process or thread has a folder with a journal, in which each line is one of:

    runtime EXECUTABLE NAME VERSION     the first line. A runner repeats it, and adds its own version and program
    began TEST OWN ROLE WHAT RUNTIME VERSION
                                        OWN if it is the test's own process, and not one that the test started
    script PATH MAPPED                  it compiled something that may be a source
    turn TEST ID                        what follows is for another file
    capture KIND FILE SIZE TEST
    whole TEST ID                       a file of a runner that takes many is over, and captured
    over ID                             all that it has run so far is captured
    lost WHY
    uncounted PATH WHY                  it runs that file, and cannot count

It may also hold facts that are meant for the ledger.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.model.captures import Capture
from truegreen.model.runtimes import Runtime
from truegreen.model.verdict import Diagnostic
from truegreen.runners.collecting.pages import read_pages
from truegreen.state.codec import parsed

_LET_IT_END = "Let it exit, or end it with SIGTERM. A test that must kill it can be listed in `coverage.virtual`."


class Accounts(Struct):
    captures: list[Capture] = []
    missing: list[Diagnostic] = []
    runtimes: dict[str, str] = {}
    # A test file for each run of one that is wholly captured.
    whole: list[str] = []
    # Where the probes ran: in the runner and the tests, and in children that ran a source.
    own_runtimes: set[Runtime] = set()
    child_runtimes: set[Runtime] = set()


def reconcile(
    folder: Path,
    root: Path,
    is_bystander: Callable[[str], bool],
    expected: Sequence[str],
    whole: Iterable[str],
) -> Accounts:
    """`expected` has a file for each project that runs it, or "" for a command."""
    found = Accounts(whole=list(whole))
    for place in sorted((*folder.glob("node-*/"), *folder.glob("python-*/"))):
        _Process(folder, f"{root}/", is_bystander, found).read(place)
    read_pages(folder, root, found)
    explained = {diagnostic.path or "" for diagnostic in found.missing}
    for test in sorted((Counter(expected) - Counter(found.whole)).keys() - explained):
        message = f"{'its process' if test else 'the command'} left no capture"
        hint = "It must run to its end in Node, Deno or Python. List a test that cannot in `coverage.virtual`."
        found.missing.append(Diagnostic("capture-missing", message, hint, test or None))
    found.missing = list(dict.fromkeys(found.missing))
    return found


class _Process:
    def __init__(
        self, folder: Path, root: str, is_bystander: Callable[[str], bool], found: Accounts
    ) -> None:
        self._folder, self._root, self._is_bystander, self._found = (
            folder,
            root,
            is_bystander,
            found,
        )
        self._test, self._what = "", "a process"
        self._is_own = self._is_pooled = self._has_sources = self._is_over = False
        self._runtime: Runtime | None = None

    def read(self, place: Path) -> None:
        try:
            for line in (place / "journal").read_bytes().splitlines():
                self._take(place.name, parsed(line))
        except (OSError, ValueError):
            self._miss(
                "capture-damaged", "could not write its capture", "Look whether the disk is full."
            )
            return
        if self._runtime and (self._is_own or self._runtime.runner_version):
            self._found.own_runtimes.add(self._runtime)
        elif self._runtime and self._has_sources:
            self._found.child_runtimes.add(self._runtime)
        if self._is_over and self._is_own:
            self._found.whole.append(self._test)
        elif not self._is_over and self._has_sources and not self._is_pooled:
            self._miss(
                "capture-cut-short", "was ended before it could save its counts", _LET_IT_END
            )

    def _take(self, instance: str, fact: object) -> None:
        match fact:
            case ["runtime", str(executable), str(name), str(version), *runner]:
                self._runtime = Runtime(name, version, executable, *map(str, runner))
            case [
                "began",
                str(test),
                bool(is_own),
                str(role),
                str(what),
                str(runtime),
                str(version),
            ]:
                self._test, self._what = self._relative(test), what.replace(self._root, "")[:120]
                self._is_own, self._is_pooled = is_own, role == "pooled"
                if is_own or role == "main" or runtime not in self._found.runtimes:
                    self._found.runtimes[runtime] = version
            case ["turn", str(test), _]:
                self._test = self._relative(test)
            case ["script", str(path), bool(is_mapped)]:
                self._has_sources |= is_mapped or not self._is_bystander(self._relative(path))
            case ["capture", "v8" | "python" as kind, str(file), int(size), str(test)]:
                if (self._folder / file).stat().st_size != size:
                    raise ValueError(file)
                self._found.captures.append(
                    Capture(file=file, kind=kind, test=self._relative(test), instance=instance)
                )
            case ["whole", str(test), _]:
                self._found.whole.append(self._relative(test))
            case ["over", _]:
                self._is_over = True
            case ["uncounted", str(path), str(why)] if not self._is_bystander(self._relative(path)):
                self._take(instance, ["lost", why])
            case ["lost", str(why)]:
                hint = "List a test that cannot be measured in `coverage.virtual`."
                self._miss("capture-lost", f"lost counts: {why.replace(self._root, '')}", hint)

    def _relative(self, path: str) -> str:
        return path.removeprefix(self._root)

    def _miss(self, name: str, problem: str, hint: str) -> None:
        self._found.missing.append(
            Diagnostic(name, f"{self._what} {problem}", hint, self._test or None)
        )
