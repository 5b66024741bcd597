"""Reads and writes packs in a store, and never waits for it beyond a limit."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from truegreen.config.ledger import SharedLedger
from truegreen.git.repository import Repository
from truegreen.ledger.packs import FORMAT, MOST_BYTES, Pack, packed, unpacked
from truegreen.ledger.stores import FolderStore, Store, Unavailable
from truegreen.state import log
from truegreen.state.parallel import Task

T = TypeVar("T")

_ROLE = "published"
# Nothing is ever replaced. So a tree gets a further object for other keys, or in place of one that
# is damaged.
_OBJECTS_PER_TREE = 8
_REQUESTS_AT_ONCE = 16


def open_store(config: SharedLedger, repository: Repository, seconds: float) -> Store:
    """The bucket or the folder that the config names. Raises `Unavailable`."""
    if config.scheme:
        from truegreen.ledger.buckets import BucketStore

        return BucketStore(config.url, seconds)
    folder = Path(os.path.realpath(repository.root / os.path.expanduser(config.folder)))
    if _could_be_committed(folder, repository):
        raise Unavailable(
            "the folder is in the checkout and git does not ignore it, "
            "so a commit could forge passes"
        )
    return FolderStore(folder)


class Packs:
    """The packs in a store, each of which is fetched at most once.

    All waits together take `seconds` at most. After that, or after any failure, each method raises
    `Unavailable` for whatever it has yet to ask.
    """

    def __init__(self, store: Store, seconds: float) -> None:
        self._store = store
        self._seconds = seconds
        self._seconds_left = seconds
        self._failure: Unavailable | None = None
        self._exists: dict[str, bool] = {}
        # None stands for an object that is damaged.
        self._fetched: dict[str, Pack | None] = {}
        self.damaged: list[str] = []
        self.requests = 0

    def published(self, trees: Sequence[str]) -> Iterator[str]:
        """Those of the trees that have a pack, in order. It asks only as far as needed."""
        for batch in _batches(trees):
            self._look_for(batch)
            for tree in batch:
                if self._exists[_object_name(tree, 0)]:
                    yield tree

    def of(self, tree: str) -> Iterator[Pack]:
        """The sound packs of a tree, oldest first."""
        for number in range(_OBJECTS_PER_TREE):
            if pack := self._fetch(tree, number):
                yield pack
            elif not self._exists[_object_name(tree, number)]:
                return

    def publish(self, pack: Pack) -> str:
        """Store a pack unless one covers it, and return the name of the object that holds it."""
        content = packed(pack, _ROLE)
        if len(content) > MOST_BYTES or unpacked(content, _ROLE, pack.tree) is None:
            raise Unavailable(
                f"an object may hold {MOST_BYTES >> 20} MiB, and this one would be larger"
            )
        for number in range(_OBJECTS_PER_TREE):
            if self._try_to_publish(pack, content, number):
                return _object_name(pack.tree, number)
        raise Unavailable(f"it has {_OBJECTS_PER_TREE} objects for this tree already")

    def _try_to_publish(self, pack: Pack, content: bytes, number: int) -> bool:
        name = _object_name(pack.tree, number)
        existing = self._fetch(pack.tree, number)
        if not self._exists[name]:
            [is_created] = self._ask([partial(self._store.create, name, content)])
            if is_created:
                return True
            del self._exists[name]  # Another publisher was quicker.
            existing = self._fetch(pack.tree, number)
        return existing is not None and existing.covers(pack)

    def _look_for(self, trees: Sequence[str]) -> None:
        """Learn which trees have a first object. A lone one is fetched, which saves a request."""
        unknown = [tree for tree in trees if _object_name(tree, 0) not in self._exists]
        if len(unknown) == 1:
            self._fetch(unknown[0], 0)
            return
        names = [_object_name(tree, 0) for tree in unknown]
        answers = self._ask([partial(self._store.has, name) for name in names])
        self._exists.update(zip(names, answers, strict=True))

    def _fetch(self, tree: str, number: int) -> Pack | None:
        name = _object_name(tree, number)
        if name in self._fetched or self._exists.get(name) is False:
            return self._fetched.get(name)
        [content] = self._ask([partial(self._store.get, name, MOST_BYTES)])
        self._exists[name] = content is not None
        if content is None:
            return None
        pack = unpacked(content, _ROLE, tree)
        self._fetched[name] = pack
        if pack is None:
            self.damaged.append(name)
        return pack

    def _ask(self, requests: Sequence[Callable[[], T]]) -> list[T]:
        """Make the requests at once. One that is given up on keeps its thread until we exit."""
        if not requests:
            return []
        if self._failure:
            raise self._failure
        deadline = time.monotonic() + self._seconds_left
        self.requests += len(requests)
        try:
            with log.step(f"asking the shared ledger for {len(requests)}"):
                tasks = [Task(request) for request in requests]
                answers = [self._answer(task, deadline) for task in tasks]
        except Unavailable as failure:
            self._failure = failure
            raise
        self._seconds_left = deadline - time.monotonic()
        return answers

    def _answer(self, task: Task[T], deadline: float) -> T:
        if not task.wait(max(0.0, deadline - time.monotonic())):
            raise Unavailable(f"it did not answer within {self._seconds:g} s")
        return task.result()


def _could_be_committed(folder: Path, repository: Repository) -> bool:
    if not folder.is_relative_to(repository.root):
        return False
    if repository.tracks(folder):
        return True
    return not repository.ignored([f"{folder.relative_to(repository.root)}/{FORMAT}"])


def _batches(trees: Sequence[str]) -> Iterator[Sequence[str]]:
    """The first tree is the likeliest, and is asked for alone."""
    yield trees[:1]
    for start in range(1, len(trees), _REQUESTS_AT_ONCE):
        yield trees[start : start + _REQUESTS_AT_ONCE]


def _object_name(tree: str, number: int) -> str:
    return f"{FORMAT}/{tree}.{number}"
