"""What opens a file by its text alone, and what must not."""

import random

import msgspec
import pytest

from tests.syntax.test_imports import CASES
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import Facts
from truegreen.syntax.languages import language_for
from truegreen.syntax.parsing import SIZE_LIMIT

TS, PY = Dialect.TYPESCRIPT, Dialect.PYTHON

UNKNOWN = [
    (TS, "import(name)"),
    (TS, "require(`${root}/a`)"),
    (TS, 'const a = "./a"; function f(a) { return import(a) }'),
    (TS, 'const a = "./a"; function f({ a }) { return import(a) }'),
    (TS, 'let a = "./a"; a = b; import(a)'),
    (TS, 'let a = "./a"; ({ a } = b); import(a)'),
    (TS, 'const a = "./a"; for (const a of b) import(a)'),
    (TS, "names.map(require)"),
    (TS, "f({ require })"),
    (TS, "export const load = createRequire(import.meta.url)"),
    (TS, 'createRequire(other)("./a")'),
    (TS, 'import { createRequire as make } from "node:module"'),
    (TS, "const { resolve } = import.meta"),
    (TS, "jest.requireActual(name)"),
    (TS, "new Worker(url)"),
    (TS, 'import { Worker as Thread } from "node:worker_threads"'),
    (TS, 'import.meta.glob("./*", { base: "../a" })'),
    (TS, 'new Function("m", "return import(m)")'),
    (Dialect.STYLE, '@import "@{theme}/a";'),
    (Dialect.COMPONENT, "{#await import(name) then a}{/await}"),
    (PY, "importlib.import_module(name)"),
    (PY, 'name = "a"\ndef f(name): import_module(name)'),
    (PY, 'name = "a"\nfor name in names: import_module(name)'),
    (PY, "from importlib import import_module as load"),
    (PY, "map(import_module, names)"),
    (PY, '__import__("a", fromlist=["b"])'),
    (PY, "pytest_plugins = find()"),
    (PY, "from base import pytest_plugins"),
    (PY, 'import_module("..a", __name__)'),
]
OPEN = [
    (TS, "eval(code)"),
    (TS, "(0, eval)(code)"),
    (TS, "new Function(code)"),
    (TS, 'Deno.readTextFile("a")'),
    (TS, "const { readDir } = Deno"),
    (TS, "globalThis.Bun.spawn(a)"),
    (TS, "process.loadEnvFile()"),
    (TS, 'import { register } from "node:module"'),
    (TS, 'import { run, it } from "node:test"'),
    (TS, "expect(a).toMatchFileSnapshot(b)"),
    (TS, 'const = ; import { from "./a"'),
    (TS, 'const a = `\nimport b from "./b"'),
    (Dialect.STYLE, '@import "tailwindcss";'),
    (PY, "open(a)"),
    (PY, "map(open, a)"),
    (PY, "a.open()"),
    (PY, "(a / b).read_text()"),
    (PY, "a.exists()"),
    (PY, "import os as o\no.listdir(a)"),
    (PY, "import os.path\nos.path.isfile(a)"),
    (PY, "from os import path\npath.getsize(a)"),
    (PY, "from os import system"),
    (PY, "from os import *"),
    (PY, "import os\ngetattr(os, a)"),
    (PY, "import sys\nsys.path.insert(0, a)"),
    (PY, "from importlib import resources"),
    (PY, "import importlib.util\nimportlib.util.spec_from_file_location(a, b)"),
    (PY, "import numpy as np\nnp.load(a)"),
    (PY, "from xml.etree import ElementTree as T\nT.parse(a)"),
    (PY, "pd.read_csv(a)"),
    (PY, "from jinja2 import FileSystemLoader"),
    (PY, "def test_a(pytester): pass"),
    (PY, "exec(code)"),
    (PY, "a = f(b,\nfrom c import d"),
]
CLOSED = [
    (TS, 'if (typeof require === "function" && require.main === module) f()'),
    (TS, 'Deno.test("a", (t: Deno.TestContext) => Deno.env.get("A")); typeof Bun'),
    (TS, 'a instanceof Function; let b: Function; new Function("return this"); c.eval(d)'),
    (TS, 'import { it } from "node:test"; const run = () => app.run(); run()'),
    (TS, "const { env } = import.meta; (import.meta as any).env; typeof import.meta"),
    (TS, "fn.mock.calls; server.mock(route); const a = { require: 1, import: 2 }"),
    (TS, "// eval(code), Deno.open() and require(name)"),
    (TS, 'import a from "./a"\nconst b = 1 +* 2'),
    (PY, 'import os, sys\nos.environ["A"]; os.path.join(a, b); sys.argv; sys.platform'),
    (PY, "from os import getenv\nfrom importlib import import_module\nfrom io import StringIO"),
    (PY, "def f(open, close): return open + bar.open"),
    (PY, "model.eval(); f(open=1); ast.walk(a)  # open(a)"),
    (PY, "from pathlib import Path\nPath(a).suffix"),
]


