"""The linters, formatters and type checkers that can be told in a command.

A program that is not in the table stays in its script, or is named as left out.
"""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from truegreen.model.paths import child, parent
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import Step


class Checker(Struct, frozen=True):
    """One tool, or one command of a tool. Each list of words is written with spaces."""

    # The start of its gate's name. Tools with the same stem do the same job.
    stem: str
    kind: Literal["lint", "format", "types"]
    program: str
    # What makes it check and change nothing, and what makes it mend. None if it cannot.
    check: str = ""
    fix: str | None = None
    # Its options that choose between those two, and which `check` and `fix` replace.
    writing: str = ""
    checking: str = ""
    # It rewrites files unless it has one of the `checking` options.
    writes_by_default: bool = False
    is_python: bool = False


def _linter(program: str, fix: str | None = None, *, is_python: bool = False) -> Checker:
    stem = program.replace(" ", "-")
    return Checker(stem, "lint", program, fix=fix, writing=fix or "", is_python=is_python)


def _formatter(program: str, checking: str = "--check", *, is_python: bool = False) -> Checker:
    stem = program.replace(" ", "-")
    check = checking.split()[0]
    return Checker(
        stem, "format", program, check, "", "--write", checking, True, is_python=is_python
    )


_BIOME_WRITES = "--write --fix --apply --apply-unsafe --unsafe"
_CHECKERS = (
    Checker("lint", "lint", "eslint", fix="--fix", writing="--fix"),
    Checker(
        "format",
        "format",
        "prettier",
        check="--check",
        fix="--write",
        writing="--write -w",
        checking="--check -c --list-different -l",
    ),
    Checker("biome", "lint", "biome check", fix="--write", writing=_BIOME_WRITES),
    Checker("biome", "lint", "biome ci"),
    Checker("biome-lint", "lint", "biome lint", fix="--write", writing=_BIOME_WRITES),
    Checker("biome-format", "format", "biome format", fix="--write", writing=_BIOME_WRITES),
    *[_linter(name, "--fix") for name in ("oxlint", "standard", "ts-standard", "xo", "stylelint")],
    *[_linter(name, "--fix") for name in ("markdownlint", "markdownlint-cli2", "deno lint")],
    *[_linter(name) for name in ("knip", "cspell")],
    *[Checker(name, "types", name) for name in ("tsd", "tstyche")],
    _formatter("oxfmt", "--check --list-different"),
    _formatter("deno fmt"),
    *[Checker("types", "types", name) for name in ("tsc", "vue-tsc", "tsgo", "svelte-check")],
    Checker("types", "types", "deno check"),
    Checker("flow", "types", "flow check"),
    Checker(
        "ruff",
        "lint",
        "ruff check",
        check="--no-fix",
        fix="--fix",
        writing="--fix --unsafe-fixes",
        checking="--no-fix --exit-non-zero-on-fix --show-fixes",
        is_python=True,
    ),
    _formatter("ruff format", "--check --diff --exit-non-zero-on-format", is_python=True),
    _formatter("black", "--check --diff", is_python=True),
    _formatter("isort", "--check-only --check -c --diff", is_python=True),
    _linter("flake8", is_python=True),
    _linter("pylint", is_python=True),
    _linter("codespell", "--write-changes", is_python=True),
    *[
        Checker(name.split()[0], "types", name, is_python=True)
        for name in ("mypy", "pyright", "basedpyright", "ty check", "pyrefly check")
    ],
)
PROGRAMS = {checker.program.split()[0] for checker in _CHECKERS} - {"deno"}
PYTHON_PROGRAMS = {checker.program.split()[0] for checker in _CHECKERS if checker.is_python}

