"""Tools that manage git's hooks, and would overwrite or bypass ours."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from truegreen.git.repository import Repository
from truegreen.project.manifests import PACKAGE_JSON
from truegreen.syntax.yaml import parse_yaml

_LEFTHOOK_CONFIGS = tuple(
    f"{stem}{kind}.{ending}"
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for kind in ("", "-local")
    for ending in ("yml", "yaml", "toml", "json", "jsonc")
)
# In a linked worktree this gives an absolute path, which lefthook drops. It then skips the job.
_ABSOLUTE_FILES = "rev-parse --git-path HEAD"
_PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
_COMMIT_STAGES = ("pre-commit", "pre-merge-commit")
# In a manifest, its config is a table or the path of a file.
_SIMPLE_GIT_HOOKS_KEY = rb'"simple-git-hooks"\s*:\s*(\{|"[^"]*\.(json|[cm]?js)")'


class _PreCommitHook(Struct):
    id: str = ""
    entry: str = ""
    stages: tuple[str, ...] = ()


class _PreCommitRepo(Struct):
    hooks: tuple[_PreCommitHook, ...] = ()


class _PreCommitConfig(Struct):
    repos: tuple[_PreCommitRepo, ...] = ()
    default_stages: tuple[str, ...] = _COMMIT_STAGES


class Manager(Struct, frozen=True, kw_only=True):
    """A manager that is set up in a repository, whether or not it is installed."""

    name: str
    # The events at which its config runs truegreen.
    events: frozenset[str]
    # What the user does to have git run it.
    activation: str
    # Whether the hook in this file starts it.
    is_started_by: Callable[[Path], bool]


def managers(repository: Repository, hooks_folder: Path, events: Collection[str]) -> list[Manager]:
    """The managers whose configs run truegreen at some of these events."""
    root = repository.root
    found = [
        _husky(root, hooks_folder, events),
        _lefthook(repository, events),
        _pre_commit(root, events),
        _simple_git_hooks(root, events),
    ]
    return [manager for manager in found if manager.events]


def runs_truegreen(text: str, event: str) -> bool:
    """Whether a script or a config has a line that does the hook's work, outside a comment."""
    command = f"hook run {event}"
    if event != "pre-push":
        command = "hook run pre-(merge-)?commit"  # Those two check alike.
    return bool(re.search(rf"(?m)^[^#\n]*truegreen {command}(?![\w-])", text))


def is_pre_commits(hook: Path) -> bool:
    """Whether pre-commit or prek has written this hook."""
    return b"hook-impl" in content_of(hook)


def has_lefthook_config(root: Path) -> bool:
    """Whether the repository is set up for lefthook."""
    return any((root / name).exists() for name in _LEFTHOOK_CONFIGS)


def has_simple_git_hooks_config(root: Path) -> bool:
    """Whether the repository is set up for simple-git-hooks."""
    if _simple_git_hooks_files(root):
        return True
    return bool(re.search(_SIMPLE_GIT_HOOKS_KEY, content_of(root / PACKAGE_JSON)))


def lefthook_advice(hooks: Iterable[str]) -> list[str]:
    """What to add to lefthook's config, in place of an installed hook."""
    lead = (
        "No hook was installed: lefthook would overwrite it."
        " Add these to its config, each as the last job:"
    )
    return [lead, *map(_lefthook_line, hooks)]


def simple_git_hooks_advice(hooks: Iterable[str]) -> list[str]:
    """What to add to the config of simple-git-hooks, in place of an installed hook."""
    lead = (
        "No hook was installed: simple-git-hooks would overwrite it."
        " End each of its commands with ours:"
    )
    lines = [f'  "{name}": "... && truegreen hook run {name} \\"$@\\""' for name in hooks]
    return [lead, *lines]


def content_of(path: Path) -> bytes:
    """A file's bytes, which are empty if there is no such file."""
    if not path.is_file():
        return b""
    return path.read_bytes()


