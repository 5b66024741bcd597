"""Places in a text as V8 and source maps count them: UTF-16 units and JavaScript's line ends."""

import re
from bisect import bisect_right

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_LINE_END = re.compile("\r\n|[\r\n\u2028\u2029]")


def in_units(text: str) -> str:
    """A text with one character for each UTF-16 unit."""
    if text.isascii():
        return text
    return _ASTRAL.sub("\ufffd\ufffd", text)


class Lines:
    """Turns offsets into lines and columns, which count from 0. The text must be in units."""

    def __init__(self, text: str) -> None:
        self.starts = [0, *(found.end() for found in _LINE_END.finditer(text))]

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column of an offset."""
        line = bisect_right(self.starts, offset) - 1
        return line, offset - self.starts[line]
