"""An image: what identifies it, and how it comes to be there."""

import json
import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from truegreen.config.caps import Caps
from truegreen.git.checkout import Checkout
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.dockerfile import Build, BuildInputs
from truegreen.sandbox.containers.enforcement import cap_options
from truegreen.sandbox.containers.recipe import Recipe
from truegreen.sandbox.containers.steps import Step, Steps
from truegreen.sandbox.process import HostLauncher
from truegreen.sandbox.protocol import ImageContext
from truegreen.state.codec import digest
from truegreen.state.files import place_for, remove, renew, write_atomically
from truegreen.state.folders import cache_home
from truegreen.state.locks import wait_for_lock

# The name of every image that we build, before its tag.
BUILT_IMAGES = "localhost/truegreen"
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_IGNORE_FILES = (".dockerignore", ".containerignore")


class LocalImage(Struct, frozen=True):
    """An image that the engine has."""

    id: str
    # A digest that is the same under either engine, on any machine.
    content: str
    env: dict[str, str]
    # What it runs by itself, as whom and where. Only a service heeds these.
    entry_point: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    user: str = ""
    folder: str = ""


class Image:
    """The image of a recipe, which the engine may not have yet."""

    def __init__(self, client: Client, recipe: Recipe, context: ImageContext) -> None:
        self._client = client
        self._recipe = recipe
        self._context = context
        self._local: LocalImage | None = None
        # A name to pull, or what to build from.
        self._source: str | BuildInputs
        if isinstance(recipe.source, Build):
            self._source = BuildInputs(recipe.source, context.tree, context.cache)
        else:
            self._source = recipe.source

    @cached_property
    def name(self) -> str:
        """A built image is tagged with a digest of all that went into it."""
        if isinstance(self._source, BuildInputs):
            return f"{BUILT_IMAGES}:{self._source.identity}"
        return self._source

    def identity(self, steps: Steps) -> str:
        """The image's part in a gate's key. A build need not have happened.

        A name may come to mean another image, so there the engine is asked.
        """
        if isinstance(self._source, BuildInputs):
            return self._source.identity
        return self.provide(steps).content

    def uses(self, path: str) -> bool:
        """Whether a change at this path of the tree may change the image."""
        if path == self._recipe.devcontainer:
            return True
        return isinstance(self._source, BuildInputs) and self._source.uses(path)

    def provide(self, steps: Steps) -> LocalImage:
        """Pull or build it if it is missing."""
        if self._local is None:
            with wait_for_lock(self._cache_file(".lock"), steps.cancel):
                self._local = self._inspect(steps) or self._make(steps)
                write_atomically(self._cache_file(".name"), self.name)
        return self._local

    def _cache_file(self, suffix: str) -> Path:
        """`gc` reads the last use from the `.name`, and removes a `.context` that a kill left."""
        return cache_home() / "images" / f"{self._client.name}-{digest(self.name)}{suffix}"

    def _inspect(self, steps: Steps) -> LocalImage | None:
        answer = self._client.call("image", "inspect", self.name)
        if answer.returncode:
            self._client.require()
            return None
        found = json.loads(answer.stdout)[0]
        steps.keep(f"image-{found['Id'][-12:]}.inspect.json", answer.stdout)
        config = found.get("Config") or {}
        variables = config.get("Env") or []
        env = {"PATH": _DEFAULT_PATH}
        for variable in variables:
            name, _, value = variable.partition("=")
            env[name] = value
        content = digest(found["RootFS"].get("Layers"), variables)
        return LocalImage(
            found["Id"],
            content,
            env,
            entry_point=tuple(config.get("Entrypoint") or ()),
            command=tuple(config.get("Cmd") or ()),
            user=config.get("User") or "",
            folder=config.get("WorkingDir") or "",
        )

    def _make(self, steps: Steps) -> LocalImage:
        if isinstance(self._source, BuildInputs):
            self._build(self._source, steps)
        else:
            self._pull(steps)
        if image := self._inspect(steps):
            return image
        message = f"{self._client.name} made {self.name}, but does not have it"
        hint = "A builder that keeps images to itself must be set to load them."
        raise Refusal(Diagnostic("build-failed", message, hint))

    def _pull(self, steps: Steps) -> None:
        step = Step(
            doing=f"pulling {self.name}",
            log=f"pull-{digest(self.name)[:12]}.log",
            failure="pull-failed",
            hint="Check the name, or log in to its registry.",
        )
        steps.take(step, HostLauncher(), [str(self._client.program), "pull", self.name], {})

    def _build(self, inputs: BuildInputs, steps: Steps) -> None:
        caps = Caps()
        env = {}
        if self._caps_the_build():
            caps = self._build_caps()
            env["DOCKER_BUILDKIT"] = "0"  # BuildKit ignores all caps.
        folder = renew(self._cache_file(".context"))
        try:
            self._write_context(inputs, folder)
            argv = self._build_command(inputs.build, caps, folder)
            steps.take(_build_step(inputs, caps), HostLauncher(), argv, env)
        finally:
            remove(folder)

    def _build_command(self, build: Build, caps: Caps, folder: Path) -> list[str]:
        argv = [str(self._client.program), "build", "--force-rm", f"--tag={self.name}"]
        argv += cap_options(caps)
        for name, value in build.args.items():
            argv.append(f"--build-arg={name}={value}")
        if build.target:
            argv.append(f"--target={build.target}")
        return [*argv, f"--file={folder / 'Dockerfile'}", str(folder / "context")]

    def _caps_the_build(self) -> bool:
        if self._recipe.build_memory:
            return True
        return self._client.builder_takes_caps and bool(self._recipe.caps.names)

    def _build_caps(self) -> Caps:
        """`build_memory` must hold, and the gates' caps hold where they can."""
        recipe = self._recipe
        enforceable = self._client.enforceable_caps()
        memory = None
        if "memory" in enforceable:
            memory = recipe.build_memory or recipe.caps.memory
        elif recipe.build_memory:
            message = f"sandbox.build_memory: {self._client.name} cannot cap it here"
            hint = "Remove the cap, or use an engine that can. A rootless one needs cgroup v2."
            raise Refusal(Diagnostic("cap-unenforced", message, hint))
        if "cpus" in enforceable:
            return Caps(memory=memory, cpus=recipe.caps.cpus)
        return Caps(memory=memory)

    def _write_context(self, inputs: BuildInputs, folder: Path) -> None:
        """Fill `folder` with the `Dockerfile`, and a `context` of only the files that it copies."""
        tree = self._context.tree
        (folder / "Dockerfile").write_bytes(tree.read(inputs.build.dockerfile))
        (folder / "context").mkdir()
        if inputs.copied:
            Checkout(self._context.repository, tree, folder / "tree", folder / "records").update()
        for path in inputs.copied:
            inside = os.path.relpath(f"/{path}", f"/{inputs.context}")
            if inside not in _IGNORE_FILES:  # What is to be left out already has been.
                (folder / "tree" / path).rename(place_for(folder / "context", inside))


def _build_step(inputs: BuildInputs, caps: Caps) -> Step:
    hint = "The build sees only those files of the tree that COPY, ADD and bind mounts name."
    if caps.memory:
        hint += " A step that ends with status 137 ran out of memory: raise `build_memory`."
    return Step(
        doing=f"building {inputs.build.dockerfile}",
        log=f"build-{inputs.identity[:12]}.log",
        failure="build-failed",
        hint=hint,
    )
