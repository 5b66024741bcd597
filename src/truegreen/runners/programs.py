"""The programs that a gate's command starts, where it shows them all."""

import re
import shlex
from collections.abc import Mapping, Sequence

from truegreen.config.children import MANY_FILES
from truegreen.config.gates import Gate
from truegreen.git.tree import Tree
from truegreen.project.detection.scripts import NeedsShell, Step, steps
from truegreen.project.package_json import PackageJson
from truegreen.runners.starting import without_python

# No script has this name, since a manifest's scripts are called by a word.
_THE_COMMAND = " "
# A project that checks with several releases of TypeScript starts each by its path.
_INSTALLED_TSC = re.compile(r"(.*/)?node_modules/typescript[^/]*/(lib/tsc\.js|bin/tsc)")


def steps_of(gate: Gate, manifest: PackageJson) -> list[Step]:
    """The plain commands that a gate runs, through the manifest's scripts. Empty if unknown."""
    command = gate.stated_command
    if not isinstance(command, str):
        command = shlex.join(word for word in command if word != MANY_FILES)
    scripts: Mapping[str, str] = {**manifest.specs("scripts"), _THE_COMMAND: command}
    try:
        return steps(scripts, _THE_COMMAND)
    except NeedsShell:
        return []


def programs_of(gate: Gate, tree: Tree) -> list[str]:
    """The program that each of those commands starts. Empty if unknown."""
    manifest = PackageJson.in_tree(tree, gate.folder)
    return [program_in(step.words) for step in steps_of(gate, manifest)]


def program_in(words: Sequence[str]) -> str:
    """The program that a plain command starts, also by way of `node` or `python -m`."""
    if words[0] == "node" and words[1:] and _INSTALLED_TSC.fullmatch(words[1]):
        return "tsc"
    return without_python(words)[0]
