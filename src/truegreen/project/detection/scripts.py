"""Flattens a package's script into the commands that it runs."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from truegreen.project.managers import NODE_MANAGERS

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_EXPANSION = re.compile(r"[`\n]|\$[\w({@*]")
_SHELL_OPERATOR = re.compile(r"[|<>&]|\|\||>[>&]|\(.*")
# Programs that run several scripts, which their arguments name.
_CHAINERS = ("run-s", "run-p", "npm-run-all")
# What stands before the name of one script to run it.
_CALLERS = (
    "npm run",
    "npm run-script",
    "pnpm run",
    "yarn run",
    "bun run",
    "deno task",
    "node --run",
    "npm",
    "pnpm",
    "yarn",
)
# What may stand before a program without changing what it does.
_LAUNCHERS = (
    "cross-env",
    "env",
    "npx",
    "npm exec",
    "pnpm exec",
    "yarn exec",
    "bunx",
    "bun x",
    "nub exec",
    "--",
    "--no-install",
    "--node",
)
_MONOREPO_TOOLS = ("turbo", "lerna", "nx", "wsrun", "moon", "rush")
_ACROSS_PACKAGES = re.compile(
    r"-r|--recursive|-ws?|--ws|--workspaces?(=.*)?|workspaces?|-F|--filter(=.*)?"
)


class NeedsShell(Exception):
    """The script means something that a list of plain commands cannot say."""


class Step(NamedTuple):
    """One plain command, with the variables that the script sets for it."""

    env: dict[str, str]
    words: list[str]

    @property
    def text(self) -> str:
        """The step as a shell would be given it."""
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*settings, shlex.join(self.words)])


class Variable(NamedTuple):
    """What a project's script sets one variable to."""

    # None if only a shell could tell.
    value: str | None
    # The path of the file that sets it.
    script: str


class _Call(NamedTuple):
    """One script's call of another."""

    script: str
    arguments: list[str]
    env: dict[str, str]


def steps(scripts: Mapping[str, str], name: str) -> list[Step]:
    """The commands of a script in order, through its calls to others. Raises `NeedsShell`."""
    return list(_steps_with_hooks(scripts, _Call(name, [], {}), callers=()))


def is_delegation(words: Sequence[str]) -> bool:
    """Whether a command only runs the scripts of other packages."""
    if words[0] in _MONOREPO_TOOLS:
        return True
    if not any(words[0] == manager.name for manager in NODE_MANAGERS):
        return False
    return any(_ACROSS_PACKAGES.fullmatch(word) for word in words[1:])


def _steps_with_hooks(
    scripts: Mapping[str, str], call: _Call, callers: tuple[str, ...]
) -> Iterator[Step]:
    """A script's `pre` and `post` scripts get none of its arguments."""
    before = _Call(f"pre{call.script}", [], call.env)
    after = _Call(f"post{call.script}", [], call.env)
    for one in (before, call, after):
        if one.script in scripts:
            yield from _steps_of(scripts, one, callers)


def _steps_of(scripts: Mapping[str, str], call: _Call, callers: tuple[str, ...]) -> Iterator[Step]:
    if call.script in callers:
        raise NeedsShell
    commands = _commands(scripts[call.script])
    if commands:
        commands[-1] += call.arguments
    for words in commands:
        step = _without_launchers(Step(dict(call.env), words))
        if not step.words:  # A bare assignment.
            raise NeedsShell
        inner_calls = _calls(scripts, step)
        if not inner_calls:
            yield step
        for inner in inner_calls:
            yield from _steps_with_hooks(scripts, inner, (*callers, call.script))


def _commands(script: str) -> list[list[str]]:
    """The words of each command in a script that only joins commands with `&&` or `;`."""
    commands: list[list[str]] = [[]]
    for word in _words(script):
        if word in ("&&", ";"):
            commands.append([])
        else:
            commands[-1].append(word)
    return [words for words in commands if words]


def _words(script: str) -> list[str]:
    if _EXPANSION.search(script):
        raise NeedsShell
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|<>")
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise NeedsShell from error
    if any(_SHELL_OPERATOR.fullmatch(word) for word in words):
        raise NeedsShell
    return words


def _without_launchers(step: Step) -> Step:
    """The step from its real program on, with the assignments before that among its variables."""
    if step.words and _ASSIGNMENT.match(step.words[0]):
        name, _, value = step.words[0].partition("=")
        return _without_launchers(Step({**step.env, name: value}, step.words[1:]))
    rest = _after_prefix(step.words, _LAUNCHERS)
    if rest is None:
        return step
    return _without_launchers(Step(step.env, rest))


def _calls(scripts: Mapping[str, str], step: Step) -> list[_Call]:
    """The scripts of the same package that a command calls."""
    if step.words[0] in _CHAINERS:
        return [_Call(name, [], step.env) for name in _chained(scripts, step.words[1:])]
    rest = _after_prefix(step.words, _CALLERS)
    if rest is None or is_delegation(step.words):
        return []
    name, *arguments = [word for word in rest if word not in ("-s", "--silent")] or [""]
    if name not in scripts:
        return []
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    return [_Call(name, arguments, step.env)]


def _chained(scripts: Mapping[str, str], words: list[str]) -> list[str]:
    names = []
    for pattern in words:
        if pattern.startswith("-"):
            continue
        matching = [name for name in scripts if fnmatchcase(name, pattern)]
        if not matching:  # A script with arguments, say.
            raise NeedsShell
        names += matching
    return names


def _after_prefix(words: list[str], prefixes: Sequence[str]) -> list[str] | None:
    """The words after the first of the prefixes that they start with. None if there is none."""
    for prefix in prefixes:
        expected = prefix.split()
        if words[: len(expected)] == expected:
            return words[len(expected) :]
    return None
