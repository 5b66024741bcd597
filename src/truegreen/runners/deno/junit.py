"""Turns Deno's JUnit report of one file into the events that a probe would have sent."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from truegreen.runners.events import Case, End, Error, Event, Only

# Deno writes these, although XML forbids them.
_CONTROL_CHARACTERS = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]")


def junit_events(report: Path, *, is_helper: bool, may_leave_out: bool) -> Iterator[Event]:
    """Deno writes its report last of all, so only a whole one gives an `End`.

    `may_leave_out` says that a filter or a failure explains a case that did not run.
    """
    try:
        cases = ElementTree.fromstring(_CONTROL_CHARACTERS.sub(b"", report.read_bytes()))
    except (OSError, ElementTree.ParseError):
        return
    for case in cases.iter("testcase"):
        faults = [*case.iter("failure"), *case.iter("error")]
        for fault in faults:
            yield _fault(case, fault)
        if not faults:
            yield _without_fault(case, may_leave_out=may_leave_out)
    yield End(helper=is_helper)


def _fault(case: ElementTree.Element, fault: ElementTree.Element) -> Event:
    title = case.get("name", "")
    text = fault.text or fault.get("message")
    message = f"{text}\n    in {case.get('classname')}:{case.get('line')}"
    if fault.tag == "failure":
        return Case(outcome="failed", title=title, message=message)
    return Error(message, title)


def _without_fault(case: ElementTree.Element, *, may_leave_out: bool) -> Event:
    title = case.get("name", "")
    if "time" not in case.attrib and not may_leave_out:
        # Something filtered this case out. Deno exits with 0 if that was an `only` of node:test.
        return Only()
    if case.find("skipped") is not None:
        return Case(outcome="skipped", title=title)
    return Case(outcome="passed", title=title)
