"""The kinds of contract. Each is a module with the kind's name and a function `cases`."""

from importlib import import_module

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import Case


def cases_for(guard: Guard) -> list[Case]:
    """The cases of a contract, of which the first is its example. Only its own kind is loaded."""
    kind = import_module(f"{__name__}.{guard.kind}")
    return list(kind.cases(guard))
