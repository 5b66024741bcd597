"""The self-test of the probe under node:test."""

from truegreen.runners.ways import node
from truegreen.runners.ways.canary import Canary
from truegreen.runners.ways.way import Needs

_IMPORT_TEST = 'import test from "node:test";\n'

CANARY = Canary(
    configs=node.CONFIGS,
    file_name="{}.test.mjs",
    head=_IMPORT_TEST + node.DEFINE_REQUIRE + node.REQUIRE_MODULES + node.OPEN_TEST,
    tail=node.CLOSE_TEST,
    ways=node.WAYS,
    places=node.PLACES,
    offers=(Needs.ES_MODULES, Needs.REAL_PROCESS),
)
