"""What the user asked for."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from truegreen.git.capture import Snapshot
from truegreen.model.shards import Shard, Terms


class Request(Struct, frozen=True, kw_only=True):
    """A command's options. The tree is the working tree, unless `staged` or `rev` is given."""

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
    # A person lets this one check pass although the change weakens it.
    allow_weakening: bool = False
    # Nobody waits for this check, and no other check is to.
    is_idle: bool = False

    @property
    def partial(self) -> bool:
        """Whether only some of the gates, tests or guards were asked for."""
        return bool(self.shard or self.guards) or self.terms(None).partial

    @property
    def leads(self) -> bool:
        """Whether this run owns what is not a gate: the rules, the controls and the guards."""
        if self.coverage or self.guards is not None:
            return False
        return self.shard is None or self.shard.leads

    @property
    def is_full(self) -> bool:
        """Whether the gates of the `full` stage run, whatever has changed."""
        return self.all or self.stage == "full"

    def snapshot(self) -> Snapshot:
        """Have git turn what was asked about into a tree."""
        return Snapshot(staged=self.staged, revision=self.rev)

    def terms(self, base: str | None) -> Terms:
        """The options that say what the check covers. `base` is the commit that was named."""
        return Terms(
            gates=self.gates,
            all=self.all,
            stage=self.stage,
            only=self.only,
            no_browser=self.no_browser,
            base=base,
            coverage=self.coverage,
            report_only=self.report_only,
        )
