"""A run as JUnit XML: a suite for each gate, with a case for each file. What is incomplete is an error."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from truegreen.execute.endings import tail
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Verdict
from truegreen.report.problems import Judged, Problem, judged
from truegreen.report.text import plain, printed_lines, quoted

_MESSAGE_LINES, _LOG_LINES = 100, 200
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(record: RunRecord) -> str:
    suites: dict[str, Element] = {}
    for part in judged(record):
        name = {"gate": part.name, "run": "truegreen run"}.get(part.kind, f"truegreen {part.kind}s")
        suite = suites.setdefault(
            name, Element("testsuite", name=plain(name), time=f"{part.seconds:.3f}")
        )
        suite.extend(_case(file, name) for file in part.files)
        if not part.files or part.problems:
            suite.append(_case(part, name))
        for problem in part.all_problems():
            if problem.level == "warning":
                _add_warning(suite, problem)
    root = Element("testsuites", name="truegreen", time=f"{record.seconds:.3f}")
    root.extend(suites.values())
    for element in (root, *root):
        element.attrib |= {
            name: str(len(element.findall(f".//{tag}"))) for name, tag in _COUNTED.items()
        }
    indent(root)
    # In ASCII, so that it is the same file whatever the locale.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}'


def _case(part: Judged, suite: str) -> Element:
    case = Element(
        "testcase", classname=plain(suite), name=plain(part.name), time=f"{part.seconds:.3f}"
    )
    case.attrib |= {"file": plain(part.path)} if part.path else {}
    if blocking := [problem for problem in part.problems if problem.level != "warning"]:
        # Not in `system-out`, where Jenkins and GitLab take `[[ATTACHMENT|path]]` for a command.
        log = tail(part.log, _LOG_LINES) if part.log else ""
        lines = [
            *(line for problem in blocking for line in _lines(problem)),
            *quoted(log, _LOG_LINES) * bool(log),
        ]
        tag = "failure" if any(problem.level == "fail" for problem in blocking) else "error"
        SubElement(case, tag, message=_gist(blocking[0])).text = "\n".join(map(plain, lines))
    elif part.status is not Verdict.PASS and part.kind != "run":
        SubElement(
            case, "skipped", message=_gist(part.problems[0]) if part.problems else part.state
        )
    elif part.status is not Verdict.PASS:
        tag = "failure" if part.status is Verdict.FAIL else "error"
        SubElement(case, tag, message=f"the verdict is {part.status}")
    return case


def _add_warning(suite: Element, problem: Problem) -> None:
    """The format has no warnings, so each is a property of its suite."""
    if suite[0].tag != "properties":
        suite.insert(0, Element("properties"))
    place = f" ({plain(problem.path)})" if problem.path else ""
    SubElement(suite[0], "property", name="warning", value=_gist(problem) + place)


def _gist(problem: Problem) -> str:
    return plain(": ".join(filter(None, (problem.title, printed_lines(problem.message)[0])))[:400])


def _lines(problem: Problem) -> list[str]:
    return [
        *([problem.heading] if problem.heading else []),
        *quoted(problem.message, _MESSAGE_LINES),
    ]
