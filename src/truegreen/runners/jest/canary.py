"""The self-test of the probe under jest."""

import json

from truegreen.runners.ways import node
from truegreen.runners.ways.canary import TIMEOUT_MILLISECONDS, Canary
from truegreen.runners.ways.way import Shows, Way

_CONFIG = {
    "transform": {},
    "testRegex": r"\.test\.js$",
    "testTimeout": TIMEOUT_MILLISECONDS,
    "watchman": False,
}

_REQUIRE = 'require("./HERE/module.cjs")'
_MODULE = {"HERE/module.cjs": node.FUNCTIONS + "module.exports = { idle, used, spare };\n"}


def _calls(about: str, code: str) -> Way:
    return Way(about, code, Shows.RAN, "HERE/module.cjs", _MODULE)


_OWN_WAYS = (
    _calls("a call before resetModules", f"{_REQUIRE}.used(); jest.resetModules(); {_REQUIRE}"),
    _calls("a call after resetModules", f"{_REQUIRE}; jest.resetModules(); {_REQUIRE}.used()"),
    _calls("a call in isolateModules", f"{_REQUIRE}; jest.isolateModules(() => {_REQUIRE}.used())"),
)

CANARY = Canary(
    configs={**node.CONFIGS, "package.json": json.dumps({**node.MANIFEST, "jest": _CONFIG})},
    file_name="{}.test.js",
    head=node.REQUIRE_MODULES + node.OPEN_TEST,
    tail=node.CLOSE_TEST,
    ways=(*node.WAYS, *_OWN_WAYS),
    places=node.PLACES,
)
