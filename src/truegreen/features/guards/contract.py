"""One contract: the calls to make, and the verdict on what came of them."""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import Breach, Case, Seen, Unaccepted
from truegreen.features.guards.wire import UNDEFINED, Stub, decode, encode, show
from truegreen.model.guards import UNUSED_WAIVER, GuardFailure
from truegreen.model.values import leaves
from truegreen.model.verdict import Diagnostic


class Judgement(Struct):
    kept: int = 0
    waived: int = 0
    failures: list[GuardFailure] = []
    # What evidence is missing.
    doubts: list[Diagnostic] = []


class Contract:
    """The accepted example runs first and last: a guard that has come to refuse all would pass every hostile case."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        cases: list[Case] = list(
            import_module(f"truegreen.features.guards.{guard.kind}").cases(guard)
        )
        self.cases = [
            case for case in cases if not (guard.file.endswith(".py") and _has_undefined(case))
        ]
        self.order = [*self.cases, self.cases[0]]

    def calls(self) -> list[list[list[Any]]]:
        """For each case in order, the arguments of each of its calls."""
        return [[list(map(encode, step)) for step in case.steps] for case in self.order]

    def judge(self, answers: Sequence[Sequence[Seen]]) -> Judgement:
        """Fewer answers than cases give the failures so far, and the caller must say why there are no more."""
        breaches = [
            self._breach(case, steps) for case, steps in zip(self.order, answers, strict=False)
        ]
        found = [
            GuardFailure(case.name, self._written(case), *breach) if breach else None
            for case, breach in zip(self.order, breaches, strict=False)
        ]
        if found and found[0] and isinstance(breaches[0], Unaccepted):
            hint = "Until the guard accepts it, its refusals prove nothing. Correct `good`, the adapter or the guard."
            return Judgement(
                doubts=[_doubt("guard-vacuous", "the example was not accepted", found[0], hint)]
            )
        judgement, used = Judgement(), set()
        for failure in found[: len(self.cases)]:
            waivers = {key for key in self._guard.waive if failure and _covers(key, failure.case)}
            used |= waivers
            judgement.kept += not failure
            judgement.waived += bool(waivers)
            judgement.failures += [failure] if failure and not waivers else []
        if len(found) == len(self.order):
            self._conclude(judgement, found, used)
        return judgement

    def _conclude(
        self, judgement: Judgement, found: Sequence[GuardFailure | None], used: set[str]
    ) -> None:
        if found[-1] and not found[0]:
            hint = (
                "All cases share one process. Let the adapter build the guard anew for each call."
            )
            message = "the accepted example passed at first, but not after the other cases"
            judgement.doubts.append(_doubt("guard-stateful", message, found[-1], hint))
            return
        for key in (key for key in self._guard.waive if key not in used):
            has_case = any(_covers(key, case.name) for case in self.cases)
            returned = "only cases that pass" if has_case else "no case of this name"
            expected = "a failing case for the waiver to cover, or no waiver"
            judgement.failures.append(GuardFailure(UNUSED_WAIVER, show(key), expected, returned))
        hostile = (
            failure for case, failure in zip(self.cases, found, strict=False) if not case.acceptable
        )
        if not judgement.failures and all(hostile):
            hint = "Mend the guard, or remove the contract."
            judgement.doubts.append(
                Diagnostic("guard-vacuous", "every hostile case fails, and is waived", hint)
            )

    def _breach(self, case: Case, sent: Sequence[Seen]) -> Breach:
        steps = [
            replace(s, returned=decode(s.returned), arguments=list(map(decode, s.arguments)))
            for s in sent
        ]
        ending = self._bad_ending(case, steps)
        return Unaccepted(*ending) if ending and case.acceptable else ending or case.judge(steps)

    def _written(self, case: Case) -> str:
        return ", then ".join(
            f"{self._guard.function}({', '.join(map(show, step))})" for step in case.steps
        )

    def _bad_ending(self, case: Case, steps: Sequence[Seen]) -> Breach:
        """A guard that crashes on a hostile value has not refused it."""
        for seen in steps:
            if seen.stuck:
                calls = f", after {len(seen.calls)} calls" * (len(seen.calls) > 1)
                return "an answer", f"nothing: it never ends{calls}"
            if seen.threw is not None:
                is_refusal = case.may_throw or any(
                    text in seen.threw for text in self._guard.refusals
                )
                if case.acceptable or seen is not steps[-1] or not is_refusal:
                    return "an answer, not an error", f"the error {show(seen.threw)}"
        return None


def _doubt(kind: str, message: str, failure: GuardFailure, hint: str) -> Diagnostic:
    return Diagnostic(kind, "\n".join([message, *failure.lines]), hint)


def _covers(waiver: str, case: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, waiver.split("*"))), case, re.DOTALL))


def _has_undefined(case: Case) -> bool:
    arguments = (argument for step in case.steps for argument in step)
    values = (
        [one.value for one in given.answers] if isinstance(given, Stub) else given
        for given in arguments
    )
    return any(leaf is UNDEFINED for value in values for _, leaf in leaves(value))
