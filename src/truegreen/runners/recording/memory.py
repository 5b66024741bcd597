"""Keeps from run to run what was worked out about each file."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from truegreen import __version__
from truegreen.state.codec import digest

T = TypeVar("T")


class Memory:
    """It holds only the latest answer to each question, so it grows with the tree and not with its history."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def recall(self, question: object, given: bytes, kind: type[T], work: Callable[[], T | None]) -> T | None:
        """What `work` returns, which must depend on `given` alone. A damaged answer is worked out again."""
        file = self._folder / digest(question)
        with suppress(OSError, msgspec.DecodeError):
            stored = file.read_bytes()
            if stored[:32] == _seal(given, stored[32:]):
                return msgspec.msgpack.decode(stored[32:], type=kind)
        if (answer := work()) is not None:
            encoded = msgspec.msgpack.encode(answer)
            with suppress(OSError):
                file.write_bytes(_seal(given, encoded) + encoded)
        return answer


def _seal(given: bytes, answer: bytes) -> bytes:
    return hashlib.sha256(__version__.encode() + hashlib.sha256(given).digest() + answer).digest()
