"""A run as JUnit XML: a suite for each gate, and a case for each file.

What is incomplete is an error.
"""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from truegreen.execute.logs import tail
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Verdict
from truegreen.model.words import plain
from truegreen.report.items import items_of
from truegreen.report.sections import Item, Problem, Sections
from truegreen.report.text import printed_lines, quoted

_MESSAGE_LINES = 100
_LOG_LINES = 200
_LONGEST_GIST = 400
# Each attribute that counts, and the tag that it counts.
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(record: RunRecord, sections: Sections) -> str:
    """The whole document. It is in ASCII, so that it is the same file whatever the locale."""
    suites: dict[str, Element] = {}
    for item in items_of(record, sections):
        name = _suite_name(item)
        if name not in suites:
            suites[name] = Element("testsuite", name=plain(name), time=f"{item.seconds:.3f}")
        _add_item(suites[name], name, item)
    root = Element("testsuites", name="truegreen", time=f"{record.seconds:.3f}")
    root.extend(suites.values())
    for element in (root, *root):
        _add_counts(element)
    indent(root)
    body = tostring(root, "us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'


def _suite_name(item: Item) -> str:
    if item.kind == "gate":
        return item.name
    if item.kind == "run":
        return "truegreen run"
    return f"truegreen {item.kind}s"


def _add_item(suite: Element, suite_name: str, item: Item) -> None:
    for file in item.files:
        suite.append(_case(file, suite_name))
    if item.problems or not item.files:
        suite.append(_case(item, suite_name))
    for problem in item.all_problems():
        if problem.is_warning:
            _add_warning(suite, problem)


def _add_counts(element: Element) -> None:
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _add_warning(suite: Element, problem: Problem) -> None:
    """The format has no warnings, so each is a property of its suite."""
    if suite[0].tag != "properties":
        suite.insert(0, Element("properties"))
    text = _gist(problem)
    if problem.path:
        text += f" ({plain(problem.path)})"
    SubElement(suite[0], "property", name="warning", value=text)


def _case(item: Item, suite_name: str) -> Element:
    case = Element(
        "testcase", classname=plain(suite_name), name=plain(item.name), time=f"{item.seconds:.3f}"
    )
    if item.path:
        case.set("file", plain(item.path))
    outcome = _outcome(item)
    if outcome is not None:
        case.append(outcome)
    return case


def _outcome(item: Item) -> Element | None:
    """The element that says why a case did not pass, if it did not."""
    if errors := [problem for problem in item.problems if not problem.is_warning]:
        return _failure(item, errors)
    if item.status is Verdict.PASS:
        return None
    if item.kind == "run":
        tag = "failure" if item.status is Verdict.FAIL else "error"
        return Element(tag, message=f"the verdict is {item.status}")
    if item.problems:
        return Element("skipped", message=_gist(item.problems[0]))
    return Element("skipped", message=item.state)


def _failure(item: Item, errors: list[Problem]) -> Element:
    lines = []
    for problem in errors:
        if problem.heading:
            lines.append(problem.heading)
        lines.extend(quoted(problem.message, _MESSAGE_LINES))
    # Not in `system-out`, where Jenkins and GitLab take `[[ATTACHMENT|path]]` for a command.
    lines.extend(_log_lines(item))
    tag = "error"
    if any(problem.level == "fail" for problem in errors):
        tag = "failure"
    element = Element(tag, message=_gist(errors[0]))
    element.text = "\n".join(map(plain, lines))
    return element


def _log_lines(item: Item) -> list[str]:
    if not item.log:
        return []
    if text := tail(item.log, _LOG_LINES):
        return quoted(text, _LOG_LINES)
    return []


def _gist(problem: Problem) -> str:
    first_line = printed_lines(problem.message)[0]
    gist = ": ".join(filter(None, (problem.title, first_line)))
    return plain(gist[:_LONGEST_GIST])
