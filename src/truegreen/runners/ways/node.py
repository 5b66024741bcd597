"""What the probe for Node claims to see, and the parts of a canary that runs in Node.

The code of a way has `fs`, `children`, `threads`, `once` and `require` at hand.
"""

import json

from truegreen.runners.ways.canary import Canary
from truegreen.runners.ways.way import Needs, Place, Shows, Way, escapes, writes

MANIFEST = {"name": "canary", "private": True}
CONFIGS = {"package.json": json.dumps(MANIFEST), "tsconfig.json": "{}"}
DEFINE_REQUIRE = """\
import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
"""
REQUIRE_MODULES = """\
const fs = require("fs");
const children = require("child_process");
const threads = require("worker_threads");
const { once } = require("events");
"""
OPEN_TEST = 'test("canary", async () => {\n'
CLOSE_TEST = "});\n"

_DATA = '"HERE/data.txt"'
FUNCTIONS = """\
function idle() { return "idle"; }
function used() { return "used"; }
function spare() { return "spare"; }
"""
_COMMONJS = {"HERE/module.cjs": FUNCTIONS + "module.exports = { idle, used, spare };\n"}
_MODULE = {"HERE/module.mjs": FUNCTIONS + "export { idle, used, spare };\n"}
_FAILS = {"HERE/module.cjs": 'module.exports = () => new Error("made here");\n'}
_READER = {"HERE/child.cjs": f'require("fs").readFileSync({_DATA});\n'}
_NESTED = {"HERE/inner/data.txt": "data\n"}
_CHILD = '"HERE/child.cjs"'


def _lists(about: str, code: str, *, since: tuple[int, ...] = ()) -> Way:
    return Way(about, code, Shows.LISTED, "HERE", since=since)


def _lists_within(about: str, code: str, *, since: tuple[int, ...] = ()) -> Way:
    return Way(about, code, Shows.LISTED, "HERE/inner", _NESTED, since)


def _misses(about: str, code: str, *, needs: Needs | None = None) -> Way:
    return Way(about, code, Shows.PROBED, "HERE/missing.js", needs=needs)


def _starts(about: str, code: str, *, needs: Needs | None = Needs.BARE_RUNTIME) -> Way:
    """Each costs a process, so a runner tries only one for each native call that they come to."""
    return Way(f"what a child of {about} reads", code, files=_READER, needs=needs)


