"""What a Deno test used, from Deno's own module graph and its log of permission checks.

No probe enters Deno, so a file counts whole.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from truegreen.model.packages import ANY_PACKAGE
from truegreen.runners.flags import Flags
from truegreen.runners.protocol import Job

PRELOADS = ("--preload", "--import", "--require")
# The options that `deno info` needs too, to resolve imports in the same way.
_STEER_IMPORTS = (
    "--config",
    "-c",
    "--no-config",
    "--import-map",
    "--lock",
    "--no-lock",
    "--frozen",
    "--vendor",
    "--node-modules-dir",
    "--allow-import",
    "-I",
    "--no-npm",
    "--no-remote",
    "--cert",
)
_MAY_RUN = re.compile(r"--allow-(all|run|ffi)|--permission-set|-[A-Z]*[AP]")
_READS_ALL = re.compile(r"--allow-read|-[A-Z]*R[A-Z]*")
# The log is silent on these, or cannot be read without knowing of them.
_RUNS = re.compile(
    r"child_process|=\s*Deno\b(?!\.\w)|\bDeno\[|\bDeno\.(Command|run|spawn\w*|dlopen)\b"
)
_UNLOGGED = re.compile(r"\b(chdir|createRequire)\b")
_DESCENDS = re.compile(r"\b(cp|cpSync|recursive|rename|renameSync)\b")

# A line of a journal: its kind and its subject.
Line = tuple[str, str]


class _Module(Struct, rename="camel"):
    specifier: str
    local: str | None = None
    media_type: str = ""


class _Graph(Struct):
    modules: list[_Module]


class _Check(Struct):
    permission: str
    value: str | None = None


def env_files(flags: Flags) -> list[str]:
    """The files from which these options have Deno load variables."""
    return [path or ".env" for path in flags.values("--env-file", "--env")]


def journal_facts(job: Job, command: list[str], flags: Flags, test: str, audit: Path) -> list[Line]:
    """The journal of `test`, which `command` has run with `audit` as `DENO_AUDIT_PERMISSIONS`."""
    if "task" in command or flags.values("--doc", "--conditions"):
        return [("opaque", "`deno info` cannot tell what it imports")]
    try:
        checks = msgspec.json.Decoder(_Check).decode_lines(audit.read_bytes())
        modules = []
        for start in (test, *flags.values(*PRELOADS)):
            modules.extend(_graph(job, command, flags, start, audit.parent))
    except (OSError, msgspec.DecodeError):
        return [("opaque", "Deno gave no record of it")]

    accessed = _checked_paths(checks, "read", "write")
    # A module whose name is computed shows only as a read of its URL.
    for url in accessed:
        if url.startswith("file:"):
            modules.append(_Module(url, _absolute(job, url)))
    code = "\n".join(_text(job, module.local) for module in modules if module.local)

    lines = [("opaque", doubt) for doubt in _doubts(flags, modules, checks, code)]
    # Deno finds packages by itself, and does not log where it looked.
    lines.append(("package", ANY_PACKAGE))
    lines.extend(_accesses(job, accessed, descends=bool(_DESCENDS.search(code))))
    lines.extend(_writes(job, checks))
    lines.extend(_loads(job, modules))
    for path in env_files(flags):
        lines.append(("read", _absolute(job, path)))
    return lines


def _graph(job: Job, command: list[str], flags: Flags, start: str, folder: Path) -> list[_Module]:
    answer = folder / "info.json"
    answer.write_bytes(b"")
    program = command[: command.index("test", 1)]
    argv = [*program, "info", "--json", *flags.only(*_STEER_IMPORTS), start]
    job.run(argv, {"NO_COLOR": "1"}, stdout=answer)
    return msgspec.json.decode(answer.read_bytes(), type=_Graph).modules


def _checked_paths(checks: list[_Check], *permissions: str) -> set[str]:
    values = [check.value for check in checks if check.permission in permissions]
    return {value for value in values if value}


def _doubts(flags: Flags, modules: list[_Module], checks: list[_Check], code: str) -> Iterator[str]:
    options = flags.without(None)
    has_packages = any(map(_is_from_npm, modules))
    did_run = any(check.permission in ("run", "ffi") for check in checks)
    may_run = any(map(_MAY_RUN.match, options))
    if did_run or (may_run and (has_packages or _RUNS.search(code))):
        yield "it may start a program or load a library, which Deno does not log"
    if has_packages and any(map(_READS_ALL.fullmatch, options)):
        yield "an npm package may require any file, which Deno logs only under `--allow-read=PATHS`"
    if found := _UNLOGGED.search(code):
        yield f"it may call {found[0]}, which Deno does not log"
    if any(map(_is_commonjs, modules)):
        yield "it may call require, which Deno does not log"


def _is_from_npm(module: _Module) -> bool:
    return module.specifier.startswith("npm:") or "/node_modules/" in module.specifier


def _is_commonjs(module: _Module) -> bool:
    return module.media_type == "Cjs" or module.specifier.endswith((".cjs", ".cts"))


def _accesses(job: Job, paths: set[str], *, descends: bool) -> Iterator[Line]:
    """The log does not say what was done with a path. A folder that is read counts whole."""
    for given in paths:
        path = _absolute(job, given)
        if not descends and os.path.isdir(_for_us(job, path)):
            yield "listed", path
        else:
            yield "read", path


def _writes(job: Job, checks: list[_Check]) -> Iterator[Line]:
    for path in _checked_paths(checks, "write"):
        # A name in angle brackets stands for a temporary file that Deno chooses.
        if not path.startswith("<"):
            yield "written", _absolute(job, path)


def _loads(job: Job, modules: list[_Module]) -> Iterator[Line]:
    for module in modules:
        if module.specifier.startswith("file:"):
            path = _absolute(job, module.specifier)
            yield "loaded", path
            yield "read", path


def _absolute(job: Job, given: str) -> str:
    """A URL or a path that Deno names, as children see it."""
    if given.startswith("file:"):
        return unquote(urlsplit(given).path)
    return os.path.join(job.root, job.gate.dir, given)


def _for_us(job: Job, absolute: str) -> Path:
    """Where this process finds a child's path."""
    path = Path(absolute)
    if path.is_relative_to(job.root):
        return job.files / path.relative_to(job.root)
    return path


def _text(job: Job, path: str) -> str:
    try:
        return _for_us(job, path).read_text(errors="replace")
    except OSError:
        # A module that only the sandbox could see may hold anything, so assume the worst.
        return "child_process"
