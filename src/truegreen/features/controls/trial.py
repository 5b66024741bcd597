"""Applies one control's edit, and asks each of its catchers."""

import re
from collections.abc import Iterator
from functools import cached_property

from truegreen.check.session import Session
from truegreen.config.gates import TestGate
from truegreen.execute.logs import tail
from truegreen.features.controls.baseline import Baseline, Part
from truegreen.features.controls.bench import Attempt, Bench, Unbuilt
from truegreen.features.controls.case import Case, regular_files
from truegreen.features.controls.reactions import (
    NOT_REPEATED,
    reaction_of_command,
    reaction_of_group,
    reaction_of_script,
    reaction_of_test,
)
from truegreen.features.controls.soundness import syntax_errors, unbound_name
from truegreen.features.rules.command import judged_rules
from truegreen.model.controls import Reaction
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.compiling import EditedFile
from truegreen.syntax.dialects import Dialect, dialect_of

_LOG_LINES = 400
_RUNS_TEXT = re.compile(
    rb"""\b(?:eval|(?<!\.)exec|exec_module|Function|JSDOM|Worker|addScriptTag|runpy)\b|["':]vm["']"""
)


class Trial:
    """`bench` holds the edited tree. `timeouts` has one for each gate, in place of its own."""

    def __init__(
        self,
        unedited: Session,
        baseline: Baseline,
        bench: Bench,
        case: Case,
        timeouts: dict[str, float],
    ) -> None:
        self._baseline = baseline
        self._unedited, self._bench, self._case, self._timeouts = unedited, bench, case, timeouts
        self._attempts: dict[str, Attempt] = {}
        self._repeats: dict[tuple[str, TestFile], Attempt] = {}
        self._syntax_errors: dict[str | None, str | None] = {}
        # For each part that did as the control expects, the results that show it.
        self.shown: dict[Part, list[FileResult]] = {}

    def reactions(self) -> list[Reaction]:
        """One for each catcher. Raises `Cancelled`."""
        found = []
        for catcher in self._case.control.catchers:
            own = [
                one
                for part in self._case.parts
                if part.catcher == catcher
                for one in self._of_part(part)
            ]
            found.append(reaction_of_group(catcher.written, own))
        return found

    @property
    def log(self) -> str | None:
        return next((str(attempt.log) for attempt in self._attempts.values()), None)

    def _of_part(self, part: Part) -> list[Reaction]:
        if part.gate is None:
            return [self._if_sound(self._of_rule(part.catcher.name), part)]
        try:
            attempt = self._attempt(part.gate)
        except Unbuilt as error:
            if error.cause is None:
                raise Cancelled from error
            return [Reaction(part.catcher.written, Verdict.INCOMPLETE, str(error))]
        wanted = Verdict.FAIL if self._case.control.expect == "caught" else Verdict.PASS
        if not part.tests:
            reaction = self._if_sound(self._of_command(part.catcher.written, attempt), part)
            self.shown |= {part: []} if reaction.status is wanted else {}
            return [reaction]
        if attempt.fault:
            return [
                Reaction(
                    part.catcher.written, Verdict.INCOMPLETE, f"the run {_as_clause(attempt.fault)}"
                )
            ]
        reactions = {
            test: self._if_sound(reaction, part, attempt.results.get(test))
            for test, reaction in self._of_files(part, attempt)
        }
        if wanted is Verdict.FAIL:
            reactions = self._confirmed(part, part.gate, reactions)
        self.shown[part] = [
            attempt.results[test] for test, one in reactions.items() if one.status is wanted
        ]
        return self._if_seen(part, part.gate, list(reactions.values()), attempt)

    def _attempt(self, gate: str) -> Attempt:
        if gate not in self._attempts:
            attempt = self._bench.attempt(
                gate, self._case.tests[gate], records="all", timeout=self._timeouts.get(gate)
            )
            self._attempts[gate] = self._unless_cancelled(attempt)
        return self._attempts[gate]

    def _unless_cancelled(self, attempt: Attempt) -> Attempt:
        if attempt.entry.status is None or self._bench.session.cancel.is_set():
            raise Cancelled
        return attempt

    def _of_files(self, part: Part, attempt: Attempt) -> Iterator[tuple[TestFile, Reaction]]:
        """Among several files, one that lacks the title or is wholly skipped has no say."""
        found = {test: self._of_file(part, attempt, test) for test in part.tests}
        idle = {
            test
            for test, one in found.items()
            if one.status is Verdict.INCOMPLETE and _passed(attempt, test)
        }
        yield from (
            (test, one)
            for test, one in found.items()
            if test not in idle or len(idle) == len(found)
        )

    def _of_file(self, part: Part, attempt: Attempt, test: TestFile) -> Reaction:
        if (result := attempt.results.get(test)) is None:
            return Reaction(part.catcher.written, Verdict.INCOMPLETE, "it reported no result")
        says, written = self._case.control.says, self._case.written
        if (
            isinstance(self._unedited.policy.gates[attempt.entry.name], TestGate)
            or not result.failures
        ):
            return reaction_of_test(result, part.catcher.title, says, written)
        return reaction_of_script(test.file, result.failures[0].message, says, written)

    def _confirmed(
        self, part: Part, gate: str, reactions: dict[TestFile, Reaction]
    ) -> dict[TestFile, Reaction]:
        """One file's failure is enough, once it is shown to come neither from chance nor from other files."""
        found = {test: one for test, one in reactions.items() if one.status is not Verdict.FAIL}
        for test, reaction in reactions.items():
            if test in found:
                continue
            doubt = self._doubt_alone(part, gate, test)
            if doubt is None:
                return found | {test: reaction}
            found[test] = Reaction(test.file, Verdict.INCOMPLETE, doubt)
        return found

    def _doubt_alone(self, part: Part, gate: str, test: TestFile) -> str | None:
        """Run on its own, the file must fail again with the edit, and pass without it."""
        if (gate, test) not in self._repeats:
            attempt = self._bench.aside("again").attempt(
                gate, [test], timeout=self._timeouts.get(gate)
            )
            self._repeats[gate, test] = self._unless_cancelled(attempt)
        if self._of_file(part, self._repeats[gate, test], test).status is not Verdict.FAIL:
            return NOT_REPEATED
        return self._baseline.doubt_apart(gate, [test])

    def _of_command(self, name: str, attempt: Attempt) -> Reaction:
        if attempt.entry.status is Verdict.PASS:
            return Reaction(name, Verdict.PASS, "it passed")
        endings = (
            found.message
            for found in attempt.entry.diagnostics
            if found.id in ("exit-status", "signal")
        )
        ending = next(endings, attempt.fault or "")
        if attempt.entry.status is Verdict.INCOMPLETE:
            return Reaction(name, Verdict.INCOMPLETE, f"the run {_as_clause(ending)}")
        report = f"{ending}\n{tail(attempt.log, _LOG_LINES)}"
        return reaction_of_command(
            name,
            report,
            self._case.control.says,
            edited=self._case.edited,
            new_words=self._case.written,
        )

    def _of_rule(self, rule: str) -> Reaction:
        session, says, name = self._unedited, self._case.control.says, f"rule:{rule}"
        before, after = (
            judged_rules(session.policy, session.config_path, tree, (rule,))[0]
            for tree in (session.tree, self._bench.session.tree)
        )
        if before.status is not Verdict.PASS:
            return Reaction(name, Verdict.INCOMPLETE, "it does not pass without the edit")
        said = [
            f"{found.path}{f':{found.line}' if found.line else ''}: {found.message}"
            for found in after.findings
        ]
        if finding := next((text for text in said if says is None or says in text), None):
            return Reaction(name, Verdict.FAIL, finding)
        if after.status is Verdict.PASS:
            return Reaction(name, Verdict.PASS, "it passed")
        doubt = (
            f"it failed, but did not say {says!r}: {said[0]}"
            if said
            else after.diagnostics[0].message
        )
        return Reaction(name, Verdict.INCOMPLETE, doubt)

    def _if_sound(
        self, reaction: Reaction, part: Part, result: FileResult | None = None
    ) -> Reaction:
        """Broken code fails anything, so only a gate or a rule that `says` so can be said to have caught it."""
        is_meant = self._case.control.says and part.catcher.kind != "test"
        if reaction.status is not Verdict.FAIL or is_meant:
            return reaction
        doubt = self._syntax_error(part.gate)
        if doubt is None and part.gate and not self._was_only_read(result):
            doubt = self._unbound_name
        return Reaction(reaction.name, Verdict.INCOMPLETE, doubt) if doubt else reaction

    def _syntax_error(self, gate: str | None) -> str | None:
        if gate not in self._syntax_errors:
            files = [
                EditedFile(path, self._case.originals[path], after)
                for path, after in self._case.edited.items()
            ]
            errors = syntax_errors(self._bench.aside("compile"), gate, files)
            if self._bench.session.cancel.is_set():
                raise Cancelled
            self._syntax_errors[gate] = next(iter(errors.values()), None)
        return self._syntax_errors[gate]

    @cached_property
    def _unbound_name(self) -> str | None:
        return unbound_name(self._unedited, self._bench.session.tree, self._case.edited)

    def _was_only_read(self, result: FileResult | None) -> bool:
        """To a test that reads a source as text, as to a rule, it does not matter whether its names are defined."""
        usage = result.usage if result else None
        if usage is None or usage.opaque or self._case.edited.keys() & usage.modules.keys():
            return False
        if not self._case.edited.keys() <= set(usage.read):
            return False
        loaded = regular_files(self._unedited.tree, usage.modules)
        return not any(map(_RUNS_TEXT.search, loaded.values()))

    def _if_seen(
        self, part: Part, name: str, reactions: list[Reaction], attempt: Attempt
    ) -> list[Reaction]:
        """Tests that never came upon the edit have not accepted it."""
        gate, edited = self._unedited.policy.gates[name], self._case.edited
        usages = [attempt.results[test].usage for test in part.tests if test in attempt.results]
        is_code = all(dialect_of(path) not in (None, Dialect.STYLE) for path in edited)
        is_seen = any(
            not one or one.opaque or edited.keys() & {*one.modules, *one.read} for one in usages
        )
        if (
            is_seen
            or gate.needs
            or not is_code
            or any(one.status is not Verdict.PASS for one in reactions)
        ):
            return reactions
        status = Verdict.INCOMPLETE if self._case.control.expect == "accepted" else Verdict.PASS
        return [
            Reaction(
                part.catcher.written, status, f"it passed, and never loaded {next(iter(edited))}"
            )
        ]


def _passed(attempt: Attempt, test: TestFile) -> bool:
    result = attempt.results.get(test)
    return result is not None and result.status is Verdict.PASS and not result.flaky


def _as_clause(fault: str) -> str:
    return fault if fault.startswith(("timed", "exited", "was ")) else f"went wrong: {fault}"
