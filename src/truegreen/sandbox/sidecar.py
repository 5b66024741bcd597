"""Keeps a headless Chromium beside a gate's children, under any engine."""

import math
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from threading import Event, Thread

from msgspec import Struct

from truegreen.config.browser import Browser
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.chromium import last_words, not_started, sidecar_flags
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Sandbox
from truegreen.state.codec import loads

_ASK = Path(__file__).with_name("fetch.sh")
_LISTENING = re.compile(r"DevTools listening on ws://(127\.0\.0\.1:\d+)/")
_START_SECONDS, _END_SECONDS = 120, 30


class _Version(Struct, rename={"product": "Browser"}):
    product: str


class Sidecar:
    """`sandbox` is the gate's. Chromium is supervised as any child is, so it ends when we do, however we end."""

    def __init__(self, sandbox: Sandbox, browser: Browser, flags: Sequence[str], log: Path) -> None:
        self._sandbox, self._browser, self._flags, self._log = sandbox, browser, flags, log
        self._beside = sandbox.beside()
        self._stop = Event()
        self._thread: Thread | None = None
        self._said_before = 0
        # How it ended, and its last words, if it ever did so neither cleanly nor at our request.
        self.crash: tuple[Exit, str] | None = None
        self.endpoint = self.product = ""
        log.touch()

    def start(self, cancel: Event) -> None:
        """Replace it with a new one. Raises `Refusal` unless that answers where the gate's children will ask."""
        self.settle(cancel)
        self.stop()
        self._stop.clear()
        self._said_before = self._log.stat().st_size
        profile = f"{self._sandbox.env['TMPDIR']}/chromium-{os.urandom(4).hex()}"
        argv = [self._beside.chromium, *sidecar_flags(self._browser, self._flags, profile)]
        self._thread = Thread(target=self._run, args=(argv,), daemon=True)
        self._thread.start()
        deadline = time.monotonic() + _START_SECONDS
        while not (found := _LISTENING.search(self._said())):
            if not self._thread.is_alive() or time.monotonic() > deadline:
                cause = self.crash and (
                    "it ran out of memory"
                    if self.crash[0].out_of_memory
                    else self.crash[0].start_error
                )
                raise Refusal(not_started(f"{self._said()}\n{cause or ''}"))
            if cancel.wait(0.02):
                return
        self.endpoint = f"http://{found[1]}"
        if not self._answers(deadline, cancel) and not cancel.is_set():
            message = (
                f"Chromium did not answer the gate at {self.endpoint}:\n{last_words(self._said())}"
            )
            raise Refusal(Diagnostic("browser-unreachable", message))

    def settle(self, cancel: Event) -> None:
        """A crash takes a while. If it no longer answers, wait to see how it ends."""
        deadline = time.monotonic() + _END_SECONDS
        if self._thread and self._thread.is_alive() and not self._answers(deadline, cancel):
            while self._thread.is_alive() and time.monotonic() < deadline and not cancel.wait(0.02):
                pass

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, argv: Sequence[str]) -> None:
        outputs = (self._log, self._log)
        ended = supervise(
            self._beside,
            argv,
            {},
            outputs=outputs,
            deadline=math.inf,
            should_stop=self._stop.is_set,
        )
        if ended.out_of_memory or not (ended.stopped or ended.clean):
            self.crash = ended, last_words(self._said())

    def _answers(self, deadline: float, cancel: Event) -> bool:
        answer = self._log.with_suffix(".json")
        answer.write_bytes(b"")
        argv = ["/bin/sh", "-c", _ASK.read_text(), "ask", f"{self.endpoint}/json/version"]
        supervise(
            self._sandbox,
            argv,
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

    def _said(self) -> str:
        with self._log.open("rb") as log:
            log.seek(self._said_before)
            return log.read().decode(errors="replace")
