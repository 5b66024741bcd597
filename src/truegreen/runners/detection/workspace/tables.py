"""Makes the `[workspace]` that `init` writes, and says which plain gates it leaves."""

from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct, structs

from truegreen.config.gates import GateTable
from truegreen.config.globs import matching
from truegreen.config.workspace.tables import ANY_IMPORTED, Member, PackageTable, Workspace
from truegreen.model.paths import basename
from truegreen.project.detection.checkers import read_check
from truegreen.project.detection.findings import Findings, Proposal, Skipped
from truegreen.project.detection.generated import generators
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package
from truegreen.project.detection.script_order import BUILD
from truegreen.project.detection.scripts import Step
from truegreen.project.detection.task_settings import ROOT
from truegreen.project.detection.uninstalled import is_passed_over
from truegreen.project.detection.workspace_scripts import workspace_scripts
from truegreen.project.extensions import find_extensions
from truegreen.project.managers import NODE_MANAGERS
from truegreen.runners.detection import suites
from truegreen.runners.detection.javascript import declared_gates
from truegreen.runners.detection.package import ONLY_SET_UP, package_proposals
from truegreen.runners.detection.package_scripts import runner_within
from truegreen.runners.detection.proposals import command_of, is_python, named
from truegreen.runners.detection.workspace import folding
from truegreen.runners.detection.workspace.folding import Stemmed
from truegreen.runners.detection.workspace.scripts import (
    PLACEHOLDER,
    Fitting,
    PackageScripts,
    ScriptGates,
    usual_scripts,
)

NOT_INSTALLED = "the package is not installed"
_NO_CHECK_IS_RUN = "the team runs none of the package's checks"
_PYTHON_TESTS = ("**/{test_*,*_test,tests}.py",)


class FoundWorkspace(Struct, frozen=True):
    """The tables for a workspace's packages, and what becomes of the tree's other findings."""

    workspace: Workspace | None
    # Without the gates that the tables stand for, and with what they leave out.
    findings: Findings
    # What a plain gate that may import the packages needs.
    builds: tuple[str, ...] = ()

    def after_builds(self, layout: Layout, gates: dict[str, GateTable]) -> dict[str, GateTable]:
        """The plain gates, of which those that may import a package need its build."""
        result = dict(gates)
        for name, gate in gates.items():
            if self.builds and _may_import_packages(layout, gate):
                result[name] = structs.replace(gate, needs=(*gate.needs, *self.builds))
        return result


def find_workspace(
    layout: Layout, findings: Findings, fitting: Fitting, *, skips_uninstalled: bool
) -> FoundWorkspace:
    """`findings` are those of the tree, as if each package stood alone."""
    if not workspace_scripts(layout).members:
        return FoundWorkspace(None, findings)
    return _Tables(layout, findings, fitting, skips_uninstalled=skips_uninstalled).find()


