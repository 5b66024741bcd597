"""Tells a test that objected to an edit from one that merely broke.

What a test printed can only take credit away. None is given without a failed case or an exit
status. A *doubt* is a phrase that says why a failure is not counted.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from truegreen.features.controls.titles import has_title
from truegreen.model.controls import ControlOutcome, Reaction
from truegreen.model.outcome import Failure, FileResult
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Verdict
from truegreen.runners import failure_patterns as patterns

NOT_REPEATED = "it failed once, but not when it was run again on its own"

_BREAKAGES = {
    "timed out": patterns.TIMED_OUT,
    "crashed": patterns.CRASHED,
    "could not load": patterns.DID_NOT_LOAD,
}


def in_doubt(name: str, doubt: str) -> Reaction:
    """A reaction that counts neither as an objection nor as acceptance."""
    return Reaction(name, Verdict.INCOMPLETE, doubt)


def accepting(name: str) -> Reaction:
    """The reaction of something that ran, and had no objection."""
    return Reaction(name, Verdict.PASS, "it passed")


def reaction_of_test(
    result: FileResult,
    title: str | None = None,
    says: str | None = None,
    new_words: Collection[str] = (),
) -> Reaction:
    """What a test file, or the cases in it that have `title`, made of an edit.

    It objects only by a case that ran, or if it is a plain script, by an assertion. The failure
    must contain `says`, and must not be about one of the `new_words` that the edit brought in.
    """
    file = result.test.file
    doubts = []
    for failure in result.failures:
        if title is not None and not has_title(failure.title, title):
            continue
        doubt = _doubt_about_failure(result, failure, says, new_words)
        if doubt is None:
            return _objection(file, failure)
        doubts.append(doubt)

    if doubts:
        return in_doubt(file, doubts[0])
    if result.problem:
        return in_doubt(file, result.problem)
    if result.flaky:
        return in_doubt(file, "it failed, and then passed on a retry")
    if title is not None:
        return _reaction_of_unfailed_title(result, title)
    if result.passed == 0:
        return in_doubt(file, "no test ran")
    return accepting(file)


def reaction_of_script(
    script: str, report: str, says: str | None = None, new_words: Collection[str] = ()
) -> Reaction:
    """What a file of an `each` gate made of an edit, given that it failed.

    `report` is a line on how it ended, and then its output. The script and all that it imports
    must have loaded, whatever it `says`.
    """
    if doubt := _doubt_about_exit(report, says):
        return in_doubt(script, doubt)
    if doubt := _doubt_about_loading(report, new_words):
        return in_doubt(script, doubt)
    for module in _modules_that_threw(report):
        if module != posixpath.basename(script):
            return _threw_on_import(script, module)
    return _objection_by_exit(script, report)


def reaction_of_command(
    name: str,
    report: str,
    says: str | None = None,
    edited: Iterable[str] = (),
    new_words: Collection[str] = (),
) -> Reaction:
    """What a command gate made of an edit, given that it failed.

    `report` is a line on how it ended, and then its output. A gate may be meant to refuse code
    that does not load, which the control shows by what it `says`.
    """
    if doubt := _doubt_about_exit(report, says):
        return in_doubt(name, doubt)
    if says:
        return _objection_by_exit(name, report)
    if doubt := _doubt_about_loading(report, new_words):
        return in_doubt(name, doubt)
    if found := patterns.RAN_NOTHING.search(report):
        return in_doubt(name, f"its tests did not run: {found[0].strip('!=● ')}")

    # The command's own script is not known, so only the edited files count as imported.
    edited_modules = set(map(posixpath.basename, edited))
    for module in _modules_that_threw(report):
        if module in edited_modules:
            return _threw_on_import(name, module)
    return _objection_by_exit(name, report)


def reaction_of_rule(before: RuleEntry, after: RuleEntry, says: str | None) -> Reaction:
    """What a rule made of an edit, from how it was judged without the edit and with it."""
    name = f"rule:{before.name}"
    if before.status is not Verdict.PASS:
        return in_doubt(name, "it does not pass without the edit")
    findings = []
    for finding in after.findings:
        place = finding.path
        if finding.line:
            place = f"{place}:{finding.line}"
        findings.append(f"{place}: {finding.message}")
    for text in findings:
        if says is None or says in text:
            return Reaction(name, Verdict.FAIL, text)
    if after.status is Verdict.PASS:
        return accepting(name)
    if findings:
        return in_doubt(name, f"it failed, but did not say {says!r}: {findings[0]}")
    return in_doubt(name, after.diagnostics[0].message)


def reaction_of_group(name: str, reactions: Sequence[Reaction]) -> Reaction:
    """Several files object if one does, and pass if all do."""
    for status in (Verdict.FAIL, Verdict.INCOMPLETE):
        for reaction in reactions:
            if reaction.status is status:
                return reaction
    if not reactions:
        return in_doubt(name, "no test ran")
    if len(reactions) == 1:
        return reactions[0]
    return Reaction(name, Verdict.PASS, f"all {len(reactions)} files passed")


def outcome_of(expect: str, reactions: Iterable[Reaction]) -> ControlOutcome:
    """Every catcher must do as expected. One that plainly does not outranks one in doubt."""
    statuses = {reaction.status for reaction in reactions}
    if expect == "caught" and Verdict.PASS in statuses:
        return ControlOutcome.SURVIVED
    if expect == "accepted" and Verdict.FAIL in statuses:
        return ControlOutcome.REJECTED
    if Verdict.INCOMPLETE in statuses or not statuses:
        return ControlOutcome.INCONCLUSIVE
    return ControlOutcome(expect)


def _objection(file: str, failure: Failure) -> Reaction:
    name = file
    if failure.title:
        name = f"{file}::{failure.title}"
    return Reaction(name, Verdict.FAIL, patterns.headline(failure.message))


def _objection_by_exit(name: str, report: str) -> Reaction:
    ending = _ending(report)
    if ending.startswith("exited"):
        ending = f"it {ending}"
    return Reaction(name, Verdict.FAIL, ending)


def _threw_on_import(name: str, module: str) -> Reaction:
    return in_doubt(name, f"it could not load: {module} threw while it was imported")


def _reaction_of_unfailed_title(result: FileResult, title: str) -> Reaction:
    """No case with this title failed. That is acceptance only if one ran."""
    file = result.test.file
    if any(has_title(passed, title) for passed in result.passed_titles):
        detail = "it passed"
        if result.failures:
            other = result.failures[0].title or "the file"
            detail += f", though {other!r} failed"
        return Reaction(f"{file}::{title}", Verdict.PASS, detail)

    for failure in result.failures:
        if not failure.in_case:
            doubt = _breakage(failure.message) or _outside_any_test(failure.message)
            return in_doubt(file, doubt)
    return in_doubt(file, f"no test with the title {title!r} ran")


def _doubt_about_failure(
    result: FileResult, failure: Failure, says: str | None, new_words: Collection[str]
) -> str | None:
    message = failure.message
    if breakage := _breakage(message):
        return breakage
    if not failure.in_case and not _is_plain_scripts_assertion(result, failure):
        return _outside_any_test(message)
    if says and says not in message:
        return f"it failed, but did not say {says!r}: {patterns.headline(message)}"
    return _undefined_new_name(message, new_words)


def _is_plain_scripts_assertion(result: FileResult, failure: Failure) -> bool:
    """A plain script of node:assert calls is one case with no title.

    What it imports may also assert as it loads, and that does not count.
    """
    if result.passed_titles != ("",) or failure.line is None:
        return False
    if not failure.message.startswith("AssertionError"):
        return False
    script = posixpath.basename(result.test.file)
    loading = patterns.commonjs_modules_loading(failure.message)
    return all(path.endswith(script) for path in loading)


def _breakage(message: str) -> str | None:
    for words, pattern in _BREAKAGES.items():
        if line := _line_that_matches(pattern, message):
            return f"it {words}: {line}"
    return None


def _outside_any_test(message: str) -> str:
    return f"it failed while loading, or outside any test: {patterns.headline(message)}"


def _doubt_about_exit(report: str, says: str | None) -> str | None:
    """A crash never counts. A timeout counts only if the control says what to expect."""
    if line := _line_that_matches(patterns.CRASHED, report):
        return f"it crashed: {line}"
    if says:
        if says in report:
            return None
        return f"it {_ending(report)}, but did not say {says!r}"
    for pattern in (patterns.TIMED_OUT, patterns.GAVE_UP_WAITING):
        if line := _line_that_matches(pattern, report):
            return f"it timed out: {line}"
    return None


def _doubt_about_loading(report: str, new_words: Collection[str]) -> str | None:
    if line := _line_that_matches(patterns.DID_NOT_LOAD, report):
        return f"it could not load: {line}"
    return _undefined_new_name(report, new_words)


def _undefined_new_name(message: str, new_words: Collection[str]) -> str | None:
    """Finds a name that only the run shows to be missing, such as an attribute."""
    for name in patterns.undefined_names(message):
        if name in new_words:
            return (
                f"it failed on the name {name}, "
                "which the edit brought in and which is not defined there"
            )
    return None


def _modules_that_threw(report: str) -> list[str]:
    return [posixpath.basename(path) for path in patterns.modules_being_imported(report)]


def _ending(report: str) -> str:
    return report.partition("\n")[0]


def _line_that_matches(pattern: re.Pattern[str], text: str) -> str | None:
    """The headline of the text from the first match on. It is never empty."""
    found = pattern.search(text)
    if found is None:
        return None
    return patterns.headline(text[found.start() :]) or found[0]
