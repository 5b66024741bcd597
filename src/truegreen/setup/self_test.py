"""The harness's own controls: children that lie, committed through the real hook in a scratch repository."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from msgspec import Struct

from truegreen.check.session import Session
from truegreen.config.gates import CommandGate
from truegreen.config.load import CONFIG
from truegreen.context.request import Request
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.setup.doctor import Finding
from truegreen.state.codec import loads
from truegreen.state.files import remove

_CLAIM = "All 12 tests passed"
_SCRIPT = 'run = ["sh", "child.sh"]'
# As the hook starts it.
_COMMAND = (sys.executable, "-E", "-P", "-m", "truegreen")


class _Child(Struct, frozen=True):
    about: str
    gate: str
    script: str
    verdict: Verdict
    # The diagnostic that must say why. A child without one must be seen to have run.
    cause: str | None = None


_CHILDREN = (
    _Child("prints success and exits with 1", _SCRIPT, "exit 1", Verdict.FAIL, "exit-status"),
    _Child("never starts", 'run = ["./no-such-program"]', "", Verdict.INCOMPLETE, "never-started"),
    _Child(
        "times out and exits with 0",
        f"{_SCRIPT}\ntimeout = 1",
        "trap 'exit 0' TERM INT\nsleep 60 &\nwait",
        Verdict.INCOMPLETE,
        "timeout",
    ),
    _Child(
        "runs no test",
        'runner = "node"\ncommand = ["sh", "child.sh"]\ntests = ["child.test.js"]',
        "",
        Verdict.INCOMPLETE,
    ),
    _Child("completes", _SCRIPT, "", Verdict.PASS),
)


def self_test() -> Iterator[Finding]:
    """Only the last child may be accepted, and each of the others must be refused for its own fault."""
    sandbox = _configured_sandbox()
    folder = Path(tempfile.mkdtemp(prefix="truegreen-self-test-"))
    try:
        scratch = _Scratch(folder, sandbox)
        for child in _CHILDREN:
            yield scratch.commit(child)
    finally:
        remove(folder)


def _configured_sandbox() -> dict[str, object]:
    """This repository's engine, image, network and caps. The rest of its `[sandbox]` needs its files."""
    try:
        session = Session(Request())
    except Refusal as refusal:
        if refusal.diagnostics[0].id == "no-repository":
            return {}
        raise
    engine = session.engines.for_gate(CommandGate(run="true"))
    caps = engine.caps
    table = {"engine": engine.name, "pids": caps.pids, "cpus": caps.cpus}
    if (
        session.policy.sandbox.network != "none"
    ):  # To state the default would ask more of the engine.
        table["network"] = session.policy.sandbox.network
    table["memory"] = caps.memory and str(caps.memory)
    if engine.image:
        from truegreen.sandbox.containers.steps import Steps

        engine.image.image.provide(Steps(None, Event()))
        table["image"] = engine.image.image.name
    return {key: value for key, value in table.items() if value}


class _Scratch:
    """It has its own state and git settings, and says nothing to a CI system."""

    def __init__(self, folder: Path, sandbox: dict[str, object]) -> None:
        self._root = folder / "repository"
        self._sandbox = "".join(f"{key} = {json.dumps(value)}\n" for key, value in sandbox.items())
        dropped = ("GIT_", "GITHUB_", "TRUEGREEN_BASE")
        self._env = {
            name: value for name, value in os.environ.items() if not name.startswith(dropped)
        }
        self._env |= {"TRUEGREEN_HOME": str(folder / "state"), "GIT_CONFIG_GLOBAL": os.devnull}
        self._env |= {"GIT_CONFIG_NOSYSTEM": "1"}
        self._root.mkdir()
        self._require("git", "init", "--quiet")
        self._require(*_COMMAND, "hook", "install")

    def commit(self, child: _Child) -> Finding:
        files = {
            CONFIG: f"[sandbox]\n{self._sandbox}[gates.child]\n{child.gate}\n",
            "child.sh": f"echo {_CLAIM}\n{child.script}\n",
            "child.test.js": "",
        }
        for name, text in files.items():
            (self._root / name).write_text(text)
        self._require("git", "add", "--all")
        tree = self._require("git", "write-tree").strip()
        author = ("-c", "user.name=truegreen", "-c", "user.email=self-test@example.invalid")
        said = self._run("git", *author, "commit", "--message", child.about)
        is_accepted = self._run("git", "rev-parse", "HEAD^{tree}").stdout.strip() == tree
        outcome = f"a child that {child.about} is {'accepted' if is_accepted else 'refused'}"
        record = self._last_run(tree)
        if record is None:
            fault = f"the hook left no verdict on it: {' '.join(said.stderr.split()) or 'it printed nothing'}"
        elif not (fault := _fault(child, record, is_accepted=is_accepted)):
            return Finding(
                "ok", "self-test", Diagnostic("ok", f"{outcome} (engine {record.gates[0].engine})")
            )
        hint = "Do not trust a pass until this is mended. Run `truegreen doctor`, and install truegreen again."
        return Finding(
            "error", "self-test", Diagnostic("self-test-failed", f"{outcome}, but {fault}", hint)
        )

    def _last_run(self, tree: str) -> RunRecord | None:
        try:
            record = loads(self._run(*_COMMAND, "show", "--format", "json").stdout, RunRecord)
        except ValueError:
            return None
        return record if record.tree == tree and record.gates else None

    def _run(self, *argv: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            argv,
            cwd=self._root,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )

    def _require(self, *argv: str) -> str:
        done = self._run(*argv)
        if done.returncode:
            message = f"`{' '.join(argv)}` failed in the scratch repository: {done.stderr.strip()}"
            raise Refusal(Diagnostic("self-test-failed", message, "Run `truegreen doctor`."))
        return done.stdout


def _fault(child: _Child, record: RunRecord, *, is_accepted: bool) -> str:
    [gate] = record.gates
    if record.verdict is not child.verdict:
        causes = "".join(f"; {found.message}" for found in gate.diagnostics)
        return f"its verdict is {record.verdict}, and must be {child.verdict}{causes}"
    if is_accepted != (child.verdict is Verdict.PASS):
        return f"its verdict is {record.verdict}, which the hook did not heed"
    if child.cause:
        return (
            ""
            if any(found.id == child.cause for found in gate.diagnostics)
            else f"not for {child.cause}"
        )
    has_run = gate.log and _CLAIM.encode() in Path(record.run_dir, gate.log).read_bytes()
    return "" if has_run else "it never ran"
