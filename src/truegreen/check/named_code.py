"""The code that a gate's command, or the config of one of its tools, names. All of the gate depends on it."""

from msgspec import Struct

from truegreen import __version__
from truegreen.check.session import Session
from truegreen.config.gates import CommandGate, Gate, TestGate
from truegreen.git.tree import Tree
from truegreen.model.graph import EdgeKind, Graph, is_file_node
from truegreen.model.paths import basename
from truegreen.plan.kinds import Kinds
from truegreen.state.codec import digest
from truegreen.syntax.dialects import is_module


class NamedCode(Struct, frozen=True):
    # The scripts and modules that the command itself starts.
    started: list[str] = []
    # Those, what the tools' configs name, and all that any of them imports.
    used: frozenset[str] = frozenset()
    # The answer holds while these paths have these blobs, and no path comes or goes.
    depends: dict[str, str] = {}


def named_code(session: Session, gate: Gate, tree: Tree) -> NamedCode:
    """A runner reports its own configs, so for a test gate only its `command` is followed."""
    words = gate.stated_command
    if not words or gate.is_internal:
        return NamedCode()
    text = words if isinstance(words, str) else " ".join(words).replace("{file}", " ")
    text = " ".join([text, *gate.set_env.values()])
    key = digest(
        "named code",
        __version__,
        text,
        gate.folder,
        isinstance(gate, TestGate),
        "\0".join(tree.blobs),
    )
    known = session.cache.get(key, NamedCode)
    if known is None or not known.depends.items() <= tree.blobs.items():
        with session.lock:
            known = _find(session, gate, tree, text)
        session.cache.put(key, known)
    return known


def _find(session: Session, gate: Gate, tree: Tree, text: str) -> NamedCode:
    from truegreen.graph.commands import CommandFiles

    graphs = session.graphs(tree)
    command = CommandFiles(graphs.files, graphs.environment, gate.folder, configs=())
    started = command.named(text)
    if not isinstance(gate, TestGate):
        command = CommandFiles(
            graphs.files, graphs.environment, gate.folder, _possible_configs(session, tree)
        )
    named = command.named(text)
    used: set[str] = set()
    # Code can name a shell script or a config, which can name more code.
    while not used.issuperset(named):
        used = _files_from(named, graphs.build(filter(is_module, named), cwd=gate.folder))
        named = command.also_reading(sorted(used))
    depends = {path: tree.blobs[path] for path in (*used, *command.manifests) if path in tree.blobs}
    return NamedCode(started, frozenset(used), depends)


def _possible_configs(session: Session, tree: Tree) -> list[str]:
    """The usual configs, and files such as `Makefile` and `noxfile.py`."""
    kinds = Kinds(CommandGate(run="true"), session.policy.select, None)
    return [
        path
        for path in tree.blobs
        if kinds.shared(path) or basename(path).partition(".")[0].endswith("file")
    ]


def _files_from(starts: list[str], graph: Graph) -> set[str]:
    """What these import, or name file by file. A folder or a glob says where to work, which is for `inputs` to say."""
    found = set(starts)
    waiting = list(starts)
    while waiting:
        node = waiting.pop()
        for edge in graph.edges.get(node, ()):
            is_loose = (
                edge.kind is EdgeKind.NAMED and is_file_node(node) and not is_file_node(edge.target)
            )
            if edge.kind is not EdgeKind.UNRESOLVED and not is_loose and edge.target not in found:
                found.add(edge.target)
                waiting.append(edge.target)
    return set(filter(is_file_node, found))
