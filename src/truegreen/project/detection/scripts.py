"""Flattens a package's script into the commands that it runs."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import NamedTuple

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_CHAINERS = ("run-s", "run-p", "npm-run-all")
_CALLERS = (
    *(("npm", "run"), ("npm", "run-script"), ("pnpm", "run"), ("yarn", "run"), ("bun", "run")),
    *(("deno", "task"), ("node", "--run"), ("npm",), ("pnpm",), ("yarn",)),
)
# What may stand before a program without changing what it does.
_LAUNCHERS = (
    *(("cross-env",), ("env",), ("npx",), ("npm", "exec"), ("pnpm", "exec"), ("yarn", "exec")),
    *(("bunx",), ("bun", "x"), ("nub", "exec"), ("--",), ("--no-install",), ("--node",)),
)


class NeedsShell(Exception):
    """The script means something that a list of plain commands cannot say."""


class Step(NamedTuple):
    env: dict[str, str]
    words: list[str]

    @property
    def text(self) -> str:
        """For a shell."""
        return " ".join(
            [
                *(f"{name}={shlex.quote(value)}" for name, value in self.env.items()),
                shlex.join(self.words),
            ]
        )


def steps(scripts: Mapping[str, str], name: str) -> list[Step]:
    """The commands of a script, in order, following its calls to other scripts."""
    return list(_with_hooks(scripts, name, Step({}, []), ()))


def _with_hooks(
    scripts: Mapping[str, str], name: str, given: Step, callers: tuple[str, ...]
) -> Iterator[Step]:
    """Its `pre` and `post` scripts get none of its arguments."""
    for one in filter(scripts.__contains__, (f"pre{name}", name, f"post{name}")):
        yield from _expand(scripts, one, given if one == name else Step(given.env, []), callers)


def _expand(
    scripts: Mapping[str, str], name: str, given: Step, callers: tuple[str, ...]
) -> Iterator[Step]:
    if name in callers:
        raise NeedsShell
    commands = _commands(scripts[name])
    for words in commands:
        step = _unwrapped(given.env, words + given.words if words is commands[-1] else words)
        if calls := _calls(scripts, step.words):
            for called, arguments in calls:
                yield from _with_hooks(scripts, called, Step(step.env, arguments), (*callers, name))
        elif step.words:
            yield step
        else:
            raise NeedsShell  # A bare assignment.


def _commands(script: str) -> list[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|<>")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise NeedsShell from error
    if re.search(r"[`\n]|\$[\w({@*]", script) or any(
        re.fullmatch(r"[|<>&]|\|\||>[>&]|\(.*", w) for w in words
    ):
        raise NeedsShell
    return [
        list(run)
        for is_joint, run in groupby(words, lambda word: word in ("&&", ";"))
        if not is_joint
    ]


def _unwrapped(env: Mapping[str, str], words: list[str]) -> Step:
    if words and _ASSIGNMENT.match(words[0]):
        name, _, value = words[0].partition("=")
        return _unwrapped({**env, name: value}, words[1:])
    launcher = _prefix(words, _LAUNCHERS)
    return _unwrapped(env, words[launcher:]) if launcher else Step(dict(env), words)


def _calls(scripts: Mapping[str, str], words: list[str]) -> list[tuple[str, list[str]]]:
    """The scripts that a command calls, each with its arguments."""
    if words and words[0] in _CHAINERS:
        named = [
            [name for name in scripts if fnmatchcase(name, word)]
            for word in words[1:]
            if word[:1] != "-"
        ]
        if not all(named):  # A script with arguments, say.
            raise NeedsShell
        return [(name, []) for names in named for name in names]
    caller = _prefix(words, _CALLERS)
    name, *rest = [word for word in words[caller:] if word not in ("-s", "--silent")] or [""]
    if not caller or name not in scripts or is_delegation(words):
        return []
    return [(name, rest[1:] if rest[:1] == ["--"] else rest)]


def is_delegation(words: Sequence[str]) -> bool:
    """Whether a command only runs the scripts of other packages."""
    if words[0] in ("turbo", "lerna", "nx", "wsrun", "moon", "rush"):
        return True
    across = r"-r|--recursive|-ws?|--ws|--workspaces?(=.*)?|workspaces?|-F|--filter(=.*)?"
    return words[0] in ("npm", "pnpm", "yarn", "bun") and any(
        re.fullmatch(across, word) for word in words[1:]
    )


def _prefix(words: list[str], prefixes: Sequence[tuple[str, ...]]) -> int:
    return next((len(prefix) for prefix in prefixes if tuple(words[: len(prefix)]) == prefix), 0)
