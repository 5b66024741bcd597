"""Keeps a headless Chromium beside a gate's children, under any engine."""

import math
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

from msgspec import Struct

from truegreen.config.browser import Browser
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.chromium import last_lines, not_started, sidecar_flags
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Sandbox
from truegreen.state.codec import loads

_FETCH_SCRIPT = Path(__file__).with_name("fetch.sh")
_LISTENING = re.compile(r"DevTools listening on ws://(127\.0\.0\.1:\d+)/")
_START_SECONDS = 120
_END_SECONDS = 30
_POLL_SECONDS = 0.02


class Crash(NamedTuple):
    """How Chromium ended, when that was neither cleanly nor at our request."""

    exit: Exit
    last_lines: str


class _Version(Struct, rename={"product": "Browser"}):
    product: str


class Sidecar:
    """The browser of the gate that runs in `sandbox`.

    Chromium is supervised as any child is, so it ends when we do, however we end.
    """

    def __init__(self, sandbox: Sandbox, browser: Browser, flags: Sequence[str], log: Path) -> None:
        self._sandbox = sandbox
        self._browser = browser
        self._flags = flags
        self._log = log
        self._browser_sandbox = sandbox.open_browser_sandbox()
        self._stop = Event()
        self._thread: Thread | None = None
        # Where in the log the output of the present Chromium begins.
        self._log_start = 0
        # It stays set when Chromium is started again.
        self.crash: Crash | None = None
        # The URL of its DevTools server, and its name and version.
        self.endpoint = ""
        self.product = ""
        log.touch()

    def start(self, cancel: Event) -> None:
        """Start a new Chromium in place of the last.

        Raises `Refusal` unless it answers where the gate's children will ask.
        """
        self.settle(cancel)
        self.stop()
        self._stop.clear()
        self._log_start = self._log.stat().st_size
        profile = f"{self._sandbox.env['TMPDIR']}/chromium-{os.urandom(4).hex()}"
        flags = sidecar_flags(self._browser, self._flags, profile)
        argv = [self._browser_sandbox.chromium, *flags]
        # Nobody asks for a result, so a `Task` would hide an error that a thread prints.
        self._thread = Thread(target=self._run, args=(argv,), daemon=True)
        self._thread.start()

        deadline = time.monotonic() + _START_SECONDS
        address = self._wait_for_address(deadline, cancel)
        if address is None:
            return
        self.endpoint = f"http://{address}"
        if not self._answers(deadline, cancel) and not cancel.is_set():
            output = last_lines(self._output())
            message = f"Chromium did not answer the gate at {self.endpoint}:\n{output}"
            raise Refusal(Diagnostic("browser-unreachable", message))

    def settle(self, cancel: Event) -> None:
        """If Chromium no longer answers, wait to see how it ends. A crash takes a while."""
        deadline = time.monotonic() + _END_SECONDS
        if not self._is_running() or self._answers(deadline, cancel):
            return
        while self._is_running() and time.monotonic() < deadline:
            if cancel.wait(_POLL_SECONDS):
                return

    def stop(self) -> None:
        """End Chromium, and wait until it is gone."""
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _run(self, argv: Sequence[str]) -> None:
        ended = supervise(
            self._browser_sandbox.launcher,
            argv,
            {},
            outputs=(self._log, self._log),
            deadline=math.inf,
            should_stop=self._stop.is_set,
        )
        is_expected = ended.stopped or ended.clean
        if ended.out_of_memory or not is_expected:
            self.crash = Crash(ended, last_lines(self._output()))

    def _wait_for_address(self, deadline: float, cancel: Event) -> str | None:
        """The address on which Chromium says that it listens, or None if the run is cancelled."""
        while True:
            if listening := _LISTENING.search(self._output()):
                return listening[1]
            if not self._is_running() or time.monotonic() > deadline:
                raise Refusal(not_started(f"{self._output()}\n{self._crash_cause()}"))
            if cancel.wait(_POLL_SECONDS):
                return None

    def _crash_cause(self) -> str:
        """What the supervisor knows of a crash, and Chromium could not print itself."""
        if self.crash is None:
            return ""
        if self.crash.exit.out_of_memory:
            return "it ran out of memory"
        return self.crash.exit.start_error or ""

    def _answers(self, deadline: float, cancel: Event) -> bool:
        """Ask Chromium for its version, from the gate's own sandbox."""
        answer = self._log.with_suffix(".json")
        answer.write_bytes(b"")
        url = f"{self.endpoint}/json/version"
        supervise(
            self._sandbox,
            ["/bin/sh", "-c", _FETCH_SCRIPT.read_text(), "ask", url],
            {},
            outputs=(answer, self._log),
            deadline=deadline,
            should_stop=cancel.is_set,
        )
        try:
            self.product = loads(answer.read_bytes(), _Version).product
        except ValueError:
            return False
        return True

    def _output(self) -> str:
        with self._log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")
