"""Runs `sandbox.setup` in the image, and keeps what it installed."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from truegreen.config.caps import Caps
from truegreen.config.gates import Network
from truegreen.git.checkout import Checkout
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.sandbox.containers.child import ContainerLauncher
from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.container import Container, ContainerSpec, mount
from truegreen.sandbox.containers.image import LocalImage
from truegreen.sandbox.containers.inventory import Inventory, take_inventory
from truegreen.sandbox.containers.steps import Step, Steps
from truegreen.state.codec import dumps, loads
from truegreen.state.files import copy_into, make_folder, remove, renew, write_atomically
from truegreen.state.folders import cache_home, folder_name
from truegreen.state.locks import wait_for_lock

# The variables that say where package managers keep their downloads.
_DOWNLOAD_FOLDERS = (
    "npm_config_cache",
    "YARN_CACHE_FOLDER",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "POETRY_CACHE_DIR",
    "npm_config_store_dir",
)
_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_HINT = (
    "It runs as you, and can write only to the tree and to HOME. "
    "Put system packages into the image."
)


class SetupJob(Struct, frozen=True):
    """The command that installs a tree's dependencies, and what it runs with."""

    client: Client
    image: LocalImage
    caps: Caps
    argv: Sequence[str]
    network: Network
    variables: Mapping[str, str]
    # Paths of the checkout, such as an ignored `.npmrc`.
    lent: tuple[str, ...]


class Install:
    """The dependencies that are kept in the cache under `key`, which may not be there yet.

    `root` stands where the checkout does for other engines. It holds what is lent, and no code of
    the tree.
    """

    def __init__(self, repository: Repository, tree: Tree, key: str) -> None:
        self._repository = repository
        self._tree = tree
        self.folder = cache_home() / "installs" / folder_name(repository.root / key)
        self.root = self.folder / "tree" / repository.root.name
        self.home = self.folder / "home"
        self._temp = self.folder / "tmp"
        self._record = self.folder.with_suffix(".json")
        self.inventory = self._read_inventory()

    def provide(self, job: SetupJob, steps: Steps) -> None:
        """Run the job, unless some process has already done so in the same image."""
        with wait_for_lock(self.folder.with_suffix(".lock"), steps.cancel):
            self.inventory = self._read_inventory()
            if self.inventory.image != job.image.id:
                self._record.unlink(missing_ok=True)
                self.inventory = self._install(job, steps)
                write_atomically(self._record, dumps(self.inventory))

    def _read_inventory(self) -> Inventory:
        with suppress(OSError, ValueError):
            if self.root.is_dir():
                os.utime(self._record)  # For `gc`.
                return loads(self._record.read_bytes(), Inventory)
        return Inventory()

    def _install(self, job: SetupJob, steps: Steps) -> Inventory:
        renew(self.folder)
        downloads = cache_home() / "downloads" / folder_name(self._repository.root)
        for folder in (self.home, self._temp, downloads):
            make_folder(folder)
        os.utime(downloads)  # For `gc`.
        Checkout(self._repository, self._tree, self.root, self._temp / "records").update()
        for path in job.lent:
            copy_into(self._repository.root, path, self.root)

        spec = self._container_spec(job, downloads)
        env = self._variables(job, downloads)
        step = Step("running sandbox.setup", f"setup-{self.folder.name}.log", "setup-failed", _HINT)
        with closing(Container(job.client, spec, steps, "setup")) as container:
            container.wait_until_ready(steps.cancel)
            launcher = ContainerLauncher(container, env, self.root, self._temp)
            steps.take(step, launcher, job.argv, {})
            inventory = take_inventory(launcher, job.image.id, self._tree, self.home)
        self._keep_only([*inventory.modules, *inventory.environments])
        return inventory

    def _container_spec(self, job: SetupJob, downloads: Path) -> ContainerSpec:
        options = (
            *job.client.identity_options(),
            *job.client.network_options(job.network, needs_address=False),
            mount(self.folder, writable=True),
            mount(downloads, writable=True),
        )
        return ContainerSpec(job.image.id, options, job.caps)

    def _variables(self, job: SetupJob, downloads: Path) -> dict[str, str]:
        env = dict(job.image.env)
        for name in _DOWNLOAD_FOLDERS:
            env[name] = str(downloads / name.lower())
        for name in _PROXIES:
            if name in os.environ:
                env[name] = os.environ[name]
        env.update(HOME=str(self.home), TMPDIR=str(self._temp), CI="1", UV_LINK_MODE="copy")
        env.update(job.variables)
        return env

    def _keep_only(self, paths: list[str]) -> None:
        """With the sources gone, no link or path that we overlooked can lead a gate to old code."""
        old_root = self.root.rename(self._temp / f"tree-{os.urandom(4).hex()}")
        self.root.mkdir()
        for path in paths:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (old_root / path).rename(self.root / path)
        remove(self._temp)
