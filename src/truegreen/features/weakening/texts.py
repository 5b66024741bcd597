"""What the texts of the changed files show of a weakening. It parses only where there is a sign."""

from collections.abc import Collection, Iterator

from truegreen.context.bases import Base
from truegreen.features.weakening.edits import edits_to, is_test_code
from truegreen.features.weakening.marks import new_marks, suspects
from truegreen.features.weakening.tool_files import is_tool_config
from truegreen.git.tree import Tree
from truegreen.model.weakening import Weakening
from truegreen.syntax.dialects import is_code


def losses_in_texts(base: Base, tree: Tree, listed: Collection[str]) -> Iterator[Weakening]:
    """Lost assertions, new marks and loosened configs. `listed` are the runners' test files."""
    paths = [path for path in base.changes if is_code(path) or is_tool_config(path)]
    edits = edits_to(paths, base, tree)
    code = [edit for edit in edits if is_code(edit.path)]
    tests = [edit for edit in code if edit.path in listed or is_test_code(edit.path)]

    if any(edit.before is not None for edit in tests):
        from truegreen.features.weakening.assertions import lost_assertions

        yield from lost_assertions(tests)

    for kind, searched in suspects(code, {edit.path for edit in tests}):
        from truegreen.syntax.occurrences import occurrences

        yield from new_marks(kind, searched, occurrences)

    if configs := [edit for edit in edits if is_tool_config(edit.path)]:
        from truegreen.features.weakening.tools import loosened_configs

        yield from loosened_configs(configs, base.tree.blobs.keys() & tree.blobs.keys())
