"""One project's life: edit after edit, each judged by `truegreen check` and by the project's own command."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from tests.differential.edits import random_edit
from tests.differential.files import save
from tests.differential.generate import generate
from tests.differential.installs import Installation, installed, is_installed
from tests.differential.oracle import Oracle
from tests.differential.runners import RUNNERS, RUNTIMES
from tests.support.project import COMMAND, Project, Result

# How often each way to check is taken.
_WAYS = {"plain": 60, "staged": 18, "base": 20, "all": 2}


@dataclass(frozen=True)
class Recipe:
    """All that decides a project and its edits. What truegreen says has no part in that."""

    runner: str
    runtime: str
    seed: int
    edits: int


@dataclass(frozen=True)
class Step:
    """One check, and the truth about its tree."""

    words: str
    # The first check and a second try follow no edit, and so have no kind.
    kind: str | None
    bare: Result
    check: Result
    # What is installed is not what the tree asks for, so the check should block.
    has_drifted: bool = False

    @property
    def is_edit(self):
        return self.kind is not None

    @property
    def is_broken(self):
        return self.bare.code != 0

    @property
    def is_false_pass(self):
        return self.is_broken and self.check.code == 0

    @property
    def is_false_block(self):
        return not self.is_broken and self.check.code != 0 and not self.has_drifted


class History:
    def __init__(self, recipe, folder, truegreen=COMMAND):
        self._recipe = recipe
        self._truegreen = truegreen
        self._random = Random(recipe.seed)
        runner, runtime = RUNNERS[recipe.runner], RUNTIMES[recipe.runtime]
        style = self._random.choice([style for style in runner.styles if recipe.runtime not in style.not_on])
        self.design = generate(self._random, runner, style, runtime)
        self._project = _new_project(folder, runtime)
        self._installation = Installation(self._project.root, self.design, runtime)
        self._oracle = Oracle(self._project, self.design, runtime)
        self._on_disk = {}
        self._green_commit = None

    def steps(self):
        """A broken edit is mostly given up, so that most edits start from a green tree."""
        files = self.design.files
        self._save(files)
        first = self._check("the first check", None, files)
        assert not first.is_broken, f"The generated project is not green:\n{first.bare.text}"
        yield first
        self._commit(is_green=True)
        states = [files]
        green = 0
        for number in range(1, self._recipe.edits + 1):
            start = len(states) - 1 if self._random.random() < 0.1 else green
            kind, words, files = self._edit(states, start)
            step = self._judge(f"{number}, from {start}: {words}", kind, states[green], files)
            yield step
            states.append(files)
            if not step.is_broken:
                green = number
            elif self._random.random() < 0.1:
                self._save(files)
                yield self._check(f"{number}, a second try", None, files)
            # As with a hook that is sometimes skipped.
            if self._random.random() < (0.1 if step.is_broken else 0.7):
                self._save(files)
                self._commit(is_green=not step.is_broken)

    def _edit(self, states, start):
        earlier = [number for number, files in enumerate(states) if files not in (states[start], states[-1])]
        if earlier and self._random.random() < 0.07:
            number = self._random.choice(earlier)
            return "a revert", f"go back to {number}", states[number]
        files, done = states[start], []
        for _ in range(self._random.choices([1, 2, 3], [85, 12, 3])[0]):
            kind, words, files = random_edit(self._random, self.design, files)
            done.append(words)
        return kind if len(done) == 1 else "several at once", "; ".join(done), files

    def _judge(self, words, kind, green_files, files):
        [way] = self._random.choices(list(_WAYS), list(_WAYS.values()))
        if self._random.random() < 0.1 and installed(files) != installed(green_files) and way == "plain":
            self._save(green_files)
            self._save(files, installs=False)
            return replace(self._check(f"{words} [not installed]", kind, files), has_drifted=True)
        self._save(files)
        if way == "staged":
            self._project.stage()
            _, other_words, other_files = random_edit(self._random, self.design, files)
            other_words, other_files = self._random.choice([(other_words, other_files), ("undo it", green_files)])
            self._save(other_files, installs=False)
            return self._check(f"{words} [--staged; unstaged: {other_words}]", kind, files, "--staged")
        if way == "base":
            home = self._project.base / "state-without-passes"
            for ledger in home.glob("state/ledger-*"):
                ledger.unlink()
            return self._check(f"{words} [--base]", kind, files, "--base", self._green_commit, TRUEGREEN_HOME=str(home))
        if way == "all":
            return self._check(f"{words} [--all]", kind, files, "--all")
        return self._check(words, kind, files)

    def _check(self, words, kind, files, *options, **variables):
        """`files` are those of the tree that is to be judged."""
        check = self._project.run(*self._truegreen, "check", "--format", "json", *options, **variables)
        assert check.code in (0, 1, 2, 3), f"truegreen crashed at step {words}:\n{check.text}"
        tree = self._tree(is_staged="--staged" in options)
        assert check.json["tree"] in (tree, None), f"truegreen judged another tree at step {words}"
        return Step(words, kind, self._oracle.result(tree, self.design.on_disk(files)), check)

    def _tree(self, is_staged):
        if is_staged:
            return self._project.git("write-tree")
        index = self._project.base / "index"
        index.unlink(missing_ok=True)
        written = self._project.run("sh", "-c", "git add --all && git write-tree", GIT_INDEX_FILE=str(index))
        assert written.code == 0, written.text
        return written.out.strip()

    def _save(self, files, installs=True):
        wanted = self.design.on_disk(files)
        if installs:
            self._installation.update(wanted)
        wanted = {path: file for path, file in wanted.items() if not is_installed(path)}
        save(self._project.root, self._on_disk, wanted)
        self._on_disk = wanted

    def _commit(self, is_green):
        self._project.commit()
        if is_green:
            self._green_commit = self._project.git("rev-parse", "HEAD")


def _new_project(folder, runtime):
    Path(folder).mkdir(parents=True, exist_ok=True)
    project = Project(folder)
    python = runtime if runtime.language == "python" else RUNTIMES["python3.13"]
    project.env["VIRTUAL_ENV"] = str(python.folder().parent)
    project.env["PATH"] = os.pathsep.join([str(runtime.folder()), str(python.folder()), project.env["PATH"]])
    (project.root / ".git/info").mkdir(exist_ok=True)
    (project.root / ".git/info/exclude").write_text("node_modules\n.venv\n__pycache__\n.pytest_cache\n")
    return project
