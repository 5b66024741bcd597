"""The code that a gate's command, or the config of one of its tools, names.

All of the gate depends on that code, whatever its `inputs` say.
"""

from msgspec import Struct

from truegreen.config.children import MANY_FILES, ONE_FILE
from truegreen.config.gates import Gate, TestGate
from truegreen.config.globs import matcher
from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.model.graph import Edge, EdgeKind, Graph, is_file_node
from truegreen.model.paths import basename
from truegreen.plan.kinds import USUAL_CONFIGS
from truegreen.plan.on_demand import command_files
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest
from truegreen.syntax.dialects import is_module


class NamedCode(Struct, frozen=True):
    """The files of a tree that one command leads to."""

    # The scripts and modules that the command itself starts.
    started: list[str] = []
    # Those, what the tools' configs name, and all that any of them imports.
    used: frozenset[str] = frozenset()
    # The answer holds while these paths have these blobs, and no path comes or goes.
    depends: dict[str, str] = {}


def named_code(context: TreeContext, gate: Gate, tree: Tree) -> NamedCode:
    """What the gate's command names in `tree`, from the cache where that still holds."""
    if not gate.stated_command or gate.is_internal:
        return NamedCode()
    # A runner reports its own configs, so for a test gate only its `command` is followed.
    follows_configs = not isinstance(gate, TestGate)
    text = command_text(gate)
    return code_named_by(context, tree, text, gate.folder, follows_configs=follows_configs)


def code_named_by(
    context: TreeContext, tree: Tree, text: str, folder: str, *, follows_configs: bool = False
) -> NamedCode:
    """The same for any command line that runs in `folder`."""
    version = code_digest("plan/named_code.py", "plan/kinds.py", "graph")
    key = digest("named code", version, text, folder, follows_configs, "\0".join(tree.blobs))
    known = context.cache.get(key, NamedCode)
    if known is not None and known.depends.items() <= tree.blobs.items():
        return known
    configs = []
    if follows_configs:
        configs = _possible_configs(context, tree)
    found = _find(context, tree, text, folder, configs)
    context.cache.put(key, found)
    return found


def command_text(gate: Gate) -> str:
    """The command with the values of its variables, any of which may name a file."""
    command = gate.stated_command
    if not isinstance(command, str):
        command = " ".join(command).replace(ONE_FILE, " ").replace(MANY_FILES, " ")
    return " ".join([command, *gate.set_env.values()])


def _possible_configs(context: TreeContext, tree: Tree) -> list[str]:
    """The usual configs, and files such as `Makefile` and `noxfile.py`."""
    is_usual = matcher(USUAL_CONFIGS)
    is_declared = matcher(context.policy.select.shared)
    configs = []
    for path in tree.blobs:
        if basename(path) == "truegreen.toml":
            continue  # No tool reads it, although its name starts like a word of many configs.
        stem = basename(path).partition(".")[0]
        if is_usual(path) or is_declared(path) or stem.endswith("file"):
            configs.append(path)
    return configs


def _find(
    context: TreeContext, tree: Tree, text: str, folder: str, configs: list[str]
) -> NamedCode:
    with context.machine.graph_builder(tree) as builder:
        command = command_files(builder, folder, configs=())
        started = command.named(text)
        named = started
        if configs:
            command = command_files(builder, folder, configs)
            named = command.named(text)
        used: set[str] = set()
        # Code can name a shell script or a config, which can name more code.
        while not used.issuperset(named):
            graph = builder.build(filter(is_module, named), cwd=folder)
            used = _files_from(named, graph)
            named = command.also_reading(sorted(used))
    read = [path for path in (*used, *command.manifests) if path in tree.blobs]
    return NamedCode(started, frozenset(used), {path: tree.blobs[path] for path in read})


def _files_from(starts: list[str], graph: Graph) -> set[str]:
    """What these import, or name file by file."""
    found = set(starts)
    waiting = list(starts)
    while waiting:
        node = waiting.pop()
        for edge in graph.edges.get(node, ()):
            if edge.target not in found and _leads_to_code(node, edge):
                found.add(edge.target)
                waiting.append(edge.target)
    return set(filter(is_file_node, found))


def _leads_to_code(node: str, edge: Edge) -> bool:
    """A folder or a glob that a file names says where to work, which is for `inputs` to say."""
    if edge.kind is EdgeKind.UNRESOLVED:
        return False
    names_many = is_file_node(node) and not is_file_node(edge.target)
    return not (edge.kind is EdgeKind.NAMED and names_many)
