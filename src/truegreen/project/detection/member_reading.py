"""Reads which packages a workspace has, from the files of pnpm, npm, yarn, bun and uv."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import structs

from truegreen.config.globs import matcher
from truegreen.config.workspace.tables import Member
from truegreen.git.tree import Tree
from truegreen.model.paths import child, contains, parent
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.declared import normalise, read_declared
from truegreen.project.detection.scripts import NeedsShell, steps
from truegreen.project.manifests import PNPM_WORKSPACE, PYPROJECT, PYPROJECT_PATTERN, text_in
from truegreen.project.package_json import PackageJson, manifests_in
from truegreen.project.pyproject import Pyproject
from truegreen.syntax.yaml import parse_yaml

_SHIPPED = ("dependencies", "optionalDependencies", "peerDependencies")
_ENTRIES = ("main", "module", "types", "exports")
_BY_PATH = re.compile(r"(?:workspace:(?=\.)|link:|file:|portal:)(.*)")
_BY_ALIAS = re.compile(r"(?:workspace|npm):(@?[^@]+)@")


def read_members(tree: Tree, roots: Collection[str]) -> list[Member]:
    """The members of the workspaces at these roots, in the order of their folders.

    A root is no member of its own workspace. Raises `Refusal` if a list of them cannot be read.
    """
    manifests = dict(manifests_in(tree))
    found: dict[str, Member] = {}
    for written in roots:
        root = _as_folder(written)
        for member in (*_node_members(tree, root, manifests), *_python_members(tree, root)):
            if member.folder in found:
                found[member.folder] = _joined(found[member.folder], member)
            else:
                found[member.folder] = member
    return [found[folder] for folder in sorted(found)]


def written_out(scripts: Mapping[str, str], name: str) -> str:
    """All that a script runs. If that takes a shell, it is the text of each hook, on its line."""
    try:
        return " && ".join(step.text for step in steps(scripts, name))
    except NeedsShell:
        hooked = (f"pre{name}", name, f"post{name}")
        return "\n".join(scripts[one] for one in hooked if one in scripts)


def _node_members(tree: Tree, root: str, manifests: Mapping[str, PackageJson]) -> Iterator[Member]:
    folders = _listed(root, _node_globs(tree, root, manifests), manifests)
    by_name = {manifests[folder].text("name"): folder for folder in folders}
    for folder in folders:
        manifest = manifests[folder]
        scripts = manifest.specs("scripts")
        shipped = manifest.specs(*_SHIPPED)
        used = manifest.specs(*_SHIPPED, "devDependencies")
        yield Member(
            folder=folder,
            name=manifest.text("name"),
            scripts={name: written_out(scripts, name) for name in scripts},
            uses=_others(folder, _targets(folder, used, by_name), folders),
            requires=_others(folder, _targets(folder, shipped, by_name), folders),
            has_entry=any(field in manifest.fields for field in _ENTRIES),
        )


def _node_globs(tree: Tree, root: str, manifests: Mapping[str, PackageJson]) -> object:
    """pnpm's file may hold only settings, or be left over from before another manager."""
    listed = manifests.get(root, PackageJson({})).fields.get("workspaces")
    if isinstance(listed, dict):
        listed = listed.get("packages")
    path = child(root, PNPM_WORKSPACE)
    try:
        settings = parse_yaml(text_in(tree, path))
    except ValueError as error:
        message = f"the workspace's packages cannot be read: {error}"
        raise Refusal(Diagnostic("config-syntax", message, None, path)) from error
    if isinstance(settings, dict) and settings.get("packages"):
        return settings["packages"]
    return listed


def _targets(folder: str, specs: Mapping[str, str], by_name: Mapping[str, str]) -> Iterator[str]:
    """Whatever its version, a sibling's name counts: a manager may link it, and no harm is done."""
    for name, spec in specs.items():
        if by_path := _BY_PATH.match(spec):
            yield _as_folder(child(folder, by_path[1]))
        elif by_alias := _BY_ALIAS.match(spec):
            yield by_name.get(by_alias[1], "")
        else:
            yield by_name.get(name, "")


def _python_members(tree: Tree, root: str) -> Iterator[Member]:
    settings = Pyproject(text_in(tree, child(root, PYPROJECT))).table("tool", "uv", "workspace")
    excluded = [f"!{glob}" for glob in _strings(settings.get("exclude"))]
    projects = [parent(path) for path in tree.named(PYPROJECT_PATTERN)]
    folders = _listed(root, [*_strings(settings.get("members")), *excluded], projects)
    contents = dict(tree.read_files(child(folder, PYPROJECT) for folder in folders))
    names = {parent(path): Pyproject(text_of(content)).name for path, content in contents.items()}
    by_name = {normalise(name): folder for folder, name in names.items()}
    for path, content in contents.items():
        required = read_declared(path, content).required
        folder = parent(path)
        uses = _others(folder, (by_name.get(name, "") for name in required), folders)
        yield Member(folder=folder, name=names[folder], uses=uses, requires=uses)


def _listed(root: str, globs: object, candidates: Iterable[str]) -> list[str]:
    """The candidates that globs from `root` name. As with the managers, the last that fits wins."""
    rules = []
    for glob in _strings(globs):
        pattern = _as_folder(glob.removeprefix("!"))
        # A manager adds the manifest's name, so `docs/**` takes in `docs` itself.
        rules.append((matcher((child(pattern, "_"),)), not glob.startswith("!")))
    found = []
    for folder in candidates:
        if folder == root or not contains(root, folder) or "node_modules" in folder.split("/"):
            continue
        inner = child(folder.removeprefix(root).lstrip("/"), "_")
        verdicts = [includes for matches, includes in rules if matches(inner)]
        if verdicts and verdicts[-1]:
            found.append(folder)
    return found


def _others(folder: str, targets: Iterable[str], members: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(set(targets).intersection(members) - {folder}))


def _joined(first: Member, second: Member) -> Member:
    """One folder can be a package of both languages."""
    return structs.replace(
        first,
        uses=tuple(sorted({*first.uses, *second.uses})),
        requires=tuple(sorted({*first.requires, *second.requires})),
    )


def _strings(value: object) -> list[str]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


def _as_folder(path: str) -> str:
    normal = posixpath.normpath(path)
    if normal == ".":
        return ""
    return normal
