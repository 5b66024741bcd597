"""Splits a runner's arguments into options and operands, knowing which options take a value."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from truegreen.model.verdict import Diagnostic
from truegreen.runners.protocol import NoListing


class _Argument(Struct, frozen=True):
    # None for an operand.
    name: str | None
    value: str
    # As it was written: one word, or an option and its value.
    words: tuple[str, ...]


class Flags:
    """A command line from which options can be read or left out.

    `valued` names the options whose value may be the next word. Any option may be written as
    `name=value`. Where a method takes names, None stands for the operands.
    """

    def __init__(self, words: Iterable[str], valued: Collection[str] = ()) -> None:
        self._arguments: list[_Argument] = []
        rest = iter(words)
        for word in rest:
            if not word.startswith("-"):
                argument = _Argument(None, word, (word,))
            elif word in valued:
                value = next(rest, "")
                argument = _Argument(word, value, (word, value))
            else:
                name, _, value = word.partition("=")
                argument = _Argument(name, value, (word,))
            self._arguments.append(argument)

    @property
    def operands(self) -> list[str]:
        """The words that are neither an option nor its value."""
        return self.values(None)

    def refuse_operands(self) -> None:
        """Raise `NoListing` if there are any, for a runner that would run them with each test."""
        if self.operands:
            hint = "Name test files in `tests`, and write an option's value as `--option=value`."
            message = f"`args` holds {self.operands[0]!r}, which is no option"
            raise NoListing(Diagnostic("no-listing", message, hint))

    def values(self, *names: str | None) -> list[str]:
        """The value of each use of these options, which is "" where it has none."""
        return [argument.value for argument in self._arguments if argument.name in names]

    def only(self, *names: str) -> list[str]:
        """The words of these options."""
        return _words(argument for argument in self._arguments if argument.name in names)

    def without(self, *names: str | None) -> list[str]:
        """The words of all but these options."""
        return _words(argument for argument in self._arguments if argument.name not in names)


def _words(arguments: Iterable[_Argument]) -> list[str]:
    words: list[str] = []
    for argument in arguments:
        words.extend(argument.words)
    return words
