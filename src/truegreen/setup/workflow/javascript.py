"""The steps that install Node, Deno and a project's packages."""

from collections.abc import Iterator
from pathlib import Path

from truegreen.config.gates import TestGate
from truegreen.git.tree import Tree
from truegreen.model.paths import basename, parent
from truegreen.project.managers import DENO, NPM, YARN
from truegreen.project.manifests import names_in
from truegreen.project.workspaces import ChosenManager, Workspaces
from truegreen.setup.workflow.parts import HostGate, Step, run, uses
from truegreen.setup.workflow.runtimes import node_step, version_here


def javascript_steps(gates: list[HostGate], tree: Tree, root: Path) -> Iterator[Step]:
    """The runtimes that the gates use, and then an install for each project that they see."""
    workspaces = Workspaces(tree, root)
    projects = _install_roots(gates, workspaces)
    for_deno = [folder for folder in projects if workspaces.is_installed_by_deno(folder)]
    if step := _node_of_gates(gates, tree):
        yield step
    elif projects != for_deno:
        yield node_step(tree, projects[0], "lts/*")
    if for_deno or any(_starts_deno(gate) for gate in gates):
        yield uses("denoland/setup-deno@v2", deno_version=version_here(DENO.name, root) or "lts")
    for folder in projects:
        if folder in for_deno:
            lines = [_deno_install(tree, folder)]
        else:
            lines = _install(workspaces.manager_for(folder), root / folder)
        yield run("Install the packages", *lines, folder=folder)


def _install_roots(gates: list[HostGate], workspaces: Workspaces) -> list[str]:
    """Those of the gates' folders, and of every `node_modules` that the gates are lent."""
    folders = set()
    for host in gates:
        folders.add(host.gate.folder)
        for path in host.toolset.dependencies.folders:
            if basename(path) == "node_modules":
                folders.add(parent(path))
    roots = {workspaces.install_root(folder) for folder in folders}
    return sorted(root for root in roots if root is not None)


def _node_of_gates(gates: list[HostGate], tree: Tree) -> Step | None:
    for host in gates:
        if host.toolset.node and host.gate.may_run("javascript"):
            return node_step(tree, host.gate.folder, host.toolset.node.version)
    return None


def _starts_deno(host: HostGate) -> bool:
    if isinstance(host.gate, TestGate) and host.gate.runner.runtime == "Deno":
        return True
    return DENO.name in host.toolset.programs


def _deno_install(tree: Tree, folder: str) -> str:
    if names_in(tree, folder, DENO.lockfiles):
        return DENO.frozen_install
    return DENO.install


def _install(chosen: ChosenManager, project: Path) -> list[str]:
    """The lines that get the manager, unless it comes with Node, and then the packages."""
    manager = chosen.manager
    install = f"{manager.name} install"
    if chosen.is_locked:
        install = manager.frozen_install
    if manager is NPM and chosen.version is None:
        return [install]
    version = chosen.version or version_here(manager.name, project) or "latest"
    if manager is YARN and not version.startswith(("1.", "latest")):
        return [
            "npm install --global --force corepack",
            f"corepack install --global yarn@{version}",
            install.replace("--frozen-lockfile", "--immutable"),
        ]
    return [f"npm install --global --force {manager.name}@{version}", install]
