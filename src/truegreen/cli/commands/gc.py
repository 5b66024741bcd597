"""The `gc` command."""

import sys

import click

from truegreen.report.text import write
from truegreen.setup.gc import KEPT_DAYS, bytes_kept, clear_distrust, collect


@click.command()
@click.option(
    "--all", "everything", is_flag=True, help=f"Also what was used in the last {KEPT_DAYS} days."
)
@click.option(
    "--trust-again", is_flag=True, help="Reuse passes again for the tests where one proved wrong."
)
def gc(everything: bool, trust_again: bool) -> None:
    """Prune old slots, runs, caches and passes."""
    if trust_again:
        _trust_again()
    if everything:
        _prune(days=0)
    elif not trust_again:
        _prune(days=KEPT_DAYS)


def _trust_again() -> None:
    lines = [f"Trusted again: {test}" for test in clear_distrust()]
    write(sys.stdout, lines or ["No test of this repository is distrusted."])


def _prune(days: float) -> None:
    before = bytes_kept()
    collect(days)
    after = bytes_kept()
    freed = max(0, before - after)
    write(sys.stdout, [f"Freed {freed / 1e6:,.1f} MB, and kept {after / 1e6:,.1f} MB."])
