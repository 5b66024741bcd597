"""Removes what the container engines keep for us."""

from contextlib import suppress

from truegreen.model.verdict import Refusal
from truegreen.sandbox.containers.client import CLIENTS, LABEL
from truegreen.sandbox.containers.image import BUILT
from truegreen.state.files import remove
from truegreen.state.folders import cache_home
from truegreen.state.locks import try_lock


def prune(before: float) -> None:
    """Installs and built images that were last used before then, and containers that a crash of the machine stopped."""
    for lock in cache_home().glob("installs/*.lock"):
        record = lock.with_suffix(".json")
        with try_lock(lock) as held:
            if held and (not record.exists() or record.stat().st_mtime < before):
                remove(record)
                remove(lock.with_suffix(""))
    for context in cache_home().glob("images/*.context"):
        with try_lock(context.with_suffix(".lock")) as held:
            if held:
                remove(context)
    for kind in CLIENTS.values():
        client, records = kind(), list(cache_home().glob(f"images/{kind.name}-*.name"))
        with suppress(Refusal):  # An engine that is away now keeps its things until next time.
            if records and client.require():
                client.call(
                    "container", "prune", "--force", f"--filter=label={LABEL}", "--filter=until=1h"
                )
            for record in records:
                if record.stat().st_mtime < before:
                    if (name := record.read_text()).startswith(f"{BUILT}:"):
                        client.call("rmi", name)
                    remove(record)
