"""The raw evidence of coverage, as a gate leaves it in its folder of captures.

That folder holds `layer.json`, the capture files that it names, and `texts/`.

A capture of JavaScript is a document like those of `NODE_V8_COVERAGE`: `{"result": [SCRIPT, ...]}`,
where a script has V8's `scriptId`, `url` and `functions`. A script also has `text`: the name in
`texts/` of the very source that V8 compiled, to which its offsets refer. It has `map`, a name in
the same folder, if its source map is not inside that source. A file in `texts/` is named by the
SHA-256 of its bytes, which are UTF-8.
"""

from typing import Literal

from msgspec import Struct

from truegreen.model.verdict import Diagnostic

LAYER = "layer.json"
TEXTS = "texts"


class Capture(Struct, frozen=True, kw_only=True):
    """One file of counters, and the test that it is credited to."""

    # Its path within the gate's folder.
    file: str
    kind: Literal["v8", "python"] = "v8"
    # The test file that it speaks for, and the scenario if it speaks for only one.
    test: str
    title: str = ""
    # Captures with the same instance are checkpoints of one isolate, in which a `scriptId` means
    # one script.
    instance: str


class Layer(Struct, frozen=True, kw_only=True):
    """What one gate, or one shard of it, collected."""

    gate: str
    tree: str
    # The tree's root as the tests saw it, which is how their URLs and source maps name its files.
    root: str
    # Such as {"node": "24.1.0"}.
    runtimes: dict[str, str] = {}
    captures: list[Capture] = []
    # Its scripts have no `text`, so each is taken to be the file that its URL names, if their
    # lengths agree.
    unverified: bool = False
    # Each process or scenario that ran and left no capture, or only a part of one.
    missing: list[Diagnostic] = []
