"""Checks the captures against the run's own list of gates, tests and cases."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from truegreen.model.captures import LAYER, Layer
from truegreen.model.plan import Action, GateEntry, TestEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.codec import loads

# Runners, and their versions, join a group's title to a case's in different ways.
_TITLE_SEPARATOR = re.compile(r"::| [>\u203a] ")
_RERUN = "Run `truegreen coverage` again."


def read_layers(
    folders: Mapping[str, Sequence[Path]], tree: str
) -> tuple[list[tuple[Path, Layer]], list[Diagnostic]]:
    """The layers of this tree in each gate's folders, and all that is missing from them."""
    layers = []
    missing = []
    for gate, gate_folders in folders.items():
        for folder in gate_folders:
            layer = _read_layer(folder)
            if layer is None:
                message = f"the gate {gate} left no list of captures"
                missing.append(Diagnostic("capture-missing", message, _RERUN))
            elif layer.gate != gate or layer.tree != tree:
                message = f"the captures of {gate} are of another run"
                missing.append(Diagnostic("capture-stale", message, _RERUN))
            else:
                layers.append((folder, layer))
                missing += layer.missing
    return layers, missing


def _read_layer(folder: Path) -> Layer | None:
    try:
        return loads((folder / LAYER).read_bytes(), Layer)
    except (OSError, ValueError):
        return None


def tests_passed(gates: Sequence[GateEntry]) -> bool:
    """Whether something was asked for, and all of it passed.

    A quarantined test that fails does not block a check, but what it would have covered is unknown.
    """
    statuses = set()
    for gate in gates:
        if gate.action is Action.SKIP:
            continue
        statuses.add(gate.status)
        statuses.update(test.status for test in gate.tests if test.action is not Action.SKIP)
    return statuses == {Verdict.PASS}


def doubts(gates: Sequence[GateEntry], allowed_skips: Mapping[str, str]) -> Iterator[Diagnostic]:
    """What makes the counts of a run unreliable: retries, and skips that are not allowed."""
    for gate in gates:
        for test in gate.tests:
            if test.action is not Action.RUN:
                continue
            if test.flaky:
                message = "this passed only after a retry, so its counts include a run that failed"
                yield Diagnostic("coverage-retried", message, "Mend the flaky test.", test.file)
            for title in _skipped_titles(test):
                if not _is_allowed(test.file, title, allowed_skips):
                    yield _skipped(test.file, title)


def _skipped_titles(test: TestEntry) -> Sequence[str]:
    """If the runner does not say which cases it skipped, there is one empty title."""
    if test.skipped and not test.skipped_titles:
        return [""]
    return test.skipped_titles or []


def _is_allowed(file: str, title: str, allowed_skips: Mapping[str, str]) -> bool:
    for key in allowed_skips:
        allowed_file, _, name = key.partition("::")
        if allowed_file == file and _is_name_of(name, title):
            return True
    return False


def _is_name_of(name: str, title: str) -> bool:
    """A name is a whole title, a title without its groups, or the start of a title and `*`."""
    wanted = " ".join(_TITLE_SEPARATOR.split(name))
    parts = _TITLE_SEPARATOR.split(title)
    whole = " ".join(parts)
    if wanted.endswith("*"):
        return whole.startswith(wanted.removesuffix("*"))
    return wanted in (whole, parts[-1])


def _skipped(file: str, title: str) -> Diagnostic:
    message = "a case was skipped"
    if title:
        message = f"the case {title!r} was skipped"
    key = f"{file}::{title or '*'}"
    hint = f"Run it, or give `coverage.skipped` the key {key!r} and a reason."
    return Diagnostic("coverage-skipped", message, hint, file)
