import click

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
        cleared = clear_distrust()
        click.echo(
            "\n".join(f"Trusted again: {test}" for test in cleared)
            or "No test of this repository is distrusted."
        )
        if not everything:
            return
    before = bytes_kept()
    collect(0 if everything else KEPT_DAYS)
    after = bytes_kept()
    click.echo(f"Freed {max(0, before - after) / 1e6:,.1f} MB, and kept {after / 1e6:,.1f} MB.")
