"""One running container, in which any number of children can run.

Its main process is a shell that reads our commands from standard input. That spares each child the engine's `exec`,
and when we end, however we end, the input closes and the container removes itself.
"""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import IO

from msgspec import Struct

from truegreen.config.caps import Caps
from truegreen.model.outcome import Cancelled
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.containers.client import LABEL, Client
from truegreen.sandbox.containers.enforcement import cap_options, unenforced
from truegreen.sandbox.containers.steps import Steps, step_failed
from truegreen.state.parallel import in_background

_ALWAYS = (
    *(
        "--rm",
        "--interactive",
        "--init",
        "--pull=never",
        "--log-driver=none",
        "--no-healthcheck",
        f"--label={LABEL}",
    ),
    *("--read-only", "--tmpfs=/tmp:exec,mode=1777", "--tmpfs=/var/tmp:exec,mode=1777"),
    # To relabel mounts for SELinux would be to write to the user's repository.
    *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable"),
    *("--workdir=/", "--entrypoint=/bin/sh"),
)
# The first start of a large image under `keep-id` copies it.
_START_SECONDS = 900
_END_SECONDS = 30
_KILLED = 137


class Spec(Struct, frozen=True):
    image: str
    options: tuple[str, ...]
    caps: Caps
    # The table of the config that holds these caps.
    table: str = "sandbox"
    # The container whose network it joins.
    beside: "Container | None" = None


def mount(source: Path, target: Path | None = None, *, writable: bool = False) -> str:
    fields = [
        "type=bind",
        f"source={source}",
        f"target={target or source}",
        *([] if writable else ["readonly=true"]),
    ]
    return "--mount=" + ",".join('"' + field.replace('"', '""') + '"' for field in fields)


