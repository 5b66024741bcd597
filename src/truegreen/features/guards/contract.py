"""One contract: the calls to make, and the verdict on what came of them."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from truegreen.config.guards import FieldWaiver, Guard
from truegreen.features.guards.cases import Breach, Case, Seen
from truegreen.features.guards.kinds import cases_for
from truegreen.features.guards.wire import decode, encode, holds_undefined, show
from truegreen.model.guards import UNUSED_WAIVER, GuardFailure
from truegreen.model.verdict import Diagnostic, Verdict


class Judgement(Struct):
    """What the cases of one contract came to."""

    # How many cases passed, and how many failed under a waiver.
    kept: int = 0
    waived: int = 0
    failures: list[GuardFailure] = []
    # What evidence is missing.
    doubts: list[Diagnostic] = []

    @property
    def verdict(self) -> Verdict:
        """A failure stands, even if other evidence is missing."""
        if self.failures:
            return Verdict.FAIL
        if self.doubts:
            return Verdict.INCOMPLETE
        return Verdict.PASS


class Contract:
    """The cases of one guard.

    The example runs first and last, since a guard that has come to refuse everything would pass
    every hostile case.
    """

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self.cases = _cases_of(guard)
        self._narrowed: dict[tuple[str, ...], list[Case]] = {}
        self.order = [*self.cases, self.cases[0]]

    def calls(self) -> list[list[list[Any]]]:
        """For each case in order, the arguments of each of its calls, as they are sent."""
        calls = []
        for case in self.order:
            calls.append([list(map(encode, arguments)) for arguments in case.steps])
        return calls

    def judge(self, answers: Sequence[Sequence[Seen]]) -> Judgement:
        """Judge the answers to `calls`.

        Fewer answers than cases give the failures so far. The caller must then say why there are
        no more.
        """
        breaches = list(map(self._breach, self.order, answers))
        if not breaches:
            return Judgement()
        example = breaches[0]
        if example and example.is_too_strict:
            return Judgement(doubts=[self._example_refused(example)])

        excuses = self._excuses(breaches, answers)
        judgement = self._count(breaches, excuses)
        if len(breaches) < len(self.order):
            return judgement
        repeated_example = breaches[-1]
        if repeated_example and not example:
            judgement.doubts.append(self._stateful(repeated_example))
            return judgement
        judgement.failures += self._unused_waivers(breaches, excuses)
        if not judgement.failures and not self._refused_anything(breaches):
            message = "every hostile case fails, and is waived"
            hint = "Mend the guard, or remove the contract."
            judgement.doubts.append(Diagnostic("guard-vacuous", message, hint))
        return judgement

    def _breach(self, case: Case, sent: Sequence[Seen]) -> Breach | None:
        steps = [_decoded(seen) for seen in sent]
        return self._bad_ending(case, steps) or case.judge(steps)

    def _bad_ending(self, case: Case, steps: Sequence[Seen]) -> Breach | None:
        """A guard that hangs or crashes on a hostile value has not refused it."""
        for seen in steps:
            if seen.stuck:
                returned = "nothing: it never ends"
                if len(seen.calls) > 1:
                    returned += f", after {len(seen.calls)} calls"
                return Breach("an answer", returned, is_too_strict=case.acceptable)
            if seen.threw is None:
                continue
            if seen is steps[-1] and self._is_refusal(case, seen.threw):
                continue
            returned = f"the error {show(seen.threw)}"
            return Breach("an answer, not an error", returned, is_too_strict=case.acceptable)
        return None

    def _is_refusal(self, case: Case, error: str) -> bool:
        if case.acceptable:
            return False
        return case.may_throw or any(text in error for text in self._guard.refusals)

    def _excuses(
        self, breaches: Sequence[Breach | None], answers: Sequence[Sequence[Seen]]
    ) -> list[list[str]]:
        """For each case that has been answered, the waivers that excuse its breach."""
        excuses: list[list[str]] = []
        for index, (case, breach) in enumerate(zip(self.cases, breaches, strict=False)):
            waivers = [one for one in self._guard.waive if breach and _covers(one, case)]
            whole = [one for one in waivers if isinstance(self._guard.waive[one], str)]
            narrow = [one for one in waivers if one not in whole]
            if narrow and not self._breach(self._cases_without(*narrow)[index], answers[index]):
                excuses.append(waivers)
            else:
                excuses.append(whole)
        return excuses

    def _cases_without(self, *waivers: str) -> list[Case]:
        """The same cases, in which the fields that these waivers name are not judged."""
        if waivers not in self._narrowed:
            reasons = (self._guard.waive[waiver] for waiver in waivers)
            fields = [reason.field for reason in reasons if isinstance(reason, FieldWaiver)]
            guard = structs.replace(self._guard, ignore=(*self._guard.ignore, *fields))
            self._narrowed[waivers] = _cases_of(guard)
        return self._narrowed[waivers]

    def _count(self, breaches: Sequence[Breach | None], excuses: Sequence[list[str]]) -> Judgement:
        judgement = Judgement()
        for case, breach, waivers in zip(self.cases, breaches, excuses, strict=False):
            if breach is None:
                judgement.kept += 1
            elif waivers:
                judgement.waived += 1
            else:
                judgement.failures.append(self._failure(case, breach))
        return judgement

    def _unused_waivers(
        self, breaches: Sequence[Breach | None], excuses: Sequence[list[str]]
    ) -> list[GuardFailure]:
        failed = [case for case, breach in zip(self.cases, breaches, strict=False) if breach]
        failures = []
        for waiver in self._guard.waive:
            if any(waiver in waivers for waivers in excuses):
                continue
            returned = "no case of this name"
            if any(_covers(waiver, case) for case in failed):
                returned = "only cases that fail whatever becomes of its field"
            elif any(_covers(waiver, case) for case in self.cases):
                returned = "only cases that pass"
            expected = "a failing case for the waiver to cover, or no waiver"
            failures.append(GuardFailure(UNUSED_WAIVER, show(waiver), expected, returned))
        return failures

    def _refused_anything(self, breaches: Sequence[Breach | None]) -> bool:
        for case, breach in zip(self.cases, breaches, strict=False):
            if breach is None and not case.acceptable:
                return True
        return False

    def _failure(self, case: Case, breach: Breach) -> GuardFailure:
        calls = []
        for arguments in case.steps:
            calls.append(f"{self._guard.function}({', '.join(map(show, arguments))})")
        return GuardFailure(case.name, ", then ".join(calls), breach.expected, breach.returned)

    def _example_refused(self, breach: Breach) -> Diagnostic:
        lines = ["the example was not accepted", *self._failure(self.cases[0], breach).lines]
        hint = (
            "Until the guard accepts it, its refusals prove nothing. "
            "Correct `good`, the adapter or the guard."
        )
        return Diagnostic("guard-vacuous", "\n".join(lines), hint)

    def _stateful(self, breach: Breach) -> Diagnostic:
        lines = [
            "the accepted example passed at first, but not after the other cases",
            *self._failure(self.cases[0], breach).lines,
        ]
        hint = "All cases share one process. Let the adapter build the guard anew for each call."
        return Diagnostic("guard-stateful", "\n".join(lines), hint)


def _cases_of(guard: Guard) -> list[Case]:
    cases = cases_for(guard)
    if guard.file.endswith(".py"):
        return [case for case in cases if not _needs_undefined(case)]
    return cases


def _decoded(seen: Seen) -> Seen:
    arguments = [decode(argument) for argument in seen.arguments]
    return structs.replace(seen, returned=decode(seen.returned), arguments=arguments)


def _covers(waiver: str, case: Case) -> bool:
    """A waiver is the name of a case, in which `*` stands for any text."""
    pattern = ".*".join(map(re.escape, waiver.split("*")))
    return re.fullmatch(pattern, case.name, re.DOTALL) is not None


def _needs_undefined(case: Case) -> bool:
    return any(any(map(holds_undefined, arguments)) for arguments in case.steps)
