"""Keeps from run to run what was worked out about each file."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from truegreen import __version__
from truegreen.ledger.seal import seal, unseal
from truegreen.state.codec import digest

T = TypeVar("T")


class Memory:
    """It holds only the latest answer to each question, so it grows with the tree and not with its history."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def recall(
        self, question: object, given: bytes, kind: type[T], work: Callable[[], T | None]
    ) -> T | None:
        """What `work` returns, which must depend on `given` alone. A damaged answer is worked out again."""
        file, key = (
            self._folder / digest(question),
            (__version__, hashlib.sha256(given).hexdigest()),
        )
        with suppress(OSError):
            if (known := unseal(file.read_bytes(), kind, *key)) is not None:
                return known
        if (answer := work()) is not None:
            with suppress(OSError):
                file.write_bytes(seal(answer, *key))
        return answer
