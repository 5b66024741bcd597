import random

import pytest
from wcmatch import glob

from truegreen.config.globs import matcher
from truegreen.model.verdict import Refusal

PARTS = [
    "**",
    "**",
    "*",
    "a",
    "b.js",
    "*.js",
    ".*",
    "{a,b.js}",
    "{,.}a",
    "{a,}",
    "?",
    "[ab]*",
    "a**",
    "\\!a",
    "{a/a,c}",
]
NAMES = ["a", ".a", "b.js", "c", "!a", "a\n"]
FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE | glob.NEGATEALL | glob.FORCEUNIX


def test_a_list_of_globs_matches_what_the_library_alone_would():
    generator, outcomes = random.Random(5), set()

    def joined(words):
        return "/".join(generator.choices(words, k=generator.randint(1, 3)))

    for _ in range(1500):
        patterns = tuple(generator.choice(["", "", "!"]) + joined(PARTS) for _ in range(generator.randint(1, 3)))
        expected = glob.compile(patterns, flags=FLAGS).match
        for path in (joined(NAMES) for _ in range(12)):
            outcomes.add(found := matcher(patterns)(path))
            assert found == expected(path), (patterns, path)
    assert outcomes == {True, False}


def test_the_bound_on_braces_is_for_the_whole_list():
    with pytest.raises(Refusal, match="more than 10,000"):
        matcher(("**/{1..6000}", "a/{1..6000}"))
