"""What a node:test gate's command and options ask for."""

from truegreen.runners.flags import Flags
from truegreen.runners.node_options import VALUED, node_flags
from truegreen.runners.protocol import RunnerJob

THRESHOLDS = ("--test-coverage-lines", "--test-coverage-branches", "--test-coverage-functions")
# These would leave tests out, write snapshots, never end, or take the place of our reporters.
_OVERRULED = (
    "--test",
    "--test-only",
    "--test-shard",
    "--test-rerun-failures",
    "--test-update-snapshots",
    "--watch",
    "--watch-path",
    "--test-reporter",
    "--test-reporter-destination",
)
# These only write. Any other reporter can fail a run.
_BUILT_IN_REPORTERS = ("spec", "tap", "dot", "junit", "lcov")


class Options:
    """The options of one job, from its gate's `command`, `args` and `NODE_OPTIONS`."""

    def __init__(self, job: RunnerJob) -> None:
        self._job = job
        self._program, *words = job.gate.command or ("node",)
        self._written = Flags([*words, *job.gate.args], VALUED)
        # All that Node will get.
        self.flags = node_flags(job, self._written.without(*_OVERRULED))

    def command(self, *left_out: str) -> list[str]:
        """The command, without these options and those that truegreen overrules."""
        return [self._program, *self._written.without(*_OVERRULED, *left_out)]

    def own_reporters(self) -> list[str]:
        """The reporters that the project brings."""
        named = self._written.values("--test-reporter")
        return [name for name in named if name not in _BUILT_IN_REPORTERS]

    def has_threshold(self) -> bool:
        """Whether too little coverage fails a run."""
        return bool(self.flags.values(*THRESHOLDS))

    def shares_process(self) -> bool:
        """Whether `node --test` would run all the files in one process."""
        return "none" in self.flags.values("--test-isolation", "--experimental-test-isolation")

    def workers(self) -> int:
        """How many files may run at once."""
        # Each process repeats a global set-up.
        if self.shares_process() or self.flags.values("--test-global-setup"):
            return 1
        chosen = [value for value in self.flags.values("--test-concurrency") if value.isdecimal()]
        if chosen and not self._job.gate.exclusive:
            return int(chosen[-1])
        return self._job.workers
