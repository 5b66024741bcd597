"""For every key of the config, whether an edit of it can weaken the check, and how. A test keeps this whole."""

from collections.abc import Callable
from dataclasses import replace

from truegreen.config.schema import Policy
from truegreen.features.weakening.judges import (
    Edit,
    Found,
    Judge,
    along,
    by_default,
    changed,
    changed_if_set,
    each_lowered,
    gained,
    harmless,
    lifted,
    lost,
    lost_entries,
    lowered,
    matches_fewer,
    matches_more,
    unless_unset,
)
from truegreen.model.weakening import Loss

# `auto` falls back on no sandbox at all.
_ENGINE = along(Loss.OPENED, ("bubblewrap", "podman", "docker"), "auto", "none")
_NETWORK = along(Loss.OPENED, "none", "private", "host")
_OFF = along(Loss.OFF, True, False)
_EXEMPTED = gained(Loss.EXEMPTED)
_PATTERNS = "call import name string"


def _of_policy(judge: Judge, value: Callable[[Policy], object]) -> Judge:
    return lambda edit: judge(replace(edit, before=value(edit.old), after=value(edit.new)))


def _trusted(edit: Edit) -> Found:
    """It names someone whose word is taken."""
    return changed(edit) if edit.after else harmless(edit)


def _condition(edit: Edit) -> Found:
    """A rule with no condition applies everywhere, and one with several applies where any is met."""
    return lost(edit) if edit.before else changed(edit)


def _table(prefix: str, judges: dict[str, Judge]) -> dict[str, Judge]:
    """Keys that are judged alike stand together, with spaces between them."""
    return {f"{prefix}.{key}": judge for keys, judge in judges.items() for key in keys.split()}


JUDGES: dict[str, Judge] = {
    "budget": harmless,
    "ledger": _of_policy(_trusted, lambda policy: policy.ledger and policy.ledger.url),
    **_table(
        "sandbox",
        {
            "engine": _ENGINE,
            "network": by_default(_NETWORK, lambda _policy: "none"),
            "env lend": gained(Loss.OPENED),
            "drift": along(Loss.OFF, "block", "warn"),
            "hostname": changed_if_set,
            "image dockerfile devcontainer memory build_memory pids cpus": lifted,
            "setup": changed_if_set,
            "context setup_inputs": harmless,
            "container_per_gate": along(Loss.OPENED, True, False),
        },
    ),
    **_table(
        "sandbox.browser",
        {
            "own_sandbox": along(Loss.OPENED, True, False),
            "memory pids cpus": lifted,
            "executable image dockerfile shm": harmless,
        },
    ),
    **_table(
        "gates.*",
        {
            "run runner command args set_env dir": changed,
            "stage": along(Loss.LATER, "commit", "full", "manual"),
            "each": matches_fewer,
            "inputs": by_default(matches_fewer, lambda _policy: ("**",)),
            "tests triggers": unless_unset(matches_fewer),
            "needs": lost,
            "engine": by_default(_ENGINE, lambda policy: policy.sandbox.engine),
            "network": by_default(_NETWORK, lambda policy: policy.sandbox.network),
            "reuse": along(Loss.EXEMPTED, False, None, True),
            "thresholds": along(Loss.LATER, "always", "full"),
            "caches": gained(Loss.OPENED),
            "browser": _OFF,
            "outputs timeout exclusive isolate": harmless,
        },
    ),
    **_table(
        "select",
        {
            "docs": unless_unset(matches_more),
            "shared always": matches_fewer,
            "trust": _trusted,
            "quarantine": _EXEMPTED,
            "map": lost_entries,
            "loads": changed,
        },
    ),
    **_table(
        "coverage",
        {
            "sources": matches_fewer,
            "gates": _of_policy(lost, lambda policy: policy.layers),
            "branches lines statements functions": lowered,
            "critical": each_lowered,
            "skipped": _EXEMPTED,
            "virtual artifacts": lost,
        },
    ),
    **_table(
        "rules.*",
        {
            "why": harmless,
            "min min_entries": lowered,
            "for": lost,
            "from in": matches_fewer,
            "except external unless owner": _EXEMPTED,
            "values each equals subset_of disjoint_from": changed_if_set,
            "has": lost_entries,
        },
    ),
    **_table("rules.*.forbid", {_PATTERNS: lost}),
    **_table("rules.*.when", {_PATTERNS: _condition}),
    **_table(
        "rules.*.require",
        {
            f"{_PATTERNS} text": changed,
            "inside first_in": changed_if_set,
            "awaited exits_on_failure": _OFF,
            "conditional": along(Loss.OPENED, False, True),
        },
    ),
    **_table(
        "controls.*",
        {
            "file replace with edits expect": changed,
            "caught_by": lost,
            "says": changed_if_set,
            "timeout": harmless,
        },
    ),
    **_table(
        "change",
        {
            "sources": unless_unset(matches_fewer),
            "faults min_caught": lowered,
            "seed": changed,
            "tests_fail_on_base": _OFF,
            "timeout": harmless,
        },
    ),
    **_table(
        "guards.*",
        {
            "kind call command dir set_env good range sources calls links context": changed,
            "waive refusals ignore": _EXEMPTED,
            "saturated": lost,
            "reserve": lowered,
            "judged": _OFF,
            "baseline reply quota approval rejection needs timeout": harmless,
        },
    ),
    **_table("push", {"fast_forward ordered_dates check": _OFF}),
    **_table("push.closed", {"days": lost, "zone from to": changed}),
}
