"""Tools that manage git's hooks, and would overwrite or bypass ours."""

import re
from collections.abc import Iterable
from pathlib import Path

from truegreen.project.manifests import PACKAGE_JSON

_LEFTHOOK_CONFIGS = (
    "lefthook.yml",
    "lefthook.yaml",
    "lefthook.toml",
    "lefthook.json",
    ".lefthook.yml",
    ".lefthook.yaml",
    ".lefthook.toml",
    ".lefthook.json",
)
# In a manifest, its config is a table or the path of a file.
_SIMPLE_GIT_HOOKS_KEY = rb'"simple-git-hooks"\s*:\s*(\{|"[^"]*\.(json|[cm]?js)")'


def manager_configs(root: Path) -> list[Path]:
    """The files in which a manager may have been told to run truegreen. Some may not exist."""
    names = (*_LEFTHOOK_CONFIGS, PACKAGE_JSON, ".pre-commit-config.yaml")
    return [root / name for name in names] + _simple_git_hooks_files(root)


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


def _simple_git_hooks_files(root: Path) -> list[Path]:
    return [*root.glob("simple-git-hooks.*js*"), *root.glob(".simple-git-hooks.*js*")]


def _lefthook_line(name: str) -> str:
    command = f"truegreen hook run {name}"
    # lefthook skips a job that has no changed file, as in a push of another branch. So it gets one.
    # It drops a file that is named by an absolute path, which git gives in a linked worktree.
    settings = "files: git rev-parse --path-format=relative --git-path HEAD"
    if name == "pre-push":
        command += ' "{1}"'
        settings += ", use_stdin: true"
    job = f"run: '{command} # {{files}}', {settings}"
    return f"  {name}: {{ jobs: [{{ {job} }}] }}"