class Container:
    def __init__(self, client: Client, spec: Spec, steps: Steps, role: str) -> None:
        """It starts in the background."""
        self.name = f"truegreen-{role}-{os.urandom(6).hex()}"
        self.caps = spec.caps
        self._client, self._spec, self._steps = client, spec, steps
        self._facts: dict[str, str] = {}
        self._greeted, self._lock = Event(), Lock()
        self._commands = SimpleQueue[bytes]()
        self._mailboxes: dict[str, SimpleQueue[str]] = {}
        # What every child is told once the container has ended.
        self._last_word: str | None = None
        self._inspected: Callable[[], None] = lambda: None
        caps = [*cap_options(spec.caps), *(["--cgroupns=private"] if spec.caps.names else [])]
        argv = [
            str(client.program),
            "run",
            f"--name={self.name}",
            *_ALWAYS,
            *client.always,
            *caps,
            *spec.options,
            spec.image,
            "-s",
        ]
        self.log = steps.file(f"{self.name}.log")
        steps.keep(f"{self.name}.command", shlex.join(argv))
        # The client holds what lets it finish without us. Its own output, since a broken pipe would end it before its
        # container. And the other container's input, so that this one ends first: Podman will not remove a container
        # that another depends on, and even starts it again, with an input that never closes.
        self._output, output = os.pipe()
        held = [self._output, *([spec.beside._input.fileno()] if spec.beside else [])]
        with self.log.open("ab") as log, open(output, "wb") as stdout:
            self._process: subprocess.Popen[bytes] = subprocess.Popen(
                argv,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=log,
                cwd="/",
                pass_fds=held,
                start_new_session=True,
            )
        assert self._process.stdin
        self._input: IO[bytes] = self._process.stdin
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()
        Thread(target=self._speak, daemon=True).start()
        here = Path(__file__).parent
        self.send(f"supervisor={shlex.quote((here / 'supervisor.sh').read_text())}")
        self.send(f"{(here / 'facts.sh').read_text()}echo ready yes")

    def wait_until_ready(self, cancel: Event) -> None:
        """Raises `Refusal` unless it runs, has the programs that the supervisor needs, and is held to its caps."""
        deadline = time.monotonic() + _START_SECONDS
        while not self._greeted.wait(0.05) and time.monotonic() < deadline:
            if cancel.is_set():
                raise Cancelled
        engine = self._client.name
        if "ready" not in self._facts:
            self._client.require()
            hint = "The image needs /bin/sh, and the engine its init program: catatonit or tini."
            raise step_failed(
                "launch-failed", f"{engine} failed to start the container", self.log, hint
            )
        if lacking := self._facts.get("lacks"):
            hint = "Any Debian, Ubuntu, Fedora or Alpine base has it, and so does busybox."
            raise Refusal(
                Diagnostic(
                    "image-unfit", f"the image has no `{lacking}`, which supervises children", hint
                )
            )
        if ignored := unenforced(self.caps, self._facts):
            hint = "Remove the cap, or use an engine that can. Rootless ones need cgroup v2, with controllers delegated."
            cause = f"{engine} accepted this cap, but the container's cgroup does not hold it"
            raise Refusal(
                *(
                    Diagnostic("cap-unenforced", f"{self._spec.table}.{n}: {cause}", hint)
                    for n in ignored
                )
            )

    @property
    def is_running(self) -> bool:
        return self._last_word is None

    def spawn(
        self, argv: Sequence[str], env: Mapping[str, str], folder: Path, outputs: Sequence[Path]
    ) -> SimpleQueue[str]:
        """Start a child under `supervisor.sh`, whose lines arrive in the queue."""
        child, mailbox = os.urandom(8).hex(), SimpleQueue[str]()
        with self._lock:
            self._mailboxes[child] = mailbox
            if self._last_word:
                mailbox.put(self._last_word)
        settings = {
            "id": child,
            "folder": folder,
            "stdout": outputs[0],
            "stderr": outputs[1],
            "program": argv[0],
        }
        lines = [
            f"{name}={shlex.quote(str(value))}"
            for name, value in {**settings, "search": env["PATH"]}.items()
        ]
        variables = shlex.join(
            f"{name}={value}" for name, value in {**env, "TRUEGREEN_CHILD": child}.items()
        )
        # With no program between them, `env` would take a command that holds a `=` for a variable.
        lines.append(f'start() {{ exec env -i -- {variables} "$setsid" {shlex.join(argv)}; }}')
        # The second `setsid` finds itself a leader, and so forks.
        feed = f"printf '%s\\n' {shlex.join(lines)} \"$supervisor\""
        self.send(
            f"{feed} | setsid setsid /bin/sh || echo '{child} error no process can start, as at the cap on pids'"
        )
        return mailbox

    def send(self, command: str) -> None:
        """Never waits: an engine that has stopped reading would hold up every deadline."""
        self._commands.put(os.fsencode(f"{command}\n"))

    def close(self) -> None:
        """When this returns, the container is gone."""
        self._inspected()
        self._commands.put(b"")
        self._listener.join(_END_SECONDS)
        if self._process.returncode != 0:
            with suppress(Refusal):
                self._client.call("kill", self.name)
                self._client.call("rm", "--force", "--volumes", self.name)
            self._process.kill()
        elif not self._steps.run:
            self.log.unlink(missing_ok=True)

    def _speak(self) -> None:
        with suppress(OSError):  # If it has ended, the listener says so.
            for command in iter(self._commands.get, b""):
                self._input.write(command)
                self._input.flush()
            self._input.close()

    def _lines(self) -> Iterator[bytes]:
        with open(self._output, "rb") as output:
            yield from output

    def _listen(self) -> None:
        for line in self._lines():
            first, _, rest = line.decode(errors="replace").strip().partition(" ")
            if self._greeted.is_set():
                if mailbox := self._mailboxes.get(first):
                    mailbox.put(rest)
            else:
                self._facts[first] = rest
                if first == "ready":
                    self._inspected = (
                        in_background(self._inspect) if self._steps.run else self._inspected
                    )
                    self._greeted.set()
        code = self._process.wait()
        with self._lock:
            cause = f"the container ended with status {code}; see {self.log}"
            self._last_word = (
                f"memory {code}" if code == _KILLED and self.caps.memory else f"error {cause}"
            )
            for mailbox in self._mailboxes.values():
                mailbox.put(self._last_word)
        self._greeted.set()

    def _inspect(self) -> None:
        with suppress(Refusal, OSError):
            self._steps.keep(
                f"{self.name}.inspect.json",
                self._client.call("container", "inspect", self.name).stdout,
            )
