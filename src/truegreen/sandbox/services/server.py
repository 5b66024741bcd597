"""One start of one service, under any engine."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event, Thread

from truegreen.config.services import Service
from truegreen.model.outcome import Cancelled, Exit
from truegreen.sandbox import on_demand
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Launcher, Sandbox, ServiceSandbox
from truegreen.sandbox.services import ports

_FOLDER_VARIABLE = "TRUEGREEN_SERVICE_DIR"
_POLL_SECONDS = 0.05
_KEPT_ANSWER_BYTES = 2000
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" && exec "$@"')
# In the kernel's table of sockets, 0A is the state of one that listens.
_UNTIL_LISTENING = (
    'until grep -qs ":$0 [0-9A-F:]* 0A " /proc/net/tcp /proc/net/tcp6; do sleep 0.05; done'
)


class Server:
    """A service beside the gate that runs in `sandbox`. `place` is where its own program runs.

    It is supervised as any child is, so it ends when we do, however we end. The methods that wait
    raise `Cancelled` once `cancel` is set. A command whose log `is_flooded` is ended.
    """

    def __init__(
        self,
        config: Service,
        sandbox: Sandbox,
        place: ServiceSandbox,
        log: Path,
        cancel: Event,
        is_flooded: Callable[[Path], bool],
    ) -> None:
        self.config = config
        self.log = log
        # What `ready` said last. In the log, its refusals would bury the service's own words.
        self._answer = log.with_suffix(".ready")
        self._sandbox = sandbox
        self._place = place
        self._cancel = cancel
        self._is_flooded = is_flooded
        self._stop = Event()
        self._has_ended = Event()
        self._thread: Thread | None = None
        self._deadline = time.monotonic() + config.timeout
        # How it ended, if that was not at our request.
        self.death: Exit | None = None

    def start(self) -> None:
        """Start it, and do not wait."""
        self._deadline = time.monotonic() + self.config.timeout
        # Nobody asks for a result, so a `Task` would hide an error that a thread prints.
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def wait_until_ready(self, *, on_host_network: bool) -> bool:
        """Whether its `port` and its `ready` came to hold in time, and it still runs."""
        port = self.config.port
        if port and on_host_network:
            is_ready = self._until(lambda: ports.accepts(port))
        elif port:
            listens = ["/bin/sh", "-c", _UNTIL_LISTENING, f"{port:04X}"]
            is_ready = self._run_beside(self._sandbox, listens, {}, self.log).clean
        else:
            is_ready = True
        if is_ready and self.config.ready:
            is_ready = self._until(self.says_ready)
            if not is_ready and self.death is None:
                with self.log.open("ab") as log:
                    log.write(self._answer.read_bytes()[-_KEPT_ANSWER_BYTES:])
        return is_ready and self.death is None

    def says_ready(self) -> bool:
        """Ask its `ready` command, once."""
        assert self.config.ready
        argv = _started_in(self._place.start_in, self.config.ready)
        self._answer.write_bytes(b"")
        return self._run_beside(self._place.launcher, argv, self._variables(), self._answer).clean

    def has_a_rival(self) -> bool:
        """Whether a process that is not ours is seen to listen on its port of the host."""
        return bool(self.config.port and on_demand.listening_ports().get(self.config.port))

    def set_up(self) -> Exit:
        """Run its `setup` as a child of the gate, with a `timeout` of its own."""
        assert self.config.setup
        self._deadline = time.monotonic() + self.config.timeout
        variables = self._variables()
        if self.config.image:
            # Its folder and its programs are in another container.
            del variables[_FOLDER_VARIABLE]
            variables.pop("PATH", None)
        argv = _started_in(self._sandbox.root, self.config.setup)
        return self._run_beside(self._sandbox, argv, variables, self.log)

    def settle(self, seconds: float) -> None:
        """Give the report of a death that long to arrive."""
        self._has_ended.wait(seconds)

    def stop(self) -> None:
        """End it, and wait until it is gone."""
        self._stop.set()
        if self._thread:
            self._thread.join()
        self._answer.unlink(missing_ok=True)

    def _variables(self) -> dict[str, str]:
        return {**self.config.set_env, _FOLDER_VARIABLE: str(self._place.data)}

    def _run(self) -> None:
        ended = Exit(start_error="its supervisor failed")
        try:
            ended = supervise(
                self._place.launcher,
                _started_in(self._place.start_in, self.config.run or self._place.command),
                self._variables(),
                outputs=(self.log, self.log),
                deadline=math.inf,
                should_stop=lambda: self._stop.is_set() or self._is_flooded(self.log),
            )
        finally:
            was_asked = ended.stopped and self._stop.is_set()
            if ended.out_of_memory or not was_asked:
                self.death = ended
            self._has_ended.set()

    def _until(self, holds: Callable[[], bool]) -> bool:
        while not holds():
            if self._cancel.wait(_POLL_SECONDS):
                raise Cancelled
            if self.death or time.monotonic() > self._deadline:
                return False
        return True

    def _run_beside(
        self, launcher: Launcher, argv: Sequence[str], env: Mapping[str, str], log: Path
    ) -> Exit:
        ended = supervise(
            launcher,
            argv,
            env,
            outputs=(log, log),
            deadline=self._deadline,
            should_stop=lambda: bool(self._cancel.is_set() or self.death or self._is_flooded(log)),
        )
        if self._cancel.is_set():
            raise Cancelled
        return ended


def _started_in(folder: Path, command: str | Sequence[str]) -> list[str]:
    if isinstance(command, str):
        command = ("/bin/sh", "-c", command)
    return [*_IN_FOLDER, str(folder), *command]
