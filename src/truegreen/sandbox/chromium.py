"""Which Chromium a gate gets, and how it is started. Every engine uses these flags."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.config.browser import Browser
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.toolchain import which
from truegreen.sandbox.process import HostChild, Launch
from truegreen.sandbox.protocol import Child, Outputs, SandboxSpec

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_ON_MACOS = tuple(
    f"/Applications/{name}.app/Contents/MacOS/{name}" for name in ("Chromium", "Google Chrome")
)
# Without these, Chromium calls its makers' hosts at every start.
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)
# A driver that only connects cannot pass these, and its pages would be slowed down as hidden tabs are.
_DRIVEN = (
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-popup-blocking",
    "--disable-ipc-flooding-protection",
    "--disable-breakpad",
    "--password-store=basic",
    "--use-mock-keychain",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
)
_NO_SANDBOX = re.compile(
    r"without --no-sandbox|No usable sandbox|SUID sandbox|sandboxing failed|zygote_host_impl"
)


class OnHost(Struct, frozen=True):
    """The sidecar's place under an engine that runs the host's Chromium."""

    chromium: str
    env: Mapping[str, str]
    how: Launch

    @classmethod
    def of(cls, setting: SandboxSpec, env: Mapping[str, str], how: Launch) -> "OnHost":
        assert setting.browser
        if setting.toolset.chromium is None:
            raise Refusal(no_chromium(setting.browser))
        return cls(str(setting.toolset.chromium), env, how)

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        return HostChild(self.how, argv, {**self.env, **env}, outputs)


def find_chromium(browser: Browser, path: Iterable[Path]) -> Path | None:
    names = [os.path.expanduser(browser.executable)] if browser.executable else (*NAMES, *_ON_MACOS)
    folders = list(path)
    return next(filter(None, (which(name, folders) for name in names)), None)


def no_chromium(browser: Browser) -> Diagnostic:
    hint = "Install it (`apt-get install chromium`), or name it in `executable` under [sandbox.browser]."
    return Diagnostic(
        "browser-missing", f"{browser.executable or 'Chromium'} cannot be found", hint
    )


def not_started(said: str) -> Diagnostic:
    if _NO_SANDBOX.search(said):
        hint = "Use an engine that allows user namespaces, or put own_sandbox = false under [sandbox.browser]."
        return Diagnostic(
            "browser-sandbox",
            f"Chromium cannot have its own sandbox here:\n{last_words(said)}",
            hint,
        )
    hint = "Check `executable` and the caps under [sandbox.browser]."
    return Diagnostic("browser-not-started", f"Chromium did not start:\n{last_words(said)}", hint)


def last_words(said: str) -> str:
    """It complains of a missing D-Bus at every start."""
    return "\n".join([line[:400] for line in said.strip().splitlines() if "dbus" not in line][-8:])


def common_flags(loopback_name: str | None, barred_ports: Sequence[int]) -> list[str]:
    """`loopback_name` is a host name that the engine could not make resolve."""
    rules = [f"MAP *:{port} ~NOTFOUND" for port in barred_ports]
    if loopback_name:
        rules.append(f"MAP {loopback_name} 127.0.0.1")
    mapped = [f"--host-resolver-rules={','.join(rules)}"] if rules else []
    # Code that comes from the cache has no counters for coverage.
    return [*OFFLINE, *mapped, "--v8-cache-options=none"]


def sidecar_flags(browser: Browser, common: Sequence[str], profile: str) -> list[str]:
    """Chromium chooses a free port, on loopback alone, and prints it."""
    own = ["--headless", "--disable-gpu", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
    unprotected = [] if browser.own_sandbox else ["--no-sandbox"]
    return [*own, *common, *_DRIVEN, *unprotected, "about:blank"]
