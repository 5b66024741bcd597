"""Holds the captures to the run's own list of gates, tests and cases."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from truegreen.model.captures import LAYER, Layer
from truegreen.model.plan import Action, GateEntry, TestEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.codec import loads

# Runners, and their versions, join a group's title to a case's in different ways.
_JOINTS = re.compile(r"::| [>\u203a] ")
_RERUN = "Run `truegreen coverage` again."


def read_layers(
    folders: Mapping[str, Sequence[Path]], tree: str
) -> tuple[list[tuple[Path, Layer]], list[Diagnostic]]:
    """The layers in each gate's folders, and all that is missing from them."""
    layers, missing = [], []
    for gate, folder in ((gate, folder) for gate, places in folders.items() for folder in places):
        try:
            layer = loads((folder / LAYER).read_bytes(), Layer)
        except (OSError, ValueError):
            missing.append(
                Diagnostic("capture-missing", f"the gate {gate} left no list of captures", _RERUN)
            )
            continue
        if (layer.gate, layer.tree) == (gate, tree):
            layers.append((folder, layer))
            missing += layer.missing
        else:
            missing.append(
                Diagnostic("capture-stale", f"the captures of {gate} are of another run", _RERUN)
            )
    return layers, missing


def tests_passed(gates: Sequence[GateEntry]) -> bool:
    """A quarantined test that fails does not block a check, but what it would have covered is unknown."""
    asked = [gate for gate in gates if gate.action is not Action.SKIP]
    tests = (test for gate in asked for test in gate.tests if test.action is not Action.SKIP)
    return {*(gate.status for gate in asked), *(test.status for test in tests)} == {Verdict.PASS}


def doubts(gates: Sequence[GateEntry], allowed: Mapping[str, str]) -> Iterator[Diagnostic]:
    """The retries, and the skips that `allowed` does not name."""
    for test in (test for gate in gates for test in gate.tests if test.action is Action.RUN):
        if test.flaky:
            message = "this passed only after a retry, so its counts include a run that failed"
            yield Diagnostic("coverage-retried", message, "Mend the flaky test.", test.file)
        yield from _unnamed_skips(test, allowed)


def _unnamed_skips(test: TestEntry, allowed: Mapping[str, str]) -> Iterator[Diagnostic]:
    names = [key.partition("::")[2] for key in allowed if key.partition("::")[0] == test.file]
    for title in test.skipped_titles or [""] * bool(test.skipped):
        if not any(_names(name, title) for name in names):
            key = f"{test.file}::{title or '*'}"
            hint = f"Run it, or give `coverage.skipped` the key {key!r} and a reason."
            what = f"the case {title!r}" if title else "a case"
            yield Diagnostic("coverage-skipped", f"{what} was skipped", hint, test.file)


def _names(name: str, title: str) -> bool:
    """A name is a whole title, a title without its groups, or the start of one and `*`."""
    wanted, parts = " ".join(_JOINTS.split(name)), _JOINTS.split(title)
    if wanted.endswith("*"):
        return " ".join(parts).startswith(wanted[:-1])
    return wanted in (" ".join(parts), parts[-1])
