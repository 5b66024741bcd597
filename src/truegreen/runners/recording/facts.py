"""What each line of a journal means in terms of the tree.

A line is a JSON array of a kind, a subject and details. Most subjects are absolute paths.
"""

import os
import posixpath
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field, structs

from truegreen.config.gates import TestGate
from truegreen.model.checked_types import CheckedTypes
from truegreen.model.packages import distribution_name
from truegreen.model.paths import child
from truegreen.model.runtimes import Runtime
from truegreen.runners.natives import asks_about_commit, native_reader, only_opens, reads_nothing
from truegreen.runners.protocol import Job, as_runner_job, own_probes
from truegreen.runners.recording.locations import Location, Locator, Region, shared_place
from truegreen.runners.recording.packages import is_list_of_plugins, packages_at
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import DAMAGED, EVERY, UsageBuilder
from truegreen.state.codec import digest, parsed
from truegreen.syntax.dialects import Dialect, dialect_of

if TYPE_CHECKING:
    from truegreen.runners.recording.functions import Functions

# What can be used of a Python function, each with its run of indexes in `Usage.modules`.
_ASPECTS = {"called": 0, "described": 1, "quoted": 2, "shown": 2, "followed": 3}
# The kinds that say that a file was taken as code.
LOADS = ("loaded", "compiled", "entered", "ran", "foreign", *_ASPECTS)
# The kinds that may have shown no more of a path than whether it exists.
_QUESTIONS = ("probed", "measured", "sought", "written")
_MOST_REMEMBERED = 20_000


class Fact(Struct, frozen=True):
    """The meaning of one line. It is shared between journals, so nobody may change its `usage`."""

    usage: UsageBuilder = field(default_factory=UsageBuilder)
    # A module that is taken whole, unless a later fact `settles` which of its functions ran.
    opens: str | None = None
    settles: str | None = None
    # The journal of a child process or thread.
    child: str | None = None
    # A name for the settings under which the journal's later modules are compiled.
    loader: str | None = None
    # A module whose code began to run.
    starts: str | None = None
    # The runner compiled that module, and not the runtime's own loader.
    by_runner: bool = False
    # The journal in which its doubt first arose, if that is another.
    origin: str | None = None


