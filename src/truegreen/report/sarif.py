"""A run's rules as SARIF 2.1.0. What is incomplete is a result too, so that a viewer never shows it as clean."""

import json
import os
import re
from urllib.parse import quote

from truegreen import __version__
from truegreen.model.plan import RunRecord
from truegreen.model.rules import Finding, RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.report.text import plain

Json = dict[str, object]


def sarif(record: RunRecord) -> str:
    results = [
        _result(rule, index, finding)
        for index, rule in enumerate(record.rules)
        for finding in (*rule.findings, *map(_as_finding, rule.diagnostics))
    ]
    is_complete = record.verdict is not Verdict.INCOMPLETE and not any(rule.diagnostics for rule in record.rules)
    notes = [{"level": "error", "message": _message(found.message)} for found in record.diagnostics]
    run = {
        "tool": {"driver": {"name": "truegreen", "version": __version__, "rules": list(map(_rule, record.rules))}},
        "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": notes}],
        "results": results,
        "properties": {"tree": record.tree, "verdict": record.verdict},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1)


def _rule(rule: RuleEntry) -> Json:
    return {"id": rule.name, "shortDescription": _message(" ".join((rule.why or rule.name).split()))}


def _as_finding(found: Diagnostic) -> Finding:
    return Finding(path=found.path or "", line=found.line, message=f"incomplete: {found.message}")


def _result(rule: RuleEntry, index: int, finding: Finding) -> Json:
    why = f". {' '.join(rule.why.split())}" if rule.why else ""
    result: Json = {
        "ruleId": rule.name,
        "ruleIndex": index,
        "level": "error",
        "message": _message(finding.message + why),
        "locations": [_location(finding.path, finding.line, finding.excerpt)],
    }
    if finding.chain[1:]:
        steps = [{"location": _location(path)} for path in finding.chain]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _location(path: str, line: int | None = None, excerpt: str | None = None) -> Json:
    region: Json = {"startLine": line or 1} | ({"snippet": {"text": plain(excerpt)}} if excerpt else {})
    artifact = {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(text: str) -> Json:
    """In a SARIF message, brackets make a link and braces a placeholder, unless they are escaped."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", plain(text)))}
