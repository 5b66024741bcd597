"""Runs a command that starts only well-known checkers, with the state that they may keep."""

from collections.abc import Callable, Mapping

from truegreen.execute.checkers import checker_env, programs_in
from truegreen.execute.endings import Finding
from truegreen.execute.job import GateJob
from truegreen.model.trace import ONLY_OPEN, TYPESCRIPT_CHECKERS, Trace
from truegreen.model.verdict import Verdict

# Runs the gate's command with more variables, and says what is wrong with how it ended.
Run = Callable[[Mapping[str, str]], list[Finding]]


def run_with_state(job: GateJob, run: Run) -> tuple[list[Finding], Trace | None]:
    """What is wrong with the command's run, and all that its verdict rests on."""
    programs = _programs_with_state(job)
    env = checker_env(job)
    cache = None
    if "mypy" in programs and "MYPY_CACHE_DIR" not in job.env:
        from truegreen.execute.incremental.python import MypyCache

        cache = MypyCache(job)
        env |= cache.lend()
    if TYPESCRIPT_CHECKERS.isdisjoint(programs):
        findings = run(env)
    else:
        findings = _run_typescript(job, run, env)
    tracing = job.workspace.tracing
    trace = tracing.so_far() if tracing else None
    if cache:
        trace = cache.keep(trace)
    return findings, trace


def _programs_with_state(job: GateJob) -> list[str]:
    """There are none under `--all`, in a build, or beside any program that may write sources."""
    gate = job.workspace.gate
    if gate.context.request.all or not gate.reuses or job.gate.outputs or job.gate.caches:
        return []
    programs = programs_in(job)
    if ONLY_OPEN.issuperset(programs):
        return programs
    return []


def _run_typescript(job: GateJob, run: Run, env: dict[str, str]) -> list[Finding]:
    from truegreen.execute.incremental.typescript import TypeScriptState

    state = TypeScriptState(job)
    env = env | state.lend()
    findings = run(env)
    has_verdict = all(finding.status is Verdict.FAIL for finding in findings)
    if has_verdict and state.is_in_doubt(has_passed=not findings):
        state.drop()
        findings = run(env)
    if not findings:
        state.keep()
    return findings
