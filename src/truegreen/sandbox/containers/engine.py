"""Runs gates with Podman or Docker.

Each gate sees its slot at the slot's own path, by default in one container for them all.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path

from truegreen.config import schema
from truegreen.config.browser import Browser
from truegreen.config.caps import Caps, parse_size
from truegreen.config.gates import Network
from truegreen.config.services import Service
from truegreen.model.verdict import Refusal
from truegreen.sandbox.chromium import NAMES, no_chromium
from truegreen.sandbox.containers.child import ContainerLauncher
from truegreen.sandbox.containers.client import Client, find_client
from truegreen.sandbox.containers.container import Container, ContainerSpec, mount
from truegreen.sandbox.containers.pool import POOL, Tenant
from truegreen.sandbox.containers.pruning import prune
from truegreen.sandbox.containers.recipe import recipe_of
from truegreen.sandbox.containers.service import service_container
from truegreen.sandbox.containers.toolsets import ImageToolset, ImageToolsets
from truegreen.sandbox.copies import copy_folders, take_back_copies
from truegreen.sandbox.layered_venv import make_layered_venv
from truegreen.sandbox.protocol import (
    BrowserSandbox,
    Child,
    ImageContext,
    Outputs,
    Sandbox,
    SandboxSpec,
    ServiceSandbox,
)
from truegreen.sandbox.variables import gate_variables
from truegreen.state.files import copy_into, place_for, remove

# What `sandbox.engines` calls.
__all__ = ["ContainerEngine", "preferred_name", "prune"]

# The slots are mounted here too, since a socket's path in TMPDIR may have only 108 bytes.
_SHORT_PATH = Path("/run/truegreen")
_DEFAULT_SHM = "1GiB"
_FIND_FIRST_PROGRAM = 'for name; do command -v "$name" && exit; done'


def preferred_name() -> str:
    """The engine that `auto` means on this machine. Raises `Refusal` if neither is there."""
    return find_client("auto").name


class ContainerEngine:
    """The `Engine` whose name is `podman` or `docker`, or whichever of them `auto` finds."""

    is_isolated = True
    limits_files = True

    def __init__(self, name: str, context: ImageContext) -> None:
        recipe = recipe_of(context.config, context.tree)
        self._client = find_client(name)
        self._config = context.config
        self.name = self._client.name
        self.caps = recipe.caps
        self.image = ImageToolsets(self._client, recipe, context)

    def shares_host_network(self, network: Network) -> bool:
        """Only a gate that asks for the host's network gets it."""
        return network == "host"

    def open(self, spec: SandboxSpec) -> Sandbox:
        """The spec's toolset must come from `image`, with `provide`."""
        return _Sandbox(self._client, self.caps, self._config, spec)


