"""Runs the command in a process that has done its imports, which are over half of what a small check costs.

Each command is still a process of its own, with its own variables, folder and streams. Hooks, the manual's examples,
`Project.start` and `Project.run` start the interpreter itself, and so prove that a command imports what it needs.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LOCALE = "C.UTF-8"
_SERVER = Path(__file__).with_name("fork_server.py")
# An interpreter reads these as it starts.
_READ_AT_START = ("PYTHON", "LC_", "LD_", "COVERAGE")
# Servers take turns. Each orders sets in its own way, so a key that depends on such an order still differs.
_FEWEST_SERVERS = 2
_idle = deque()


def can_serve(env):
    """Under truegreen, which gives a gate that folder, its probe must see each command start."""
    if "TRUEGREEN_ARTIFACTS" in os.environ or env.get("LANG") != LOCALE:
        return False
    return not any(name.startswith(_READ_AT_START) for name in env)


def run(arguments, *, cwd, env, stdin, timeout):
    """What `subprocess.run` would give for `python -m truegreen`."""
    request = {
        "arguments": [os.fsdecode(word) for word in arguments],
        "cwd": os.fsdecode(cwd),
        "env": {name: os.fsdecode(value) for name, value in env.items()},
    }
    channel = _idle.popleft() if len(_idle) >= _FEWEST_SERVERS else _start_server()
    channel.settimeout(timeout)
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    with tempfile.TemporaryFile() as given, ThreadPoolExecutor() as readers:
        given.write(stdin)
        given.seek(0)
        socket.send_fds(channel, [json.dumps(request).encode()], [given.fileno(), out_end, err_end])
        os.close(out_end)
        os.close(err_end)
        printed = readers.map(_read_all, (out, err))
        code = _exit_status(channel)
    _idle.append(channel)
    return subprocess.CompletedProcess(arguments, code, *printed)


def _start_server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        argv = [sys.executable, "-P", str(_SERVER), str(theirs.fileno())]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        server = subprocess.Popen(argv, env={"LANG": LOCALE}, pass_fds=[theirs.fileno()], **quiet)
    server.returncode = 0  # Nobody waits for it: it ends when this process does.
    return ours


def _exit_status(channel):
    command = int(channel.recv(100))
    try:
        return int(channel.recv(100))
    except BaseException:
        os.kill(command, signal.SIGKILL)
        raise


def _read_all(descriptor):
    with open(descriptor, "rb") as pipe:
        return pipe.read()
