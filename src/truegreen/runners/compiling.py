"""Asks a gate's own Node and Python whether edited files still compile.

Our parser accepts much that they refuse: a `continue` outside a loop, a name declared twice, a
stray `await`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from truegreen.runners.protocol import Job
from truegreen.state.codec import dumps, loads
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.parsing import parse_exactly

_NODE = ("node", "--experimental-vm-modules", "--no-warnings")
_PYTHON = ("python3", "-I", "-S", "-W", "ignore")


class EditedFile(NamedTuple):
    """A file of the tree, with its content before and after an edit."""

    path: str
    before: bytes
    after: bytes


class _Unit(Struct, frozen=True):
    """A module, or a script block of a component."""

    place: str
    language: Dialect
    before: str
    after: str


def compile_errors(job: Job, files: Sequence[EditedFile]) -> dict[EditedFile, str]:
    """The error in each file that compiled before it was edited, and no longer does."""
    owners = {}
    for file in files:
        for unit in _units(job, file):
            owners[unit] = file
    modules = [unit for unit in owners if unit.language is Dialect.PYTHON]
    scripts = [unit for unit in owners if unit.language is not Dialect.PYTHON]
    errors = _ask(job, _PYTHON, "module.py", modules)
    errors |= _ask(job, _NODE, "script.cjs", scripts)
    return {owners[unit]: error for unit, error in errors.items()}


def _units(job: Job, file: EditedFile) -> Iterator[_Unit]:
    before = parse_exactly(file.path, file.before) or []
    after = parse_exactly(file.path, file.after) or []
    place = str(job.root / file.path)
    for old, new in zip(before, after, strict=False):
        yield _Unit(place, old.dialect, old.source.decode(), new.source.decode())


def _ask(job: Job, command: Sequence[str], probe: str, units: list[_Unit]) -> dict[_Unit, str]:
    """A gate that lacks the runtime cannot have run these files with it either."""
    if not units:
        return {}
    script = job.probes / "compile" / probe
    request = job.scratch / f"{probe}.request"
    answer = job.scratch / f"{probe}.answer"
    request.write_text(dumps(units))
    ended = job.run([*command, str(script), str(request), str(answer)], {"NODE_OPTIONS": ""})
    if ended.start_error or ended.code == 127:
        return {}
    if not ended.clean:
        return dict.fromkeys(units, f"{command[0]} failed while it was compiled")
    errors = loads(answer.read_bytes(), list[str | None])
    return {unit: error for unit, error in zip(units, errors, strict=True) if error}
