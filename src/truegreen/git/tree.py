"""Reads a git tree without checking it out."""

import codecs
import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from threading import Thread
from typing import IO

from truegreen.git.git import Git, GitError, fields
from truegreen.model.changes import Change
from truegreen.model.verdict import Diagnostic, Refusal

_EXECUTABLE, _LINK, _SUBMODULE = "100755", "120000", "160000"
_FOLDER = "040000"
_DIFF_ENTRY = r"(\w+) \w+\n|:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0"


class Tree:
    """One tree. Paths use `/`, start at its root, and are decoded as file names are."""

    def __init__(self, git: Git, tree_id: str) -> None:
        self.id = tree_id
        self._git = git
        self._named: dict[str, dict[str, str]] = {}

    @cached_property
    def _listing(self) -> str:
        call = self._git.start("ls-tree", "-r", "-z", self.id)
        assert call.process.stdout
        listing = (
            call.process.stdout.read()
        )  # `output` would take a turn in Python for every few kilobytes.
        call.output()
        return "\0" + os.fsdecode(listing)

    @cached_property
    def blobs(self) -> dict[str, str]:
        """Each path's object id, in git's order. Symlinks and submodules are among them."""
        width = len(self.id)
        entries = (entry.partition("\t") for entry in self._listing.split("\0")[1:-1])
        return {path: head[-width:] for head, _, path in entries}

    @cached_property
    def links(self) -> frozenset[str]:
        """The symlinks. Reading one gives its target."""
        return frozenset(self._with_mode(_LINK))

    @cached_property
    def executables(self) -> frozenset[str]:
        return frozenset(self._with_mode(_EXECUTABLE))

    @cached_property
    def submodules(self) -> dict[str, str]:
        """Each submodule's commit."""
        return self._with_mode(_SUBMODULE)

    def named(self, pattern: str) -> dict[str, str]:
        """The blobs whose file name matches a regex. One that starts with plain text is found fastest."""
        if pattern in self._named:
            return self._named[pattern]
        found = {}
        for match in re.finditer(rf"(?:{pattern})\0", self._listing):
            blob, path = self._entry_at(match.start())
            if len(path.rpartition("/")[2]) == len(match[0]) - 1:
                found[path] = blob
        return self._named.setdefault(pattern, found)

    def has_suffix(self, suffix: str) -> bool:
        return f"{suffix}\0" in self._listing

    def has_folder(self, path: str) -> bool:
        return self._first_from(f"{path}/")[1].startswith(f"{path}/")

    def holds(self, path: str) -> bool:
        return self.has_folder(path) or self.find(path) is not None

    def find(self, path: str) -> str | None:
        """The object id at `path`, without the cost of building `blobs`."""
        if "blobs" in self.__dict__:
            return self.blobs.get(path)
        blob, found = self._first_from(path)
        return blob if path and found == path else None

    def read(self, path: str) -> bytes:
        [(_, content)] = self.read_files([path])
        return content

    def read_files(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Stream each path with its content, from one git process. A symlink gives its target."""
        wanted = list(paths)
        contents = self.read_blobs(map(self._blob, wanted))
        return ((path, content) for path, (_, content) in zip(wanted, contents, strict=True))

    def read_blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Stream the contents of many blobs from one git process."""
        wanted = list(ids)
        if not wanted:
            return
        with self._git.start("cat-file", "--batch", "--buffer").process as process:
            assert process.stdin and process.stdout
            Thread(target=_feed, args=(process.stdin, wanted), daemon=True).start()
            try:
                for blob in wanted:
                    header = process.stdout.readline().split()
                    content = process.stdout.read(int(header[2])) if len(header) == 3 else b""
                    # Git may die halfway through a blob, and what is worked out from that would be kept under its id.
                    if len(header) != 3 or process.stdout.read(1) != b"\n":
                        hint = "In a partial clone, fetch it with `git sparse-checkout disable`."
                        raise Refusal(
                            Diagnostic("object-missing", f"git cannot read the object {blob}", hint)
                        )
                    yield blob, content
            finally:
                process.kill()

    def changes_since(self, base: "Tree") -> dict[str, str]:
        """Each path that differs, with git's letter for how: A, D, M or T. A rename is a D and an A."""
        options = ("-r", "-z", "--no-renames", "--name-status", "--ignore-submodules=none")
        parts = fields(self._git.run("diff-tree", *options, base.id, self.id))
        return dict(zip(parts[1::2], parts[::2], strict=True))

    def changed_lines(self, base: "Tree") -> dict[str, set[int]]:
        """The lines of each file that are new or changed. Those of a file that only moved are neither."""
        options = (
            "-r",
            "-p",
            "-U0",
            "-M",
            "--text",
            "--no-prefix",
            "--no-ext-diff",
            "--ignore-cr-at-eol",
        )
        patch = self._git.run("diff-tree", *options, base.id, self.id)
        found: dict[str, set[int]] = {}
        for section in patch.split(b"\ndiff --git "):
            if named := re.search(rb'(?m)^--- .*\n\+\+\+ "?(.*?)"?\t?\n@@', section):
                hunks = re.findall(rb"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@", section)
                lines = {
                    int(start) + step for start, count in hunks for step in range(int(count or 1))
                }
                found |= {os.fsdecode(codecs.escape_decode(named[1])[0]): lines} if lines else {}
        return found

    def changes_from(self, others: Collection[str]) -> dict[str, dict[str, Change]]:
        """How each of some trees differs from this one, by one git call. Those that git cannot read are left out.

        A folder is among the changes only if it came or went.
        """
        options = (
            "--stdin",
            "-r",
            "-t",
            "-z",
            "--raw",
            "--no-renames",
            "--no-abbrev",
            "--ignore-submodules=none",
        )
        pairs = "".join(f"{other} {self.id}\n" for other in others).encode()
        try:
            output = (
                os.fsdecode(self._git.run("diff-tree", *options, stdin=pairs)) if others else ""
            )
        except GitError:
            singly = (self.changes_from([other]) for other in others if len(others) > 1)
            return {other: changes for found in singly for other, changes in found.items()}
        return _read_diffs(output)

    def _first_from(self, path: str) -> tuple[str, str]:
        """The first entry that is not before `path`. Git lists them in the order of their bytes."""
        places = range(1, len(self._listing))
        at = bisect_left(places, _order(path), key=lambda place: _order(self._entry_at(place)[1]))
        return self._entry_at(places[at]) if at < len(places) else ("", "")

    def _entry_at(self, place: int) -> tuple[str, str]:
        """The object id and the path of the entry around a place in the listing."""
        listing = self._listing
        head, _, path = listing[
            listing.rfind("\0", 0, place) + 1 : listing.find("\0", place)
        ].partition("\t")
        return head[-len(self.id) :], path

    def _blob(self, path: str) -> str:
        if blob := self.find(path):
            return blob
        raise KeyError(path)

    def _with_mode(self, mode: str) -> dict[str, str]:
        entries = (
            rest.partition("\0")[0].partition("\t")
            for rest in self._listing.split(f"\0{mode} ")[1:]
        )
        return {path: head[-len(self.id) :] for head, _, path in entries}


def _order(path: str) -> bytes:
    try:
        return os.fsencode(path)
    except UnicodeEncodeError:  # No file has such a name.
        return b""


def _read_diffs(output: str) -> dict[str, dict[str, Change]]:
    """A file that became a folder, or the reverse, is listed twice. The file's entry is the one that is kept."""
    diffs: dict[str, dict[str, Change]] = {}
    changes: dict[str, Change] = {}
    for header, *modes, before, after, path in re.findall(_DIFF_ENTRY, output):
        if header:
            changes = diffs[header] = {}
        elif _FOLDER not in modes:
            is_odd = _LINK in modes or _SUBMODULE in modes
            old, new = (blob if blob.strip("0") else None for blob in (before, after))
            changes[path] = Change(old, new, mode_changed=modes[0] != modes[1], is_link=is_odd)
        elif modes[0] != modes[1]:
            changes.setdefault(path, Change(None, None, mode_changed=True))
    return diffs


def _feed(pipe: IO[bytes], ids: list[str]) -> None:
    with suppress(OSError, ValueError), pipe:  # The reader may stop early.
        pipe.write("".join(f"{oid}\n" for oid in ids).encode())
