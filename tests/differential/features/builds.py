"""Code that uses what another gate has built. The build copies `lib` to `dist`."""

from tests.differential.features import Feature, python
from tests.differential.features.javascript import CHILDREN, FS, MODULE, REQUIRE, module
from tests.differential.files import CONFIG, Append, Swap

_GATES = """\
[gates.build]
dir = "HERE"
run = "cp -R lib dist"
outputs = ["HERE/dist/**"]
[gates.unit]
needs = ["build"]"""
_PAGE = "lib/THIS/rate.md"
_NEW_PAGE = {"build one more page": {"lib/THIS/more.md": "more"}}
_PAGE_EDITS = {"change a built page": {_PAGE: Swap("1001", "7")}, "build one page less": {_PAGE: None}, **_NEW_PAGE}


def _built(name, files, edits, **fields):
    common = {CONFIG: Swap("[gates.unit]", _GATES, unless="needs"), _PAGE: "1001", "lib/THIS-spare.txt": "1002"}
    harmless = {"change an unused built file": {"lib/THIS-spare.txt": Append("more")}}
    return Feature(name, common | files, edits | harmless, kind="a built file", **fields)


def _code_edits(path, idle, statement):
    return {
        "change a built function": {path: Swap("1001", "7")},
        "change an idle built function": {path: Swap("1003", "7")},
        "miswrite an idle built function": {path: Swap("return 1003", idle)},
        "add a statement to a built module": {path: Append(statement)},
    }


_RATES = "lib/THIS/rates.js"
_FUNCTIONS = "export function rate() {\n  return 1001;\n}\nexport function spare() {\n  return 1003;\n}"
_SCRIPT_EDITS = _code_edits(_RATES, "break", "missing();")

IN_JAVASCRIPT = [
    _built(
        "a built module",
        {MODULE: module('import { rate } from "../dist/THIS/rates.js";', "return rate();"), _RATES: _FUNCTIONS},
        _SCRIPT_EDITS
        | {
            f"build a manifest for {kind}": {"lib/package.json": f'{{ "type": "{kind}" }}'}
            for kind in ("module", "commonjs")
        },
    ),
    _built(
        "a built barrel",
        {
            MODULE: module('return (await import("../dist/THIS/index.js")).rate();'),
            "lib/THIS/index.js": 'export * from "./rates.js";',
            _RATES: _FUNCTIONS,
        },
        _SCRIPT_EDITS | {"build one module less": {_RATES: None}},
    ),
    _built(
        "a built folder's index",
        {MODULE: module(REQUIRE, 'return require("../dist/THIS/rates");'), "lib/THIS/rates/index.json": "1001"},
        {"build a file that hides a folder": {"lib/THIS/rates.json": "7"}, **_NEW_PAGE},
        needs="node",
    ),
    _built("a built page", {MODULE: module(FS, 'return Number(fs.readFileSync("dist/THIS/rate.md"));')}, _PAGE_EDITS),
    _built(
        "a built folder", {MODULE: module(FS, 'return fs.readdirSync("dist/THIS").length;')}, _PAGE_EDITS, value="1"
    ),
    _built(
        "a page that is not built",
        {MODULE: module(FS, 'return fs.existsSync("dist/THIS/more.md");')},
        _PAGE_EDITS,
        value="false",
    ),
    _built(
        "a built page that a program reads",
        {MODULE: module(CHILDREN, 'return Number(children.execSync("cat dist/*/rate.md"));')},
        _PAGE_EDITS,
        needs="node",
    ),
]

_PYTHON_RATES = "lib/THIS/rates.py"

IN_PYTHON = [
    _built(
        "a built module",
        {
            python.MODULE: python.module("from dist.THIS.rates import rate", "return rate()"),
            _PYTHON_RATES: "def rate():\n    return 1001\ndef spare():\n    return 1003",
        },
        _code_edits(_PYTHON_RATES, "break", "missing()")
        | {"build a package that hides a module": {"lib/THIS/rates/__init__.py": ""}}
        | {"build an __init__.py": {"lib/THIS/__init__.py": "missing()"}},
    ),
    _built(
        "a built page",
        {python.MODULE: python.module("from pathlib import Path", 'return int(Path("dist/THIS/rate.md").read_text())')},
        _PAGE_EDITS,
    ),
    _built(
        "the size of a built folder",
        {
            python.MODULE: python.module(
                "import os", 'return sum(one.stat().st_size for one in os.scandir("dist/THIS"))'
            )
        },
        _PAGE_EDITS,
        value="5",
    ),
]
