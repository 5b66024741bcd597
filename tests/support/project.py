"""A real git repository, and the real command run in it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import dedent

import msgspec

from scripts.toolchain import toolchain
from tests.support import warm_start

COMMAND = (sys.executable, "-P", "-m", "truegreen")
# Under truegreen, the environment that runs the tests only points to this one.
LIBRARIES = Path(msgspec.__file__).parents[1]
# Each note is named by the content of the probes and the versions that it holds for, so all projects can share them.
SELF_TESTS = Path(tempfile.gettempdir(), f"truegreen-self-tests-{os.getuid()}")
# The engine of every project that does not choose one.
ENGINE = os.environ.get("TRUEGREEN_TEST_ENGINE")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def run_dir(self):
        return Path(self.json["run_dir"])

    def gate(self, name=None):
        [gate] = [gate for gate in self.json["gates"] if name in (None, gate["name"])]
        return gate

    def files(self, action="run", gate=None):
        """The test files with this action."""
        return {test["file"] for test in self.gate(gate)["tests"] if test["action"] == action}

    def reason(self, file, gate=None):
        [test] = [test for test in self.gate(gate)["tests"] if test["file"] == file]
        return test["reasons"][0]

    @property
    def ids(self):
        """The ids of all diagnostics, the gates' too."""
        document = self.json
        return {found["id"] for owner in (document, *document.get("gates", ())) for found in owner["diagnostics"]}


class Project:
    """`base` holds the repository, truegreen's state, a home folder, and whatever else a test needs."""

    def __init__(self, base, name="project", *, init=("init", "-q", "-b", "main")):
        self.base = Path(base).resolve()
        self.root = self.base / name
        (self.base / "home").mkdir(exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join(map(str, [*toolchain().path, Path(sys.executable).parent, "/usr/bin", "/bin"])),
            "HOME": str(self.base / "home"),
            "LANG": warm_start.LOCALE,
            "TRUEGREEN_HOME": str(self.base / "state"),
            "TRUEGREEN_SELF_TESTS": str(SELF_TESTS),
            "GIT_CONFIG_NOSYSTEM": "1",
            **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
        }
        if ENGINE:
            self.env["TRUEGREEN_ENGINE"] = ENGINE
        if init:
            self.root.mkdir()
            self.git(*init)

    def beside(self, name):
        """The same surroundings for a clone or a worktree that git has made, or will make."""
        other = Project(self.base, name, init=None)
        other.env = dict(self.env)
        return other

    def clone(self, name, *options):
        """A clone as on another machine: it has a ledger, caches and slots of its own."""
        other = self.beside(name)
        self.git("clone", "-q", *options, self.root.as_uri(), str(other.root))
        other.env["TRUEGREEN_HOME"] = str(self.base / f"state-{name}")
        return other

    def write(self, files):
        """Write each path's text, dedented, or remove the path if that is None."""
        for name, text in files.items():
            path = self.root / name
            if text is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
            if path.read_bytes().startswith(b"#!"):
                path.chmod(0o755)
        return self

    def configure(self, text):
        return self.write({"truegreen.toml": text})

    def stage(self, files=None):
        self.write(files or {}).git("add", "--all")
        return self

    def commit(self, files=None):
        """Commit everything, past any hook."""
        self.stage(files).git("commit", "-q", "--no-verify", "--allow-empty", "-m", "Change")
        return self

    def use(self, runner):
        """Install `pytest`, or one of the toolchain's npm folders, such as `vitest4`, by linking to a shared copy."""
        tools = toolchain()
        if runner == "pytest":
            self.env["VIRTUAL_ENV"] = str(tools.pytest_venv)
        else:
            (self.root / "node_modules").symlink_to(tools.node_modules(runner))
        (self.root / ".git/info").mkdir(exist_ok=True)
        (self.root / ".git/info/exclude").write_text("node_modules\n__pycache__\n.pytest_cache\n")
        return self

    def command(self, argv, cwd=""):
        """What to start so that `argv` runs where the project is."""
        return argv

    def run(self, *argv, cwd="", stdin="", **env):
        argv = self.command(argv, cwd)
        done = subprocess.run(
            argv, cwd=self.root / cwd, env=self.env | env, input=stdin.encode(), capture_output=True, timeout=300
        )
        return Result(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))

    def git(self, *arguments):
        result = self.run("git", *arguments)
        assert result.code == 0, result.text
        return result.out.removesuffix("\n")

    def truegreen(self, *arguments, **options):
        result = self._run_truegreen(arguments, **options)
        assert result.code != 70, result.err
        return result

    def _run_truegreen(self, arguments, cwd="", stdin="", **env):
        is_wrapped = getattr(self.command, "__func__", None) is not Project.command
        if is_wrapped or not warm_start.can_serve(self.env | env):
            return self.run(*COMMAND, *arguments, cwd=cwd, stdin=stdin, **env)
        done = warm_start.run(arguments, cwd=self.root / cwd, env=self.env | env, stdin=stdin.encode(), timeout=300)
        return Result(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))

    def start(self, *arguments, doomed=False):
        """It heeds Ctrl-C even if the tests run in a background shell, which ignores that.

        One that is `doomed` to SIGKILL could not save its counts, so `-E` keeps coverage away from it.
        """
        pipe = subprocess.PIPE
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        argv = self.command([COMMAND[0], *["-E"] * doomed, *COMMAND[1:], *arguments])
        return subprocess.Popen(argv, cwd=self.root, env=self.env, stdout=pipe, stderr=pipe, text=True, preexec_fn=heed)

    def check(self, *arguments, expect=0, **options):
        result = self.truegreen("check", "--format", "json", *arguments, **options)
        assert result.code == expect, self.truegreen("show").text + result.err
        return result

    def plan(self, *arguments, **options):
        result = self.truegreen("plan", "--format", "json", *arguments, **options)
        assert result.code == 0, result.text
        return result

    def state(self):
        """Every byte of the checkout and its repository."""
        paths = sorted(self.root.rglob("*"))
        return {
            path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes() for path in paths
        }


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found
