"""What every replay needs around it."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.history.copies import CannotReplay
from benchmarks.timing import compile_truegreen


@contextmanager
def replay_folder() -> Iterator[Path]:
    """A folder for the copies, with truegreen compiled. Exits with 2 if nothing can be compared."""
    compile_truegreen()
    try:
        with tempfile.TemporaryDirectory(prefix="history-") as scratch:
            yield Path(scratch)
    except CannotReplay as error:
        print(error, file=sys.stderr)
        sys.exit(2)
