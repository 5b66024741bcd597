"""The manual names all that the code has, and its examples are valid."""

import re
from pathlib import Path

import click
import pytest
from msgspec import structs

from truegreen.cli.group import truegreen
from truegreen.config.load import load_policy
from truegreen.config.schema import Gate, Policy, Sandbox, Select
from truegreen.model import plan

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def missing(names, *pages):
    """Without `pages`, any page may have them."""
    text = "".join(page.read_text() for page in PAGES if not pages or page.name in pages)
    code = " ".join(re.findall(r"`([^`\n]+)`", text))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)]


def fields(*kinds):
    return [field.encode_name for kind in kinds for field in structs.fields(kind)]


def test_every_command_and_option():
    context = click.Context(truegreen)
    names = truegreen.list_commands(context)
    parameters = [parameter for name in names for parameter in truegreen.get_command(context, name).params]
    options = [parameter.opts[0] for parameter in parameters if isinstance(parameter, click.Option)]
    assert missing(names, "commands.md") + missing(options) == []


def test_every_config_key():
    assert missing(fields(Policy, Gate, Sandbox, Select)) == []


def test_every_json_field_and_kind_of_reason():
    assert missing([*fields(plan.RunRecord, plan.GateEntry, plan.TestEntry), *plan.Why]) == []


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
