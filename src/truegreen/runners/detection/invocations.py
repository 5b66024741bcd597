"""Turns a command that starts a known runner into a test gate."""

import posixpath
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal, matching
from truegreen.model.paths import ancestors
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell, Step
from truegreen.runners import node_options
from truegreen.runners.deno import config as deno_config
from truegreen.runners.flags import Flags

# Arguments that choose a mode or a subset, which is now truegreen's part.
_MODES = (
    *(
        "--run",
        "--watch",
        "--no-watch",
        "--watchAll",
        "--ui",
        "--ci",
        "--update",
        "-u",
        "--updateSnapshot",
    ),
    *(
        "--passWithNoTests",
        "--pass-with-no-tests",
        "--onlyChanged",
        "-o",
        "--changed",
        "--changedSince",
    ),
    *("--shard", "--test", "--test-reporter", "--test-reporter-destination"),
)
_MODES_WITH_VALUES = ("--shard", "--changedSince")
_BORP_VALUED = (
    "--reporter",
    "-r",
    "--concurrency",
    "-c",
    "--timeout",
    "-t",
    "--pattern",
    "-p",
    "--lines",
)
_RUNNER = re.compile(r"(?:.*/)?(vitest|jest|node|tsx|deno|borp|playwright)(?:\.m?js)?")
_CHECKS_COVERAGE = re.compile(
    r"""(?i)(check-?coverage|["']100["']|\bextends)(?!["']?\s*[:=]\s*false)"""
)
_SCRIPTS = "{js,cjs,mjs,ts,cts,mts,jsx,tsx}"


def gate_for(layout: Layout, folder: str, step: Step) -> GateTable | None:
    """None if the command starts no runner that has an adapter."""
    if _checks_coverage(layout, folder, step.words):
        raise NeedsShell
    words = _without_coverage_tool(step.words)
    hosted = words[0] == "node" and "--test" not in words
    for index, word in enumerate(words):
        if not (found := _RUNNER.fullmatch(word)) or (hosted and index == 0):
            continue
        before, after = words[:index], words[index + 1 :]
        if gate := _READERS[found[1]](layout, folder, found[1], after):
            is_plain = not before or before in (["pnpm"], ["yarn"])
            command = (
                gate.command
                if is_plain
                else (*before, word, *["test"] * (gate.runner == "playwright"))
            )
            return replace(gate, command=command, set_env=step.env, dir=folder or ".")
    if words[:2] in (["react-scripts", "test"], ["craco", "test"]):
        gate = GateTable(runner="jest", command=tuple(words[:2]), args=_without_modes(words[2:]))
        return replace(gate, set_env=step.env, dir=folder or ".")
    return None


def _checks_coverage(layout: Layout, folder: str, words: list[str]) -> bool:
    """Whether c8, nyc or borp holds the run to a threshold. Only the whole script can then stand for the tests."""
    if words[0] not in ("c8", "nyc", "borp"):
        return False
    if any(word == "--100" or _CHECKS_COVERAGE.match(word.lstrip("-")) for word in words):
        return True
    if words[0] == "borp":
        return False
    named = Flags(words, ("--config", "--nycrc-path")).values("--config", "--nycrc-path")
    for above in ancestors(folder):
        inline = [
            layout.table(layout.files_in(above, r"package\.json"), tool) for tool in ("c8", "nyc")
        ]
        settings = layout.text(
            layout.files_in(above, r"\.(c8|nyc)rc(\.\w+)?|(c8|nyc)\.config\.\w+")
        )
        if _CHECKS_COVERAGE.search(f"{inline} {settings}"):
            return True
    return bool(named)


def _without_coverage_tool(words: list[str]) -> list[str]:
    """Without a threshold, c8 and nyc only report."""
    if words[0] not in ("c8", "nyc"):
        return words
    return next(
        (words[index:] for index, word in enumerate(words) if _RUNNER.fullmatch(word)), words
    )


