"""Has the sidecar's pages followed while one child drives them."""

import json
from collections.abc import Mapping, Sequence

from truegreen.config.gates import TestGate
from truegreen.runners.collecting.collector import Collector
from truegreen.runners.protocol import Job


def relayed(
    job: Job, collector: Collector, argv: Sequence[str], env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The command and variables that run a child behind the relay. The child alone gets `env`, with its probes."""
    test = json.loads(env.get("TRUEGREEN_JOURNAL", "{}")).get("capture", {}).get("test", "")
    if not isinstance(job.gate, TestGate):
        # A driver need not be in Node. What its pages leave out, the relay's journal shows.
        collector.complete(test)
    theirs = {"NODE_OPTIONS": job.env.get("NODE_OPTIONS", ""), **env}
    settings = {
        "folder": str(collector.folder),
        "test": test,
        "loopbackName": job.loopback_name,
        "env": theirs,
    }
    relay = [
        "node",
        "--experimental-websocket",
        "--no-warnings",
        str(job.probes / "browser" / "relay.cjs"),
    ]
    own = {name: env[name] for name in ("TRUEGREEN_CDP", "TRUEGREEN_BROWSER")}
    return [*relay, *argv], own | {"NODE_OPTIONS": "", "TRUEGREEN_RELAY": json.dumps(settings)}
