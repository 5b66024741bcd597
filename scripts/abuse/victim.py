"""A small project that uses every kind of check, and what must hold of it whatever is done to a run."""

import ctypes
import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from tests.support.project import COMMAND, Project
from truegreen.sandbox.warden import PR_SET_CHILD_SUBREAPER, has_children

COMMANDS = ("check", "hook run pre-commit", "coverage", "controls", "guards")
ENGINES = ("bubblewrap", "none")
# Seconds after which a run counts as hung, and a process as left behind.
HUNG, LEFT = 240, 15

CONFIG = """
gates.build = { run = "mkdir dist && cp rates.js dist/", outputs = ["dist/**"] }
gates.unit = { runner = "node", needs = ["build"] }
coverage = { sources = ["rates.js"], branches = 100 }
rules.no-timers = { in = ["*.js"], forbid = { call = ["setInterval"] } }
controls.floor = { file = "rates.js", replace = ">= 30", with = ">= 0", caught_by = ["rates.test.js"] }

[guards.rate]
kind = "band"
call = "rates.js#apply"
baseline = { rate = 40 }
good = { rate = 42 }
range = { rate = [30, 60] }
"""
SOURCE = """
exports.apply = (baseline, proposal) => {{
  const edition = {edition}, rate = Object(proposal).rate;
  return typeof rate === "number" && rate >= 30 && rate <= {ceiling} ? {{ rate }} : baseline;
}};
"""
TEST = """
const { apply } = require("./rates.js");
require("node:test")("keeps to the band", () => {
  const shipped = [20, 50, 70].map((rate) => apply({ rate: 40 }, { rate }).rate);
  require("node:assert").deepEqual(shipped, require("expected"));
});
"""


class Victim:
    """It adopts orphans, so whatever a run leaves behind is among this process's descendants."""

    def __init__(self, folder: Path, seed: int) -> None:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.dice = random.Random(seed)
        self.project = Project(folder).configure(CONFIG)
        self.home = Path(self.project.env["TRUEGREEN_HOME"])
        self.project.write({"node_modules/expected.js": "module.exports = [40, 50, 40];", ".gitignore": "node_modules"})
        self.project.commit({"rates.test.js": TEST, "package.json": '{"dependencies": {"expected": "1"}}'})
        self.faults: list[str] = []
        self.counts: Counter[str] = Counter()
        self.story, self.printed = "", ""
        self.edition = 0
        self.edit(is_good=True)

    def edit(self, *, is_good: bool, is_staged: bool = True) -> None:
        """A tree that no run has seen. A broken one is of the same size, and no command may pass it."""
        self.edition, self.is_good = self.edition + 1, is_good
        source = SOURCE.format(edition=f"1{self.edition:06}", ceiling=60 if is_good else 90)
        (self.project.stage if is_staged else self.project.write)({"rates.js": source})
        self.remember()

    def remember(self) -> None:
        self._before = self.project.state()

    def use(self, engine: str) -> None:
        self.project.env["TRUEGREEN_ENGINE"] = engine

    def start(self, command: str) -> subprocess.Popen[str]:
        """In a process group of its own, as a shell would start it."""
        return subprocess.Popen(
            [*COMMAND, *command.split()],
            cwd=self.project.root,
            env=self.project.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
        )

    def finish(self, process: subprocess.Popen[str], allowed: set[int], *, judges: bool = True) -> int:
        """A broken tree is never allowed to pass."""
        try:
            self.printed = process.communicate(timeout=HUNG)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            self.printed = process.communicate()[0]
            self.fault("it hung")
        self.counts["runs"] += 1
        if process.returncode not in allowed - (set() if self.is_good or not judges else {0}):
            tree = "good" if self.is_good else "broken"
            self.fault(f"`{' '.join(process.args[len(COMMAND) :])}` gave {process.returncode} for a {tree} tree")
        return process.returncode

    def verdict(self, command: str) -> int:
        """Coverage and controls mean nothing while a test fails."""
        return 0 if self.is_good else 3 if command.startswith(("coverage", "controls")) else 1

    def works(self, command: str) -> None:
        self.finish(self.start(command), {self.verdict(command)})
        self.is_unharmed()

    def is_unharmed(self, patience: float = 0) -> None:
        """Only the children of a run that was killed may take a moment to notice."""
        deadline = time.monotonic() + patience
        while has_children() and time.monotonic() < deadline:
            time.sleep(0.01)
        for stray in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                self._end(stray)
        if (now := self.project.state()) != self._before:
            self.fault(f"it changed {[str(path) for path, _ in now.items() ^ self._before.items()]}")
            self._before = now

    def fault(self, what: str) -> None:
        self.faults.append(f"{self.story}: {what}")
        print(self.faults[-1], *(f"    {line[:300]}" for line in self.printed.splitlines()[-14:]), sep="\n", flush=True)

    def _end(self, stray: psutil.Process) -> None:
        """A sandbox's first process ends a moment after its last child."""
        try:
            stray.wait(3)
        except psutil.TimeoutExpired:
            self.fault(f"it left {stray.cmdline()[:8]} running")
            stray.kill()
