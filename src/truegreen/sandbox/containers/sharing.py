"""Lets all of a command's gates use one container, wherever that cannot make one gate mistake another's server."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from msgspec import Struct

from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.container import Container, Spec
from truegreen.sandbox.containers.steps import Steps
from truegreen.state.leaving import LEAVING


class Tenant(Struct, frozen=True):
    """Tenants share a loopback. Two trees' tests would use the same ports, and two browser gates often do."""

    tree: str
    browses: bool

    def gets_on_with(self, other: "Tenant") -> bool:
        return self.tree == other.tree and not (self.browses and other.browses)


class _Held(Struct):
    container: Container
    tenants: list[Tenant]


_HELD: dict[tuple[str, Spec], list[_Held]] = {}
_LOCK = Lock()


@contextmanager
def shared_container(
    client: Client, spec: Spec, steps: Steps, role: str, tenant: Tenant
) -> Iterator[Container]:
    """It lasts until the command ends."""
    with _LOCK:
        alike = _HELD.setdefault((client.name, spec), [])
        fitting = (
            one
            for one in alike
            if one.container.is_running and all(map(tenant.gets_on_with, one.tenants))
        )
        if (held := next(fitting, None)) is None:
            alike.append(held := _Held(Container(client, spec, steps, role), []))
            LEAVING.callback(held.container.close)
        held.tenants.append(tenant)
    try:
        yield held.container
    finally:
        with _LOCK:
            held.tenants.remove(tenant)
