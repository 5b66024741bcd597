"""Imports truegreen once, and runs each command line that `warm_start.py` sends in a fork of its own.

Run as `python -P fork_server.py SOCKET_FD`. It ends when the other end closes.
"""

import gc
import importlib
import json
import os
import pkgutil
import socket
import sys
import time

import wcmatch.glob  # noqa: F401 -- Each new project translates its globs.

import truegreen.cli
from truegreen.state import formats, log

# Few commands need these, and what they import would make every fork slower.
LEFT_TO_THE_COMMAND = (
    "truegreen.__main__",
    "truegreen.features.coverage",
    "truegreen.report.html",
    "truegreen.report.page",
)


def import_everything():
    for module in pkgutil.walk_packages(truegreen.__path__, "truegreen."):
        if not module.name.startswith(LEFT_TO_THE_COMMAND):
            importlib.import_module(module.name)


def become_the_command(request, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, errors="surrogateescape", closefd=False)
    sys.stdout = os.fdopen(1, "w", errors="surrogateescape", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    log._STARTED = time.monotonic()
    sys.argv = [importlib.util.find_spec("truegreen.__main__").origin, *request["arguments"]]
    sys.modules["__main__"].__package__ = "truegreen"  # From these two, click tells how it was started.
    truegreen.cli.main()


def serve(channel):
    while True:
        message, streams, _, _ = socket.recv_fds(channel, 1 << 20, 3)
        if not message:
            return
        child = os.fork()
        if not child:
            channel.close()
            become_the_command(json.loads(message), streams)
        for stream in streams:
            os.close(stream)
        channel.send(b"%d" % child)
        _, status = os.waitpid(child, 0)
        channel.send(b"%d" % os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    gc.disable()
    import_everything()
    formats.code_digest(
        "runners", "syntax", "graph", "plan", "project"
    )  # The source stays as it is while the tests run.
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
