"""For every key of the config, whether an edit of it can weaken the check, and how.

A test makes sure that no key is missing.
"""

from truegreen.config.guards import FieldWaiver
from truegreen.config.rules import Exemption, several
from truegreen.config.schema import Policy
from truegreen.features.weakening.comparisons import (
    Comparison,
    Finding,
    ValueChange,
    changed,
    changed_if_now_set,
    changed_if_was_set,
    each_lowered,
    gains_items,
    harmless,
    lifted,
    loses_entries,
    loses_items,
    lowered,
    matches_fewer,
    matches_more,
    of_derived,
    ranked,
    with_default,
    with_unknown_default,
)
from truegreen.model.weakening import Loss

# `auto` takes the best that the machine has, which may be no sandbox at all.
_ENGINE = ranked(Loss.OPENED, ("bubblewrap", "podman", "docker"), "auto", "landlock", "none")
_NETWORK = ranked(Loss.OPENED, "none", "private", "host")
_TURNED_OFF = ranked(Loss.OFF, True, False)
_EXEMPTS_MORE = gains_items(Loss.EXEMPTED)
_PATTERNS = "call import name string"


def _ledger_url(policy: Policy) -> str | None:
    if policy.ledger is None:
        return None
    return policy.ledger.url


def _rule_condition(change: ValueChange) -> list[Finding]:
    """A rule with no condition applies everywhere, and one with several where any is met."""
    if change.before:
        return loses_items(change)
    return changed(change)


def _excuses_more(change: ValueChange) -> list[Finding]:
    """To be excused from one clause, or for one field, is less than to be excused from all."""
    whole = [subject for subject, why in change.before.items() if isinstance(why, str)]
    added = {subject: why for subject, why in change.after.items() if subject not in whole}
    return _EXEMPTS_MORE(change.with_values(_excused(change.before), _excused(added)))


def _excused(exemptions: dict[str, str | Exemption | FieldWaiver]) -> list[str]:
    excused = []
    for subject, exemption in exemptions.items():
        if isinstance(exemption, str):
            excused.append(subject)
        elif isinstance(exemption, FieldWaiver):
            excused.append(f"{subject} for {exemption.field}")
        else:
            excused.extend(f"{subject} from {clause}" for clause in several(exemption.clause))
    return excused


def _layers(change: ValueChange) -> list[Finding]:
    """A new layer asks more, as long as the others keep their order."""
    if tuple(row for row in change.after if row in change.before) == change.before:
        return []
    return changed(change)


def _table(name: str, groups: dict[str, Comparison]) -> dict[str, Comparison]:
    """Keys that are compared alike stand together in `groups`, with spaces between them."""
    comparisons = {}
    for keys, comparison in groups.items():
        for key in keys.split():
            comparisons[f"{name}.{key}"] = comparison
    return comparisons


# By dotted key, with `*` for a name that the user chooses.
COMPARISONS: dict[str, Comparison] = {
    "budget": harmless,
    "weakening": ranked(Loss.OFF, "block", "warn"),
    # The gates that it stands for are compared.
    "workspace": harmless,
    "ledger": of_derived(changed_if_now_set, _ledger_url),
    **_table(
        "sandbox",
        {
            "engine": _ENGINE,
            "network": with_default(_NETWORK, lambda _policy: "none"),
            "env lend": gains_items(Loss.OPENED),
            "drift": ranked(Loss.OFF, "block", "warn"),
            "hostname": changed_if_was_set,
            "image dockerfile devcontainer memory build_memory pids cpus": lifted,
            "setup": changed_if_was_set,
            "context setup_inputs": harmless,
            "container_per_gate": ranked(Loss.OPENED, True, False),
        },
    ),
    **_table(
        "sandbox.browser",
        {
            "own_sandbox": ranked(Loss.OPENED, True, False),
            "memory pids cpus": lifted,
            "executable image dockerfile shm": harmless,
        },
    ),
    **_table(
        "gates.*",
        {
            "run runner command args set_env dir": changed,
            "stage": ranked(Loss.LATER, "commit", "full", "manual"),
            "each": matches_fewer,
            "inputs": with_default(matches_fewer, lambda _policy: ("**",)),
            "tests triggers": with_unknown_default(matches_fewer),
            "needs services": loses_items,
            "engine": with_default(_ENGINE, lambda policy: policy.sandbox.engine),
            "network": with_default(_NETWORK, lambda policy: policy.sandbox.network),
            "reuse": ranked(Loss.EXEMPTED, False, None, True),
            "thresholds": ranked(Loss.LATER, "always", "full"),
            "self_contained": ranked(Loss.EXEMPTED, False, True),
            "caches": gains_items(Loss.OPENED),
            "browser": _TURNED_OFF,
            "outputs timeout exclusive isolate fix": harmless,
        },
    ),
    **_table(
        "services.*",
        {
            "run image command setup set_env": changed,
            "independent_tests": ranked(Loss.EXEMPTED, False, True),
            "port ready timeout": harmless,
        },
    ),
    **_table(
        "select",
        {
            "docs": with_unknown_default(matches_more),
            "shared always": matches_fewer,
            "trust": changed_if_now_set,
            "quarantine": _EXEMPTS_MORE,
            "map": loses_entries,
            "loads": changed,
        },
    ),
    **_table(
        "coverage",
        {
            "sources": matches_fewer,
            "gates": of_derived(loses_items, lambda policy: policy.layers),
            "branches lines statements functions": lowered,
            "critical": each_lowered,
            "skipped": _EXEMPTS_MORE,
            "virtual artifacts": loses_items,
            "marks": harmless,
            "python_exclusions": ranked(Loss.EXEMPTED, False, True),
        },
    ),
    **_table(
        "rules.*",
        {
            "why": harmless,
            "min min_entries": lowered,
            "for": loses_items,
            "from in": matches_fewer,
            "external unless owner": _EXEMPTS_MORE,
            "except": _excuses_more,
            "baseline": changed_if_now_set,
            "layers": _layers,
            "values each equals subset_of disjoint_from": changed_if_was_set,
            "has": loses_entries,
        },
    ),
    **_table("rules.*.forbid", {_PATTERNS: loses_items, "cycle": _TURNED_OFF}),
    **_table("rules.*.when", {_PATTERNS: _rule_condition}),
    **_table(
        "rules.*.require",
        {
            f"{_PATTERNS} text": changed,
            "inside first_in": changed_if_was_set,
            "awaited exits_on_failure": _TURNED_OFF,
            "conditional": ranked(Loss.OPENED, False, True),
        },
    ),
    **_table(
        "controls.*",
        {
            "file replace with edits expect": changed,
            "caught_by": loses_items,
            "says": changed_if_was_set,
            "timeout": harmless,
        },
    ),
    **_table(
        "change",
        {
            "sources": with_unknown_default(matches_fewer),
            "faults min_caught covered": lowered,
            "seed": changed,
            "tests_fail_on_base": _TURNED_OFF,
            "timeout": harmless,
        },
    ),
    **_table(
        "guards.*",
        {
            "kind call command dir set_env good range sources calls links context": changed,
            "language": changed,
            "waive": _excuses_more,
            "refusals ignore": _EXEMPTS_MORE,
            "saturated": loses_items,
            "reserve": lowered,
            "judged": _TURNED_OFF,
            "baseline reply quota approval rejection needs timeout": harmless,
        },
    ),
    "hooks.fix": harmless,
    **_table("push", {"fast_forward ordered_dates check": _TURNED_OFF}),
    **_table("push.closed", {"days": loses_items, "zone from to": changed}),
}
