"""Gives each Python or Node child of this process a probe and a journal, and notes every other program."""

from __future__ import annotations

import _posixsubprocess
import os
import re
import sys

from truegreen_callers import caller, module_of
from truegreen_journal import Spy, system, text_of
from truegreen_watch import PROBES, VARIABLE, Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


def watch_children(watcher: Watcher) -> None:
    intercept_children(
        lambda paths, words, env: _add_probe(watcher, paths, words, env), watcher.guarded
    )


def intercept_children(amend: Callable[..., bool], guarded: Callable[..., Any]) -> None:
    """Every way to start a program that raises no `os.exec` or `os.system` event ends in one of these.

    `amend` is given the paths where the program may be, its arguments and its variables, and says if it changed those.
    """

    def before_fork_exec(given: tuple[Any, ...], named: object) -> tuple[Any, ...]:
        words, candidates, _, _, cwd, pairs = given[:6]
        env = (
            dict(system.environ)
            if pairs is None
            else dict(text_of(pair).split("=", 1) for pair in pairs)
        )
        paths = [_from(cwd, text_of(path)) for path in candidates]
        if not amend(paths, words, env):
            return given
        pairs = [f"{name}={value}".encode(errors="surrogateescape") for name, value in env.items()]
        return (*given[:5], pairs, *given[6:])

    def before_spawn(given: tuple[Any, ...], named: object) -> tuple[Any, ...]:
        if len(given) != 3:
            return given
        program, words, mapping = given
        env = {
            text_of(name): text_of(value)
            for name, value in (system.environ if mapping is None else mapping).items()
        }
        return (
            (program, words, env)
            if amend(_candidates(text_of(program), env), words, env)
            else given
        )

    fork_exec = Spy(_posixsubprocess.fork_exec, guarded(before_fork_exec))
    for owner, name in (
        (_posixsubprocess, "fork_exec"),
        (sys.modules.get("subprocess"), "_fork_exec"),
    ):
        if hasattr(owner, name):
            setattr(owner, name, fork_exec)
    for name in ("posix_spawn", "posix_spawnp"):
        setattr(os, name, Spy(getattr(os, name), guarded(before_spawn)))


def _add_probe(
    watcher: Watcher, paths: list[str], given: Sequence[object], env: dict[str, str]
) -> bool:
    """Amend `env` if the first of `paths` that exists is a program that can be watched."""
    words = [text_of(word) for word in given]
    if words[:2] == ["/bin/sh", "-c"] and (plain := _plain_command(words[2])):
        paths = _candidates(plain, env)
    program, head = next(
        ((path, head) for path in paths if (head := _head(path)) is not None), (None, b"")
    )
    if program is None:
        for path in paths:
            watcher.touch("probed", path)
        if words[:1] != ["/bin/sh"]:
            return False
    shebang = re.match(r"#!\s*(?:\S*/env\s+)?(\S+)", text_of(head))
    prefix = _prefix(program or "") or (shebang and _prefix(shebang[1]))
    if (
        not prefix or VARIABLE in env
    ):  # With the variable, it belongs to a run that the test itself has started.
        watcher.tell("program", program or words[0])
        return False
    name = system.urandom(8).hex()
    if not module_of(caller()).startswith("execnet"):  # A worker of xdist answers for itself.
        watcher.before_change()
        watcher.journal.note("child", name)
        variable, value, separator = prefix
        env[variable] = (
            value + separator + env.get(variable, "")
            if env.get(variable) or separator == " "
            else value
        )
    env[VARIABLE] = system.encode({**watcher.settings, "name": name, "role": "child"})
    return True


def _prefix(program: str) -> tuple[str, str, str] | None:
    """The variable through which `program` gets its probe, what goes first in it, and what follows that."""
    name = program.rpartition("/")[2]
    if re.fullmatch(r"python[\d.]*", name) or program == sys.executable:
        return "PYTHONPATH", f"{PROBES}/at-start", ":"
    start = f"{PROBES.rpartition('/')[0]}/watch/start.cjs".replace("\\", "\\\\").replace('"', '\\"')
    return ("NODE_OPTIONS", f'--require "{start}"', " ") if name in ("node", "nodejs") else None


def _plain_command(line: str) -> str | None:
    """A shell that is given one plain command only starts it."""
    first = re.match(r"""\s*(["']?)([^=]*?)\1(\s|$)""", line)
    return first[2] if first and not re.search(r"[$`;&|<>(){}\[\]*?~#\\\n]", line) else None


def _candidates(program: str, env: dict[str, str]) -> list[str]:
    return (
        [program]
        if "/" in program
        else [f"{folder}/{program}" for folder in env.get("PATH", "").split(":")]
    )


def _from(folder: object, path: str) -> str:
    return path if folder is None or path.startswith("/") else f"{text_of(folder)}/{path}"


def _head(path: str) -> bytes | None:
    try:
        descriptor = system.open(path, 0)
    except OSError as error:
        return None if isinstance(error, (FileNotFoundError, NotADirectoryError)) else b""
    try:
        return system.read(descriptor, 256)
    except OSError:
        return b""
    finally:
        system.close(descriptor)
