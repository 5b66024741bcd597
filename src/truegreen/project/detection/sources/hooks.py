"""What a commit hook of lint-staged or of pre-commit runs, and on which files."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from msgspec import Struct

from truegreen.config.globs import literal, matching
from truegreen.model.paths import basename
from truegreen.project.detection.by_file.scope import exclusions_for, with_endings
from truegreen.project.detection.findings import Skipped
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.operands import with_braces
from truegreen.project.detection.scripts import NeedsShell
from truegreen.project.detection.sources.tasks import items_of, table_at
from truegreen.project.detection.yaml_configs import read_yaml_config

_LINT_STAGED = r"\.lintstagedrc(\.\w+)?|lint-staged\.config\.\w+|\.?nano-staged\.\w+"
# A config in JavaScript that only exports an object of strings is YAML once these are gone.
_AROUND_AN_OBJECT = re.compile(
    r"^\s*(//.*|/\*[\s\S]*?\*/|export default\b|module\.exports\s*=|;\s*$)|(?<=\});\s*$", re.M
)
_UNREAD_HOOKS = r"\.?lefthook\.(ya?ml|toml|json)"

_PYTHON = "py,pyi,ipynb"
# The hooks of a tool that a project may have installed too: the command, and its files' endings.
_KNOWN_HOOKS = {
    "ruff": ("ruff check --force-exclude", _PYTHON),
    "ruff-check": ("ruff check --force-exclude", _PYTHON),
    "ruff-format": ("ruff format --force-exclude", _PYTHON),
    "black": ("black", "py,pyi"),
    "black-jupyter": ("black", _PYTHON),
    "isort": ("isort --filter-files", "py,pyi"),
    "flake8": ("flake8", "py"),
    "codespell": ("codespell", None),
    "prettier": ("prettier --write --ignore-unknown", None),
    "eslint": ("eslint", "js"),
    "oxlint": ("oxlint", "js,jsx,ts,tsx"),
    "biome-check": ("biome check --write", None),
    "biome-ci": ("biome ci", None),
    "biome-lint": ("biome lint --write", None),
    "biome-format": ("biome format --write", None),
}
# pre-commit's names for kinds of files, where they are not the ending itself.
_TYPES = {
    "python": "py",
    "jupyter": "ipynb",
    "javascript": "js,mjs,cjs",
    "ts": "ts,mts,cts",
    "markdown": "md",
    "yaml": "yml,yaml",
}
_ANY_TYPE = {"file", "text"}
_MOST_EXCLUSIONS = 30


class Hook(Struct, frozen=True):
    """One command of a commit hook."""

    source: str
    line: str
    # From the root, for the files whose names it is given. None if it is given none.
    globs: tuple[str, ...] | None
    # What it rewrites goes into the commit, where pre-commit would refuse that commit.
    keeps_fixes: bool = False


def commit_hooks(layout: Layout, folder: str) -> Iterator[Hook | Skipped]:
    """The hooks that the configs in this folder state."""
    manifest = layout.manifest(folder)
    for key in ("lint-staged", "nano-staged"):
        yield from _staged_hooks(key, folder, manifest.table(key))
    for path in layout.files_in(folder, _LINT_STAGED):
        text = _AROUND_AN_OBJECT.sub("", layout.text([path])).replace("\t", " ")
        if "=>" in text or not (config := _parsed(text)):
            yield Skipped(path, "only running it could tell its commands")
        else:
            yield from _staged_hooks(basename(path), folder, config)
    if folder:
        return
    for path in layout.files_in("", r"\.pre-commit-config\.ya?ml"):
        yield from _pre_commit_hooks(layout, path)
    for path in layout.files_in("", _UNREAD_HOOKS):
        yield Skipped(path, "truegreen cannot read it")


def _parsed(text: str) -> dict[str, object]:
    try:
        return table_at(read_yaml_config(text))
    except NeedsShell:
        return {}


def _staged_hooks(source: str, folder: str, config: dict[str, object]) -> Iterator[Hook | Skipped]:
    for pattern, commands in config.items():
        try:
            glob = with_braces(pattern)
        except NeedsShell:
            yield Skipped(f"{pattern} in {source}", "no glob of truegreen's says the same")
            continue
        if "/" not in glob:
            glob = f"**/{glob}"
        glob = posixpath.normpath(posixpath.join(literal(folder), glob))
        for group in items_of(commands):
            for command in items_of(group):
                yield Hook(source, str(command), (glob,), keeps_fixes=True)


def _pre_commit_hooks(layout: Layout, path: str) -> Iterator[Hook | Skipped]:
    config = _parsed(layout.text([path]))
    if not config:
        yield Skipped(path, "truegreen cannot read it")
    for repository in map(table_at, items_of(config.get("repos"))):
        for hook in map(table_at, items_of(repository.get("hooks"))):
            stages = items_of(hook.get("stages", config.get("default_stages", "commit")))
            if repository.get("repo") == "meta" or not {"commit", "pre-commit"} & {
                *map(str, stages)
            }:
                continue
            yield _pre_commit_hook(layout, config, hook)


def _pre_commit_hook(
    layout: Layout, config: dict[str, object], hook: dict[str, object]
) -> Hook | Skipped:
    name = str(hook.get("id"))
    if hook.get("language") in ("system", "unsupported"):
        entry, endings = "", None
    elif name in _KNOWN_HOOKS and not _has_python_plugins(name, hook):
        entry, endings = _KNOWN_HOOKS[name]
    else:
        return Skipped(name, "pre-commit installs the tool for itself, so keep pre-commit for it")
    arguments = shlex.join(map(str, items_of(hook.get("args"))))
    line = f"{hook.get('entry', entry)} {arguments}".strip()
    if hook.get("pass_filenames") is False:
        return Hook("pre-commit", line, None)
    glob = _glob_for(hook, endings)
    try:
        exclusions = _exclusions(matching((glob,), layout.below("")), [config, hook])
    except re.error:
        return Skipped(name, "its `files` or `exclude` is no valid regex")
    if len(exclusions) > _MOST_EXCLUSIONS:
        return Skipped(name, "no glob of truegreen's says the same")
    return Hook("pre-commit", line, (glob, *exclusions))


def _has_python_plugins(name: str, hook: dict[str, object]) -> bool:
    """flake8 would pass without them, where another tool would fail to load its config."""
    return name == "flake8" and bool(hook.get("additional_dependencies"))


def _glob_for(hook: dict[str, object], endings: str | None) -> str:
    types = [str(one) for one in items_of(hook.get("types_or") or hook.get("types"))]
    if types and not _ANY_TYPE.intersection(types):
        return with_endings(",".join(_TYPES.get(one, one) for one in types))
    if types or endings is None:
        return "**"
    return with_endings(endings)


def _exclusions(paths: list[str], levels: list[dict[str, object]]) -> tuple[str, ...]:
    """Both the config and a hook choose files by regexes."""
    including = [re.compile(str(level.get("files", ""))) for level in levels]
    excluding = [re.compile(str(level.get("exclude", "^$"))) for level in levels]

    def is_kept(path: str) -> bool:
        if any(regex.search(path) for regex in excluding):
            return False
        return all(regex.search(path) for regex in including)

    return exclusions_for(paths, "", is_kept)
