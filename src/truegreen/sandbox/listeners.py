"""Asks the operating system which TCP ports are in use, and by whom."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class _Listener(NamedTuple):
    port: int
    # None if the system will not say.
    pid: int | None


def listening_ports() -> dict[int, list[Path]]:
    """Each port, with the working directories of the processes that listen on it.

    Our own descendants' are left out, as are those that we may not see.
    """
    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    ports: dict[int, list[Path]] = {}
    for port, pid in _listeners():
        folders = ports.setdefault(port, [])
        if pid and pid not in ours:
            with suppress(psutil.Error):
                folders.append(Path(psutil.Process(pid).cwd()))
    return ports


def _listeners() -> Iterator[_Listener]:
    try:
        sockets = psutil.net_connections("tcp")
    except psutil.AccessDenied:
        yield from _listeners_of_this_user()
        return
    for socket in sockets:
        if socket.status == psutil.CONN_LISTEN and socket.laddr:
            yield _Listener(socket.laddr[1], socket.pid)


def _listeners_of_this_user() -> Iterator[_Listener]:
    """macOS tells a user only of that user's processes, one at a time."""
    for process in psutil.process_iter():
        try:
            if process.uids().real != os.getuid():
                continue
            sockets = process.net_connections("tcp")
        except psutil.Error:
            continue
        for socket in sockets:
            if socket.status == psutil.CONN_LISTEN:
                yield _Listener(socket.laddr[1], process.pid)
