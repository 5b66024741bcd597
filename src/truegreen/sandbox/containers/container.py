"""One running container, in which any number of children can run.

Its main process is a shell that reads our commands from standard input. That spares each child the
engine's `exec`. And when we end, however we end, the input closes and the container removes itself.
"""

import os
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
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
from truegreen.state import log
from truegreen.state.parallel import Task

_RUN_OPTIONS = (
    "--rm",
    "--interactive",
    "--init",
    "--pull=never",
    "--log-driver=none",
    "--no-healthcheck",
    f"--label={LABEL}",
    "--read-only",
    "--tmpfs=/tmp:exec,mode=1777",
    "--tmpfs=/var/tmp:exec,mode=1777",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    # To relabel mounts for SELinux would be to write to the user's repository.
    "--security-opt=label=disable",
    "--workdir=/",
    "--entrypoint=/bin/sh",
)
_SUPERVISOR_SCRIPT = Path(__file__).with_name("supervisor.sh")
_FACTS_SCRIPT = Path(__file__).with_name("facts.sh")
# The first start of a large image under `keep-id` copies it.
_START_SECONDS = 900
_END_SECONDS = 30
_KILLED_STATUS = 137
_END_OF_INPUT = b""


class ContainerSpec(Struct, frozen=True):
    """How to start a container. Gates whose specs are equal may share one."""

    image: str
    options: tuple[str, ...]
    caps: Caps
    # The table of the config that holds these caps.
    table: str = "sandbox"
    # The container whose network it joins.
    joins: "Container | None" = None


def mount(source: Path, target: Path | None = None, *, writable: bool = False) -> str:
    """The option that shows a folder of the host, by default at the same path."""
    fields = ["type=bind", f"source={source}", f"target={target or source}"]
    if not writable:
        fields.append("readonly=true")
    # Engines read it as a line of CSV.
    quoted = ['"' + field.replace('"', '""') + '"' for field in fields]
    return "--mount=" + ",".join(quoted)


