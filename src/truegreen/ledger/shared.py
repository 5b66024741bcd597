"""Reads and writes packs in a store, and never waits for it beyond a limit."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from truegreen.config.ledger import SharedLedger
from truegreen.git.repository import Repository
from truegreen.ledger.packs import FORMAT, MOST_BYTES, Pack, packed, unpacked
from truegreen.ledger.stores import FolderStore, Store, Unavailable

T = TypeVar("T")

_ROLE = "published"
# Nothing is ever replaced. So a tree gets a further object for other keys, or in place of one that is damaged.
_PLACES = 8
_AT_ONCE = 16


def open_store(config: SharedLedger, repository: Repository, seconds: float) -> Store:
    if config.scheme:
        from truegreen.ledger.buckets import BucketStore

        return BucketStore(config.url, seconds)
    root = repository.root
    folder = Path(os.path.realpath(root / os.path.expanduser(config.folder)))
    if folder.is_relative_to(root) and (
        repository.tracks(folder)
        or not repository.ignored([f"{folder.relative_to(root)}/{FORMAT}"])
    ):
        raise Unavailable(
            "the folder is in the checkout and git does not ignore it, so a commit could forge passes"
        )
    return FolderStore(folder)


class Packs:
    """All of its waits together take `seconds` at most. After that, or any failure, each raises `Unavailable`."""

    def __init__(self, store: Store, seconds: float) -> None:
        self._store, self._seconds, self._left = store, seconds, seconds
        self._failure: Unavailable | None = None
        self._present: dict[str, bool] = {}
        self._read: dict[str, Pack | None] = {}
        self.damaged: list[str] = []
        self.requests = 0

    def published(self, trees: Sequence[str]) -> Iterator[str]:
        """Those of the trees that have a pack, in order. The first is the likeliest, and is asked for alone."""
        for batch in (
            trees[:1],
            *(trees[start : start + _AT_ONCE] for start in range(1, len(trees), _AT_ONCE)),
        ):
            names = [name for tree in batch if (name := _name(tree, 0)) not in self._present]
            if len(names) == 1:
                self._get(next(tree for tree in batch if _name(tree, 0) in names), 0)
            else:
                self._present |= zip(
                    names,
                    self._ask([partial(self._store.has, name) for name in names]),
                    strict=True,
                )
            yield from (tree for tree in batch if self._present[_name(tree, 0)])

    def of(self, tree: str) -> Iterator[Pack]:
        for place in range(_PLACES):
            if pack := self._get(tree, place):
                yield pack
            elif not self._present[_name(tree, place)]:
                return

    def publish(self, pack: Pack) -> str:
        """Return the name of the object that now holds all of this."""
        content = packed(pack, _ROLE)
        if len(content) > MOST_BYTES or unpacked(content, _ROLE, pack.tree) is None:
            raise Unavailable(
                f"an object may hold {MOST_BYTES >> 20} MiB, and this one would be larger"
            )
        for place in range(_PLACES):
            name = _name(pack.tree, place)
            if self._get(pack.tree, place) is None and not self._present[name]:
                if self._ask([partial(self._store.create, name, content)]) == [True]:
                    return name
                del self._present[name]  # Another publisher was quicker.
            if (there := self._get(pack.tree, place)) and there.covers(pack):
                return name
        raise Unavailable(f"it has {_PLACES} objects for this tree already")

    def _get(self, tree: str, place: int) -> Pack | None:
        name = _name(tree, place)
        if name not in self._read and self._present.get(name, True):
            [content] = self._ask([partial(self._store.get, name, MOST_BYTES)])
            self._present[name] = content is not None
            if content is not None:
                self._read[name] = unpacked(content, _ROLE, tree)
                self.damaged += [] if self._read[name] else [name]
        return self._read.get(name)

    def _ask(self, requests: Sequence[Callable[[], T]]) -> list[T]:
        """A request that is given up on keeps its thread until the process ends."""
        if self._failure and requests:
            raise self._failure
        answers: SimpleQueue[tuple[int, T] | BaseException] = SimpleQueue()

        def ask(number: int) -> None:
            try:
                answers.put((number, requests[number]()))
            except BaseException as error:
                answers.put(error)

        deadline, found = time.monotonic() + self._left, {}
        self.requests += len(requests)
        for number in range(len(requests)):
            Thread(target=ask, args=(number,), daemon=True).start()
        try:
            for _ in requests:
                answer = answers.get(timeout=max(0.0, deadline - time.monotonic()))
                if isinstance(answer, BaseException):
                    raise answer
                found[answer[0]] = answer[1]
        except (Empty, Unavailable) as error:
            late = Unavailable(f"it did not answer within {self._seconds:g} s")
            self._failure = error if isinstance(error, Unavailable) else late
            raise self._failure from None
        self._left = deadline - time.monotonic()
        return [found[number] for number in range(len(requests))]


def _name(tree: str, place: int) -> str:
    return f"{FORMAT}/{tree}.{place}"
