"""The steps that install Node, Deno and a project's packages."""

import re
from collections.abc import Iterator
from pathlib import Path

from truegreen.config.gates import Gate, TestGate
from truegreen.git.tree import Tree
from truegreen.model.installs import JS_LOCKFILES
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.texts import text_of
from truegreen.project.installed.toolset import Toolset
from truegreen.setup.workflow.parts import Step, run, uses, version_here
from truegreen.setup.workflow.runtimes import node_step

_DENO_FILES = ("deno.lock", "deno.json", "deno.jsonc")
_FROZEN = {
    "npm": "npm ci",
    "pnpm": "pnpm install --frozen-lockfile",
    "yarn": "yarn install --frozen-lockfile",
    "bun": "bun install --frozen-lockfile",
}


def javascript_steps(gates: list[tuple[Gate, Toolset]], tree: Tree, root: Path) -> Iterator[Step]:
    lent = [
        parent(path)
        for _, toolset in gates
        for path in toolset.dependencies.folders
        if _is_modules(path)
    ]
    folders = [*(gate.folder for gate, _ in gates), *lent]
    projects = sorted(
        {found for folder in folders if (found := _project(tree, folder)) is not None}
    )
    for_deno = [
        folder
        for folder in projects
        if not _lockfiles(tree, folder) and _has(tree, folder, _DENO_FILES)
    ]
    nodes = [
        (gate.folder, toolset.node)
        for gate, toolset in gates
        if toolset.node and gate.may_run("javascript")
    ]
    if nodes:
        folder, node = nodes[0]
        yield node_step(tree, folder, node.version)
    elif projects != for_deno:
        yield node_step(tree, projects[0], "lts/*")
    if for_deno or any(
        (isinstance(gate, TestGate) and gate.runner.runtime == "Deno") or "deno" in toolset.programs
        for gate, toolset in gates
    ):
        yield uses("denoland/setup-deno@v2", deno_version=version_here("deno", root) or "lts")
    for folder in projects:
        frozen = " --frozen" if tree.find(child(folder, "deno.lock")) else ""
        lines = [f"deno install{frozen}"] if folder in for_deno else _install(tree, root, folder)
        yield run("Install the packages", *lines, folder=folder)


def _is_modules(path: str) -> bool:
    return path.rpartition("/")[2] == "node_modules"


def _project(tree: Tree, folder: str) -> str | None:
    """Where the packages that `folder` sees are installed from: the nearest lockfile, or else workspace or manifest."""
    above = ancestors(folder)
    locked = (path for path in above if _has(tree, path, (*JS_LOCKFILES, "deno.lock")))
    manifests = [path for path in above if _has(tree, path, ("package.json", *_DENO_FILES))]
    workspaces = (
        path
        for path in manifests
        if '"workspaces"' in _manifest(tree, path) or _is_pnpm(tree, path)
    )
    return next(iter([*locked, *workspaces, *manifests]), None)


def _install(tree: Tree, root: Path, folder: str) -> list[str]:
    locked = [JS_LOCKFILES[name].split()[0] for name in _lockfiles(tree, folder)]
    declared = re.search(
        r'"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@(\d[\w.-]*)', _manifest(tree, folder)
    )
    is_pnpm = (root / folder / "node_modules/.pnpm").exists() or _is_pnpm(tree, folder)
    usual = "pnpm" if is_pnpm else "npm"
    manager = declared[1] if declared else usual if usual in locked or not locked else locked[0]
    install = _FROZEN[manager] if manager in locked else f"{manager} install"
    if manager == "npm" and not declared:
        return [install]
    version = declared[2] if declared else version_here(manager, root / folder) or "latest"
    if manager == "yarn" and not version.startswith(("1.", "latest")):
        corepack = [
            "npm install --global --force corepack",
            f"corepack install --global yarn@{version}",
        ]
        return [*corepack, install.replace("--frozen-lockfile", "--immutable")]
    return [f"npm install --global --force {manager}@{version}", install]


def _lockfiles(tree: Tree, folder: str) -> list[str]:
    return [name for name in JS_LOCKFILES if tree.find(child(folder, name))]


def _is_pnpm(tree: Tree, folder: str) -> bool:
    return _has(tree, folder, ("pnpm-workspace.yaml",))


def _has(tree: Tree, folder: str, names: tuple[str, ...]) -> bool:
    return any(tree.find(child(folder, name)) for name in names)


def _manifest(tree: Tree, folder: str) -> str:
    path = child(folder, "package.json")
    return text_of(tree.read(path)) if tree.find(path) else ""
