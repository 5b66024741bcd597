"""Fields of manifests and configs, of the project and of the packages beside it, and who heeds them."""

from functools import partial

from tests.differential.features import Feature, javascript, python
from tests.differential.features.javascript import CHILDREN, FS, JEST, MODULE, REQUIRE, VITEST, field, module, setting
from tests.differential.files import CONFIG, Append, Swap

_feature = partial(Feature, kind="a manifest or config")
_sibling = partial(Feature, kind="another package")
_setting = partial(Feature, kind=CONFIG)

_PACKAGE, _PYPROJECT = "package.json", "pyproject.toml"
_RATE, _OTHER_RATE = "export const RATE = 1001;", "export const RATE = 7;"
_FROM_A_VARIABLE = {MODULE: module("return process.env.THIS;")}
_READ_MANIFEST = 'JSON.parse(process.getBuiltinModule("fs").readFileSync("package.json", "utf8"))'


def _releases(path):
    return {f"release {version}": {path: Swap("1.0.0", version)} for version in ("1.0.1", "2.0.0")}


def _major_version(name, files, needs="npm"):
    return _feature(name, files, _releases(_PACKAGE), needs=needs, value="1")


def _conditions(prefix):
    """Two conditions that both hold, so that only their order decides."""
    return f'{{ "node": "./{prefix}live.js", "default": "./{prefix}next.js" }}'


def _reordered(path, prefix):
    swapped = f'{{ "default": "./{prefix}next.js", "node": "./{prefix}live.js" }}'
    return {
        "reorder conditions": {path: Swap(_conditions(prefix), swapped)},
        "add a condition": {
            path: Swap(_conditions(prefix), _conditions(prefix).replace("{", '{ "types": "./gone.d.ts",'))
        },
    }


def _conditional(name, specifier, line, **more_edits):
    files = {
        MODULE: module(f'import {{ RATE }} from "{specifier}";', "return RATE;"),
        "src/THIS-live.js": _RATE,
        "src/THIS-next.js": _OTHER_RATE,
        **field(line),
    }
    return _feature(name, files, _reordered(_PACKAGE, "src/THIS-") | more_edits, needs="npm")


def _beside_it(name, folder, needs):
    """A package that the project loads by its path, and one that it does not use."""
    used, unused = f"{folder}/THIS-kit", f"{folder}/THIS-site"
    manifest = '{ "version": "1.0.0", "type": "commonjs", "main": "live.js" }'
    files = {
        MODULE: module(REQUIRE, f'return require("../{used}").RATE;'),
        f"{used}/package.json": manifest,
        f"{used}/live.js": "exports.RATE = 1001;",
        f"{used}/next.js": "exports.RATE = 7;",
        f"{unused}/package.json": manifest,
        f"{unused}/tsconfig.json": '{ "compilerOptions": { "strict": true } }',
    }
    edits = {
        "change the main file of a package in use": {f"{used}/package.json": Swap("live", "next")},
        "release a package in use": {f"{used}/package.json": Swap("1.0.0", "1.1.0")},
        "spoil the manifest of a package in use": {f"{used}/package.json": Swap(",", "")},
        "spoil the manifest of another package": {f"{unused}/package.json": Swap(",", "")},
        "change the main file of another package": {f"{unused}/package.json": Swap("live", "next")},
        "change the tsconfig of another package": {f"{unused}/tsconfig.json": Swap("true", "false")},
    }
    return _sibling(name, files, edits, needs=needs)


_PLAN = "class Base { rate = 1001; }\nexport class Plan extends Base { rate: number; }"
_ASSIGNS = '{ "compilerOptions": { "useDefineForClassFields": false } }'
_VARIABLE = {CONFIG: Swap("[gates.unit]", '[gates.unit]\nset_env.THIS = "1001"')}
_VARIABLE_EDITS = {
    "change a variable": {CONFIG: Swap('THIS = "1001"', 'THIS = "7"')},
    "add a variable": {CONFIG: Swap("[gates.unit]", '[gates.unit]\nset_env.THIS_more = "7"', unless="_more")},
}
_COMMENTS = {"leave a TODO": {CONFIG: Append("# TODO")}, "leave a note": {CONFIG: Append("# A note.")}}

