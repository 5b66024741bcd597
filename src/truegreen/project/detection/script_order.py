"""What must come before a package's script, and what such a script leaves for those after it."""

from collections.abc import Iterator

from truegreen.config.globs import literal
from truegreen.config.workspace.expansion import labels_of
from truegreen.config.workspace.tables import ANY_IMPORTED, UPSTREAM, Member
from truegreen.project.detection import names
from truegreen.project.detection.checkers import read_check
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package
from truegreen.project.detection.task_settings import ROOT, Task
from truegreen.project.detection.workspace_scripts import WorkspaceScripts, is_test_script

BUILD = "build"


class ScriptOrder:
    """Goes by nx's targets or turbo's tasks, and by the entry points that the tree lacks."""

    def __init__(self, layout: Layout, scripts: WorkspaceScripts) -> None:
        self._layout = layout
        self._scripts = scripts
        self._members = scripts.members
        self._labels = labels_of([member.folder for member in self._members])
        self._known = {name for member in self._members for name in member.scripts}
        # The folders of entry points that the tree lacks, each from its package.
        self._built = {member.folder: self._built_folders(member) for member in self._members}
        self._makes: dict[str, bool] = {}

    @property
    def has_built_entries(self) -> bool:
        """Whether some package cannot be imported before it is built."""
        return any(self._built.values())

    def needs(self, member: Member, script: str) -> tuple[str, ...]:
        """Each is `SCRIPT`, `^SCRIPT`, `SCRIPT:PACKAGE` by the package's label, or `//#SCRIPT`."""
        found = list(self._after(member, script, {script}))
        is_before_builds = script != BUILD and script in self._after(member, BUILD, {BUILD})
        if self.has_built_entries and not is_before_builds:
            found.append(UPSTREAM + BUILD)
        if not is_before_builds:
            found += self._built_before(member, script)
        return tuple(sorted(set(found) - {script}))

    def outputs(self, member: Member, script: str) -> tuple[str, ...]:
        """One glob for all that it may make, since each glob must match, and then the exclusions.

        If nothing says what a script makes, that is all in the package.
        """
        if self._only_checks(member, script):
            return ()
        globs = set(self._task(member, script).outputs)
        if script == BUILD:
            declared = [glob for glob in globs if not glob.startswith("!")]
            sources = [member.folder] if declared else list(self._built)
            globs.update(f"{literal(name)}/**" for one in sources for name in self._built[one])
        excluding = sorted(glob for glob in globs if glob.startswith("!"))
        from_root = sorted(glob for glob in globs if glob.startswith("/"))
        own = sorted(globs.difference(excluding, from_root))
        if not own and not from_root:
            own = ["**"]
        return (*_as_one_glob(own), *from_root, *excluding)

    def _after(self, member: Member, script: str, seen: set[str]) -> Iterator[str]:
        """A package that lacks a script still passes on what that script would wait for."""
        for entry in self._task(member, script).after:
            name = entry.removeprefix(UPSTREAM)
            if name not in self._known and (in_other := self._in_other_package(entry)):
                yield in_other
                continue
            if self._makes_something(name):
                yield entry
            if name in seen:
                continue
            for inner in self._after(member, name, seen | {name}):
                if inner.startswith(UPSTREAM) or name not in member.scripts:
                    yield inner

    def _in_other_package(self, entry: str) -> str | None:
        """turbo writes `PACKAGE#SCRIPT`, and nx `PACKAGE:SCRIPT`."""
        package, _, script = entry.replace(":", "#", "#" not in entry).partition("#")
        if package == ROOT and script in Package(self._layout, "").scripts:
            return entry
        for member in self._members:
            if member.name == package and script in member.scripts:
                return f"{script}:{self._labels[member.folder]}"
        return None

    def _makes_something(self, script: str) -> bool:
        """A check that only has to come first leaves nothing to wait for."""
        if script not in self._makes:
            having = [member for member in self._members if script in member.scripts]
            has_outputs = any(self._task(member, script).outputs for member in having)
            is_check = is_test_script(script) or (names.names_check(script) and not has_outputs)
            self._makes[script] = bool(having) and not is_check
        return self._makes[script]

    def _built_before(self, member: Member, script: str) -> list[str]:
        """Where the team builds first, and nothing says more, a check may use any result."""
        built = self._scripts.folders.get(BUILD, set())
        is_ordered = self._scripts.settings.of(member, script) is not None
        if is_ordered or not names.names_check(script) or not self.has_built_entries:
            return []
        having = [one.folder for one in self._members if BUILD in one.scripts]
        if built.issuperset(having):
            return [BUILD, f"{BUILD}:{ANY_IMPORTED}"]
        return [f"{BUILD}:{self._labels[folder]}" for folder in having if folder in built]

    def _only_checks(self, member: Member, script: str) -> bool:
        steps = Package(self._layout, member.folder).known_steps(script)
        checks = [read_check(self._layout, member.folder, step) for step in steps]
        return bool(checks) and all(check and not check.emits for check in checks)

    def _built_folders(self, member: Member) -> set[str]:
        folders = Package(self._layout, member.folder).built_folders()
        return {folder.removeprefix(f"{member.folder}/") for folder in folders}

    def _task(self, member: Member, script: str) -> Task:
        return self._scripts.settings.of(member, script) or Task()


def _as_one_glob(globs: list[str]) -> list[str]:
    if len(globs) < 2:
        return globs
    if all(glob.endswith("/**") for glob in globs):
        return ["{" + ",".join(glob.removesuffix("/**") for glob in globs) + "}/**"]
    return ["{" + ",".join(globs) + "}"]
