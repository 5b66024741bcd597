"""Shows a watch on a terminal, as one screen that is drawn only when it changes."""

from rich.console import Console
from rich.live import Live
from rich.text import Text

from truegreen.features.watch.messages import Ended, Failed
from truegreen.model.events import Event
from truegreen.report.progress import Rows
from truegreen.report.text import for_terminal

_KEYS = "r rerun   a run all   e explain   q quit"
_KEYS_WHILE_EXPLAINING = "r rerun   a run all   e back   q quit"


class Screen:
    """A `Display`. It takes the whole terminal for as long as `live` is entered."""

    def __init__(self) -> None:
        self._console = Console()
        self.live = Live(console=self._console, screen=True, auto_refresh=False)
        self._last: Ended | None = None
        # The gates of the check that is running, if one is.
        self._rows: Rows | None = None
        self._failures: list[str] = []
        self._is_idle = False
        self._is_explaining = False

    @property
    def is_moving(self) -> bool:
        """Whether it shows times that go on."""
        return self._rows is not None

    def begin(self, *, is_idle: bool) -> None:
        """Drop what was shown of an earlier check that is still running."""
        self._rows = Rows()
        self._failures = []
        self._is_idle = is_idle

    def take(self, news: Event | Failed) -> None:
        """Note a failure, or a gate's progress."""
        assert self._rows
        if isinstance(news, Failed):
            self._failures.extend(news.lines)
        else:
            self._rows.take(news)

    def end(self, ended: Ended | None) -> None:
        """Go back to showing a verdict."""
        self._rows = None
        self._last = ended or self._last

    def toggle_explanation(self) -> None:
        """Show why things ran in the last check in place of its failures, or the reverse."""
        self._is_explaining = not self._is_explaining

    def draw(self) -> None:
        """Bring the terminal up to date."""
        width, height = self._console.size
        keys = _KEYS_WHILE_EXPLAINING if self._is_explaining else _KEYS
        body = for_terminal(self._lines(), width, with_colour=not self._console.no_color)
        rows = list(Text.from_ansi("\n".join(body)).wrap(self._console, width))
        room = max(1, height - 2)
        if len(rows) > room:
            more = f"... {len(rows) - room + 1} more lines: `truegreen show` has the last check"
            rows = [*rows[: room - 1], Text(more, no_wrap=True)]
        rows.extend(Text() for _ in range(height - 1 - len(rows)))
        self.live.update(Text("\n").join([*rows, Text(keys, style="dim")]), refresh=True)

    def _lines(self) -> list[str]:
        if self._is_explaining and self._last:
            return [self._heading(), "", *self._last.explanation]
        if self._rows:
            return [self._heading(), "", *self._rows.lines(), "", *self._failures]
        if self._last:
            return [self._heading(), "", *self._last.details]
        return [self._heading()]

    def _heading(self) -> str:
        """An old verdict is never shown as if it were of the tree that is being checked."""
        if self._rows and self._failures:
            return "FAIL so far, and still checking"
        if self._rows and self._is_idle:
            return "PASS, and rerunning the oldest passes while you are away"
        if self._rows or self._last is None:
            return "checking"
        return self._last.line