class _Sandbox:
    """A gate's stay in a container, which other gates may be using too."""

    def __init__(
        self, client: Client, caps: Caps, config: schema.Sandbox, spec: SandboxSpec
    ) -> None:
        assert isinstance(spec.toolset, ImageToolset)
        image = spec.toolset.image
        assert image
        self._client = client
        self._spec = spec
        self._toolset = spec.toolset
        self._shm_option = f"--shm-size={parse_size(config.browser.shm or _DEFAULT_SHM)}"
        self._leases = ExitStack()
        self.root = spec.slot.files
        self.resolves_hostname = bool(spec.hostname) and spec.network != "host"

        # Gates share a container only if they ask for the same mounts.
        slots = spec.slot.folder.parent
        if config.container_per_gate:
            slots = spec.slot.folder
        self._slot_mounts = [mount(slots, writable=True), mount(slots, _SHORT_PATH, writable=True)]
        store = spec.repository.store
        self._read_only = [store.objects, store.borrowed, *store.chained_objects()]
        if self._toolset.install:
            self._read_only.append(self._toolset.install)

        # The container starts in the background, while the dependencies are lent.
        self._container = self._lease(ContainerSpec(image.id, self._options(), caps), "gates")
        temp = _SHORT_PATH / spec.temp.relative_to(slots)
        self.env = image.env | gate_variables(spec, self.root, temp)
        self._lend_files()
        self._lend_python()
        self._container.wait_until_ready(self._toolset.steps.cancel)

    def show(self, folder: Path) -> Path:
        """Nothing can be mounted into a running container, so what is not there is copied."""
        if folder in self._read_only:
            return folder
        copy = self._spec.private_folder / "shown" / folder.name
        copy.parent.mkdir(exist_ok=True)
        if folder.is_dir():
            bytecode = shutil.ignore_patterns("__pycache__")
            shutil.copytree(folder, copy, ignore=bytecode, dirs_exist_ok=True)
        else:
            shutil.copy(folder, copy)
        return copy

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        folder = self.root / self._spec.folder
        launcher = ContainerLauncher(self._container, self.env, folder, self._spec.private_folder)
        return launcher.start(argv, env, outputs)

    def open_browser_sandbox(self) -> BrowserSandbox:
        browser = self._spec.browser
        image = self._toolset.browser_image
        assert browser and image
        container = self._lease(self._browser_spec(browser, image.id), "browser")
        container.wait_until_ready(self._toolset.steps.cancel)
        if os.getuid() == 0:
            self._spec.temp.chmod(0o1777)  # Root's sidecar runs as another user.

        env = image.env | {"HOME": self.env["TMPDIR"]}
        for name in ("TMPDIR", "TZ", "LANG"):
            env[name] = self.env[name]
        launcher = ContainerLauncher(container, env, Path("/"), self._spec.private_folder)
        return BrowserSandbox(launcher, _find_chromium(launcher, browser))

    def disturbed_packages(self) -> list[str]:
        return []

    def open_service(self, service: Service, data: Path) -> AbstractContextManager[ServiceSandbox]:
        if service.image is None:
            return nullcontext(ServiceSandbox(self, self.root, data))
        toolset = self._toolset
        image = toolset.service_image(service.image, toolset.steps)
        return service_container(self._client, image, service, self._container, data, toolset.steps)

    def close(self) -> None:
        self._leases.close()
        take_back_copies(self._spec, self._toolset.dependencies.folders)
        inventory = self._toolset.inventory
        for path in (*inventory.environments, *inventory.links):
            remove(place_for(self.root, path))

    def _lease(self, container: ContainerSpec, role: str) -> Container:
        browses = bool(self._spec.browser or self._spec.launches_browser)
        tenant = Tenant(self._spec.slot.tree_id, browses, self._spec.has_services)
        lease = POOL.lease(self._client, container, self._toolset.steps, role, tenant)
        return self._leases.enter_context(lease)

    def _options(self) -> tuple[str, ...]:
        options = [
            *self._client.identity_options(),
            *self._network_options(),
            *self._slot_mounts,
            *map(mount, self._read_only),
            self._shm_option,
        ]
        if self._spec.launches_browser:
            options += self._client.chromium_options()
        return tuple(options)

    def _network_options(self) -> list[str]:
        hostname = self._spec.hostname
        options = self._client.network_options(self._spec.network, needs_address=bool(hostname))
        if self.resolves_hostname:
            # An engine gives a container's own name the address of its interface.
            options.append(f"--hostname={hostname}")
        elif hostname:
            options.append(f"--add-host={hostname}:127.0.0.1")
        return options

    def _browser_spec(self, browser: Browser, image_id: str) -> ContainerSpec:
        options = self._client.sidecar_options(self._container.name)
        options += [*self._slot_mounts, self._shm_option]
        if browser.own_sandbox:
            options += self._client.chromium_options()
        return ContainerSpec(
            image_id, tuple(options), browser.caps, table="sandbox.browser", joins=self._container
        )

    def _lend_files(self) -> None:
        inventory = self._toolset.inventory
        copy_folders(self._spec, self._toolset.source, inventory.modules, self.root)
        for path in self._toolset.dependencies.files:
            if path in inventory.links:
                place_for(self.root, path).symlink_to(inventory.links[path])
            else:
                copy_into(self._spec.repository.root, path, self.root)

    def _lend_python(self) -> None:
        toolset = self._toolset
        inventory = toolset.inventory
        venvs = {}
        for path, python in inventory.environments.items():
            venvs[place_for(self.root, path)] = python
        if inventory.user_python and toolset.python == inventory.user_python:
            outer = self._spec.private_folder / "venv"
            venvs[outer] = inventory.user_python
            self.env["PATH"] = f"{outer}/bin:{self.env['PATH']}"
            self.env["VIRTUAL_ENV"] = str(outer)
        for folder, python in venvs.items():
            system = python.prefix in inventory.open_to_system
            make_layered_venv(python, folder, toolset.source, self.root, system=system)


def _find_chromium(launcher: ContainerLauncher, browser: Browser) -> str:
    names: Sequence[str] = NAMES
    if browser.executable:
        names = [browser.executable]
    program = launcher.output_of(["/bin/sh", "-c", _FIND_FIRST_PROGRAM, "find", *names])
    if not program:
        raise Refusal(no_chromium(browser))
    return program
