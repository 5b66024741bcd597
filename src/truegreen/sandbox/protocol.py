"""What an engine is given, and what it offers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from truegreen.config.browser import Browser
from truegreen.config.caps import Caps
from truegreen.config.gates import Network
from truegreen.git.repository import Repository
from truegreen.git.slot import Slot
from truegreen.project.installed.toolset import Toolset

if TYPE_CHECKING:
    from truegreen.sandbox.containers.toolsets import ImageToolsets

SUPERVISOR = Path(__file__).with_name("supervisor.py")
# The files that standard output and error are appended to. A stream without one is our own.
Outputs = tuple[Path | None, Path | None]


class SandboxSpec(Struct, frozen=True):
    """One gate's surroundings. Its slot already holds the tree."""

    repository: Repository
    slot: Slot
    toolset: Toolset
    network: Network
    # Where children start, as a path in the tree.
    folder: str
    # Paths in the tree that are kept between runs.
    caches: tuple[str, ...]
    temp: Path
    home: Path
    # Other folders of ours that children may write to, at the same path.
    writable: tuple[Path, ...]
    # The paths in lent folders at which children must find nothing.
    withheld: tuple[str, ...] = ()
    # A name that children, and the sidecar, are to find at an address of the sandbox.
    hostname: str | None = None
    # The sidecar's settings, if the gate has one. All children then share one network with it.
    browser: Browser | None = None
    # Children launch a Chromium of their own, which will not sandbox itself as root.
    launches_browser: bool = False


class Child(Protocol):
    """A command under a supervisor."""

    def wait(self, seconds: float) -> bool:
        """Whether it ended in that time."""

    def end(self) -> str:
        """End it and all that it started. The supervisor reports `status CODE`, `memory CODE` or `error CAUSE`."""


class Launcher(Protocol):
    @property
    def env(self) -> Mapping[str, str]:
        """All that children get."""

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        """`env` adds to the launcher's."""


class Beside(Launcher, Protocol):
    """Where the sidecar runs: in the gate's network, under caps of its own, and not as root.

    It sees the gate's temporary folder at the same path, since its profile and its downloads go there.
    """

    @property
    def chromium(self) -> str:
        """The program, as it is named there."""


class Sandbox(Launcher, Protocol):
    @property
    def root(self) -> Path:
        """The tree's root as children see it."""

    @property
    def resolves_hostname(self) -> bool:
        """Whether `hostname` leads to an address that is not loopback. If not, Chromium is told to take 127.0.0.1."""

    def show(self, folder: Path) -> Path:
        """Let children read a folder of the host, and return where they find it."""

    def beside(self) -> Beside:
        """A place for the sidecar, which lasts until `close`. It is asked for at most once, and only with `browser`."""

    def close(self) -> None:
        """Take out of the slot whatever was lent."""


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def caps(self) -> Caps:
        """Those that it holds gates to."""

    @property
    def image(self) -> "ImageToolsets | None":
        """Where toolset come from, if not from this machine."""

    @property
    def is_isolated(self) -> bool:
        """Whether gates are shut off from the host."""

    def shares_host_network(self, network: Network) -> bool:
        """Whether a gate that asks for `network` is on the host's own."""

    def open(self, setting: SandboxSpec) -> Sandbox: ...
