"""The interpreters in which a probe has run."""

import re

from msgspec import Struct


class Runtime(Struct, frozen=True, order=True):
    """An interpreter, as it describes itself in the first line of each journal."""

    # "Node", "Python" or "Deno".
    name: str
    version: str
    # As children see it.
    executable: str
    # Set once the process has turned out to be vitest, jest or pytest.
    runner_version: str = ""
    # The script that starts that copy of vitest or jest.
    runner_program: str = ""

    @property
    def release(self) -> tuple[int, ...]:
        """The first three numbers of its version, for comparing."""
        return tuple(int(number) for number in re.findall(r"\d+", self.version)[:3])
