"""A slot: a reused folder outside the checkout, in which one gate at a time sees a tree."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from truegreen.git.checkout import Checkout
from truegreen.git.hooks import hook_names, hooks_off_in_file
from truegreen.git.repository import Repository
from truegreen.git.store import git_config
from truegreen.git.tree import Tree
from truegreen.state.codec import digest
from truegreen.state.files import place_for, remove, renew
from truegreen.state.folders import cache_home, folder_name
from truegreen.state.locks import try_lock
from truegreen.state.parallel import in_background


class Slot:
    def __init__(self, repository: Repository, tree: Tree, folder: Path, records: Path) -> None:
        self._repository = repository
        self.folder, self.tree_id = folder, tree.id
        self.files = folder / "tree" / repository.root.name
        self.checkout = Checkout(repository, tree, self.files, records)
        self._refs = in_background(repository.refs)
        self._hook_names = in_background(lambda: hook_names(repository))

    def give_git(self, objects: Sequence[Path]) -> None:
        """Make the tree a repository with the user's refs and this tree as its index.

        It is for the gate alone. We never run git on it, so nothing that a gate puts there runs on the host.
        """
        user = self._repository
        head, refs = self._refs()
        # A gate's git reads the system's config, and the user's if `sandbox.env` leads to it.
        settings = git_config(user.object_format) + hooks_off_in_file(self._hook_names())
        folder = renew(self.files / ".git")
        (folder / "objects" / "info").mkdir(parents=True)
        (folder / "refs").mkdir()
        (folder / "objects" / "info" / "alternates").write_bytes(
            b"".join(os.fsencode(f"{o}\n") for o in objects)
        )
        (folder / "HEAD").write_bytes(os.fsencode(f"{head}\n"))
        (folder / "config").write_bytes(os.fsencode(settings))
        (folder / "packed-refs").write_bytes(refs)
        shutil.copy2(self.checkout.index, folder / "index")
        if (user.common_dir / "shallow").exists():
            shutil.copy(user.common_dir / "shallow", folder)

    def park(self, path: str, shelf: str) -> None:
        """Move an untracked path out of the tree, to keep it for the next run."""
        source = self.files / path
        if os.path.lexists(source) and source.parent.resolve() == source.parent:
            target = place_for(self.folder, f"{shelf}/{digest(path)}")
            remove(target)
            source.rename(target)

    def unpark(self, path: str, shelf: str) -> None:
        source = self.folder / shelf / digest(path)
        if os.path.lexists(source):
            target = place_for(self.files, path)
            remove(target)
            source.rename(target)


@contextmanager
def lease(repository: Repository, tree: Tree, name: str, *, pooled: bool = False) -> Iterator[Slot]:
    """Hold the first free slot of this name. Its lock lies beside it, and says when it was last used.

    The `pooled` slots of a worktree lie in one folder, which a container can be given. Git's records stay outside it.
    """
    root = repository.root
    for number in count():
        own = cache_home() / "slots" / folder_name(root / name / f"{number}{'-pooled' * pooled}")
        folder = cache_home() / "pools" / folder_name(root) / own.name if pooled else own
        lock = own.with_suffix(".lock")
        with try_lock(lock) as held:
            if held:
                lock.write_bytes(os.fsencode(root))
                if pooled:  # A gate could have left a link in a folder's place, and a checkout would empty its target.
                    folder.parent.mkdir(parents=True, exist_ok=True)
                    place_for(folder.parent, f"{folder.name}/tree/{root.name}/.git")
                yield Slot(repository, tree, folder, own / "records")
                return
