"""The checks that a push calls for."""

from collections.abc import Iterator

from truegreen.check.request import Request
from truegreen.snapshot.repository import Repository


def push_requests(hook_input: str) -> Iterator[Request]:
    """One for each pushed commit, against the remote's tip where that is here. Removing a ref needs none."""
    repository = Repository.discover()
    updates = dict.fromkeys(
        (words[-3], words[-1]) for words in map(str.split, hook_input.splitlines()) if len(words) >= 4
    )
    for local, remote in updates:
        if commit := repository.resolve(local):
            yield Request(rev=commit, base=repository.resolve(remote))
