"""Private copies of a clone, which step through its commits."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.replay.subjects import OWN_PROCESSES, offline
from scripts.toolchain import run

_GIT = ("git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "commit.gpgSign=false")
_AUTHOR = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
_TIMED_OUT = 124
# A commit that changes one of these may need other packages.
_DEPENDENCY_FILES = (
    "*package.json",
    "*package-lock.json",
    "*pnpm-lock.yaml",
    "*pnpm-workspace.yaml",
    "*.lock",
    "*.lockb",
    "*pyproject.toml",
    "*requirements*.txt",
    "*.patch",
)


class CannotReplay(Exception):
    """The clone or the options do not allow a fair comparison."""


@dataclass(frozen=True)
class Finished:
    status: int
    seconds: float
    out: str
    err: str

    @property
    def last_words(self) -> str:
        return (self.out + self.err)[-2000:]


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str


@dataclass(frozen=True)
class Clone:
    root: Path
    # The shell command that brings what is installed up to date, if there is one.
    install: str | None

    def last_commits(self, count: int, last: str = "HEAD") -> list[Commit]:
        """At most that many first-parent commits, the oldest first."""
        _require_self_contained(self.root)
        options = ("--first-parent", "--reverse", f"--max-count={count}", "--format=%H %s")
        log = offline(self.root, *_GIT, "--git-dir=.git", "log", *options, last, "--")
        commits = []
        for line in log.stdout.split("\n")[:-1]:
            commit_id, _, subject = line.partition(" ")
            commits.append(Commit(commit_id, subject))
        return commits


class Copy:
    """One side's copy of the clone, with what is installed in it, and with caches of its own.

    Every command sees the copy mounted over the clone. So the absolute paths that installs record,
    as in a script's first line or an editable install, lead to the copy and never to the clone.
    """

    def __init__(self, clone: Clone, scratch: Path, config: str | None = None) -> None:
        self.root = clone.root
        self.scratch = scratch
        self._files = scratch / "files"
        self._config = config
        self._install_command = clone.install
        self._staged: Commit | None = None
        self._staged_tree = ""
        (scratch / "tmp").mkdir(parents=True)
        run("cp", "--archive", "--reflink=auto", clone.root, self._files, cwd=scratch)
        self._keep_untracked_files()

    def run(
        self, *argv: str, folder: str = ".", sandboxes: bool = False, online: bool = False, **variables: str
    ) -> Finished:
        """Run a command with no network but loopback, unless it is `online`.

        `sandboxes` says that it starts sandboxes of its own, which cannot be done under bubblewrap's /proc.
        """
        options = ["--bind", self._files, self.root, "--chdir", self.root / folder]
        if not sandboxes:
            options += OWN_PROCESSES
        if online:
            options.append("--share-net")
        for name in os.environ:
            if name.startswith("GIT_") or name == "TRUEGREEN_BASE":
                options += ["--unsetenv", name]
        variables["TMPDIR"] = str(self.scratch / "tmp")
        for name, value in variables.items():
            options += ["--setenv", name, value]
        started = time.perf_counter()
        try:
            done = offline(self.root, *argv, bubblewrap=options)
        except subprocess.TimeoutExpired as error:
            return Finished(_TIMED_OUT, error.timeout, "", "It timed out.")
        return Finished(done.returncode, time.perf_counter() - started, done.stdout, done.stderr)

    def start_at(self, commit: Commit) -> None:
        """Check the commit out, with the config, and with nothing staged."""
        self._git("checkout", "--force", "--detach", commit.id)
        self.stage(commit)
        self.commit()

    def stage(self, commit: Commit) -> None:
        """Put the commit's files in the index and on disk, as its author had them before committing."""
        self._put_files(commit)
        if self._install_command and self._needs_install(commit):
            done = self.run("sh", "-c", self._install_command, online=True)
            if done.status:
                raise CannotReplay(f"The install failed at {commit.id[:8]}:\n{done.last_words}")
            self._put_files(commit)  # An install may rewrite a lockfile.
        self._staged = commit

    def commit(self) -> None:
        """Commit what `stage` staged, whatever a formatter or a test has made of it since."""
        commit_id = self._git("commit-tree", "-p", "HEAD", "-m", "Replay", self._staged_tree)
        self._git("update-ref", "HEAD", commit_id)

    def _needs_install(self, commit: Commit) -> bool:
        if self._staged is None:
            return True
        return bool(self._git("diff-tree", "-r", "--name-only", self._staged.id, commit.id, "--", *_DEPENDENCY_FILES))

    def _put_files(self, commit: Commit) -> None:
        self._git("read-tree", "--reset", "-u", commit.id)
        self._git("clean", "--force", "-d")
        if self._config is not None:
            config = self._files / "truegreen.toml"
            config.unlink(missing_ok=True)  # It may be a link.
            config.write_text(self._config)
            self._git("add", "--force", config.name)
        self._staged_tree = self._git("write-tree")

    def _keep_untracked_files(self) -> None:
        """Ignore what is installed, and testmon's data, whatever an older `.gitignore` says."""
        patterns = [".testmondata*"]
        for path in self._git("ls-files", "-z", "--others", "--directory").split("\0"):
            if path:
                patterns.append("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path))
        exclude = self._files / ".git/info/exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as file:
            file.write("\n" + "\n".join(patterns) + "\n")

    def _git(self, *arguments: str) -> str:
        done = self.run(*_GIT, *_AUTHOR, *arguments, GIT_CONFIG_GLOBAL=os.devnull)
        if done.status:
            raise CannotReplay(f"git {arguments[0]} failed in the copy:\n{done.last_words}")
        return done.out.removesuffix("\n")


def side_by_side(commit: Commit, *steps: Callable[[Commit], None]) -> None:
    """Take untimed steps at once, such as each copy's install."""
    with ThreadPoolExecutor(len(steps)) as pool:
        list(pool.map(lambda step: step(commit), steps))


def _require_self_contained(clone: Path) -> None:
    """A copy would share whatever lies outside the clone, and write to it."""
    if not (clone / ".git").is_dir():
        raise CannotReplay(f"{clone} is not the root of a clone with a .git folder of its own.")
    for name in (".git", "node_modules", ".venv"):
        if (clone / name).is_symlink():
            raise CannotReplay(f"{clone / name} is a link. Put the folder itself in the clone.")
