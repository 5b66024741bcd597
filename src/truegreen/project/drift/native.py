"""Sees to it that tests run with the extension that the tree's native sources make.

Git ignores built extensions, and many packages fall back on plain code without them. So a gate must
get one from a gate that it needs, or else the checkout's, which is lent while it is up to date.
With neither, the gate is incomplete.
"""

import json
import re

from msgspec import structs

from truegreen.config.gates import TestGate
from truegreen.git.tree import Tree
from truegreen.model.paths import contains
from truegreen.model.words import in_folder
from truegreen.project.drift.binaries import Binaries
from truegreen.project.drift.finding import Drift, ExtensionUser, TreeChange
from truegreen.project.extensions import (
    Extension,
    build_gate,
    find_extensions,
    gate_running,
    native_paths,
)
from truegreen.project.installed.content_hashes import files_fingerprint
from truegreen.project.installed.toolset import Toolset
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

# For a gate's name, followed by its command.
_RUNS_TESTS = re.compile(r"test|spec|unit|e2e|^\S+ (python[\d.]*|node) (?!-m)")
_BUILDS = re.compile(
    r"(?<![\w=/.-])"
    r"(build_ext|build|rebuild|install|develop|node-gyp|cmake|g?cc|clang|cargo|tox|nox)"
    r"(?![\w/])"
)


def with_extensions(
    change: TreeChange, user: ExtensionUser, toolset: Toolset, cache: Cache
) -> tuple[Toolset, list[Drift]]:
    """The toolset with the binaries that may be lent, and why the gate cannot test the others."""
    to_lend: list[str] = []
    drifts = []
    for extension in _extensions(change.tree, cache):
        if not _may_test(user, extension):
            continue
        binaries = Binaries(change, extension, toolset)
        if any(binaries.are_in(folder) for folder in user.upstream_outputs):
            problem = binaries.stale(binaries.already_lent())
        else:
            in_checkout = binaries.in_checkout()
            to_lend += in_checkout
            available = binaries.already_lent() + in_checkout
            problem = binaries.stale(available) or binaries.missing(available)
        if problem:
            diagnostic = structs.replace(problem, hint=_hint(change.tree, user, extension))
            drifts.append(Drift(diagnostic, substitutes=True))
    return _lending(to_lend, change, toolset, cache), drifts


def _extensions(tree: Tree, cache: Cache) -> list[Extension]:
    blobs = [(path, tree.blobs[path]) for path in native_paths(tree)]
    key = digest("extensions", code_digest("project/extensions.py"), blobs)
    return cache.remember(key, list[Extension], lambda: find_extensions(tree))


def _may_test(user: ExtensionUser, extension: Extension) -> bool:
    """Only its words tell whether a command runs tests, and whether it builds for them."""
    gate = user.gate
    if isinstance(gate, TestGate):
        return user.language == extension.language
    command = gate.run
    if not isinstance(command, str):
        command = " ".join(command)
    if gate.outputs or _BUILDS.search(command):
        return False
    return bool(_RUNS_TESTS.search(f"{user.name} {command}"))


def _lending(binaries: list[str], change: TreeChange, toolset: Toolset, cache: Cache) -> Toolset:
    """The toolset that lends these binaries too, and whose fingerprint covers their content."""
    lent = toolset.dependencies
    places = (*lent.files, *lent.folders)
    added = [path for path in binaries if not any(contains(place, path) for place in places)]
    if not added:
        return toolset
    root = change.repository.root
    mark = files_fingerprint(root, [(root / path).resolve() for path in added], cache)
    dependencies = structs.replace(
        lent,
        files=(*lent.files, *added),
        fingerprint=digest(lent.fingerprint, mark),
        beside_packages=digest(lent.beside_packages, mark),
    )
    return structs.replace(toolset, dependencies=dependencies)


def _hint(tree: Tree, user: ExtensionUser, extension: Extension) -> str:
    build = build_gate(tree, extension)
    if build is None:
        build = gate_running("THE COMMAND THAT BUILDS IT IN PLACE", tree, extension)
    settings = {"run": build.run, "inputs": build.inputs, "outputs": build.outputs}
    if extension.folder:
        settings["dir"] = build.dir
    table = ", ".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()
    )
    needs = json.dumps([*user.gate.needs, "extension"])
    place = f"[gates.{user.name}]"
    if user.is_guard:
        place = "each guard"
    return (
        f"Build it in the checkout, {in_folder(extension.folder)}, and stage its sources."
        f" Or put extension = {{ {table} }} under [gates], and needs = {needs} under {place}."
    )
