"""Which program a plain command starts."""

import pytest

from truegreen.runners.programs import program_in


@pytest.mark.parametrize(
    ("line", "program"),
    [
        ("python3 -m mypy src", "mypy"),
        ("node ../../node_modules/typescript57/lib/tsc.js -p .", "tsc"),
        ("node node_modules/typescript/bin/tsc", "tsc"),
        ("node scripts/tsc.js", "node"),
        ("node --import ./own.js node_modules/typescript/bin/tsc", "node"),
        ("node", "node"),
    ],
)
def test_a_launcher_gives_way_only_to_what_it_surely_starts(line, program):
    assert program_in(line.split()) == program
