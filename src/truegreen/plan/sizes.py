"""Whether a program can have learnt the size of a file that it never opened.

To ask for a size it needs the file's name. It can have that from a listing of the folder, which a
trace shows, or from the text of its command or of a file that it read.
"""

import os
import re
from collections.abc import Collection
from functools import cached_property

from truegreen.context.gate import ResolvedGate
from truegreen.model.changes import Change
from truegreen.model.paths import basename, contains, parent
from truegreen.model.trace import GIT, Trace
from truegreen.model.verdict import Refusal
from truegreen.plan.links import behind_links, is_within
from truegreen.plan.named_code import command_text
from truegreen.plan.on_demand import starts_only_checkers

_WORD = rb"(?<![\w-])%s(?![\w-])"
# What follows a folder's name where the text goes on to spell out one file below it.
_ONE_FILE_BELOW = rb"/[\w./-]*\.\w+(?![\w./$%{*-])"
# A variable or a placeholder, or the start of a string that is added to another.
_COMPUTED_PART = rb"""(?:[$%]\w|[})]|\+\s*["'])"""


class Sizes:
    """Answers that for one gate, on the tree under test."""

    def __init__(self, gate: ResolvedGate) -> None:
        self._gate = gate
        self._tree = gate.context.tree
        self._sizes: dict[str, int] = {}
        # For each changed file, whether each text that has been searched may name it.
        self._is_named_in: dict[str, dict[str, bool]] = {}

    def may_be_noticed(
        self, path: str, change: Change, trace: Trace, also_read: Collection[str]
    ) -> bool:
        """Whether this edit changed the file's size, and the traced program may ask for that."""
        if not change.before or not change.after or change.is_link or self._only_opens:
            return False
        try:
            before = self._size_of(change.before)
        except Refusal:  # Git no longer has it.
            return True
        after = self._size_of(change.after)
        if before == after:
            return False
        # A tool may have a name built in, if only to see that the file is not empty.
        if not before or not after:
            return True
        if parent(path) in trace.listed or is_within(path, self._behind_links):
            return True
        return self._is_named(path, {*trace.opened, *trace.consulted, *also_read} - {GIT})

    @cached_property
    def _only_opens(self) -> bool:
        return starts_only_checkers(self._gate)

    @cached_property
    def _behind_links(self) -> set[str]:
        """A symlink gives these another name."""
        return behind_links(self._tree, lambda _: True, ())

    def _size_of(self, blob: str) -> int:
        if blob not in self._sizes:
            content = self._tree.read_blob(blob)
            self._sizes[blob] = len(content)
        return self._sizes[blob]

    def _is_named(self, path: str, texts: Collection[str]) -> bool:
        name = _as_it_may_be_named(path, self._gate.config.folder)
        if name.search(os.fsencode(command_text(self._gate.config))):
            return True
        if not all(text in self._tree.blobs for text in texts):
            return True  # A file that was built, or that a test made, cannot be searched.
        is_named_in = self._is_named_in.setdefault(path, {})
        unsearched = [text for text in texts if text not in is_named_in]
        for text, content in self._tree.read_files(unsearched):
            is_named_in[text] = bool(name.search(content))
        return any(is_named_in[text] for text in texts)


def _as_it_may_be_named(path: str, working_folder: str) -> re.Pattern[bytes]:
    """The stem of a file's name, or what may stand beside a part of its path that is computed."""
    stem, dot, ending = basename(path).lstrip(".").partition(".")
    spellings = [_WORD % _escaped(stem)]
    if folder := basename(parent(path)):
        spellings.append(_WORD % _escaped(folder) + rb"(?!" + _ONE_FILE_BELOW + rb")")
    if contains(parent(path), working_folder):  # No folder's name is needed to get there.
        if dot:
            spellings.append(_COMPUTED_PART + rb"[\w.-]*\." + _escaped(ending) + rb"\b")
        for length in range(2, len(stem)):
            if not stem[length].isalpha() or not stem[length - 1].isalpha():
                spellings.append(rb"\b" + _escaped(stem[:length]) + rb"""[$%{"']""")
    return re.compile(b"|".join(spellings))


def _escaped(text: str) -> bytes:
    return re.escape(os.fsencode(text))