_READS = (
    Way("readFileSync", f"fs.readFileSync({_DATA})"),
    Way("readFileSync of text", f'fs.readFileSync({_DATA}, "utf8")'),
    Way("readFile with a callback", f"await new Promise((done) => fs.readFile({_DATA}, done))"),
    Way(
        "readFile of text with a callback",
        f'await new Promise((done) => fs.readFile({_DATA}, "utf8", done))',
    ),
    Way("readFile with a promise", f"await fs.promises.readFile({_DATA})"),
    Way("readFile of text with a promise", f'await fs.promises.readFile({_DATA}, "utf8")'),
    Way("a read by URL", f'fs.readFileSync(require("url").pathToFileURL({_DATA}))'),
    Way("a read stream", f'await once(fs.createReadStream({_DATA}).resume(), "close")'),
    Way("openSync", f"fs.closeSync(fs.openSync({_DATA}))"),
    Way("a file handle", f"await (await fs.promises.open({_DATA})).close()"),
    Way("openAsBlob", f"await (await fs.openAsBlob({_DATA})).text()", since=(20,)),
    Way("loadEnvFile", f"process.loadEnvFile({_DATA})", since=(21, 7), needs=Needs.REAL_PROCESS),
    Way("copyFileSync", f'fs.copyFileSync({_DATA}, "HERE/made")'),
    Way(
        "copyFile with a callback",
        f'await new Promise((done) => fs.copyFile({_DATA}, "HERE/made", done))',
    ),
    Way("copyFile with a promise", f'await fs.promises.copyFile({_DATA}, "HERE/made")'),
    Way("cpSync of a file", f'fs.cpSync({_DATA}, "HERE/made")'),
    Way("cpSync of a folder", 'fs.cpSync("HERE", "HERE-copy", { recursive: true })'),
    Way("cp of a folder", 'await fs.promises.cp("HERE", "HERE-copy", { recursive: true })'),
    Way("a size from statSync", f"fs.statSync({_DATA}).size"),
    Way("a size from stat with a callback", f"await new Promise((done) => fs.stat({_DATA}, done))"),
    Way("a size from stat with a promise", f"(await fs.promises.stat({_DATA})).size"),
    Way("a size from lstatSync", f"fs.lstatSync({_DATA}).size"),
)
_LISTINGS = (
    _lists("readdirSync", 'fs.readdirSync("HERE")'),
    _lists("readdir with a callback", 'await new Promise((done) => fs.readdir("HERE", done))'),
    _lists("readdir with a promise", 'await fs.promises.readdir("HERE", { withFileTypes: true })'),
    _lists("opendirSync", 'fs.opendirSync("HERE").closeSync()'),
    _lists("opendir", 'for await (const entry of await fs.promises.opendir("HERE")) entry.name'),
    _lists_within(
        "a recursive readdirSync", 'fs.readdirSync("HERE", { recursive: true })', since=(20, 1)
    ),
    _lists_within(
        "a recursive readdir",
        'await fs.promises.readdir("HERE", { recursive: true })',
        since=(20, 1),
    ),
    _lists_within("globSync", 'fs.globSync("HERE/**/*.txt")', since=(22,)),
    _lists_within(
        "glob",
        'for await (const path of fs.promises.glob("HERE/**/*.txt")) path.length',
        since=(22,),
    ),
)
_LOOKUPS = (
    _misses("existsSync", 'fs.existsSync("HERE/missing.js")'),
    _misses("a failed access", 'await fs.promises.access("HERE/missing.js").catch(() => {})'),
    _misses("a failed stat", 'fs.statSync("HERE/missing.js", { throwIfNoEntry: false })'),
    _misses("a failed read", 'await fs.promises.readFile("HERE/missing.js").catch(() => {})'),
    _misses("a failed require", 'try { require("./HERE/missing"); } catch {}'),
    _misses(
        "a failed import",
        'await import(["./HERE", "missing.js"].join("/")).catch(() => {})',
        needs=Needs.ES_MODULES,
    ),
    Way("a package that is missed", 'try { require("HERE/x"); } catch {}', Shows.PACKAGE, "HERE"),
    Way(
        "a package that an import misses",
        'await import(["HERE", "x"].join("/")).catch(() => {})',
        Shows.PACKAGE,
        "HERE",
        needs=Needs.ES_MODULES,
    ),
    Way(
        "a file that would be required in place of another",
        'require(["./HERE", "module"].join("/"))',
        Shows.PROBED,
        "HERE/module.js",
        {"HERE/module/index.js": "module.exports = 1;\n"},
    ),
)
_WRITES = (
    writes("writeFileSync", 'fs.writeFileSync("HERE/made", "")'),
    writes(
        "writeFile with a callback",
        'await new Promise((done) => fs.writeFile("HERE/made", "", done))',
    ),
    writes("writeFile with a promise", 'await fs.promises.writeFile("HERE/made", "")'),
    writes("a write stream", 'await once(fs.createWriteStream("HERE/made").end(), "close")'),
    writes("mkdir", 'await fs.promises.mkdir("HERE/made")'),
    writes("the target of a copy", f'await fs.promises.copyFile({_DATA}, "HERE/made")'),
    writes("the target of a rename", f'fs.renameSync({_DATA}, "HERE/made")'),
    Way("rmSync", f"fs.rmSync({_DATA})", Shows.WRITTEN),
)
_MODULES = (
    Way("require", 'require("./HERE/module.cjs")', Shows.LOADED, "HERE/module.cjs", _COMMONJS),
    Way(
        "require of JSON",
        'require("./HERE/data.json")',
        path="HERE/data.json",
        files={"HERE/data.json": "{}"},
    ),
    Way(
        "import",
        'await import("./HERE/module.mjs")',
        Shows.LOADED,
        "HERE/module.mjs",
        _MODULE,
        needs=Needs.ES_MODULES,
    ),
    Way(
        "an installed package",
        'require("canary-package")',
        Shows.LENT,
        "node_modules/canary-package/index.js",
        {"node_modules/canary-package/index.js": "module.exports = 1;\n"},
    ),
    Way(
        "a call into CommonJS",
        'require("./HERE/module.cjs").used()',
        Shows.RAN,
        "HERE/module.cjs",
        _COMMONJS,
    ),
    Way(
        "a call into an ES module",
        '(await import("./HERE/module.mjs")).used()',
        Shows.RAN,
        "HERE/module.mjs",
        _MODULE,
        needs=Needs.ES_MODULES,
    ),
    Way(
        "a function's toString",
        'String(require("./HERE/module.cjs").idle)',
        path="HERE/module.cjs",
        files=_COMMONJS,
    ),
    Way(
        "toString of an imported function",
        'String((await import("./HERE/module.mjs")).idle)',
        path="HERE/module.mjs",
        files=_MODULE,
        needs=Needs.ES_MODULES,
    ),
    Way(
        "a look at a stack",
        'require("./HERE/module.cjs")().stack.length',
        path="HERE/module.cjs",
        files=_FAILS,
    ),
    Way(
        "util.getCallSites",
        'require("./HERE/module.cjs")()',
        path="HERE/module.cjs",
        files={"HERE/module.cjs": 'module.exports = () => require("util").getCallSites();\n'},
        since=(23, 3),
    ),
    Way(
        "a module that a package loads",
        'require("HERE")',
        Shows.EXPOSED,
        "HERE/module.cjs",
        _COMMONJS | {"node_modules/HERE/index.js": 'require("../../HERE/module.cjs");\n'},
    ),
)
_CHILDREN = (
    _starts("spawn", f'await once(children.spawn("node", [{_CHILD}]), "close")', needs=None),
    _starts(
        "spawnSync",
        f"children.spawnSync(process.execPath, [{_CHILD}], {{ env: {{}} }})",
        needs=None,
    ),
    _starts("fork", f'await once(children.fork({_CHILD}, {{ execArgv: [] }}), "exit")'),
    _starts("exec", 'await once(children.exec("node HERE/child.cjs"), "close")'),
    _starts("execSync", 'children.execSync("node HERE/child.cjs")'),
    _starts("execFile", f'await once(children.execFile("node", [{_CHILD}]), "close")'),
    _starts("execFileSync", f'children.execFileSync("node", [{_CHILD}])'),
    Way(
        "what a worker reads",
        'await once(new threads.Worker("./HERE/child.cjs"), "exit")',
        files=_READER,
    ),
    Way(
        "what a worker with options of its own reads",
        'await once(new threads.Worker("./HERE/child.cjs", { env: {}, execArgv: [] }), "exit")',
        files=_READER,
        needs=Needs.BARE_RUNTIME,
    ),
    escapes("another program", f'await once(children.spawn("cat", [{_DATA}]), "exit")', needs=None),
    escapes("another program under spawnSync", f'children.spawnSync("cat", [{_DATA}])'),
    escapes("a shell", 'children.execSync("true && cat HERE/data.txt")'),
    Way(
        "node:sqlite",
        'new (require("node:sqlite").DatabaseSync)("HERE/data.db").close()',
        path="HERE/data.db",
        since=(23, 4),
        needs=Needs.BARE_RUNTIME,
        escapes=True,
    ),
)

WAYS = (*_READS, *_LISTINGS, *_LOOKUPS, *_WRITES, *_MODULES, *_CHILDREN)

IMPORTED = Place(
    "a module that a test imports", 'await import("./SOURCE")', "mjs", Needs.ES_MODULES
)
PLACES = (
    IMPORTED,
    Place("a test", 'require("./SOURCE")', "cjs"),
    Place("a child of spawn", 'await once(children.spawn("node", ["SOURCE"]), "close")', "cjs"),
    Place("a child of spawnSync", 'children.spawnSync("node", ["SOURCE"])', "cjs"),
    Place("a worker", 'await once(new threads.Worker("./SOURCE"), "exit")', "cjs"),
)

BARE = Canary(
    configs=CONFIGS,
    file_name="{}.test.mjs",
    head=DEFINE_REQUIRE + REQUIRE_MODULES,
    ways=WAYS,
    places=PLACES,
    offers=tuple(Needs),
)
