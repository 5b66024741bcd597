"""Imports that a new file may or may not take over."""

from tests.differential.features import Feature, python
from tests.differential.features.javascript import JEST, MODULE, REQUIRE, VITEST, module, setting
from tests.differential.installs import npm_package, python_package

_RATE, _OTHER_RATE = "export const RATE = 1001;", "export const RATE = 7;"


def _contested(name, files, rivals, text, needs=""):
    edits = {f"add {path}": {path: "7" if path.endswith(".json") else text} for path in rivals}
    return Feature(name, files, edits, needs=needs, kind="a new file")


def _importing(specifier):
    return {MODULE: module(f'import {{ RATE }} from "{specifier}";', "return RATE;")}


IN_JAVASCRIPT = [
    _contested(
        "an import with no ending",
        _importing("./THIS-rates") | {"src/THIS-rates.ts": _RATE},
        ["src/THIS-rates.js", "src/THIS-rates.mts", "src/THIS-rates.tsx", "src/THIS-rates/index.ts", "THIS-rates.js"],
        _OTHER_RATE,
        "vitest",
    ),
    _contested(
        "an import of TypeScript as JavaScript",
        _importing("./THIS-all.ts")
        | {"src/THIS-all.ts": 'export * from "./THIS-rates.js";', "src/THIS-rates.ts": _RATE},
        ["src/THIS-rates.js", "src/THIS-rates.mjs", "tests/THIS-rates.js"],
        _OTHER_RATE,
        "vitest",
    ),
    _contested(
        "an alias for a folder",
        _importing("~THIS/rates")
        | {"src/THIS-parts/rates/index.js": _RATE}
        | setting(VITEST, 'alias: { "~THIS": import.meta.dirname + "/src/THIS-parts" },'),
        ["src/THIS-parts/rates.ts", "src/THIS-parts/rates/index.mjs", "src/THIS-parts/rates/index.ts", "src/rates.js"],
        _OTHER_RATE,
        "vitest",
    ),
    _contested(
        "a computed require",
        {MODULE: module(REQUIRE, 'return require(["./THIS", "rates"].join("-"));'), "src/THIS-rates.json": "1001"},
        ["src/THIS-rates.js", "src/THIS-rates/index.js", "src/THIS-rates.cjs", "tools/THIS-rates.js"],
        _OTHER_RATE,
        "node",
    ),
    _contested(
        "jest's module paths",
        _importing("THIS-rates")
        | {"src/THIS-last/THIS-rates.js": _RATE}
        | setting(JEST, 'modulePaths: ["<rootDir>/src/THIS-first", "<rootDir>/src/THIS-last"],'),
        ["src/THIS-first/THIS-rates.js", "src/THIS-rates.js", "src/__mocks__/THIS-rates.js"],
        _OTHER_RATE,
        "jest",
    ),
    _contested(
        "a package that a file could stand in for",
        {MODULE: module('import lib from "THIS-lib";', "return lib.RATE;")}
        | npm_package("THIS-lib", "exports.RATE = 1001;"),
        ["__mocks__/THIS-lib.js", "src/THIS-lib.js", "THIS-lib.js", "THIS-lib/index.js"],
        _OTHER_RATE,
        "npm",
    ),
]

IN_PYTHON = [
    _contested(
        "a module at the top",
        {python.MODULE: python.module("import THIS_rates", "return THIS_rates.RATE"), "THIS_rates.py": "RATE = 1001"},
        ["tests/THIS_rates.py", "THIS_rates/__init__.py", "THIS_rates/more.py", "app/THIS_rates.py"],
        "RATE = 7",
    ),
    _contested(
        "a namespace package",
        {
            python.MODULE: python.module("from THIS_parts import rates", "return rates.RATE"),
            "THIS_parts/rates.py": "RATE = 1001",
        },
        ["THIS_parts.py", "tests/THIS_parts/rates.py", "THIS_parts/__init__.py", "tools/THIS_parts/rates.py"],
        "RATE = 7",
    ),
    _contested(
        "a distribution that a file could stand in for",
        {python.MODULE: python.module("import THIS_lib", "return THIS_lib.RATE")}
        | python_package("THIS_lib", "from THIS_deep import RATE")
        | python_package("THIS_deep", "RATE = 1001"),
        ["THIS_lib.py", "tests/THIS_deep.py", "app/THIS_lib.py", "tools/THIS_deep.py"],
        "RATE = 7",
        "pip",
    ),
]
