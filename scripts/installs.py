"""Installs truegreen as users would, and gates a project with each copy.

`python -m scripts.installs [WORD...]` tries pip, pipx and uv, from a wheel and from a git URL, on each Python,
and has pre-commit and prek install it too. With words, it tries only the ways whose names have them all.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from scripts.bootstrap import ROOT
from scripts.toolchain import hook_managers, python_release, python_venv, run, toolchain

PYTHONS = ("3.11.17", "3.12.15", "3.13.5")
NODE_TEST = 'require("node:test")("loads", () => require("node:assert").ok(require("./value.js")));\n'


def installers() -> Path:
    return python_venv("pipx-and-uv", ["pipx==1.18.4", "uv==0.13.8"]) / "bin"


def build(folder: Path) -> dict[str, str]:
    """Both sources, from the last commit. Every file of the package must be in the wheel, probes and templates too."""
    clone = folder / "clone"
    run("git", "clone", "-q", ROOT, clone, cwd=folder)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, clone, cwd=folder)
    [wheel] = folder.glob("*.whl")
    files = subprocess.check_output(["git", "ls-files"], cwd=clone / "src", text=True).splitlines()
    if missing := sorted(set(files) - set(zipfile.ZipFile(wheel).namelist())):
        sys.exit(f"The wheel lacks {', '.join(missing)}")
    return {"wheel": str(wheel), "git": f"git+{clone.as_uri()}"}


def install(tool: str, source: str, version: str, folder: Path) -> Path:
    python, programs = python_release(version), folder / "tool" / "bin"
    if tool == "pip":
        run(python, "-m", "venv", programs.parent, cwd=folder)
        run(programs / "pip", "install", source, cwd=folder)
    elif tool == "pipx":
        homes = {"PIPX_HOME": str(folder / "pipx"), "PIPX_BIN_DIR": str(programs), "PIPX_MAN_DIR": str(folder / "man")}
        run(installers() / "pipx", "install", "--python", python, source, cwd=folder, **homes)
    else:
        homes = {"UV_TOOL_DIR": str(folder / "uv"), "UV_TOOL_BIN_DIR": str(programs)}
        run(installers() / "uv", "tool", "install", "--python", python, source, cwd=folder, **homes)
    return programs / "truegreen"


class Project:
    """`examples/prices` with a Node test beside it, so that both kinds of probe are used."""

    def __init__(self, folder: Path) -> None:
        self.root = shutil.copytree(ROOT / "examples" / "prices", folder / "prices")
        files = {"package.json": '{"scripts": {"test": "node --test"}}', "value.test.js": NODE_TEST}
        for name, text in (files | {"value.js": "module.exports = true;\n"}).items():
            (self.root / name).write_text(text)
        path = [toolchain().pytest_venv / "bin", *toolchain().path, "/usr/bin", "/bin"]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "VIRTUAL_"))}
        self._env = inherited | {
            "PATH": os.pathsep.join(map(str, path)),
            **{f"{name}_HOME": str(folder / name.lower()) for name in ("TRUEGREEN", "PRE_COMMIT", "PREK")},
            "GIT_CONFIG_GLOBAL": os.devnull,
            **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
        }
        self.expect("", "git", "init", "-q", "-b", "main")

    def expect(self, words: str, *argv: str | Path, status: int = 0) -> None:
        pipe = subprocess.PIPE
        done = subprocess.run(argv, cwd=self.root, env=self._env, stdout=pipe, stderr=subprocess.STDOUT, text=True)
        if done.returncode != status or words not in done.stdout:
            raise RuntimeError(f"{argv} should say {words!r} and exit with {status}:\n{done.stdout}")

    def gate(self) -> None:
        """The first commit runs every test, and a broken one in either language is blocked."""
        self.expect("", "git", "add", ".")
        self.expect("tests: 3 run", "git", "commit", "-m", "Start")
        for name, old, new in (("value.js", "true", "false"), ("shop/prices.py", "return ", "return 1 + ")):
            good = (self.root / name).read_text()
            (self.root / name).write_text(good.replace(old, new))
            self.expect("FAIL in", "git", "commit", "-a", "-m", "Break", status=1)
            (self.root / name).write_text(good)


def by_installer(tool: str, source: str, version: str, folder: Path) -> None:
    truegreen, project = install(tool, source, version, folder), Project(folder)
    project.expect("Installed the hooks", truegreen, "init")
    project.gate()
    project.expect("", "git", "init", "-q", "--bare", "../remote")
    project.expect("PASS", "git", "push", "../remote", "main")
    project.expect("jobs:", truegreen, "ci", "--print")


def by_manager(manager: str, clone: Path, folder: Path) -> None:
    project, commit = Project(folder), subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=clone, text=True)
    entry = f"{{repo: '{clone}', rev: '{commit.strip()}', hooks: [{{id: truegreen, verbose: true}}]}}"
    (project.root / ".pre-commit-config.yaml").write_text(f"repos: [{entry}]\n")
    project.expect("", hook_managers() / manager, "install")
    project.gate()


def main(scratch: Path, words: list[str]) -> int:
    sources = build(scratch)
    ways: dict[str, Callable[[Path], None]] = {
        f"{tool} {kind} {version.rpartition('.')[0]}": partial(by_installer, tool, sources[kind], version)
        for tool, kind, version in product(("pip", "pipx", "uv"), sources, PYTHONS)
    }
    ways |= {manager: partial(by_manager, manager, scratch / "clone") for manager in ("pre-commit", "prek")}
    chosen = [name for name in ways if set(words) <= set(name.split())]
    failures = 0
    for name in chosen:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            try:
                ways[name](Path(folder))
                print(f"{name}: works", flush=True)
            except RuntimeError as error:
                failures += 1
                print(f"{name}: {error}", flush=True)
    print(f"{len(chosen) - failures} of {len(chosen)} ways work")
    return 1 if failures or not chosen else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary), sys.argv[1:]))
