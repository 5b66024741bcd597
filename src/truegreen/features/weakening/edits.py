"""Both versions of the files that a change touches."""

import re
from collections.abc import Iterable

from msgspec import Struct

from truegreen.context.bases import Base
from truegreen.git.tree import Tree

_NAMED_AS_TEST = re.compile(
    r"(?:^|/)(?:test[_-][^/]*|[^/]*[._-](?:test|spec))\.\w+$|(?:^|/)__tests__/[^/]+$"
)
_AMONG_TESTS = re.compile(r"(?:^|/)(?:tests?|specs?|e2e|__tests__)/|(?:^|/)conftest\.py$")


class Edit(Struct, frozen=True):
    """One file. A version is None where it does not exist."""

    path: str
    before: bytes | None
    after: bytes | None


def is_named_as_test(path: str) -> bool:
    """Whether a runner would commonly take a module of this name for a test file."""
    return bool(_NAMED_AS_TEST.search(path))


def is_test_code(path: str) -> bool:
    """Whether it is named as a test, or lies among tests as their helpers do."""
    return is_named_as_test(path) or bool(_AMONG_TESTS.search(path))


def edits_to(paths: Iterable[str], base: Base, tree: Tree) -> list[Edit]:
    """Read these changed paths, with one call of git for each tree."""
    wanted = list(paths)
    before = _contents(base.tree, wanted)
    after = _contents(tree, wanted)
    return [Edit(path, before.get(path), after.get(path)) for path in wanted]


def _contents(tree: Tree, paths: list[str]) -> dict[str, bytes]:
    files = [path for path in paths if path in tree.blobs and path not in tree.submodules]
    return dict(tree.read_files(files))
