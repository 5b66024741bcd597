"""A gate's tools in a container: the image's programs and variables, and what was installed."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from threading import Event, Lock

from msgspec import structs

from truegreen.config.gates import Gate, Network
from truegreen.model.paths import ancestors, child
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed import toolchain
from truegreen.project.installed.content_hashes import files_fingerprint
from truegreen.project.installed.dependencies import NEVER_LENT, Dependencies, lent_paths
from truegreen.project.installed.generated import generated_packages
from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.lend_globs import expand_lend
from truegreen.project.installed.toolset import Toolset, nearest_environment, tool_switches
from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.image import Image, LocalImage
from truegreen.sandbox.containers.install import Install, SetupJob
from truegreen.sandbox.containers.inventory import Inventory
from truegreen.sandbox.containers.recipe import Recipe, source_of
from truegreen.sandbox.containers.setup_inputs import SetupInputs
from truegreen.sandbox.containers.steps import Steps
from truegreen.sandbox.protocol import ImageContext
from truegreen.sandbox.variables import declared_variables, variable_fingerprints
from truegreen.state.codec import digest

# The hint for each kind of drift, in place of one that speaks of this machine.
_REMEDIES = {
    "dependency-drift": "Have `setup` under [sandbox] install what the lockfile says.",
    "runtime-drift": "Give the image that version.",
    "stale-copy": (
        "Name its sources in `setup_inputs`, or have `setup` install it as a link or as editable."
    ),
}
_CACHE_NAME = re.compile(r"^\.|cache", re.IGNORECASE)


class ImageToolset(Toolset, frozen=True, kw_only=True):
    """A toolset, with what the engine needs to start a container for it."""

    # What identifies the images and the install.
    key: dict[str, object]
    steps: Steps
    inventory: Inventory
    # These are there once the toolset has been provided.
    image: LocalImage | None
    browser_image: LocalImage | None
    install: Path | None
    # Gives the image of that name.
    service_image: Callable[[str, Steps], LocalImage]

    def identity(self) -> dict[str, object]:
        """It is the same before the image is built and after, and on every machine."""
        return {**self.key, "variables": self.variable_fingerprints}

    def remedy(self, drift: Diagnostic) -> Diagnostic:
        """Drift is mended in the image or in `setup`."""
        return structs.replace(drift, hint=_REMEDIES.get(drift.id, drift.hint))

    def withheld(self) -> list[str]:
        """Only `setup` has written there. Its caches are of an earlier tree; the rest is wanted."""
        return [path for path in super().withheld() if _CACHE_NAME.search(os.path.basename(path))]


class ImageToolsets:
    """The `ImageProvider` of one tree. It starts no container until it is asked to provide."""

    def __init__(self, client: Client, recipe: Recipe, context: ImageContext) -> None:
        config = context.config
        self._client = client
        self._recipe = recipe
        self._context = context
        self._image = Image(client, recipe, context)
        self._browser_image = self._image
        if source := source_of(config.browser.image, config.browser.dockerfile):
            browser_recipe = Recipe(source, recipe.caps, recipe.build_memory)
            self._browser_image = Image(client, browser_recipe, context)
        self._setup_inputs = None
        if config.setup:
            self._setup_inputs = SetupInputs(config, context.tree, context.cache)
        self._lent = _lent_files(context)
        self._install: Install | None = None
        self._service_images: dict[str, Image] = {}
        self._lock = Lock()

    @property
    def name(self) -> str:
        """That of the gates' image. The sidecar may have another."""
        return self._image.name

    def prepare(self) -> None:
        """Pull or build the gates' image, outside any run."""
        self._image.provide(Steps(None, Event()))

    def uses(self, path: str) -> bool:
        """Whether a change at this path of the tree changes an image or what is installed."""
        if self._image.uses(path) or self._browser_image.uses(path):
            return True
        return self._setup_inputs is not None and self._setup_inputs.uses(path)

    def service_identity(self, name: str, run: Path | None, cancel: Event) -> object:
        """All that the image holds and says, without the id that one engine gives it."""
        return structs.replace(self._service_image(name, Steps(run, cancel)), id="")

    def _service_image(self, name: str, steps: Steps) -> LocalImage:
        with self._lock:
            if name not in self._service_images:
                recipe = Recipe(name, self._recipe.caps, None)
                self._service_images[name] = Image(self._client, recipe, self._context)
            return self._service_images[name].provide(steps)

    def for_gate(
        self, gate: Gate, run: Path | None, cancel: Event, *, provide: bool
    ) -> ImageToolset:
        """The gate's tools. Gates may ask at once, and each slow step is taken only once."""
        steps = Steps(run, cancel)
        image = None
        browser_image = None
        with self._lock:
            key = self._install_key(steps)
            install = self._find_install(key)
            if gate.browser:
                key["browser's image"] = self._browser_image.identity(steps)
            if provide:
                image = self._image.provide(steps)
                self._run_setup(install, image, steps)
                if gate.browser:
                    browser_image = self._browser_image.provide(steps)

        inventory = install.inventory
        python = nearest_environment(inventory.environments, gate.folder) or inventory.user_python
        variables = {"TZ": "UTC", "LANG": "C.UTF-8"}
        variables.update(declared_variables(self._context.config))
        variables.update(gate.set_env)
        fingerprints = variable_fingerprints(
            variables, self._context.cache, is_shared=self._context.portable
        )
        return ImageToolset(
            dependencies=self._dependencies(install.root, inventory),
            node=inventory.node,
            python=python,
            path=_search_path(gate.folder, install, python, image),
            programs={},
            program_fingerprints={},
            tool_homes={},
            tool_caches=toolchain.caches_in(install.home / ".cache"),
            switches=tool_switches(install.root, gate.folder, python, homes={}),
            variables=variables,
            variable_fingerprints=fingerprints,
            source=install.root,
            key=key,
            steps=steps,
            inventory=inventory,
            image=image,
            browser_image=browser_image,
            install=install.folder if inventory.image else None,
            service_image=self._service_image,
        )

    def _install_key(self, steps: Steps) -> dict[str, object]:
        key: dict[str, object] = {
            "image": self._image.identity(steps),
            "lent files": self._lent,
            "set-up": None,
        }
        if self._setup_inputs:
            key["set-up"] = self._setup_inputs.identity
        return key

    def _find_install(self, key: dict[str, object]) -> Install:
        if self._install is None:
            context = self._context
            declared = declared_variables(context.config)
            variables = variable_fingerprints(declared, context.cache, is_shared=False)
            name = digest(self._client.name, key, variables)
            self._install = Install(context.repository, context.tree, name)
        return self._install

    def _run_setup(self, install: Install, image: LocalImage, steps: Steps) -> None:
        config = self._context.config
        command = config.setup
        if not command or install.inventory.image == image.id:
            return
        if isinstance(command, str):
            command = ("/bin/sh", "-c", command)
        network: Network = "private"
        if config.network == "host":
            network = "host"
        job = SetupJob(
            client=self._client,
            image=image,
            caps=self._recipe.caps,
            argv=command,
            network=network,
            variables=declared_variables(config),
            lent=tuple(self._lent),
        )
        install.provide(job, steps)

    def _dependencies(self, root: Path, inventory: Inventory) -> Dependencies:
        generated: list[str] = []
        for folder in inventory.modules:
            generated.extend(generated_packages(root, folder, inventory, self._context.cache))
        return Dependencies(
            folders=inventory.modules,
            files=(*self._lent, *inventory.links),
            environments=inventory.environments,
            outside=(),
            other_spellings=(),
            fingerprint=digest(inventory),
            generated=tuple(generated),
        )


def _lent_files(context: ImageContext) -> dict[str, str]:
    """The paths of the checkout that `lend` names, each with a digest of its content."""
    paths = expand_lend(context.repository, context.tree, context.config.lend)
    allowed = [path for path in paths if os.path.basename(path) not in NEVER_LENT]
    lent = {}
    for path in lent_paths(context.repository, context.tree, allowed):
        place = (context.repository.root / path).resolve()
        lent[path] = files_fingerprint(place, [place], context.cache)
    return lent


def _search_path(
    folder: str, install: Install, python: Python | None, image: LocalImage | None
) -> tuple[Path, ...]:
    """The PATH of a gate in `folder`: what was installed, and then the image's own."""
    inventory = install.inventory
    path = []
    for above in ancestors(folder):
        modules = child(above, "node_modules")
        if modules in inventory.modules or modules in inventory.links:
            path.append(install.root / modules / ".bin")
    if python:
        path.append(Path(python.executable).parent)
    user_programs = install.home / ".local/bin"
    if user_programs.is_dir():
        path.append(user_programs)
    if image:
        path.extend(map(Path, image.env["PATH"].split(":")))
    return tuple(path)
