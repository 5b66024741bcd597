"""Turns a command with `{file}` or `{files}` into the children that run it for some files."""

import os
from collections.abc import Iterator, Sequence

from msgspec import Struct

ONE_FILE = "{file}"
MANY_FILES = "{files}"

# `npm run` joins its arguments into one word for a shell, and Linux allows a word 128 KiB.
# Half of that leaves room for quotes, and is far below any system's limit for a whole command.
_MOST_BYTES = 64_000
# A command would take these for an option, a file of options, a negated glob or a comment.
_SPECIAL_STARTS = ("-", "+", "@", "!", "#", ":", "~")


class Child(Struct, frozen=True):
    """One process, and the files that it is given, as paths in the tree."""

    argv: tuple[str, ...]
    files: tuple[str, ...]


def children_for(
    command: Sequence[str], folder: str, files: Sequence[str], parts: int = 1
) -> list[Child]:
    """The children that run `command` in `folder`. Each file goes to just one, in order.

    With `{files}` there are `parts` children, or more if a command would get too long.
    No files make no child, since a tool that is given none takes the whole project, or waits.
    """
    if MANY_FILES not in command:
        return [_child_for_one(command, folder, file) for file in files]
    children = []
    for part in _even_parts(files, parts):
        for batch in _short_enough(command, folder, part):
            children.append(_child_for_many(command, folder, batch))
    return children


def name_in_command(file: str, folder: str) -> str:
    """How a command that runs in `folder` is told of this file."""
    name = os.path.relpath(f"/{file}", f"/{folder}")
    if name.startswith(_SPECIAL_STARTS):
        return f"./{name}"
    return name


def _child_for_one(command: Sequence[str], folder: str, file: str) -> Child:
    name = name_in_command(file, folder)
    program, *arguments = command
    # As a program, a bare name would be looked for on the PATH.
    argv = [program.replace(ONE_FILE, f"./{name}")]
    argv.extend(argument.replace(ONE_FILE, name) for argument in arguments)
    return Child(tuple(argv), (file,))


def _child_for_many(command: Sequence[str], folder: str, files: Sequence[str]) -> Child:
    place = command.index(MANY_FILES)
    names = [name_in_command(file, folder) for file in files]
    return Child((*command[:place], *names, *command[place + 1 :]), tuple(files))


def _even_parts(files: Sequence[str], parts: int) -> Iterator[Sequence[str]]:
    for number in range(parts):
        yield files[len(files) * number // parts : len(files) * (number + 1) // parts]


def _short_enough(command: Sequence[str], folder: str, files: Sequence[str]) -> Iterator[list[str]]:
    room = _MOST_BYTES - sum(map(_bytes_of, command))
    batch: list[str] = []
    used = 0
    for file in files:
        size = _bytes_of(name_in_command(file, folder))
        if batch and used + size > room:
            yield batch
            batch = []
            used = 0
        batch.append(file)
        used += size
    if batch:
        yield batch


def _bytes_of(word: str) -> int:
    return len(os.fsencode(word)) + 1
