"""What operators and templates give for values that are known."""

import operator
from collections.abc import Callable

from truegreen.features.rules.values import library
from truegreen.features.rules.values.data import Place, Record, Unknown, as_text, known, text_at

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_LONGEST_TEXT = 1_000_000
_LARGEST_NUMBER = 2**64


def computed(place: Place) -> Unknown:
    """The value of what takes more than the text to work out."""
    return Unknown("it is computed when the program runs", place)


def combine(symbol: str, left: object, right: object, place: Place) -> object:
    """The value of a binary operator."""
    if symbol == "+" and (isinstance(left, str) or isinstance(right, str)):
        return join_text([left, right], place)
    if symbol in ("+", "|") and isinstance(left, list) and isinstance(right, list):
        return library.concatenated(left, right)
    if symbol == "|" and isinstance(left, dict) and isinstance(right, dict):
        return library.merge_into(Record(place), left, right)
    if symbol in _ARITHMETIC and isinstance(left, int | float) and isinstance(right, int | float):
        return _calculate(symbol, left, right, place)
    return computed(place)


def join_text(pieces: list[object], place: Place) -> object:
    """The string that scalars make, one after another. Raises `Unknown`."""
    scalars = list(map(known, pieces))
    if any(isinstance(piece, list | dict) for piece in scalars):
        return computed(place)
    text = "".join(map(as_text, scalars))
    if len(text) > _LONGEST_TEXT:
        return computed(place)
    return text_at(text, place)


def _calculate(symbol: str, left: float, right: float, place: Place) -> object:
    try:
        number = _ARITHMETIC[symbol](left, right)
    except ArithmeticError:
        return computed(place)
    is_in_range = abs(number) < _LARGEST_NUMBER  # NaN is not.
    if not is_in_range:
        return computed(place)
    if number == int(number):
        return int(number)
    return number
