"""What one test file was seen to use. Paths start at the tree's root, which is the empty string."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, structs

from truegreen.model.cases import CaseUsage, without_functions
from truegreen.model.checked_types import CheckedTypes, joined_types
from truegreen.model.layers import Modules, united_modules, united_paths
from truegreen.model.trace import Trace, joined, sorted_union

# How a test file left state behind in a process that it shares. Its cases did, for the `later`
# files or for `all` of them, or its `import` did, which comes before the cases of every file.
# `both` is `import` and `later`.
Leaves = Literal["later", "import", "both", "all"]
# Starts the name of a loader that is the runner's own compiler. Such a one starts a module before
# its imports link.
BY_RUNNER = "runner-"
# Why a file is opaque if no probe followed it, in a gate that does not need one.
UNRECORDED = "no probe watches what it runs"


class Usage(Struct, frozen=True):
    """What a test file used: in its own processes, their children, and the runner's main one."""

    # Each file that was loaded as code, with the functions that may have run, as sorted indexes
    # into `function_spans` of that file. None stands for all of them. In a Python file with `n`
    # functions, `n + i` says that the description of function `i` was read, and `2n + i` its text.
    # `3n + i` says that it ran for an earlier case, whose imprint stands for what it did.
    modules: Modules = {}
    # The loader that compiled and started most of them. Another one may refuse the same text.
    loader: str = ""
    # The other modules, each with the loaders that started it. One that has none was never seen to
    # start.
    other_loaders: dict[str, tuple[str, ...]] = {}
    # Python modules that were got at other than by the project's own import statements, so any name
    # may be in use.
    exposed: tuple[str, ...] = ()
    # Files whose very bytes were seen: data, or source that was read as text.
    read: tuple[str, ...] = ()
    # Paths that were only asked about, found or not: whether they exist, and as what.
    probed: tuple[str, ...] = ()
    # Folders whose entries were listed. A recursive listing names every folder that it entered.
    listed: tuple[str, ...] = ()
    # Files of lent folders, such as node_modules, that were loaded or read.
    lent: tuple[str, ...] = ()
    # The packages that it used or looked for, as `model.packages` names them. None if not known.
    packages: tuple[str, ...] | None = None
    # Paths that it made, changed or removed, where another test file could come upon them. Those of
    # the gate's home and temporary folders start with `/home/` and `/tmp/`.
    written: tuple[str, ...] = ()
    # The paths of those two folders that it read or asked about.
    visited: tuple[str, ...] = ()
    # Set if it left state behind in a process that other test files share.
    leaves: Leaves | None = None
    # The other test files whose leavings it met in the run that earned this record, and how each
    # left them.
    follows: dict[str, Leaves] = {}
    # Those of them whose cases were told apart, each with the cases that had left something.
    met: dict[str, tuple[str, ...]] = {}
    # Those of them that left imprints, each with these. It holds only while they leave the same.
    # An empty one was never learned, and so matches nothing.
    imprints: dict[str, tuple[str, ...]] = {}
    # The test files among its modules that the runner collected, and that no other code names.
    collected: tuple[str, ...] = ()
    # Its cases in the runner's order, if each can be run without the others.
    cases: tuple[CaseUsage, ...] = ()
    # What a type checker had before it. If that is not known, all that it read is in `read`.
    types: CheckedTypes | None = None
    # The runner has plugins that truegreen does not know, and they had no hand in what it used.
    plugins_idle: bool = False
    # It was checked by a linter, which may have looked at all that it imports.
    follows_imports: bool = False
    # If that linter loaded any code, `read` has it, even code that it was given to check.
    shows_own_code: bool = False
    # The same goes for every other file that it was given.
    shows_own_files: bool = False
    # That linter was Prettier, and it ran no code but its own.
    is_plain_prettier: bool = False
    # Why the above may not be all, if that is so. The trace must then stand in for the rest.
    opaque: str | None = None
    # What the kernel saw opened beyond the above. None where there was no trace.
    trace: Trace | None = None

    @property
    def is_complete(self) -> bool:
        """Whether it shows all that the test used, be it through a probe or through the trace."""
        return not self.opaque or self.trace is not None

    def loaders_of(self, path: str) -> tuple[str, ...]:
        """The loaders that were seen to start this module."""
        if path not in self.modules:
            return ()
        return self.other_loaders.get(path, (self.loader,))


