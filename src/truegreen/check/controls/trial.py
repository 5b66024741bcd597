"""Applies one control's edit, and asks each of its catchers."""

from collections.abc import Iterator

from truegreen.check.controls.baseline import Part
from truegreen.check.controls.bench import Attempt, Bench, Unbuilt
from truegreen.check.controls.case import Case
from truegreen.check.rules import judged_rules
from truegreen.check.session import Session
from truegreen.config.schema import Gate
from truegreen.controls.reactions import of_group, of_script, of_test
from truegreen.execute.endings import tail
from truegreen.model.controls import Reaction
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.syntax.languages import Language, language_of

_LOG_LINES = 400


def reaction_of(gate: Gate, result: FileResult, title: str | None = None, says: str | None = None) -> Reaction:
    if gate.runner or not result.failures:
        return of_test(result, title, says)
    return of_script(result.test.file, result.failures[0].message, says, script=result.test.file)


class Trial:
    """`bench` holds the edited tree. `timeouts` has one for each gate, in place of its own."""

    def __init__(self, unedited: Session, bench: Bench, case: Case, timeouts: dict[str, float]) -> None:
        self._unedited, self._bench, self._case, self._timeouts = unedited, bench, case, timeouts
        self._attempts: dict[str, Attempt] = {}
        # For each part that did as the control expects, the results that show it.
        self.shown: dict[Part, list[FileResult]] = {}

    def reactions(self) -> list[Reaction]:
        """One for each catcher. Raises `Cancelled`."""
        found = []
        for catcher in self._case.control.catchers:
            own = [one for part in self._case.parts if part.catcher == catcher for one in self._of_part(part)]
            found.append(self._if_it_parses(of_group(catcher.written, own), is_test=catcher.kind == "test"))
        return found

    @property
    def log(self) -> str | None:
        return next((str(attempt.log) for attempt in self._attempts.values()), None)

    def _of_part(self, part: Part) -> list[Reaction]:
        if part.gate is None:
            return [self._of_rule(part.catcher.name)]
        try:
            attempt = self._attempt(part.gate)
        except Unbuilt as error:
            if error.cause is None:
                raise Cancelled from error
            return [Reaction(part.catcher.written, Verdict.INCOMPLETE, str(error))]
        wanted = Verdict.FAIL if self._case.control.expect == "caught" else Verdict.PASS
        if not part.tests:
            reaction = self._of_command(part.catcher.written, attempt)
            self.shown |= {part: []} if reaction.status is wanted else {}
            return [reaction]
        if attempt.fault:
            return [Reaction(part.catcher.written, Verdict.INCOMPLETE, f"the run {_as_clause(attempt.fault)}")]
        reactions = dict(self._of_files(part, part.gate, attempt))
        self.shown[part] = [attempt.results[test] for test, one in reactions.items() if one.status is wanted]
        return self._if_seen(part, part.gate, list(reactions.values()), attempt)

    def _attempt(self, gate: str) -> Attempt:
        if gate not in self._attempts:
            attempt = self._bench.attempt(gate, self._case.tests[gate], records="all", timeout=self._timeouts.get(gate))
            if attempt.entry.status is None or self._bench.session.cancel.is_set():
                raise Cancelled
            self._attempts[gate] = attempt
        return self._attempts[gate]

    def _of_files(self, part: Part, name: str, attempt: Attempt) -> Iterator[tuple[TestFile, Reaction]]:
        """Among several files, one that lacks the title or is wholly skipped has no say."""
        gate, title = self._unedited.policy.gates[name], part.catcher.title
        silent = Reaction(part.catcher.written, Verdict.INCOMPLETE, "it reported no result")
        found = {
            test: reaction_of(gate, attempt.results[test], title, self._case.control.says)
            if test in attempt.results
            else silent
            for test in part.tests
        }
        idle = {test for test, one in found.items() if one.status is Verdict.INCOMPLETE and _passed(attempt, test)}
        yield from ((test, one) for test, one in found.items() if test not in idle or len(idle) == len(found))

    def _of_command(self, name: str, attempt: Attempt) -> Reaction:
        if attempt.entry.status is Verdict.PASS:
            return Reaction(name, Verdict.PASS, "it passed")
        endings = (found.message for found in attempt.entry.diagnostics if found.id in ("exit-status", "signal"))
        ending = next(endings, attempt.fault or "")
        if attempt.entry.status is Verdict.INCOMPLETE:
            return Reaction(name, Verdict.INCOMPLETE, f"the run {_as_clause(ending)}")
        report = f"{ending}\n{tail(attempt.log, _LOG_LINES)}"
        return of_script(name, report, self._case.control.says, edited=self._case.edited)

    def _of_rule(self, rule: str) -> Reaction:
        session, says, name = self._unedited, self._case.control.says, f"rule:{rule}"
        before, after = (
            judged_rules(session.policy, session.config_path, tree, (rule,))[0]
            for tree in (session.tree, self._bench.session.tree)
        )
        if before.status is not Verdict.PASS:
            return Reaction(name, Verdict.INCOMPLETE, "it does not pass without the edit")
        said = [f"{found.path}{f':{found.line}' if found.line else ''}: {found.message}" for found in after.findings]
        if finding := next((text for text in said if says is None or says in text), None):
            return Reaction(name, Verdict.FAIL, finding)
        if after.status is Verdict.PASS:
            return Reaction(name, Verdict.PASS, "it passed")
        doubt = f"it failed, but did not say {says!r}: {said[0]}" if said else after.diagnostics[0].message
        return Reaction(name, Verdict.INCOMPLETE, doubt)

    def _if_it_parses(self, reaction: Reaction, *, is_test: bool) -> Reaction:
        """Code that does not parse fails anything, so only a gate that `says` so can be said to have caught it."""
        from truegreen.controls.effects import first_broken

        is_meant = self._case.control.says and not is_test
        broken = reaction.status is Verdict.FAIL and first_broken(self._case.originals, self._case.edited)
        if broken and not is_meant:
            return Reaction(reaction.name, Verdict.INCOMPLETE, f"the edit leaves {broken} with a syntax error")
        return reaction

    def _if_seen(self, part: Part, name: str, reactions: list[Reaction], attempt: Attempt) -> list[Reaction]:
        """Tests that never came upon the edit have not accepted it."""
        gate, edited = self._unedited.policy.gates[name], self._case.edited
        usages = [attempt.results[test].usage for test in part.tests if test in attempt.results]
        is_code = all(language_of(path) not in (None, Language.STYLE) for path in edited)
        is_seen = any(not one or one.opaque or edited.keys() & {*one.modules, *one.read} for one in usages)
        if is_seen or gate.needs or not is_code or any(one.status is not Verdict.PASS for one in reactions):
            return reactions
        status = Verdict.INCOMPLETE if self._case.control.expect == "accepted" else Verdict.PASS
        return [Reaction(part.catcher.written, status, f"it passed, and never loaded {next(iter(edited))}")]


def _passed(attempt: Attempt, test: TestFile) -> bool:
    result = attempt.results.get(test)
    return result is not None and result.status is Verdict.PASS and not result.flaky


def _as_clause(fault: str) -> str:
    return fault if fault.startswith(("timed", "exited", "was ")) else f"went wrong: {fault}"
