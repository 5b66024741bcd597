"""The faults of `[workspace]`. Those of the gates that it stands for are found as any gate's."""

from collections.abc import Collection, Iterable, Iterator

from truegreen.config.faults import Fault, Key, name_faults, nearest, path_faults
from truegreen.config.workspace.tables import UPSTREAM, PackageGates, PackageTable, Workspace

_TABLES = ("workspace", "gates")


def workspace_faults(workspace: Workspace, plain_gates: Collection[str]) -> Iterator[Fault]:
    """What is wrong with it, whichever packages there are."""
    roots = [root for root in workspace.roots if root != "."]
    yield from path_faults(("workspace", "roots"), roots)
    yield from path_faults(("workspace", "skip"), workspace.skip)
    for name, table in workspace.gates.items():
        key = (*_TABLES, name)
        for fault in name_faults("gates", name):
            yield Fault(key, fault.cause, fault.hint)
        if name in plain_gates:
            yield Fault(key, f"[gates.{name}] has this name too", "Rename one of them.")
        yield from path_faults((*key, "dir"), [table.dir])
        yield from path_faults((*key, "skip"), table.skip)
        yield from path_faults((*key, "having"), table.having or ())
        yield from _replacing_faults(key, table, workspace)
        for need in table.needs:
            target = need.removeprefix(UPSTREAM)
            if target != need and target not in workspace.gates:
                cause = f"there is no table {target!r} in workspace.gates"
                yield Fault((*key, "needs"), cause, nearest(target, workspace.gates))


def expansion_faults(
    workspace: Workspace, names: PackageGates, plain_gates: Collection[str]
) -> Iterator[Fault]:
    """A table that checks nothing is a slip. One that only replaces another may well be idle."""
    for name, table in workspace.gates.items():
        if table.replaces is None and not names.groups[name]:
            hint = (
                "Correct or remove it. The packages are those that pnpm-workspace.yaml, "
                "`workspaces` in package.json or [tool.uv.workspace] lists, in `workspace.roots`."
            )
            yield Fault((*_TABLES, name), "this applies to no package", hint)
    for gate, name in names.origins.items():
        if gate in plain_gates or gate in workspace.gates:
            cause = f"its gate {gate!r} has the name of another"
            yield Fault((*_TABLES, name), cause, "Rename one of them.")


def at_their_tables(faults: Iterable[Fault], names: PackageGates) -> list[Fault]:
    """The faults, with those of a package's gate told of its table, and only for one package."""
    found: list[Fault] = []
    first_gates: dict[Key, str] = {}
    for fault in faults:
        if fault.key[0] != "gates" or fault.key[1] not in names.origins:
            found.append(fault)
            continue
        _, gate, *rest = fault.key
        key = (*_TABLES, names.origins[gate], *rest)
        if first_gates.setdefault(key, gate) == gate:
            found.append(Fault(key, fault.cause, fault.hint))
    return found


def _replacing_faults(key: Key, table: PackageTable, workspace: Workspace) -> Iterator[Fault]:
    if table.replaces is None:
        if table.where is not None:
            hint = "Name the table that runs the script in all other packages."
            yield Fault((*key, "where"), "this goes with `replaces`", hint)
        return
    general = [name for name, other in workspace.gates.items() if other.replaces is None]
    if table.replaces not in general:
        cause = f"{table.replaces!r} is no table of workspace.gates that can be replaced"
        yield Fault((*key, "replaces"), cause, nearest(table.replaces, general))
    elif table.where is not None and workspace.gates[table.replaces].script is None:
        cause = f"this is a script's text, and {table.replaces!r} has no `script`"
        yield Fault((*key, "where"), cause, "Choose the packages with `dir` or `having`.")
