"""What a check of a whole commit is compared with: the usual stack of tools, and the whole-project commands."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.history.copies import CannotReplay, Clone, Commit, Copy
from benchmarks.history.runners import Runner

# lint-staged makes a stash, which needs an author.
_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.invalid"))
}
_NEVER_STARTED = (126, 127)


@dataclass(frozen=True)
class StackRun:
    # The seconds that each step took.
    steps: dict[str, float]
    has_failed: bool

    @property
    def seconds(self) -> float:
        return sum(self.steps.values())


class Stack:
    """lint-staged, a type check and the runner's own selection, in turn. Their caches stay warm."""

    def __init__(self, copy: Copy, lint_staged: str, config: object, types: str, runner: Runner) -> None:
        self._copy = copy
        self._types = types
        self._runner = runner
        file = copy.scratch / "lint-staged.json"
        file.write_text(json.dumps(config))
        self._lint_staged = (lint_staged, "--quiet", "--config", str(file), "--cwd", str(copy.root))

    def warm_up(self, commit: Commit) -> None:
        self._copy.start_at(commit)
        for command in (self._lint_staged, ("sh", "-c", self._types)):
            done = self._copy.run(*command, **_AUTHOR)
            if done.status:
                raise CannotReplay(f"{' '.join(command)} fails at {commit.id[:8]}:\n{done.last_words}")
        self._runner.warm_peer(self._copy, None)

    def stage(self, commit: Commit) -> None:
        self._copy.stage(commit)

    def run(self) -> StackRun:
        """Check what is staged, and commit it."""
        done = {
            "lint-staged": self._copy.run(*self._lint_staged, **_AUTHOR),
            "types": self._copy.run("sh", "-c", self._types),
            "tests": self._runner.run_selected(self._copy, None).process,
        }
        self._copy.commit()
        steps = {name: one.seconds for name, one in done.items()}
        return StackRun(steps, has_failed=any(one.status for one in done.values()))


class WholeCommands:
    """Runs the command that stands for each gate on the whole project, or reads what came of that before."""

    def __init__(self, clone: Clone, commands: dict[str, str], scratch: Path, keep: Path | None) -> None:
        self.commands = commands
        self._clone = clone
        self._scratch = scratch
        self._folder = (keep or scratch.parent) / "whole-commands"
        self._folder.mkdir(parents=True, exist_ok=True)

    def failing(self, commit: Commit) -> frozenset[str]:
        """The gates whose commands fail at this commit."""
        places = {gate: self._place_of(commit, command) for gate, command in self.commands.items()}
        unknown = [gate for gate, place in places.items() if not place.exists()]
        if unknown:
            self._copy.start_at(commit)
        for gate in unknown:
            # State of an earlier commit could hide an error.
            self._copy.run("find", ".", "-name", "*.tsbuildinfo", "-delete")
            done = self._copy.run("sh", "-c", self.commands[gate])
            if done.status in _NEVER_STARTED:
                raise CannotReplay(f"{self.commands[gate]} does not start:\n{done.last_words}")
            places[gate].write_text(json.dumps({"status": done.status, "output": done.last_words}))
        return frozenset(gate for gate, place in places.items() if json.loads(place.read_text())["status"])

    @cached_property
    def _copy(self) -> Copy:
        return Copy(self._clone, self._scratch)

    def _place_of(self, commit: Commit, command: str) -> Path:
        key = json.dumps([str(self._clone.root), self._clone.install, command])
        return self._folder / f"{commit.id}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