def _without_modes(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(Flags(words, _MODES_WITH_VALUES).without(*_MODES))


def _vitest(_layout: Layout, _folder: str, _program: str, words: list[str]) -> GateTable | None:
    if words[:1] in (["bench"], ["related"], ["list"], ["typecheck"]):
        return None
    return GateTable(
        runner="vitest", args=_without_modes(words[words[:1] in (["run"], ["watch"], ["dev"]) :])
    )


def _jest(_layout: Layout, _folder: str, _program: str, words: list[str]) -> GateTable:
    return GateTable(runner="jest", args=_without_modes(words))


def _playwright(_layout: Layout, _folder: str, _program: str, words: list[str]) -> GateTable | None:
    """A filter is a regex, which no glob stands for."""
    from truegreen.runners.playwright import flags as playwright

    if words[:1] != ["test"] or Flags(words[1:], playwright.VALUED).operands:
        return None
    return GateTable(
        runner="playwright",
        args=tuple(Flags(words[1:], playwright.VALUED).without(*playwright.MODES)),
    )


def _node(layout: Layout, folder: str, program: str, words: list[str]) -> GateTable | None:
    if "--test" not in words:
        return None
    flags = Flags(words, node_options.VALUED)
    tests = _globs(layout, folder, flags.operands, [f"**/*.{_SCRIPTS}"])
    command = None if program == "node" else (program,)
    return GateTable(
        runner="node", command=command, args=tuple(flags.without(None, *_MODES)), tests=tests
    )


def _deno(layout: Layout, folder: str, _program: str, words: list[str]) -> GateTable | None:
    if words[:1] != ["test"]:
        return None
    own, theirs = deno_config.split_arguments(words[1:])
    flags = Flags(own, deno_config.VALUED)
    in_folder = [f"**/{{*_,*.,}}test.{_SCRIPTS}", f"**/__tests__/**/*.{_SCRIPTS}"]
    tests = _globs(layout, folder, flags.operands, in_folder)
    return GateTable(runner="deno", args=(*flags.without(None, *_MODES), *theirs), tests=tests)


def _borp(layout: Layout, folder: str, _program: str, words: list[str]) -> GateTable:
    """borp is node:test with a default pattern. TypeScript it compiles first, and that only it can do."""
    flags = Flags(words, _BORP_VALUED)
    patterns = flags.operands or flags.values("--pattern", "-p") or _borp_files(layout, folder)
    tests = _globs(layout, folder, patterns, ["**/*.test.{js,cjs,mjs}"]) or ()
    compiles = layout.files_in(folder, r"tsconfig\.json") and not flags.values(
        "--no-typescript", "-T"
    )
    if compiles or not matching(tests, layout.paths):
        raise NeedsShell
    args = [f"--test-concurrency={count}" for count in flags.values("--concurrency", "-c")]
    return GateTable(
        runner="node",
        args=(*args, *["--expose-gc"] * bool(flags.values("--expose-gc"))),
        tests=tests,
    )


def _borp_files(layout: Layout, folder: str) -> list[str]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        config = YAML(typ="safe").load(layout.text(layout.files_in(folder, r"\.borp\.ya?ml")))
    except YAMLError as error:
        raise NeedsShell from error
    files = config.get("files") if isinstance(config, dict) else None
    return list(map(str, files)) if isinstance(files, list) else ["**/*.test.{js,cjs,mjs}"]


def _globs(
    layout: Layout, folder: str, operands: list[str], in_folder: list[str]
) -> tuple[str, ...] | None:
    """Root-anchored globs for a command's paths. `in_folder` is what a folder stands for."""
    globs: list[str] = []
    for operand in operands:
        glob = posixpath.normpath(posixpath.join(literal(folder), _with_braces(operand)))
        path = posixpath.normpath(posixpath.join(folder, operand))
        if glob.startswith(("..", "/")):
            raise NeedsShell
        is_folder = path == "." or layout.is_folder(path)
        globs += (
            [f"{glob}/{ending}".removeprefix("./") for ending in in_folder] if is_folder else [glob]
        )
    return tuple(globs) or None


def _with_braces(pattern: str) -> str:
    """Rewrite the extended globs `@(a|b)` and `?(a|b)`."""
    if re.search(r"[+*!]\(", pattern):
        raise NeedsShell

    def braces(found: re.Match[str]) -> str:
        choices = found[2].split("|") + [""] * (found[1] == "?")
        return "{" + ",".join(choices) + "}" if len(choices) > 1 else choices[0]

    return re.sub(r"([@?])\(([^()]*)\)", braces, pattern)


_READERS: dict[str, Callable[[Layout, str, str, list[str]], GateTable | None]] = {
    "vitest": _vitest,
    "jest": _jest,
    "node": _node,
    "tsx": _node,
    "deno": _deno,
    "borp": _borp,
    "playwright": _playwright,
}