IN_JAVASCRIPT = [
    _major_version(
        "the version, read", {MODULE: module(FS, 'return JSON.parse(fs.readFileSync("package.json")).version[0];')}
    ),
    _major_version(
        "the version, imported",
        {
            MODULE: module(
                'import manifest from "../package.json" with { type: "json" };', "return manifest.version[0];"
            )
        },
    ),
    _major_version("the version, required", {MODULE: module(REQUIRE, 'return require("../package.json").version[0];')}),
    _major_version(
        "the version, from grep",
        {
            MODULE: module(
                CHILDREN, r'return String(children.execSync("grep -m1 version package.json")).match(/\d/)[0];'
            )
        },
    ),
    _major_version("the version, from npm", {MODULE: module("return process.env.npm_package_version[0];")}, "npm-test"),
    _major_version(
        "the version, in vitest's config",
        _FROM_A_VARIABLE | setting(VITEST, f"env: {{ THIS: {_READ_MANIFEST}.version[0] }},"),
        "vitest",
    ),
    _major_version(
        "the version, which vitest's config imports",
        _FROM_A_VARIABLE | setting(VITEST, 'env: { THIS: (await import("./package.json")).version[0] },'),
        "vitest",
    ),
    _major_version(
        "the version, in jest's config",
        {MODULE: module("return globalThis.THIS;")}
        | setting(JEST, 'globals: { THIS: require("./package.json").version[0] },'),
        "jest",
    ),
    _feature(
        "the scripts",
        {MODULE: module(FS, 'return "deploy" in JSON.parse(fs.readFileSync("package.json")).scripts;')},
        {
            f"add the script {name}": {_PACKAGE: Swap('"scripts": {', f'"scripts": {{ "{name}": "true",')}
            for name in ("deploy", "format")
        },
        needs="npm",
        value="false",
    ),
    _conditional("conditions of imports", "#THIS", f'"imports": {{ "#THIS": {_conditions("src/THIS-")} }}'),
    _conditional(
        "conditions of exports",
        "shop/THIS",
        f'"exports": {{ "./THIS": {_conditions("src/THIS-")} }}',
        rename={_PACKAGE: Swap('"shop"', '"store"')},
    ),
    _feature(
        "jest's section",
        {
            MODULE: module("return globalThis.THIS;"),
            _PACKAGE: Swap('"maxWorkers"', '"globals": { "THIS": 1001, "unused": true }, "maxWorkers"'),
        },
        {
            "change a global": {_PACKAGE: Swap('"THIS": 1001', '"THIS": 7')},
            "change an unused global": {_PACKAGE: Swap('"unused": true', '"unused": false')},
        },
        needs="jest-section",
    ),
    _feature(
        "a folder that could have a manifest",
        {
            MODULE: module('import { RATE } from "./THIS-parts/deep/rates.js";', "return RATE;"),
            "src/THIS-parts/deep/rates.js": _RATE,
        },
        {
            f"make {folder} {kind}": {
                f"src/THIS-parts/{folder}/package.json".replace("/./", "/"): f'{{ "type": "{kind}" }}'
            }
            for folder in (".", "deep", "other")
            for kind in ("module", "commonjs")
        },
    ),
    _feature(
        "a tsconfig further up",
        {
            MODULE: module('import { Plan } from "./THIS-types/deep/plan.ts";', "return new Plan().rate;"),
            "src/THIS-types/deep/plan.ts": _PLAN,
            "src/THIS-types/tsconfig.json": _ASSIGNS,
        },
        {
            "add a nearer tsconfig": {"src/THIS-types/deep/tsconfig.json": _ASSIGNS.replace("false", "true")},
            "add a tsconfig elsewhere": {"src/THIS-types/other/tsconfig.json": _ASSIGNS.replace("false", "true")},
            "leave the file out": {"src/THIS-types/tsconfig.json": Swap("{", '{ "include": ["other"],')},
            "be strict": {"src/THIS-types/tsconfig.json": Swap('{ "use', '{ "strict": true, "use')},
        },
        needs="vitest",
    ),
    _feature(
        "a tsconfig's base, which a test reads too",
        {
            MODULE: module('import { Plan } from "./THIS-types/plan.ts";', "return new Plan().rate;"),
            "src/THIS-types/plan.ts": _PLAN,
            "src/THIS-types/tsconfig.json": '{ "extends": "../../support/THIS/base" }',
            "support/THIS/base.json": _ASSIGNS,
            "tests/THIS-json.test.js": f"""
                {FS}
                test("parses", () => JSON.parse(fs.readFileSync("support/THIS/base.json")));
            """,
        },
        {
            "change how fields compile": {"support/THIS/base.json": Swap("false", "true")},
            "be strict": {"support/THIS/base.json": Swap('{ "use', '{ "strict": true, "use')},
        },
        needs="vitest",
    ),
    _feature(
        "a tsconfig's paths",
        {
            MODULE: module('import { RATE } from "./THIS-types/index.ts";', "return RATE;"),
            "src/THIS-types/index.ts": 'export { RATE } from "@THIS/rates";',
            "src/THIS-types/live/rates.ts": _RATE,
            "src/THIS-types/next/rates.ts": _OTHER_RATE,
            "src/THIS-types/tsconfig.json": '{ "extends": "./base.json" }',
            "src/THIS-types/base.json": '{ "compilerOptions": { "paths": { "@THIS/*": ["./new/*", "./live/*"] } } }',
            VITEST: Swap("default {", "default { resolve: { tsconfigPaths: true },"),
        },
        {
            "point a path elsewhere": {"src/THIS-types/base.json": Swap("live", "next")},
            "add a path": {"src/THIS-types/base.json": Swap('{ "@THIS', '{ "@more": ["./more"], "@THIS')},
            "extend nothing": {"src/THIS-types/tsconfig.json": "{}"},
            "fill the first of two paths": {"src/THIS-types/new/rates.ts": _OTHER_RATE},
        },
        needs="vitest4",
    ),
    _feature(
        "vite's env files",
        {MODULE: module("return import.meta.env.VITE_THIS;"), ".env": "VITE_THIS=1001"},
        {
            "change a variable": {".env": Swap("1001", "7")},
            "override it for tests": {".env.test": "VITE_THIS=7"},
            "override it for production": {".env.production": "VITE_THIS=7"},
        },
        needs="vitest",
    ),
    _feature(
        "an env file that may be missing",
        {MODULE: module('try { process.loadEnvFile(".env.THIS"); } catch {}\n  return process.env.THIS ?? 1001;')},
        {"add it": {".env.THIS": "THIS=7"}, "add a sample": {".env.THIS.sample": "THIS=7"}},
        needs="node-test",
    ),
    _beside_it("packages below", "packages", "npm"),
    _beside_it("packages beside", "..", "npm nested"),
    _sibling(
        "another package's tsconfig",
        {
            MODULE: module('import { Plan } from "../packages/THIS/plan.ts";', "return new Plan().rate;"),
            "packages/THIS/package.json": '{ "type": "module" }',
            "packages/THIS/plan.ts": _PLAN,
            "packages/THIS/tsconfig.json": '{ "extends": "../THIS-base/tsconfig.json" }',
            "packages/THIS-base/package.json": "{}",
            "packages/THIS-base/tsconfig.json": _ASSIGNS,
        },
        {
            "change how fields compile": {"packages/THIS-base/tsconfig.json": Swap("false", "true")},
            "be strict": {"packages/THIS-base/tsconfig.json": Swap('{ "use', '{ "strict": true, "use')},
        },
        needs="vitest",
    ),
    _setting("a variable of the gate", _FROM_A_VARIABLE | _VARIABLE, _VARIABLE_EDITS, needs="runner"),
    _setting(
        "the text of truegreen.toml",
        {MODULE: javascript.module(FS, f'return fs.readFileSync("{CONFIG}", "utf8").includes("TODO");')},
        _COMMENTS,
        needs="root",
        value="false",
    ),
]

