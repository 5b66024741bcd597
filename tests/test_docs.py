"""The manual names all that the code has, and its examples are valid."""

import ast
import importlib.util
import json
import re
import tomllib

import click
import jsonschema
import msgspec
import pytest

from tests.support.manual import PAGES, ROOT, blocks, prose
from truegreen.cli.group import truegreen
from truegreen.config.json_schema import json_schema
from truegreen.config.load import load_policy
from truegreen.config.schema import Policy, WrittenPolicy
from truegreen.model import plan
from truegreen.model.covered import CoverageRecord
from truegreen.model.explanation import Explanation
from truegreen.runners.registry import RUNNERS

SCHEMA = jsonschema.Draft202012Validator(json.loads(json_schema(RUNNERS)))


def missing(names, *pages):
    """Without `pages`, any page may have them."""
    text = "".join(page.read_text() for page in PAGES if not pages or page.name in pages)
    code = " ".join(re.findall(r"`([^`\n]+)`", text))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)]


def fields(kind):
    """Its own, and those of all that it holds."""
    return sorted({name for part in msgspec.json.schema(kind)["$defs"].values() for name in part.get("properties", ())})


def is_shown(parameter):
    return isinstance(parameter, click.Option) and not parameter.hidden


def test_every_command_and_option():
    context = click.Context(truegreen)
    names = truegreen.list_commands(context)
    parameters = [parameter for name in names for parameter in truegreen.get_command(context, name).params]
    options = [parameter.opts[0] for parameter in parameters if is_shown(parameter)]
    assert missing(names, "commands.md") + missing(options) == []


def test_every_config_key():
    assert missing(fields(WrittenPolicy)) == []


def test_every_json_field_and_kind_of_reason():
    assert missing([*fields(CoverageRecord), *fields(Explanation), *plan.Why]) == []


def test_every_diagnostic_id():
    nodes = (node for path in ROOT.glob("src/**/*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    makers = ("Diagnostic", "doubt", "doubt_file", "_miss", "_warn")
    calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in makers)
    ids = {call.args[0].value for call in calls if call.args and isinstance(call.args[0], ast.Constant)}
    assert len(ids) > 100
    assert missing(sorted(ids - {"ok"})) == []


def test_the_published_schema_is_current_and_refuses_a_wrong_key():
    assert (ROOT / "docs/truegreen.schema.json").read_text() == f"{json_schema(RUNNERS)}\n"
    assert not SCHEMA.is_valid({"gates": {"unit": {"runer": "vitest"}}})
    assert not SCHEMA.is_valid({"gates": {"unit": {"runner": "vitets"}}})


def test_every_package():
    packages = [path.parent.name for path in ROOT.glob("src/truegreen/*/__init__.py")]
    assert missing(packages, "architecture.md") == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_config_examples_load(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    for module in re.findall(r"python -m ((?:benchmarks|scripts)\.\w+)", prose(page)):
        assert importlib.util.find_spec(module), module
    for example in (block.text for block in blocks(page) if block.language == "toml"):
        assert load_policy("truegreen.toml", example.encode(), RUNNERS) != Policy()
        SCHEMA.validate(tomllib.loads(example))
