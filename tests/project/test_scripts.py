"""A package's script is followed to the commands that it runs."""

import pytest

from truegreen.project.detection.chores import is_chore
from truegreen.project.detection.scripts import NeedsShell, steps_of_line

SCRIPTS = {"t:a": "a", "t:b": "b", "t:b:fix": "c", "install": "d", "test": "e"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run-s t:*", "a; b"),
        ("npm-run-all --max-parallel 2 -p 't:**'", "a; b; c"),
        ("run-p 't:a -- -x'", "a -x"),
        ('pnpm run "/^t:[ab]$/" -x', "a -x; b -x"),
        ("A=1 pnpm --no-bail /:a/", "A=1 a"),
        ("concurrently -n x,y 'npm:t:*(!fix)' 'f && yarn t:a'", "a; b; f; a"),
        ("conc 'pnpm:t:a -x'", "a -x"),
        ("bun t:a && run t:b && npm run --if-present t:a -- -s", "a; b; a -s"),
        ("bun test && npm install && pnpm install && npm test", "bun test; npm install; pnpm install; e"),
        ("f src/*.js 'lib/*.js'", "f src/*.js 'lib/*.js'"),
    ],
)
def test_a_line_is_followed(line, expected):
    assert "; ".join(step.text for step in steps_of_line(SCRIPTS, line)) == expected


@pytest.mark.parametrize(
    "line", ["run-s absent", "run-p -r t:*", "concurrently -k serve t", "conc -s first a b", "pnpm run '/(/'"]
)
def test_a_line_whose_commands_need_not_all_run_and_pass_is_left_whole(line):
    with pytest.raises(NeedsShell):
        steps_of_line(SCRIPTS, line)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python -m pip install -e .", True),
        ("npx playwright install --with-deps", True),
        ("pnpm add -D react@$VERSION", True),
        ("npx semantic-release", True),
        ("ruff --version", True),
        ("git status", True),
        ("git diff --exit-code", False),
        ("eslint config", False),
        ("uv run mypy deploy", False),
        ("jasmine spec/upload.js -v", False),
        ("node check-release.js", False),
        ("test -f dist/index.js", False),
    ],
)
def test_no_check_passes_for_a_chore(command, expected):
    assert is_chore(command) == expected
