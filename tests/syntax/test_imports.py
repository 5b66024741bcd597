"""Each way of naming a module. An expected import is written `FORM specifier`."""

import pytest

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import FILE
from truegreen.syntax.languages import language_for

TYPESCRIPT = {
    'import a, { b } from "a"; import * as c from "c"; import "d"': "STATIC a, STATIC c, STATIC d",
    'export * from "a"; export * as b from "b"; export { c } from "c"': "STATIC a, STATIC b, STATIC c",
    'import a = require("a"); import type b = require("b")': "STATIC a, TYPE b",
    'import type A from "a"; export type { B } from "b"; export type * from "c"': "TYPE a, TYPE b, TYPE c",
    'import { type A } from "a"; export { type B } from "b"': "TYPED a, TYPED b",
    'import type from "a"; import type, { b } from "b"': "STATIC a, STATIC b",
    'import typed from "a"; import type$1 from "b"': "STATIC a, STATIC b",
    'import type /* a default import */ from "a"': "STATIC a",
    'let a: typeof import("a"); let b: import("b").B': "TYPE a, TYPE b",
    'import("a").then(f); (await import("b")).c; import("c").foo': "DYNAMIC a, DYNAMIC b, DYNAMIC c",
    'import(/* chunk */ "a", { with: {} }); import(`b`)': "DYNAMIC a, DYNAMIC b",
    'import(`./${a}.js`); require("./b/" + c)': "DYNAMIC ./….js, STATIC ./b/…",
    'const a = "./a" as const; import(a); require(b ? "b" : "c")': "DYNAMIC ./a, STATIC b, STATIC c",
    'require("\\x61\\u0062\\u{63}")': "STATIC abc",
    'require.resolve("a"); import.meta.resolve("b"); module.require("c")': "DYNAMIC a, DYNAMIC b, STATIC c",
    'const r = createRequire(import.meta.url); r("a"); r.resolve("b")': "STATIC a, DYNAMIC b",
    'module.createRequire(__filename)("a")': "STATIC a",
    'process.getBuiltinModule("fs")': "STATIC fs",
    'vi.mock("a"); jest.mock("b").mock("c")': "MOCK a, MOCK b, MOCK c",
    'vi.doMock(import("a"))': "MOCK a, DYNAMIC a",
    '(import.meta as any).glob("./*")': "GLOB ./*",
    'await vi.importActual<typeof import("a")>("b"); jest.requireActual("c")': "TYPE a, MOCK b, MOCK c",
    'await vi.importActual<A>("a"); t.mock.module("b")': "MOCK a, MOCK b",
    'import.meta.glob<A>(["./a/*", "!./a/b"]); require.context("./c")': "GLOB ./a/*, GLOB ./c/**",
    'new Worker(new URL("./a.js", import.meta.url))': f"WORKER {FILE}/.././a.js",
    '/// <reference path="a.d.ts" />\n/// <reference types="b" />': "TYPE ./a.d.ts, TYPE b",
    "/** @jsxImportSource a */": "STATIC a/jsx-runtime, OPTIONAL a/jsx-dev-runtime",
    "// @vitest-environment ./a.ts": "WORKER ./a.ts",
    'declare module "a" {}': "AUGMENTED a",
    '// import "a"\nconst b = "require(\'b\')", c = `import "c"`, d = /import("d")/; e.require("e")': "",
    'const a = "let b: typeof import(\'b\')"; Array.from("c")': "",
}
PYTHON = {
    "import a.b as c, d\nfrom e.f import g": "STATIC a.b, STATIC d, STATIC e.f",
    "from .. import a": "STATIC ..",
    "def f():\n  try: import a\n  except: from . \\\n b import c": "STATIC a, STATIC .b",
    "if t.TYPE_CHECKING:\n  import a\nelif b:\n  import c": "TYPE a, STATIC c",
    "if not TYPE_CHECKING:\n  import a\nif TYPE_CHECKING or b:\n  import c": "STATIC a, STATIC c",
    "TYPE_CHECKING = True\nif TYPE_CHECKING:\n  import a": "STATIC a",
    'importlib.import_module("a"); __import__("b")': "DYNAMIC a, DYNAMIC b",
    'import_string("a.b:c"); import_module("d.{}".format(e))': "DYNAMIC a.b, DYNAMIC d.…",
    'import_module(str("a"))\ndef find_spec(name): ...': "DYNAMIC a",
    'pytest.importorskip("a")': "DYNAMIC a",
    'import_module(".a", __package__); import_module(".b", package="c")': "DYNAMIC .a, DYNAMIC c.b",
    'import_module(package="c", name=".b")': "DYNAMIC c.b",
    'import_module(f"a.{b}"); import_module("c.%s" % d)': "DYNAMIC a.…, DYNAMIC c.…",
    'pytest_plugins = ["a", "b"]\npytest_plugins += ("c",)': "STATIC a, STATIC b, STATIC c",
    '# import a\n"""import b"""': "",
}
STYLES = {
    '@import "a"; @import url(b.css) screen; @import url("c")': "STYLE a, STYLE b.css, STYLE c",
    '@use "sass:math"; @use "a" as b; @forward "c"; @import "d", "e";': "STYLE a, STYLE c, STYLE d, STYLE e",
    '@import (less, optional) "a";\n@import b, c\n': "STYLE a, STYLE b, STYLE c",
    '.a { composes: b from "./b.css"; mask: url(c.svg), url(#d) }': "STYLE ./b.css, OPTIONAL ./c.svg",
    '/* @import "a"; */ // @import "b";\n@import "https://example.com/c";': "",
    'a { content: "/*" } @import "b"; /* */': "STYLE b",
}
COMPONENTS = {
    '<script src="./a.ts"></script><style src="./b.css" />': "STATIC ./a.ts, STYLE ./b.css",
    '<style lang="scss">@use "a";</style>': "STYLE a",
    '<img src="./a.png"><img src="@/b.png">': "OPTIONAL ./a.png, OPTIONAL @/b.png",
    "{#await import('a') then b}{/await}": "DYNAMIC a",
    '<p>{{ "<script>" }}</p>\n<script>import "a"</script>': "STATIC a",
    '<p title="<!--" />\n<script>import "a"</script>\n<!-- b -->': "STATIC a",
}
CASES = [
    (language, code, expected)
    for language, table in [
        (Dialect.TYPESCRIPT, TYPESCRIPT),
        (Dialect.PYTHON, PYTHON),
        (Dialect.STYLE, STYLES),
        (Dialect.COMPONENT, COMPONENTS),
    ]
    for code, expected in table.items()
]


@pytest.mark.parametrize(("language", "code", "expected"), CASES)
def test_imports(language, code, expected):
    facts = language_for(language).facts(code.encode())
    found = {f"{found.form.name} {found.specifier}" for found in facts.imports}
    if language is Dialect.COMPONENT:
        found -= {name.replace(name.split()[0], "OPTIONAL") for name in found if "OPTIONAL" not in name}
    assert found == set(filter(None, expected.split(", ")))
    assert (facts.opening, facts.unknown) == (None, None)


@pytest.mark.parametrize(("language", "code", "_"), CASES)
def test_a_byte_order_mark_and_crlf_change_nothing(language, code, _):
    windows = b"\xef\xbb\xbf" + code.encode().replace(b"\n", b"\r\n")
    assert language_for(language).facts(windows) == language_for(language).facts(code.encode())
