"""Constant folding: works out the text that an expression builds, without running it.

The algorithm is the same for any kind of syntax tree. A subclass only says which expressions
combine their operands, and which stand for a constant.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from truegreen.syntax.facts import GAP

Expression = TypeVar("Expression", bound=Hashable)


class Step(NamedTuple, Generic[Expression]):
    """How an expression's text comes from the texts of its operands."""

    operands: Sequence[Expression]
    combine: Callable[[list[str]], str] = "".join


class TextFolder(ABC, Generic[Expression]):
    """Folds expressions to text, with `GAP` for each part that is not certain.

    Each expression is folded once. Text beyond `longest` characters, and operands that are nested
    more than `deepest` levels down, become gaps too.
    """

    def __init__(self, *, longest: int, deepest: int) -> None:
        self._longest = longest
        self._deepest = deepest
        self._folded: dict[Expression, str] = {}

    @abstractmethod
    def step_of(self, expression: Expression) -> Step[Expression] | None:
        """How the expression builds its text, if it is of a kind that does."""

    @abstractmethod
    def value_of(self, expression: Expression) -> Expression | None:
        """The value of the constant that the expression names, if it names one."""

    def fold(self, expression: Expression | None, depth: int = 0) -> str:
        """The expression's text, as far as it is known."""
        if expression is None or depth > self._deepest:
            return GAP
        text = self._folded.get(expression)
        if text is not None:
            return text

        self._folded[expression] = GAP  # A constant may be defined by itself.
        step = self.step_of(expression)
        if step is None:
            text = self.fold(self.value_of(expression), depth + 1)
        else:
            text = step.combine([self.fold(operand, depth + 1) for operand in step.operands])
        if len(text) > self._longest:
            text = text[: self._longest] + GAP
        self._folded[expression] = text
        return text
