"""A run as SARIF 2.1.0. What is incomplete is a result too, so no viewer shows it as clean."""

import json
import os
import re
from urllib.parse import quote

from truegreen import __version__
from truegreen.config.load import CONFIG
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Verdict
from truegreen.model.words import plain
from truegreen.report.items import items_of
from truegreen.report.sections import Item, Problem, Sections
from truegreen.report.text import clipped, inert_json

Json = dict[str, object]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MESSAGE_LINES = 100
# The lone surrogates that do not stand for a byte of a file name.
_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def sarif(record: RunRecord, sections: Sections) -> str:
    """The whole document. Each item is one of SARIF's rules, and each problem a result."""
    items = items_of(record, sections)
    if not items[-1].problems:
        items.pop()  # The run itself is a rule only when it has something to say.
    results = []
    is_complete = record.verdict is not Verdict.INCOMPLETE
    for index, item in enumerate(items):
        for problem in item.all_problems():
            results.append(_result(index, item, problem))
            if problem.level == "incomplete":
                is_complete = False
    driver = {"name": "truegreen", "version": __version__, "rules": list(map(_rule, items))}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": is_complete}],
        "results": results,
        "properties": {"tree": record.tree, "verdict": record.verdict},
    }
    document = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return inert_json(json.dumps(document, indent=1))


def _rule_id(item: Item) -> str:
    if item.kind == "rule":
        return plain(item.name)
    return plain(f"{item.kind}/{item.name}")


def _rule(item: Item) -> Json:
    return {"id": _rule_id(item), "shortDescription": _message(item.about or item.label)}


def _result(rule_index: int, item: Item, problem: Problem) -> Json:
    result: Json = {
        "ruleId": _rule_id(item),
        "ruleIndex": rule_index,
        "level": "warning" if problem.is_warning else "error",
        "message": _message(_text(problem) or item.label),
        # GitHub refuses a result that has no location.
        "locations": [_location(problem.path or CONFIG, problem.line, problem.excerpt)],
    }
    if len(problem.chain) > 1:
        steps = [{"location": _location(path)} for path in problem.chain]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _text(problem: Problem) -> str:
    parts = [problem.title, problem.message]
    if problem.level == "incomplete":
        parts.insert(0, "incomplete")
    return ": ".join(filter(None, parts))


def _location(path: str, line: int | None = None, excerpt: str | None = None) -> Json:
    region: Json = {"startLine": line or 1}
    if excerpt:
        region["snippet"] = {"text": plain(excerpt)}
    uri = quote(os.fsencode(_NO_BYTE.sub("?", path)))
    artifact = {"uri": uri, "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(text: str) -> Json:
    """In a SARIF message, brackets make a link and braces a placeholder, unless escaped."""
    shown = "\n".join(map(plain, clipped(text, _MESSAGE_LINES)))
    without_links = re.sub(r"[\\\[\]]", r"\\\g<0>", shown)
    without_placeholders = re.sub(r"[{}]", r"\g<0>\g<0>", without_links)
    return {"text": without_placeholders}
