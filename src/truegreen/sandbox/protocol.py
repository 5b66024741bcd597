"""What an engine is given, and what it offers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from truegreen.config.schema import Network
from truegreen.sandbox.supplies import Supplies
from truegreen.snapshot.repository import Repository
from truegreen.snapshot.slot import Slot

WARDEN = Path(__file__).with_name("warden.py")


class Setting(Struct, frozen=True):
    """One gate's surroundings. Its slot already holds the tree."""

    repository: Repository
    slot: Slot
    supplies: Supplies
    network: Network
    # Where children start, as a path in the tree.
    folder: str
    # Paths in the tree that are kept between runs.
    caches: tuple[str, ...]
    temp: Path
    home: Path
    # Other folders of ours that children may write to, at the same path.
    writable: tuple[Path, ...]


class Launch(Struct, frozen=True):
    argv: list[str]
    cwd: Path


class Sandbox(Protocol):
    @property
    def root(self) -> Path:
        """The tree's root as children see it."""

    @property
    def env(self) -> Mapping[str, str]:
        """All that children get."""

    def show(self, folder: Path) -> Path:
        """Let children read a folder of the host, and return where they find it."""

    def launch(self, status_fd: int, argv: Sequence[str]) -> Launch:
        """How to start `argv` under the warden."""

    def close(self) -> None:
        """Take out of the slot whatever was lent."""


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    def open(self, setting: Setting) -> Sandbox: ...
