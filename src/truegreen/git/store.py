"""A git directory of our own, which borrows the user's objects and takes every write."""

import os
from pathlib import Path

from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.state.files import write_atomically
from truegreen.state.folders import cache_home, folder_name

# The user's own settings (autocrlf, attributes, sparse checkout, submodule.recurse) must not shape a slot.
_NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
}
_NO_SETTINGS |= {"GIT_CONFIG_PARAMETERS": "", "GIT_CONFIG_COUNT": "0"}


def git_config(object_format: str) -> str:
    """The least that a git directory's `config` must say."""
    if object_format == "sha1":
        return "[core]\n\trepositoryformatversion = 0\n"
    return (
        f"[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = {object_format}\n"
    )


class Store:
    def __init__(self, common_dir: Path, object_format: str) -> None:
        self.folder = cache_home() / "stores" / folder_name(common_dir / object_format)
        self.objects = self.folder / "objects"
        self.borrowed = common_dir / "objects"
        quoted = str(self.borrowed).replace("\\", "\\\\").replace('"', '\\"')
        self.objects_env = {
            "GIT_OBJECT_DIRECTORY": str(self.objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{quoted}"',
        }
        # git-lfs writes both objects and hooks, and finds the user's objects through the alternate.
        self.no_side_effects = {
            "core.fsmonitor": "false",
            "core.hooksPath": str(self.folder / "unused-hooks"),
            "lfs.storage": str(self.folder / "lfs"),
        }
        for name in ("objects", "refs"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        for name, text in (
            ("config", git_config(object_format)),
            ("HEAD", "ref: refs/heads/main\n"),
        ):
            file = self.folder / name
            if not file.exists() or file.read_bytes() != text.encode():
                write_atomically(file, text)

    def git(self, cwd: Path, env: dict[str, str], config: dict[str, str]) -> Git:
        env = {"GIT_DIR": str(self.folder), **self.objects_env, **_NO_SETTINGS, **env}
        return Git(
            cwd, env, {"core.attributesFile": os.devnull, "core.hooksPath": os.devnull, **config}
        )

    def tree(self, tree_id: str) -> Tree:
        return Tree(self.git(self.folder, {}, {}), tree_id)

    def chained_objects(self) -> list[Path]:
        """The object folders that the user's repository borrows in its turn."""
        found = [self.borrowed]
        for folder in found:
            alternates = folder / "info" / "alternates"
            lines = os.fsdecode(alternates.read_bytes()).splitlines() if alternates.exists() else []
            more = (
                (folder / line).resolve() for line in lines if line and not line.startswith("#")
            )
            found.extend(path for path in more if path not in found)
        return found[1:]
