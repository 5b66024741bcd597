"""What the kernel saw a gate's processes open. Paths start at the tree's root."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from truegreen.model.suite import TestFile

# Stands among the opened files for any file of git's own. Git answers for the whole tree.
GIT = ".git"

TYPESCRIPT_CHECKERS = frozenset({"tsc", "tsgo", "vue-tsc"})
TYPE_CHECKERS = TYPESCRIPT_CHECKERS | {"mypy", "pyright", "basedpyright"}
# These checkers learn of a file only by opening it, and never judge one by its size. A program that
# is missing here is taken to do that too, which costs reruns.
ONLY_OPEN = frozenset(
    {
        *TYPE_CHECKERS,
        "svelte-check",
        "eslint",
        "oxlint",
        "oxfmt",
        "biome",
        "prettier",
        "stylelint",
        "ruff",
        "flake8",
        "pylint",
        "black",
        "isort",
    }
)


class Trace(Struct, frozen=True):
    """The part of a run's trace that counts for one command or one test file."""

    # Any change to one of these files counts.
    opened: tuple[str, ...] = ()
    # The manifests and configs that the runner opened. They count by what they mean to it.
    consulted: tuple[str, ...] = ()
    # The folders that were listed while a program ran that no probe watches.
    listed: tuple[str, ...] = ()
    # That program may have asked for the size of a file that it did not open.
    may_measure: bool = False


class RoundTrace(Struct, frozen=True, kw_only=True):
    """The trace of one round of a gate."""

    whole: Trace
    # For each file that ran a program which no probe watches, what was opened meanwhile.
    own: Mapping[TestFile, Trace] = {}
    # The files that were opened at other times, and that no probe saw being opened.
    unexplained: frozenset[str] = frozenset()


class LintTrace(Struct, frozen=True, kw_only=True):
    """The trace of one round of a linter, less its reads of the files that it was given."""

    opened: frozenset[str]
    listed: frozenset[str]
    # The part of those that came before it took its first file, where that is known.
    opened_at_start: frozenset[str] = frozenset()
    listed_at_start: frozenset[str] = frozenset()
    # A file that it was given is in `opened` if it also used that for another.
    shows_every_use: bool = False
    # That goes at least for the code among them.
    shows_own_code: bool = False
    # The files that it was given, and never read.
    ignored: frozenset[str] = frozenset()
    # The files and folders that were used only to follow imports. None if no probe could tell.
    for_imports: frozenset[str] | None = None
    # Set if it is Prettier, and it loaded no code but these: no plugin, and no config that is code.
    prettiers_modules: frozenset[str] = frozenset()


class ServiceStart(Struct, frozen=True):
    """The positions in a trace at which a gate's services began, were ready, and were set up."""

    began: int
    ready: int
    prepared: int


class Unwatched(Struct, frozen=True):
    """What is known of the part of a test's run that no probe could see."""

    # It came after the first of these marks in the trace. With none, it may span the whole run.
    after: frozenset[str] = frozenset()
    may_measure: bool = True
    # It reached beyond the tree, where no trace follows.
    escapes: bool = False


def joined(traces: Sequence[Trace | None]) -> Trace | None:
    """All that any of these holds. None if one of them is unknown."""
    known = [trace for trace in traces if trace]
    if len(known) < len(traces):
        return None
    return Trace(
        opened=sorted_union(trace.opened for trace in known),
        consulted=sorted_union(trace.consulted for trace in known),
        listed=sorted_union(trace.listed for trace in known),
        may_measure=any(trace.may_measure for trace in known),
    )


def sorted_union(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """Each path of these groups once, in the order in which records keep them."""
    paths: set[str] = set()
    for group in groups:
        paths.update(group)
    return tuple(sorted(paths))
