"""Chooses among the ways in which one project runs each of its checkers."""

from collections.abc import Collection
from enum import IntEnum

from msgspec import Struct, structs

from truegreen.config.gates import GateTable
from truegreen.config.globs import matching
from truegreen.project.detection import names
from truegreen.project.detection.activities import Activity
from truegreen.project.detection.checkers import Check
from truegreen.project.detection.findings import Findings, Proposal, Skipped
from truegreen.project.detection.layout import Layout

NOT_REQUIRED = "neither CI nor the test script runs it"


class Standing(IntEnum):
    """How surely a command is the project's check. For each tool, only the surest are taken."""

    REQUIRED = 1
    NAMED_AS_CHECK = 2
    # The project runs it to mend files, so its checking form should find nothing.
    MENDING = 3
    # Such a command is taken beside those above, if it checks more files.
    IN_HOOK = 4
    # A type check, in a script of any other name.
    IN_PASSING = 5
    ONLY_SET_UP = 6
    NONE = 7


class Offer(Struct, frozen=True):
    """One command that could become a gate."""

    standing: Standing
    check: Check
    proposal: Proposal
    # What to call it if it is left out.
    label: str


def standing_of(activity: Activity, check: Check, *, ci_runs_checkers: bool) -> Standing:
    """Goes by who runs the command, and by the name under which it runs.

    Where CI runs some linters, one that it passes over may well be failing.
    """
    is_named = names.names_check(activity.name)
    if ci_runs_checkers and not activity.is_required and check.checker.kind != "types":
        return Standing.NONE
    if check.rewrites:
        if activity.is_required or (is_named and check.checker.kind == "lint"):
            return Standing.MENDING
        return Standing.NONE
    if activity.is_required and (is_named or not check.emits):
        return Standing.REQUIRED
    if is_named:
        return Standing.NAMED_AS_CHECK
    if check.checker.kind == "types" and not names.is_aside(activity.name):
        return Standing.IN_PASSING
    return Standing.NONE


def choose(layout: Layout, offers: list[Offer], in_whole_scripts: Collection[str]) -> Findings:
    """`in_whole_scripts` has the stems of the tools that other gates' scripts already run."""
    best = dict.fromkeys(in_whole_scripts, Standing.REQUIRED)
    taken: list[Offer] = []
    skipped = []
    for offer in sorted(offers, key=lambda one: (one.standing, one.check.emits)):
        stem = offer.proposal.stem
        if any(_covers(layout, one.proposal.gate, offer.proposal.gate) for one in taken):
            continue
        if _is_taken(offer, best.get(stem), taken):
            taken = _with_offer(layout, taken, offer)
            best.setdefault(stem, offer.standing)
        elif reason := _why_skipped(offer, has_gate=stem in best):
            skipped.append(Skipped(offer.label, reason, offer.proposal))
    # Fixers run in the config's order, and a linter's fix may leave code to format.
    taken.sort(key=lambda one: one.check.checker.kind == "format")
    hook_fixes = any(one.standing == Standing.IN_HOOK and one.check.rewrites for one in offers)
    return Findings([offer.proposal for offer in taken], skipped, hook_fixes)


def _is_taken(offer: Offer, best: Standing | None, taken: list[Offer]) -> bool:
    if best is None:
        return offer.standing != Standing.NONE
    if offer.standing == Standing.IN_HOOK:
        # Which files a whole command checks is not known.
        rivals = [one.proposal for one in taken if one.proposal.stem == offer.proposal.stem]
        return bool(rivals) and all(rival.gate.each for rival in rivals)
    return offer.standing == best and best < Standing.IN_PASSING


def _with_offer(layout: Layout, taken: list[Offer], offer: Offer) -> list[Offer]:
    """Gates that run one command on different files become one, unless they exclude any."""
    gate = offer.proposal.gate
    others = [one for one in taken if not _covers(layout, gate, one.proposal.gate)]
    for index, one in enumerate(others):
        globs = (*(one.proposal.gate.each or ()), *(gate.each or ()))
        is_same = structs.replace(gate, each=one.proposal.gate.each) == one.proposal.gate
        if is_same and not any(glob.startswith("!") for glob in globs):
            joined = structs.replace(one.proposal, gate=structs.replace(gate, each=globs))
            others[index] = structs.replace(one, proposal=joined)
            return others
    return [*others, offer]


def _why_skipped(offer: Offer, *, has_gate: bool) -> str | None:
    """None if it is no check of its own."""
    if offer.standing == Standing.ONLY_SET_UP:
        return None
    if offer.check.emits and not has_gate:
        return NOT_REQUIRED
    if offer.standing in (Standing.MENDING, Standing.IN_HOOK) or offer.check.emits:
        return "a gate runs that tool as the project's check does"
    if offer.check.rewrites:
        if has_gate:
            return None
        return "it rewrites files, and nothing runs it as a check"
    return NOT_REQUIRED


def _covers(layout: Layout, gate: GateTable, other: GateTable) -> bool:
    """Whether it runs the same command, on all of the other's files."""
    if (_command(gate), gate.set_env) != (_command(other), other.set_env):
        return False
    if gate.stage == "manual" and other.stage != "manual":
        return False
    if gate.each == other.each:
        return True
    own = matching(gate.each or (), layout.below(""))
    return set(matching(other.each or (), layout.below(""))) <= set(own)


def _command(gate: GateTable) -> object:
    if isinstance(gate.run, tuple):
        return [word for word in gate.run if word not in ("--ignore-unknown", "-u")]
    return gate.run
