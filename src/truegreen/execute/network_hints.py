"""After a failure, says how a gate could get the server or the network that it seems to lack."""

import json
import re
from collections.abc import Iterator

from truegreen.context.gate import ResolvedGate
from truegreen.model.verdict import Diagnostic

_NO_NETWORK = (
    r"ENOTFOUND|EAI_AGAIN|ENETUNREACH|Network is unreachable|name resolution|not resolve host"
)
_NOBODY_LISTENS = r"(?i)ECONNREFUSED|CONNECTION.REFUSED|Connect call failed|Can't reach database"
_LOCAL_PORT = r"""(?:(?:localhost|127\.0\.0\.1|::1\]?)(?::|['"`], )|\bport )`?(\d{2,5})\b"""
_SOCKET = r"/[\w./-]{0,200}(?:\.s\.PGSQL\.\d+|\.sock(?:et)?)\b"
_NO_SOCKET = r"ENOENT|No such file|ECONNREFUSED|refused|(?:Can't|Cannot|Failed to) connect"
_NAME_BY_PORT = {5432: "db", 3306: "db", 27017: "db", 6379: "redis"}


def network_hints(gate: ResolvedGate, printed: str) -> Iterator[Diagnostic]:
    """At most one hint, going by what the gate has `printed`."""
    is_isolated = gate.engine.is_isolated
    is_private = not gate.engine.shares_host_network(gate.network)
    socket = _missing_socket(printed)
    if socket and is_isolated:
        yield _socket_hint(gate, socket)
    elif is_private and gate.network == "none" and re.search(_NO_NETWORK, printed):
        message = "the gate has no network but its own loopback"
        hint = f'If it must have one, add network = "private" under {gate.table}.'
        if gate.services:
            hint = f"Its services are at localhost, and have no other name. {hint}"
        yield Diagnostic("network-withheld", message, hint)
    elif address := _refused_at_hostname(gate, printed):
        hint = (
            "Have the server listen on every address, and not on localhost alone, "
            "as with `vite --host` or `listen(PORT, '0.0.0.0')`."
        )
        yield Diagnostic("hostname-refused", f"nothing listened at {address}", hint)
    elif re.search(_NOBODY_LISTENS, printed):
        yield from _refusal_hints(gate, _refused_port(printed), is_private=is_private)


def _refusal_hints(
    gate: ResolvedGate, port: int | None, *, is_private: bool
) -> Iterator[Diagnostic]:
    if port in {service.port for service in gate.services.values()} - {None}:
        return
    hint = f"If it needs a database or another server, {_how_to_declare(gate, port)}."
    if is_private:
        hint += ' To use one that already runs here, add network = "host" there instead.'
        yield Diagnostic("loopback-private", "the gate's localhost is not this machine's", hint)
    elif port:
        yield Diagnostic("service-missing", f"nothing listened on port {port}", hint)


def _socket_hint(gate: ResolvedGate, socket: str) -> Diagnostic:
    message = f"the gate cannot reach this machine's Unix socket {socket}"
    if re.search(r"docker|podman", socket):
        hint = (
            f"In place of a container that a test starts, {_how_to_declare(gate, None)}. "
            'Or add engine = "none" there.'
        )
        return Diagnostic("socket-withheld", message, hint)
    way = "have the tests connect to localhost"
    port = None
    if postgres := re.search(r"PGSQL\.(\d+)", socket):
        way = 'add set_env = { PGHOST = "localhost" }'
        port = int(postgres[1])
    if gate.services:
        hint = f"To reach its service by TCP, {way} under {gate.table}."
    else:
        hint = f"To give the gate a server of its own, {_how_to_declare(gate, port)}. Also {way}."
    return Diagnostic("socket-withheld", message, hint)


def _how_to_declare(gate: ResolvedGate, port: int | None) -> str:
    """The lines of config that would start a server at this port."""
    declared = gate.context.policy.services
    fitting = [name for name, service in declared.items() if port and service.port == port]
    name = _NAME_BY_PORT.get(port or 0, "server")
    if name in declared:
        name = f"{name}-{port or 2}"
    names = json.dumps([*gate.services, *(fitting[:1] or [name])])
    use = f"put services = {names} under {gate.table}"
    if fitting:
        return use
    keys = "`run` and `port`"
    if port:
        keys = f"`run` and port = {port}"
    return f"write [services.{name}] with {keys}, and {use}"


def _missing_socket(printed: str) -> str | None:
    for line in printed.splitlines():
        if re.search(_NO_SOCKET, line) and (found := re.search(_SOCKET, line)):
            return found[0]
    return None


def _refused_at_hostname(gate: ResolvedGate, printed: str) -> str | None:
    hostname = gate.context.policy.sandbox.hostname
    if not hostname:
        return None
    for line in printed.splitlines():
        found = re.search(rf"\b{re.escape(hostname)}(?::\d+)?", line)
        if found and re.search(_NOBODY_LISTENS, line):
            return found[0]
    return None


def _refused_port(printed: str) -> int | None:
    for line in printed.splitlines():
        if re.search(_NOBODY_LISTENS, line) and (found := re.search(_LOCAL_PORT, line)):
            return int(found[1])
    return None