def _husky(root: Path, hooks_folder: Path, events: Collection[str]) -> Manager:
    """Its hooks lie in `_`, which is not committed, and so is missing in a new worktree."""
    scripts = root / ".husky"
    if hooks_folder.name == "_":
        scripts = hooks_folder.parent
    command = "npx husky"
    if scripts != root / ".husky":
        command = "npm run prepare"  # husky must start at the root, and be told of its folder.
    return Manager(
        name="husky",
        events=frozenset(name for name in events if runs_truegreen(_text(scripts / name), name)),
        activation=f"Run `{command}` in {scripts.parent}",
        is_started_by=lambda hook: hook.parent == scripts / "_",
    )


def _lefthook(repository: Repository, events: Collection[str]) -> Manager:
    config = "\n".join(_text(repository.root / name) for name in _LEFTHOOK_CONFIGS)
    is_linked = repository.git_dir != repository.common_dir
    if is_linked and _ABSOLUTE_FILES in config:
        config = ""
    return Manager(
        name="lefthook",
        events=_events_named_in(config, events),
        activation=f"Run `lefthook install` in {repository.root}",
        is_started_by=lambda hook: b"call_lefthook" in content_of(hook),
    )


def _pre_commit(root: Path, events: Collection[str]) -> Manager:
    """prek reads the same config. Neither can run the push hook."""
    stages = _pre_commit_stages(_text(root / _PRE_COMMIT_CONFIG))
    named = [name for name in events if name in stages]
    options = " ".join(f"-t {name}" for name in named)
    return Manager(
        name="pre-commit",
        events=frozenset(named),
        activation=f"Run `pre-commit install {options}` in {root}",
        is_started_by=is_pre_commits,
    )


def _simple_git_hooks(root: Path, events: Collection[str]) -> Manager:
    """It copies each command into its hook."""
    config = ""
    if has_simple_git_hooks_config(root):
        config = "\n".join(map(_text, [root / PACKAGE_JSON, *_simple_git_hooks_files(root)]))
    return Manager(
        name="simple-git-hooks",
        events=_events_named_in(config, events),
        activation=f"Run `npx simple-git-hooks` in {root}",
        is_started_by=lambda _hook: False,
    )


def _events_named_in(config: str, events: Collection[str]) -> frozenset[str]:
    """In one config for all events, only its own command tells which event a line is for."""
    pattern = r"(?m)^[^#\n]*truegreen hook run {}(?![\w-])"
    return frozenset(name for name in events if re.search(pattern.format(name), config))


def _pre_commit_stages(text: str) -> set[str]:
    try:
        config = msgspec.convert(parse_yaml(text), _PreCommitConfig)
    except ValueError:
        return set()
    stages: set[str] = set()
    for repo in config.repos:
        for hook in repo.hooks:
            if hook.id == "truegreen" and not hook.entry:
                stages.update(hook.stages or _COMMIT_STAGES)
            elif hook.id == "truegreen" or runs_truegreen(hook.entry, "pre-commit"):
                stages.update(hook.stages or config.default_stages)
    # Before version 3.2 they had no `pre-`.
    return {name for name in _COMMIT_STAGES if {name, name.removeprefix("pre-")} & stages}


def _text(path: Path) -> str:
    return content_of(path).decode(errors="replace")


def _simple_git_hooks_files(root: Path) -> list[Path]:
    return [*root.glob("simple-git-hooks.*js*"), *root.glob(".simple-git-hooks.*js*")]


def _lefthook_line(name: str) -> str:
    command = f"truegreen hook run {name}"
    # lefthook skips a job that has no changed file, as in a push of another branch. So it gets one.
    settings = "files: git rev-parse --path-format=relative --git-path HEAD"
    if name == "pre-push":
        command += ' "{1}"'
        settings += ", use_stdin: true"
    job = f"run: '{command} # {{files}}', {settings}"
    return f"  {name}: {{ jobs: [{{ {job} }}] }}"
