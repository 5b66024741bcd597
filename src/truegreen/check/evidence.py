"""What is kept, and said, about a gate that did not pass."""

import shlex

from truegreen.check.hints import withheld
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.execute.rundir import RunDirectory
from truegreen.git.checkout import Checkout
from truegreen.model.globs import literal
from truegreen.model.plan import GateEntry
from truegreen.model.verdict import Verdict
from truegreen.state.files import remove, write_atomically

# Above this, writing the files again would keep the user waiting for the verdict.
_MOST_FILES_KEPT = 5000


def keep_failure(subject: Subject, entry: GateEntry, run: RunDirectory) -> None:
    session = subject.session
    bad = [
        test.file
        for test in entry.tests
        if test.status in (Verdict.FAIL, Verdict.INCOMPLETE) and not test.quarantined
    ]
    if len(bad) > 1 and len(bad) == len(entry.tests):
        bad = []  # The fault may be of the whole run, as a missed coverage threshold is.
    only = [f"--only={literal(file)}" for file in list(dict.fromkeys(bad))[:3]]
    entry.reproduce = shlex.join(
        ["truegreen", "check", subject.name, "--all", "--rev", session.tree.id, *only]
    )
    if subject.opened:
        entry.diagnostics += withheld(subject, entry)
        run.keep(subject.workspace.temp, "tmp", subject.name)
        run.keep(subject.workspace.artifacts, "artifacts", subject.name)


def keep_tree(session: Session, run: RunDirectory) -> None:
    """Keep the tree as it was judged. A large one is kept as git objects, which `--rev` takes."""
    if len(session.tree.blobs) > _MOST_FILES_KEPT:
        note = f"This tree has too many files to copy. To look at it:\ntruegreen run --rev {session.tree.id} -- ls\n"
        write_atomically(run.path / "tree" / "README", note)
        return
    records = run.path / "tmp" / ".records"
    Checkout(session.repository, session.tree, run.path / "tree", records).update()
    remove(records)
