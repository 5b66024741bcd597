"""Brings a fix into a file that has edits of its own, or other line ends than a fresh clone's."""

from collections.abc import Callable

# Merges two edits of a base, which comes first. It gives None if they conflict.
Merge = Callable[[bytes, bytes, bytes], bytes | None]

_LF = b"\n"
_CRLF = b"\r\n"


def combined(before: bytes, after: bytes, on_disk: bytes, merge: Merge) -> bytes | None:
    """`on_disk`, with the change from `before` to `after`. None if the two conflict."""
    style = _line_end(on_disk)
    if style and style != _line_end(before):
        before = _with_line_end(before, style)
        after = _with_line_end(after, style)
    if on_disk in (before, after):
        return after
    if before == after:
        return on_disk
    return merge(before, on_disk, after)


def _line_end(content: bytes) -> bytes | None:
    """How all of its lines end. None if they differ, or if it is no text."""
    if _LF not in content or b"\0" in content:
        return None
    if _CRLF not in content:
        return _LF
    if content.count(_CRLF) == content.count(_LF):
        return _CRLF
    return None


def _with_line_end(content: bytes, style: bytes) -> bytes:
    if _line_end(content) is None:
        return content
    return content.replace(_CRLF, _LF).replace(_LF, style)
