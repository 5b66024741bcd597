"""Removes what the container engines keep for us."""

from contextlib import suppress

from truegreen.model.verdict import Refusal
from truegreen.sandbox.containers.client import LABEL, Client, all_clients
from truegreen.sandbox.containers.image import BUILT_IMAGES
from truegreen.state.files import remove
from truegreen.state.folders import cache_home
from truegreen.state.locks import try_lock


def prune(before: float) -> None:
    """Remove installs and built images last used before that time, and what crashes left."""
    _prune_installs(before)
    _prune_build_contexts()
    for client in all_clients():
        with suppress(Refusal):  # An engine that is away now keeps its things until next time.
            _prune_engine(client, before)


def _prune_installs(before: float) -> None:
    for lock in cache_home().glob("installs/*.lock"):
        record = lock.with_suffix(".json")
        with try_lock(lock) as is_held:
            if not is_held:
                continue
            if not record.exists() or record.stat().st_mtime < before:
                remove(record)
                remove(lock.with_suffix(""))


def _prune_build_contexts() -> None:
    for context in cache_home().glob("images/*.context"):
        with try_lock(context.with_suffix(".lock")) as is_held:
            if is_held:
                remove(context)


def _prune_engine(client: Client, before: float) -> None:
    records = list(cache_home().glob(f"images/{client.name}-*.name"))
    if not records:
        return
    client.require()
    # A container removes itself, unless a crash of the machine stopped it.
    client.call("container", "prune", "--force", f"--filter=label={LABEL}", "--filter=until=1h")
    for record in records:
        if record.stat().st_mtime >= before:
            continue
        name = record.read_text()
        if name.startswith(f"{BUILT_IMAGES}:"):
            client.call("rmi", name)
        remove(record)
