"""The `each` gates for runners that have no adapter, but can be given one file: ava, tap and Bun.

A runner is left to its whole script if its settings could make it find other files than the gate
names, or could fail a run of all files where each passes alone.
"""

import re
from collections.abc import Sequence

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal, matching
from truegreen.model.paths import child
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.scripts import Step

_AVA_ENDINGS = "{js,cjs,mjs}"
_AVA_FILES = (
    "{test,src/test,source/test,**/test-*,**/*.spec,**/*.test,**/{test,tests,__tests__}/**/*}."
)
_AVA_HELPERS = (
    "**/{test,tests}/**/{helper,helpers,fixture,fixtures}/**",
    "**/__tests__/**/__{helper,helpers,fixture,fixtures}__/**",
)
_AVA_OPTION = re.compile(r"-[vst]|--(verbose|serial|tap|fail-fast|no-worker-threads|timeout=.*)")
_AVA_SETTINGS = frozenset(
    [
        "cache",
        "concurrency",
        "environmentVariables",
        "failFast",
        "failWithoutAssertions",
        "files",
        "nodeArguments",
        "require",
        "serial",
        "snapshotDir",
        "tap",
        "timeout",
        "verbose",
        "workerThreads",
    ]
)
_ENDINGS = "{js,cjs,mjs,jsx,ts,cts,mts,tsx}"
_TAP_FILES = "**/{{test,tests,__test__,__tests__}/**/*,*.test,*.tests,*.spec,test,tests}."
_TAP_HELPERS = ("**/{fixture,fixtures,dist}/**",)
# Unless told so, tap fails a run whose files do not cover everything between them.
_TAP_NO_THRESHOLD = re.compile(r"--(disable|no|no-check)-coverage")
_TAP_OPTION = re.compile(rf"{_TAP_NO_THRESHOLD.pattern}|--(bail|(timeout|reporter|node-arg)=.*)")
_BUN_FILES = "**/*{.,_}{test,spec}."
_BUN_OPTION = re.compile(r"--(bail|isolate|(timeout|preload)=.*)")
_BUN_SETTINGS = re.compile(r"\b(coverageThreshold|root|pathIgnorePatterns)\b")
_PLAIN_GLOB = re.compile(r"!?(?!\.)[\w*/.-]*(/\*|\*\*|\.[cm]?js)")


def file_gates(layout: Layout, folder: str, step: Step) -> list[GateTable]:
    """The gates that stand for this command. Empty if there are none such."""
    match step.words:
        case ["ava", *options] if all(map(_AVA_OPTION.fullmatch, options)):
            return _each(layout, folder, step, _ava_globs(layout, folder), "{file}")
        case ["tap", *options] if _is_plain_tap(layout, folder, options):
            globs = [_TAP_FILES + _ENDINGS, *_excluding(_TAP_HELPERS)]
            return _each(layout, folder, step, globs, "{file}")
        case ["bun", "test", *options] if all(map(_BUN_OPTION.fullmatch, options)):
            return _bun_gates(layout, folder, step)
    return []


def _each(
    layout: Layout, folder: str, step: Step, globs: Sequence[str], file: str
) -> list[GateTable]:
    """`globs` start at `folder`. Each that includes must match, or the gate could not run."""
    if not globs:
        return []
    rooted = tuple(_from_root(folder, glob) for glob in [*globs, "!**/.*/**"])
    exclusions = [glob for glob in rooted if glob.startswith("!")]
    for glob in set(rooted).difference(exclusions):
        if not matching((glob, *exclusions), layout.paths):
            return []
    run = (*step.words, file)
    return [GateTable(each=rooted, run=run, set_env=step.env, dir=gate_dir(folder))]


def _ava_globs(layout: Layout, folder: str) -> list[str]:
    settings = layout.manifest(folder).table("ava")
    if layout.files_in(folder, r"ava\.config\.\w+") or settings.keys() - _AVA_SETTINGS:
        return []
    files = settings.get("files", [])
    if not isinstance(files, list) or not all(_PLAIN_GLOB.fullmatch(str(one)) for one in files):
        return []
    globs = [_only_scripts(glob) for glob in files]
    if all(glob.startswith("!") for glob in globs):
        globs = [_AVA_FILES + _AVA_ENDINGS, *_excluding(_AVA_HELPERS), *globs]
    return [*globs, f"!**/_*.{_AVA_ENDINGS}"]


def _only_scripts(glob: str) -> str:
    """Of the files that a glob with no ending matches, ava takes those that it can run."""
    if glob.endswith("**"):
        glob += "/*"
    if glob.endswith("/*"):
        glob += f".{_AVA_ENDINGS}"
    return glob


def _is_plain_tap(layout: Layout, folder: str, options: list[str]) -> bool:
    if layout.files_in(folder, r"\.taprc") or layout.manifest(folder).table("tap"):
        return False
    is_known = all(map(_TAP_OPTION.fullmatch, options))
    return is_known and any(map(_TAP_NO_THRESHOLD.fullmatch, options))


def _bun_gates(layout: Layout, folder: str, step: Step) -> list[GateTable]:
    """Without `--isolate`, Bun's files share their globals, so one can break another."""
    if "--isolate" not in step.words:
        return []
    if _BUN_SETTINGS.search(layout.text_of_files(folder, r"bunfig\.toml")):
        return []
    # Without `./`, Bun takes a name for a filter.
    return _each(layout, folder, step, [_BUN_FILES + _ENDINGS], "./{file}")


def _excluding(globs: Sequence[str]) -> list[str]:
    return [f"!{glob}" for glob in globs]


def _from_root(folder: str, glob: str) -> str:
    if glob.startswith("!"):
        return f"!{child(literal(folder), glob[1:])}"
    return child(literal(folder), glob)
