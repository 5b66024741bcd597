"""The manual names all that the code has, and its examples are valid."""

import ast
import json
import re
import tomllib
from pathlib import Path

import click
import jsonschema
import msgspec
import pytest

from truegreen.cli.group import truegreen
from truegreen.config.json_schema import json_schema
from truegreen.config.load import load_policy
from truegreen.config.schema import Policy
from truegreen.model import plan
from truegreen.model.covered import CoverageRecord

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
SCHEMA = jsonschema.Draft202012Validator(json.loads(json_schema()))


def missing(names, *pages):
    """Without `pages`, any page may have them."""
    text = "".join(page.read_text() for page in PAGES if not pages or page.name in pages)
    code = " ".join(re.findall(r"`([^`\n]+)`", text))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)]


def fields(kind):
    """Its own, and those of all that it holds."""
    return sorted({name for part in msgspec.json.schema(kind)["$defs"].values() for name in part.get("properties", ())})


def test_every_command_and_option():
    context = click.Context(truegreen)
    names = truegreen.list_commands(context)
    parameters = [parameter for name in names for parameter in truegreen.get_command(context, name).params]
    options = [parameter.opts[0] for parameter in parameters if isinstance(parameter, click.Option)]
    assert missing(names, "commands.md") + missing(options) == []


def test_every_config_key():
    assert missing(fields(Policy)) == []


def test_every_json_field_and_kind_of_reason():
    assert missing([*fields(CoverageRecord), *plan.Why]) == []


def test_every_diagnostic_id():
    nodes = (node for path in ROOT.glob("src/**/*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    makers = ("Diagnostic", "doubt", "doubt_file", "_miss", "_warn")
    calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in makers)
    ids = {call.args[0].value for call in calls if call.args and isinstance(call.args[0], ast.Constant)}
    assert len(ids) > 100
    assert missing(sorted(ids - {"ok"})) == []


def test_the_published_schema_is_current_and_refuses_a_wrong_key():
    assert (ROOT / "docs/truegreen.schema.json").read_text() == f"{json_schema()}\n"
    assert not SCHEMA.is_valid({"gates": {"unit": {"runer": "vitest"}}})
    assert not SCHEMA.is_valid({"gates": {"unit": {"runner": "vitets"}}})


def test_every_package():
    packages = [path.parent.name for path in ROOT.glob("src/truegreen/*/__init__.py")]
    assert missing(packages, "architecture.md") == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_config_examples_load(page):
    text = page.read_text()
    targets = re.findall(r"\]\(([\w./-]+\.md)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        assert load_policy("truegreen.toml", example.encode()) != Policy()
        SCHEMA.validate(tomllib.loads(example))
