"""The traces and screenshots that a test left in the run directory."""

import base64
import shlex
from pathlib import Path

from msgspec import Struct

from truegreen.execute.rundir import file_in_run
from truegreen.model.outcome import Attachment
from truegreen.model.plan import TestEntry

_MOST_PICTURE_BYTES = 2 * 2**20


class Kept(Struct, frozen=True):
    """An attachment that is really there."""

    attachment: Attachment
    file: Path

    @property
    def command(self) -> str | None:
        """What opens it, unless it is a picture."""
        if self.attachment.kind == "trace":
            return f"npx playwright show-trace {shlex.quote(str(self.file))}"
        return None

    def picture(self) -> str | None:
        """A screenshot as an address that holds it whole. None for a very large one."""
        if self.attachment.kind != "screenshot" or self.file.stat().st_size > _MOST_PICTURE_BYTES:
            return None
        return f"data:image/png;base64,{base64.b64encode(self.file.read_bytes()).decode()}"


def kept_attachments(run_dir: str, gate: str, test: TestEntry) -> list[Kept]:
    """Those of a test's attachments that the run has kept."""
    kept = []
    for attachment in test.attachments:
        if file := file_in_run(run_dir, "artifacts", gate, attachment.path):
            kept.append(Kept(attachment, file))
    return kept


def attachment_lines(kept: list[Kept]) -> list[str]:
    """Where each is, and for a trace, how to open it."""
    return [f"{one.attachment.kind}: {one.command or one.file}" for one in kept]
