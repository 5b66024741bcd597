"""Whether an edit to a test file reaches a test for which the runner only collected that file.

A test function that nothing else names matters only where it runs. That a new one runs, and that
whoever it now reaches runs too, is for `plan.cases` and `plan.sharing`.
"""

from msgspec import structs

from truegreen.model.changes import Change
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import ProjectContext, cause_at
from truegreen.plan.reuse.modules import ModuleChange
from truegreen.syntax.fingerprint import Fingerprint


def cause_in_test_file(
    context: ProjectContext, path: str, change: Change, as_module: ModuleChange, usage: Usage
) -> Reason | None:
    """How the change may reach a test with this record. None if it cannot."""
    whole = cause_at(Why.LOADED, path)
    ran = usage.modules[path]
    if ran is None or change.mode_changed or not change.before or not change.after:
        return whole
    old = context.fingerprints.get(path, change.before)
    new = context.fingerprints.get(path, change.after)
    if old is None or new is None or old.cases is None or new.cases is None:
        return whole
    if context.project.has_unknown_compiler or not usage.loaders_of(path):
        return whole
    if name := _changed_text(old, new, ran):
        return cause_at(Why.FUNCTION, path, f"the text of {name}")
    if old.cases.digests == new.cases.digests and old.cases.rest != new.cases.rest:
        # The runner may look up any of its names.
        return as_module.cause("", structs.replace(usage, exposed=(*usage.exposed, path)))
    if old.cases.rest != new.cases.rest:
        return whole
    # A higher index is another kind of use of the same function.
    used = {index % len(old.bodies) for index in ran}
    for name, digest in old.cases.digests.items():
        if new.cases.digests.get(name) != digest and not used.isdisjoint(old.cases.functions[name]):
            return cause_at(Why.FUNCTION, path, name)
    return None


def _changed_text(old: Fingerprint, new: Fingerprint, ran: tuple[int, ...]) -> str | None:
    """The name of a function whose very text the test saw, and which now reads otherwise."""
    count = len(old.bodies)
    seen = [old.bodies[index % count] for index in ran if index // count == 2]
    if not seen:
        return None
    texts = {body.text for body in new.bodies}
    return next((body.name for body in seen if body.text not in texts), None)
