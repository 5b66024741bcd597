"""The self-test of what Deno's own logs are taken to show. A way's code has `fs` at hand."""

from truegreen.runners.ways import node
from truegreen.runners.ways.canary import Canary
from truegreen.runners.ways.way import Needs, Shows, Way

_DATA = '"HERE/data.txt"'
_MODULE = {"HERE/module.ts": "export const used = (): number => 1;\n"}

_WAYS = (
    Way("Deno.readTextFileSync", f"Deno.readTextFileSync({_DATA})"),
    Way("Deno.readFile", f"await Deno.readFile({_DATA})"),
    Way("Deno.open", f"(await Deno.open({_DATA})).close()"),
    Way("Deno.copyFile", f'await Deno.copyFile({_DATA}, "HERE/made")'),
    Way("a size from Deno.stat", f"(await Deno.stat({_DATA})).size"),
    Way(
        "fetch of a file", 'await (await fetch(new URL("./HERE/data.txt", import.meta.url))).text()'
    ),
    Way("readFileSync of node:fs", f"fs.readFileSync({_DATA})"),
    Way("readFile of node:fs", f"await fs.promises.readFile({_DATA})"),
    Way("Deno.readDir", 'await Array.fromAsync(Deno.readDir("HERE"))', Shows.LISTED, "HERE"),
    Way("readdirSync of node:fs", 'fs.readdirSync("HERE")', Shows.LISTED, "HERE"),
    Way(
        "a failed Deno.stat",
        'await Deno.stat("HERE/missing").catch(() => {})',
        Shows.PROBED,
        "HERE/missing",
    ),
    Way("existsSync of node:fs", 'fs.existsSync("HERE/missing")', Shows.PROBED, "HERE/missing"),
    Way(
        "Deno.writeTextFile",
        'await Deno.writeTextFile("HERE/made", "")',
        Shows.WRITTEN,
        "HERE/made",
    ),
    Way(
        "writeFileSync of node:fs", 'fs.writeFileSync("HERE/made", "")', Shows.WRITTEN, "HERE/made"
    ),
    Way("import", 'await import("./HERE/module.ts")', Shows.LOADED, "HERE/module.ts", _MODULE),
    Way(
        "an import of a computed name",
        'await import(["./HERE", "module.ts"].join("/"))',
        Shows.LOADED,
        "HERE/module.ts",
        _MODULE,
    ),
    Way(
        "a worker's module",
        'const worker = new Worker(new URL("./HERE/worker.js", import.meta.url), '
        '{ type: "module" });\n'
        "await new Promise((done) => (worker.onmessage = done));\n"
        "worker.terminate()",
        Shows.LOADED,
        "HERE/worker.js",
        {"HERE/worker.js": "postMessage(1);\n"},
    ),
    Way(
        "another program",
        f'await new Deno.Command("cat", {{ args: [{_DATA}] }}).output()',
        escapes=True,
    ),
)

CANARY = Canary(
    command=("test",),
    args=("--allow-all", "--no-check"),
    configs={**node.CONFIGS, "deno.json": "{}"},
    file_name="{}.test.mjs",
    head=f'import fs from "node:fs";\nDeno.{node.OPEN_TEST}',
    tail=node.CLOSE_TEST,
    ways=_WAYS,
    places=(node.IMPORTED,),
    offers=(Needs.ES_MODULES,),
)