class FactReader:
    """Turns lines into facts. A line that it does not understand is a doubt.

    With `whole`, to load a module counts as reading its every byte, and nothing is parsed.
    """

    def __init__(self, job: Job, folder: Path, texts: Texts, *, whole: bool) -> None:
        self._root = job.root
        self._files = job.files
        self._folder = folder
        self._texts = texts
        self._whole = whole
        self._locator = Locator(job)
        self._located = lru_cache(_MOST_REMEMBERED)(self._locator.locate)
        self._probes: tuple[str, ...] = (f"{job.probes}/",)
        if isinstance(job.gate, TestGate):
            self._probes += (f"{own_probes(as_runner_job(job))}/",)
        # Most lines recur from journal to journal.
        self.of = lru_cache(_MOST_REMEMBERED)(self._read)

    @cached_property
    def _functions(self) -> "Functions":
        """This loads the parsers, for which the start of the runner should not wait."""
        from truegreen.runners.recording.functions import Functions

        return Functions(self._root, self._folder, self._texts)

    def _read(self, line: bytes, *, in_runner: bool) -> Fact:
        try:
            kind, subject, *details = parsed(line)
            if kind == "aside" or subject.startswith(self._probes) or is_list_of_plugins(subject):
                return Fact()
            if kind == "types":
                return self._about_types(details)
            fact = _about_process(kind, subject, details)
            if fact is None:
                fact = self._about_path(kind, subject, details, in_runner=in_runner)
            if kind in ("program", "database") and details:
                return structs.replace(fact, origin=str(details[0]))
            return fact
        except (ValueError, TypeError, AttributeError, OSError):
            return _doubt(DAMAGED)

    def _about_path(self, kind: str, path: str, details: list[object], *, in_runner: bool) -> Fact:
        place = self._locate(kind, path)
        if kind in ("exposed", "started"):
            return _about_module(kind, place)
        if kind in ("passed", "handled"):
            return _about_plugins(kind, place)
        if kind == "imports":
            return self._about_import(place, str(details[0]))
        usage = UsageBuilder(read=set(place.links), packages=_packages(kind, path, place))
        if kind in LOADS:
            _doubt_native_code(usage, path, in_runner=in_runner)
        if place.region is Region.COMMON and not place.links:
            _add_common(usage, kind, place.path)
        elif place.region is not Region.TREE:
            _add_from_elsewhere(usage, kind, place)
        elif kind in LOADS:
            return self._load(usage, kind, place.path, details)
        else:
            self._add_access(usage, kind, place.path)
        return Fact(usage)

    def _about_types(self, details: list[list[str]]) -> Fact:
        reached, roots, others = map(self._in_tree, details)
        return Fact(UsageBuilder(types=CheckedTypes(reached, roots, others)))

    def _in_tree(self, paths: list[str]) -> tuple[str, ...]:
        places = map(self._located, paths)
        return tuple(sorted(place.path for place in places if place.region is Region.TREE))

    def _about_import(self, importer: Location, package: str) -> Fact:
        """No record would show the use of an importer that is made up, or that lies elsewhere."""
        in_tree = importer.region is Region.TREE and os.path.isfile(self._files / importer.path)
        if in_tree or importer.region is Region.LENT:
            return Fact(UsageBuilder(imports={(importer.path, package)}))
        return Fact(UsageBuilder(packages={package}))

    def _locate(self, kind: str, path: str) -> Location:
        if kind == "foreign":
            return self._locator.through_links(path)
        return self._locator.locate(path)

    def _load(self, usage: UsageBuilder, kind: str, path: str, details: list[object]) -> Fact:
        is_code = dialect_of(path) not in (None, Dialect.STYLE)
        if not is_code or not os.path.isfile(self._files / path):
            usage.read.add(path)
            return Fact(usage)
        if self._whole:
            usage.read.add(path)
            usage.modules[path] = EVERY
            return Fact(usage)
        if kind == "compiled":
            return Fact(usage, opens=path)
        usage.modules[path] = self._functions_that_ran(kind, path, details)
        if kind == "quoted":
            usage.exposed.add(path)  # Whoever has the text may look up the names in it.
        if kind in ("quoted", "shown") and usage.modules[path] == EVERY:
            usage.read.add(path)
        if kind == "ran":
            return Fact(usage, settles=path, starts=path, by_runner=details[-1] is not False)
        return Fact(usage, settles=path)

    def _functions_that_ran(self, kind: str, path: str, details: list[object]) -> int:
        match kind, details:
            case "entered", [] if self._functions.can_tell_apart(path):
                return 0
            case _, [int(line), str(name)] if kind in _ASPECTS:
                return self._functions.named(path, line, name, _ASPECTS[kind])
            case "ran", [str() | None as script, int(length), list(idle), *_]:
                return self._functions.outside(path, script, length, idle)
        return EVERY

    def _add_access(self, usage: UsageBuilder, kind: str, path: str) -> None:
        match kind:
            case "read" if os.path.isdir(self._files / path):
                self._add_all_under(usage, path)
            case "read":
                usage.read.add(path)
            case "measured" if os.path.isfile(self._files / path):
                usage.read.add(path)
            case "measured" | "probed":
                usage.probed.add(path)
            case "listed":
                usage.listed.add(path)
            case "checked":
                usage.checked.add(path)
            case "scanned":
                usage.scanned.add(path)
            case "sought":
                usage.sought.update(self._python_candidates(path))
            case "written":
                usage.written.add(path)
                usage.probed.add(path)
            case "database":
                doubt = f"SQLite opens {path}"
                usage.doubts.add(doubt)
                usage.mild_doubts.add(doubt)
            case "linked":
                usage.doubts.add(f"it makes a symlink to {path or 'the root'}")
            case _:
                usage.doubts.add(DAMAGED)

    def _add_all_under(self, usage: UsageBuilder, top: str) -> None:
        """A folder that is copied, or opened to work from, may show all that it holds."""
        usage.listed.add(top)
        for name in os.listdir(self._files / top):
            place = self._locator.inside(child(top, name))
            usage.read.update(place.links)
            if place.region is not Region.TREE:
                _add_from_elsewhere(usage, "read", place)
            elif place.path not in usage.listed:
                self._add_access(usage, "read", place.path)

    def _python_candidates(self, base: str) -> list[str]:
        """The files that an import could find. A package cannot appear unless its folder does."""
        candidates = [base, f"{base}.py"]
        if os.path.isdir(self._files / base):
            candidates.append(f"{base}/__init__.py")
        return candidates


