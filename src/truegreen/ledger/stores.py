"""Where the shared ledger's objects lie."""

import os
from pathlib import Path
from typing import Protocol


class Unavailable(Exception):
    """The store gave no answer. The message is fit to be printed: it holds no credential."""


class Store(Protocol):
    """Objects are only ever created. Each method may raise `Unavailable`, and may never return."""

    def has(self, name: str) -> bool:
        """Whether there is such an object."""

    def get(self, name: str, most_bytes: int) -> bytes | None:
        """An object's content, or None if there is none. One that is too large reads as empty."""

    def create(self, name: str, content: bytes) -> bool:
        """Add an object, or return False if its name is taken. No reader ever sees a part."""


class FolderStore:
    """A `Store` in a folder. One that does not exist is empty, as a CI cache is at first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, name: str) -> bool:
        return os.path.lexists(self._folder / name)

    def get(self, name: str, most_bytes: int) -> bytes | None:
        path = self._folder / name
        try:
            if path.stat().st_size > most_bytes or not path.is_file():
                return b""
            return path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unavailable(str(error)) from error

    def create(self, name: str, content: bytes) -> bool:
        path = self._folder / name
        draft = path.with_name(f".draft-{os.urandom(8).hex()}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(content)
                os.link(draft, path)  # Unlike a rename, it replaces nothing.
            except FileExistsError:
                return False
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise Unavailable(str(error)) from error
        return True
