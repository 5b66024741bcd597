"""Keeps a service on the host's network apart from every other server of this machine."""

import errno
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

from truegreen.state.codec import digest
from truegreen.state.folders import cache_home
from truegreen.state.locks import wait_for_lock

_ADDRESSES = (
    (socket.AF_INET, "127.0.0.1"),
    (socket.AF_INET, "0.0.0.0"),
    (socket.AF_INET6, "::1"),
    (socket.AF_INET6, "::"),
)
# The service of a run that was just killed takes a second to end.
_SECONDS_TO_FREE = 2.0
_POLL_SECONDS = 0.1


@contextmanager
def turn_at(places: Iterable[str], cancel: Event) -> Iterator[None]:
    """Wait until no other gate, of any run, has a service at one of these places."""
    with ExitStack() as locks:
        for place in sorted(set(places)):
            lock = cache_home() / "ports" / f"{digest(place)}.lock"
            locks.enter_context(wait_for_lock(lock, cancel))
        yield


def stays_taken(port: int) -> bool:
    """Whether another server has the port. It is found by binding, so that server is not asked."""
    deadline = time.monotonic() + _SECONDS_TO_FREE
    while any(_is_bound(family, address, port) for family, address in _ADDRESSES):
        if time.monotonic() > deadline:
            return True
        time.sleep(_POLL_SECONDS)
    return False


def accepts(port: int) -> bool:
    """Whether a connection to this port of the host's loopback is accepted."""
    try:
        socket.create_connection(("localhost", port), timeout=1).close()
    except OSError:
        return False
    return True


def _is_bound(family: socket.AddressFamily, address: str, port: int) -> bool:
    try:
        with socket.socket(family) as trial:
            # Connections that have just been closed do not keep a server from the port.
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind((address, port))
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False
