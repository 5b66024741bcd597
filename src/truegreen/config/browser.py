"""The types of `[sandbox.browser]`, and the rules for `sandbox.hostname`."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from truegreen.config.caps import Caps, Cpus, Pids
from truegreen.config.faults import Fault
from truegreen.config.table import Table

_Text = Annotated[str, Meta(pattern=r"\S")]
_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_LOOPBACK_NAMES = ("localhost.localdomain", "localhost6", "localhost6.localdomain6")


class Browser(Table, frozen=True):
    """The Chromium that gates drive."""

    # A name on PATH or an absolute path: on the host, or in the browser's image.
    executable: _Text | None = None
    image: _Text | None = None
    dockerfile: _Text | None = None
    memory: str | None = None
    pids: Pids | None = None
    cpus: Cpus | None = None
    shm: str | None = None
    own_sandbox: bool = True

    @property
    def caps(self) -> Caps:
        """The limits of Chromium's processes."""
        return Caps.of(self.memory, self.pids, self.cpus)


def hostname_faults(name: str) -> Iterator[Fault]:
    """Check that a browser would take this for an ordinary host, which is no secure context."""
    key = ("sandbox", "hostname")
    hint = 'Use a name such as "app.test", in lower case, with no scheme or port.'
    last = name.rpartition(".")[2]
    if len(name) > 253 or not re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", name):
        yield Fault(key, f"{name!r} is not a host name", hint)
    elif re.fullmatch(r"\d+|0x[0-9a-f]*", last):
        yield Fault(key, f"{name!r} is an address, and this takes a name", hint)
    elif last == "localhost" or name in _LOOPBACK_NAMES:
        yield Fault(key, f"{name!r} is loopback, which a browser takes for a secure context", hint)
