"""Plans an edit to each of some Python functions of the staged tree, in one process, and prints the plans as JSON.

`benchmarks.history.edits` starts it in a copy, with the size of the sample and the folders to take it from.
"""

import ast
import json
import random
import sys
from collections.abc import Iterator

from msgspec import structs

from truegreen.check.pipeline import Pipeline
from truegreen.check.whole import Check, plan_gates
from truegreen.context.bases import Bases
from truegreen.context.request import Request
from truegreen.execute.running import new_executor
from truegreen.features.registry import open_check
from truegreen.git.edits import with_contents
from truegreen.model.paths import contains


def edits_of(source: bytes) -> Iterator[tuple[str, bytes]]:
    """Each function's name and line, and the source with one more statement at its start.

    One that holds nothing but a docstring or `...`, or that stands on one line, is left out.
    """
    lines = source.splitlines(keepends=True)
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        first = next((one for one in function.body if not _is_constant(one)), None)
        if first is None:
            continue
        line = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
        indent = lines[line - 1][: first.col_offset]
        if not indent.strip():
            edited = [*lines[: line - 1], indent + b"[].copy()\n", *lines[line - 1 :]]
            yield f"{function.lineno} {function.name}", b"".join(edited)


def _is_constant(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def plan_with(check: Check, path: str, content: bytes) -> dict[str, list[str]]:
    """Each test file that would run, with the cases that it would leave out."""
    context = check.context
    tree = with_contents(context.repository.store, context.tree, {path: content})
    bases = Bases(context.repository, tree, context.request, context.ledger, context.policy.select.trust)
    edited = Check(structs.replace(context, tree=tree, bases=bases), ())
    plan = {}
    for turn in plan_gates(edited, Pipeline(new_executor(None), ())).taken.values():
        for decision in turn.plan.running:
            names = decision.reused_cases.passed if decision.reused_cases else ()
            # A case's name ends with that of its function.
            plan[decision.test.file] = [name.rpartition(" ")[0] for name in names]
    return plan


def main() -> None:
    most, *folders = sys.argv[1:]
    check = open_check(Request(staged=True))
    tree = check.context.tree
    edits = []
    for path in tree.blobs:
        if path.endswith(".py") and any(contains(folder.strip("/"), path) for folder in folders):
            edits += [(path, name, content) for name, content in edits_of(tree.read(path))]
    sample = random.Random(0).sample(edits, min(int(most), len(edits)))
    if sample and plan_with(check, sample[0][0], tree.read(sample[0][0])):
        sys.exit("Tests would run even with no edit, so the passes of the first check do not hold.")
    print(json.dumps({f"{path}:{name}": plan_with(check, path, content) for path, name, content in sample}))


if __name__ == "__main__":
    main()
