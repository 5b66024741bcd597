"""Installed packages that code loads, or only looks for."""

from tests.differential.features import Feature, python
from tests.differential.features.javascript import CHILDREN, FS, JEST, MODULE, REQUIRE, VITEST, module, setting
from tests.differential.files import File, Swap
from tests.differential.installs import npm_package, python_package

_KIND = "an installed package"
_RATE, _OTHER_RATE = "exports.RATE = 1001;", "exports.RATE = 7;"
_LIB = npm_package("THIS-lib", _RATE)
_INDEX, _MANIFEST = "node_modules/THIS-lib/index.js", "node_modules/THIS-lib/package.json"
_IMPORTS = {MODULE: module('import lib from "THIS-lib";', "return lib.RATE;")}
_RELEASE = {"install a release with another rate": {_INDEX: Swap("1001", "7")}}
_REMOVAL = {"remove a package in use": dict.fromkeys(_LIB)}
_ARRIVAL = {"install a package that is looked for": npm_package("THIS-fast", _OTHER_RATE)}
_DEEP = npm_package("THIS-deep", _RATE)


def _npm(name, files, edits, needs="npm", value="1001"):
    spare = npm_package("THIS-spare", _RATE)
    harmless = {
        "install a release of an unused package": {"node_modules/THIS-spare/index.js": Swap("1001", "7")},
        "remove an unused package": dict.fromkeys(spare),
    }
    return Feature(name, spare | files, edits | harmless, needs=needs, value=value, kind=_KIND)


IN_JAVASCRIPT = [
    _npm(
        "a package",
        _IMPORTS | _LIB,
        _RELEASE
        | _REMOVAL
        | {
            "install a release with another main file": {
                _MANIFEST: Swap('"name"', '"main": "next.js", "name"'),
                "node_modules/THIS-lib/next.js": _OTHER_RATE,
            },
            "install a release that exports nothing": {_MANIFEST: Swap('"name"', '"exports": {}, "name"')},
        },
    ),
    _npm(
        "a package's dependency",
        _IMPORTS
        | npm_package("THIS-lib", 'exports.RATE = require("THIS-deep").RATE;', dependencies={"THIS-deep": "*"})
        | _DEEP,
        {
            "install a release of a dependency": {"node_modules/THIS-deep/index.js": Swap("1001", "7")},
            "nest another release": npm_package("THIS-deep", _OTHER_RATE, below="THIS-lib"),
            "nest the same release": npm_package("THIS-deep", _RATE, below="THIS-lib"),
        },
    ),
    _npm(
        "a package's data",
        _IMPORTS
        | npm_package("THIS-lib", 'exports.RATE = Number(require("fs").readFileSync(__dirname + "/rate.txt"));')
        | {"node_modules/THIS-lib/rate.txt": "1001"},
        {"install a release with other data": {"node_modules/THIS-lib/rate.txt": Swap("1001", "7")}},
    ),
    _npm(
        "a package that a package looks for",
        _IMPORTS | npm_package("THIS-lib", _RATE + '\ntry { exports.RATE = require("THIS-fast").RATE; } catch {}'),
        _ARRIVAL,
    ),
    _npm(
        "an import that may fail",
        {MODULE: module('try { return (await import(["THIS", "fast"].join("-"))).RATE; } catch { return 1001; }')},
        _ARRIVAL,
    ),
    _npm(
        "a package that is only resolved",
        {MODULE: module(REQUIRE, 'try { return require.resolve("THIS-lib") && 1001; } catch {}')} | _LIB,
        _RELEASE | _REMOVAL,
    ),
    _npm(
        "plugins that are found by their names",
        {MODULE: module(FS, 'return fs.readdirSync("node_modules").includes("THIS-fast");')},
        _ARRIVAL,
        value="false",
    ),
    _npm(
        "a package that a program reads",
        {MODULE: module(CHILDREN, f'return String(children.execSync("grep -o [0-9]* {_INDEX}")).trim();')} | _LIB,
        _RELEASE | _REMOVAL,
    ),
    _npm(
        "the lockfile's text",
        {MODULE: module(FS, 'return fs.readFileSync("package-lock.json", "utf8").includes("THIS-fast");')},
        _ARRIVAL,
        value="false",
    ),
    _npm(
        "a package that vitest's config loads",
        {MODULE: module("return process.env.THIS;")}
        | _LIB
        | setting(VITEST, 'env: { THIS: (await import("THIS-lib")).RATE },'),
        _RELEASE | _REMOVAL,
        needs="vitest",
    ),
    _npm(
        "a package that jest's config loads",
        {MODULE: module("return globalThis.THIS;")}
        | _LIB
        | setting(JEST, 'globals: { THIS: require("THIS-lib").RATE },'),
        _RELEASE | _REMOVAL,
        needs="jest",
    ),
    _npm(
        "jest's transformer",
        {MODULE: module('import rate from "./THIS.rate";', "return rate;"), "src/THIS.rate": ""}
        | npm_package("THIS-lib", 'exports.process = () => ({ code: "module.exports = 1001;" });')
        | setting(JEST, 'transform: { "[.]rate$": "THIS-lib" },'),
        _RELEASE,
        needs="jest",
    ),
    _npm(
        "vite's plugin",
        {
            MODULE: module('return "RATE_OF_THIS";'),
            VITEST: Swap("default {", 'default { plugins: [(await import("THIS-lib")).default],'),
        }
        | npm_package(
            "THIS-lib", 'module.exports = { name: "rate", transform: (code) => code.replace("RATE_OF_THIS", 1001) };'
        ),
        _RELEASE,
        needs="vitest",
    ),
    Feature(
        "a package of the workspace",
        _IMPORTS
        | {
            "node_modules/THIS-lib": File("../packages/THIS-lib", is_link=True),
            "packages/THIS-lib/package.json": """
                { "name": "THIS-lib", "exports": { "node": "./live.cjs", "default": "./next.cjs" } }
            """,
            "packages/THIS-lib/live.cjs": _RATE,
            "packages/THIS-lib/next.cjs": _OTHER_RATE,
        },
        {
            "drop a condition": {"packages/THIS-lib/package.json": Swap('"node"', '"never"')},
            "copy the package, and keep its name": {"templates/THIS-lib/package.json": '{ "name": "THIS-lib" }'},
            "describe the package": {"packages/THIS-lib/package.json": Swap("{", '{ "description": "Rates",')},
        },
        needs="npm",
        kind="another package",
    ),
]

