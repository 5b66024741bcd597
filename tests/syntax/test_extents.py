"""Source maps that are sound, wrong, foreign or broken."""

import base64
import json

import pytest

from truegreen.syntax.extents import mapped_extents
from truegreen.syntax.languages import language_of
from truegreen.syntax.sourcemaps import inline_segments

ORIGINAL = "const f = () => one;\nconst g = () => two;"
# The second line goes first. `gB` is 16, the column of each body.
SWAPPED, MAPPINGS = "const g = () => two;\nconst f = () => one;", "AACA,gBAAgB;AADhB,gBAAgB"


def script(code, mappings, content=ORIGINAL):
    document = {"version": 3, "sources": ["a.js"], "mappings": mappings, "sourcesContent": [content]}
    encoded = base64.b64encode(json.dumps(document).encode()).decode()
    return f"{code}\n//# sourceMappingURL=data:application/json;base64,{encoded}"


def extents(text):
    return mapped_extents(language_of("a.js").function_spans(ORIGINAL.encode()), ORIGINAL, text)


def test_segments_come_in_the_order_of_the_original():
    expected = [(0, 0, 1, 0), (0, 16, 1, 16), (1, 0, 0, 0), (1, 16, 0, 16)]
    assert inline_segments(script(SWAPPED, MAPPINGS), ORIGINAL) == expected


def test_each_body_is_found_where_it_went():
    assert extents(script(SWAPPED, MAPPINGS)) == [(37, 37), (16, 16)]


def test_a_body_that_is_not_where_the_map_says_has_no_extent():
    assert extents(script(ORIGINAL, MAPPINGS)) == [None, None]


def test_a_body_that_the_map_leaves_out_has_no_extent():
    assert extents(script(SWAPPED, "AACA,gBAAgB")) == [None, (16, 16)]


@pytest.mark.parametrize(
    "text",
    [
        SWAPPED,
        script(SWAPPED, MAPPINGS, "other"),
        script(SWAPPED, "A!"),
        script(SWAPPED, ";;;;;;AAAA"),
        script("", "")[:-9],
    ],
    ids=["no map", "another file's", "not VLQ", "past the end", "cut short"],
)
def test_a_map_that_cannot_be_used_maps_nothing(text):
    assert extents(text) is None
