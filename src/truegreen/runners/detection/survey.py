"""Sorts what a team runs in one folder into gates, and checks that are named as left out."""

import re
from collections.abc import Sequence
from contextlib import suppress

from truegreen.config.gates import GateTable
from truegreen.project.detection import names
from truegreen.project.detection.activities import Activity, reached_by
from truegreen.project.detection.by_file.gates import check_gate
from truegreen.project.detection.checkers import Check, read_check
from truegreen.project.detection.chores import is_chore
from truegreen.project.detection.findings import Findings, Proposal, Skipped
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.offers import NOT_REQUIRED, Offer, Standing, choose, standing_of
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell, Step, is_delegation
from truegreen.project.detection.workspace_scripts import is_taken_over
from truegreen.project.manifests import PACKAGE_JSON
from truegreen.runners.detection import suites
from truegreen.runners.detection.invocations import only_measures_tests
from truegreen.runners.detection.package_scripts import Parts, gate_of_steps, parts_of
from truegreen.runners.detection.python import is_run_by_tests

UNKNOWN = "truegreen does not know what the command does"
# A gate that rewrites files fails, and one that watches never ends.
_UNSUITED = re.compile(r"--(fix|write|watch|apply)(?![\w-])|\bprettier( .*)? -w\b|\blint-staged\b")