class _Tables:
    def __init__(
        self, layout: Layout, findings: Findings, fitting: Fitting, *, skips_uninstalled: bool
    ) -> None:
        self._layout = layout
        self._scripts = workspace_scripts(layout)
        self._plain = list(findings.proposals)
        self._skipped = list(findings.skipped)
        self._absent: list[str] = []
        if skips_uninstalled:
            folders = [member.folder for member in self._scripts.members]
            self._absent = [folder for folder in folders if is_passed_over(layout, folder)]
        self._members = [one for one in self._scripts.members if one.folder not in self._absent]
        tested = {one.gate.folder for one in self._plain if not one.is_further}
        self._run_in = usual_scripts(layout, self._scripts, tested) | self._scripts.folders
        self._packages = PackageScripts(layout, self._scripts, self._members, self._run_in, fitting)
        self._tables: dict[str, PackageTable] = {}
        # The name of the table for each script, and of the plain gate for each `//#SCRIPT`.
        self._names: dict[str, str] = {}
        # The tables that generate what a framework needs.
        self._generators: list[str] = []

    def find(self) -> FoundWorkspace:
        by_script = self._packages.gates()
        self._plain = [one for one in self._plain if not self._is_replaced(one, by_script)]
        self._add_root_scripts()
        for script, gates in by_script.items():
            if gates.wanted:
                self._names[script] = self._free_name(script)
        self._add_generators(by_script.values())
        for script, gates in by_script.items():
            self._add_script(script, gates)
        self._add_python_tests()
        skip = self._skip(by_script.values())
        findings = Findings(self._plain, self._skipped + self._packages.skipped)
        if not self._tables:
            return FoundWorkspace(None, findings)
        builds: tuple[str, ...] = ()
        if self._packages.must_build:
            builds = folding.renamed([f"{BUILD}:{ANY_IMPORTED}"], self._names)
        return FoundWorkspace(Workspace(skip=skip, gates=self._tables), findings, builds)

    def _is_replaced(self, proposal: Proposal, by_script: dict[str, ScriptGates]) -> bool:
        gate = proposal.gate
        if gate.folder in self._absent:
            return True
        taken = [one.gate for one in self._packages.proposals]
        if suites.repeats(gate, taken):
            return True
        if proposal.source == ONLY_SET_UP:
            program = command_of(gate).split()[0]
            return any(program in text.split() for text in self._texts_run(by_script))
        if proposal.is_further or is_python(gate):
            return False
        if not gate.folder:
            return gate.runner in {one.runner for one in taken if one.runner} and self._hands_over()
        package = Package(self._layout, gate.folder)
        if package.test_script in by_script and package.test_script in package.scripts:
            return gate in declared_gates(self._layout, gate.folder)
        return gate.runner in {one.runner for one in taken if one.runner and one.dir == gate.dir}

    def _texts_run(self, by_script: dict[str, ScriptGates]) -> Iterator[str]:
        for script, gates in by_script.items():
            yield from (member.scripts[script] for member, _ in gates.wanted)

    def _hands_over(self) -> bool:
        """Whether the root leaves the tests to its packages, whatever configs it has."""
        root = Package(self._layout, "")
        steps = root.known_steps(root.test_script)
        is_handing_over = any(map(self._scripts.takes_over, steps))
        return is_handing_over and runner_within(self._layout, root) is None

    def _add_root_scripts(self) -> None:
        """nx and turbo may take the root for one more package."""
        checks = [script for script, folders in self._run_in.items() if "" in folders]
        found = package_proposals(self._layout, "", checks)
        gates = [one.gate for one in self._plain]
        self._plain += [one for one in found.proposals if not suites.repeats(one.gate, gates)]
        commands = [Package(self._layout, "").command(script) for script in checks]
        self._skipped = [one for one in self._skipped if one.what not in commands] + found.skipped
        for script in sorted(self._packages.root_steps):
            stem = folding.free_name(f"root-{script}".replace(":", "-"), ())
            gate = GateTable(run=Package(self._layout, "").command(script), outputs=("**",))
            self._plain.append(Proposal(stem, gate))
            self._names[f"{ROOT}#{script}"] = stem

    def _add_generators(self, scripts: Iterable[ScriptGates]) -> None:
        """Every gate of a package needs what its framework generates."""
        folders = {member.folder for gates in scripts for member, _ in gates.wanted}
        by_command: dict[object, list[GateTable]] = {}
        for gate in generators(self._layout, folders):
            by_command.setdefault(gate.run, []).append(gate)
        for gates in by_command.values():
            name = self._free_name("prepare")
            place = folding.any_of([gate.folder for gate in gates])
            self._tables[name] = structs.replace(folding.in_any_package(gates[0]), dir=place)
            self._generators.append(name)

    def _add_script(self, script: str, gates: ScriptGates) -> None:
        having = [member.folder for member, _ in gates.wanted]
        for folder, reason in gates.left_out.items():
            self._skipped.append(Skipped(f"{script} in {folder}", reason))
        if not having:
            return
        command = Package(self._layout, having[0]).command(script)
        general, replacing = folding.fold(
            script, PackageTable(script=script, run=command), gates.wanted
        )
        skip = folding.fewest_globs(gates.left_out, having)
        name = self._names[script]
        self._tables[name] = self._with_needs(structs.replace(general, skip=skip))
        for one in replacing:
            table = self._with_needs(structs.replace(one.table, replaces=name))
            self._tables[self._free_name(_stem_beside(name, one))] = table

    def _with_needs(self, table: PackageTable) -> PackageTable:
        at_root = [one.stem for one in self._plain if one.gate.outputs and not one.gate.folder]
        root_builds = [stem for stem in at_root if stem not in self._names.values()]
        needs = (*root_builds, *self._generators, *folding.renamed(table.needs, self._names))
        return structs.replace(table, needs=needs)

    def _add_python_tests(self) -> None:
        folders = {member.folder for member in self._members}
        tests = [one for one in self._plain if one.gate.runner and is_python(one.gate)]
        tests = [one for one in tests if one.gate.folder in folders]
        if not tests or find_extensions(self._layout.tree):  # Their builds go to plain gates.
            return
        found, others = folding.fold_by_files(tests, _PYTHON_TESTS)
        self._plain = [one for one in self._plain if one not in tests or one in others]
        untested = [one for one in self._members if self._is_tested_otherwise(one, tests)]
        skip = (*found.table.skip, *folding.fewest_globs([one.folder for one in untested], folders))
        self._tables[self._free_name(found.stem)] = structs.replace(found.table, skip=skip)

    def _is_tested_otherwise(self, member: Member, tests: Collection[Proposal]) -> bool:
        """Whether the table would take in a package for which no such gate was found."""
        if any(one.gate.folder == member.folder for one in tests):
            return False
        return bool(matching(_PYTHON_TESTS, self._layout.below(member.folder)))

    def _skip(self, scripts: Collection[ScriptGates]) -> tuple[str, ...]:
        """The packages that are not installed, and those that every check would warn of."""
        seen = {member.folder for gates in scripts for member, _ in gates.wanted}
        seen.update(folder for gates in scripts if gates.wanted for folder in gates.left_out)
        seen.update(one.gate.folder for one in self._plain)
        idle = [one.folder for one in self._members if one.has_checks and one.folder not in seen]
        everything = {member.folder for member in self._scripts.members}
        skip: tuple[str, ...] = ()
        for reason, folders in ((NOT_INSTALLED, self._absent), (_NO_CHECK_IS_RUN, idle)):
            globs = folding.fewest_globs(folders, everything.difference(folders))
            if self._tables or reason == NOT_INSTALLED:
                self._skipped += [Skipped(glob, reason) for glob in globs]
            skip += globs
        return skip

    def _free_name(self, stem: str) -> str:
        plain = named(self._plain)
        if stem in plain:
            stem += "-packages"
        return folding.free_name(stem, {*plain, *self._tables, *self._names.values()})


def _may_import_packages(layout: Layout, gate: GateTable) -> bool:
    if gate.outputs or gate.self_contained or is_python(gate):
        return False
    if gate.runner:
        return True
    check = read_check(layout, gate.folder, Step({}, command_of(gate).split()))
    return check is None or check.checker.kind != "format"


def _stem_beside(general: str, one: Stemmed) -> str:
    """The tool's name, if that tells the table from the one that it replaces."""
    table = one.table
    if one.stem == PLACEHOLDER:
        return one.stem
    if table.runner:
        return table.runner
    if isinstance(table.run, tuple):
        return table.run[0]
    program = str(table.run).split()[0]
    if program not in {manager.name for manager in NODE_MANAGERS}:
        return basename(program)
    return general
