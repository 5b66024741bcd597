"""The self-test of the probe under mocha."""

from truegreen.runners.ways import node
from truegreen.runners.ways.canary import Canary
from truegreen.runners.ways.way import Needs

CANARY = Canary(
    args=("--no-config", "--ui=qunit", "--timeout=0", "*.test.js"),
    configs=node.CONFIGS,
    file_name="{}.test.js",
    head=node.REQUIRE_MODULES + node.OPEN_TEST,
    tail=node.CLOSE_TEST,
    ways=node.WAYS,
    places=node.PLACES,
    offers=(Needs.ES_MODULES, Needs.REAL_PROCESS),
)
