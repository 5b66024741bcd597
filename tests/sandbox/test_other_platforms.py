"""A Mac and Windows, imitated on Linux. Neither has been tried for real."""

import os
import sys
from pathlib import Path

import pytest

from scripts.toolchain import toolchain
from tests.support.project import COMMAND
from truegreen.project.installed.interpreters import describe_python
from truegreen.sandbox import toolsets
from truegreen.sandbox.process import SUPERVISOR
from truegreen.state.cache import Cache

# What the standard library and psutil load depends on the real platform.
AS_A_MAC = 'import ctypes, psutil, subprocess, sys, uuid\nsys.platform = "darwin"\n'
BSD_CP = '#!/bin/sh\ncase "$*" in *--*) echo "cp: illegal option -- -" >&2; exit 64;; esac\nexec /bin/cp "$@"\n'


@pytest.fixture
def mac(project):
    project.write({"../mac/sitecustomize.py": AS_A_MAC})
    project.env["PYTHONPATH"] = str(project.base / "mac")
    del project.env["TRUEGREEN_HOME"]
    project.env["TRUEGREEN_ENGINE"] = "none"
    return project


@pytest.mark.parametrize("tools", [{}, {"../tools/cp": BSD_CP}], ids=["GNU", "BSD"])
def test_a_mac_lends_packages_with_either_cp(mac, tools):
    mac.env["PATH"] = f"{mac.base}/tools:{mac.env['PATH']}"
    mac.write(tools | {".gitignore": "node_modules", "node_modules/dep/index.js": "lent"})
    mac.configure('gates.a.run = "grep lent node_modules/dep/index.js"').commit()
    mac.check()
    assert (mac.base / "home/Library/Caches/truegreen").is_dir()


def test_command_gates_take_turns_with_one_copy_of_the_packages(mac):
    mac.write({".gitignore": "node_modules", "node_modules/dep/index.js": "lent"})
    script = "grep lent node_modules/dep/index.js && echo x > node_modules/dep/index.js"
    mac.configure("".join(f'gates.{name}.run = "{script}"\n' for name in "abc")).commit()
    for name in "abc":
        mac.check(name)
    assert len(list(mac.base.glob("home/Library/Caches/truegreen/slots/*/lent/*/dep"))) == 1


def test_workers_of_xdist_that_ask_for_the_platform_are_not_opaque(mac):
    asks = "import subprocess\ndef test_it():\n    subprocess.run(['file', '-b', __file__[:-9] + 'README.md'])"
    mac.use("pytest").configure('gates.unit = { runner = "pytest", args = ["-n", "1"] }')
    mac.env["VIRTUAL_ENV"] = str(toolchain().new_python_venv)
    files = {"conftest.py": "import platform\nplatform.architecture()\n"}  # Off Linux, `platform()` calls this.
    mac.commit(files | {"test_a.py": "def test_it(): pass", "test_b.py": asks, "README.md": "one"}).check()
    assert mac.write({"README.md": "two"}).plan().files() == {"test_b.py"}


@pytest.mark.parametrize("error", ["SystemError()", "PermissionError()", "psutil.AccessDenied()"])
def test_a_process_whose_variables_cannot_be_read_costs_no_exit_status(project, error):
    script = f"""{AS_A_MAC}import os, runpy
def environ(process, real=psutil.Process.environ):
    if process.pid == os.getpid():
        raise {error}
    return real(process)
psutil.Process.environ = environ
os.dup2(os.pipe()[0], 0)
runpy.run_path({str(SUPERVISOR)!r})["main"](2, "MARK_{os.getpid()}=1", "", sys.argv[1:])
os._exit(0)
"""
    leaves_a_stray = "setsid sh -c 'echo $$ >stray; exec sleep 60' >&- 2>&- & until [ -s stray ]; do sleep .01; done"
    assert project.run(sys.executable, "-c", script, "sh", "-c", f"{leaves_a_stray}; exit 7").err == "status 7"
    stray = int((project.root / "stray").read_text())
    assert not Path(f"/proc/{stray}/exe").exists()


@pytest.mark.parametrize(
    "target",
    [
        "/usr/share/zoneinfo/Asia/Tokyo",
        "/usr/share/zoneinfo.default/Asia/Tokyo",
        "/private/var/db/timezone/tz/2025b.1.0/zoneinfo/Asia/Tokyo",
    ],
)
def test_the_systems_time_zone(monkeypatch, target):
    monkeypatch.delenv("TZ", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "realpath", {"/etc/localtime": target}.get)
        zone = toolsets._locale()["TZ"]
    assert zone == "Asia/Tokyo"


def test_a_framework_pythons_user_site(project, monkeypatch):
    framework = (
        "import platform, runpy, site, sys, sysconfig; sysconfig.get_paths();"
        "sys.platform, sys._framework = 'darwin', 'Python'; site.USER_BASE = site.USER_SITE = None;"
        "runpy.run_path(sys.argv[-1], run_name='__main__')"
    )
    project.write({"python": f'#!/bin/sh\nexec {Path(sys.executable).resolve()} -c "{framework}" "$@"\n'})
    monkeypatch.setenv("HOME", project.env["HOME"])
    monkeypatch.delenv("PYTHONUSERBASE", raising=False)
    site = project.base / "home/Library/Python/{}.{}/lib/python/site-packages".format(*sys.version_info)
    site.mkdir(parents=True)
    python = describe_python(project.root / "python", project.root, Cache(project.base / "cache"))
    assert python.sites[0] == site


@pytest.mark.parametrize("start", [(*COMMAND, "--version"), (COMMAND[0], "-m", "truegreen.cli.managed")])
def test_windows_is_told_to_use_wsl(project, start):
    windows = """
        import os, pathlib, signal, sys
        sys.platform = "win32"
        del signal.SIGHUP, signal.SIGKILL, os.uname, os.getuid, os.fork
        sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd"]))
    """
    result = project.write({"../win/sitecustomize.py": windows}).run(*start, PYTHONPATH=f"{project.base}/win")
    assert (result.code, result.out) == (2, "")
    assert "WSL" in result.err and "Traceback" not in result.err
