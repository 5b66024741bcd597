"""Turns the file system's events into news of saves and installs."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from threading import Event

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from truegreen.features.watch.folders import Folders, folders_of, ignored_among
from truegreen.git.capture import index_path
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal

# Events that follow each other this closely are one save, as when an editor writes and renames.
_GAP_MILLISECONDS = 25
# The library says nothing when it starts to watch. By its first silence of this length it has.
_SILENCE_MILLISECONDS = 1000
_LIMIT_HINT = "Raise fs.inotify.max_user_watches, or set WATCHFILES_FORCE_POLLING=1."

Batch = Collection[tuple[watchfiles.Change, str]]


class News(Enum):
    """What may have happened. A worker finds out whether it has."""

    SAVE = auto()
    # Something has changed that the gates are lent, and that is in no tree.
    INSTALL = auto()


class Saves:
    """Watches one checkout."""

    def __init__(self, repository: Repository, tell: Callable[[News], None]) -> None:
        self._repository = repository
        self._tell = tell
        self._index = index_path(repository)
        # The ignored paths that the gates were last lent.
        self.lent: Collection[str] = ()

    def watch(self, stop: Event) -> None:
        """Tell of all that happens until `stop` is set. Raises `Refusal` if it cannot."""
        folders = folders_of(self._repository)
        while not stop.is_set():
            # A folder may go before it is watched, and an event may name a file in no encoding.
            with suppress(FileNotFoundError, WatchfilesRustInternalError):
                self._until_folders_change(folders, stop)
            if not self._repository.root.is_dir():
                raise Refusal(Diagnostic("cannot-watch", "the checkout is gone"))
            earlier = folders
            folders = folders_of(self._repository)
            self._tell(News.SAVE)
            if folders.installed != earlier.installed:
                self._tell(News.INSTALL)

    def _until_folders_change(self, folders: Folders, stop: Event) -> None:
        for count, batch in enumerate(self._batches(folders, stop)):
            for news in self._news_in(batch, folders):
                self._tell(news)
            if count == 0:
                # Something may have happened before the watching began.
                self._tell(News.SAVE)
            if self._replaces_a_folder(batch, folders):
                return
            is_in_doubt = count == 0 or self._may_add_a_folder(batch, folders)
            if is_in_doubt and folders_of(self._repository) != folders:
                return

    def _batches(self, folders: Folders, stop: Event) -> Iterator[Batch]:
        try:
            yield from watchfiles.watch(
                *folders.own,
                *folders.installed,
                self._index.parent,
                watch_filter=None,
                step=_GAP_MILLISECONDS,
                stop_event=stop,
                rust_timeout=_SILENCE_MILLISECONDS,
                yield_on_timeout=True,
                recursive=False,
                ignore_permission_denied=True,
            )
        except FileNotFoundError:
            raise
        except OSError as error:
            message = f"the checkout cannot be watched: {error}"
            raise Refusal(Diagnostic("cannot-watch", message, _LIMIT_HINT)) from error

    def _news_in(self, batch: Batch, folders: Folders) -> Iterator[News]:
        paths = {Path(name) for _, name in batch}
        lent = {self._repository.root / path for path in self.lent}
        if any(path in lent or path.parent in folders.installed for path in paths):
            yield News.INSTALL
        own = {path for path in paths if path.parent in folders.own and path.name != ".git"}
        # A conflict is resolved, and an ignored file is added, in the index alone.
        if self._index in paths or own - ignored_among(self._repository, own):
            yield News.SAVE

    def _replaces_a_folder(self, batch: Batch, folders: Folders) -> bool:
        """A watch ends with its folder, even if another of that name takes its place."""
        deleted = {Path(name) for change, name in batch if change is watchfiles.Change.deleted}
        return not (deleted.isdisjoint(folders.own) and deleted.isdisjoint(folders.installed))

    def _may_add_a_folder(self, batch: Batch, folders: Folders) -> bool:
        for change, name in batch:
            path = Path(name)
            is_new = change is watchfiles.Change.added and path.parent in folders.own
            if path.name == ".gitignore" or (is_new and path.is_dir()):
                return True
        return False