class Container:
    """It starts in the background. `role` is part of its name.

    Its shell first prints facts about itself, up to `ready`. Each later line is from a child's
    supervisor, and begins with that child's id.
    """

    def __init__(self, client: Client, spec: ContainerSpec, steps: Steps, role: str) -> None:
        self.name = f"truegreen-{role}-{os.urandom(6).hex()}"
        self.caps = spec.caps
        self._client = client
        self._spec = spec
        self._steps = steps
        self._log = steps.file(f"{self.name}.log")
        self._facts: dict[str, str] = {}
        self._facts_ended = Event()
        self._commands = SimpleQueue[bytes]()
        self._inspection: Task[None] | None = None
        # It guards the next two.
        self._lock = Lock()
        self._mailboxes: dict[str, SimpleQueue[str]] = {}
        # The report that every child gets once the container has ended.
        self._final_report: str | None = None

        self._output, output_writer = os.pipe()
        self._process: subprocess.Popen[bytes] = self._start_client(output_writer)
        assert self._process.stdin
        self._input: IO[bytes] = self._process.stdin
        self._reader = Thread(target=self._read_output, daemon=True)
        self._reader.start()
        Thread(target=self._write_commands, daemon=True).start()
        self.send(f"supervisor={shlex.quote(_SUPERVISOR_SCRIPT.read_text())}")
        self.send(f"{_FACTS_SCRIPT.read_text()}echo ready yes")

    @property
    def is_running(self) -> bool:
        """True from the moment that it is made, even before it is ready."""
        return self._final_report is None

    def wait_until_ready(self, cancel: Event) -> None:
        """Raises `Refusal` unless it runs, can supervise children, and is held to its caps."""
        deadline = time.monotonic() + _START_SECONDS
        while not self._facts_ended.wait(0.05) and time.monotonic() < deadline:
            if cancel.is_set():
                raise Cancelled
        self._require_started()
        self._require_programs()
        self._require_caps()

    def spawn(
        self, argv: Sequence[str], env: Mapping[str, str], folder: Path, stdout: Path, stderr: Path
    ) -> SimpleQueue[str]:
        """Start a child under `supervisor.sh`, whose lines arrive in the queue."""
        child_id = os.urandom(8).hex()
        mailbox = SimpleQueue[str]()
        with self._lock:
            self._mailboxes[child_id] = mailbox
            if self._final_report:
                mailbox.put(self._final_report)
        log.command(argv)
        self.send(_spawn_command(child_id, argv, env, folder, stdout, stderr))
        return mailbox

    def send(self, command: str) -> None:
        """Queue a line for the shell. To wait on an engine would hold up every deadline."""
        self._commands.put(os.fsencode(f"{command}\n"))

    def close(self) -> None:
        """When this returns, the container is gone."""
        if self._inspection:
            self._inspection.result()
        self._commands.put(_END_OF_INPUT)
        self._reader.join(_END_SECONDS)
        if self._process.returncode != 0:
            with suppress(Refusal):
                self._client.call("kill", self.name)
                self._client.call("rm", "--force", "--volumes", self.name)
            self._process.kill()
        elif not self._steps.run:
            self._log.unlink(missing_ok=True)

    def _run_command(self) -> list[str]:
        argv = [str(self._client.program), "run", f"--name={self.name}", *_RUN_OPTIONS]
        argv += self._client.run_options
        argv += cap_options(self.caps)
        if self.caps.names:
            argv.append("--cgroupns=private")
        return [*argv, *self._spec.options, self._spec.image, "-s"]

    def _start_client(self, output_writer: int) -> "subprocess.Popen[bytes]":
        argv = self._run_command()
        log.command(argv)
        self._steps.keep(f"{self.name}.command", shlex.join(argv))
        # The client holds what lets it finish without us. One is the reading end of its output,
        # since a broken pipe would end it before its container.
        held = [self._output]
        if self._spec.joins:
            # The other is the joined container's input, so that this one ends first. Podman will
            # not remove a container that another depends on, and even starts it again, with an
            # input that never closes.
            held.append(self._spec.joins._input.fileno())
        with self._log.open("ab") as stderr, open(output_writer, "wb") as stdout:
            return subprocess.Popen(
                argv,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                cwd="/",
                pass_fds=held,
                start_new_session=True,
            )

    def _require_started(self) -> None:
        if "ready" in self._facts:
            return
        self._client.require()
        what = f"{self._client.name} failed to start the container"
        hint = "The image needs /bin/sh, and the engine its init program: catatonit or tini."
        raise step_failed("launch-failed", what, self._log, hint)

    def _require_programs(self) -> None:
        if program := self._facts.get("lacks"):
            message = f"the image has no `{program}`, which supervises children"
            hint = "Any Debian, Ubuntu, Fedora or Alpine base has it, and so does busybox."
            raise Refusal(Diagnostic("image-unfit", message, hint))

    def _require_caps(self) -> None:
        engine = self._client.name
        cause = f"{engine} accepted this cap, but the container's cgroup does not hold it"
        hint = (
            "Remove the cap, or use an engine that can. "
            "Rootless ones need cgroup v2, with controllers delegated."
        )
        problems = [
            Diagnostic("cap-unenforced", f"{self._spec.table}.{name}: {cause}", hint)
            for name in unenforced(self.caps, self._facts)
        ]
        if problems:
            raise Refusal(*problems)

    def _write_commands(self) -> None:
        with suppress(OSError):  # If it has ended, the reader says so.
            for command in iter(self._commands.get, _END_OF_INPUT):
                self._input.write(command)
                self._input.flush()
            self._input.close()

    def _read_output(self) -> None:
        with open(self._output, "rb") as output:
            for line in output:
                first, _, rest = line.decode(errors="replace").strip().partition(" ")
                if not self._facts_ended.is_set():
                    self._note_fact(first, rest)
                elif mailbox := self._mailboxes.get(first):
                    mailbox.put(rest)
        self._report_end(self._process.wait())
        self._facts_ended.set()

    def _note_fact(self, name: str, value: str) -> None:
        self._facts[name] = value
        if name == "ready":
            if self._steps.run:
                self._inspection = Task(self._inspect)
            self._facts_ended.set()

    def _report_end(self, status: int) -> None:
        report = f"error the container ended with status {status}; see {self._log}"
        if status == _KILLED_STATUS and self.caps.memory:
            report = f"memory {status}"
        with self._lock:
            self._final_report = report
            for mailbox in self._mailboxes.values():
                mailbox.put(report)

    def _inspect(self) -> None:
        with suppress(Refusal, OSError):
            answer = self._client.call("container", "inspect", self.name)
            self._steps.keep(f"{self.name}.inspect.json", answer.stdout)


def _spawn_command(
    child_id: str,
    argv: Sequence[str],
    env: Mapping[str, str],
    folder: Path,
    stdout: Path,
    stderr: Path,
) -> str:
    """The line that feeds `supervisor.sh`, after the settings that it reads, to a new shell."""
    settings = {
        "id": child_id,
        "folder": str(folder),
        "stdout": str(stdout),
        "stderr": str(stderr),
        "program": argv[0],
        "search": env["PATH"],
    }
    lines = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    marked = {**env, "TRUEGREEN_CHILD": child_id}
    variables = shlex.join(f"{name}={value}" for name, value in marked.items())
    # With no program between them, `env` would take a command that holds a `=` for a variable.
    lines.append(f'start() {{ exec env -i -- {variables} "$setsid" {shlex.join(argv)}; }}')
    feed = f"printf '%s\\n' {shlex.join(lines)} \"$supervisor\""
    failure = f"{child_id} error no process can start, as at the cap on pids"
    # The second `setsid` finds itself a leader, and so forks.
    return f"{feed} | setsid setsid /bin/sh || echo '{failure}'"
