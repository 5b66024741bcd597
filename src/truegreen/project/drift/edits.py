"""Finds the edits to manifests, patches and imports that the installation has not followed.

A fresh clone would install other code than the gate is about to run with.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen import __version__
from truegreen.check.session import Session
from truegreen.config.gates import Gate
from truegreen.git.tree import Tree
from truegreen.model.installs import JS_LOCKFILES, PYTHON_LOCKFILES, python_project_of
from truegreen.model.paths import ancestors, basename, contains, parent
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic
from truegreen.project.drift.finding import Drift
from truegreen.project.drift.survey import find_drift
from truegreen.project.installed.installed_files import packages_in
from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.toolset import Toolset
from truegreen.state.codec import digest

if TYPE_CHECKING:
    from truegreen.project.drift.manifests import Installation


def all_drift(session: Session, gate: Gate, toolset: Toolset) -> list[Drift]:
    """Another runtime than the tree names is common enough, but must not pass the change that names it."""
    drifts = []
    for drift in find_drift(session.tree, toolset.source, gate, toolset, session.cache):
        found = drift.diagnostic
        is_asked_anew = (
            found.id == "runtime-drift"
            and session.before is not None
            and found.path in session.changes
        )
        drifts.append(Drift(found, drift.substitutes or is_asked_anew))
    if (
        session.before and toolset.source == session.repository.root
    ):  # A container's set-up follows edits by itself.
        drifts += _unfollowed_edits(session, session.before.tree, gate, toolset)
        drifts += _undeclared_imports(session, session.before.tree, gate, toolset)
    return drifts


def _unfollowed_edits(
    session: Session, before: Tree, gate: Gate, toolset: Toolset
) -> Iterator[Drift]:
    for path in dict.fromkeys([*session.changes, *_unstaged_manifests(session)]):
        if path.endswith(".patch") and "patches" in path.split("/") and toolset.node:
            from truegreen.project.drift.patches import patch_drift

            yield from patch_drift(
                toolset.source, path, _text(before, path), _text(session.tree, path)
            )
        elif basename(path) in (*JS_LOCKFILES, *PYTHON_LOCKFILES):
            yield from _inner_lockfile_drift(session, path, gate, toolset)
        elif session.tree.find(path) and (installation := _installation(path, gate, toolset)):
            for problem in _problems(session, before, path, installation):
                yield Drift(Diagnostic("dependency-drift", *problem, path), True)


def _inner_lockfile_drift(session: Session, path: str, gate: Gate, toolset: Toolset) -> list[Drift]:
    """A gate may go into a project below its own folder, as with `npm --prefix web test`."""
    folder = parent(path)
    if folder == gate.folder or not contains(gate.folder, folder):
        return []
    has_modules = f"{folder}/node_modules" in toolset.dependencies.folders
    own = structs.replace(
        toolset, node=toolset.node if has_modules else None, python=toolset.python_in(folder)
    )
    drifts = find_drift(
        session.tree, toolset.source, structs.replace(gate, dir=folder), own, session.cache
    )
    return [drift for drift in drifts if drift.diagnostic.path == path]


def _undeclared_imports(
    session: Session, before: Tree, gate: Gate, toolset: Toolset
) -> list[Drift]:
    tree = session.tree
    sources: dict[Python, list[str]] = {}
    for path in session.changes if gate.may_run("python") else ():
        if path.endswith(".py") and contains(gate.folder, path) and tree.find(path):
            nearest = next(
                filter(None, map(toolset.python_in, ancestors(parent(path)))), toolset.python
            )
            if nearest and nearest.virtual:
                sources.setdefault(nearest, []).append(path)

    def search() -> list[Drift]:
        from truegreen.project.drift.imports import undeclared_imports

        return [
            one
            for python, paths in sources.items()
            for one in undeclared_imports(tree, before, paths, python)
        ]

    key = digest(
        "imports", __version__, tree.id, before.id, gate.folder, toolset.dependencies.fingerprint
    )
    return session.cache.remember(key, list[Drift], search) if sources else []


def _problems(
    session: Session, before: Tree, path: str, installation: "Installation"
) -> Iterator[tuple[str, str]]:
    """Each with its hint."""
    tree = session.tree
    for name, versions in sorted(installation.unmet(path, _text(before, path), _text(tree, path))):
        yield (
            f"it asks for {name} {versions}, but {installation.version(name)} is installed",
            "Install again.",
        )
    file = session.repository.root / path
    texts = (
        _text(before, path),
        _text(tree, path),
        text_of(file.read_bytes()) if file.is_file() else "",
    )
    earlier, now, on_disk = (
        {name for name, _ in installation.wanted(path, text)} for text in texts
    )
    dropped = {name for name in (earlier | on_disk) - now if installation.version(name) is not None}
    for name in installation.unneeded(tree, dropped) if dropped else ():
        if name in earlier:
            yield f"it no longer asks for {name}, which is still installed", f"Uninstall {name}."
        elif _is_mentioned(session, installation.spellings(name)):
            yield (
                f"the change uses {name}, which only the unstaged version of this file asks for",
                "Stage this file.",
            )


def _installation(path: str, gate: Gate, toolset: Toolset) -> "Installation | None":
    """None unless the path is a manifest of something that the gate is lent."""
    if basename(path) == "package.json" and toolset.node and gate.may_run("javascript"):
        from truegreen.project.drift.manifests import NodeModules

        return (
            NodeModules(toolset.source, path)
            if _is_installed(parent(path), gate, toolset)
            else None
        )
    folder = python_project_of(path)
    if folder is not None and gate.may_run("python"):
        from truegreen.project.drift.requirements import Environment

        python = _python_for(folder, gate, toolset)
        return Environment(python) if python else None
    return None


def _python_for(folder: str, gate: Gate, toolset: Toolset) -> Python | None:
    """The environment that was installed from the manifests of a folder, if the gate may use it."""
    if own := toolset.python_in(folder):
        return own if own == toolset.python or contains(gate.folder, folder) else None
    place = toolset.source / folder
    targets = toolset.python.targets().values() if toolset.python else ()
    is_editable = any(target in (place, place / "src") for target in targets)
    return toolset.python if is_editable or contains(folder, gate.folder) else None


def _is_installed(folder: str, gate: Gate, toolset: Toolset) -> bool:
    """An example's or a fixture's `package.json` says nothing about the packages above it."""
    if contains(folder, gate.folder) or f"{folder}/node_modules" in toolset.dependencies.folders:
        return True
    modules = (toolset.source / above / "node_modules" for above in ancestors(folder))
    links = (
        package
        for one in modules
        if one.is_dir()
        for package in packages_in(one)
        if package.is_symlink()
    )
    return any(link.resolve() == toolset.source / folder for link in links)


def _unstaged_manifests(session: Session) -> Iterator[str]:
    """The installation follows the files on disk."""
    tree, root = session.tree, session.repository.root
    if not session.request.staged and not session.request.rev:
        return
    for pattern in (r"package\.json", r"pyproject\.toml", r"requirements[\w.-]*\.txt"):
        for path, blob in tree.named(pattern).items():
            if (root / path).is_file():
                content = (root / path).read_bytes()
                hashed = hashlib.new(
                    session.repository.object_format, b"blob %d\0%s" % (len(content), content)
                )
                if hashed.hexdigest() != blob:
                    yield path


def _is_mentioned(session: Session, spellings: set[str]) -> bool:
    tree = session.tree
    words = [
        re.compile(rb"(?<![\w-])%s(?![\w-])" % re.escape(spelling.encode()))
        for spelling in spellings
    ]
    changed = (path for path in session.changes if tree.find(path) and path not in tree.submodules)
    return any(word.search(content) for _, content in tree.read_files(changed) for word in words)


def _text(tree: Tree, path: str) -> str:
    return text_of(tree.read(path)) if tree.find(path) else ""
