"""The rules for the keys that hand files to a command: `each`, `self_contained` and `fix`."""

import re
from collections.abc import Iterator

from truegreen.config.children import MANY_FILES, ONE_FILE
from truegreen.config.faults import Fault, Key
from truegreen.config.gates import GateTable

_EXAMPLE = 'Write it as a list, such as ["eslint", "{files}"] or ["bash", "-n", "{file}"].'
_IN_SHELL_LINE = re.compile(r"(?<!\$)\{files?\}")


def file_faults(key: Key, gate: GateTable) -> Iterator[Fault]:
    """`each` goes with commands that are lists, and have `{file}` or `{files}` in them."""
    if gate.each and gate.runner:
        hint = "Use `tests` to choose a runner's files."
        yield Fault((*key, "each"), "this is only for a gate with `run`", hint)
        return
    if gate.fix is not None and gate.runner:
        yield Fault((*key, "fix"), "this is only for a gate with `run`", "Remove it.")
        return
    if gate.self_contained and not gate.each:
        yield Fault((*key, "self_contained"), "this is only for a gate with `each`", "Remove it.")
    for field, command in (("run", gate.run), ("fix", gate.fix)):
        if isinstance(command, str):
            yield from _line_faults((*key, field), command, bool(gate.each))
        elif command is not None:
            yield from _word_faults((*key, field), command, bool(gate.each))


def _line_faults(key: Key, line: str, has_each: bool) -> Iterator[Fault]:
    if has_each or _IN_SHELL_LINE.search(line):
        cause = (
            "{file} and {files} are for the list form, in a gate with `each`: "
            "a shell would read the names"
        )
        yield Fault(key, cause, _EXAMPLE)


def _word_faults(key: Key, words: tuple[str, ...], has_each: bool) -> Iterator[Fault]:
    for_one = [word for word in words if ONE_FILE in word]
    for_many = [word for word in words if MANY_FILES in word.replace(f"${MANY_FILES}", "")]
    cause = "`each` and {file} or {files} go together"
    if not for_one and not for_many:
        if has_each:
            yield Fault(key, cause, _EXAMPLE)
    elif not has_each:
        yield Fault(key, cause, "Add `each`, with the files' globs.")
    elif for_one and for_many:
        hint = "Keep {file} for a child for each file, or {files} for one child for many."
        yield Fault(key, "a command has {file} or {files}, and not both", hint)
    elif for_many and (for_many != [MANY_FILES] or words[0] == MANY_FILES):
        cause = "{files} must be one whole word, after the program"
        hint = 'For a shell, write ["sh", "-c", "tool \\"$@\\"", "sh", "{files}"].'
        yield Fault(key, cause, hint)
