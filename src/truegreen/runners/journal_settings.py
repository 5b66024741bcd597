"""How a probe is started and told where its journal goes, whether it records usage or coverage."""

from pathlib import Path

from truegreen.config.gates import TestGate
from truegreen.runners.natives import KNOWN_ADDONS
from truegreen.runners.node_options import quoted
from truegreen.runners.protocol import Job

# The journal of the runner's main process.
MAIN = "main"


def journal_settings(job: Job, folder: Path, name: str) -> dict[str, object]:
    """The value of `TRUEGREEN_JOURNAL`, for a process that is to write the journal `name`."""
    return {
        "folder": str(folder),
        "name": name,
        "role": _role(name),
        "runner": _runner_name(job),
        "root": str(job.root),
        "checkout": str(job.checkout),
        # Outside the tree, these are where one test file can leave something for another.
        "common": [job.env[variable] for variable in ("HOME", "TMPDIR") if variable in job.env],
        "lent": _lent_paths(job),
        "known_addons": KNOWN_ADDONS,
    }


def node_preload(job: Job) -> str:
    """What goes first in `NODE_OPTIONS` to start the probe in Node."""
    start = job.probes / "watch" / "start.cjs"
    return f"--require {quoted(start)} "


def python_preload(job: Job) -> str:
    """The folder that goes first in `PYTHONPATH` to start the probe in Python."""
    return str(job.probes / "python-path" / "at-start")


def _role(name: str) -> str:
    if name == MAIN:
        return "main"
    return "child"


def _runner_name(job: Job) -> str | None:
    if isinstance(job.gate, TestGate):
        return job.gate.runner.name
    return None


def _lent_paths(job: Job) -> list[str]:
    """A child may reach each through the tree, or through a link into the working tree."""
    paths = set()
    for path in job.lent:
        paths.add(str(job.root / path))
        paths.add(str(job.checkout / path))
    return sorted(paths)
