"""What the user asked for."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from truegreen.git.capture import Snapshot
from truegreen.model.shards import Shard, Terms


class Request(Struct, frozen=True, kw_only=True):
    """The tree is the working tree, unless `staged` or `rev` says otherwise."""

    staged: bool = False
    rev: str | None = None
    base: str | None = None
    gates: tuple[str, ...] = ()
    all: bool = False
    stage: Literal["commit", "full"] = "commit"
    only: tuple[str, ...] = ()
    no_browser: bool = False
    serial: bool = False
    keep_going: bool = False
    run_dir: Path | None = None
    # The gates of `[coverage]` leave captures in the run directory. It goes with `all`.
    coverage: bool = False
    # Coverage is compared with no target.
    report_only: bool = False
    plan: Path | None = None
    shard: Shard | None = None
    # Only the guards of these names, or all of them, and the gates that they need.
    guards: tuple[str, ...] | None = None
    publish: bool = False

    @property
    def partial(self) -> bool:
        return bool(self.shard or self.guards) or self.terms(None).partial

    @property
    def leads(self) -> bool:
        """Whether this run owns what is not a gate: the rules, the controls and the guards."""
        return (
            not self.coverage and self.guards is None and (self.shard is None or self.shard.leads)
        )

    def snapshot(self) -> Snapshot:
        return Snapshot(staged=self.staged, revision=self.rev)

    def terms(self, base: str | None) -> Terms:
        own = {name: getattr(self, name) for name in Terms.__struct_fields__ if name != "base"}
        return Terms(**own, base=base)


class Role(Struct, frozen=True):
    """Why a gate is in a check."""

    # Another gate in the check needs it.
    needed: bool = False
    # For a `full` gate in a commit check, the changed paths that bring it in.
    triggers: dict[str, str] | None = None
