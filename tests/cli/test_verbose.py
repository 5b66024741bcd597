import re

import click
import pytest

from tests.support.manual import ROOT, blocks
from truegreen.cli.group import truegreen

LOG_LINE = re.compile(r"\[ *\d+\.\d{3}\] (.*)")
SECRET = "hunter2-it's-a-secret"


def logged(result):
    return [found[1] for line in result.err.splitlines() if (found := LOG_LINE.fullmatch(line))]


def test_every_command_takes_it():
    context = click.Context(truegreen)
    commands = [truegreen.get_command(context, name) for name in truegreen.list_commands(context)]
    commands += truegreen.get_command(context, "hook").commands.values()
    for command in (truegreen, *commands):
        assert [parameter.name for parameter in command.params].count("verbose") == 1, command.name


def test_it_logs_programs_caches_and_steps_beside_a_clean_document(project):
    result = project.configure('gates.a = { run = "true", inputs = ["*.toml"] }').check("--verbose")
    log = "\n".join(logged(result))
    assert result.json["verdict"] == "pass"
    for pattern in (
        r"\$ git .*write-tree.*",
        r"\$ .*\btrue\b.*",
        r"cache globs: \d of 1 found",
        r"the check took .* s",
    ):
        assert re.search(f"(?m)^{pattern}$", log), log
    assert log.endswith("exit status 0")


@pytest.mark.parametrize(
    ("arguments", "variable", "is_on"),
    [("--verbose plan", "", True), ("hook run pre-commit", "1", True), ("plan", "0", False), ("plan", "", False)],
)
def test_what_turns_it_on(project, arguments, variable, is_on):
    result = project.configure('gates.a.run = "true"').stage().truegreen(*arguments.split(), TRUEGREEN_VERBOSE=variable)
    assert result.code == 0 and bool(logged(result)) == is_on
    assert not LOG_LINE.search(result.out)


def test_it_hides_secrets_and_spells_out_control_characters(project):
    project.configure('sandbox.env = ["TOKEN"]\ngates.a.run = "true"')
    words = ("true", SECRET, "https://me:p4ssw0rd@example.invalid/", "\x1b[2J\n::error::")
    result = project.truegreen("run", "--verbose", "--", *words, TOKEN=SECRET)
    assert result.code == 0 and "true '***' 'https://***@example.invalid/' '\\x1b[2J\\n::error::'" in result.err
    assert "hunter2" not in result.text and "p4ssw0rd" not in result.text and "\x1b" not in result.text


def test_a_refusal_leaves_the_output_of_run_to_its_command(project):
    result = project.configure("nonsense").truegreen("--verbose", "run", "--", "true", "--format", "json")
    assert (result.code, result.out) == (2, "")


def test_the_sample_in_the_manual(project):
    def without_numbers(lines):
        return {re.sub(r"\d+", "N", line) for line in lines}

    [sample] = [block.text for block in blocks(ROOT / "docs/commands.md") if block.text.startswith("[  0.")]
    result = project.configure('gates.a = { run = "true", inputs = ["*.toml"] }').check("--verbose")
    assert without_numbers(LOG_LINE.fullmatch(line)[1] for line in sample.splitlines()) <= without_numbers(
        logged(result)
    )
