"""Starts git, with none of the variables that would point it at another repository."""

import os
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state import log

# What `git rev-parse --local-env-vars` lists, and the switches that change how paths are read.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NAMESPACE",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
        "GIT_GLOB_PATHSPECS",
        "GIT_ICASE_PATHSPECS",
        "GIT_LITERAL_PATHSPECS",
        "GIT_NOGLOB_PATHSPECS",
    }
)
_NO_LOCKS_OR_PROMPTS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}

# Called when git has failed, with the object that it could not read if that is known. It returns
# whether another try is worth while.
Repair = Callable[[str | None], bool]


class GitError(Refusal):
    """Git exited with a status that the caller did not expect."""

    def __init__(self, args: tuple[str, ...], stderr: str) -> None:
        self.stderr = stderr.strip()
        super().__init__(Diagnostic("git-failed", f"`git {args[0]}` failed: {self.stderr}"))


class Call:
    """A git process that works while the caller does something else."""

    def __init__(self, args: tuple[str, ...], process: "subprocess.Popen[bytes]") -> None:
        self.args = args
        self.process = process

    def output(self, stdin: bytes | None = None, *, ok: tuple[int, ...] = (0,)) -> bytes:
        """Wait for what git prints. Raises `GitError` unless its status is among `ok`."""
        stdout, stderr = self.process.communicate(stdin)
        if self.process.returncode not in ok:
            raise GitError(self.args, stderr.decode(errors="replace"))
        return stdout


class Git:
    """Runs git in one folder, with fixed variables and settings.

    One that reads truegreen's own objects is given a way to `repair` those.
    """

    def __init__(
        self,
        cwd: Path,
        env: Mapping[str, str] | None = None,
        config: Mapping[str, str] | None = None,
        repair: Repair | None = None,
    ) -> None:
        self._cwd = cwd
        self._repair = repair
        self._env = _inherited_variables() | _NO_LOCKS_OR_PROMPTS
        self._env.update(env or {})
        self._options: list[str] = []
        for key, value in (config or {}).items():
            self._options.extend(("-c", f"{key}={value}"))

    def start(self, *args: str) -> Call:
        """Start a command, with pipes for all three of its streams."""
        argv = ["git", *self._options, *args]
        log.command(argv)
        try:
            process = subprocess.Popen(
                argv,
                cwd=self._cwd,
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            missing = Diagnostic("git-missing", "git is not on PATH", "Install git.")
            raise Refusal(missing) from error
        return Call(args, process)

    def run(self, *args: str, stdin: bytes | None = None, ok: tuple[int, ...] = (0,)) -> bytes:
        """Run a command for what it prints. If it fails, it gets one more try after a repair."""
        try:
            return self.start(*args).output(stdin, ok=ok)
        except GitError:
            if not self.repair():
                raise
        return self.start(*args).output(stdin, ok=ok)

    def text(self, *args: str, ok: tuple[int, ...] = (0,)) -> str:
        """What `run` gives, decoded as file names are, and without the last line end."""
        return os.fsdecode(self.run(*args, ok=ok)).removesuffix("\n")

    def repair(self, unreadable: str | None = None) -> bool:
        """After a failure, mend what can be mended, and return whether to try again."""
        return self._repair is not None and self._repair(unreadable)


def fields(output: bytes) -> list[str]:
    """Split what git prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def as_lines(names: Iterable[str]) -> bytes:
    """Ids or revisions, as git reads them under `--stdin`."""
    return "".join(f"{name}\n" for name in names).encode()


def _inherited_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
