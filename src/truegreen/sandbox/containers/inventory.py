"""Finds out what `sandbox.setup` has installed."""

import os
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, structs

from truegreen.git.tree import Tree
from truegreen.model.paths import child, parent
from truegreen.project.installed.dependencies import VENV_NAMES
from truegreen.project.installed.interpreters import ASK_NODE, DESCRIBE_PYTHON, Python, Runtime
from truegreen.project.manifests import JS_MANIFEST_PATTERNS, PYTHON_MANIFEST_PATTERNS
from truegreen.sandbox.containers.child import ContainerLauncher
from truegreen.state.codec import loads

T = TypeVar("T")


class Inventory(Struct, frozen=True):
    """What an install holds. Paths are from the tree's root. It is stored beside the install."""

    # The id of the image that it was made in. Empty if nothing has been installed.
    image: str = ""
    # The `node_modules` folders.
    modules: tuple[str, ...] = ()
    # A `node_modules` that is a link into the image, and its target.
    links: dict[str, str] = {}
    node: Runtime | None = None
    environments: dict[str, Python] = {}
    # What `pip install --user` made, described as an environment.
    user_python: Python | None = None
    # The environments that also see the image's own packages, by prefix.
    open_to_system: tuple[str, ...] = ()


def take_inventory(launcher: ContainerLauncher, image_id: str, tree: Tree, home: Path) -> Inventory:
    """Look at the checkout in the launcher's folder, and ask the runtimes in its container."""
    root = launcher.folder
    modules = []
    links = {}
    for path in _installed_folders(tree, root, JS_MANIFEST_PATTERNS, "node_modules"):
        if (root / path).is_symlink():
            links[path] = os.readlink(root / path)
        else:
            modules.append(path)
    node = None
    if modules or links:
        node = _ask(launcher, ["node", *ASK_NODE], Runtime)

    environments = {}
    open_to_system = []
    for path, python in _find_environments(launcher, tree).items():
        environments[path] = _without_image_sites(python, root)
        if environments[path] != python:
            open_to_system.append(python.prefix)
    user_python = _find_user_python(launcher, home)
    if user_python:
        open_to_system.append(user_python.prefix)

    return Inventory(
        image=image_id,
        modules=tuple(modules),
        links=links,
        node=node,
        environments=environments,
        user_python=user_python,
        open_to_system=tuple(open_to_system),
    )


def _installed_folders(tree: Tree, root: Path, manifests: tuple[str, ...], name: str) -> list[str]:
    """The untracked paths of this name, at the root or beside a manifest, and behind no link."""
    projects = {""}
    for manifest in manifests:
        projects.update(map(parent, tree.named(manifest)))
    found = []
    for project in sorted(projects):
        path = child(project, name)
        if not os.path.lexists(root / path) or tree.holds(path):
            continue
        if (root / project).resolve() == root / project:
            found.append(path)
    return found


def _find_environments(launcher: ContainerLauncher, tree: Tree) -> dict[str, Python]:
    root = launcher.folder
    environments = {}
    for name in VENV_NAMES:
        for path in _installed_folders(tree, root, PYTHON_MANIFEST_PATTERNS, name):
            if (root / path).is_symlink():
                continue
            if python := _describe_python(launcher, f"{root / path}/bin/python"):
                environments[path] = python
    return environments


def _without_image_sites(python: Python, root: Path) -> Python:
    """The image's folders mean something else on this machine, or nothing."""
    sites = [site for site in python.system_sites if Path(site).is_relative_to(root)]
    return structs.replace(python, system_sites=tuple(sites))


def _find_user_python(launcher: ContainerLauncher, home: Path) -> Python | None:
    if not (home / ".local/lib").is_dir():
        return None
    python = _describe_python(launcher, "python3")
    if python is None or not python.user_site:
        return None
    return structs.replace(
        python,
        prefix=python.user_base,
        executable=f"{python.user_base}/bin/python",
        system_sites=(str(python.user_site),),
    )


def _describe_python(launcher: ContainerLauncher, program: str) -> Python | None:
    return _ask(launcher, [program, "-I", "-B", "-c", DESCRIBE_PYTHON.read_text()], Python)


def _ask(launcher: ContainerLauncher, argv: list[str], kind: type[T]) -> T | None:
    try:
        return loads(launcher.output_of(argv), kind)
    except ValueError:
        return None
