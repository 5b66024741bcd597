"""Shows a control's edits, or a fault, as a diff."""

import difflib
from collections.abc import Mapping

from truegreen.features.controls.edits import with_plain_line_ends
from truegreen.model.texts import encoding_of


def unified_diff(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> str:
    """The edits as a report shows them, with one line of context."""
    lines: list[str] = []
    for path, content in edited.items():
        encoding = encoding_of(path, originals[path])
        before = _shown_lines(originals[path], encoding)
        after = _shown_lines(content, encoding)
        diff = difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", n=1, lineterm="")
        lines.extend(diff)
    return "\n".join(lines)


def _shown_lines(content: bytes, encoding: str) -> list[str]:
    text = with_plain_line_ends(content.decode(encoding, "replace"))
    return text.removesuffix("\n").split("\n")