@pytest.mark.parametrize(("language", "code"), UNKNOWN)
def test_an_unknown_target(language, code):
    facts = language_for(language).facts(code.encode())
    assert facts.unknown
    assert facts.opening is None


@pytest.mark.parametrize(("language", "code"), OPEN)
def test_an_opening(language, code):
    facts = language_for(language).facts(code.encode())
    assert facts.opening or facts.other_runtime


@pytest.mark.parametrize(("language", "code"), CLOSED)
def test_no_opening(language, code):
    facts = language_for(language).facts(code.encode())
    assert (facts.opening, facts.other_runtime, facts.unknown) == (None, None, None)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b" " * (SIZE_LIMIT + 1), "is over 4 MiB, too large to parse"),
        ('import "./a"'.encode("utf-16"), "is not UTF-8 text"),
        ('import "./a"'.encode("utf-16-le"), "is not UTF-8 text"),
        (bytes(range(256)), "is not UTF-8 text"),
    ],
    ids=["huge", "utf-16", "utf-16 without a mark", "binary"],
)
def test_what_cannot_be_read_is_open(content, why):
    assert language_for(TS).facts(content).opening.why == why


@pytest.mark.parametrize(
    "code",
    [
        "import(" + "a + " * 5000 + '"/b")',
        "import(" + "(" * 3000 + "a" + ")" * 3000 + ")",
        "const a = b, b = a; import(a)",
        "const a0 = b;" + "".join(f"const a{n + 1} = a{n} + a{n};" for n in range(50)) + "import(a50)",
    ],
    ids=["long", "deep", "circular", "doubling"],
)
def test_an_extreme_expression_is_an_unknown_target(code):
    assert language_for(TS).facts(code.encode()).unknown


@pytest.mark.parametrize("language", [TS, Dialect.JAVASCRIPT, PY])
def test_damage_elsewhere_never_loses_an_import_silently(language):
    line = "from wanted import a" if language is PY else 'import { a } from "wanted";'
    snippets = [code for kind, code, _ in CASES if (kind is PY) == (language is PY)]
    generator = random.Random(1)
    for _ in range(400):
        before = generator.choice(snippets)
        cut = generator.randrange(len(before))
        source = f"{before[:cut]}{generator.choice('({[<,.=@')}\n{line}\n"
        facts = language_for(language).facts(source.encode())
        assert facts.opening or "wanted" in {found.specifier for found in facts.imports}, source


@pytest.mark.parametrize("language", Dialect)
def test_any_bytes_give_facts_that_can_be_cached(language):
    snippets = [code.encode() for _, code, *_ in (*CASES, *UNKNOWN, *OPEN)]
    snippets += [b"\xff\xfe", b'"\\ud800/a"', b"<script>", b"\r", b'"\\u{ffffffffff}/"']
    generator = random.Random(2)
    for _ in range(400):
        pieces = (generator.choice(snippets) for _ in range(3))
        source = b"".join(piece[generator.randrange(3) * 4 :][: generator.randrange(90)] for piece in pieces)
        facts = language_for(language).facts(source, is_package=True)
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(facts), type=Facts) == facts
