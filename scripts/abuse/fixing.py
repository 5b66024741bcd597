"""Kills during fixing. No edit may be lost or staged, and nothing may be left half written."""

import os
import subprocess
import time
from itertools import cycle, islice
from typing import NamedTuple

from scripts.abuse.runs import SIGNALS
from scripts.abuse.victim import ENGINES, HUNG, LEFT, Victim
from tests.support.fixing import CONFIG, text
from tests.support.project import Project

COMMANDS = ("fix --staged", "fix", "hook run pre-commit")
FILES = [f"folder{number % 3}/{number}.txt" for number in range(30)]
# So that a file takes more than one write.
_PADDING = "padding\n" * 3000
# When a kill is sent: after the start, after the first draft is there, or after the first file is replaced.
_PHASES = ("running", "drafting", "replacing")
_FIRST_SPANS = {"running": 1.0, "drafting": 0.1, "replacing": 0.05}


class Contents(NamedTuple):
    on_disk: dict[str, str]
    staged: dict[str, str]


def fixes(victim: Victim, count: int) -> None:
    """Only a signal that finds the run alive counts. Writing takes a moment, so two thirds are aimed at that."""
    project, dice = victim.project, victim.dice
    project.configure(CONFIG).commit(dict.fromkeys(FILES, text()))
    spans = dict(_FIRST_SPANS)
    for command in islice(cycle(COMMANDS), count):
        number, phase = dice.choice((SIGNALS[0], *SIGNALS)), dice.choice(_PHASES)
        while True:
            victim.use(dice.choice(ENGINES))
            before, fixed = _edit(victim, command)
            share, whom = dice.random(), dice.choice(("process", "group"))
            victim.story = f"tree {victim.edition}, {number.name} to the {whom} at {share:.0%} of {phase}, `{command}`"
            process = victim.start(command)
            began = _wait_for(phase, process, project)
            try:
                process.wait(share * spans[phase])
            except subprocess.TimeoutExpired:
                victim.send(process, number, to_group=whom == "group")
                break
            spans[phase] = time.monotonic() - began
            _judge_finished(victim, process, fixed)
        spans[phase] *= 1.1  # So that the moments keep reaching the end of a run.
        victim.finish(process, {-number, 130, 1, 0})
        victim.counts[_judge_killed(victim, before, fixed)] += 1
        _judge_finished(victim, victim.start(command), fixed)


def _edit(victim: Victim, command: str) -> tuple[Contents, Contents]:
    """New staged faults, half of them beside an unstaged edit. Returns what there is, and what there should be."""
    victim.edition += 1
    staged, on_disk = {}, {}
    for path in FILES:
        fault = f"ugly {victim.edition} {path}"
        staged[path] = text(l2=fault) + _PADDING
        on_disk[path] = victim.dice.choice((staged[path], text(l2=fault, l9=f"draft {victim.edition}") + _PADDING))
    victim.project.stage(staged).write(on_disk)
    fixed = Contents(_neat(on_disk), staged if command == "fix" else _neat(staged))
    return Contents(on_disk, staged), fixed


def _neat(contents: dict[str, str]) -> dict[str, str]:
    return {path: content.replace("ugly", "neat") for path, content in contents.items()}


def _wait_for(phase: str, process: subprocess.Popen[str], project: Project) -> float:
    first = project.root / min(FILES)
    inode = first.stat().st_ino
    has_begun = {
        "running": lambda: True,
        "drafting": lambda: any("draft" in name for name in os.listdir(project.root / ".git")),
        "replacing": lambda: first.stat().st_ino != inode,
    }[phase]
    deadline = time.monotonic() + HUNG
    while not has_begun() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.001)
    return time.monotonic()


def _judge_killed(victim: Victim, before: Contents, fixed: Contents) -> str:
    """Returns how far the run had come."""
    now = _settled_contents(victim)
    for path, content in now.on_disk.items():
        if content not in (before.on_disk[path], fixed.on_disk[path]):
            victim.fault(f"{path} is neither as it was nor fixed")
    if now.staged not in (before.staged, fixed.staged):
        victim.fault("the index is neither as it was nor fixed")
    if now.staged != before.staged and now != fixed:
        victim.fault("the index is fixed, and a file is not")
    if now == before:
        return "killed with nothing written"
    if now == fixed:
        return "killed with all written"
    if now.on_disk == fixed.on_disk:
        return "killed between the files and the index"
    return "killed between two files"


def _judge_finished(victim: Victim, process: subprocess.Popen[str], fixed: Contents) -> None:
    victim.finish(process, {0})
    if _settled_contents(victim) != fixed:
        victim.fault("a whole run did not fix just what it should")


def _settled_contents(victim: Victim) -> Contents:
    """Also makes sure that no process, lock or stray file is left."""
    project = victim.project
    victim.leaves_no_process(LEFT)
    if locks := list(project.root.glob(".git/index*.lock")):
        victim.fault(f"it left {locks}")
        locks[0].unlink()
    touched = {line[3:] for line in project.git("--no-optional-locks", "status", "--short").splitlines()}
    if touched != set(FILES):
        victim.fault(f"git status differs in {touched ^ set(FILES)}")
    copy = project.base / "staged"
    project.git("checkout-index", "--force", f"--prefix={copy}/", *FILES)
    return Contents(*({path: (root / path).read_text() for path in FILES} for root in (project.root, copy)))
