"""What each line of a journal means in terms of the tree."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from truegreen.model.paths import child
from truegreen.model.runtimes import Runtime
from truegreen.runners.protocol import Job, as_runner_job, own_probes
from truegreen.runners.recording.locations import Location, Locator, Region, shared_place
from truegreen.runners.recording.natives import native_reader, reads_nothing
from truegreen.runners.recording.seen import EVERY, Seen
from truegreen.state.codec import digest, parsed
from truegreen.syntax.dialects import Dialect, dialect_of

if TYPE_CHECKING:
    from truegreen.runners.recording.functions import Functions

_LOADS = ("loaded", "compiled", "entered", "called", "ran", "foreign")
_QUESTIONS = ("probed", "measured", "sought", "written")
_MOST_REMEMBERED = 20_000
DAMAGED = "its record is missing or cut short"


class Fact(NamedTuple):
    seen: Seen
    # A module that is taken whole, unless a later fact `settles` which of its functions ran.
    opens: str | None = None
    settles: str | None = None
    # The journal of a child process or thread.
    child: str | None = None
    # A name for the settings under which the journal's later modules are compiled.
    loader: str | None = None
    # A module whose code began to run, and whether the runner compiled it, rather than the runtime's own loader.
    starts: str | None = None
    by_runner: bool = False


class Facts:
    """Most lines recur from journal to journal, and are worked out once."""

    def __init__(self, job: Job, folder: Path, *, whole: bool) -> None:
        """With `whole`, to load a module counts as reading its every byte, and nothing is parsed."""
        self._job, self._folder, self._whole = job, folder, whole
        self._files = job.files
        self._locator = Locator(job)
        self._probes = (f"{job.probes}/", f"{own_probes(as_runner_job(job))}/")
        self.of = lru_cache(_MOST_REMEMBERED)(self._read)

    @cached_property
    def functions(self) -> "Functions":
        from truegreen.runners.recording.functions import Functions

        return Functions(self._job, self._folder)

    def _read(self, line: bytes, *, in_runner: bool) -> Fact:
        try:
            kind, subject, *details = parsed(line)
            is_ours = subject.startswith(self._probes)
            return Fact(Seen()) if is_ours else self._interpret(kind, subject, details, in_runner)
        except (ValueError, TypeError, AttributeError, OSError):
            return Fact(Seen(doubts={DAMAGED}))

    def _interpret(self, kind: str, subject: str, details: list[object], in_runner: bool) -> Fact:
        if kind == "runtime":
            name, version, *runner = map(str, details)
            return Fact(Seen(runtimes={Runtime(name, version, subject, *runner)}))
        if kind == "loader":
            return Fact(Seen(), loader=digest(subject)[:12])
        if kind == "child":
            return Fact(Seen(), child=subject)
        if kind == "opaque":
            return Fact(Seen(doubts={subject}))
        if kind == "program":
            doubt = f"it runs {posixpath.basename(subject)[:60]}, which cannot be watched"
            return Fact(Seen(doubts=set() if reads_nothing(subject) else {doubt}))
        place = (
            self._locator.through_links(subject)
            if kind == "foreign"
            else self._locator.locate(subject)
        )
        if kind in ("exposed", "started"):
            return self._about_module(kind, place)
        seen = Seen(read=set(place.links))
        if kind in _LOADS and (package := native_reader(subject, in_runner=in_runner)):
            seen.doubts.add(f"it loads {package}, whose native code may read any file")
        if place.region is Region.COMMON and not place.links:
            _add_common(seen, kind, place.path)
        elif place.region is not Region.TREE:
            _add_from_elsewhere(seen, kind, place)
        elif kind in _LOADS:
            return self._load(seen, kind, place.path, details)
        else:
            self._add_access(seen, kind, place.path)
        return Fact(seen)

    def _about_module(self, kind: str, place: Location) -> Fact:
        """These add to what other facts say of a module's loading."""
        if place.region is not Region.TREE:
            return Fact(Seen())
        if kind == "exposed":
            return Fact(Seen(exposed={place.path}))
        return Fact(
            Seen(), starts=place.path, by_runner=dialect_of(place.path) is not Dialect.PYTHON
        )

    def _load(self, seen: Seen, kind: str, path: str, details: list[object]) -> Fact:
        if dialect_of(path) in (None, Dialect.STYLE) or not os.path.isfile(self._files / path):
            seen.read.add(path)
            return Fact(seen)
        if self._whole:
            seen.read.add(path)
            seen.modules[path] = EVERY
            return Fact(seen)
        if kind == "compiled":
            return Fact(seen, opens=path)
        seen.modules[path] = self._functions(kind, path, details)
        if kind == "entered":
            return Fact(seen, settles=path, starts=path)
        if kind == "ran":
            return Fact(seen, settles=path, starts=path, by_runner=details[-1] is not False)
        return Fact(seen, settles=path)

    def _functions(self, kind: str, path: str, details: list[object]) -> int:
        match kind, details:
            case "entered", []:
                return 0 if self.functions.divide(path) else EVERY
            case "called", [int(line), str(name)]:
                return self.functions.named(path, line, name)
            case "ran", [str() | None as script, int(length), list(idle), *_]:
                return self.functions.outside(path, script, length, idle)
        return EVERY

    def _add_access(self, seen: Seen, kind: str, path: str) -> None:
        if kind == "read" and os.path.isdir(self._files / path):
            self._add_all_under(seen, path)
        elif kind == "read" or (kind == "measured" and os.path.isfile(self._files / path)):
            seen.read.add(path)
        elif kind == "listed":
            seen.listed.add(path)
        elif kind == "sought":
            seen.sought.update(self._python_candidates(path))
        elif kind == "written":
            seen.written.add(path)
            seen.probed.add(path)
        elif kind in _QUESTIONS:
            seen.probed.add(path)
        elif kind == "database":
            seen.doubts.add(f"SQLite opens {path}")
        else:
            seen.doubts.add(
                f"it makes a symlink to {path or 'the root'}" if kind == "linked" else DAMAGED
            )

    def _add_all_under(self, seen: Seen, top: str) -> None:
        """A folder that is copied, or opened to work from, may show all that it holds."""
        seen.listed.add(top)
        for name in os.listdir(self._files / top):
            place = self._locator.inside(child(top, name))
            seen.read.update(place.links)
            if place.region is Region.TREE and place.path not in seen.listed:
                self._add_access(seen, "read", place.path)
            elif place.region is not Region.TREE:
                _add_from_elsewhere(seen, "read", place)

    def _python_candidates(self, base: str) -> Iterator[str]:
        """A package cannot appear unless its folder does."""
        yield from (base, f"{base}.py")
        if os.path.isdir(self._files / base):
            yield f"{base}/__init__.py"


def _add_common(seen: Seen, kind: str, path: str) -> None:
    """The gate's home and temporary folders start empty, so what is there matters only between its test files."""
    if (shared := shared_place(path)) is None:
        return
    if kind == "written":
        seen.written.add(shared)
    else:
        seen.visited.add(shared)


def _add_from_elsewhere(seen: Seen, kind: str, place: Location) -> None:
    if place.region is Region.LENT:
        if kind not in (*_QUESTIONS, "listed", "linked"):
            seen.lent.add(place.path)
    elif place.region is Region.GIT:
        if place.path != ".git" or kind not in _QUESTIONS:
            seen.doubts.add("it looks into the .git folder")
    elif place.region is Region.CHECKOUT and kind in _LOADS:
        seen.strays.add(place.path)
    elif place.links:
        seen.doubts.add(f"it follows {place.links[-1]} out of the tree")
    elif place.region is Region.CHECKOUT and (place.path or kind not in _QUESTIONS):
        seen.doubts.add(
            f"it looks at {place.path or 'the root'} in the checkout, not in the snapshot"
        )
