"""Opens a session while the rest is imported. Git takes about as long as Python, and both can work at once."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from truegreen.check.request import Request
from truegreen.state.parallel import in_background

if TYPE_CHECKING:
    from truegreen.check.session import Session


def open_session(request: Request) -> Callable[[], "Session"]:
    """Call it before importing anything more. It returns a function that waits for the session."""
    snapshot = in_background(request.snapshot)
    from truegreen.check.session import Session

    return in_background(lambda: Session(request, snapshot()).looking_back())
