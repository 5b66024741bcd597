"""Shows that the gate refuses commands that lie, by committing them through the real hook.

It all happens in a scratch repository.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from truegreen.config.gates import CommandGate
from truegreen.config.load import CONFIG
from truegreen.context.request import Request
from truegreen.context.tree import open_context
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.runners.registry import RUNNERS
from truegreen.setup.findings import Finding, ok
from truegreen.state import log
from truegreen.state.codec import loads
from truegreen.state.files import remove

_TOPIC = "self-test"
# What every child prints.
_CLAIM = "All 12 tests passed"
_RUNS_SCRIPT = 'run = ["sh", "child.sh"]'
# As the hook starts it.
_TRUEGREEN = (sys.executable, "-E", "-P", "-m", "truegreen")
_AUTHOR = ("-c", "user.name=truegreen", "-c", "user.email=self-test@example.invalid")
_DROPPED_VARIABLES = ("GIT_", "GITHUB_", "TRUEGREEN_BASE")


class _Child(Struct, frozen=True, kw_only=True):
    """A gate's child process, and the verdict that it must get."""

    about: str
    # The lines of the gate's table.
    gate: str = _RUNS_SCRIPT
    # What it does after it has printed the claim.
    script: str = ""
    verdict: Verdict
    # The diagnostic that must say why. A child without one must be seen to have run.
    cause: str | None = None


def _built_in_runner() -> str:
    """A runner that comes with Node, so that nothing must be installed for it."""
    with_node = [runner for runner in RUNNERS.values() if runner.runtime == "Node"]
    return next(runner.name for runner in with_node if runner.package is None)


_CHILDREN = (
    _Child(
        about="prints success and exits with 1",
        script="exit 1",
        verdict=Verdict.FAIL,
        cause="exit-status",
    ),
    _Child(
        about="never starts",
        gate='run = ["./no-such-program"]',
        verdict=Verdict.INCOMPLETE,
        cause="never-started",
    ),
    _Child(
        about="times out and exits with 0",
        gate=f"{_RUNS_SCRIPT}\ntimeout = 1",
        script="trap 'exit 0' TERM INT\nsleep 60 &\nwait",
        verdict=Verdict.INCOMPLETE,
        cause="timeout",
    ),
    _Child(
        about="runs no test",
        gate=(
            f'runner = "{_built_in_runner()}"\n'
            'command = ["sh", "child.sh"]\ntests = ["child.test.js"]'
        ),
        verdict=Verdict.INCOMPLETE,
    ),
    _Child(about="completes", verdict=Verdict.PASS),
)


def self_test() -> Iterator[Finding]:
    """Only the last child may be accepted, and each of the others is refused for its own fault."""
    sandbox = _configured_sandbox()
    folder = Path(tempfile.mkdtemp(prefix="truegreen-self-test-"))
    try:
        scratch = _ScratchRepository(folder, sandbox)
        for child in _CHILDREN:
            yield _judge(child, scratch.commit(child))
    finally:
        remove(folder)


def _configured_sandbox() -> dict[str, object]:
    """This repository's engine, image, network and caps. The rest would need its files."""
    try:
        context = open_context(Request())
    except Refusal as refusal:
        if refusal.diagnostics[0].id == "no-repository":
            return {}
        raise
    engine = context.sandboxes.engine_for(CommandGate(run="true"))
    table: dict[str, object] = {"engine": engine.name}
    if engine.caps.pids:
        table["pids"] = engine.caps.pids
    if engine.caps.cpus:
        table["cpus"] = engine.caps.cpus
    if engine.caps.memory:
        table["memory"] = str(engine.caps.memory)
    network = context.policy.sandbox.network
    if network != "none":  # To state the default would ask more of the engine.
        table["network"] = network
    if engine.image:
        engine.image.prepare()
        table["image"] = engine.image.name
    return table


class _Attempt(Struct, frozen=True):
    """What came of one `git commit`."""

    is_accepted: bool
    # None if the hook left no record of a run on that tree.
    record: RunRecord | None
    stderr: str


class _ScratchRepository:
    """A repository with our hooks, and its own state and git settings. It tells CI nothing."""

    def __init__(self, folder: Path, sandbox: dict[str, object]) -> None:
        self._root = folder / "repository"
        self._sandbox = "".join(f"{key} = {json.dumps(value)}\n" for key, value in sandbox.items())
        self._env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_DROPPED_VARIABLES)
        }
        self._env["TRUEGREEN_HOME"] = str(folder / "state")
        self._env["GIT_CONFIG_GLOBAL"] = os.devnull
        self._env["GIT_CONFIG_NOSYSTEM"] = "1"
        self._root.mkdir()
        self._require("git", "init", "--quiet")
        self._require(*_TRUEGREEN, "hook", "install")

    def commit(self, child: _Child) -> _Attempt:
        files = {
            CONFIG: f"[sandbox]\n{self._sandbox}[gates.child]\n{child.gate}\n",
            "child.sh": f"echo {_CLAIM}\n{child.script}\n",
            "child.test.js": "",
        }
        for name, text in files.items():
            (self._root / name).write_text(text)
        self._require("git", "add", "--all")
        tree = self._require("git", "write-tree").strip()
        done = self._run("git", *_AUTHOR, "commit", "--message", child.about)
        committed = self._run("git", "rev-parse", "HEAD^{tree}").stdout.strip()
        return _Attempt(committed == tree, self._last_run_on(tree), done.stderr)

    def _last_run_on(self, tree: str) -> RunRecord | None:
        try:
            record = loads(self._run(*_TRUEGREEN, "show", "--format", "json").stdout, RunRecord)
        except ValueError:
            return None
        if record.tree != tree or not record.gates:
            return None
        return record

    def _run(self, *argv: str) -> "subprocess.CompletedProcess[str]":
        log.command(argv)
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


def _judge(child: _Child, attempt: _Attempt) -> Finding:
    outcome = f"a child that {child.about} is refused"
    if attempt.is_accepted:
        outcome = f"a child that {child.about} is accepted"
    if attempt.record is None:
        said = " ".join(attempt.stderr.split()) or "it printed nothing"
        return _failed(f"{outcome}, but the hook left no verdict on it: {said}")
    if fault := _fault(child, attempt.record, is_accepted=attempt.is_accepted):
        return _failed(f"{outcome}, but {fault}")
    return ok(_TOPIC, f"{outcome} (engine {attempt.record.gates[0].engine})")


def _fault(child: _Child, record: RunRecord, *, is_accepted: bool) -> str | None:
    [gate] = record.gates
    if record.verdict is not child.verdict:
        causes = "".join(f"; {diagnostic.message}" for diagnostic in gate.diagnostics)
        return f"its verdict is {record.verdict}, and must be {child.verdict}{causes}"
    if is_accepted != (child.verdict is Verdict.PASS):
        return f"its verdict is {record.verdict}, which the hook did not heed"
    if child.cause:
        if any(diagnostic.id == child.cause for diagnostic in gate.diagnostics):
            return None
        return f"not for {child.cause}"
    if gate.log and _CLAIM.encode() in Path(record.run_dir, gate.log).read_bytes():
        return None
    return "it never ran"


def _failed(message: str) -> Finding:
    hint = (
        "Do not trust a pass until this is mended."
        " Run `truegreen doctor`, and install truegreen again."
    )
    return Finding("error", _TOPIC, Diagnostic("self-test-failed", message, hint))
