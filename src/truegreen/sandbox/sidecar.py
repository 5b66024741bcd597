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
from truegreen.sandbox.chromium import sidecar_flags
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Sandbox
from truegreen.state.codec import loads

_ASK = Path(__file__).with_name("ask.sh")
_LISTENING = re.compile(rb"DevTools listening on ws://(127\.0\.0\.1:\d+)/")
_NO_SANDBOX = re.compile(r"without --no-sandbox|No usable sandbox|SUID sandbox|zygote_host_impl|namespace", re.I)
_START_SECONDS = 120


class _Version(Struct, rename={"product": "Browser"}):
    product: str


class Sidecar:
    """`sandbox` is the gate's. Chromium is supervised as any child is, so it ends when we do, however we end."""

    def __init__(self, sandbox: Sandbox, browser: Browser, loopback_name: str | None, log: Path) -> None:
        self._sandbox, self._log = sandbox, log
        self._beside = sandbox.beside()
        profile = f"{sandbox.env['TMPDIR']}/chromium-{os.urandom(4).hex()}"
        flags = sidecar_flags(browser, loopback_name, profile)
        self._stop = Event()
        self._thread = Thread(target=self._run, args=([self._beside.chromium, *flags],), daemon=True)
        # Set once Chromium has ended without being asked to.
        self.ended: Exit | None = None
        self.endpoint = self.product = ""
        log.write_bytes(b"")
        self._thread.start()

    def wait_until_ready(self, cancel: Event) -> None:
        """Raises `Refusal` unless the endpoint answers where the gate's children will ask, or the run is cancelled."""
        deadline = time.monotonic() + _START_SECONDS
        while not (found := _LISTENING.search(self._log.read_bytes())):
            if not self._thread.is_alive() or time.monotonic() > deadline:
                raise Refusal(self._why_not_started())
            if cancel.wait(0.02):
                return
        self.endpoint = f"http://{found[1].decode()}"
        answer = self._log.with_suffix(".json")
        answer.write_bytes(b"")
        argv = ["/bin/sh", "-c", _ASK.read_text(), "ask", f"{self.endpoint}/json/version"]
        supervise(self._sandbox, argv, {}, outputs=(answer, self._log), deadline=deadline, should_stop=cancel.is_set)
        try:
            self.product = loads(answer.read_bytes(), _Version).product
        except ValueError:
            if not cancel.is_set():
                message = f"Chromium listens on {self.endpoint}, but did not answer the gate there:\n{self.last_words}"
                raise Refusal(Diagnostic("browser-unreachable", message)) from None

    @property
    def last_words(self) -> str:
        lines = self._log.read_text(errors="replace").strip().splitlines()
        return "\n".join([line[:400] for line in lines if "dbus" not in line][-8:])

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self, argv: Sequence[str]) -> None:
        outputs = (self._log, self._log)
        ended = supervise(self._beside, argv, {}, outputs=outputs, deadline=math.inf, should_stop=self._stop.is_set)
        self.ended = None if ended.stopped else ended

    def _why_not_started(self) -> Diagnostic:
        if _NO_SANDBOX.search(self._log.read_text(errors="replace")):
            hint = "Use an engine that allows user namespaces, or put own_sandbox = false under [sandbox.browser]."
            message = f"Chromium cannot have its own sandbox here:\n{self.last_words}"
            return Diagnostic("browser-sandbox", message, hint)
        cause = (self.ended and self.ended.start_error) or self.last_words
        hint = "Check `executable` and the caps under [sandbox.browser]."
        return Diagnostic("browser-not-started", f"Chromium did not start:\n{cause}", hint)
