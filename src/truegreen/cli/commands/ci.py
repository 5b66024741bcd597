"""The `ci` command."""

import sys
from pathlib import Path

import click

from truegreen.features.guards.gates import contract_gates
from truegreen.report.text import write
from truegreen.setup.workflow.file import USUAL_PATH, WorkflowFiles

_MOST_JOBS = 256  # In one matrix of GitHub's.


@click.command()
@click.option(
    "--shards",
    type=click.IntRange(1, _MOST_JOBS),
    metavar="N",
    help="Spread the tests over N machines.",
)
@click.option(
    "--main",
    type=click.Choice(["all", "affected"]),
    help="What runs on the main branch. By default, all.",
)
@click.option("--branch", metavar="NAME", help="The main branch, if it is not origin's default.")
@click.option(
    "--source",
    metavar="URL",
    help="Where pip finds truegreen: a URL, or a path in this repository.",
)
@click.option("--runs-on", metavar="LABEL", help="The runner, which must be like GitHub's Ubuntu.")
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help=f"By default, {USUAL_PATH}."
)
@click.option("--print", "only_print", is_flag=True, help="Print the workflow, and write nothing.")
@click.option("--force", is_flag=True, help="Replace a workflow that was edited.")
def ci(output: Path | None, only_print: bool, force: bool, **options: object) -> None:
    """Write a GitHub Actions workflow for this config.

    It keeps the options that it was last written with.
    """
    given = {name: value for name, value in options.items() if value is not None}
    workflow = WorkflowFiles(given, output, contract_gates)
    if not only_print:
        write(sys.stdout, [workflow.save(force=force), *workflow.notes])
        return
    sys.stdout.write(workflow.main.text)
    weekly = workflow.weekly.name
    note = f"Without --print, {weekly} is written too, which calls this each Monday."
    write(sys.stderr, [note, *workflow.notes])