def _doubt(reason: str) -> Fact:
    return Fact(UsageBuilder(doubts={reason}))


def _about_process(kind: str, subject: str, details: list[object]) -> Fact | None:
    """The meaning of a line that is not about the use of a path. None for any other."""
    match kind:
        case "runtime":
            name, version, *runner = map(str, details)
            return Fact(UsageBuilder(runtimes={Runtime(name, version, subject, *runner)}))
        case "loader":
            return Fact(loader=digest(subject)[:12])
        case "child":
            return Fact(child=subject)
        case "package":
            return Fact(UsageBuilder(packages={subject}))
        case "distribution":
            return Fact(UsageBuilder(packages={distribution_name(subject)}))
        case "opaque":
            return _doubt(subject)
        case "git" if asks_about_commit(subject):
            return Fact()
        case "git":
            return _doubt("it runs git, which cannot be watched")
        case "program" if reads_nothing(subject):
            return Fact()
        case "program":
            name = posixpath.basename(subject)[:60]
            doubt = f"it runs {name}, which cannot be watched"
            if only_opens(name):
                return Fact(UsageBuilder(doubts={doubt}, mild_doubts={doubt}))
            return _doubt(doubt)
    return None


def _about_module(kind: str, place: Location) -> Fact:
    """These add to what other facts say of a module's loading."""
    if place.region is not Region.TREE:
        return Fact()
    if kind == "exposed":
        return Fact(UsageBuilder(exposed={place.path}))
    return Fact(starts=place.path, by_runner=dialect_of(place.path) is not Dialect.PYTHON)


def _about_plugins(kind: str, place: Location) -> Fact:
    """A file that is in no record is taken for the root, which stands for any."""
    path = ""
    if place.region in (Region.TREE, Region.LENT):
        path = place.path
    if kind == "passed":
        return Fact(UsageBuilder(passed_plugins={path}))
    return Fact(UsageBuilder(handled_by_plugins={path}))


def _packages(kind: str, path: str, place: Location) -> set[str]:
    """A link may give a package another name, so both ends of it count."""
    if place.region is Region.COMMON:
        return set()
    is_lent = place.region is Region.LENT
    return packages_at(kind, path, is_lent=is_lent) | packages_at(kind, place.path, is_lent=is_lent)


def _doubt_native_code(usage: UsageBuilder, path: str, *, in_runner: bool) -> None:
    if package := native_reader(path, in_runner=in_runner):
        doubt = f"it loads {package}, whose native code may read any file"
        usage.doubts.add(doubt)
        if only_opens(package):
            usage.mild_doubts.add(doubt)


def _add_common(usage: UsageBuilder, kind: str, path: str) -> None:
    """The home and temporary folders start empty, so they matter only between test files."""
    shared = shared_place(path)
    if shared is None:
        return
    if kind == "written":
        usage.written.add(shared)
    else:
        usage.visited.add(shared)


def _add_from_elsewhere(usage: UsageBuilder, kind: str, place: Location) -> None:
    """Add the use of a path that is no part of the tree."""
    is_question = kind in _QUESTIONS
    if place.region is Region.LENT:
        if not is_question and kind not in ("listed", "linked"):
            usage.lent.add(place.path)
    elif place.region is Region.GIT:
        if place.path != ".git" or not is_question:
            usage.doubts.add("it looks into the .git folder")
    elif place.region is Region.CHECKOUT and kind in LOADS:
        usage.strays.add(place.path)
    elif place.links:
        usage.doubts.add(f"it follows {place.links[-1]} out of the tree")
        usage.escapes = True
    elif place.region is Region.CHECKOUT and (place.path or not is_question):
        where = place.path or "the root"
        usage.doubts.add(f"it looks at {where} in the checkout, not in the snapshot")
        usage.escapes = True
