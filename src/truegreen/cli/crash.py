"""Reports a bug in truegreen itself, with a log that holds all that a bug report needs."""

import platform
import re
import shlex
import sys
import time
import traceback
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from truegreen import __version__
from truegreen.git.git import Git
from truegreen.model.verdict import Refusal
from truegreen.model.words import plain
from truegreen.state.files import write_atomically
from truegreen.state.folders import state_home
from truegreen.state.formats import library_version
from truegreen.state.log import without_secrets

_APOLOGY = "This is a bug in truegreen, not a verdict. Please report it with"


def report_crash(error: Exception, argv: list[str]) -> None:
    """Print the traceback, and write it to a log in the state folder, which it replaces."""
    text = without_secrets("".join(traceback.format_exception(error)))
    trace = [plain(line) for line in text.rstrip("\n").split("\n")]
    try:
        advice = f"{_APOLOGY} this log: {plain(str(_write_log(trace, argv)))}"
    except Exception:  # The bug may be in the very code that a log needs.
        advice = f"{_APOLOGY} the lines above."
    with suppress(OSError):
        print(*trace, advice, sep="\n", file=sys.stderr, flush=True)


def _write_log(trace: list[str], argv: list[str]) -> Path:
    facts = {
        "time": time.strftime("%Y-%m-%d %H:%M:%S %z"),
        "command": shlex.join(["truegreen", *map(without_secrets, argv)]),
        "truegreen": __version__,
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "git": _git_version(),
        "platform": platform.platform(),
    }
    for name in _libraries():
        facts[name] = library_version(name) or "not installed"
    lines = [plain(f"{name}: {value}") for name, value in facts.items()]
    path = state_home() / "crash.log"
    write_atomically(path, "\n".join([*lines, "", *trace, ""]), mode=0o600)
    return path


def _git_version() -> str:
    try:
        return Git(Path("/")).text("--version").removeprefix("git version ")
    except (Refusal, OSError) as error:
        return str(error)


def _libraries() -> list[str]:
    """Those that truegreen's own metadata names, without the tools for developing it."""
    try:
        requirements = metadata.requires("truegreen") or []
    except metadata.PackageNotFoundError:
        return []
    names = []
    for requirement in requirements:
        if not re.search(r"extra == .dev.", requirement):
            names.append(re.split(r"[^\w.-]", requirement)[0])
    return names
