"""A slot: a reused folder outside the checkout, in which one gate at a time sees a tree."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from truegreen.git.checkout import Checkout
from truegreen.git.hooks import hook_names, hooks_off_in_file
from truegreen.git.repository import Repository
from truegreen.git.store import git_config
from truegreen.git.tree import Tree
from truegreen.state.codec import digest
from truegreen.state.files import make_folder, place_for, remove, renew
from truegreen.state.folders import folder_name
from truegreen.state.locks import try_lock
from truegreen.state.parallel import in_background

# No gate can have this name.
_SHARED = "(shared)"


class Slot:
    """The tree lies in `files`. The rest of `folder` is for what a gate keeps from run to run."""

    def __init__(
        self, repository: Repository, tree: Tree, home: Path, folder: Path, records: Path
    ) -> None:
        self._repository = repository
        # The cache folder in which it lies.
        self.home = home
        self.folder = folder
        # Holds the gate's caches. It is another folder only if gates share the slot.
        self.kept = folder
        self.tree_id = tree.id
        self.files = folder / "tree" / repository.root.name
        self.checkout = Checkout(repository, tree, self.files, records)
        self._refs = in_background(repository.refs)
        self._hook_names = in_background(partial(hook_names, repository))

    def give_git(self, objects: Sequence[Path]) -> None:
        """Make the tree a repository with the user's refs, and this tree as its index.

        It is for the gate alone. We never run git on it, so nothing that a gate puts there runs on
        the host.
        """
        user = self._repository
        head, refs = self._refs()
        # A gate's git reads the system's config, and the user's if `sandbox.env` leads to it.
        settings = git_config(user.object_format) + hooks_off_in_file(self._hook_names())
        alternates = "".join(f"{folder}\n" for folder in objects)
        git_dir = renew(self.files / ".git")
        (git_dir / "objects/info").mkdir(parents=True)
        (git_dir / "refs").mkdir()
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(alternates))
        (git_dir / "HEAD").write_bytes(os.fsencode(f"{head}\n"))
        (git_dir / "config").write_bytes(os.fsencode(settings))
        (git_dir / "packed-refs").write_bytes(refs)
        shutil.copy2(self.checkout.index, git_dir / "index")
        if user.shallow:
            shutil.copy(user.common_dir / "shallow", git_dir)

    def park(self, path: str, shelf: str) -> None:
        """Move an untracked path out of the tree into the folder `shelf`, for the next run."""
        source = self.files / path
        if os.path.lexists(source) and source.parent.resolve() == source.parent:
            _move(source, place_for(self.folder, f"{shelf}/{digest(path)}"))

    def is_parked(self, path: str, shelf: str) -> bool:
        """Whether `park` has kept anything of this path."""
        return os.path.lexists(self.folder / shelf / digest(path))

    def drop_parked(self, path: str, shelf: str) -> None:
        """Throw away what `park` kept of this path."""
        remove(self.folder / shelf / digest(path))

    def unpark(self, path: str, shelf: str) -> None:
        """Move back what `park` kept of this path, if anything."""
        source = self.folder / shelf / digest(path)
        if os.path.lexists(source):
            _move(source, place_for(self.files, path))


@contextmanager
def lease(
    repository: Repository, tree: Tree, name: str, home: Path, *, pooled: bool = False
) -> Iterator[Slot]:
    """Hold the first free slot of this name, below the cache folder `home`.

    The `pooled` slots of a worktree lie in one folder, which a container can be given. Git's
    records stay outside that.
    """
    root = repository.root
    suffix = "-pooled" if pooled else ""
    with first_free(home, root, name, suffix) as own:
        folder = own
        if pooled:
            folder = make_folder(home / "pools" / folder_name(root)) / own.name
        # A gate could have left a link in a folder's place, and a checkout would empty its target.
        place_for(folder.parent, f"{folder.name}/tree/{root.name}/.git")
        yield Slot(repository, tree, home, folder, own / "records")


@contextmanager
def shared_lease(repository: Repository, tree: Tree, name: str, home: Path) -> Iterator[Slot]:
    """Hold one of the slots that many gates take turns in, and a folder for this one's caches."""
    root = repository.root
    with lease(repository, tree, _SHARED, home) as slot, first_free(home, root, name) as own:
        slot.kept = make_folder(own)
        yield slot


@contextmanager
def first_free(home: Path, root: Path, name: str, suffix: str = "") -> Iterator[Path]:
    """Hold the first free folder of this name, among those of the worktree at `root`.

    Its lock lies beside it, names its worktree, and shows by its time when it was last used.
    """
    for number in count():
        own = home / "slots" / folder_name(root / name / f"{number}{suffix}")
        lock = own.with_suffix(".lock")
        with try_lock(lock) as held:
            if held:
                lock.write_bytes(os.fsencode(root))
                yield own
                return


def _move(source: Path, target: Path) -> None:
    remove(target)
    source.rename(target)
