"""What to tell a user when the operating system refuses something."""

import errno
import os

from truegreen.model.verdict import Diagnostic

_FREE_SPACE = "`truegreen gc --all` frees space."
_ELSEWHERE = "If the path is truegreen's own, set TRUEGREEN_HOME to a folder that you can write to."
_HINTS = {
    errno.ENOSPC: _FREE_SPACE,
    errno.EDQUOT: _FREE_SPACE,
    errno.EACCES: f"Look at its owner and mode. {_ELSEWHERE}",
    errno.EROFS: _ELSEWHERE,
    errno.EMFILE: "Raise the limit with `ulimit -n`.",
    errno.EFBIG: "Raise the limit with `ulimit -f`.",
}


def io_error(error: OSError) -> Diagnostic:
    """It has a hint only where the cause has a known remedy."""
    message = error.strerror or str(error)
    if isinstance(error.filename, str | bytes | os.PathLike):
        message = f"{os.fsdecode(error.filename)}: {message}"
    return Diagnostic("io-error", message, hint_for(message))


def hint_for(printed: str) -> str | None:
    """The remedy for the cause that a message, ours or another program's, names."""
    for number, hint in _HINTS.items():
        if os.strerror(number) in printed:
            return hint
    return None
