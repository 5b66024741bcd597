"""What `init` says of the services that it proposes: in the config, and as it ends."""

import json

from truegreen.setup.services.proposal import Proposed


def notes_on(name: str, proposed: Proposed) -> list[str]:
    """The lines of the comment above a service's table."""
    lines = [f"From {proposed.source}. It starts empty, so put migrations into its `setup`."]
    if proposed.lack:
        lines.append(f"Left out, since {proposed.lack}.")
    if not proposed.users:
        lines.append(f"Give it to a gate with services = {json.dumps([name])}.")
    lines.append("Its tests all run together, unless it has independent_tests = true.")
    return lines


def summary_of(services: dict[str, Proposed]) -> list[str]:
    """A line for each service."""
    lines = []
    for name, proposed in services.items():
        state = "is written, and no gate uses it yet"
        if proposed.lack:
            state = f"is commented out: {proposed.lack}"
        elif proposed.users:
            state = f"starts empty for {', '.join(proposed.users)}: put migrations into its `setup`"
        lines.append(f"The service {name}, from {proposed.source}, {state}.")
    return lines
