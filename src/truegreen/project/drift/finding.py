"""The values that the search for drift takes and gives."""

from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from truegreen.config.gates import Gate
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import parent
from truegreen.model.runner_spec import RunnerLanguage
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import in_folder
from truegreen.state.formats import code_digest

_MOST_NAMED = 4


class Drift(Struct, frozen=True):
    """One disagreement between the tree and the machine."""

    diagnostic: Diagnostic
    # Tests would run other code than the tree names. What is merely absent fails them by itself.
    substitutes: bool

    def blocks(self, sandbox: Sandbox) -> bool:
        """Whether the gate must not run, because its pass could be false."""
        return self.substitutes and sandbox.drift == "block"


class TreeChange(Struct, frozen=True):
    """The tree that is being checked, and how it differs from an earlier one."""

    repository: Repository
    tree: Tree
    # The base, or else the commit before. None for a repository's first commit.
    before: Tree | None
    # The paths that differ from `before`, deleted ones included. Without it, every path.
    paths: Collection[str]
    # The tree was made from the files on disk, and not from the index or a revision.
    is_working_tree: bool


class DriftScope(Struct, frozen=True):
    """The part of the installation that one gate answers to."""

    folder: str
    # That of the gate's runner. A command has none, and may use any.
    language: RunnerLanguage | None

    @property
    def uses_node(self) -> bool:
        """Whether Node and `node_modules` can bear on the gate."""
        return self.language != "python"

    @property
    def uses_python(self) -> bool:
        """Whether Python and its packages can bear on the gate."""
        return self.language != "javascript"


class ExtensionUser(Struct, frozen=True):
    """A gate whose tests may load a native extension."""

    name: str
    gate: Gate
    # That of the gate's runner. A command has none.
    language: RunnerLanguage | None
    # The folders that hold the outputs of the gates that it needs.
    upstream_outputs: tuple[Path, ...]
    # It stands for guards, and has no table of its own in the config.
    is_guard: bool


class JsCopy(Struct, frozen=True):
    """A package of the tree that is installed as a copy, and not as a link."""

    name: str
    folder: str
    installed_at: str


class PythonCopy(Struct, frozen=True):
    """A package of the checkout that was installed without `-e`."""

    name: str
    # For each path in the tree that may be one of its files, the installed copy.
    files: dict[str, str]


def cache_format() -> str:
    """The version for cached drift."""
    return code_digest("project")


def dependency_drift(path: str, message: str, hint: str, *, substitutes: bool = True) -> Drift:
    """Drift between the installed packages and what a file of the tree says of them."""
    return Drift(Diagnostic("dependency-drift", message, hint, path), substitutes)


def against_lockfile(
    lockfile: str, wrong: list[str], missing: list[str], command: str
) -> list[Drift]:
    """Words the packages that disagree with a lockfile, and those that are not installed."""
    hint = f"Run `{command}` {in_folder(parent(lockfile))}."
    drifts = []
    if wrong:
        message = f"installed packages disagree with it: {_first_few(wrong)}"
        drifts.append(dependency_drift(lockfile, message, hint))
    if missing:
        message = f"packages in it are not installed: {_first_few(missing)}"
        drifts.append(dependency_drift(lockfile, message, hint, substitutes=False))
    return drifts


def mildest(by_lockfile: list[list[Drift]]) -> list[Drift]:
    """With several lockfiles in one folder, the installation need only agree with one."""
    return min(by_lockfile, key=_severity, default=[])


def _severity(drifts: list[Drift]) -> tuple[bool, int]:
    return any(drift.substitutes for drift in drifts), len(drifts)


def _first_few(items: list[str]) -> str:
    named = ", ".join(items[:_MOST_NAMED])
    if len(items) <= _MOST_NAMED:
        return named
    return f"{named}, and {len(items) - _MOST_NAMED} more"
