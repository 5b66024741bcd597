"""Finds what works on this machine, and the fix for what does not."""

import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from truegreen.context.request import Request
from truegreen.context.tree import TreeContext, open_context
from truegreen.git.git import Git
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.engines import try_preferred_engine
from truegreen.setup.findings import Finding, ok, problem
from truegreen.setup.hooks import NAMES, Hooks
from truegreen.setup.plugins import GuardGates, LedgerProblems
from truegreen.setup.trace_trial import try_trace
from truegreen.setup.trials import try_browser, try_containers, try_gate
from truegreen.state.folders import cache_home, state_home
from truegreen.state.plain_paths import plain_cache_home

_OLDEST_GIT = [2, 34]
# How the ids of the sandbox's diagnostics begin.
_OF_SANDBOX = re.compile(
    r"(engine|cap|network|image|dockerfile|devcontainer|pull|build|setup|launch)-"
)


def examine(guard_gates: GuardGates, ledger_problems: LedgerProblems) -> Iterator[Finding]:
    """The findings on this machine, and then on the current repository. A refusal ends them."""
    yield ok("python", platform.python_version())
    try:
        yield _git()
        yield _folder("cache", cache_home())
        yield _folder("state", state_home())
        yield from _sandbox()
        yield try_trace()
        context = open_context(Request())
        yield _config(context)
        yield _hooks(context)
        yield from try_containers(context)
        yield try_browser(context)
        yield from _shared_ledger(context, ledger_problems)
        gates = {**context.policy.gates, **guard_gates(context.policy.guards)}
        for name, gate in gates.items():
            yield from try_gate(context, name, gate)
    except Refusal as refusal:
        for diagnostic in refusal.diagnostics:
            yield _refused(diagnostic)


def _refused(diagnostic: Diagnostic) -> Finding:
    topic = "repository"
    if _OF_SANDBOX.match(diagnostic.id):
        topic = "sandbox"
    return problem(topic, diagnostic, is_error=diagnostic.id != "no-repository")


def _git() -> Finding:
    version = Git(Path("/")).text("version").removeprefix("git version ")
    numbers = [int(number) for number in re.findall(r"\d+", version)]
    if numbers >= _OLDEST_GIT:
        return ok("git", version)
    too_old = Diagnostic("git-too-old", f"{version} is too old", "Install git 2.34 or later.")
    return Finding("error", "git", too_old)


def _folder(topic: str, folder: Path) -> Finding:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return ok(topic, str(folder))
    message = f"{nearest} cannot be written to"
    hint = "Set TRUEGREEN_HOME to a folder of yours."
    return Finding("error", topic, Diagnostic("home-unwritable", message, hint))


def _sandbox() -> Iterator[Finding]:
    engine = try_preferred_engine()
    if isinstance(engine, Diagnostic):
        yield Finding("warning", "sandbox", engine)
        yield ok("slots", str(plain_cache_home() / "slots"))
        return
    lending = "copies them; 0.11 or later would overlay them, which is faster"
    if engine.has_overlays:
        lending = "overlays them"
    yield ok("sandbox", f"bubblewrap works. To lend dependencies it {lending}")


def _config(context: TreeContext) -> Finding:
    names = list(context.policy.gates)
    names += [f"guard {name}" for name in context.policy.guards]
    if not names:
        nothing = Diagnostic("nothing-to-check", "there is no gate", "Run `truegreen init`.")
        return Finding("error", "config", nothing)
    return ok("config", f"{context.config_path or 'detected'}: {', '.join(names)}")


def _hooks(context: TreeContext) -> Finding:
    hooks = Hooks(context.repository)
    callers = {name: hooks.caller_at(name) for name in NAMES}
    missing = [name for name, caller in callers.items() if caller is None]
    if not missing:
        return ok("hooks", f"run by {', '.join(dict.fromkeys(map(str, callers.values())))}")
    message = f"git does not run truegreen at {', '.join(missing)}"
    hint = " ".join(hooks.remedies())
    return Finding("warning", "hooks", Diagnostic("hook-missing", message, hint))


def _shared_ledger(context: TreeContext, ledger_problems: LedgerProblems) -> list[Finding]:
    ledger = context.policy.ledger
    if ledger is None:
        return []
    problems = ledger_problems(context)
    if problems is None:
        return []
    if not problems:
        return [ok("ledger", f"{ledger.url} can be read")]
    return [Finding("warning", "ledger", diagnostic) for diagnostic in problems]
