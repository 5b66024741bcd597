"""A machine within the machine, on which Podman and Docker run.

It has network, mount and PID namespaces of its own, so the engines touch no route, firewall or account of the real
one, and all that they started ends with it. Making one takes root.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from scripts.toolchain import toolchain
from tests.support.images import load
from tests.support.project import Project, wait_until

USER = 4242
# An address of this machine that is not loopback. It stands for the world outside a sandbox.
OUTSIDE = "198.51.100.7"
# Each engine, and the user who runs it. `podman` is rootless.
USERS = {"podman": USER, "podman-as-root": 0, "docker": USER, "bubblewrap": USER, "landlock": USER}
_SETTINGS = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
netns = "slirp4netns"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "runc"
lock_type = "file"
[network]
network_backend = "netavark"
network_config_dir = "{folder}/networks"
"""
_STORAGE = '[storage]\ndriver = "overlay"\ngraphroot = "{folder}/store"\nrunroot = "/run/user/{user}/store"\n'


class Machine:
    def __init__(self):
        assert os.geteuid() == 0, "the tests of containers need root, to start engines in namespaces of their own"
        self.folder = Path(tempfile.mkdtemp(prefix="tg-"))
        self.folder.chmod(0o755)
        self._cgroups_before = set(_engines_cgroups())
        needed = [Path(__file__).parents[2], sys.prefix, sys.base_prefix, toolchain().path[0].parents[1]]
        namespaces = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
        script = Path(__file__).with_name("machine.sh")
        argv = [*namespaces, "catatonit", "--", "bash", script, self.folder, str(USER), OUTSIDE, *needed]
        self._holder = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline() == b"ready\n"
        [init] = psutil.Process(self._holder.pid).children()
        self.pid = init.pid
        self._daemon = None
        self._loaded = set()

    def enter(self, user=0, cwd="/"):
        """The words that make a command run here."""
        ids = [f"--setuid={user}", f"--setgid={user}"]
        return ["nsenter", f"--target={self.pid}", "--net", "--mount", "--pid", *ids, "env", f"--chdir={cwd}"]

    def project(self, engine, *images):
        """`images` are names from images.py, and the engine will have each as `localhost/NAME`."""
        guest = Guest(self, engine)
        for name in images:
            if (engine, name) not in self._loaded:
                load(guest, name)
                self._loaded.add((engine, name))
        return guest

    def processes(self, text):
        """Those that this test process has started, here or through an engine, whose command line holds `text`."""
        found = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if text in " ".join(process.cmdline()) else []
        return found

    def env(self, engine):
        user = USERS[engine]
        folder = self.folder / f"user-{user}"
        if not folder.exists():
            folder.mkdir()
            (folder / "containers.conf").write_text(_SETTINGS.format(folder=folder))
            (folder / "storage.conf").write_text(_STORAGE.format(folder=folder, user=user))
            os.chown(folder, user, user)
        return {
            "TRUEGREEN_ENGINE": engine.removesuffix("-as-root"),
            "HOME": str(folder),
            "TRUEGREEN_SELF_TESTS": str(folder / "self-tests"),
            "XDG_RUNTIME_DIR": f"/run/user/{user}",
            "CONTAINERS_CONF": str(folder / "containers.conf"),
            "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            "DOCKER_HOST": self._docker if engine == "docker" else "unix:///run/no-docker.sock",
        }

    def close(self):
        self._holder.stdin.close()
        self._holder.wait()
        if self._daemon:
            self._daemon.wait()
        shutil.rmtree(self.folder)
        for parent in set(_engines_cgroups()) - self._cgroups_before:
            for folder in (parent / "conmon", parent):
                with suppress(OSError):  # Another of these machines may be using it.
                    folder.rmdir()

    @cached_property
    def _docker(self):
        host = "unix:///run/docker.sock"
        own = [f"--data-root={self.folder}/docker", "--exec-root=/run/docker", f"--host={host}", f"--group={USER}"]
        apart = ["--iptables=false", "--ip-masq=false", "--ip-forward=false", "--bridge=none"]
        with (self.folder / "dockerd.log").open("wb") as log:
            self._daemon = subprocess.Popen([*self.enter(), "dockerd", *own, *apart], stdout=log, stderr=log)
        wait_until(lambda: b"API listen" in Path(log.name).read_bytes() or self._daemon.poll() is not None, 120)
        assert self._daemon.poll() is None, Path(log.name).read_text()
        return host


class Guest(Project):
    """A project on that machine, which belongs to the engine's user."""

    def __init__(self, machine, engine):
        self.machine, self.user = machine, USERS[engine]
        super().__init__(tempfile.mkdtemp(dir=machine.folder))
        self.env |= machine.env(engine)
        self.env["PATH"] += ":/usr/sbin:/sbin"

    def command(self, argv, cwd=""):
        """What the test has written becomes the user's. What truegreen has written stays as it is."""
        os.chown(self.base, self.user, self.user)
        written = [path for path in self.base.iterdir() if path.name != "state"]
        subprocess.run(["chown", "-hR", "--from=0:0", f"{self.user}:{self.user}", *written], check=True)
        return [*self.machine.enter(self.user, self.root / cwd), *argv]

    def engine(self, *arguments, **options):
        result = self.run(self.env["TRUEGREEN_ENGINE"], *arguments, **options)
        assert result.code == 0, result.text
        return result.out

    def containers(self):
        return self.engine("ps", "--all", "--quiet").split()


def _engines_cgroups():
    return [path for name in ("docker", "libpod_parent") for path in Path("/sys/fs/cgroup").glob(f"*/{name}")]
