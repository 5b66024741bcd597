"""Keeps a gate's services up for one listing or one round, and says what went wrong with them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from truegreen.execute.logs import is_flooded, keep_ends, tail
from truegreen.execute.workspace import Workspace
from truegreen.model.trace import ServiceStart
from truegreen.model.verdict import Diagnostic
from truegreen.runners.exits import describe
from truegreen.sandbox.services import ports
from truegreen.sandbox.services.server import Server
from truegreen.state.files import renew

_SHOWN_LINES = 15
# A shell's status for a program that it cannot find.
_NOT_FOUND = 127
# A test can fail for want of a service before we hear of its death.
_SETTLE_SECONDS = 0.1
_SETTLE_SECONDS_AFTER_FAILURE = 0.5


class ServiceFailure(Exception):
    """A service cannot be had, so nothing may run."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


class Services:
    """Each starts with an empty folder. They are gone at the end of `stopping`."""

    def __init__(self, workspace: Workspace) -> None:
        gate = workspace.gate
        self._workspace = workspace
        self._configs = gate.services
        self._is_on_host = gate.engine.shares_host_network(gate.network)
        self._servers: dict[str, Server] = {}
        self._closing = ExitStack()

    @contextmanager
    def stopping(self) -> Iterator[None]:
        """The block in which they may be started. There a death ends the gate's children."""
        self._workspace.has_lost_service = self._has_death
        with self._closing:
            self._closing.callback(self._forget)
            yield

    def start(self) -> None:
        """Unless they run, start them and set them up. Raises `ServiceFailure` and `Cancelled`."""
        if self._servers:
            return
        workspace = self._workspace
        if self._is_on_host:
            places = [str(config.port or name) for name, config in self._configs.items()]
            self._closing.enter_context(ports.turn_at(places, workspace.stop))
        for name in self._configs:
            self._servers[name] = self._new_server(name)
        with workspace.traced():
            began = self._position()
            if self._is_on_host:
                self._refuse_taken_places()
            for server in self._servers.values():
                server.start()
            for name in self._servers:
                self._wait_for(name)
            ready = self._position()
            for name in self._servers:
                self._set_up(name)
            workspace.service_starts.append(ServiceStart(began, ready, self._position()))

    def deaths(self, *, after_failure: bool) -> list[Diagnostic]:
        """The services that have ended by themselves, each with its last words."""
        found = []
        for name, server in self._servers.items():
            server.settle(_SETTLE_SECONDS_AFTER_FAILURE if after_failure else _SETTLE_SECONDS)
            if server.death:
                what = f"{_ending_of(server)} while the gate ran"
                found.append(self._problem("service-ended", name, what, _hint_after_end(server)))
        return found

    def _new_server(self, name: str) -> Server:
        workspace = self._workspace
        config = self._configs[name]
        data = renew(workspace.service_data / name)
        data.chmod(0o700)
        log = workspace.service_log(name)
        log.write_bytes(b"")
        place = self._closing.enter_context(workspace.sandbox.open_service(config, data))
        server = Server(config, workspace.sandbox, place, log, workspace.stop, is_flooded)
        self._closing.callback(_end, server)
        return server

    def _refuse_taken_places(self) -> None:
        """Tests and set-ups would otherwise use, and write to, a server of the user's own."""
        for name, server in self._servers.items():
            port = server.config.port
            if port and ports.stays_taken(port):
                raise self._taken(name)
            if not port and server.says_ready():
                raise self._taken(name)

    def _wait_for(self, name: str) -> None:
        server = self._servers[name]
        is_ready = server.wait_until_ready(on_host_network=self._is_on_host)
        # A container's processes are not our descendants, so they cannot be told from others.
        can_tell_rivals = self._is_on_host and self._workspace.gate.engine.image is None
        if can_tell_rivals and server.has_a_rival():
            raise self._taken(name)
        if server.death:
            what = f"{_ending_of(server)} before it was ready"
            hint = _hint_after_end(server)
            raise ServiceFailure(self._problem("service-failed", name, what, hint))
        if not is_ready:
            what = f"was not ready after {server.config.timeout:g} s"
            hint = f"Check `port` and `ready` under [services.{name}], or raise its `timeout`."
            raise ServiceFailure(self._problem("service-failed", name, what, hint))

    def _set_up(self, name: str) -> None:
        server = self._servers[name]
        if not server.config.setup:
            return
        ended = server.set_up()
        if ended.clean:
            return
        if deaths := self.deaths(after_failure=True):
            raise ServiceFailure(deaths[0])
        what = f"was not set up: its `setup` {describe(ended)}"
        hint = None
        if ended.timed_out:
            hint = f"Find what hangs, or raise `timeout` under [services.{name}]."
        raise ServiceFailure(self._problem("service-failed", name, what, hint))

    def _taken(self, name: str) -> ServiceFailure:
        gate = self._workspace.gate
        port = self._configs[name].port
        found = f"port {port} belongs to another server"
        if port is None:
            found = "its `ready` succeeds before it is started, so another server answers"
        message = (
            f"the service {name} cannot be had: {found}, and the gate shares this machine's network"
        )
        hint = (
            f"Stop that server, or give [services.{name}] a free `port`, "
            f"and tell the tests of it with `set_env` under {gate.table}."
        )
        return ServiceFailure(Diagnostic("service-port-taken", message, hint))

    def _problem(self, kind: str, name: str, what: str, hint: str | None) -> Diagnostic:
        message = f"the service {name} {what}"
        log = self._servers[name].log
        if last_words := tail(log, _SHOWN_LINES):
            message += f"\nthe end of {log.name}:\n{last_words}"
        return Diagnostic(kind, message, hint)

    def _position(self) -> int:
        tracing = self._workspace.tracing
        return tracing.now() if tracing else 0

    def _has_death(self) -> bool:
        return any(server.death for server in self._servers.values())

    def _forget(self) -> None:
        self._servers = {}


def _end(server: Server) -> None:
    server.stop()
    if is_flooded(server.log):
        keep_ends(server.log)


def _ending_of(server: Server) -> str:
    assert server.death
    if is_flooded(server.log):
        return "printed more than a log may hold"
    return describe(server.death)


def _hint_after_end(server: Server) -> str | None:
    assert server.death
    if server.death.clean:
        return "A service must stay in the foreground. End its script with `exec` and the server."
    if server.death.code == _NOT_FOUND:
        return "Install the program, or put its folder on PATH."
    return None
