"""For GitHub Actions: a group for each gate, annotations, and the job's summary."""

import html
import os
from collections import Counter
from typing import NamedTuple, TextIO

from truegreen.model.plan import RunRecord
from truegreen.model.words import plain
from truegreen.report.diagnostics import log_end_lines
from truegreen.report.items import items_of
from truegreen.report.run import verdict_line
from truegreen.report.sections import Item, Problem, Sections
from truegreen.report.text import clipped, counted

_LOG_LINES = 1000
_MESSAGE_LINES = 25
_MOST_PROBLEMS = 50
_MOST_ROWS = 200
_LONGEST_TITLE = 250
_LONGEST_HEADING = 400
# GitHub shows this many of a step's errors, and as many of its warnings. It drops the rest without
# a word.
_MOST_ANNOTATIONS = 10
# GitHub drops a step's whole summary at 1 MiB, and one step may run several checks.
_SUMMARY_BYTES = 200_000
_TABLE_HEAD = "<tr><th>Check</th><th>Result</th><th>Files</th><th>Time</th></tr>"


class _ItemProblem(NamedTuple):
    item: Item
    problem: Problem


def announce(record: RunRecord, sections: Sections, stream: TextIO) -> None:
    """Tell GitHub of a run. A shard has only its groups: the rest is for `merge` to say, once."""
    items = items_of(record, sections)
    lines = []
    for item in items:
        if item.kind == "gate":
            lines.extend(_group(item))
    if not record.shard:
        lines.extend(_annotations(items))
        lines.extend(_write_summary(record, sections, items))
    stream.write("".join(f"{line}\n" for line in lines))
    stream.flush()


def _gravest_first(items: list[Item]) -> list[_ItemProblem]:
    """Errors go before warnings, and since few are shown, those that have a line go first."""
    found = []
    for item in items:
        for problem in item.all_problems():
            found.append(_ItemProblem(item, problem))
    return sorted(found, key=lambda one: (one.problem.is_warning, not one.problem.line))


def _group(gate: Item) -> list[str]:
    lines = [_command("group", [f"{gate.name}: {gate.state} in {gate.seconds:.1f} s"])]
    if gate.log:
        lines.extend(map(plain, log_end_lines(gate.log, _LOG_LINES)))
    lines.append("::endgroup::")
    return lines


def _annotations(items: list[Item]) -> list[str]:
    found = _gravest_first(items)
    errors = [one for one in found if not one.problem.is_warning]
    warnings = [one for one in found if one.problem.is_warning]
    shown = errors[:_MOST_ANNOTATIONS] + warnings[:_MOST_ANNOTATIONS]
    lines = [_annotation(item, problem) for item, problem in shown]
    if len(found) > len(shown):
        more = counted(len(found) - len(shown), "more problem")
        lines.append(_command("notice", [f"GitHub has no room for {more}. See the job's summary."]))
    return lines


def _annotation(item: Item, problem: Problem) -> str:
    properties = {}
    if problem.path:
        properties["file"] = problem.path
        if problem.line:
            properties["line"] = str(problem.line)
    title = item.label
    if problem.title:
        title += f" > {problem.title}"
    if problem.level == "incomplete":
        title += " (incomplete)"
    properties["title"] = title[:_LONGEST_TITLE]
    name = "warning" if problem.is_warning else "error"
    return _command(name, clipped(problem.message, _MESSAGE_LINES), properties)


def _command(name: str, lines: list[str], properties: dict[str, str] | None = None) -> str:
    """A workflow command, in which no text of the user's can end a value or start a command."""
    if properties:
        pairs = [f"{key}={_escaped_property(value)}" for key, value in properties.items()]
        name += " " + ",".join(pairs)
    return f"::{name}::" + "%0A".join(map(_escaped, lines))


def _escaped(text: str) -> str:
    return plain(text).replace("%", "%25")


def _escaped_property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")


def _write_summary(record: RunRecord, sections: Sections, items: list[Item]) -> list[str]:
    """Add to the job's summary, and return a warning if that fails."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return []
    try:
        with open(path, "a", encoding="utf-8") as file:
            file.write(_summary(record, sections, items))
    except OSError as error:
        return [_command("warning", [f"the job's summary was not written: {error}"])]
    return []


def _summary(record: RunRecord, sections: Sections, items: list[Item]) -> str:
    """Lines of HTML, inside which Markdown means nothing.

    The user's text is set as code, in which GitHub links nothing.
    """
    verdict = _code(verdict_line(record, sections))
    text = f"\n<h2>truegreen: {record.verdict}</h2>\n<p>{verdict}</p>\n"
    for piece in _summary_pieces(items):
        if len(text) + len(piece) > _SUMMARY_BYTES:
            return f"{text}<p>The rest is in the run's <code>result.json</code>.</p>\n\n"
        text += f"{piece}\n"
    return f"{text}\n"


def _summary_pieces(items: list[Item]) -> list[str]:
    pieces = []
    if checks := [item for item in items if item.kind != "run"]:
        pieces.append(_table(checks))
    found = _gravest_first(items)
    for item, problem in found[:_MOST_PROBLEMS]:
        pieces.append(_details(item, problem))
    if len(found) > _MOST_PROBLEMS:
        pieces.append(f"<p>And {counted(len(found) - _MOST_PROBLEMS, 'more problem')}.</p>")
    return pieces


def _table(items: list[Item]) -> str:
    failures_first = sorted(items, key=lambda item: item.state not in ("fail", "incomplete"))
    rows = "".join(map(_row, failures_first[:_MOST_ROWS]))
    return f"<table>{_TABLE_HEAD}{rows}</table>"


def _row(item: Item) -> str:
    states = Counter(file.state for file in item.files)
    files = ", ".join(f"{states[state]:,} {state}" for state in sorted(states))
    time = ""
    if item.seconds:
        time = f"{item.seconds:.1f} s"
    cells = (f"{item.kind} {_code(item.name)}", item.state, files, time)
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _details(item: Item, problem: Problem) -> str:
    heading = f"{item.label}:"
    if problem.heading:
        heading += f" {problem.heading}"
    summary = f"{problem.level}: {_code(heading[:_LONGEST_HEADING])}"
    message = "&#10;".join(map(_html, clipped(problem.message, _MESSAGE_LINES)))
    return f"<details><summary>{summary}</summary><pre>{message}</pre></details>"


def _code(text: str) -> str:
    return f"<code>{_html(text)}</code>"


def _html(text: str) -> str:
    return html.escape(plain(text)).encode("ascii", "xmlcharrefreplace").decode()
