"""An image: what identifies it, and how it comes to be there."""

import json
import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from truegreen.config.caps import Caps
from truegreen.git.checkout import Checkout
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.dockerfile import Build, BuildInputs
from truegreen.sandbox.containers.enforcement import cap_options
from truegreen.sandbox.containers.recipe import Recipe
from truegreen.sandbox.containers.steps import Step, Steps
from truegreen.sandbox.unconfined import HostLauncher
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import place_for, remove, renew, write_atomically
from truegreen.state.folders import cache_home
from truegreen.state.locks import wait_for_lock

BUILT = "localhost/truegreen"
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Present(Struct, frozen=True):
    """An image that the engine has."""

    id: str
    # The same under either engine, on any machine.
    content: str
    env: dict[str, str]


class Image:
    def __init__(
        self, client: Client, recipe: Recipe, repository: Repository, tree: Tree, cache: Cache
    ) -> None:
        self._client, self._recipe, self._repository, self._tree = client, recipe, repository, tree
        self._source = (
            BuildInputs(recipe.source, tree, cache)
            if isinstance(recipe.source, Build)
            else recipe.source
        )
        self._present: Present | None = None

    @cached_property
    def name(self) -> str:
        return self._source if isinstance(self._source, str) else f"{BUILT}:{self._source.identity}"

    def identity(self, steps: Steps) -> str:
        """A name may come to mean another image, so the engine is asked. A build need not have happened."""
        return (
            self.provide(steps).content if isinstance(self._source, str) else self._source.identity
        )

    def uses(self, path: str) -> bool:
        return path == self._recipe.devcontainer or (
            not isinstance(self._source, str) and self._source.uses(path)
        )

    def find(self, steps: Steps) -> Present | None:
        answer = self._client.call("image", "inspect", self.name)
        if answer.returncode:
            self._client.require()
            return None
        found = json.loads(answer.stdout)[0]
        steps.keep(f"image-{found['Id'][-12:]}.inspect.json", answer.stdout)
        variables = (found.get("Config") or {}).get("Env") or []
        env = {"PATH": _USUAL_PATH} | {
            name: value for name, _, value in (v.partition("=") for v in variables)
        }
        return Present(found["Id"], digest(found["RootFS"].get("Layers"), variables), env)

    def provide(self, steps: Steps) -> Present:
        """Pull or build it if it is missing."""
        if self._present is None:
            with wait_for_lock(self._kept(".lock"), steps.cancel):
                self._present = self.find(steps) or self._make(steps)
                write_atomically(self._kept(".name"), self.name)
        return self._present

    def _kept(self, suffix: str) -> Path:
        """`gc` reads from the `.name` when a built image was last used, and removes a `.context` that a kill left."""
        return cache_home() / "images" / f"{self._client.name}-{digest(self.name)}{suffix}"

    def _make(self, steps: Steps) -> Present:
        if isinstance(self._source, str):
            hint = "Check the name, or log in to its registry."
            step = Step(
                f"pulling {self.name}", f"pull-{digest(self.name)[:12]}.log", "pull-failed", hint
            )
            steps.take(step, HostLauncher(), [str(self._client.program), "pull", self.name], {})
        else:
            self._build(self._source, steps)
        if found := self.find(steps):
            return found
        hint = "A builder that keeps images to itself must be set to load them."
        raise Refusal(
            Diagnostic(
                "build-failed", f"{self._client.name} made {self.name}, but does not have it", hint
            )
        )

    def _build(self, inputs: BuildInputs, steps: Steps) -> None:
        build, (caps, env) = inputs.build, self._build_caps()
        options = [f"--build-arg={name}={value}" for name, value in build.args.items()]
        options += [f"--target={build.target}"] if build.target else []
        folder = renew(self._kept(".context"))
        try:
            self._write_context(inputs, folder)
            argv = [
                str(self._client.program),
                "build",
                "--force-rm",
                f"--tag={self.name}",
                *cap_options(caps),
            ]
            argv += [*options, f"--file={folder / 'Dockerfile'}", str(folder / "context")]
            hint = (
                "The build sees only those files of the tree that COPY, ADD and bind mounts name."
            )
            hint += (
                " A step that ends with status 137 ran out of memory: raise `build_memory`."
                * bool(caps.memory)
            )
            step = Step(
                f"building {build.dockerfile}",
                f"build-{inputs.identity[:12]}.log",
                "build-failed",
                hint,
            )
            steps.take(step, HostLauncher(), argv, env)
        finally:
            remove(folder)

    def _build_caps(self) -> tuple[Caps, dict[str, str]]:
        """`build_memory` must hold, and the other caps hold where they can. BuildKit ignores them all."""
        client, asked, caps = self._client, self._recipe.build_memory, self._recipe.caps
        if not asked and (client.name == "docker" or not caps.names):
            return Caps(), {}
        can = client.enforceable()
        if asked and "memory" not in can:
            hint = "Remove the cap, or use an engine that can. A rootless one needs cgroup v2."
            raise Refusal(
                Diagnostic(
                    "cap-unenforced",
                    f"sandbox.build_memory: {client.name} cannot cap it here",
                    hint,
                )
            )
        memory, cpus = (
            asked or caps.memory if "memory" in can else None,
            caps.cpus if "cpus" in can else None,
        )
        return Caps(memory, None, cpus), {"DOCKER_BUILDKIT": "0"}

    def _write_context(self, inputs: BuildInputs, folder: Path) -> None:
        (folder / "Dockerfile").write_bytes(self._tree.read(inputs.build.dockerfile))
        (folder / "context").mkdir()
        if inputs.copied:
            Checkout(self._repository, self._tree, folder / "tree", folder / "records").update()
        for path in inputs.copied:
            inside = os.path.relpath(f"/{path}", f"/{inputs.context}")
            if inside not in (
                ".dockerignore",
                ".containerignore",
            ):  # What is to be left out has been.
                (folder / "tree" / path).rename(place_for(folder / "context", inside))
