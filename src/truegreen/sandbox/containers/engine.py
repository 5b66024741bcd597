"""Podman and Docker. Each gate sees its slot at the slot's own path, by default in one container for them all."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from truegreen.config.caps import Caps, parse_size
from truegreen.config.gates import Network
from truegreen.config.schema import Sandbox as Config
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Refusal
from truegreen.sandbox.chromium import NAMES, no_chromium
from truegreen.sandbox.containers.child import Inside
from truegreen.sandbox.containers.client import Client, find_client
from truegreen.sandbox.containers.container import Container, Spec, mount
from truegreen.sandbox.containers.recipe import recipe_of
from truegreen.sandbox.containers.sharing import Tenant, shared_container
from truegreen.sandbox.containers.toolsets import ImageToolset, ImageToolsets
from truegreen.sandbox.environment import environment
from truegreen.sandbox.mirror import mirror, take_back_copies
from truegreen.sandbox.overlay_venv import make_shadow
from truegreen.sandbox.protocol import Beside, Child, Outputs, SandboxSpec
from truegreen.state.cache import Cache
from truegreen.state.files import copy_into, place_for, remove

# The pool is here too, since a socket's path in TMPDIR may have only 108 bytes.
_SHORT = Path("/run/truegreen")
_USUAL_SHM = "1GiB"
_FIND = 'for name; do command -v "$name" && exit; done'


class Containers:
    def __init__(
        self,
        name: str,
        config: Config,
        repository: Repository,
        tree: Tree,
        cache: Cache,
        *,
        portable: bool,
    ) -> None:
        """`name` may be `auto`."""
        recipe = recipe_of(config, tree)
        self.client, self.caps = find_client(name), recipe.caps
        self.name = self.client.name
        self.image = ImageToolsets(
            self.client, recipe, config, repository, tree, cache, portable=portable
        )
        self._config = config

    is_isolated = True

    def shares_host_network(self, network: Network) -> bool:
        return network == "host"

    def open(self, setting: SandboxSpec) -> "_Sandbox":
        return _Sandbox(self.client, self.caps, self._config, setting)


class _Sandbox:
    def __init__(self, client: Client, caps: Caps, config: Config, setting: SandboxSpec) -> None:
        assert isinstance(setting.toolset, ImageToolset) and setting.toolset.image
        shm = f"--shm-size={parse_size(config.browser.shm or _USUAL_SHM)}"
        self._client, self._shm, self._setting, self._toolset = (
            client,
            shm,
            setting,
            setting.toolset,
        )
        self._tenant = Tenant(
            setting.slot.tree_id, bool(setting.browser or setting.launches_browser)
        )
        self._leases = ExitStack()
        self.root, store = setting.slot.files, setting.repository.store
        # Containers are shared by those who ask for the same mounts.
        pool = setting.slot.folder if config.container_per_gate else setting.slot.folder.parent
        self.resolves_hostname = bool(setting.hostname) and setting.network != "host"
        self._pool = [mount(pool, writable=True), mount(pool, _SHORT, writable=True)]
        self._mounted = [store.objects, store.borrowed, *store.chained_objects()]
        self._mounted += [self._toolset.install] if self._toolset.install else []
        options = [
            *client.identity_options(),
            *self._network(),
            *self._pool,
            *map(mount, self._mounted),
            shm,
        ]
        options += client.chromium_options() if setting.launches_browser else []
        spec = Spec(setting.toolset.image.id, tuple(options), caps)
        self._container = self._lease(spec, "gates")
        self.env = setting.toolset.image.env | environment(
            setting, self.root, _SHORT / setting.temp.relative_to(pool)
        )
        self._lend()
        self._container.wait_until_ready(self._toolset.steps.cancel)

    def show(self, folder: Path) -> Path:
        """Nothing can be mounted into a running container, so the rest is copied."""
        if folder in self._mounted:
            return folder
        shown = self._setting.temp.with_name("shown") / folder.name
        shown.parent.mkdir(exist_ok=True)
        if folder.is_dir():
            return Path(
                shutil.copytree(
                    folder, shown, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
                )
            )
        return Path(shutil.copy(folder, shown))

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        inside = Inside(
            self._container, self.env, self.root / self._setting.folder, self._setting.temp.parent
        )
        return inside.start(argv, env, outputs)

    def beside(self) -> Beside:
        setting, browser, image = self._setting, self._setting.browser, self._toolset.browser_image
        assert browser and image
        options = [*self._client.sidecar_options(self._container.name), *self._pool, self._shm]
        options += self._client.chromium_options() if browser.own_sandbox else []
        spec = Spec(image.id, tuple(options), browser.caps, "sandbox.browser", self._container)
        container = self._lease(spec, "browser")
        container.wait_until_ready(self._toolset.steps.cancel)
        if not os.getuid():
            setting.temp.chmod(0o1777)  # Root's sidecar runs as another user.
        env = image.env | {
            "HOME": self.env["TMPDIR"],
            **{name: self.env[name] for name in ("TMPDIR", "TZ", "LANG")},
        }
        inside = Inside(container, env, Path("/"), setting.temp.parent)
        names = [browser.executable] if browser.executable else NAMES
        if not (chromium := inside.output_of(["/bin/sh", "-c", _FIND, "find", *names])):
            raise Refusal(no_chromium(browser))
        return _Beside(container, env, inside.folder, inside.spool, chromium)

    def close(self) -> None:
        self._leases.close()
        take_back_copies(self._setting, self._toolset.dependencies.folders)
        for path in (*self._toolset.survey.environments, *self._toolset.survey.links):
            remove(place_for(self.root, path))

    def _lease(self, spec: Spec, role: str) -> Container:
        return self._leases.enter_context(
            shared_container(self._client, spec, self._toolset.steps, role, self._tenant)
        )

    def _network(self) -> list[str]:
        """An engine gives a container's own name the address of its interface."""
        network, name = self._setting.network, self._setting.hostname
        options = self._client.network_options(network, needs_address=bool(name))
        if name:
            options.append(
                f"--hostname={name}" if self.resolves_hostname else f"--add-host={name}:127.0.0.1"
            )
        return options

    def _lend(self) -> None:
        setting, toolset, survey = self._setting, self._toolset, self._toolset.survey
        mirror(setting, toolset.source, survey.modules, self.root)
        for path in toolset.dependencies.files:
            if path in survey.links:
                place_for(self.root, path).symlink_to(survey.links[path])
            else:
                copy_into(setting.repository.root, path, self.root)
        shadows = {
            place_for(self.root, folder): python for folder, python in survey.environments.items()
        }
        if survey.user_python and toolset.python == survey.user_python:
            shadows[outer := setting.temp.with_name("venv")] = survey.user_python
            self.env |= {"PATH": f"{outer}/bin:{self.env['PATH']}", "VIRTUAL_ENV": str(outer)}
        for folder, python in shadows.items():
            make_shadow(
                python,
                folder,
                toolset.source,
                self.root,
                system=python.prefix in survey.open_to_system,
            )


class _Beside(Inside, frozen=True):
    chromium: str
