"""Starts git, with none of the variables that would point it at another repository."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from truegreen.model.verdict import Diagnostic, Refusal

# What `git rev-parse --local-env-vars` lists, and the switches that change how paths are read.
_REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *(
            "ALTERNATE_OBJECT_DIRECTORIES",
            "COMMON_DIR",
            "CONFIG",
            "DIR",
            "GRAFT_FILE",
            "INDEX_FILE",
        ),
        *(
            "IMPLICIT_WORK_TREE",
            "INTERNAL_SUPER_PREFIX",
            "NAMESPACE",
            "NO_REPLACE_OBJECTS",
            "PREFIX",
        ),
        *("OBJECT_DIRECTORY", "QUARANTINE_PATH", "REPLACE_REF_BASE", "SHALLOW_FILE", "WORK_TREE"),
        *("GLOB_PATHSPECS", "ICASE_PATHSPECS", "LITERAL_PATHSPECS", "NOGLOB_PATHSPECS"),
    )
)


class GitError(Refusal):
    def __init__(self, args: tuple[str, ...], stderr: str) -> None:
        self.stderr = stderr.strip()
        super().__init__(Diagnostic("git-failed", f"`git {args[0]}` failed: {self.stderr}"))


class Call:
    """A git process that works while the caller does something else."""

    def __init__(self, args: tuple[str, ...], process: "subprocess.Popen[bytes]") -> None:
        self.args = args
        self.process = process

    def output(self, stdin: bytes | None = None, *, ok: tuple[int, ...] = (0,)) -> bytes:
        stdout, stderr = self.process.communicate(stdin)
        if self.process.returncode not in ok:
            raise GitError(self.args, stderr.decode(errors="replace"))
        return stdout


class Git:
    """Runs git in one folder, with fixed variables and settings."""

    def __init__(
        self,
        cwd: Path,
        env: Mapping[str, str] | None = None,
        config: Mapping[str, str] | None = None,
    ) -> None:
        self._cwd = cwd
        inherited = {
            name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES
        }
        self._env = {
            **inherited,
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
            **(env or {}),
        }
        self._options = [
            word for key, value in (config or {}).items() for word in ("-c", f"{key}={value}")
        ]

    def start(self, *args: str) -> Call:
        pipe = subprocess.PIPE
        try:
            argv = ["git", *self._options, *args]
            process = subprocess.Popen(
                argv, cwd=self._cwd, env=self._env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise Refusal(
                Diagnostic("git-missing", "git is not on PATH", "Install git.")
            ) from error
        return Call(args, process)

    def run(self, *args: str, stdin: bytes | None = None, ok: tuple[int, ...] = (0,)) -> bytes:
        return self.start(*args).output(stdin, ok=ok)

    def text(self, *args: str, ok: tuple[int, ...] = (0,)) -> str:
        return os.fsdecode(self.run(*args, ok=ok)).removesuffix("\n")


def fields(output: bytes) -> list[str]:
    """Split what git prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
