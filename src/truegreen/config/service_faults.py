"""The rules for services that their types cannot express."""

from collections.abc import Iterator, Mapping

from truegreen.config.children import MANY_FILES
from truegreen.config.faults import Fault, Key, name_faults, nearest
from truegreen.config.gates import GateTable
from truegreen.config.services import Service


def service_faults(name: str, service: Service) -> Iterator[Fault]:
    """Every fault of one `[services.NAME]`, but for the names of its variables."""
    key = ("services", name)
    yield from name_faults(*key)
    if (service.run is None) == (service.image is None):
        hint = 'Give it a command, as in run = "redis-server", or an image, as in image = "redis".'
        yield Fault(key, "a service needs exactly one of `run` and `image`", hint)
    if service.command and service.image is None:
        cause = "this is only for a service with an `image`"
        yield Fault((*key, "command"), cause, "Put it into `run`.")
    if service.port is None and service.ready is None:
        hint = "Give it a `port`, or a `ready` command that succeeds once it answers."
        yield Fault(key, "nothing tells when this service is ready", hint)
    texts = ["".join(command) for command in service.commands]
    if "\0" in "".join([*texts, *service.set_env.values()]):
        yield Fault(key, "a command or a variable holds a NUL character", "Remove it.")


def use_faults(key: Key, gate: GateTable, services: Mapping[str, Service]) -> Iterator[Fault]:
    """Every fault of the `services` of one gate, which has some."""
    key = (*key, "services")
    by_port: dict[int, str] = {}
    for name in gate.services:
        if name not in services:
            yield Fault(key, f"there is no service {name!r}", nearest(name, services))
        elif gate.services.count(name) > 1:
            yield Fault(key, f"{name!r} is named twice", "Name it once.")
            return
        elif (port := services[name].port) and by_port.setdefault(port, name) != name:
            cause = f"{by_port[port]!r} and {name!r} both have port {port}"
            yield Fault(key, cause, "Give one of them another.")
    if gate.inputs is not None:
        cause = "`inputs` would hide a change to a file that a service opens"
        yield Fault(key, cause, "Remove `inputs`.")
    if gate.self_contained or (gate.each and MANY_FILES in (gate.run or ())):
        cause = "a gate that is judged as a linter cannot have services"
        yield Fault(key, cause, "Use `{file}`, without `self_contained`.")
