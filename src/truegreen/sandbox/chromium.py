"""Which Chromium a gate gets, and how it is started. Every engine uses these flags."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from truegreen.config.browser import Browser
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.toolchain import which
from truegreen.sandbox.protocol import SandboxSpec

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_ON_MACOS = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_HAS_A_MOUSE = (
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"
)
# Without these, Chromium calls its makers' hosts at every start.
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)
# What a driver passes when it launches Chromium. One that only connects cannot, and its pages
# would be slowed down as hidden tabs are.
_FOR_DRIVERS = (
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
    f"--blink-settings={_HAS_A_MOUSE}",
)
_SANDBOX_ERRORS = (
    r"without --no-sandbox|No usable sandbox|SUID sandbox|sandboxing failed|zygote_host_impl"
)


def find_chromium(browser: Browser, path: Iterable[Path]) -> Path | None:
    """The Chromium on this machine that the config names, or else the first usual one."""
    names = [*NAMES, *_ON_MACOS]
    if browser.executable:
        names = [os.path.expanduser(browser.executable)]
    folders = list(path)
    for name in names:
        if program := which(name, folders):
            return program
    return None


def host_chromium(spec: SandboxSpec) -> str:
    """The sidecar's program under an engine that runs this machine's tools, or a `Refusal`."""
    assert spec.browser
    if spec.toolset.chromium is None:
        raise Refusal(no_chromium(spec.browser))
    return str(spec.toolset.chromium)


def no_chromium(browser: Browser) -> Diagnostic:
    """What to tell a user whose machine or image lacks the browser."""
    message = f"{browser.executable or 'Chromium'} cannot be found"
    hint = (
        "Install it (`apt-get install chromium`), "
        "or name it in `executable` under [sandbox.browser]."
    )
    return Diagnostic("browser-missing", message, hint)


def not_started(output: str) -> Diagnostic:
    """Why Chromium did not start, going by what it printed."""
    if re.search(_SANDBOX_ERRORS, output):
        message = f"Chromium cannot have its own sandbox here:\n{last_lines(output)}"
        hint = (
            "Use an engine that allows user namespaces, "
            "or put own_sandbox = false under [sandbox.browser]."
        )
        return Diagnostic("browser-sandbox", message, hint)
    message = f"Chromium did not start:\n{last_lines(output)}"
    hint = "Check `executable` and the caps under [sandbox.browser]."
    return Diagnostic("browser-not-started", message, hint)


def last_lines(output: str) -> str:
    """The end of Chromium's output, without the complaints about D-Bus that every start has."""
    lines = [line[:400] for line in output.strip().splitlines() if "dbus" not in line]
    return "\n".join(lines[-8:])


def common_flags(loopback_name: str | None, barred_ports: Sequence[int]) -> list[str]:
    """The flags of every Chromium that a gate uses, whoever launches it.

    `loopback_name` is a host name that the engine could not make resolve.
    """
    flags = list(OFFLINE)
    rules = [f"MAP *:{port} ~NOTFOUND" for port in barred_ports]
    if loopback_name:
        rules.append(f"MAP {loopback_name} 127.0.0.1")
    if rules:
        flags.append(f"--host-resolver-rules={','.join(rules)}")
    # Code that comes from the cache has no counters for coverage.
    flags.append("--v8-cache-options=none")
    return flags


def sidecar_flags(browser: Browser, common: Sequence[str], profile: str) -> list[str]:
    """The sidecar's arguments. Chromium chooses a free port, on loopback alone, and prints it."""
    flags = [
        "--headless",
        "--disable-gpu",
        "--remote-debugging-port=0",
        f"--user-data-dir={profile}",
        *common,
        *_FOR_DRIVERS,
    ]
    if not browser.own_sandbox:
        flags.append("--no-sandbox")
    return [*flags, "about:blank"]
