"""Finds the adapter for a runner. An adapter is imported only when it is asked for."""

from importlib import import_module

from truegreen.runners.protocol import Runner


def runner_for(name: str) -> Runner:
    """Each adapter is the module of its runner's name, and offers `listing` and `run`."""
    adapter: Runner = import_module(
        "truegreen.features.guards.adapter" if name == "contracts" else f"truegreen.runners.{name}"
    )
    return adapter
