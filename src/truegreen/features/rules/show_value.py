"""Shows what a selector yields, for someone who is writing a rule."""

from truegreen.features.rules.values.files import ValueFiles
from truegreen.features.rules.values.select import Selection, Unselectable
from truegreen.git.tree import Tree
from truegreen.graph.code.sources import Sources
from truegreen.model.plan import SelectedValue
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.cache import Cache


def selected_value(tree: Tree, selector: str) -> SelectedValue:
    """What a selector yields in the tree. The config is not read, so it may be half written."""
    try:
        selection = Selection(selector, ValueFiles(Sources(tree, Cache.shared(), {})))
    except ValueError as error:
        hint = "Write it as in deploy.sh#APPS."
        raise Refusal(Diagnostic("selector-invalid", str(error), hint)) from error
    try:
        return SelectedValue(tree=tree.id, value=selection.value())
    except Unselectable as error:
        return SelectedValue(tree=tree.id, diagnostics=[error.diagnostic])
