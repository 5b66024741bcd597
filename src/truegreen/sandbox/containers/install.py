"""Runs `sandbox.setup` in the image, and keeps what it installed."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct, structs

from truegreen.config.caps import Caps
from truegreen.git.checkout import Checkout
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import child, parent
from truegreen.project.installed.interpreters import ASK_NODE, DESCRIBE_PYTHON, Python, R, Runtime
from truegreen.project.manifests import JS_MANIFEST_PATTERNS, PYTHON_MANIFEST_PATTERNS
from truegreen.sandbox.containers.child import Inside
from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.container import Container, Spec, mount
from truegreen.sandbox.containers.image import Present
from truegreen.sandbox.containers.steps import Step, Steps
from truegreen.state.codec import dumps, loads
from truegreen.state.files import copy_into, remove, renew, write_atomically
from truegreen.state.folders import cache_home, folder_name
from truegreen.state.locks import wait_for_lock

_DOWNLOADS = (
    "npm_config_cache",
    "YARN_CACHE_FOLDER",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "POETRY_CACHE_DIR",
)
_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


class Survey(Struct, frozen=True):
    """What a set-up left. Paths are from the tree's root."""

    image: str = ""
    modules: tuple[str, ...] = ()
    # A `node_modules` that is a link into the image, and its target.
    links: dict[str, str] = {}
    node: Runtime | None = None
    environments: dict[str, Python] = {}
    # What `pip install --user` made, described as an environment.
    user_python: Python | None = None
    # The environments that also see the image's own packages, by prefix.
    open_to_system: tuple[str, ...] = ()


class Install:
    """`root` stands where the checkout does for other engines: it holds what is lent, and no code of the tree."""

    def __init__(self, repository: Repository, tree: Tree, key: str) -> None:
        self._repository, self._tree = repository, tree
        self.folder = cache_home() / "installs" / folder_name(repository.root / key)
        self.root, self.home = self.folder / "tree" / repository.root.name, self.folder / "home"
        self._record = self.folder.with_suffix(".json")
        self.survey = self._read_survey()

    def provide(self, job: "SetupJob", steps: Steps) -> None:
        with wait_for_lock(self.folder.with_suffix(".lock"), steps.cancel):
            self.survey = self._read_survey()
            if self.survey.image != job.image.id:
                self._record.unlink(missing_ok=True)
                self.survey = self._make(job, steps)
                write_atomically(self._record, dumps(self.survey))

    def _read_survey(self) -> Survey:
        with suppress(OSError, ValueError):
            if self.root.is_dir():
                os.utime(self._record)  # For `gc`.
                return loads(self._record.read_bytes(), Survey)
        return Survey()

    def _make(self, job: "SetupJob", steps: Steps) -> Survey:
        renew(self.folder)
        temp, downloads = (
            self.folder / "tmp",
            cache_home() / "downloads" / folder_name(self._repository.root),
        )
        for folder in (self.home, temp, downloads):
            folder.mkdir(parents=True, exist_ok=True)
        os.utime(downloads)
        Checkout(self._repository, self._tree, self.root, temp / "records").update()
        for path in job.lent:
            copy_into(self._repository.root, path, self.root)
        env = {
            **job.image.env,
            **{
                name: str(downloads / name.lower())
                for name in (*_DOWNLOADS, "npm_config_store_dir")
            },
            **{name: os.environ[name] for name in _PROXIES if name in os.environ},
            "HOME": str(self.home),
            "TMPDIR": str(temp),
            "CI": "1",
            "UV_LINK_MODE": "copy",
            **job.variables,
        }
        network = job.client.network_options(
            "host" if job.host_network else "private", needs_address=False
        )
        mounts = (mount(self.folder, writable=True), mount(downloads, writable=True))
        spec = Spec(job.image.id, (*job.client.identity_options(), *network, *mounts), job.caps)
        with closing(Container(job.client, spec, steps, "setup")) as container:
            container.wait_until_ready(steps.cancel)
            inside = Inside(container, env, self.root, temp)
            hint = "It runs as you, and can write only to the tree and to HOME. Put system packages into the image."
            argv = ("/bin/sh", "-c", job.command) if isinstance(job.command, str) else job.command
            steps.take(
                Step(
                    "running sandbox.setup", f"setup-{self.folder.name}.log", "setup-failed", hint
                ),
                inside,
                argv,
                {},
            )
            survey = self._look(job.image.id, inside)
        self._keep_only([*survey.modules, *survey.environments], temp)
        return survey

    def _look(self, image: str, inside: Inside) -> Survey:
        modules = list(self._untracked(JS_MANIFEST_PATTERNS, "node_modules"))
        links = {
            path: os.readlink(self.root / path)
            for path in modules
            if (self.root / path).is_symlink()
        }
        named = (
            path
            for name in (".venv", "venv")
            for path in self._untracked(PYTHON_MANIFEST_PATTERNS, name)
        )
        places = (path for path in named if not (self.root / path).is_symlink())
        found = {
            path: python
            for path in places
            if (python := _python(inside, f"{self.root / path}/bin/python"))
        }
        own = {path: self._own_part(python) for path, python in found.items()}
        system = _python(inside, "python3") if (self.home / ".local/lib").is_dir() else None
        user = _as_environment(system) if system and system.user_site else None
        open_to_system = [python for path, python in found.items() if own[path] != python] + (
            [user] if user else []
        )
        return Survey(
            image=image,
            modules=tuple(path for path in modules if path not in links),
            links=links,
            node=_ask(inside, ["node", *ASK_NODE], Runtime) if modules else None,
            environments=own,
            user_python=user,
            open_to_system=tuple(python.prefix for python in open_to_system),
        )

    def _untracked(self, manifests: tuple[str, ...], name: str) -> Iterator[str]:
        folders = {
            "",
            *(parent(path) for manifest in manifests for path in self._tree.named(manifest)),
        }
        paths = (child(folder, name) for folder in sorted(folders))
        present = (
            path
            for path in paths
            if os.path.lexists(self.root / path) and not self._tree.holds(path)
        )
        return (
            path
            for path in present
            if (self.root / parent(path)).resolve() == self.root / parent(path)
        )

    def _own_part(self, python: Python) -> Python:
        """The image's folders mean something else on this machine, or nothing."""
        sites = (site for site in python.system_sites if Path(site).is_relative_to(self.root))
        return structs.replace(python, system_sites=tuple(sites))

    def _keep_only(self, paths: list[str], temp: Path) -> None:
        """With the sources gone, no link or path that we overlooked can lead a gate to old code."""
        old = self.root.rename(temp / f"tree-{os.urandom(4).hex()}")
        self.root.mkdir()
        for path in paths:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (old / path).rename(self.root / path)
        remove(temp)


class SetupJob(Struct, frozen=True):
    client: Client
    image: Present
    caps: Caps
    command: str | tuple[str, ...]
    host_network: bool
    variables: Mapping[str, str]
    # Paths of the checkout, such as an ignored `.npmrc`.
    lent: tuple[str, ...]


def _python(inside: Inside, program: str) -> Python | None:
    return _ask(inside, [program, "-I", "-B", "-c", DESCRIBE_PYTHON.read_text()], Python)


def _ask(inside: Inside, argv: list[str], kind: type[R]) -> R | None:
    with suppress(ValueError):
        return loads(inside.output_of(argv), kind)
    return None


def _as_environment(python: Python) -> Python:
    base = python.user_base
    return structs.replace(
        python, prefix=base, executable=f"{base}/bin/python", system_sites=(str(python.user_site),)
    )
