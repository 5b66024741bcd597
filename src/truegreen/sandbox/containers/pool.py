"""Lets gates share a container, wherever one could not mistake another's server for its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from msgspec import Struct

from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.container import Container, ContainerSpec
from truegreen.sandbox.containers.steps import Steps
from truegreen.state.leaving import LEAVING


class Tenant(Struct, frozen=True):
    """A gate that is using a container, and so its loopback."""

    tree: str
    browses: bool
    has_services: bool = False

    def can_share_with(self, other: "Tenant") -> bool:
        """Two trees' tests would use the same ports, and two browser gates often do."""
        if self.has_services or other.has_services:
            return False
        if self.browses and other.browses:
            return False
        return self.tree == other.tree


class _Entry(Struct):
    engine: str
    spec: ContainerSpec
    container: Container
    tenants: list[Tenant]

    def has_room_for(self, tenant: Tenant) -> bool:
        return self.container.is_running and all(map(tenant.can_share_with, self.tenants))


class ContainerPool:
    """Running containers, each of which lasts until the command ends. Any thread may use it."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._lock = Lock()

    @contextmanager
    def lease(
        self, client: Client, spec: ContainerSpec, steps: Steps, role: str, tenant: Tenant
    ) -> Iterator[Container]:
        """Use a container of this spec. One is started if none has room for the tenant."""
        with self._lock:
            entry = self._find(client.name, spec, tenant)
            if entry is None:
                entry = _Entry(client.name, spec, Container(client, spec, steps, role), [])
                self._entries.append(entry)
                LEAVING.callback(entry.container.close)
            entry.tenants.append(tenant)
        try:
            yield entry.container
        finally:
            with self._lock:
                entry.tenants.remove(tenant)

    def _find(self, engine: str, spec: ContainerSpec, tenant: Tenant) -> _Entry | None:
        for entry in self._entries:
            if entry.engine == engine and entry.spec == spec and entry.has_room_for(tenant):
                return entry
        return None


# One for the process, as its containers are closed at its exit. A command may check many trees,
# each with engines of its own, and a container that one has left serves the next.
POOL = ContainerPool()