_PYTHON_LIB = python_package("THIS_lib", "RATE = 1001")
_INIT = "site-packages/THIS_lib/__init__.py"
_PYTHON_RELEASE = {
    "install a release with another rate": {_INIT: Swap("1001", "7")},
    "remove a package in use": {_INIT: None},
}
_FAST = python_package("THIS_fast", "RATE = 7")
_PYTHON_ARRIVAL = {"install a package that is looked for": _FAST}
_SETS = 'import os\nos.environ["THIS"] = "7"'
_GETS = ("import os", 'return os.environ.get("THIS", 1001)')


def _pip(name, lines, files, edits, needs="pip", value="1001"):
    spare = python_package("THIS_spare", "RATE = 1002")
    harmless = {
        "install a release of an unused package": {path: Swap("1002", "7") for path in spare},
        "remove an unused package": dict.fromkeys(spare),
    }
    files = {python.MODULE: python.module(*lines)} | spare | files
    return Feature(name, files, edits | harmless, needs=needs, value=value, kind=_KIND)


IN_PYTHON = [
    _pip("a distribution", ("import THIS_lib", "return THIS_lib.RATE"), _PYTHON_LIB, _PYTHON_RELEASE),
    _pip(
        "a distribution that a distribution looks for",
        ("import THIS_lib", "return THIS_lib.RATE"),
        python_package("THIS_lib", "try:\n    from THIS_fast import RATE\nexcept ImportError:\n    RATE = 1001"),
        _PYTHON_ARRIVAL,
    ),
    _pip(
        "find_spec",
        ("from importlib.util import find_spec", 'return bool(find_spec("THIS_lib")), bool(find_spec("THIS_fast"))'),
        _PYTHON_LIB,
        _PYTHON_RELEASE | _PYTHON_ARRIVAL,
        value="(True, False)",
    ),
    _pip(
        "the metadata of distributions",
        ("from importlib import metadata", 'return len(list(metadata.distributions(name="THIS_fast")))'),
        {},
        _PYTHON_ARRIVAL,
        value="0",
    ),
    _pip(
        "a distribution that a program reads",
        (
            "import subprocess, sysconfig",
            """return subprocess.getoutput(f"cut -c8- {sysconfig.get_path('purelib')}/THIS_lib/__init__.py")""",
        ),
        _PYTHON_LIB,
        _PYTHON_RELEASE,
    ),
    _pip(
        "a plugin that pytest would load",
        _GETS,
        {},
        {
            "install a plugin": python_package("THIS_fast", _SETS)
            | {"site-packages/THIS_fast/entry_points.txt": "[pytest11]\nTHIS = THIS_fast"}
        },
        needs="pytest",
    ),
    _pip(
        "a plugin that pytest loads",
        _GETS,
        python_package("THIS_lib", _SETS.replace("7", "1001"))
        | {"site-packages/THIS_lib/entry_points.txt": "[pytest11]\nTHIS = THIS_lib"},
        {"install a release with another rate": {_INIT: Swap("1001", "7")}},
        needs="pytest",
    ),
    _pip(
        "a hook that Python loads",
        _GETS,
        python_package("THIS_lib", "import THIS_deep")
        | python_package("THIS_deep", _SETS.replace("7", "1001"))
        | {"site-packages/THIS_lib.pth": "import THIS_lib"},
        {"install a release with another rate": {"site-packages/THIS_deep/__init__.py": Swap("1001", "7")}},
    ),
    _pip(
        "a hook that Python would load",
        _GETS,
        {},
        {"install a hook": python_package("THIS_fast", _SETS) | {"site-packages/THIS_fast.pth": "import THIS_fast"}},
    ),
]
