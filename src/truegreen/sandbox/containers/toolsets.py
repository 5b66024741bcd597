"""What a gate gets in a container: the image's programs and variables, and what the set-up installed."""

import os
import re
from pathlib import Path
from threading import Event, Lock

from msgspec import structs

from truegreen.config.gates import Gate
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, child
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed import toolchain
from truegreen.project.installed.content_hashes import files_mark
from truegreen.project.installed.dependencies import NEVER_LENT, Dependencies, lent_paths
from truegreen.project.installed.generated import generated_packages
from truegreen.project.installed.toolset import Toolset
from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.image import Image, Present
from truegreen.sandbox.containers.install import Install, SetupJob, Survey
from truegreen.sandbox.containers.recipe import Recipe, source_of
from truegreen.sandbox.containers.setup_inputs import SetupInputs
from truegreen.sandbox.containers.steps import Steps
from truegreen.sandbox.toolsets import switches
from truegreen.sandbox.variables import declared_variables, variable_marks
from truegreen.state.cache import Cache
from truegreen.state.codec import digest

_REMEDIES = {
    "dependency-drift": "Have `setup` under [sandbox] install what the lockfile says.",
    "runtime-drift": "Give the image that version.",
    "stale-copy": "Name its sources in `setup_inputs`, or have `setup` install it as a link or as editable.",
}


class ImageToolset(Toolset, frozen=True, kw_only=True):
    key: dict[str, object]
    steps: Steps
    survey: Survey
    # These are there once the toolset have been provided.
    image: Present | None
    browser_image: Present | None
    install: Path | None

    def remedy(self, drift: Diagnostic) -> Diagnostic:
        return structs.replace(drift, hint=_REMEDIES.get(drift.id, drift.hint))

    def withheld(self) -> list[str]:
        """Only the set-up has written there. Its caches are of an earlier tree, and the rest is what it installed."""
        return [
            path
            for path in super().withheld()
            if re.search(r"^\.|cache", os.path.basename(path), re.IGNORECASE)
        ]

    def identity(self) -> dict[str, object]:
        """It is the same before the image is built and after, and on every machine."""
        return {**self.key, "variables": self.variable_marks}


class ImageToolsets:
    """Starts no container until `provide` is called."""

    def __init__(
        self,
        client: Client,
        recipe: Recipe,
        config: Sandbox,
        repository: Repository,
        tree: Tree,
        cache: Cache,
        *,
        portable: bool,
    ) -> None:
        self._portable = portable
        self._client, self._recipe, self._config = client, recipe, config
        self._repository, self._tree, self._cache = repository, tree, cache
        self.image = self._browser_image = Image(client, recipe, repository, tree, cache)
        if source := source_of(config.browser.image, config.browser.dockerfile):
            own = Recipe(source, recipe.caps, recipe.build_memory)
            self._browser_image = Image(client, own, repository, tree, cache)
        self._setup = SetupInputs(config, tree, cache) if config.setup else None
        named = [
            path
            for path in map(os.path.normpath, config.lend)
            if os.path.basename(path) not in NEVER_LENT
        ]
        places = {
            path: (repository.root / path).resolve() for path in lent_paths(repository, tree, named)
        }
        self._lent = {path: files_mark(place, [place], cache) for path, place in places.items()}
        self._install: Install | None = None
        self._lock = Lock()

    def for_gate(
        self, gate: Gate, run: Path | None, cancel: Event, *, provide: bool
    ) -> ImageToolset:
        steps = Steps(run, cancel)
        with self._lock:
            key: dict[str, object] = {"image": self.image.identity(steps), "lent files": self._lent}
            key["set-up"] = self._setup and self._setup.identity
            install = self._install = self._install or self._install_for(key)
            if gate.browser:
                key["browser's image"] = self._browser_image.identity(steps)
            image = self.image.provide(steps) if provide else None
            if image and self._config.setup and install.survey.image != image.id:
                install.provide(self._job(image, self._config.setup), steps)
            browser_image = self._browser_image.provide(steps) if provide and gate.browser else None
        return self._toolset(
            gate, install, key=key, steps=steps, image=image, browser_image=browser_image
        )

    def uses(self, path: str) -> bool:
        return (
            self.image.uses(path)
            or self._browser_image.uses(path)
            or bool(self._setup and self._setup.uses(path))
        )

    def _install_for(self, key: object) -> Install:
        variables = variable_marks(declared_variables(self._config), self._cache, is_shared=False)
        return Install(self._repository, self._tree, digest(self._client.name, key, variables))

    def _job(self, image: Present, command: str | tuple[str, ...]) -> SetupJob:
        variables, host_network = declared_variables(self._config), self._config.network == "host"
        return SetupJob(
            self._client,
            image,
            self._recipe.caps,
            command,
            host_network,
            variables,
            tuple(self._lent),
        )

    def _toolset(
        self,
        gate: Gate,
        install: Install,
        *,
        key: dict[str, object],
        steps: Steps,
        image: Present | None,
        browser_image: Present | None,
    ) -> ImageToolset:
        survey, root = install.survey, install.root
        above = ancestors(gate.folder)
        near = (
            survey.environments.get(child(folder, name))
            for folder in above
            for name in (".venv", "venv")
        )
        python = next(filter(None, near), survey.user_python)
        modules = (child(folder, "node_modules") for folder in above)
        path = [
            root / folder / ".bin"
            for folder in modules
            if folder in (*survey.modules, *survey.links)
        ]
        path += [Path(python.executable).parent] if python else []
        path += [folder] if (folder := install.home / ".local/bin").is_dir() else []
        files = (*self._lent, *survey.links)
        generated = tuple(
            path
            for folder in survey.modules
            for path in generated_packages(root, folder, survey, self._cache)
        )
        variables = (
            {"TZ": "UTC", "LANG": "C.UTF-8"} | declared_variables(self._config) | gate.set_env
        )
        return ImageToolset(
            dependencies=Dependencies(
                survey.modules, files, survey.environments, (), (), digest(survey), generated
            ),
            node=survey.node,
            python=python,
            path=(*path, *map(Path, image.env["PATH"].split(":") if image else ())),
            programs={},
            program_marks={},
            tool_homes={},
            tool_caches=toolchain.caches_in(install.home / ".cache"),
            switches=switches(root, python),
            variables=variables,
            variable_marks=variable_marks(variables, self._cache, is_shared=self._portable),
            source=root,
            key=key,
            steps=steps,
            survey=survey,
            image=image,
            browser_image=browser_image,
            install=install.folder if survey.image else None,
        )
