import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen.config.globs import literal, matching, may_match_below, unmatched

PATHS = ["a.js", ".a.js", "src/a.js", "src/.deep/b.ts", "lib/src/c.js", "new\nline/d.js"]


@pytest.mark.parametrize(
    ("patterns", "matched"),
    [
        (("*.js",), ["a.js", ".a.js"]),
        (("src/**",), ["src/a.js", "src/.deep/b.ts"]),
        (("src/",), ["src/a.js", "src/.deep/b.ts"]),
        (("**/{b,d}.?s",), ["src/.deep/b.ts", "new\nline/d.js"]),
        (("!**/*.ts", "src/**"), ["src/a.js"]),
        (("!**/*.js",), ["src/.deep/b.ts"]),
        ((), []),
    ],
)
def test_the_dialect(patterns, matched):
    assert matching(patterns, PATHS) == matched


def test_each_including_glob_must_match():
    assert unmatched(("src/**", "scr/**", "!gone/**"), PATHS) == ["scr/**"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab*?[]{},!\\-@(| \n", min_size=1, max_size=6))
def test_a_literal_matches_itself_alone(name):
    assert matching((literal(name),), {name, "a", "b", "ab", f"{name}a", f"{name}\n"}) == [name]


@pytest.mark.parametrize(
    ("patterns", "folders"),
    [
        (("**/*.py",), ["a", "a/b", "a/b/c", "z"]),
        (("{a,y}/*.py", "!a/**"), ["z"]),
        (("*.py",), []),
        (("a/*.py",), ["a"]),
        (("a/b/file",), ["a", "a/b"]),
        (("a/b/",), ["a", "a/b", "a/b/c"]),
        (("a/*/file", "!a/b/*"), ["a", "a/b", "a/b/c"]),
    ],
)
def test_the_folders_that_may_hold_a_match(patterns, folders):
    assert [folder for folder in ("a", "a/b", "a/b/c", "z") if may_match_below(patterns, folder)] == folders
