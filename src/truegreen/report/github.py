"""For GitHub Actions: a group for each gate, annotations, and the job's summary."""

import html
import os
from collections.abc import Iterator
from typing import TextIO

from truegreen.execute.endings import tail
from truegreen.model.plan import RunRecord
from truegreen.report.problems import Judged, Problem, judged
from truegreen.report.run import verdict_line
from truegreen.report.text import clipped, counted, plain, quoted

_LOG_LINES, _MESSAGE_LINES, _MOST_PROBLEMS = 1000, 25, 50
# GitHub shows this many of a step's errors, and as many of its warnings. It drops the rest without a word.
_MOST_ANNOTATIONS = 10
# GitHub drops a step's whole summary at 1 MiB, and one step may run several checks.
_SUMMARY_BYTES = 200_000


def announce(record: RunRecord, stream: TextIO) -> None:
    """A shard has only its groups: the rest is for `merge` to say, once."""
    parts = judged(record)
    lines = [line for part in parts if part.kind == "gate" for line in _group(part)]
    if not record.shard:
        lines += _annotations(parts)
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            try:
                with open(path, "a", encoding="utf-8") as file:
                    file.write(summary(record, parts))
            except OSError as error:
                lines.append(_command("warning", [f"the job's summary was not written: {error}"]))
    stream.write("".join(f"{line}\n" for line in lines))
    stream.flush()


def summary(record: RunRecord, parts: list[Judged]) -> str:
    """Lines of HTML, inside which Markdown means nothing. The user's text is code, in which GitHub links nothing."""
    text = f"\n<h2>truegreen: {record.verdict}</h2>\n<p>{_code(verdict_line(record))}</p>\n"
    problems = _by_weight(parts)
    details = [_details(part, problem) for part, problem in problems[:_MOST_PROBLEMS]]
    if len(problems) > _MOST_PROBLEMS:
        details.append(f"<p>And {counted(len(problems) - _MOST_PROBLEMS, 'more problem')}.</p>")
    for piece in (*_table(parts[:-1]), *details):
        if len(text) + len(piece) > _SUMMARY_BYTES:
            return f"{text}<p>The rest is in the run's <code>result.json</code>.</p>\n\n"
        text += f"{piece}\n"
    return f"{text}\n"


def _by_weight(parts: list[Judged]) -> list[tuple[Judged, Problem]]:
    """Errors go before warnings, and since few are shown, those that have a line go first."""
    found = [(part, problem) for part in parts for problem in part.all_problems()]
    return sorted(found, key=lambda pair: (pair[1].level == "warning", not pair[1].line))


def _annotations(parts: list[Judged]) -> Iterator[str]:
    problems = _by_weight(parts)
    errors = [pair for pair in problems if pair[1].level != "warning"]
    warnings = problems[len(errors) :]
    shown = [*errors[:_MOST_ANNOTATIONS], *warnings[:_MOST_ANNOTATIONS]]
    for part, problem in shown:
        yield _annotation(part, problem)
    if rest := len(problems) - len(shown):
        yield _command(
            "notice",
            [f"GitHub has no room for {counted(rest, 'more problem')}. See the job's summary."],
        )


def _group(gate: Judged) -> Iterator[str]:
    yield _command("group", [f"{gate.name}: {gate.state} in {gate.seconds:.1f} s"])
    if gate.log and (text := tail(gate.log, _LOG_LINES)):
        yield from map(plain, [f"the end of {gate.log}:", *quoted(text, _LOG_LINES)])
    yield "::endgroup::"


def _annotation(part: Judged, problem: Problem) -> str:
    title = " > ".join(filter(None, (part.label, problem.title)))
    title = f"{title} (incomplete)" if problem.level == "incomplete" else title
    name = "warning" if problem.level == "warning" else "error"
    line = problem.line if problem.path else None
    return _command(
        name,
        clipped(problem.message, _MESSAGE_LINES),
        file=problem.path,
        line=line,
        title=title[:250],
    )


def _command(name: str, lines: list[str], **properties: str | int | None) -> str:
    def escaped(text: str) -> str:
        return plain(text).replace("%", "%25")

    values = {key: escaped(str(value)) for key, value in properties.items() if value}
    pairs = ",".join(
        f"{key}={value.replace(':', '%3A').replace(',', '%2C')}" for key, value in values.items()
    )
    return f"::{name}{f' {pairs}' if pairs else ''}::{'%0A'.join(map(escaped, lines))}"


def _table(parts: list[Judged]) -> Iterator[str]:
    if parts:
        rows = (
            f"<tr><td>{part.kind} {_code(part.name)}</td><td>{part.state}</td><td>{_files(part)}</td>"
            f"<td>{f'{part.seconds:.1f} s' if part.seconds else ''}</td></tr>"
            for part in sorted(parts, key=lambda part: part.state not in ("fail", "incomplete"))[
                :200
            ]
        )
        yield f"<table><tr><th>Check</th><th>Result</th><th>Files</th><th>Time</th></tr>{''.join(rows)}</table>"


def _files(part: Judged) -> str:
    states = [file.state for file in part.files]
    return ", ".join(f"{states.count(state):,} {state}" for state in sorted(set(states)))


def _details(part: Judged, problem: Problem) -> str:
    heading = _code(" ".join(filter(None, (f"{part.label}:", problem.heading)))[:400])
    message = "&#10;".join(map(_html, clipped(problem.message, _MESSAGE_LINES)))
    return f"<details><summary>{problem.level}: {heading}</summary><pre>{message}</pre></details>"


def _code(text: str) -> str:
    return f"<code>{_html(text)}</code>"


def _html(text: str) -> str:
    return html.escape(plain(text)).encode("ascii", "xmlcharrefreplace").decode()
