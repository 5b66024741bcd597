"""Plans a check as if one path had been edited, so that `why` answers with the planner's own rules.

The edited tree exists only among truegreen's own git objects. No test runs on it.
"""

import re

from msgspec import Struct, structs

from truegreen.check.entries import planned_entry
from truegreen.check.pipeline import Pipeline
from truegreen.check.turns import Turns
from truegreen.check.whole import Check, plan_gates
from truegreen.context.bases import Bases
from truegreen.git.edits import with_contents
from truegreen.git.tree import Tree
from truegreen.model.paths import basename
from truegreen.model.plan import GateEntry
from truegreen.syntax.dialects import Dialect, dialect_of

_JSON_MANIFEST = r"(package|deno|[tj]sconfig.*)\.jsonc?"
# Each counts as a change to a module's top level, which reaches every test that loads the module.
# Each must also be harmless, since a runner that is asked for its list executes its config.
_SCRIPT_ENDING = b"\n;[].concat();\n"
_ENDINGS = {
    Dialect.JAVASCRIPT: _SCRIPT_ENDING,
    Dialect.TYPESCRIPT: _SCRIPT_ENDING,
    Dialect.TSX: _SCRIPT_ENDING,
    Dialect.COMPONENT: b"\n<style>a {}</style>\n",
    Dialect.STYLE: b"\n/* edited */\n",
    Dialect.PYTHON: b"\n[].copy()\n",
}


class EveryGate(Struct, frozen=True):
    """The plan of each gate of the config, and of those that features bring."""

    entries: dict[str, GateEntry]
    # The gates that a commit check does not take. Each is planned as if it had been asked for.
    left_out: tuple[str, ...]


def with_edit(check: Check, path: str) -> Check:
    """The same check, of a tree in which this path has an edit that reaches as far as one can."""
    context = check.context
    repository = context.repository
    tree = with_contents(repository.store, context.tree, {path: _edited(context.tree, path)})
    bases = Bases(repository, tree, context.request, context.ledger, context.policy.select.trust)
    return Check(structs.replace(context, tree=tree, bases=bases), check.stages)


def plan_every_gate(check: Check, pipeline: Pipeline, turns: Turns) -> EveryGate:
    """The check's own `turns`, together with a plan for each gate that it leaves out."""
    context = check.context
    entries = {}
    for name in (*turns.lineup.roles, *turns.lineup.internal):
        entries[name] = planned_entry(turns, name)
    others = tuple(name for name in context.policy.gates if name not in entries)
    if not others:
        return EveryGate(entries, ())
    by_name = context.for_tree(context.tree, structs.replace(context.request, gates=others))
    other_turns = plan_gates(Check(by_name, check.stages), pipeline)
    for name in others:
        entries[name] = planned_entry(other_turns, name)
    # A stage calls for these builds by the change to the user's tree, and has not seen the edit.
    builds = context.policy.artifact_builds
    return EveryGate(entries, tuple(name for name in others if name not in builds))


def _edited(tree: Tree, path: str) -> bytes:
    if path in tree.submodules:
        return b""  # Any other id stands for another commit.
    content = tree.read(path)
    if path in tree.links:
        return _respelled(content)
    if re.fullmatch(_JSON_MANIFEST, basename(path)):
        return _with_unknown_field(content)
    if path.endswith(".toml"):
        return content + b"\n[tool.edited]\n"
    dialect = dialect_of(path)
    if dialect is None:
        return content + b"\n"
    return content + _ENDINGS[dialect]


def _with_unknown_field(content: bytes) -> bytes:
    """A manifest is compared by meaning, so one more line would change nothing."""
    start = re.search(rb"(?m)^\s*\{", content)
    if start is None:
        return content + b"\n"
    field = b'"edited": true'
    rest = content[start.end() :]
    if not rest.lstrip().startswith(b"}"):
        field += b","
    return content[: start.end()] + field + rest


def _respelled(target: bytes) -> bytes:
    """Another way to name what a symlink leads to."""
    if target.startswith(b"/"):
        return b"/." + target
    return b"./" + target
