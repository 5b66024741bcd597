"""What a change takes from the check, for people."""

from truegreen.model.weakening import Weakening

_SHOWN = 20


def weakened_lines(losses: list[Weakening]) -> list[str]:
    more = (
        [f"weakened: ... and {len(losses) - _SHOWN} more; --format json has all"]
        if losses[_SHOWN:]
        else []
    )
    return [*(f"weakened: {loss}" for loss in losses[:_SHOWN]), *more]
