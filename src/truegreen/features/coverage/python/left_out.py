"""Takes parts of a Python source out of what is counted."""

from msgspec import Struct, structs

from truegreen.features.coverage.measurement import FileCoverage


class LeftOut(Struct):
    """Parts of a source, each named by the line on which it starts."""

    # Nothing that starts on these counts, nor does an arm that leads there.
    lines: set[int] = set()
    # These functions do not count, though the statements that define them do.
    functions: set[int] = set()
    # These statements count, but not as branches.
    choices: set[int] = set()


def without(file: FileCoverage, parts: LeftOut) -> FileCoverage:
    """The file less those parts. A branch that is left with one arm is no choice any more."""
    no_function = parts.lines | parts.functions
    no_choice = parts.lines | parts.choices
    branches = []
    for branch in file.branches:
        arms = [arm for arm in branch.arms if arm.span.line not in parts.lines]
        if branch.span.line not in no_choice and len(arms) > 1:
            branches.append(structs.replace(branch, arms=arms))
    return structs.replace(
        file,
        statements=[item for item in file.statements if item.span.line not in parts.lines],
        functions=[one for one in file.functions if one.item.span.line not in no_function],
        branches=branches,
    )
