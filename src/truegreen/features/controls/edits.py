"""Applies a control's edits to the contents of files.

A file keeps its encoding and its line ends.
"""

import re
from collections.abc import Iterable, Mapping

from truegreen.config.controls import Edit
from truegreen.git.tree import Tree
from truegreen.model.texts import encoding_of
from truegreen.model.verdict import Diagnostic

_MOST_LINES_NAMED = 5
_LONGEST_QUOTE = 80


class StaleControl(Exception):
    """A control no longer fits the tree, so its author must bring it up to date."""

    def __init__(self, message: str, hint: str, path: str | None, line: int | None = None) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("control-stale", message, hint, path, line)


def regular_files(tree: Tree, paths: Iterable[str]) -> dict[str, bytes]:
    """The contents of those of `paths` that are files, and neither symlinks nor submodules."""
    files = []
    for path in dict.fromkeys(paths):
        is_special = path in tree.links or path in tree.submodules
        if path in tree.blobs and not is_special:
            files.append(path)
    return dict(tree.read_files(files))


def apply_edits(edits: Iterable[Edit], originals: Mapping[str, bytes]) -> dict[str, bytes]:
    """The new content of each edited file. Each edit sees the result of those before it.

    Raises `StaleControl`.
    """
    edited: dict[str, bytes] = {}
    for edit in edits:
        if edit.file not in originals:
            hint = "Correct `file`. It must be a regular file, named from the repository's root."
            raise StaleControl("the tree has no such file to edit", hint, edit.file)
        content = edited.get(edit.file, originals[edit.file])
        edited[edit.file] = _edit_content(edit, content)

    if all(content == originals[path] for path, content in edited.items()):
        raise StaleControl("the edits undo each other", "Remove one.", next(iter(edited)))
    return edited


def decode(path: str, content: bytes) -> str:
    """A file's text, for editing. `encode_like` restores any byte that is not valid in it.

    Raises `ValueError`.
    """
    return content.decode(encoding_of(path, content), "surrogateescape")


def encode_like(path: str, original: bytes, text: str) -> bytes:
    """Edited text, in the encoding that the file had."""
    return text.encode(encoding_of(path, original), "surrogateescape")


def with_plain_line_ends(text: str) -> str:
    """The text with LF in place of each CRLF."""
    return text.replace("\r\n", "\n")


def occurrences(wanted: str, text: str) -> list[tuple[int, int]]:
    """The span of each place where `wanted` stands, whether its lines end there in LF or CRLF.

    Places that overlap all count.
    """
    lines = with_plain_line_ends(wanted).split("\n")
    pattern = r"\r?\n".join(re.escape(line) for line in lines)
    if not lines[0]:
        # It starts with a line end. The LF of a CRLF must not count as a second place.
        pattern = r"(?<!\r)" + pattern
    return [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]


def line_of_edit(edit: Edit, content: bytes) -> int:
    """The line on which an edit that is known to apply begins."""
    text = decode(edit.file, content)
    start, _ = occurrences(edit.replace, text)[0]
    return _line_at(text, start)


def _edit_content(edit: Edit, content: bytes) -> bytes:
    try:
        text = _edit_text(edit, decode(edit.file, content))
        return encode_like(edit.file, content, text)
    except (ValueError, LookupError) as error:
        message = f"the file's encoding does not allow the edit: {error}"
        raise StaleControl(message, "Save the file as UTF-8.", edit.file) from error


def _edit_text(edit: Edit, text: str) -> str:
    start, end = _only_occurrence(edit, text)
    replacement = with_plain_line_ends(edit.with_)
    if _has_crlf_at(text, start):
        replacement = replacement.replace("\n", "\r\n")
    return text[:start] + replacement + text[end:]


def _only_occurrence(edit: Edit, text: str) -> tuple[int, int]:
    places = occurrences(edit.replace, text)
    if len(places) == 1:
        return places[0]

    quote = _quote(edit.replace)
    if not places:
        hint = (
            "Bring `replace` up to date with the file. "
            "White space counts, and the kind of line end does not."
        )
        raise StaleControl(f"{quote} is not in this file", hint, edit.file)

    lines = [_line_at(text, start) for start, _ in places[:_MOST_LINES_NAMED]]
    numbers = ", ".join(map(str, lines))
    message = f"{quote} occurs {len(places)} times, as on lines {numbers}"
    raise StaleControl(message, "Lengthen `replace` until it occurs once.", edit.file, lines[0])


def _has_crlf_at(text: str, offset: int) -> bool:
    """Whether this line ends in CRLF. A last line without an end goes by the one before it."""
    line_end = text.find("\n", offset)
    if line_end < 0:
        line_end = text.rfind("\n")
    return line_end > 0 and text[line_end - 1] == "\r"


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _quote(text: str) -> str:
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return repr(text)
