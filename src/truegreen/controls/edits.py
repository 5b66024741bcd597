"""Applies a control's edits to the contents of files."""

import difflib
import re
from collections.abc import Iterable, Mapping

from truegreen.config.controls import Edit
from truegreen.model.verdict import Diagnostic


class Stale(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


def apply_edits(edits: Iterable[Edit], originals: Mapping[str, bytes]) -> dict[str, bytes]:
    """The new content of each edited file. An edit sees what those before it have made. Raises `Stale`."""
    edited: dict[str, bytes] = {}
    for edit in edits:
        if edit.file not in originals:
            hint = "Correct `file`. It must be a regular file, named from the repository's root."
            raise Stale(Diagnostic("control-stale", "the tree has no such file to edit", hint, edit.file))
        edited[edit.file] = _apply(edit, edited.get(edit.file, originals[edit.file]))
    if all(content == originals[path] for path, content in edited.items()):
        raise Stale(Diagnostic("control-stale", "the edits undo each other", "Remove one.", next(iter(edited))))
    return edited


def occurrences(text: str, content: bytes) -> list[tuple[int, int]]:
    """Where the text stands, whichever way its lines end there. Places that overlap all count."""
    lines = [re.escape(line.encode()) for line in text.replace("\r\n", "\n").split("\n")]
    # Where the text starts with a line end, the LF of a CRLF is no second place.
    pattern = (rb"(?<!\r)" if not lines[0] else b"") + rb"\r?\n".join(lines)
    return [match.span(1) for match in re.finditer(b"(?=(" + pattern + b"))", content)]


def diff_of(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> str:
    lines: list[str] = []
    for path, content in edited.items():
        before, after = (text.decode(errors="replace").replace("\r\n", "\n") for text in (originals[path], content))
        lines += difflib.unified_diff(_lines(before), _lines(after), f"a/{path}", f"b/{path}", n=1, lineterm="")
    return "\n".join(lines)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def _apply(edit: Edit, content: bytes) -> bytes:
    places = occurrences(edit.replace, content)
    if not places:
        hint = "Bring `replace` up to date with the file. White space counts, and the kind of line end does not."
        raise Stale(Diagnostic("control-stale", f"{_short(edit.replace)} is not in this file", hint, edit.file))
    if places[1:]:
        lines = [content.count(b"\n", 0, start) + 1 for start, _ in places[:5]]
        message = f"{_short(edit.replace)} occurs {len(places)} times, as on lines {', '.join(map(str, lines))}"
        hint = "Lengthen `replace` until it occurs once."
        raise Stale(Diagnostic("control-stale", message, hint, edit.file, lines[0]))
    [(start, end)] = places
    line_end = content.find(b"\n", start)
    line_end = content.rfind(b"\n") if line_end < 0 else line_end
    ending = "\r\n" if line_end > 0 and content[line_end - 1 : line_end] == b"\r" else "\n"
    return content[:start] + edit.with_.replace("\r\n", "\n").replace("\n", ending).encode() + content[end:]


def _short(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")
