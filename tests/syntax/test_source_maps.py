"""Ecma's conformance data, which is not ours to ship. SOURCE_MAP_TESTS names a checkout of tc39/source-map-tests."""

import json
import os
from pathlib import Path

import pytest

from truegreen.syntax.sourcemaps import chain, read_map

FOLDER = Path(os.environ.get("SOURCE_MAP_TESTS") or Path(__file__).parents[3] / "shared/source-map-tests")
INDEX = FOLDER / "source-map-spec-tests.json"
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="set SOURCE_MAP_TESTS to a checkout of source-map-tests"))
CASES = (
    [pytest.param(case, id=case["name"]) for case in json.loads(INDEX.read_text())["tests"]] if INDEX.exists() else []
)


def read(name):
    return read_map((FOLDER / "resources" / name).read_bytes())


@pytest.mark.parametrize("case", CASES or [ABSENT])
def test_conformance(case):
    if not case["sourceMapIsValid"]:
        with pytest.raises(ValueError):
            read(case["sourceMapFile"])
        return
    whole = read(case["sourceMapFile"])
    for action in case.get("testActions", ()):
        if action["actionType"] == "checkIgnoreList":
            assert [original.url for original in whole.originals if original.is_ignored] == action["present"]
            continue
        found = whole
        for name in action.get("intermediateMaps", ()):
            found = chain(found, {len(found.originals) - 1: read(name)})
        _, _, source, line, column, name = found.at(action["generatedLine"], action["generatedColumn"])
        place = [found.originals[source].url, line, column] if source >= 0 else [None] * 3
        assert place == [action["originalSource"], action["originalLine"], action["originalColumn"]]
        assert (found.names[name] if name >= 0 else None) == action["mappedName"]
