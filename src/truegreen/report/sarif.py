"""A run as SARIF 2.1.0. What is incomplete is a result too, so that a viewer never shows it as clean."""

import json
import os
import re
from urllib.parse import quote

from truegreen import __version__
from truegreen.config.load import CONFIG
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Verdict
from truegreen.report.problems import Judged, Problem, judged
from truegreen.report.text import clipped, inert_json, plain

Json = dict[str, object]
_MESSAGE_LINES = 100
# The lone surrogates that do not stand for a byte of a file name.
_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def sarif(record: RunRecord) -> str:
    parts = [part for part in judged(record) if part.kind != "run" or part.problems]
    found = [
        (index, part, problem)
        for index, part in enumerate(parts)
        for problem in part.all_problems()
    ]
    lacking = record.verdict is Verdict.INCOMPLETE or any(
        problem.level == "incomplete" for *_, problem in found
    )
    run = {
        "tool": {
            "driver": {
                "name": "truegreen",
                "version": __version__,
                "rules": list(map(_rule, parts)),
            }
        },
        "invocations": [{"executionSuccessful": not lacking}],
        "results": [_result(*each) for each in found],
        "properties": {"tree": record.tree, "verdict": record.verdict},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return inert_json(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1))


def _id(part: Judged) -> str:
    return plain(part.name if part.kind == "rule" else f"{part.kind}/{part.name}")


def _rule(part: Judged) -> Json:
    return {"id": _id(part), "shortDescription": _message(part.about or part.label)}


def _result(index: int, part: Judged, problem: Problem) -> Json:
    lead = ["incomplete"] if problem.level == "incomplete" else []
    result: Json = {
        "ruleId": _id(part),
        "ruleIndex": index,
        "level": "warning" if problem.level == "warning" else "error",
        "message": _message(
            ": ".join(filter(None, (*lead, problem.title, problem.message))) or part.label
        ),
        # GitHub refuses a result that has no location.
        "locations": [_location(problem.path or CONFIG, problem.line, problem.excerpt)],
    }
    if problem.chain[1:]:
        steps = [{"location": _location(path)} for path in problem.chain]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _location(path: str, line: int | None = None, excerpt: str | None = None) -> Json:
    region: Json = {"startLine": line or 1} | (
        {"snippet": {"text": plain(excerpt)}} if excerpt else {}
    )
    artifact = {"uri": quote(os.fsencode(_NO_BYTE.sub("?", path))), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(text: str) -> Json:
    """In a SARIF message, brackets make a link and braces a placeholder, unless they are escaped."""
    lines = "\n".join(map(plain, clipped(text, _MESSAGE_LINES)))
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", lines))}
