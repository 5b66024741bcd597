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

from scripts.abuse.scenes import Scene
from tests.support.machine import Guest
from tests.support.project import COMMAND, Project
from truegreen.sandbox.supervisor import PR_SET_CHILD_SUBREAPER, has_children

COMMANDS = ("check", "hook run pre-commit", "coverage", "controls", "guards")
ENGINES = ("bubblewrap", "none")
# Seconds after which a run counts as hung, and a process as left behind.
HUNG, LEFT = 240, 15


class Victim:
    """It adopts orphans, so whatever a run leaves behind is among this process's descendants."""

    def __init__(self, project: Project, scene: Scene, seed: int) -> None:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.dice = random.Random(seed)
        self.scene, self.project = scene, project.use(scene.tool) if scene.tool else project
        self.home = Path(self.project.env["TRUEGREEN_HOME"])
        self.project.configure(scene.config).commit(scene.files)
        # Those of the machine on which an engine runs.
        self._residents = set(psutil.Process().children(recursive=True))
        self.faults: list[str] = []
        self.counts: Counter[str] = Counter()
        self.story, self.printed = "", ""
        self.edition = 0
        self.edit(is_good=True)

    def edit(self, *, is_good: bool, is_staged: bool = True) -> None:
        """A tree that no run has seen. A broken one is of the same size, and no command may pass it."""
        self.edition, self.is_good = self.edition + 1, is_good
        path, source = self.scene.source
        source = source.format(edition=f"1{self.edition:06}", ceiling=60 if is_good else 90)
        (self.project.stage if is_staged else self.project.write)({path: source})
        self.remember()

    def remember(self) -> None:
        self._before = self.project.state()

    def use(self, engine: str) -> None:
        if not self.scene.container:
            self.project.env["TRUEGREEN_ENGINE"] = engine

    def start(self, command: str) -> subprocess.Popen[str]:
        """In a process group of its own, as a shell would start it."""
        return subprocess.Popen(
            self.project.command([*COMMAND, *command.split()]),
            cwd=self.project.root,
            env=self.project.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
        )

    def send(self, process: subprocess.Popen[str], number: int, *, to_group: bool) -> None:
        """On an engine's machine, `process` only leads the way in, and would not wait if it were signalled."""
        if self.scene.service:
            self.counts["signals that found the service up"] += self._has_descendant("redis-server")
        if not self.scene.container:
            (os.killpg if to_group else os.kill)(process.pid, number)
            return
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children():
                child.send_signal(number)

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
            command = " ".join(process.args).rpartition(" ".join(COMMAND))[2].strip()
            self.fault(f"`{command}` gave {process.returncode} for a {tree} tree")
        return process.returncode

    def verdict(self, command: str) -> int:
        """Coverage and controls mean nothing while a test fails."""
        return 0 if self.is_good else 3 if command.startswith(("coverage", "controls")) else 1

    def works(self, command: str) -> None:
        self.finish(self.start(command), {self.verdict(command)})
        self.is_unharmed()

    def is_unharmed(self, patience: float = 0) -> None:
        self.leaves_no_process(patience)
        if (now := self.project.state()) != self._before:
            self.fault(f"it changed {[str(path) for path, _ in now.items() ^ self._before.items()]}")
            self._before = now

    def leaves_no_process(self, patience: float) -> None:
        """Only the children of a run that was killed may take a moment to notice."""
        deadline = time.monotonic() + patience
        while self._strays() and time.monotonic() < deadline:
            time.sleep(0.05)
        for stray in self._strays():
            with suppress(psutil.NoSuchProcess):
                self._end(stray)
        if isinstance(self.project, Guest) and self.project.containers():
            self.fault(f"it left {self.project.engine('ps', '--all', '--format={{.Names}} {{.Status}}').splitlines()}")
            self.project.engine("rm", "--all", "--force")

    def fault(self, what: str) -> None:
        self.faults.append(f"{self.story}: {what}")
        print(self.faults[-1], *(f"    {line[:300]}" for line in self.printed.splitlines()[-14:]), sep="\n", flush=True)

    def _has_descendant(self, name: str) -> bool:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.name() == name:
                    return True
        return False

    def _strays(self) -> set[psutil.Process]:
        """`has_children` also reaps those that have ended."""
        return set(psutil.Process().children(recursive=True)) - self._residents if has_children() else set()

    def _end(self, stray: psutil.Process) -> None:
        """A sandbox's first process ends a moment after its last child."""
        try:
            stray.wait(3)
        except psutil.TimeoutExpired:
            self.fault(f"it left {stray.cmdline()[:8]} running")
            stray.kill()
