"""Applies a control's edits to the contents of files. A file keeps its encoding and its line ends."""

import difflib
import re
from collections.abc import Iterable, Mapping

from truegreen.config.controls import Edit
from truegreen.model.texts import encoding_of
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
            raise Stale(
                Diagnostic("control-stale", "the tree has no such file to edit", hint, edit.file)
            )
        content = edited.get(edit.file, originals[edit.file])
        try:
            text = _apply(edit, decoded(edit.file, content))
            edited[edit.file] = encoded_like(edit.file, content, text)
        except (ValueError, LookupError) as error:
            message = f"the file's encoding does not allow the edit: {error}"
            raise Stale(
                Diagnostic("control-stale", message, "Save the file as UTF-8.", edit.file)
            ) from error
    if all(content == originals[path] for path, content in edited.items()):
        raise Stale(
            Diagnostic(
                "control-stale", "the edits undo each other", "Remove one.", next(iter(edited))
            )
        )
    return edited


def decoded(path: str, content: bytes) -> str:
    """The text to edit. `encoded_like` restores any byte that is not valid in it. Raises `ValueError`."""
    return content.decode(encoding_of(path, content), "surrogateescape")


def encoded_like(path: str, original: bytes, text: str) -> bytes:
    return text.encode(encoding_of(path, original), "surrogateescape")


def occurrences(wanted: str, text: str) -> list[tuple[int, int]]:
    """Where `wanted` stands, whichever way its lines end there. Places that overlap all count."""
    lines = [re.escape(line) for line in wanted.replace("\r\n", "\n").split("\n")]
    # Where it starts with a line end, the LF of a CRLF is no second place.
    pattern = (r"(?<!\r)" if not lines[0] else "") + r"\r?\n".join(lines)
    return [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]


def diff_of(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> str:
    lines: list[str] = []
    for path, content in edited.items():
        encoding = encoding_of(path, originals[path])
        before = _lines(originals[path].decode(encoding, "replace"))
        after = _lines(content.decode(encoding, "replace"))
        lines += difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", n=1, lineterm="")
    return "\n".join(lines)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _apply(edit: Edit, text: str) -> str:
    places = occurrences(edit.replace, text)
    if not places:
        hint = "Bring `replace` up to date with the file. White space counts, and the kind of line end does not."
        raise Stale(
            Diagnostic(
                "control-stale", f"{_short(edit.replace)} is not in this file", hint, edit.file
            )
        )
    if places[1:]:
        lines = [text.count("\n", 0, start) + 1 for start, _ in places[:5]]
        message = f"{_short(edit.replace)} occurs {len(places)} times, as on lines {', '.join(map(str, lines))}"
        hint = "Lengthen `replace` until it occurs once."
        raise Stale(Diagnostic("control-stale", message, hint, edit.file, lines[0]))
    [(start, end)] = places
    line_end = text.find("\n", start)
    line_end = text.rfind("\n") if line_end < 0 else line_end
    ending = "\r\n" if line_end > 0 and text[line_end - 1] == "\r" else "\n"
    return text[:start] + edit.with_.replace("\r\n", "\n").replace("\n", ending) + text[end:]


def _short(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")