# With these a checker does something else, never fails or never ends.
_NOT_CHECKING = re.compile(
    r"--(watch|clean|init|version|help|showConfig|print-config|exit-zero|changed|staged)(=.*)?"
)
# What starts a program from the project's environment.
_LAUNCHER = re.compile(
    r"(python[\d.]*( -[IbB]+)* -m|(uv|poetry|pdm|pipenv|pipx|rye) run|uvx|npx"
    r"|(pnpm|yarn|bun)( run)?) "
)
_LAUNCHERS_VALUED = re.compile(r"-[pw]|--(python|package|with|(only-|no-)?group|extra|from|index)")
_IN_ENVIRONMENT = re.compile(r"^(\./)?(node_modules/\.bin|\.?venv/bin)/")
_MOST_EXTENDED = 10


class Check(Struct, frozen=True):
    """A command that starts a checker."""

    checker: Checker
    # From the program on, and without the options that choose between checking and mending.
    step: Step
    # Whether the project's own command mends the files.
    rewrites: bool
    # Whether it is a compiler that writes code, which a later step may need.
    emits: bool

    @property
    def arguments(self) -> list[str]:
        """What follows the program."""
        return self.step.words[len(self.checker.program.split()) :]

    def checking(self, arguments: Sequence[str]) -> Step:
        """The command that only checks."""
        words = [*self.checker.program.split(), *self.checker.check.split(), *arguments]
        return Step({}, words, self.step.patterns)

    def fixing(self, arguments: Sequence[str]) -> Step | None:
        """The command that mends, if the tool has one."""
        if self.checker.program == "biome ci":
            return Step({}, ["biome", "check", "--write", *arguments], self.step.patterns)
        if self.checker.fix is None:
            return None
        words = [*self.checker.program.split(), *self.checker.fix.split(), *arguments]
        return Step({}, words, self.step.patterns)


def read_check(layout: Layout, folder: str, step: Step) -> Check | None:
    """None unless the command, which runs in `folder`, starts a checker."""
    words = without_launcher(step.words)
    if any(map(_NOT_CHECKING.fullmatch, words)):
        return None
    for checker in _CHECKERS:
        program = checker.program.split()
        if words[: len(program)] != program:
            continue
        modes = f"{checker.writing} {checker.checking}".split()
        kept = [word for word in words if word not in modes]
        plain = Step(step.env, kept, step.patterns)
        return Check(checker, plain, _rewrites(checker, words), _emits(layout, folder, words))
    return None


def without_launcher(words: list[str]) -> list[str]:
    """A command from its real program on."""
    launcher = _LAUNCHER.match(" ".join(words))
    rest = words  # It starts with an option where `npx` has been dropped.
    if launcher:
        rest = words[len(launcher[0].split()) :]
    elif not words[0].startswith("-"):
        return [_IN_ENVIRONMENT.sub("", words[0]), *words[1:]]
    while rest and rest[0].startswith("-"):
        option, *rest = rest
        if _LAUNCHERS_VALUED.fullmatch(option):
            rest = rest[1:]
    if not rest:
        return words
    return without_launcher(rest)


def _rewrites(checker: Checker, words: list[str]) -> bool:
    if any(word in words for word in checker.writing.split()):
        return True
    return checker.writes_by_default and not any(word in words for word in checker.checking.split())


def _emits(layout: Layout, folder: str, words: list[str]) -> bool:
    if words[0] not in ("tsc", "vue-tsc", "tsgo") or "--noemit" in map(str.lower, words):
        return False
    project = "."
    for option, value in pairwise(words):
        if option in ("-p", "--project", "-b", "--build") and not value.startswith("-"):
            project = value
    return not _sets_no_emit(layout, posixpath.normpath(posixpath.join(folder, project)))


def _sets_no_emit(layout: Layout, path: str, depth: int = 0) -> bool:
    """Whether a tsconfig does, by itself or by the one that it extends."""
    if path == ".":
        path = ""
    candidates = (path, f"{path}.json", child(path, "tsconfig.json"))
    found = list(filter(layout.is_file, candidates))[:1]
    options = layout.table(found, "compilerOptions")
    base = layout.document(found).get("extends")
    if "noEmit" in options or not isinstance(base, str) or depth > _MOST_EXTENDED:
        return bool(options.get("noEmit"))
    extended = posixpath.normpath(posixpath.join(parent(found[0]), base))
    return _sets_no_emit(layout, extended, depth + 1)
