"""Python as a `Language`."""

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.javascript.language import JavaScript


class Python(JavaScript):
    def __init__(self) -> None:
        super().__init__(Dialect.PYTHON)
