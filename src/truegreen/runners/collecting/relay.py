"""Has the sidecar's pages followed while one child drives them."""

import json
from collections.abc import Mapping, Sequence

from truegreen.config.gates import TestGate
from truegreen.runners.protocol import CaptureSink, Job

_NODE = ("node", "--experimental-websocket", "--no-warnings")


def relayed(
    job: Job, collector: CaptureSink, argv: Sequence[str], env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The command and the variables that run a child behind the relay.

    The child alone gets `env`, with its probes.
    """
    test = _test_in(env)
    if not isinstance(job.gate, TestGate):
        # A driver need not be in Node. What its pages leave out, the relay's journal shows.
        collector.complete(test)
    settings = {
        "folder": str(collector.folder),
        "test": test,
        "loopbackName": job.loopback_name,
        "env": {"NODE_OPTIONS": job.env.get("NODE_OPTIONS", ""), **env},
    }
    relay = job.probes / "browser" / "relay.cjs"
    relay_env = {
        "TRUEGREEN_CDP": env["TRUEGREEN_CDP"],
        "TRUEGREEN_BROWSER": env["TRUEGREEN_BROWSER"],
        "TRUEGREEN_RELAY": json.dumps(settings),
        "NODE_OPTIONS": "",
    }
    return [*_NODE, str(relay), *argv], relay_env


def _test_in(env: Mapping[str, str]) -> str:
    """The test file for which these variables have a child collect."""
    settings = json.loads(env.get("TRUEGREEN_JOURNAL", "{}"))
    test: str = settings.get("capture", {}).get("test", "")
    return test
