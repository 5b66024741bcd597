"""Writes a first config."""

import json
import re
from pathlib import Path
from textwrap import wrap

from msgspec import structs

from truegreen.config.gates import GateTable
from truegreen.config.load import CONFIG
from truegreen.config.table import Table
from truegreen.config.workspace.tables import Workspace
from truegreen.context.policy import load_for
from truegreen.git.capture import Snapshot
from truegreen.project.manifests import PYPROJECT
from truegreen.runners.detection.gates import Detected, RunsWhole, detect_gates
from truegreen.runners.detection.proposals import named
from truegreen.runners.protocol import BROWSER_MODULE, PROBES
from truegreen.setup.account import Account, account_of, by_reason
from truegreen.setup.services.proposal import Proposed, propose_services
from truegreen.setup.services.wording import notes_on, summary_of
from truegreen.state.files import write_atomically

_WIDTH = 98
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# Several lines that can be written as they are.
_SCRIPT = re.compile(r"(?:[ -&(-~]+\n){2,}")
_HEAD = """\
# What must hold for every commit. `truegreen plan` shows what would run, and why.
"""
_NO_GATE = """
# No test runner or linter was found. Until there is a gate, every check is incomplete.
# [gates.test]
# run = "make test"
"""
_WORKSPACE = """
# Each of these tables stands for a gate in every package that it fits, new packages too.
# Its paths start at the package, and `^build` is the build of the package's dependencies.
"""
_CHOOSES_PACKAGES = re.compile(r"(dir|skip|script|having|replaces|where) =")
_FIXING = """
# Your commit hook has mended the staged files. Uncomment this to have truegreen's do that.
# [hooks]
# fix = true
"""
_SANDBOX = """
# A gate sees the tree being committed and your installed dependencies, and nothing else.
"""
_NOTHING_LENT = """\
# [sandbox]
# env = ["API_URL"]     # variables to pass in
# lend = [".env.test"]  # ignored files to show
"""


def write_config(snapshot: Snapshot) -> Account:
    """Writes the detected gates, unless there is a config. Returns what to tell the user."""
    root = snapshot.repository.root
    for name in (CONFIG, PYPROJECT):
        path = root / name
        if path.exists() and load_for(snapshot.tree, name, path.read_bytes()):
            return Account([f"Kept the config in {name}."], [])
    detected = detect_gates(snapshot.repository, snapshot.tree, for_config=True)
    services, detected = propose_services(snapshot.tree, detected)
    write_atomically(root / CONFIG, _config_text(detected) + _services_text(services))
    account = account_of(detected, root)
    return structs.replace(account, found=[*account.found, *summary_of(services)])


def copy_browser_module(folder: Path) -> list[str]:
    """Copies the module that drives the sidecar, over any earlier copy. Returns what to tell."""
    module = PROBES / BROWSER_MODULE
    files = (module, module.with_suffix(".d.mts"))
    for file in files:
        write_atomically(folder / file.name, file.read_text())
    return [f"Wrote {folder / file.name}." for file in files]


def _config_text(detected: Detected) -> str:
    parts = [_HEAD]
    for name, gate in detected.gates.items():
        parts.append("\n" + "".join(f"{line}\n" for line in _table(name, gate)))
        if name in detected.runs_whole:
            parts.append(_comment(_advice(name, detected.runs_whole[name])))
    if detected.workspace:
        parts += _workspace_text(detected.workspace)
    elif not detected.gates:
        parts.append(_NO_GATE)
    for name, left_out in detected.left_out.items():
        lines = [f"Left out, since {left_out.cause}:", *_table(name, left_out.gate)]
        parts.append("\n" + _comment(lines))
    parts += _skipped_text(detected)
    if detected.offers_fixing:
        parts.append(_FIXING)
    return "".join(parts) + _sandbox_text(detected.lend)


def _workspace_text(workspace: Workspace) -> list[str]:
    """Each table starts with the keys that choose its packages."""
    parts = [_WORKSPACE]
    if workspace.skip:
        parts.append(f"[workspace]\nskip = {_value(workspace.skip)}  # see below\n")
    for name, table in workspace.gates.items():
        settings = sorted(_settings(table), key=lambda line: not _CHOOSES_PACKAGES.match(line))
        lines = [f"[workspace.gates.{_key(name)}]", *settings]
        parts.append("\n" + "".join(f"{line}\n" for line in lines))
    return parts


def _skipped_text(detected: Detected) -> list[str]:
    """A comment for each reason, with the gates that could be written all the same."""
    parts = []
    taken = {*detected.gates, *detected.left_out}
    for reason, group in by_reason(detected.skipped).items():
        lines = [f"Left out, since {reason}:"]
        lines += [f"  {what}" for what in dict.fromkeys(one.what for one in group)]
        proposals = [one.proposal for one in group if one.proposal]
        distinct = {repr(proposal.gate): proposal for proposal in proposals}
        for name, proposal in named(distinct.values(), taken).items():
            taken.add(name)
            lines += _table(name, proposal.gate)
        parts.append("\n" + _comment(lines))
    return parts


def _services_text(services: dict[str, Proposed]) -> str:
    parts = []
    for name, proposed in services.items():
        table = "\n".join([f"[services.{_key(name)}]", *_settings(proposed.service), ""])
        if proposed.lack:
            table = _comment(table.split("\n")[:-1])
        parts.append(f"\n{_comment(notes_on(name, proposed))}{table}")
    return "".join(parts)


def _sandbox_text(lend: tuple[str, ...]) -> str:
    if not lend:
        return _SANDBOX + _NOTHING_LENT
    return f"{_SANDBOX}[sandbox]\nlend = {_value(lend)}  # written when the project is installed\n"


def _table(name: str, gate: GateTable) -> list[str]:
    return [f"[gates.{_key(name)}]", *_settings(gate)]


def _settings(gate: Table) -> list[str]:
    """A line for each key that differs from its default."""
    defaults = structs.asdict(type(gate)())
    values = structs.asdict(gate)
    return [f"{key} = {_value(value)}" for key, value in values.items() if value != defaults[key]]


def _advice(name: str, whole: RunsWhole) -> list[str]:
    cost = f"All its tests run each time, and only the exit status counts: {whole.cause}."
    lines = wrap(cost, _WIDTH)
    lines.append(f"For coverage, put gates = {_value([name])} under [coverage].")
    if whole.instead:
        lines += wrap(f"{whole.remedy}, and write this instead:", _WIDTH)
        lines += _settings(whole.instead)
    return lines


def _comment(lines: list[str]) -> str:
    """No text of the project's can end a comment, or make it invalid."""
    return "".join(f"# {_CONTROL.sub(' ', line)}\n" for line in lines)


def _key(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return _value(name)


def _value(value: object) -> str:
    """Apart from tables, these values are written in TOML as they are in JSON."""
    if isinstance(value, dict):
        pairs = [f"{_key(key)} = {_value(item)}" for key, item in value.items()]
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, str) and _SCRIPT.fullmatch(value):
        return f"'''\n{value}'''"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
