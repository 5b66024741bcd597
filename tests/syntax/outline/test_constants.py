"""The constant folder that the graph and the outlines share."""

import pytest

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.outline.walk import outline_of
from truegreen.syntax.terms.read import read_program


@pytest.mark.parametrize(
    ("dialect", "source", "text"),
    [
        (Dialect.JAVASCRIPT, 'const a = "x", A = `${a}/` + b + "y"', "x/…y"),
        (Dialect.JAVASCRIPT, 'const A = "" + ["x", "y"].join("-").concat("z")', "x-yz"),
        (Dialect.JAVASCRIPT, 'const o = { k: "x" }, A = o.k + "y"', "xy"),
        (Dialect.JAVASCRIPT, 'let a = "x"; a = "z"; const A = a + "y"', "…y"),
        (Dialect.PYTHON, 'A = "%s/%s/%s" % ("x", "y")', "x/y/…"),
        (Dialect.PYTHON, 'A = "-".join(["x", "y"]) + "{}".format("z")', "x-yz"),
    ],
)
def test_what_is_not_certain_folds_to_a_gap(dialect, source, text):
    outline = outline_of(read_program(source.encode(), dialect))
    assert "".join(outline.texts["A"]) == text


def test_a_cycle_and_a_long_text_end_in_a_gap():
    source = f'a = "{"x" * 3000}"\nb = a + a\nc = c + "y"'
    outline = outline_of(read_program(source.encode(), Dialect.PYTHON))
    assert outline.strings.keys() >= {"x" * 4096 + "…", "…y"}
