"""The self-test of the probe under jest."""

import json

from truegreen.runners.ways import node
from truegreen.runners.ways.canary import TIMEOUT_MILLISECONDS, Canary

_CONFIG = {
    "transform": {},
    "testRegex": r"\.test\.js$",
    "testTimeout": TIMEOUT_MILLISECONDS,
    "watchman": False,
}

CANARY = Canary(
    configs={**node.CONFIGS, "package.json": json.dumps({**node.MANIFEST, "jest": _CONFIG})},
    file_name="{}.test.js",
    head=node.REQUIRE_MODULES + node.OPEN_TEST,
    tail=node.CLOSE_TEST,
    ways=node.WAYS,
    places=node.PLACES,
)
