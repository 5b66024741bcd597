"""Splits a runner's arguments into options and operands, knowing which options take a value."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from truegreen.model.verdict import Diagnostic
from truegreen.runners.protocol import NoListing


class _Argument(NamedTuple):
    name: str | None  # None for an operand.
    value: str
    words: tuple[str, ...]


class Flags:
    """`valued` names the options whose value may be the next word. Any may be written `name=value`."""

    def __init__(self, words: Iterable[str], valued: Collection[str] = ()) -> None:
        self._arguments: list[_Argument] = []
        rest = iter(words)
        for word in rest:
            name, _, value = word.partition("=")
            if not word.startswith("-"):
                self._arguments.append(_Argument(None, word, (word,)))
            elif word in valued:
                value = next(rest, "")
                self._arguments.append(_Argument(word, value, (word, value)))
            else:
                self._arguments.append(_Argument(name, value, (word,)))

    @property
    def operands(self) -> list[str]:
        return self.values(None)

    def refuse_operands(self) -> None:
        """For a runner that would run a path among its arguments beside, or in place of, each test."""
        if self.operands:
            hint = "Name test files in `tests`, and write an option's value as `--option=value`."
            message = f"`args` holds {self.operands[0]!r}, which is no option"
            raise NoListing(Diagnostic("no-listing", message, hint))

    def values(self, *names: str | None) -> list[str]:
        """The value of each use of these options, which is "" where it has none."""
        return [argument.value for argument in self._arguments if argument.name in names]

    def only(self, *names: str) -> list[str]:
        """The words of these options."""
        return [
            word
            for argument in self._arguments
            if argument.name in names
            for word in argument.words
        ]

    def without(self, *names: str | None) -> list[str]:
        """The words that remain. `None` stands for the operands."""
        return [
            word
            for argument in self._arguments
            if argument.name not in names
            for word in argument.words
        ]
