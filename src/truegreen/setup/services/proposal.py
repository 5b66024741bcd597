"""Turns the containers that a project declares into services, and finds the gates that use each."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct, structs

from truegreen.config.gates import GateTable
from truegreen.config.services import Service
from truegreen.git.tree import Tree
from truegreen.project.detection.layout import Layout
from truegreen.setup.services.containers import Container, containers_of, product_of
from truegreen.setup.services.recipes import Recipe, recipe_for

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


class Proposals(Struct, frozen=True):
    """The services by name, and all the gates, in which those that use one now say so."""

    services: dict[str, Proposed]
    gates: dict[str, GateTable]


def propose_services(tree: Tree, gates: Mapping[str, GateTable]) -> Proposals:
    """A test gate is given a service if the machine can run it, and its project has a client."""
    layout = Layout(tree)
    proposals = Proposals({}, dict(gates))
    for container in _one_of_each_kind(layout):
        name = _free_name(container, proposals.services)
        recipe = recipe_for(container)
        if recipe is None:
            lack = "its image needs a container engine, or else a `run` in its place"
            proposals.services[name] = Proposed(_from_image(container), container.source, lack)
            continue
        service = recipe.service(container, container.outer_port or recipe.usual_port)
        if not recipe.is_installed:
            lack = f"{recipe.program} is not installed"
            proposals.services[name] = Proposed(service, container.source, lack)
            continue
        users = [user for user, gate in gates.items() if _has_client(layout, gate, recipe)]
        proposals.services[name] = Proposed(service, container.source, users=tuple(users))
        for user in users:
            gate = proposals.gates[user]
            variables = _addresses(container) | gate.set_env
            services = (*gate.services, name)
            proposals.gates[user] = structs.replace(gate, services=services, set_env=variables)
    return proposals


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


def _has_client(layout: Layout, gate: GateTable, recipe: Recipe) -> bool:
    if gate.runner is None or gate.inputs is not None:
        return False
    manifests = layout.text_of_files(gate.folder, _MANIFESTS)
    dependency = rf"""(?:^\s*|["'])(?:{recipe.clients})(?:-binary)?["'\[\s=<>~]"""
    return re.search(dependency, f"{manifests}\n", re.MULTILINE) is not None


def _addresses(container: Container) -> dict[str, str]:
    """The variables by which CI tells the tests where it is. In a gate, that is localhost."""
    host = rf"(?<=[@/])(?:{re.escape(container.name)}|localhost|127\.0\.0\.1)(?=[:/]|$)"
    scheme = product_of(container.image).replace("valkey", "redis")
    found = {}
    for name, value in (container.job_variables or {}).items():
        if value.startswith(scheme) and re.search(host, value):
            found[name] = re.sub(host, "localhost", value)
    return found
