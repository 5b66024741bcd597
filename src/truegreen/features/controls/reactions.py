"""Tells a test that objected to an edit from one that merely broke.

What a test printed can only take credit away. None is given without a failed case or an exit status.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from truegreen.model.controls import ControlOutcome, Reaction
from truegreen.model.outcome import Failure, FileResult
from truegreen.model.verdict import Verdict

NOT_AGAIN = "it failed once, but not when it was run again on its own"
_TIMED_OUT = re.compile(
    r"""(?mx) ^(?:E\s+)?(?:Error:\ )?(?:
        (?:Test|Hook)\ timed\ out\ in\ \d | thrown:\ "Exceeded\ timeout\ of\ \d | '?test\ timed\ out\ after\ \d
        | Test\ timeout\ of\ \d+ms\ exceeded | Failed:\ Timeout\b | Timeout\ -\ Async\ callback
        | .*Promise\ resolution\ is\ still\ pending )"""
)
_GAVE_UP = re.compile(r"(?m)^(?:[\w.]*TimeoutError\b|[\w.]+: Timeout \d+ms exceeded)")
_CRASHED = re.compile(
    r"""(?mx) ^(?:Error:\ )?(?:process\.exit\ unexpectedly\ called | worker\ process\ exited\ unexpectedly)
        | ^.*:\ (?:Page\ crashed|Target\ crashed|Target\ page,\ context\ or\ browser\ has\ been\ closed)
        | ^worker\ '\w+'\ crashed | \Awas\ killed\ by\ | \Aexited\ with\ status\ (?:12[6-9]|1[3-5]\d)$"""
)
_DID_NOT_LOAD = re.compile(
    r"""(?mx) ^(?:E\s+|error:\ (?:Uncaught\ )?)?(?:
        (?:SyntaxError|IndentationError|TabError):(?!.*(?:JSON|regular\ expression|BigInt))
        | (?:ImportError|ModuleNotFoundError):
        | (?:\w*Error(?:\ \[\w+\])?:\ )?(?:Cannot\ find\ (?:module|package)\ ["']|Module\ not\ found\ ")
        | Error:\ (?:Failed\ to\ (?:load\ url|resolve\ import|parse\ source)|Transform\ failed) )"""
)
# How pytest, jest and vitest, run as a plain command, say that a file did not load or that there was none.
_RAN_NOTHING = re.compile(
    r"""(?mx) ^!+\ Interrupted:\ \d+\ errors?\ during\ collection | ^(?:=+\ )?no\ tests\ ran\ in\ \d
        | ●\ Test\ suite\ failed\ to\ run | \ Failed\ Suites\ \d | ^No\ (?:tests|test\ files)\ found"""
)
# The frame of a module's top level, in Python and in Node.
_TOP_LEVEL = re.compile(
    r"""(?mx) ^\s*File\ "([^"<\n]+)",\ line\ \d+,\ in\ <module>
        | ^\s*at\ (?:Object\.<anonymous>\ \()?(\S+?):\d+:\d+\)?\n\s*at\ (?:ModuleJob\.run|Module\._compile)"""
)
# How Node and Python say that they looked for a name in vain. One of the groups is the name.
_NAMED_IN_VAIN = re.compile(
    r"""(?x) ([\w$]+)'?\ is\ not\ (?:defined|a\ function|a\ constructor)
        | (?:Cannot\ access|(?:local|free)\ variable|has\ no\ attribute|unexpected\ keyword\ argument)\ '([\w$]+)'"""
)
_SEPARATOR = re.compile(r" > | \u203a |::")


def of_test(
    result: FileResult, title: str | None, says: str | None, written: Collection[str] = ()
) -> Reaction:
    """A test file fails only by a case that ran, or if it is a plain script, by an assertion.

    `written` holds the words that the edit brought in.
    """
    file = result.test.file
    named = [
        failure for failure in result.failures if title is None or has_title(failure.title, title)
    ]
    doubts = {
        failure: _doubt(failure, says, asserted=_is_scripts_own(result, failure))
        or _in_vain(failure.message, written)
        for failure in named
    }
    if genuine := next((failure for failure, doubt in doubts.items() if doubt is None), None):
        name = f"{file}::{genuine.title}" if genuine.title else file
        return Reaction(name, Verdict.FAIL, _first_line(genuine.message))
    if doubts:
        return Reaction(file, Verdict.INCOMPLETE, next(filter(None, doubts.values())))
    if result.problem:
        return Reaction(file, Verdict.INCOMPLETE, result.problem)
    if result.flaky:
        return Reaction(file, Verdict.INCOMPLETE, "it failed, and then passed on a retry")
    if title is None:
        ran = result.passed > 0
        return Reaction(
            file, Verdict.PASS if ran else Verdict.INCOMPLETE, "it passed" if ran else "no test ran"
        )
    if any(has_title(passed, title) for passed in result.passed_titles):
        others = (
            f", though {result.failures[0].title or 'the file'!r} failed" if result.failures else ""
        )
        return Reaction(f"{file}::{title}", Verdict.PASS, f"it passed{others}")
    around = next(
        (_doubt(failure, None) for failure in result.failures if not failure.in_case), None
    )
    return Reaction(file, Verdict.INCOMPLETE, around or f"no test with the title {title!r} ran")


def of_script(
    name: str,
    report: str,
    says: str | None,
    script: str | None = None,
    edited: Iterable[str] = (),
    written: Collection[str] = (),
) -> Reaction:
    """For a failure that has only an exit status. `report` is a line on how it ended, and then its output.

    Where a gate is meant to refuse code that does not load, `says` can tell so. A `script` must itself load.
    A command's own script is not known, so there only the `edited` files count as modules.
    """
    ending = report.partition("\n")[0]
    if found := _CRASHED.search(report):
        return Reaction(
            name, Verdict.INCOMPLETE, f"it crashed: {_first_line(report[found.start() :])}"
        )
    if not says and (found := _TIMED_OUT.search(report) or _GAVE_UP.search(report)):
        return Reaction(
            name, Verdict.INCOMPLETE, f"it timed out: {_first_line(report[found.start() :])}"
        )
    if says and says not in report:
        return Reaction(name, Verdict.INCOMPLETE, f"it {ending}, but did not say {says!r}")
    if (script or not says) and (found := _DID_NOT_LOAD.search(report)):
        return Reaction(
            name, Verdict.INCOMPLETE, f"it could not load: {_first_line(report[found.start() :])}"
        )
    if (script or not says) and (doubt := _in_vain(report, written)):
        return Reaction(name, Verdict.INCOMPLETE, doubt)
    if not (script or says) and (found := _RAN_NOTHING.search(report)):
        return Reaction(
            name, Verdict.INCOMPLETE, f"its tests did not run: {found[0].strip('!=● ')}"
        )
    modules = set() if says else set(map(posixpath.basename, edited))
    for module in (
        posixpath.basename(frame[1] or frame[2]) for frame in _TOP_LEVEL.finditer(report)
    ):
        if module != posixpath.basename(script) if script else module in modules:
            return Reaction(
                name, Verdict.INCOMPLETE, f"it could not load: {module} threw while it was imported"
            )
    return Reaction(name, Verdict.FAIL, f"it {ending}" if ending.startswith("exited") else ending)


def of_group(name: str, reactions: Sequence[Reaction]) -> Reaction:
    """Several files object if one does, and pass if all do."""
    for status in (Verdict.FAIL, Verdict.INCOMPLETE):
        if found := next((reaction for reaction in reactions if reaction.status is status), None):
            return found
    if not reactions:
        return Reaction(name, Verdict.INCOMPLETE, "no test ran")
    return (
        reactions[0]
        if len(reactions) == 1
        else Reaction(name, Verdict.PASS, f"all {len(reactions)} files passed")
    )


def outcome_of(expect: str, reactions: Iterable[Reaction]) -> ControlOutcome:
    """Every catcher must do as expected. One that plainly does not outranks one that is in doubt."""
    statuses = {reaction.status for reaction in reactions}
    if expect == "caught" and Verdict.PASS in statuses:
        return ControlOutcome.SURVIVED
    if expect == "accepted" and Verdict.FAIL in statuses:
        return ControlOutcome.REJECTED
    return (
        ControlOutcome.INCONCLUSIVE
        if Verdict.INCOMPLETE in statuses or not statuses
        else ControlOutcome(expect)
    )


def has_title(full: str, wanted: str) -> bool:
    """Whether `wanted` is the case's own title, a group's or a run of those, however a runner would join them."""
    parts, words = _SEPARATOR.split(full), _SEPARATOR.sub(" ", wanted)
    runs = {" ".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end)}
    is_parametrised = re.search(r"\w\[.*\]$", full, re.DOTALL)
    return words in runs or bool(
        is_parametrised and any(run.partition("[")[0] == words for run in runs)
    )


def _is_scripts_own(result: FileResult, failure: Failure) -> bool:
    """A plain script of node:assert calls is one case with no title. What it imports may assert as it loads."""
    loading = re.findall(r"at Object\.<anonymous> \((\S+?):\d", failure.message)
    is_own = failure.line is not None and all(
        path.endswith(posixpath.basename(result.test.file)) for path in loading
    )
    return result.passed_titles == ("",) and failure.message.startswith("AssertionError") and is_own


def _doubt(failure: Failure, says: str | None, *, asserted: bool = False) -> str | None:
    """Why this failure is no objection."""
    message = failure.message
    for pattern, words in (
        (_TIMED_OUT, "timed out"),
        (_CRASHED, "crashed"),
        (_DID_NOT_LOAD, "could not load"),
    ):
        if found := pattern.search(message):
            return f"it {words}: {_first_line(message[found.start() :])}"
    if not (failure.in_case or asserted):
        return f"it failed while loading, or outside any test: {_first_line(message)}"
    return (
        f"it failed, but did not say {says!r}: {_first_line(message)}"
        if says and says not in message
        else None
    )


def _in_vain(message: str, written: Collection[str]) -> str | None:
    """A name that only the run shows to be missing, such as an attribute."""
    for found in _NAMED_IN_VAIN.finditer(message):
        if (name := found[1] or found[2]) in written:
            return f"it failed on the name {name}, which the edit brought in and which is not defined there"
    return None


def _first_line(message: str) -> str:
    """pytest starts with the test's source, and jest with a heading."""
    marked = re.search(r"(?m)^E\s+(.*)", message)
    lines = (line.strip() for line in message.split("\n"))
    return (marked[1] if marked else next((line for line in lines if line and line[0] != "●"), ""))[
        :300
    ]