class Survey:
    """Takes in one activity after another. `tests` are the test gates that there already are."""

    def __init__(self, layout: Layout, folder: str, tests: Sequence[GateTable]) -> None:
        self._layout = layout
        self._folder = folder
        self._package = Package(layout, folder)
        self._tests = list(tests)
        self._found = Findings()
        self._offers: list[Offer] = []
        # What gates that are commands run: the scripts' own calls, and the steps if they are known.
        self._whole_scripts = {str(gate.run) for gate in tests if gate.folder == folder}
        self._steps_run: list[Step] = []
        self._ci_runs_checkers = False

    def take_test_script(self, activity: Activity) -> None:
        """Its tests have their gates, so only its checkers are new, unless it runs whole."""
        self._whole_scripts.add(activity.text)
        is_whole = GateTable(run=self._package.test_command, dir=gate_dir(self._folder))
        parts = self._parts(activity)
        if parts is None or is_whole in self._tests:
            self._count_as_run(activity)
            return
        self._steps_run += parts.rest
        self._offer_checks(activity, parts.checks)

    def take_stated_script(self, activity: Activity) -> None:
        """A script that is known to be a check gets gates for all that it does."""
        parts = self._parts(activity)
        if parts is None or (parts.rest and not parts.runners):
            self._take_command(activity, self._whole_script(activity), activity.steps or [])
            return
        self._offer_checks(activity, parts.checks)
        for gate in parts.runners:
            if not suites.repeats(gate, self._tests):
                self._tests.append(gate)
                self._found.proposals.append(Proposal(gate.runner or "test", gate, activity.text))
        if parts.rest:
            self._take_command(activity, gate_of_steps(self._folder, parts.rest), parts.rest)

    def take(self, activity: Activity) -> None:
        """Any other script or command."""
        if activity.is_in_ci and self._checks_in(activity.steps or []):
            self._ci_runs_checkers = True
        if self._is_run_already(activity):
            return
        parts = self._parts(activity)
        if parts is None:
            self._take_unknown(activity, Parts(rest=activity.steps or []))
            return
        self._offer_checks(activity, parts.checks)
        for gate in parts.runners:
            self._take_suite(activity, gate)
        if any(map(self._is_new, parts.rest)):
            self._take_unknown(activity, parts)

    def offer(
        self, standing: Standing, check: Check, gate: GateTable, source: str, label: str
    ) -> None:
        """A gate for a checker, which is taken unless a surer command stands for the tool."""
        proposal = Proposal(check.checker.stem, gate, source, is_further=True)
        self._offers.append(Offer(standing, check, proposal, label))

    def skip(self, skipped: Skipped) -> None:
        """Names a check as left out."""
        self._found.skipped.append(skipped)

    def findings(self) -> Findings:
        """What came of it all."""
        stems = {check.checker.stem for check in self._checks_in(self._steps_run)}
        if self._package.command("lint") in self._whole_scripts:
            stems.add("lint")
        found = choose(self._layout, self._offers, stems)
        found.add(self._found)
        return found

    def runs_whole(self, program: str) -> bool:
        """Whether the script of a gate names a program."""
        return any(program in step.words for step in self._steps_run)

    def _count_as_run(self, script: Activity) -> None:
        """Nothing that a gate's whole script does is to run a second time."""
        self._steps_run += script.steps or []
        for name, steps in reached_by(self._package, script.name).items():
            self._whole_scripts.add(self._package.command(name))
            self._steps_run += steps
            for step in steps:
                with suppress(NeedsShell):
                    self._tests += parts_of(self._layout, self._folder, [step]).runners

    def _checks_in(self, steps: list[Step]) -> list[Check]:
        """Not the compiler of a build."""
        checks = [read_check(self._layout, self._folder, step) for step in steps]
        return [check for check in checks if check and not check.emits]

    def _parts(self, activity: Activity) -> Parts | None:
        if activity.steps is None:
            return None
        try:
            return parts_of(self._layout, self._folder, activity.steps)
        except NeedsShell:
            return None

    def _is_run_already(self, activity: Activity) -> bool:
        if activity.text in self._whole_scripts:
            return True
        if is_run_by_tests(self._layout, activity, self._tests):
            return True
        return activity.steps is not None and not any(map(self._is_new, activity.steps))

    def _is_new(self, step: Step) -> bool:
        if step in self._steps_run or is_chore(step.command):
            return False
        if is_taken_over(self._layout, self._folder, step):
            return False
        return not only_measures_tests(self._layout, self._folder, step.words)

    def _offer_checks(self, activity: Activity, checks: list[Check]) -> None:
        for check in checks:
            if check.step not in self._steps_run:
                gate = check_gate(self._layout, self._folder, check)
                standing = standing_of(activity, check, ci_runs_checkers=self._ci_runs_checkers)
                self.offer(standing, check, gate, activity.origin, activity.label)

    def _take_suite(self, activity: Activity, gate: GateTable) -> None:
        if suites.repeats(gate, self._tests):
            return
        if not activity.is_required and not names.names_check(activity.name):
            return
        gate = suites.staged(gate, activity)
        stem = gate.runner or "test"
        if suffix := re.sub(r"^tests?\b", "", activity.name):
            stem = f"{stem}-{suffix}"
        proposal = Proposal(stem, gate, activity.origin, is_further=True)
        if reason := self._why_not_suite(activity, gate):
            self.skip(Skipped(activity.label, reason, proposal))
        else:
            self._tests.append(gate)
            self._found.proposals.append(proposal)

    def _why_not_suite(self, activity: Activity, gate: GateTable) -> str | None:
        if not activity.is_required:
            return NOT_REQUIRED
        if activity.has_services:
            return "CI starts a service for it"
        own = [one for one in self._tests if one.dir == gate.dir]
        if suites.runs_elsewhere(gate, own):
            return "it is for another runtime than the package's own tests"
        if suites.has_other_launcher(gate, own):
            return "a program that truegreen does not know starts its runner"
        if names.names_build(activity.name) and not any(one.outputs for one in own):
            return "its name says that it tests a build"
        return None

    def _take_unknown(self, activity: Activity, parts: Parts) -> None:
        """Only a script that says that it lints is run without knowing what it does."""
        if not activity.is_required and not names.names_check(activity.name):
            if check := self._leading_compiler(activity):
                self._offer_checks(activity, [check])
            return
        if not activity.is_script:
            self.skip(Skipped(activity.label, UNKNOWN))
            return
        gate = self._whole_script(activity)
        if (parts.checks or parts.runners) and parts.rest:
            gate = gate_of_steps(self._folder, parts.rest)
        if activity.is_required and names.names_linting(activity.name):
            self._take_command(activity, gate, parts.rest)
            return
        if check := self._leading_compiler(activity):
            self._offer_checks(activity, [check])
        reason = UNKNOWN
        if not activity.is_required:
            reason = NOT_REQUIRED
        self.skip(Skipped(activity.label, reason, Proposal(activity.name, gate)))

    def _leading_compiler(self, activity: Activity) -> Check | None:
        """A build that starts with the compiler checks the types on its way."""
        for step in filter(self._is_new, activity.steps or []):
            return read_check(self._layout, self._folder, step)
        return None

    def _take_command(self, activity: Activity, gate: GateTable, steps: list[Step]) -> None:
        is_further = names.names_linting(activity.name)
        proposal = Proposal(activity.name, gate, activity.text, is_further)
        if any(map(_UNSUITED.search, self._texts_behind(activity, steps))):
            self.skip(Skipped(activity.label, "it rewrites files or watches them", proposal))
            return
        self._found.proposals.append(proposal)
        self._count_as_run(activity)

    def _texts_behind(self, activity: Activity, steps: list[Step]) -> list[str]:
        """The commands of a script, and those of the other packages' scripts that it calls."""
        texts = [step.command for step in steps] or [self._package.scripts[activity.name]]
        delegated = {word for step in steps if is_delegation(step.words) for word in step.words}
        if delegated:
            for folder in self._layout.folders_with(PACKAGE_JSON):
                scripts = Package(self._layout, folder).scripts
                texts += [scripts[name] for name in delegated if name in scripts]
        return texts

    def _whole_script(self, activity: Activity) -> GateTable:
        return GateTable(run=activity.text, dir=gate_dir(self._folder))
