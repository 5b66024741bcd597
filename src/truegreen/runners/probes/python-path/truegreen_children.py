"""Gives each Python or Node child a probe and a journal, and notes every other program."""

from __future__ import annotations

import _posixsubprocess
import os
import re
import sys

from truegreen_callers import caller, module_of
from truegreen_journal import PROBES, VARIABLE, Spy, system, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from truegreen_types import Recorder


def watch_children(watcher: Recorder) -> None:
    """Have every child that starts from now on watched, or else noted as a program."""
    intercept_children(
        lambda paths, words, env: _add_probe(watcher, paths, words, env), watcher.guarded
    )


def intercept_children(amend: Callable[..., bool], guarded: Callable[..., Any]) -> None:
    """Spy on every way to start a program that raises no `os.exec` or `os.system` event.

    `amend` is given the paths where the program may be, its arguments and its variables. It says
    whether it has changed the variables.
    """

    def before_fork_exec(given: tuple[Any, ...], named: object) -> tuple[Any, ...]:
        words, candidates, _, _, cwd, pairs = given[:6]
        if pairs is None:
            env = dict(system.environ)
        else:
            env = dict(text_of(pair).split("=", 1) for pair in pairs)
        paths = [_from(cwd, text_of(path)) for path in candidates]
        if not amend(paths, words, env):
            return given
        pairs = [f"{name}={value}".encode(errors="surrogateescape") for name, value in env.items()]
        return (*given[:5], pairs, *given[6:])

    def before_spawn(given: tuple[Any, ...], named: object) -> tuple[Any, ...]:
        if len(given) != 3:
            return given
        program, words, mapping = given
        if mapping is None:
            mapping = system.environ
        env = {text_of(name): text_of(value) for name, value in mapping.items()}
        if not amend(_candidates(text_of(program), env), words, env):
            return given
        return program, words, env

    fork_exec = Spy(_posixsubprocess.fork_exec, guarded(before_fork_exec))
    holders = ((_posixsubprocess, "fork_exec"), (sys.modules.get("subprocess"), "_fork_exec"))
    for owner, name in holders:
        if hasattr(owner, name):
            setattr(owner, name, fork_exec)
    for name in ("posix_spawn", "posix_spawnp"):
        setattr(os, name, Spy(getattr(os, name), guarded(before_spawn)))


def _add_probe(
    watcher: Recorder, paths: list[str], given: Sequence[object], env: dict[str, str]
) -> bool:
    """Amend `env` if the first of `paths` that exists is a program that can be watched."""
    words = [text_of(word) for word in given]
    if words[:2] == ["/bin/sh", "-c"]:
        command = _plain_command(words[2])
        if command:
            paths = _candidates(command, env)
    program, head = _first_existing(paths)
    if program is None:
        for path in paths:
            watcher.touch("probed", path)
        if words[:1] != ["/bin/sh"]:
            return False

    if _asks_about_interpreter(program, words):
        return False
    prefix = _prefix(program or "") or _prefix_of_script(head)
    # With the variable, it belongs to a run that the test itself has started.
    if not prefix or VARIABLE in env:
        watcher.tell("program", program or words[0])
        return False
    name = system.urandom(8).hex()
    if not module_of(caller()).startswith("execnet"):  # A worker of xdist answers for itself.
        watcher.before_change()
        watcher.journal.note("child", name)
        variable, value, separator = prefix
        if env.get(variable) or separator == " ":
            value += separator + env.get(variable, "")
        env[variable] = value
    env[VARIABLE] = system.encode({**watcher.settings, "name": name, "role": "child"})
    return True


def _asks_about_interpreter(program: str | None, words: list[str]) -> bool:
    """Off Linux, `platform.platform()` does that, and each worker of xdist calls it."""
    if program not in ("/usr/bin/file", "/bin/file") or words[1:-1] != ["-b"]:
        return False
    interpreter = os.path.realpath(sys.executable)
    return words[-1].startswith("/") and os.path.realpath(words[-1]) == interpreter


def _first_existing(paths: list[str]) -> tuple[str | None, bytes]:
    """The first of the paths at which there is a file, and that file's first bytes."""
    for path in paths:
        head = _head(path)
        if head is not None:
            return path, head
    return None, b""


def _prefix_of_script(head: bytes) -> tuple[str, str, str] | None:
    if shebang := re.match(r"#!\s*(?:\S*/env\s+)?(\S+)", text_of(head)):
        return _prefix(shebang[1])
    return None


def _prefix(program: str) -> tuple[str, str, str] | None:
    """The variable by which `program` gets its probe, what goes first in it, and the separator."""
    name = program.rpartition("/")[2]
    if re.fullmatch(r"python[\d.]*", name) or program == sys.executable:
        return "PYTHONPATH", f"{PROBES}/at-start", ":"
    if name not in ("node", "nodejs"):
        return None
    start = f"{PROBES.rpartition('/')[0]}/watch/start.cjs"
    quoted = start.replace("\\", "\\\\").replace('"', '\\"')
    return "NODE_OPTIONS", f'--require "{quoted}"', " "


def _plain_command(line: str) -> str | None:
    """A shell that is given one plain command only starts it."""
    first = re.match(r"""\s*(["']?)([^=]*?)\1(\s|$)""", line)
    if first is None or re.search(r"[$`;&|<>(){}\[\]*?~#\\\n]", line):
        return None
    return first[2]


def _candidates(program: str, env: dict[str, str]) -> list[str]:
    if "/" in program:
        return [program]
    return [f"{folder}/{program}" for folder in env.get("PATH", "").split(":")]


def _from(folder: object, path: str) -> str:
    if folder is None or path.startswith("/"):
        return path
    return f"{text_of(folder)}/{path}"


def _head(path: str) -> bytes | None:
    try:
        descriptor = system.open(path, 0)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return b""
    try:
        return system.read(descriptor, 256)
    except OSError:
        return b""
    finally:
        system.close(descriptor)
