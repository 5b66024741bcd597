"""The type of `[services.NAME]`: a server, such as a database, that a gate's tests talk to."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from truegreen.config.table import Seconds, Table, Words

# A string is run by the shell.
Command = Annotated[str, Meta(pattern=r"\S")] | Words


class Service(Table, frozen=True):
    """It has either `run` or `image`, and at least one of `port` and `ready`."""

    run: Command | None = None
    image: Annotated[str, Meta(pattern=r"^[^\s-]\S*$")] | None = None
    # In place of the image's own command.
    command: Words | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    ready: Command | None = None
    # Runs once the service is ready, with the gate's tools.
    setup: Command | None = None
    set_env: dict[str, str] = {}
    timeout: Seconds = 60
    # The user's word that no test file can be helped or harmed by what another leaves in it.
    independent_tests: bool = False

    @property
    def commands(self) -> Iterator[str | tuple[str, ...]]:
        """All the commands that it states."""
        return filter(None, (self.run, self.command, self.ready, self.setup))
