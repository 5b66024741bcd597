"""The interface between engines and the code that runs gates.

An `Engine` opens a `Sandbox` for a gate, and the sandbox starts each command as a `Child`.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event
from typing import Protocol

from msgspec import Struct

from truegreen.config import schema
from truegreen.config.browser import Browser
from truegreen.config.caps import Caps
from truegreen.config.gates import Gate, Network
from truegreen.config.services import Service
from truegreen.git.repository import Repository
from truegreen.git.slot import Slot
from truegreen.git.tree import Tree
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed.toolset import Toolset
from truegreen.state.cache import Cache

# The files that standard output and error are appended to. None stands for our own stream.
Outputs = tuple[Path | None, Path | None]


class SandboxSpec(Struct, frozen=True):
    """All that an engine needs to open one gate's sandbox. The slot already holds the tree."""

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
    # Children share one network with the gate's services, and if the engine can, with no others.
    has_services: bool = False

    @property
    def private_folder(self) -> Path:
        """Where an engine may keep files of its own until the sandbox closes."""
        return self.home.parent


class Child(Protocol):
    """A command that runs under a supervisor, which reports how it really ended."""

    def wait(self, seconds: float) -> bool:
        """Wait at most that long, and return whether the command has ended."""

    def end(self) -> Exit:
        """End the command and all that it started, and return the supervisor's report."""


class Launcher(Protocol):
    """A place where commands can be started."""

    @property
    def env(self) -> Mapping[str, str]:
        """The variables that every child gets. It inherits no others."""

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        """Start a command, with `env` added to the launcher's variables."""


class BrowserSandbox(Struct, frozen=True):
    """Where the sidecar runs: in the gate's network, under caps of its own, and not as root.

    It sees the gate's temporary folder at the same path, since its profile and downloads go there.
    """

    launcher: Launcher
    # The program, as it is named there.
    chromium: str


class ServiceSandbox(Struct, frozen=True):
    """Where a service runs: in the gate's network."""

    launcher: Launcher
    # The folder in which it starts, and the empty one for its data, as it sees them.
    start_in: Path
    data: Path
    # What its image runs, if it has one.
    command: tuple[str, ...] = ()


class Sandbox(Launcher, Protocol):
    """One gate's view of its tree and its tools."""

    @property
    def root(self) -> Path:
        """The tree's root as children see it."""

    @property
    def resolves_hostname(self) -> bool:
        """Whether the spec's `hostname` leads to an address that is not loopback.

        If not, Chromium is told to take 127.0.0.1 for it.
        """

    def show(self, folder: Path) -> Path:
        """Let children read a folder of the host, and return where they find it."""

    def open_browser_sandbox(self) -> BrowserSandbox:
        """Make a place for the sidecar, which lasts until `close`.

        It is called at most once, and only if the spec has a `browser`.
        """

    def disturbed_packages(self) -> list[str]:
        """The lent packages in which another gate may have changed a file since this opened."""

    def open_service(self, service: Service, data: Path) -> AbstractContextManager[ServiceSandbox]:
        """Make a place for one start of a service. `data` is empty, and in a `writable` folder."""

    def close(self) -> None:
        """Take out of the slot whatever was lent."""


class ImageProvider(Protocol):
    """The source of gates' tools under an engine that takes them from a container image."""

    @property
    def name(self) -> str:
        """The image's name, as the engine knows it."""

    def prepare(self) -> None:
        """Pull or build the image, unless the engine has it."""

    def uses(self, path: str) -> bool:
        """Whether a change at this path of the tree changes an image or what is installed."""

    def service_identity(self, name: str, run: Path | None, cancel: Event) -> object:
        """What stands for a service's image in a key. The image is pulled if it is missing."""

    def for_gate(self, gate: Gate, run: Path | None, cancel: Event, *, provide: bool) -> Toolset:
        """The gate's tools. Logs go to the run directory `run`, if there is one.

        Without `provide` they serve only for the gate's key. With it, images are built and
        dependencies installed, so that a sandbox can be opened.
        """


class Engine(Protocol):
    """A way to run gates apart from the host. Ask what it can do, and never compare its name."""

    @property
    def name(self) -> str:
        """For display and for keys."""

    @property
    def caps(self) -> Caps:
        """The caps that it holds gates to."""

    @property
    def image(self) -> ImageProvider | None:
        """Where gates' tools come from, if not from this machine."""

    @property
    def is_isolated(self) -> bool:
        """Whether gates have a file system, processes and a network apart from the host's."""

    @property
    def limits_files(self) -> bool:
        """Whether gates are refused the user's files. One that only does that is not isolated."""

    def shares_host_network(self, network: Network) -> bool:
        """Whether a gate that asks for `network` is on the host's own."""

    def open(self, spec: SandboxSpec) -> Sandbox:
        """Lend the gate its tools, and return the place where its commands run."""


class HostEngine(Engine, Protocol):
    """An engine that runs this machine's own tools. Its module has a `find_engine()`."""

    @property
    def has_overlays(self) -> bool:
        """Whether it lends dependencies without copying them."""

    @property
    def exposure(self) -> str:
        """What of this machine it does not protect, as a sentence for the user, with no stop."""

    def cap_problem(self, name: str, caps: Caps) -> str | None:
        """Why it cannot hold a gate to the cap of this name, if it cannot."""

    def network_problem(self, network: Network) -> Diagnostic | None:
        """Why it cannot give a gate this network, if that is known before a sandbox opens."""

    def with_caps(self, caps: Caps) -> Engine:
        """The same engine, holding gates to caps with which it has no problem."""


class ImageContext(Struct, frozen=True):
    """What an engine needs to get a tree's image and to install the tree's dependencies in it."""

    config: schema.Sandbox
    repository: Repository
    tree: Tree
    cache: Cache
    # Keys go by content alone, so that other machines can have the same ones.
    portable: bool