class ModuleLoad(Struct, frozen=True, order=True):
    """What must be seen before a pass is reused: a changed module starts under its old loader."""

    path: str
    loader: str
    # Its imports or exports changed, so whether it links depends on other files too.
    is_rewired: bool = False
    # It asks for other modules than it did.
    has_new_requests: bool = False
    # It is Python, and must be seen to run to its end.
    must_finish: bool = False


def may_use_service(names: Sequence[str]) -> str:
    """Why a file is opaque if its gate has these services."""
    return f"it may use the service {' or '.join(names)}"


def as_met(leaves: Leaves, *, by_later_file: bool) -> Leaves | None:
    """What another file of the same process meets of the state that was left behind."""
    if leaves == "both" and by_later_file:
        return "later"
    if leaves == "both":
        return "import"
    if leaves == "later" and not by_later_file:
        return None
    return leaves


def combined(usages: Sequence[Usage], *, keeps_cases: bool = False) -> Usage:
    """The first record, with all that the others used. What it wrote and left stays its own.

    What the others ran counts for each of its cases. With `keeps_cases`, that is so already.
    """
    if not all(usage.types for usage in usages):
        usages = [_without_types(usage) for usage in usages]
    first = usages[0]
    cases = first.cases
    if cases and not keeps_cases:
        cases = without_functions(cases, united_modules([usage.modules for usage in usages[1:]]))
    return structs.replace(
        first,
        modules=united_modules([usage.modules for usage in usages]),
        other_loaders=_loaders_other_than(first.loader, usages),
        exposed=united_paths([usage.exposed for usage in usages]),
        read=united_paths([usage.read for usage in usages]),
        probed=united_paths([usage.probed for usage in usages]),
        listed=united_paths([usage.listed for usage in usages]),
        lent=united_paths([usage.lent for usage in usages]),
        packages=_combined_packages(usages),
        visited=united_paths([usage.visited for usage in usages]),
        collected=_only_collected(usages),
        cases=cases,
        types=_combined_types(usages),
        plugins_idle=all(usage.plugins_idle for usage in usages),
        opaque=next((usage.opaque for usage in usages if usage.opaque), None),
        trace=joined([usage.trace for usage in usages]),
    )


def _without_types(usage: Usage) -> Usage:
    """The same record, in which all that the type checker had before it counts whole."""
    if usage.types is None:
        return usage
    read = sorted_union([usage.read, tuple(usage.types.files())])
    listed = sorted_union([usage.listed, usage.types.folders])
    return structs.replace(usage, read=read, listed=listed, types=None)


def _combined_types(usages: Sequence[Usage]) -> CheckedTypes | None:
    known = [usage.types for usage in usages if usage.types]
    if not known:
        return None
    return joined_types(known)


def _combined_packages(usages: Sequence[Usage]) -> tuple[str, ...] | None:
    known = [usage.packages for usage in usages if usage.packages is not None]
    if len(known) < len(usages):
        return None
    return united_paths(known)


def _only_collected(usages: Sequence[Usage]) -> tuple[str, ...]:
    paths = set(usages[0].collected)
    for usage in usages[1:]:
        used_otherwise = [
            path for path in paths.difference(usage.collected) if path in usage.modules
        ]
        paths.difference_update(used_otherwise)
    return tuple(sorted(paths))


def _loaders_other_than(usual: str, usages: Sequence[Usage]) -> dict[str, tuple[str, ...]]:
    paths: set[str] = set()
    for usage in usages:
        paths.update(usage.other_loaders)
        if usage.loader != usual:
            paths.update(usage.modules)
    unusual = {}
    for path in sorted(paths):
        names = {loader for usage in usages for loader in usage.loaders_of(path)}
        if names != {usual}:
            unusual[path] = tuple(sorted(names))
    return unusual
