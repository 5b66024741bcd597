"""Says of changed lines whether tests have run them."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from truegreen.features.coverage.counts import best_statement_by_line
from truegreen.features.coverage.measurement import FileCoverage, Item, State

_COMMENT_STARTS = ("//", "/*", "*", "#")


class ChangedLines(Struct, frozen=True):
    """The changed lines of one source that count."""

    path: str
    run: list[int]
    not_run: list[int]
    # They may have run, but no counter shows it.
    unprovable: list[int]


def judge_lines(file: FileCoverage, changed: Collection[int], text: str) -> ChangedLines:
    """A line counts if a statement starts on it, as in a coverage report.

    A later line of a statement counts only against the change, if that statement has not run.
    """
    starting = best_statement_by_line(file)
    lines = text.split("\n")
    by_state: dict[State, list[int]] = {state: [] for state in State}
    for line in sorted(changed):
        if line in starting:
            by_state[starting[line].state].append(line)
        elif _holds_code(lines[line - 1]):
            around = _innermost(file.statements, line)
            if around and around.state is not State.PROVEN:
                by_state[around.state].append(line)
    return ChangedLines(
        file.path, by_state[State.PROVEN], by_state[State.NOT_TAKEN], by_state[State.UNPROVABLE]
    )


def _holds_code(line: str) -> bool:
    has_word = any(character.isalnum() for character in line)
    return has_word and not line.lstrip().startswith(_COMMENT_STARTS)


def _innermost(statements: Sequence[Item], line: int) -> Item | None:
    around = [item for item in statements if item.span.line < line <= item.span.end_line]
    return max(around, key=lambda item: (item.span.line, item.span.column), default=None)
