"""A git directory of our own, which borrows the user's objects and takes every write."""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import RLock

from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.model.verdict import Refusal
from truegreen.model.words import some
from truegreen.state import log
from truegreen.state.files import make_folder, remove, write_atomically
from truegreen.state.folders import cache_home, folder_name, is_own

# The user's own settings must not shape a slot: autocrlf, attributes, sparse checkout, and
# submodule.recurse.
_NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_CONFIG_COUNT": "0",
}
_NO_USER_FILES = {"core.attributesFile": os.devnull, "core.hooksPath": os.devnull}
_OBJECT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"


def git_config(object_format: str) -> str:
    """The least that a git directory's `config` must say."""
    if object_format == "sha1":
        return "[core]\n\trepositoryformatversion = 0\n"
    return (
        f"[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = {object_format}\n"
    )


class Store:
    """Holds the trees that truegreen writes for one repository, so that the user's gets none."""

    def __init__(self, common_dir: Path, object_format: str) -> None:
        self.folder = cache_home() / "stores" / folder_name(common_dir / object_format)
        self.objects = self.folder / "objects"
        self.borrowed = common_dir / "objects"
        self.objects_env = {
            "GIT_OBJECT_DIRECTORY": str(self.objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(str(self.borrowed)),
        }
        # git-lfs writes both objects and hooks, and finds the user's objects through the alternate.
        self.no_side_effects = {
            "core.fsmonitor": "false",
            "core.hooksPath": str(self.folder / "unused-hooks"),
            "lfs.storage": str(self.folder / "lfs"),
        }
        self._object_format = object_format
        self._writers: list[Callable[[], str]] = []
        self._small_blobs: dict[str, bytes] = {}
        self._repair_lock = RLock()
        self._is_repairing = False
        self._was_repaired = False
        make_folder(self.objects)
        make_folder(self.folder / "refs")
        _keep_file(self.folder / "config", git_config(object_format))
        _keep_file(self.folder / "HEAD", "ref: refs/heads/main\n")

    def git(
        self,
        cwd: Path | None = None,
        env: dict[str, str] | None = None,
        config: dict[str, str] | None = None,
    ) -> Git:
        """A git that works on this store, and heeds none of the user's settings."""
        own_env = {"GIT_DIR": str(self.folder), **self.objects_env, **_NO_SETTINGS}
        own_env.update(env or {})
        return Git(cwd or self.folder, own_env, _NO_USER_FILES | (config or {}), self.repair)

    def tree(self, tree_id: str) -> Tree:
        """A tree of this store, or of the user's repository."""
        return Tree(self.git(), tree_id, self._small_blobs)

    def write_tree(self, write: Callable[[], str]) -> Tree:
        """The tree whose objects `write` puts here and whose id it returns.

        `write` is called again after a repair, to replace what that has removed.
        """
        tree_id = write()
        self._writers.append(write)
        return self.tree(tree_id)

    def new_index_path(self) -> Path:
        """A name for a temporary index, which the caller removes."""
        return self.folder / f"index-{os.urandom(6).hex()}"

    def repair(self, unreadable: str | None = None) -> bool:
        """Replace damaged objects, and return whether a git that has failed should try again.

        A power cut can leave an object's file empty, and git never writes an object again while a
        file has its name. To look at every object takes time, so it is done only after a failure.
        """
        with self._repair_lock:
            if self._is_repairing:
                return False
            if unreadable is None or self._may_hold(unreadable):
                self._is_repairing = True
                try:
                    self._replace_damaged_objects()
                finally:
                    self._is_repairing = False
            # The repair may have been another thread's.
            return self._was_repaired

    def chained_objects(self) -> list[Path]:
        """The object folders that the user's repository borrows in its turn."""
        found = [self.borrowed]
        for folder in found:
            for alternate in _alternates_of(folder):
                if alternate not in found:
                    found.append(alternate)
        return found[1:]

    def _may_hold(self, object_id: str) -> bool:
        loose = self.objects / object_id[:2] / object_id[2:]
        return os.path.lexists(loose) or any(self.objects.glob("pack/pack-*"))

    def _replace_damaged_objects(self) -> None:
        removed = []
        with suppress(OSError):
            for path in list(_damaged_objects(self.objects, self._object_format)):
                if is_own(path):
                    remove(path)
                    removed.append(path)
        if not removed:
            return
        log.warn(f"removed damaged state: {some(removed, 1)}")
        self._was_repaired = True
        for write in list(self._writers):
            with suppress(Refusal):  # Whoever needs that tree will find what it lacks.
                write()


def quoted(text: str) -> str:
    """Text between quotes, as git reads it in a config file or in a list of paths."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _keep_file(file: Path, text: str) -> None:
    if not file.is_file() or file.read_bytes() != text.encode():
        write_atomically(file, text)


def _alternates_of(objects: Path) -> Iterator[Path]:
    file = objects / "info" / "alternates"
    if not file.exists():
        return
    for line in os.fsdecode(file.read_bytes()).splitlines():
        if line and not line.startswith("#"):
            yield (objects / line).resolve()


def _damaged_objects(objects: Path, object_format: str) -> Iterator[Path]:
    for folder in objects.iterdir():
        if not folder.is_dir():
            yield folder
        elif folder.name == "pack":
            yield from _damaged_packs(folder, object_format)
        else:
            yield from _damaged_loose_objects(folder, object_format)


def _damaged_loose_objects(folder: Path, object_format: str) -> Iterator[Path]:
    for file in folder.iterdir():
        object_id = folder.name + file.name
        if re.fullmatch(_OBJECT_ID, object_id) and _id_of(file, object_format) != object_id:
            yield file


def _id_of(loose_object: Path, object_format: str) -> str | None:
    try:
        content = zlib.decompress(loose_object.read_bytes())
    except (IsADirectoryError, zlib.error):
        return None
    return hashlib.new(object_format, content).hexdigest()


def _damaged_packs(folder: Path, object_format: str) -> Iterator[Path]:
    for file in folder.glob("pack-*"):
        if file.suffix in (".pack", ".idx") and not _ends_in_own_hash(file, object_format):
            yield from folder.glob(f"{file.stem}.*")


def _ends_in_own_hash(file: Path, object_format: str) -> bool:
    """A pack and its index each end in the hash of what comes before."""
    if not file.is_file():
        return False
    content = file.read_bytes()
    expected = hashlib.new(object_format)
    expected.update(content[: -expected.digest_size])
    return content.endswith(expected.digest())
