"""Whether an edit left working code. Broken code fails any test, whatever that test asserts."""

from collections.abc import Collection, Sequence

from truegreen.context.tree import TreeContext
from truegreen.execute.job import job_in
from truegreen.features.controls.effects import stops_parsing
from truegreen.features.controls.tree_runner import TreeRunner
from truegreen.git.tree import Tree
from truegreen.graph.code.sources import Sources
from truegreen.graph.code.unbound import first_unbound
from truegreen.runners.compiling import EditedFile, compile_errors
from truegreen.syntax.dialects import is_module


def syntax_errors(
    runner: TreeRunner, gate: str | None, files: Sequence[EditedFile]
) -> dict[EditedFile, str]:
    """Says of each file that its edit broke how it did.

    Our parsers are asked first, and then the compilers of the `gate`, if there is one.
    """
    errors = {}
    modules = []
    for file in files:
        if stops_parsing(file.path, file.before, file.after):
            errors[file] = f"the edit leaves {file.path} with a syntax error"
        elif is_module(file.path):
            modules.append(file)
    if gate is None or not modules:
        return errors

    compiler = runner.logging_in("compile")
    with compiler.executor.lease(compiler.resolve(gate)) as lease:
        for file, error in compile_errors(job_in(lease.open()), modules).items():
            errors[file] = f"the edit leaves {file.path} with a syntax error: {error}"
    return errors


def undefined_name(context: TreeContext, edited_tree: Tree, paths: Collection[str]) -> str | None:
    """Says which variable, module or export is missing once these paths have been edited."""
    before = Sources(context.tree, context.cache, {})
    after = Sources(edited_tree, context.cache, {})
    try:
        found = first_unbound(before, after, paths)
    except RecursionError:
        return "the edited code is nested too deeply to tell whether its names are defined"
    if found is None:
        return None
    return f"with the edit, {found}"
