"""Writes a first config."""

import json
import re
from pathlib import Path
from textwrap import wrap

from msgspec import structs

from truegreen.config.gates import GateTable
from truegreen.config.load import CONFIG, PYPROJECT, load_policy
from truegreen.git.capture import Snapshot
from truegreen.runners.detection.gates import Whole, detect_gates
from truegreen.runners.protocol import BROWSER_MODULE, PROBES
from truegreen.runners.registry import RUNNERS
from truegreen.state.files import write_atomically

_WIDTH = 98
_HEAD = """\
# What must hold for every commit. `truegreen plan` shows what would run, and why.
"""
_NO_GATE = """
# No test runner or linter was found. Until there is a gate, every check is incomplete.
# [gates.test]
# run = "make test"
"""
_TAIL = """
# A gate sees the tree being committed and your installed dependencies, and nothing else.
# [sandbox]
# env = ["API_URL"]     # variables to pass in
# lend = [".env.test"]  # ignored files to show
"""


def write_config(snapshot: Snapshot) -> list[str]:
    """Leaves a config that exists alone. Returns what to tell the user."""
    repository = snapshot.repository
    for name in (CONFIG, PYPROJECT):
        path = repository.root / name
        if path.exists() and load_policy(name, path.read_bytes(), RUNNERS):
            return [f"Kept the config in {name}."]
    detected = detect_gates(repository, snapshot.tree)
    gates = detected.gates
    tables = "".join(
        _table(name, gate) + _advice(name, detected.whole.get(name)) for name, gate in gates.items()
    )
    dormant = (
        "\n" + _comment(f"Left out, since {cause}:", *_table(name, gate).strip().split("\n"))
        for name, (gate, cause) in detected.dormant.items()
    )
    write_atomically(
        Path(repository.root, CONFIG), _HEAD + (tables or _NO_GATE) + "".join(dormant) + _TAIL
    )
    named = f"with the {'gate' if len(gates) == 1 else 'gates'} {', '.join(gates)}"
    found = named if gates else "but found no test runner or linter: add a gate to it"
    return [
        f"Wrote {CONFIG}, {found}.",
        *(
            f"The gate {name} is commented out: {cause}."
            for name, (_, cause) in detected.dormant.items()
        ),
        *(
            f"The gate {name} runs all its tests each time: {why.cause}."
            for name, why in detected.whole.items()
        ),
        f"Stage it with `git add {CONFIG}`: a commit is judged by the config that it holds.",
    ]


def copy_browser_module(folder: Path) -> list[str]:
    """Replaces an earlier copy. Returns what to tell the user."""
    module = PROBES / BROWSER_MODULE
    files = (module, module.with_suffix(".d.mts"))
    for file in files:
        write_atomically(folder / file.name, file.read_text())
    return [f"Wrote {folder / file.name}." for file in files]


def _table(name: str, gate: GateTable) -> str:
    default = structs.asdict(GateTable())
    lines = (
        f"{key} = {_value(value)}\n"
        for key, value in structs.asdict(gate).items()
        if value != default[key]
    )
    return f"\n[gates.{_key(name)}]\n{''.join(lines)}"


def _advice(name: str, whole: Whole | None) -> str:
    if not whole:
        return ""
    lines = [
        *wrap(
            f"All its tests run each time, and only the exit status counts: {whole.cause}.", _WIDTH
        ),
        f"For coverage, put gates = {_value([name])} under [coverage].",
    ]
    if whole.instead:
        lines += wrap(f"{whole.remedy}, and write this instead:", _WIDTH)
        lines += _table(name, whole.instead).strip().split("\n")[1:]
    return _comment(*lines)


def _comment(*lines: str) -> str:
    return "".join(f"# {line}\n" for line in lines)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    """Apart from tables, these values are written in TOML as they are in JSON."""
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
        )
    return json.dumps(value, ensure_ascii=False)
