"""The self-test of the probe under vitest."""

import json

from truegreen.runners.ways import node
from truegreen.runners.ways.canary import TIMEOUT_MILLISECONDS, Canary
from truegreen.runners.ways.way import Needs, Shows, Way

# The probe arrives in each by another route.
_POOLS = ("forks", "threads")
_PROJECTS = [
    {
        "css": {"postcss": {}},
        "test": {"name": pool, "pool": pool, "globals": True, "testTimeout": TIMEOUT_MILLISECONDS},
    }
    for pool in _POOLS
]
_CONFIG = {"css": {"postcss": {}}, "test": {"projects": _PROJECTS}}
_TYPESCRIPT = node.FUNCTIONS.replace("()", "(): string") + "export { idle, used, spare };\n"
_OWN_WAYS = (
    Way(
        "a file that vite would import in place of another",
        'await import(["./HERE", "module"].join("/"))',
        Shows.PROBED,
        "HERE/module.ts",
        {"HERE/module/index.js": "export default 1;\n"},
    ),
    Way(
        "a call into TypeScript",
        '(await import("./HERE/module.ts")).used()',
        Shows.RAN,
        "HERE/module.ts",
        {"HERE/module.ts": _TYPESCRIPT},
    ),
)

CANARY = Canary(
    configs={
        **node.CONFIGS,
        "vitest.config.mjs": f"export default {json.dumps(_CONFIG)};\n",
        # Before 3.2, vitest has no `projects`.
        "vitest.workspace.json": json.dumps(_PROJECTS),
    },
    projects=_POOLS,
    file_name="{}.test.mjs",
    head=node.DEFINE_REQUIRE + node.REQUIRE_MODULES + node.OPEN_TEST,
    tail=node.CLOSE_TEST,
    ways=(*node.WAYS, *_OWN_WAYS),
    places=node.PLACES,
    offers=(Needs.ES_MODULES,),
)
