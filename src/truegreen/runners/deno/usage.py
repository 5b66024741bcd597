"""What a Deno test used, from Deno's own module graph and its log of permission checks. Files count whole."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from truegreen.runners.flags import Flags
from truegreen.runners.protocol import RunnerJob

_STEER_IMPORTS = (
    *(
        "--config",
        "-c",
        "--no-config",
        "--import-map",
        "--lock",
        "--no-lock",
        "--frozen",
        "--vendor",
    ),
    *("--node-modules-dir", "--allow-import", "-I", "--no-npm", "--no-remote", "--cert"),
)
_MAY_RUN = re.compile(r"--allow-(all|run|ffi)|--permission-set|-[A-Z]*[AP]")
_READS_ALL = re.compile(r"--allow-read|-[A-Z]*R[A-Z]*")
# The log is silent on these, or cannot be read without knowing of them.
_RUNS = re.compile(
    r"child_process|=\s*Deno\b(?!\.\w)|\bDeno\[|\bDeno\.(Command|run|spawn\w*|dlopen)\b"
)
_UNLOGGED = re.compile(r"\b(chdir|createRequire)\b")
_DESCENDS = re.compile(r"\b(cp|cpSync|recursive|rename|renameSync)\b")

Fact = tuple[str, str]


class _Module(Struct, rename="camel"):
    specifier: str
    local: str | None = None
    media_type: str = ""


class _Graph(Struct):
    modules: list[_Module]


class _Check(Struct):
    permission: str
    value: str | None = None


def facts(job: RunnerJob, command: list[str], flags: Flags, test: str, audit: Path) -> list[Fact]:
    """The lines of a journal for `test`, which `command` has run with `DENO_AUDIT_PERMISSIONS` set to `audit`."""
    if "task" in command or flags.values("--doc", "--conditions"):
        return [("opaque", "`deno info` cannot tell what it imports")]
    try:
        checks = msgspec.json.Decoder(_Check).decode_lines(audit.read_bytes())
        starts = [test, *flags.values("--preload", "--import", "--require")]
        modules = [
            module
            for start in starts
            for module in _graph(job, command, flags, start, audit.parent)
        ]
    except (OSError, msgspec.DecodeError):
        return [("opaque", "Deno gave no record of it")]
    paths = {
        check.value for check in checks if check.permission in ("read", "write") and check.value
    }
    modules += (_Module(url, _path(job, url)) for url in paths if url.startswith("file:"))
    text = "\n".join(_text(job, module.local) for module in modules if module.local)
    found = [
        *_doubts(flags, modules, checks, text),
        *_accesses(job, paths, bool(_DESCENDS.search(text))),
    ]
    # A name in angle brackets stands for a temporary file that Deno chooses.
    writes = (check.value for check in checks if check.permission == "write")
    found += (("written", _path(job, path)) for path in writes if path and not path.startswith("<"))
    found += (("read", _path(job, path or ".env")) for path in flags.values("--env-file", "--env"))
    files = (
        _path(job, module.specifier) for module in modules if module.specifier.startswith("file:")
    )
    return [*found, *((kind, path) for path in files for kind in ("loaded", "read"))]


def _graph(
    job: RunnerJob, command: list[str], flags: Flags, start: str, folder: Path
) -> list[_Module]:
    answer = folder / "info.json"
    answer.write_bytes(b"")
    program = command[: command.index("test", 1)]
    job.run(
        [*program, "info", "--json", *flags.only(*_STEER_IMPORTS), start],
        {"NO_COLOR": "1"},
        stdout=answer,
    )
    return msgspec.json.decode(answer.read_bytes(), type=_Graph).modules


def _doubts(
    flags: Flags, modules: list[_Module], checks: list[_Check], text: str
) -> Iterator[Fact]:
    may_run = any(_MAY_RUN.match(word) for word in flags.without(None))
    has_packages = any(
        module.specifier.startswith("npm:") or "/node_modules/" in module.specifier
        for module in modules
    )
    if any(check.permission in ("run", "ffi") for check in checks) or (
        may_run and (has_packages or _RUNS.search(text))
    ):
        yield "opaque", "it may start a program or load a library, which Deno does not log"
    if has_packages and any(_READS_ALL.fullmatch(word) for word in flags.without(None)):
        yield (
            "opaque",
            "an npm package may require any file, which Deno logs only under `--allow-read=PATHS`",
        )
    if found := _UNLOGGED.search(text):
        yield "opaque", f"it may call {found[0]}, which Deno does not log"
    if any(
        module.media_type == "Cjs" or module.specifier.endswith((".cjs", ".cts"))
        for module in modules
    ):
        yield "opaque", "it may call require, which Deno does not log"


def _accesses(job: RunnerJob, paths: set[str], descends: bool) -> Iterator[Fact]:
    """The log does not say what was done with a path."""
    for path in (_path(job, given) for given in paths):
        yield "listed" if not descends and os.path.isdir(_for_us(job, path)) else "read", path


def _path(job: RunnerJob, given: str) -> str:
    return (
        unquote(urlsplit(given).path)
        if given.startswith("file:")
        else os.path.join(job.root, job.gate.dir, given)
    )


def _for_us(job: RunnerJob, path: str) -> Path:
    return (
        job.files / Path(path).relative_to(job.root)
        if Path(path).is_relative_to(job.root)
        else Path(path)
    )


def _text(job: RunnerJob, path: str) -> str:
    """A module that only the sandbox could see may hold anything."""
    try:
        return _for_us(job, path).read_text(errors="replace")
    except OSError:
        return "child_process"
