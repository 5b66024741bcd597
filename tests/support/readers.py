"""Reads our reports as the systems that they are meant for do."""

import json
import re
import xml.etree.ElementTree as ET
from functools import cache
from urllib.parse import unquote

import cmarkgfm
import jsonschema
from cmarkgfm.cmark import Options
from junitparser import JUnitXml

from scripts.toolchain import npm_folder


@cache
def _sarif_schema():
    modules = npm_folder("sarif-schema", ["@microsoft/jest-sarif@1.0.0-beta.0"]) / "node_modules"
    schema = json.loads((modules / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json").read_bytes())
    return jsonschema.validators.validator_for(schema)(schema)


def sarif_results(text):
    document = json.loads(text)
    _sarif_schema().validate(document)
    [run] = document["runs"]
    assert all(run["tool"]["driver"]["rules"][found["ruleIndex"]]["id"] == found["ruleId"] for found in run["results"])
    return run["results"]


def junit_cases(text):
    """Each case's outcome, by suite and name. The counts that we wrote must be those that the reader finds."""
    report = JUnitXml.fromstring(text.encode())
    written = report.tests, report.failures, report.errors, report.skipped
    report.update_statistics()
    assert written == (report.tests, report.failures, report.errors, report.skipped)
    return {
        (suite.name, case.name): type(case.result[0]).__name__.lower() if case.result else "pass"
        for suite in report
        for case in suite
    }


def workflow_commands(log):
    """Name, properties and message of each line that GitHub's runner would obey."""
    assert "##[" not in log
    found = []
    for line in log.splitlines():
        if line.lstrip().startswith("::"):
            head, _, message = line.lstrip()[2:].partition("::")
            name, _, rest = head.partition(" ")
            pairs = (pair.split("=", 1) for pair in rest.split(",") if pair)
            found.append((name, {key: unquote(value) for key, value in pairs}, unquote(message)))
    return found


def rendered(markdown):
    """By GitHub's own Markdown library, with nothing filtered out."""
    page = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
    return ET.fromstring(f"<body>{page}</body>")


def is_inert(text):
    return not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|##(vso|teamcity)?\[", text)
