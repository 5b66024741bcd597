"""A project's files as a value, and the changes that features and edits make to it."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from textwrap import dedent

CONFIG = "truegreen.toml"


@dataclass(frozen=True)
class File:
    """The text is kept apart from how it is saved, so that an edit to one leaves the other as it is."""

    text: str
    executable: bool = False
    encoding: str = "utf-8"
    newline: str = "\n"
    # The text is then the link's target.
    is_link: bool = False
    # The text is then the SQL that fills it.
    is_database: bool = False

    @property
    def content(self):
        if self.is_database:
            with closing(sqlite3.connect(":memory:")) as database:
                return database.executescript(self.text).connection.serialize()
        return self.text.replace("\n", self.newline).encode(self.encoding)


@dataclass(frozen=True)
class Swap:
    """Replaces the first `old` in a file."""

    old: str
    new: str
    # It does not apply to a file that has this, such as a key that may be given only once.
    unless: str | None = None


@dataclass(frozen=True)
class Append:
    text: str


class DoesNotApply(Exception):
    """What a change needs is not in the project, or no longer."""


def changed(files, changes):
    """`changes` maps a path to its new text, a `File`, a `Swap`, an `Append`, or None to delete it."""
    result = dict(files)
    for path, change in changes.items():
        match change:
            case str():
                text = _tidy(change)
                result[path] = File(text, executable=text.startswith("#!"))
            case File():
                result[path] = change
            case _ if path not in files:
                raise DoesNotApply
            case None:
                del result[path]
            case Append(text):
                result[path] = replace(files[path], text=files[path].text + _tidy(text))
            case Swap(unless=str(unless)) if unless in files[path].text:
                raise DoesNotApply
            case Swap(old, new) if old in files[path].text:
                result[path] = replace(files[path], text=files[path].text.replace(old, new, 1))
            case _:
                raise DoesNotApply
    return result


def reworded(changes, reword):
    """The same changes, with every path and text put through `reword`."""
    result = {}
    for path, change in changes.items():
        match change:
            case str():
                change = reword(change)
            case File() | Append():
                change = replace(change, text=reword(change.text))
            case Swap(old, new):
                change = replace(change, old=reword(old), new=reword(new))
        result[reword(path)] = change
    return result


def save(root, before, after):
    """Make a folder that holds the files `before` hold those `after`, and touch nothing else."""
    for name, file in before.items():
        if after.get(name) != file:
            (root / name).unlink()
            with suppress(OSError):  # A file may take the place of a folder that is now empty.
                os.removedirs((root / name).parent)
    for name, file in after.items():
        if before.get(name) == file:
            continue
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if file.is_link:
            path.symlink_to(file.text)
        else:
            path.write_bytes(file.content)
            path.chmod(0o755 if file.executable else 0o644)


def is_test(path):
    return bool(re.search(r"\.test\.js$|(^|/)test_\w+\.py$|^checks/", path))


def _tidy(text):
    return dedent(text).lstrip("\n").rstrip() + "\n"
