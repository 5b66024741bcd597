import click

from truegreen.setup.gc import KEPT_DAYS, bytes_kept, collect


@click.command()
@click.option("--all", "everything", is_flag=True, help=f"Also what was used in the last {KEPT_DAYS} days.")
def gc(everything: bool) -> None:
    """Prune old slots, runs, caches and passes."""
    before = bytes_kept()
    collect(0 if everything else KEPT_DAYS)
    after = bytes_kept()
    click.echo(f"Freed {max(0, before - after) / 1e6:,.1f} MB, and kept {after / 1e6:,.1f} MB.")
