"""Shows a watch where there is no terminal: one line on standard output for each verdict."""

import sys

from truegreen.features.watch.messages import Ended, Failed
from truegreen.model.events import Event
from truegreen.report.text import write


class Lines:
    """A `Display`. All but the verdicts goes to standard error."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._has_shown_failure = False

    def begin(self, *, is_idle: bool) -> None:
        """Only a verdict gets a line."""
        self._has_shown_failure = False

    def take(self, news: Event | Failed) -> None:
        """The first failure is shown at once. The verdict then brings them all."""
        if isinstance(news, Failed) and not self._has_shown_failure:
            self._has_shown_failure = True
            write(sys.stderr, news.lines)

    def end(self, ended: Ended | None) -> None:
        """Print the verdict, after what there is to say of it."""
        if ended is None:
            return
        if self._as_json:
            print(ended.json, flush=True)
        else:
            write(sys.stderr, ended.details)
            write(sys.stdout, [ended.line])
