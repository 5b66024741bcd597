"""Turns the containers that a project declares into services, and finds the gates that use each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct, structs

from truegreen.config.gates import GateTable
from truegreen.config.globs import matching
from truegreen.config.services import Service
from truegreen.config.workspace.tables import PackageTable, Workspace
from truegreen.git.tree import Tree
from truegreen.project.detection.findings import Skipped
from truegreen.project.detection.layout import Layout
from truegreen.project.manifests import PACKAGE_JSON, PYPROJECT
from truegreen.runners.detection.gates import Detected
from truegreen.runners.registry import RUNNERS
from truegreen.setup.services.containers import Container, containers_of, product_of
from truegreen.setup.services.recipes import Recipe, recipe_for

_Table = TypeVar("_Table", bound=GateTable)

_MANIFESTS = r"package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements.*\.txt"
# A compose file has proxies and consoles too. These have no recipe, and tests may well use them.
_USUAL_PORTS = {
    "postgis": 5432,
    "pgvector": 5432,
    "timescaledb": 5432,
    "mysql": 3306,
    "mariadb": 3306,
    "mongo": 27017,
    "memcached": 11211,
    "rabbitmq": 5672,
    "elasticsearch": 9200,
    "opensearch": 9200,
    "minio": 9000,
    "mailpit": 1025,
    "mailhog": 1025,
}


class Proposed(Struct, frozen=True):
    """One service for the config."""

    service: Service
    source: str
    # Why it is only written as a comment, if it is.
    lack: str | None = None
    # The gates that are given it.
    users: tuple[str, ...] = ()


def propose_services(tree: Tree, detected: Detected) -> tuple[dict[str, Proposed], Detected]:
    """The services by name, and what was detected, in which the gates that use one now say so.

    A test gate is given a service if the machine can run it, and its project has a client.
    """
    layout = Layout(tree)
    services: dict[str, Proposed] = {}
    for container in _one_of_each_kind(layout):
        name = _free_name(container, services)
        recipe = recipe_for(container)
        if recipe is None:
            lack = "its image needs a container engine, or else a `run` in its place"
            services[name] = Proposed(_from_image(container), container.source, lack)
            continue
        service = recipe.service(container, container.outer_port or recipe.usual_port)
        if not recipe.is_installed:
            lack = f"{recipe.program} is not installed"
            services[name] = Proposed(service, container.source, lack)
            continue
        giver = _Giver(layout, name, container, recipe)
        detected = giver.give_to(detected)
        services[name] = Proposed(service, container.source, users=tuple(giver.users))
    return services, detected


class _Giver:
    """Gives one service to the gates that have a client for it."""

    def __init__(self, layout: Layout, name: str, container: Container, recipe: Recipe) -> None:
        self._layout = layout
        self._name = name
        self._addresses = _addresses(container)
        self._client = rf"""(?:^\s*|["'])(?:{recipe.clients})(?:-binary)?["'\[\s=<>~]"""
        # The names of those gates.
        self.users: list[str] = []

    def give_to(self, detected: Detected) -> Detected:
        gates = dict(detected.gates)
        for name, gate in gates.items():
            if self._is_for(gate, [gate.folder]):
                gates[name] = self._with_service(gate)
                self.users.append(name)
        workspace = detected.workspace
        if workspace:
            tables = dict(workspace.gates)
            for name, table in tables.items():
                if self._is_for(table, _packages_of(self._layout, workspace, table)):
                    tables[name] = self._with_service(table)
                    self.users.append(name)
            workspace = structs.replace(workspace, gates=tables)
        skipped = list(map(self._ready_to_uncomment, detected.skipped))
        return structs.replace(detected, gates=gates, workspace=workspace, skipped=skipped)

    def _ready_to_uncomment(self, skipped: Skipped) -> Skipped:
        proposal = skipped.proposal
        if proposal is None or not self._is_for(proposal.gate, [proposal.gate.folder]):
            return skipped
        proposal = structs.replace(proposal, gate=self._with_service(proposal.gate))
        return structs.replace(skipped, proposal=proposal)

    def _is_for(self, gate: GateTable, folders: Sequence[str]) -> bool:
        """A table for many packages gets it only if all have a client, since it slows the rest."""
        if gate.runner is None or gate.inputs is not None or not folders:
            return False
        return all(map(self._has_client, folders))

    def _has_client(self, folder: str) -> bool:
        manifests = self._layout.text_of_files(folder, _MANIFESTS)
        return re.search(self._client, f"{manifests}\n", re.MULTILINE) is not None

    def _with_service(self, gate: _Table) -> _Table:
        services = (*gate.services, self._name)
        return structs.replace(gate, services=services, set_env=self._addresses | gate.set_env)


def _packages_of(layout: Layout, workspace: Workspace, table: PackageTable) -> list[str]:
    """The folders of the packages that a table with a runner may stand for."""
    if table.runner is None:
        return []
    manifest = PYPROJECT if RUNNERS[table.runner].language == "python" else PACKAGE_JSON
    skipped = [f"!{glob}" for glob in (*workspace.skip, *table.skip)]
    return matching((table.dir, *skipped), filter(None, layout.folders_with(manifest)))


def _one_of_each_kind(layout: Layout) -> Iterator[Container]:
    """CI and Compose often declare the same one, and so may each job."""
    products = set()
    ports = set()
    for container in containers_of(layout):
        product = product_of(container.image)
        is_in_ci = container.job_variables is not None
        is_known = recipe_for(container) is not None or product in _USUAL_PORTS
        is_wanted = is_known or (is_in_ci and container.inner_port is not None)
        is_new = product not in products and container.outer_port not in ports
        if is_wanted and is_new and re.fullmatch(r"\w[\w./:@-]*", container.image):
            products.add(product)
            ports.update({container.outer_port} - {None})
            yield container


def _free_name(container: Container, taken: Mapping[str, object]) -> str:
    name = container.name
    if not re.fullmatch(r"\w[\w-]{0,60}", name, re.ASCII):
        name = "service"
    if name in taken:
        return f"{name}-{len(taken) + 1}"
    return name


def _from_image(container: Container) -> Service:
    port = _USUAL_PORTS.get(product_of(container.image)) or container.inner_port
    return Service(image=container.image, port=port, set_env=container.variables)


def _addresses(container: Container) -> dict[str, str]:
    """The variables by which CI tells the tests where it is. In a gate, that is localhost."""
    host = rf"(?<=[@/])(?:{re.escape(container.name)}|localhost|127\.0\.0\.1)(?=[:/]|$)"
    scheme = product_of(container.image).replace("valkey", "redis")
    found = {}
    for name, value in (container.job_variables or {}).items():
        if value.startswith(scheme) and re.search(host, value):
            found[name] = re.sub(host, "localhost", value)
    return found
