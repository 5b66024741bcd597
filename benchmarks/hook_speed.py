"""Times the pre-commit hook with a gate that does nothing, beside the hook managers, on 20,000 files.

`python -m benchmarks.hook_speed [ROUNDS] [FILES]`. Each round stages a new change, with unstaged edits present.
With `BESIDE` set to another build's `truegreen`, that one takes its turns too.
"""

import os
import shutil
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.corpora import npm_tools
from benchmarks.replay.subjects import git
from benchmarks.timing import BESIDE, TRUEGREEN, compile_truegreen, medians, peak_megabytes, timed
from scripts.toolchain import hook_managers, toolchain

_PRE_COMMIT = """\
repos:
- repo: local
  hooks:
  - {id: nothing, name: nothing, entry: "true", language: system}
"""
_CONFIGS = {
    ".gitignore": "node_modules\n",
    "package.json": '{"private": true, "lint-staged": {"*.js": "true"}}\n',
    ".pre-commit-config.yaml": _PRE_COMMIT,
    # A gate that opened nothing would not run a second time.
    "truegreen.toml": '[gates.nothing]\nrun = "true < src/p0/d0/f0.js"\n',
}
_LEFTHOOK = 'pre-commit:\n  jobs:\n  - run: "true"\n'
_HOOK = ("git", "hook", "run", "pre-commit")


class Repository:
    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self.folder, self.env = folder, env
        # Whether the staged file has an unstaged edit too, as the two beside it always have.
        self.is_partly_staged = False
        self._changes = count()

    def stage_a_change(self) -> None:
        git(self.folder, "commit", "--no-verify", "--allow-empty", "-m", "Change")
        number = next(self._changes)
        for path in ("f0.js", "f1.js", "f2.js"):
            (self.folder / "src/p0/d0" / path).write_text(f"export const changed = {number};\n")
        git(self.folder, "add", "src/p0/d0/f0.js")
        if self.is_partly_staged:
            (self.folder / "src/p0/d0/f0.js").write_text(f"export const changed = {number};\n// unstaged\n")

    def time_hook(self) -> float:
        self.stage_a_change()
        return timed(_HOOK, self.folder, self.env)

    def time_hook_after_a_pass(self, program: str = TRUEGREEN) -> float:
        self.stage_a_change()
        timed([program, "check", "--staged"], self.folder, self.env)
        return timed(_HOOK, self.folder, self.env)


def make_files(folder: Path, files: int) -> None:
    for number in range(files):
        path = folder / f"src/p{number // 1000}/d{number // 50}/f{number % 50}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"export const value = {number};\n")
    for name, text in _CONFIGS.items():
        (folder / name).write_text(text)
    git(folder, "init")
    git(folder, "config", "gc.auto", "0")
    git(folder, "add", "--all")
    git(folder, "commit", "-m", "Start")
    git(folder, "gc")


def main(rounds: int = 21, files: int = 20_000) -> None:
    compile_truegreen()
    npm = npm_tools("hooks", ["lint-staged@17.7.1"]) / "node_modules/.bin"
    pypi = hook_managers()
    installers = {
        "truegreen": [TRUEGREEN, "hook", "install"],
        "lint-staged": [
            "sh",
            "-c",
            f"printf '#!/bin/sh\\nexec {npm}/lint-staged\\n' > $0; chmod +x $0",
            ".git/hooks/pre-commit",
        ],
        "pre-commit": [pypi / "pre-commit", "install"],
        "prek": [pypi / "prek", "install"],
        "lefthook": ["sh", "-c", 'printf %s "$0" > lefthook.yml; lefthook install', _LEFTHOOK],
    }
    if BESIDE:
        installers["the other build"] = [BESIDE, "hook", "install"]
    with tempfile.TemporaryDirectory() as name:
        base = Path(name)
        path = os.pathsep.join(map(str, [toolchain().path[0], pypi, "/usr/bin", "/bin"]))
        identity = {f"GIT_{role}_{part}": "benchmark" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        env = {"PATH": path, "HOME": str(base / "home"), "LANG": "C.UTF-8", **identity}
        make_files(base / "original", files)
        repositories = {tool: Repository(shutil.copytree(base / "original", base / tool), env) for tool in installers}
        time.sleep(1)  # Git rereads every file that is as new as its index.
        for tool, repository in repositories.items():
            (repository.folder / ".git/hooks").mkdir(exist_ok=True)
            git(repository.folder, "update-index", "--refresh")
            timed(installers[tool], repository.folder, env)
        ours = repositories["truegreen"]
        unconfined = Repository(shutil.copytree(ours.folder, base / "unconfined"), env | {"TRUEGREEN_ENGINE": "none"})
        # With the same ledger it would reuse the passes of the traced one.
        apart = {"TRUEGREEN_TRACE": "off", "TRUEGREEN_HOME": str(base / "untraced-home")}
        untraced = Repository(shutil.copytree(ours.folder, base / "untraced"), env | apart)
        for repository in (unconfined, untraced):
            git(repository.folder, "update-index", "--refresh")
        contenders = {tool: repository.time_hook for tool, repository in repositories.items()}
        contenders |= {
            "truegreen, with no trace": untraced.time_hook,
            "truegreen, engine none": unconfined.time_hook,
            "truegreen, tree already passed": ours.time_hook_after_a_pass,
        }
        if BESIDE:
            theirs = repositories["the other build"]
            contenders["the other build, already passed"] = partial(theirs.time_hook_after_a_pass, BESIDE)
        results = {"unstaged edits in other files": medians(contenders, rounds)}
        for repository in (*repositories.values(), unconfined, untraced):
            repository.is_partly_staged = True
        results["unstaged edits in the staged file too"] = medians(contenders, rounds)
        memory = max(ours.stage_a_change() or peak_megabytes(_HOOK, ours.folder, env) for _ in range(5))
    for case, found in results.items():
        print(f"{files:,} files, {case}, median of {rounds} rounds")
        for tool, seconds in found.items():
            print(f"{tool:32} {seconds * 1000:6.0f} ms  {seconds / found['lint-staged']:5.2f} of lint-staged")
    print(f"truegreen's processes held at most {memory:.0f} MB between them")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