_TEXT = 'from pathlib import Path\ndef text(path="pyproject.toml"):\n    return Path(path).read_text()'
_MAJOR = """.partition('version = "')[2][0]"""
_RUFF = {_PYPROJECT: Append("[tool.ruff.THIS]\nwidth = 1001\nquotes = 'single'")}

IN_PYTHON = [
    _feature(
        "the version in pyproject.toml",
        {python.MODULE: python.module(_TEXT, f"return text(){_MAJOR}")},
        _releases(_PYPROJECT),
        needs="pip",
        value="1",
    ),
    _feature(
        "the version, which a conftest reads",
        {
            python.MODULE: python.module("import os", 'return os.environ["THIS"]'),
            python.CONFTEST: Append(
                f'import os, pathlib\nos.environ["THIS"] = pathlib.Path("pyproject.toml").read_text(){_MAJOR}'
            ),
        },
        _releases(_PYPROJECT),
        needs="pytest",
        value="1",
    ),
    _feature(
        "a linter's table",
        {python.MODULE: python.module(_TEXT, 'return text().partition("width = ")[2][:4]'), **_RUFF},
        {
            "change the width": {_PYPROJECT: Swap("width = 1001", "width = 7")},
            "change the quotes": {_PYPROJECT: Swap("single", "double")},
        },
        needs="pip",
    ),
    _feature(
        "pytest's table",
        {
            python.MODULE: python.module("import warnings", 'return warnings.warn("THIS") or 1001'),
            _PYPROJECT: Swap("testpaths =", 'filterwarnings = ["error:THIS", "ignore:THIS"]\ntestpaths ='),
        },
        {
            "reorder filters": {_PYPROJECT: Swap('"error:THIS", "ignore:THIS"', '"ignore:THIS", "error:THIS"')},
            "add a filter": {_PYPROJECT: Swap('"error:THIS"', '"ignore:more", "error:THIS"')},
        },
        needs="pytest-table",
    ),
    _sibling(
        "another package's pyproject.toml",
        {
            python.MODULE: python.module(_TEXT, f'return text("packages/THIS-kit/pyproject.toml"){_MAJOR}'),
            "packages/THIS-kit/pyproject.toml": '[project]\nname = "kit"\nversion = "1.0.0"',
            "packages/THIS-site/pyproject.toml": '[project]\nname = "site"\nversion = "1.0.0"',
        },
        {
            "release a package in use": {"packages/THIS-kit/pyproject.toml": Swap("1.0.0", "2.0.0")},
            "release another package": {"packages/THIS-site/pyproject.toml": Swap("1.0.0", "2.0.0")},
        },
        value="1",
    ),
    _setting(
        "a variable of the gate",
        {python.MODULE: python.module("import os", 'return os.environ["THIS"]'), **_VARIABLE},
        _VARIABLE_EDITS,
        needs="runner",
    ),
    _setting(
        "the text of truegreen.toml",
        {python.MODULE: python.module(_TEXT, f'return "TODO" in text("{CONFIG}")')},
        _COMMENTS,
        needs="root",
        value="False",
    ),
]
