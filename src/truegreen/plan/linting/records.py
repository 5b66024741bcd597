"""Turns the trace of a linter's round into the record that each of its passes gets."""

from collections.abc import Callable, Collection

from msgspec import structs

from truegreen.model.trace import LintTrace
from truegreen.model.usage import UNRECORDED, Usage


def followed_in(trace: LintTrace, is_source: Callable[[str], bool]) -> set[str]:
    """The project's sources that the tool opened for the sake of other files."""
    return set(filter(is_source, trace.opened - trace.opened_at_start))


def record_of(
    trace: LintTrace, followed: Collection[str], *, self_contained: bool, is_refuted: bool
) -> Usage:
    """`read` and `listed` count for a file in any case. `follows_imports` adds what it imports.

    `is_refuted` says that the tool was seen to follow imports in an earlier round.
    """
    opened = trace.opened
    listed = trace.listed
    if self_contained:
        follows_imports = is_refuted or bool(followed)
    else:
        for_imports = trace.for_imports
        if for_imports is None:
            for_imports = listed.union(followed)
        imported = for_imports.intersection(followed)
        follows_imports = bool(imported) or not trace.shows_every_use
        if follows_imports:
            # A tool that uses types opens and lists the whole program for any one file.
            opened -= imported
            listed = trace.listed_at_start | (listed - for_imports)
    is_plain_prettier = bool(trace.prettiers_modules)
    return Usage(
        is_plain_prettier=is_plain_prettier,
        packages=("prettier", ".bin/prettier") if is_plain_prettier else None,
        lent=tuple(sorted(path for path in trace.prettiers_modules if not path.startswith("../"))),
        read=tuple(sorted(opened)),
        listed=tuple(sorted(listed)),
        follows_imports=follows_imports,
        shows_own_code=trace.shows_own_code,
        shows_own_files=trace.shows_every_use,
        opaque=UNRECORDED,
    )


def as_ignored(record: Usage, file: str) -> Usage:
    """The record of a file that a checker passed over by its name, whatever it holds."""
    return structs.replace(record, probed=(file,))
