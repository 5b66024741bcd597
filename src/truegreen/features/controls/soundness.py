"""Whether an edit left working code. Broken code fails any test that runs it, whatever the test asserts."""

from collections.abc import Mapping, Sequence

from truegreen.check.session import Session
from truegreen.features.controls.bench import Bench
from truegreen.features.controls.effects import stops_parsing
from truegreen.git.tree import Tree
from truegreen.graph.code.sources import Sources
from truegreen.graph.code.unbound import first_unbound
from truegreen.runners.compiling import EditedFile, compile_errors
from truegreen.syntax.dialects import is_module


def syntax_errors(
    bench: Bench, gate: str | None, files: Sequence[EditedFile]
) -> dict[EditedFile, str]:
    """Says of each file that the edit broke how it did. The compilers of the `gate` are asked, if there is one."""
    found = {}
    for file in files:
        if stops_parsing(*file):
            found[file] = f"the edit leaves {file.path} with a syntax error"
    parsed = [file for file in files if file not in found and is_module(file.path)]
    if gate and parsed:
        with bench.subject(gate) as subject:
            for file, error in compile_errors(subject.workspace, parsed).items():
                found[file] = f"the edit leaves {file.path} with a syntax error: {error}"
    return found


def unbound_name(session: Session, edited_tree: Tree, edited: Mapping[str, bytes]) -> str | None:
    """Says what the edit has some module name that is not there."""
    before, after = (Sources(tree, session.cache, {}) for tree in (session.tree, edited_tree))
    try:
        with session.lock:
            found = first_unbound(before, after, edited)
    except RecursionError:
        return "the edited code is nested too deeply to tell whether its names are defined"
    return found and f"with the edit, {found}"
