"""Which passes stand although their gate did not pass.

The next run leaves them out. So none stands if that could hide a fault that belongs to no one file.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from truegreen.check.subject import Subject
from truegreen.config.gates import TestGate
from truegreen.model.plan import TestEntry
from truegreen.model.suite import Suite, TestFile
from truegreen.model.usage import Usage
from truegreen.model.verdict import Verdict

# A stop forestalls a global teardown, and a file's failure hides its exit status. That file may then be deleted.
_TEARDOWN = re.compile(rb"global(?:Setup|Teardown)")
_LOCKFILE = re.compile(r"lock|shrinkwrap")


def standing(
    subject: Subject, suite: Suite, ran: Sequence[TestEntry], usages: Mapping[TestFile, Usage]
) -> list[TestEntry]:
    """`ran` holds the files that were to run. The gate left its tree alone, and showed no fault of its own."""
    passed = [test for test in ran if test.status is Verdict.PASS and not test.flaky]
    session, gate = subject.session, subject.gate
    if not passed or not isinstance(gate, TestGate) or gate.is_internal:
        return passed
    settings = _settings(subject, gate, suite)
    is_whole = len(ran) == sum(len(project.tests) for project in suite.projects)
    if is_whole and suite.has_threshold and gate.thresholds == "full":
        return []  # A run of the rest applies none.
    signs = gate.runner.late_faults
    if signs.in_log and re.search(signs.in_log.encode(), subject.workspace.log.read_bytes()):
        return []
    if session.cancel.is_set() or not session.request.keep_going:
        if signs.in_settings and re.search(signs.in_settings.encode(), settings):
            return []
        if signs.in_module:
            passed = _without_late_teardown(subject, signs.in_module, passed, usages)
    # If it was stopped while it wound up, or has a teardown, one file must run again for that to be seen through.
    if all(test.status is Verdict.PASS or test.quarantined for test in ran) or _TEARDOWN.search(
        settings
    ):
        quickest = min(
            (test for test in passed if not test.quarantined),
            key=lambda test: test.seconds,
            default=None,
        )
        return [test for test in passed if test is not quickest]
    return passed


def _without_late_teardown(
    subject: Subject,
    signs: Sequence[str],
    passed: list[TestEntry],
    usages: Mapping[TestFile, Usage],
) -> list[TestEntry]:
    """Without a record, a test may have used any fixture."""
    everything = [path for path in subject.session.tree.blobs if path.endswith(".py")]
    used = {
        test.test: usages[test.test].modules if test.test in usages else everything
        for test in passed
    }
    paths = set().union(*used.values())
    contents = _contents(subject, paths)
    late = {
        path
        for path, content in contents.items()
        if all(re.search(sign.encode(), content) for sign in signs)
    }
    return [test for test in passed if late.isdisjoint(used[test.test])]


def _settings(subject: Subject, gate: TestGate, suite: Suite) -> bytes:
    shared = [
        path
        for path in subject.kinds.shared_among(subject.session.tree.blobs)
        if not _LOCKFILE.search(path.rpartition("/")[2])
    ]
    words: Iterable[str] = (*(gate.command or ()), *gate.args, *gate.set_env.values())
    return b"\n".join(
        [
            " ".join(words).encode(errors="replace"),
            *_contents(subject, {*shared, *suite.configs}).values(),
        ]
    )


def _contents(subject: Subject, paths: Collection[str]) -> dict[str, bytes]:
    tree = subject.session.tree
    return dict(
        tree.read_files(
            path for path in paths if path in tree.blobs and path not in tree.submodules
        )
    )
