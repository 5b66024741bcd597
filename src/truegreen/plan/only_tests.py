"""Tells a project's sources from what is only there for its tests.

That a runner lists a file does not make it a test: one may list every module for its doctests, and
another each source with tests inside. Nor does its name, if a source imports the file.
"""

from collections.abc import Collection

from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.model.naming import is_named_for_tests
from truegreen.syntax.languages import has_in_source_tests, language_of


def only_tests(tree: Tree, listed: Collection[str]) -> set[str]:
    """Those of the files that runners list which look like tests and nothing else."""
    found = {path for path in listed if path not in tree.blobs or path in tree.submodules}
    for path, content in tree.read_files(path for path in listed if path not in found):
        if has_in_source_tests(content):
            continue
        if is_named_for_tests(path) or not language_of(path).may_offer_code(content):
            found.add(path)
    return found


def imported_by(context: TreeContext, sources: Collection[str]) -> set[str]:
    """These sources and all that they import, directly or not."""
    with context.machine.graph_builder(context.tree) as builder:
        return set(builder.build(sources, named=False).edges)


def inline_test_lines(tree: Tree, holders: Collection[str]) -> dict[str, set[int]]:
    """For each of the sources that a runner lists, the lines that are tests."""
    return {
        path: language_of(path).inline_test_lines(content)
        for path, content in tree.read_files(holders)
    }
