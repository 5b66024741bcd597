"""Reasons in words."""

from collections.abc import Mapping

from truegreen.model.plan import Action, Reason, Why

_WORDS = {
    Why.ALL: "--all was given",
    Why.ALWAYS: "listed in select.always",
    Why.FAILED_LAST: "did not pass cleanly when last run",
    Why.OLD_PASS: "its pass is among the oldest, and the watch was idle",
    Why.NO_REUSE: "this gate reuses nothing",
    Why.NO_BASE: "no ancestor has passed here",
    Why.KEY_CHANGED: "changed since the last pass: {detail}",
    Why.INPUT: "{path} changed",
    Why.SHARED: "{path} changed, and can affect all of the gate",
    Why.UNKNOWN: "{path} changed, and nothing says what uses it",
    Why.REACHES: "reached from {path}",
    Why.OPEN: "open to any change",
    Why.SERVED: "{path} changed, and the pages may be made of it",
    Why.FUNCTION: "ran {detail} in {path}, which changed",
    Why.TOP_LEVEL: "loaded {path}, whose top level changed",
    Why.NAME: "may use {detail} of {path}, which changed",
    Why.LOADED: "loaded {path}, which changed",
    Why.READ: "read {path}, which changed",
    Why.OPENED: "{path} changed, and was opened while it ran",
    Why.LISTED: "listed the folder of {path}, which came or went",
    Why.PROBED: "looked for {path}, which came, went or changed its mode",
    Why.SHADOWED: "{path} is new, and may be found in place of what it imported",
    Why.LINK: "{path} changed, and is a symlink or a submodule",
    Why.LENT: "used the installed file {path}, which changed",
    Why.PACKAGE: "depends on the package {detail}, which came, went or changed",
    Why.OPAQUE: "may depend on {path}, which changed: {detail}",
    Why.WITNESS: "shows that {path} still loads",
    Why.PRECEDES: "leaves something behind that {path} can meet",
    Why.FOLLOWS: "can meet what {path} leaves behind, and has not passed after it",
    Why.SHARES_PROCESS: (
        "shares a process with the other files, and no record shows what it leaves there"
    ),
    Why.SHARES_SERVICE: "shares the service {detail} with a file that runs",
    Why.THRESHOLD: (
        'the coverage threshold needs every file; thresholds = "full" would save {detail}'
    ),
    Why.DISTRUSTED: (
        "once failed where its pass would have been reused; see `truegreen gc --trust-again`"
    ),
    Why.OUTSIDE: "{path} is a symlink out of the tree",
    Why.UPSTREAM: "{path} changed, which the gate {detail} builds from",
    Why.NEEDED: "another gate needs its outputs",
    Why.TRIGGER: "triggered by {path}",
    Why.PASSED: "passed before on the same inputs",
    Why.UNREACHED: "out of reach of every change since the base",
    Why.FILTERED: "left out by --only",
    Why.STAGE: "left to a full run",
    Why.WAITING: "waits for {detail}",
    Why.BLOCKED: "cannot run",
    Why.ELSEWHERE: "belongs to another shard",
    Why.PLANNED: "the saved plan says so",
    Why.PLAN_KEY: "the saved plan would reuse it, but the gate's key differs on this machine",
}


def in_words(reason: Reason) -> str:
    """A reason as a phrase that follows the name of a test or a gate."""
    words = _WORDS[reason.kind]
    if reason.kind is Why.INPUT and reason.detail:
        words += ", and {detail}"
    if reason.kind is Why.OPAQUE and not reason.path:
        words = "any change reaches it: {detail}"
    return words.format(path=reason.path, detail=reason.detail or "its turn")


def with_chain(reason: Reason) -> str:
    """A reason by its chain of files, from the cause to the test, where it has one."""
    chain = " -> ".join(reason.chain)
    has_chain = len(reason.chain) > 1
    if reason.kind is Why.OPEN and has_chain:
        return f"open, as {reason.detail} ({chain})"
    if reason.kind is Why.OPEN:
        return f"open, as {reason.detail}"
    if reason.kind is Why.REACHES and has_chain:
        return chain
    return in_words(reason)


def actions_in_words(counts: Mapping[Action, int]) -> str:
    """As in `run 2, skip 5`."""
    return ", ".join(f"{action} {counts[action]}" for action in Action if counts.get(action))
