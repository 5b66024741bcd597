"""What the children of a gate get if it runs nothing but well-known linters and type checkers."""

from truegreen.execute.job import GateJob
from truegreen.model.trace import ONLY_OPEN
from truegreen.runners.programs import programs_of


def programs_in(job: GateJob) -> list[str]:
    """The programs that the job's command starts, directly or through scripts. Empty if unknown."""
    return programs_of(job.gate, job.workspace.tree)


def checker_env(job: GateJob) -> dict[str, str]:
    """Node keeps compiled code by its text, so a tool starts sooner and still opens each file."""
    programs = programs_in(job)
    if not programs or not ONLY_OPEN.issuperset(programs) or "NODE_COMPILE_CACHE" in job.env:
        return {}
    return {"NODE_COMPILE_CACHE": str(job.cache / "node")}
