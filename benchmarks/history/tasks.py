"""Replays a monorepo's last first-parent commits through truegreen and through its task runner, such as nx or turbo.

Both start with a warm cache, and keep it. The peer's command runs every task, so its exit status is the truth.
The clone needs its dependencies installed, and is only read. Exits with 1 if truegreen passes what the peer fails.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.history.checks import Check, check_with_ledger
from benchmarks.history.copies import CannotReplay, Clone, Commit, Copy, Finished, side_by_side
from benchmarks.history.scratch import replay_folder
from truegreen.state.machine import usable_cores

# No daemon, cloud, telemetry or update check. As in a gate, `pnpm run` starts no install.
_PEER_VARIABLES = {
    "NX_DAEMON": "false",
    "NX_NO_CLOUD": "true",
    "NX_TUI": "false",
    "TURBO_DAEMON": "false",
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "DO_NOT_TRACK": "1",
    "pnpm_config_verify_deps_before_run": "false",
}


@dataclass(frozen=True)
class Pair:
    """What both sides made of one commit."""

    commit: Commit
    ours: Check
    peer: Finished

    @property
    def is_missed(self) -> bool:
        return self.ours.verdict == "pass" and self.peer.status != 0

    @property
    def is_green(self) -> bool:
        return self.ours.verdict == "pass" and self.peer.status == 0

    def lines(self) -> list[str]:
        ran = [gate for gate in self.ours.gates if gate["action"] == "run"]
        lines = [
            f"{self.commit.id[:8]} {self.commit.subject[:70]}",
            f"  truegreen {self.ours.verdict} in {self.ours.seconds:.1f} s, {len(ran)} of {len(self.ours.gates)} gates;"
            f" the peer exits with {self.peer.status} in {self.peer.seconds:.1f} s",
        ]
        lines += self.ours.costliest_reasons()
        if blocking := [gate["name"] for gate in self.ours.gates if gate["status"] in ("fail", "incomplete")]:
            lines.append(f"  blocked by {', '.join(blocking)}")
        if self.peer.status:
            lines += [f"  | {line}" for line in self.peer.last_words.strip().splitlines()[-8:]]
        return lines


def _replay(options: argparse.Namespace, scratch: Path) -> list[Pair]:
    clone = Clone(options.clone.resolve(), options.install)
    first, *commits = clone.last_commits(options.commits + 1, options.last)
    if not commits:
        raise CannotReplay("The clone has fewer than two commits.")
    ours = Copy(clone, scratch / "ours", options.config.read_text())
    peer = Copy(clone, scratch / "peer")

    def judge(commit: Commit) -> Pair:
        pair = Pair(commit, check_with_ledger(ours), peer.run("sh", "-c", options.peer, **_PEER_VARIABLES))
        print("\n".join(pair.lines()), flush=True)
        return pair

    side_by_side(first, ours.start_at, peer.start_at)
    print(f"Warming up, on {usable_cores()} cores:")
    judge(first)
    pairs = []
    for commit in commits:
        side_by_side(commit, ours.stage, peer.stage)
        pairs.append(judge(commit))
        ours.commit()
        peer.commit()
        print(f"  {_summary('So far', pairs)}", flush=True)
    return pairs


def _summary(label: str, pairs: list[Pair]) -> str:
    if not pairs:
        return f"{label}: none"
    ours = sum(pair.ours.seconds for pair in pairs)
    peer = sum(pair.peer.seconds for pair in pairs)
    return f"{label} ({len(pairs)}): truegreen {ours:.1f} s, the peer {peer:.1f} s, ratio {ours / peer:.2f}"


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history.tasks", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--peer", required=True, metavar="COMMAND", help="a shell command that runs every task")
    parser.add_argument("--config", required=True, type=Path, metavar="FILE", help="a truegreen.toml for every commit")
    parser.add_argument("--commits", type=int, default=30, metavar="N", help="how many (default: 30)")
    parser.add_argument("--last", default="HEAD", metavar="COMMIT", help="the newest of them (default: HEAD)")
    parser.add_argument("--install", metavar="COMMAND", help="a shell command for when the dependencies change")
    options = parser.parse_args()
    if options.commits < 1:
        parser.error("--commits must be at least 1")
    if not options.config.is_file():
        parser.error(f"{options.config} is not a file")
    return options


def main() -> int:
    options = _parse_options()
    with replay_folder() as scratch:
        pairs = _replay(options, scratch)
    print(_summary("All commits", pairs))
    print(_summary("Those that both sides pass", [pair for pair in pairs if pair.is_green]))
    missed = [pair.commit.id[:8] for pair in pairs if pair.is_missed]
    print(f"Passed although the peer fails: {', '.join(missed) or 'none'}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
