"""Reconciles what a gate's processes have captured with the files that the gate ran."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from truegreen.model.verdict import Diagnostic
from truegreen.runners.collecting.accounts import Accounts
from truegreen.runners.collecting.page_journals import read_pages
from truegreen.runners.collecting.process_journals import read_processes


def reconcile(
    folder: Path,
    root: Path,
    is_bystander: Callable[[str], bool],
    expected: Sequence[str],
    whole: Iterable[str],
) -> Accounts:
    """Read all journals in `folder`. Each expected run is either captured or said to be missing.

    `expected` has a file for each project that runs it, or "" for a command. `whole` holds the
    runs for which the adapter vouches itself.
    """
    accounts = Accounts(whole=list(whole))
    read_processes(folder, root, is_bystander, accounts)
    read_pages(folder, root, accounts)
    uncaptured = Counter(expected) - Counter(accounts.whole)
    explained = {diagnostic.path or "" for diagnostic in accounts.missing}
    for test in sorted(uncaptured.keys() - explained):
        accounts.missing.append(_no_capture(test))
    accounts.missing = list(dict.fromkeys(accounts.missing))
    return accounts


def _no_capture(test: str) -> Diagnostic:
    hint = (
        "It must run to its end in Node, Deno or Python. "
        "List a test that cannot in `coverage.virtual`."
    )
    if test:
        return Diagnostic("capture-missing", "its process left no capture", hint, test)
    return Diagnostic("capture-missing", "the command left no capture", hint)
