"""Reads a git tree without checking it out."""

import codecs
import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import IO

from truegreen.git.git import Git, GitError, as_lines, fields
from truegreen.model.changes import Change
from truegreen.model.paths import ancestors
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.parallel import in_background

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
# So few fit into any pipe, and need no thread to write them while git's answers are read.
_IDS_IN_ONE_WRITE = 7
_SMALL_BLOB = 2**16
_FOLDER_MODE = "040000"

# Either the line that names a pair of trees, or one path that differs between them.
_RAW_DIFF_ENTRY = r"(\w+) \w+\n|:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0"
_FOLDER_OF_ENTRY = r"\t([^\0]*)/"
_PATCH_HEADER = rb'(?m)^--- .*\n\+\+\+ "?(.*?)"?\t?\n@@'
_HUNK_HEADER = rb"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@"


class Tree:
    """One tree. Paths use `/`, start at its root, and are decoded as file names are.

    A tree may have a hundred thousand files, and most checks ask about a few. So git's listing is
    kept as one string and searched as such, until something needs `blobs`.
    """

    def __init__(self, git: Git, tree_id: str, small_blobs: dict[str, bytes] | None = None) -> None:
        self.id = tree_id
        # Those that were read singly, which all trees of a store share. Gates ask for the same.
        self._small_blobs = {} if small_blobs is None else small_blobs
        self._differences: dict[str, dict[str, Change]] = {}
        self._git = git
        self._named: dict[str, dict[str, str]] = {}

    @cached_property
    def blobs(self) -> dict[str, str]:
        """Each path's object id, in git's order. Symlinks and submodules are among them."""
        return self._parsed(self._listing.split("\0")[1:-1])

    @cached_property
    def links(self) -> frozenset[str]:
        """The symlinks. Reading one gives its target."""
        return frozenset(self._with_mode(LINK_MODE))

    @cached_property
    def executables(self) -> frozenset[str]:
        """The files that have their executable bit set."""
        return frozenset(self._with_mode(EXECUTABLE_MODE))

    @cached_property
    def submodules(self) -> dict[str, str]:
        """Each submodule's commit."""
        return self._with_mode(SUBMODULE_MODE)

    @cached_property
    def folders(self) -> set[str]:
        """Every folder, with the root."""
        folders = {""}
        for folder in set(re.findall(_FOLDER_OF_ENTRY, self._listing)):
            folders.update(ancestors(folder))
        return folders

    def mode_of(self, path: str) -> str:
        """Git's mode for a path. One that the tree lacks has that of a plain file."""
        if path in self.submodules:
            return SUBMODULE_MODE
        if path in self.links:
            return LINK_MODE
        if path in self.executables:
            return EXECUTABLE_MODE
        return FILE_MODE

    def named(self, pattern: str) -> dict[str, str]:
        """The blobs whose file name matches a regex. One that starts with plain text is fastest."""
        if pattern in self._named:
            return self._named[pattern]
        found = {}
        for match in re.finditer(rf"(?:{pattern})\0", self._listing):
            blob, path = self._entry_at(match.start())
            name = path.rpartition("/")[2]
            is_whole_name = len(name) == len(match[0]) - 1
            if is_whole_name:
                found[path] = blob
        return self._named.setdefault(pattern, found)

    def has_suffix(self, suffix: str) -> bool:
        """Whether any path ends in `suffix`."""
        return f"{suffix}\0" in self._listing

    def has_folder(self, path: str) -> bool:
        """Whether any file lies below `path`."""
        _, first = self._first_from(f"{path}/")
        return first.startswith(f"{path}/")

    def holds(self, path: str) -> bool:
        """Whether `path` is a file or a folder of this tree."""
        return self.has_folder(path) or self.find(path) is not None

    def find(self, path: str) -> str | None:
        """The object id at `path`, without the cost of building `blobs`."""
        if "blobs" in self.__dict__:
            return self.blobs.get(path)
        blob, first = self._first_from(path)
        if path and first == path:
            return blob
        return None

    def read(self, path: str) -> bytes:
        """The content of one file. Raises `KeyError` if there is none."""
        return self.read_blob(self._blob(path))

    def read_blob(self, blob: str) -> bytes:
        """The content of one blob. Raises `Refusal` if git cannot read it."""
        if blob in self._small_blobs:
            return self._small_blobs[blob]
        [(_, content)] = self.read_blobs([blob])
        if len(content) <= _SMALL_BLOB:
            self._small_blobs[blob] = content
        return content

    def read_files(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Stream each path with its content, from one git process. A symlink gives its target."""
        wanted = list(paths)
        contents = self.read_blobs(map(self._blob, wanted))
        for path, (_, content) in zip(wanted, contents, strict=True):
            yield path, content

    def read_blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Stream each blob's id with its content, from one git process.

        Raises `Refusal` at the first that git cannot read.
        """
        wanted = list(ids)
        done = 0
        for blob, content in self._readable_blobs(wanted):
            done += 1
            yield blob, content
        if done < len(wanted) and self._git.repair(wanted[done]):
            for blob, content in self._readable_blobs(wanted[done:]):
                done += 1
                yield blob, content
        if done < len(wanted):
            message = f"git cannot read the object {wanted[done]}"
            hint = "In a partial clone, fetch it with `git sparse-checkout disable`."
            raise Refusal(Diagnostic("object-missing", message, hint))

    def changes_since(self, base: "Tree") -> dict[str, str]:
        """Each path that differs, with git's letter: A, D, M or T. A rename is a D and an A."""
        options = ("-r", "-z", "--no-renames", "--name-status", "--ignore-submodules=none")
        words = fields(self._git.run("diff-tree", *options, base.id, self.id))
        letters = words[::2]
        paths = words[1::2]
        return dict(zip(paths, letters, strict=True))

    def changed_lines(self, base: "Tree") -> dict[str, set[int]]:
        """The lines of each file that are new or changed. A file that only moved has none."""
        what = ("-r", "-M", "--text", "--ignore-cr-at-eol")
        how = ("-p", "-U0", "--no-prefix", "--no-ext-diff")
        patch = self._git.run("diff-tree", *what, *how, base.id, self.id)
        found = {}
        for section in patch.split(b"\ndiff --git "):
            header = re.search(_PATCH_HEADER, section)
            if header is None:
                continue
            if lines := _added_lines(section):
                path, _ = codecs.escape_decode(header[1])
                found[os.fsdecode(path)] = lines
        return found

    def changes_from(self, others: Collection[str]) -> dict[str, dict[str, Change]]:
        """How each of some trees differs from this one. Those that git cannot read are left out.

        It usually takes one git call. A folder is among the changes only if it came or went.
        """
        unknown = [other for other in others if other not in self._differences]
        self._differences.update(self._compared_with(unknown))
        known = self._differences
        return {other: dict(known[other]) for other in others if other in known}

    def _compared_with(self, others: Collection[str]) -> dict[str, dict[str, Change]]:
        if not others:
            return {}
        what = ("-r", "-t", "--no-renames", "--ignore-submodules=none")
        how = ("-z", "--raw", "--no-abbrev")
        pairs = as_lines(f"{other} {self.id}" for other in others)
        # Old trees are often gone, which calls for no repair.
        with suppress(GitError):
            output = self._git.start("diff-tree", "--stdin", *what, *how).output(pairs)
            return _parsed_diffs(os.fsdecode(output))
        found: dict[str, dict[str, Change]] = {}
        if len(others) > 1:
            for other in others:
                found.update(self._compared_with([other]))
        return found

    @cached_property
    def _listing(self) -> str:
        """Entries of the form `MODE TYPE ID<tab>PATH`, with a NUL before and after each."""
        try:
            return self._list()
        except GitError:
            if not self._git.repair():
                raise
        return self._list()

    def _list(self) -> str:
        call = self._git.start("ls-tree", "-r", "-z", self.id)
        assert call.process.stdout
        # `output` would take a turn in Python for every few kilobytes.
        listing = call.process.stdout.read()
        call.output()
        return "\0" + os.fsdecode(listing)

    def _readable_blobs(self, ids: list[str]) -> Iterator[tuple[str, bytes]]:
        """The blobs in order, up to the first that git cannot read."""
        if not ids:
            return
        with self._git.start("cat-file", "--batch", "--buffer").process as process:
            assert process.stdin and process.stdout
            if len(ids) <= _IDS_IN_ONE_WRITE:
                _feed(process.stdin, ids)
            else:
                in_background(partial(_feed, process.stdin, ids))
            try:
                for blob in ids:
                    content = _next_content(process.stdout)
                    if content is None:
                        return
                    yield blob, content
            finally:
                process.kill()

    def _first_from(self, path: str) -> tuple[str, str]:
        """The first entry that is not before `path`. Git lists them in the order of their bytes."""
        places = range(1, len(self._listing))
        index = bisect_left(places, _sort_key(path), key=self._sort_key_at)
        if index == len(places):
            return "", ""
        return self._entry_at(places[index])

    def _sort_key_at(self, place: int) -> bytes:
        _, path = self._entry_at(place)
        return _sort_key(path)

    def _entry_at(self, place: int) -> tuple[str, str]:
        """The object id and the path of the entry around a place in the listing."""
        start = self._listing.rfind("\0", 0, place) + 1
        end = self._listing.find("\0", place)
        head, _, path = self._listing[start:end].partition("\t")
        return head[-len(self.id) :], path

    def _blob(self, path: str) -> str:
        if blob := self.find(path):
            return blob
        raise KeyError(path)

    def _with_mode(self, mode: str) -> dict[str, str]:
        pieces = self._listing.split(f"\0{mode} ")[1:]
        return self._parsed(piece.partition("\0")[0] for piece in pieces)

    def _parsed(self, entries: Iterable[str]) -> dict[str, str]:
        width = len(self.id)
        blobs = {}
        for entry in entries:
            head, _, path = entry.partition("\t")
            blobs[path] = head[-width:]
        return blobs


def _sort_key(path: str) -> bytes:
    try:
        return os.fsencode(path)
    except UnicodeEncodeError:  # No file has such a name.
        return b""


def _feed(pipe: IO[bytes], ids: list[str]) -> None:
    with suppress(OSError, ValueError), pipe:  # The reader may stop early.
        pipe.write(as_lines(ids))


def _next_content(batch: IO[bytes]) -> bytes | None:
    """The next object that `cat-file --batch` prints, or None unless all of it is there."""
    header = batch.readline().split()
    if len(header) != 3:
        return None
    content = batch.read(int(header[2]))
    # Git may die halfway through a blob, and what is made of that half would be kept under its id.
    if batch.read(1) != b"\n":
        return None
    return content


def _added_lines(patch: bytes) -> set[int]:
    lines: set[int] = set()
    for start, count in re.findall(_HUNK_HEADER, patch):
        first = int(start)
        lines.update(range(first, first + int(count or 1)))
    return lines


def _parsed_diffs(output: str) -> dict[str, dict[str, Change]]:
    """A file that became a folder, or the reverse, is listed twice. The file's entry is kept."""
    diffs: dict[str, dict[str, Change]] = {}
    changes: dict[str, Change] = {}
    for other, old_mode, new_mode, before, after, path in re.findall(_RAW_DIFF_ENTRY, output):
        modes = (old_mode, new_mode)
        if other:
            changes = {}
            diffs[other] = changes
        elif _FOLDER_MODE not in modes:
            changes[path] = Change(
                _unless_null(before),
                _unless_null(after),
                mode_changed=old_mode != new_mode,
                is_link=LINK_MODE in modes or SUBMODULE_MODE in modes,
            )
        elif old_mode != new_mode:
            changes.setdefault(path, Change(None, None, mode_changed=True))
    return diffs


def _unless_null(object_id: str) -> str | None:
    """Git prints zeros for the side on which a path is missing."""
    if object_id.strip("0"):
        return object_id
    return None
