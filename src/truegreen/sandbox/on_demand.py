"""The parts of the sandbox that few checks need, each imported on its first use.

Every commit waits for this package's imports. Engines are loaded by the table in `engines.py`.
"""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.sandbox.protocol import Child, Launcher, SandboxSpec
from truegreen.state.cache import Cache

if TYPE_CHECKING:
    from truegreen.sandbox.shared.pool import SharedCopy


def start_hiding_secrets(
    launcher: Launcher, argv: Sequence[str], env: Mapping[str, str], stdout: Path | None, log: Path
) -> Child:
    """Start a child whose log never holds a secret. This loads `tempfile`."""
    from truegreen.sandbox.secret_logs import FilteredChild

    return FilteredChild(launcher, argv, env, stdout, log)


def share_dependencies(
    spec: SandboxSpec, folders: Sequence[str], root: Path
) -> "SharedCopy | None":
    """See `shared.pool.share`. A machine with overlays has no need of that package."""
    from truegreen.sandbox.shared.pool import share

    return share(spec, folders, root)


def listening_ports() -> dict[int, list[Path]]:
    """See `listeners.listening_ports`. This loads psutil."""
    from truegreen.sandbox import listeners

    return listeners.listening_ports()


def program_fingerprint(program: Path, cache: Cache) -> object:
    """Identify a program by its content, which only a shared ledger needs."""
    from truegreen.project.installed import content_hashes

    return content_hashes.program_fingerprint(program, cache)


def dockerfile_instructions(text: str) -> list[tuple[str, str]]:
    """Each instruction's name, in upper case, and its arguments. This loads the parser."""
    from dockerfile_parse import DockerfileParser

    parser = DockerfileParser(fileobj=io.BytesIO(text.encode()))
    return [(step["instruction"], step["value"]) for step in parser.structure]


def parse_jsonc(content: bytes) -> object:
    """Read JSON with comments. This loads the parser."""
    from truegreen.syntax import jsonc

    return jsonc.parse_jsonc(content)
