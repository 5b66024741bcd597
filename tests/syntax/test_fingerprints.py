"""What an edit changes in a fingerprint: nothing, some bodies, some names, or the top level."""

import pytest
from msgspec import structs

from truegreen.plan.reuse.edits import Edit, edit_between
from truegreen.syntax.languages import language_of


def changed(extension, old, new):
    before, after = (language_of(f"a.{extension}").fingerprint(text.encode()) for text in (old, new))
    if before is None or after is None:
        return "whole"
    edit = edit_between(before, after)
    if structs.replace(edit, texts={}) == Edit(top_changed=False):
        return "nothing"
    if edit.top_changed or edit.requests:
        return "top" if edit.top_changed else "imports"
    return " ".join(sorted({*edit.names, *edit.exports})) or " ".join(f"{name}()" for name in edit.bodies.values())


SAME = [
    ("js", "f(a, b);g('x')", '// Why.\nf(\n  a, /* b */ b,\n)\ng("x");'),
    ("js", "function f() { return [1, 2] }", "function f() {\r\n  return [1, 2,];\r\n}"),
    ("jsx", "f(<p>\n  a\n</p>)", "f(<p>\n      a\n    </p>)"),
    ("ts", "function f(a) { return g(a) }", "function f<T>(a: T): T { return g<T>(a!) as T }"),
    ("ts", "export {}; f()", "import type { A } from 'a'; export type B = A; interface C {} declare const d: 1; f()"),
    ("ts", "export class A { m(x) {} }", "export class A implements B { m(x: 1): void; m(x) {} }"),
    ("ts", "import { a } from 'a'; a()", "import { a, type B } from 'a'; a()"),
    ("ts", "interface A<out T> {} f('\\\\')", "interface A<in T> {} f('\\\\')"),
    ("ts", "f()", "// @ts-expect-error\nf()"),
    ("py", "def f(a):\n    return g(a, 'x')", '# Why.\ndef f(\n  a,\n):  # So.\n  return g(a, \\\n "x",)'),
    ("py", "class A(B):\n  x = 1\ny = f()", "class A(B):\n  x = 1\n  'Of x.'\ny = f()\n'Of y.'"),
    ("vue", "<script>f(1)</script>", "<script>\n// Why.\nf(1);</script>"),
]

DIFFERENT = [
    # Layout that means something.
    ("js", "function f() { return 1 }", "function f() { return\n1 }", "f()"),
    ("js", "function f() { return /* */ 1 }", "function f() { return /*\n*/ 1 }", "f()"),
    ("js", "a;\n(b)", "a\n(b)", "top"),
    ("js", "a++\nb", "a\n++b", "top"),
    ("js", "for (;; a) b", "for (; a;) b", "top"),
    ("js", "if (a); b", "if (a) b", "top"),
    ("js", "f([a,])", "f([a,,])", "top"),
    ("js", "f([])", "f([,])", "top"),
    ("js", "f(`a ${b}`)", "f(`a  ${b}`)", "top"),
    ("js", "f(`// a`)", "f(`// b`)", "top"),
    ("js", "f(/ a/)", "f(/  a/)", "top"),
    ("js", "f(a.b)", "f(a?.b)", "top"),
    ("jsx", "f(<p><a/> <b/></p>)", "f(<p><a/><b/></p>)", "top"),
    ("jsx", "f(<p><a/> <b/></p>)", "f(<p><a/>\n<b/></p>)", "top"),
    ("py", "if a:\n  b\n  c", "if a:\n  b\nc", "top"),
    ("py", "f((a))", "f((a,))", "top"),
    ("py", "f(a[b])", "f(a[b,])", "top"),
    ("py", "f(f'{a=}')", "f(f'{a = }')", "top"),
    ("py", "f('a')", "f(b'a')", "top"),
    # Directives and pragmas.
    ("js", "f()", "'use strict'; f()", "top"),
    ("js", "function f() { g() }", "function f() { 'use strict'; g() }", "f"),
    ("jsx", "f(<p/>)", "/** @jsx h */ f(<p/>)", "top"),
    ("js", "f()", "// @vitest-environment jsdom\nf()", "top"),
    ("js", "#!/bin/a\nf()", "#!/bin/b\nf()", "top"),
    ("py", "f()", "# coding: latin-1\nf()", "top"),
    # Types that are not erased, and what a compiler or a loader finds in a function that never runs.
    ("ts", "class A { @d m(x: B) {} }", "class A { @d m(x: C) {} }", "top"),
    ("ts", "const enum E { A }", "const enum E { B, A }", "top"),
    ("ts", "class A { constructor(x) {} }", "class A { constructor(public x) {} }", "A"),
    ("ts", "class A { declare x: 1 }", "class A { x: 1 }", "A"),
    ("ts", "import { a } from 'a'; function f() {}", "import { a } from 'a'; function f() { a }", "imports"),
    ("ts", "import a from 'a'; g(a => { a })", "import a from 'a'; g(a => { a; 1 })", "imports"),
    ("ts", "import type { A } from 'a'", "import { type A } from 'a'", "imports"),
    ("ts", "f()", "f(); export type A = 1", "top"),
    ("js", "import a from 'a'", "import a from 'a' with { type: 'json' }", "top"),
    ("js", "import * as a from 'a'", "import defer * as a from 'a'", "whole"),
    ("js", "function f() {}", "function f() { import.meta.url }", "top"),
    ("js", "function f() {}", "function f() { exports.a = 1 }", "top"),
    ("jsx", "function f() {}", "function f() { <p/> }", "top"),
    ("js", "function f() {}", "function f() { vi.mock('a') }", "whole"),
    ("js", "function f() {}", "function f() { import.meta.glob('*') }", "whole"),
    ("ts", "import a = require('a'); g(() => {})", "import a = require('a'); g(() => { a })", "whole"),
    ("js", "eval('a'); const a = 1", "eval('a'); const a = 2", "whole"),
    ("vue", "<template>a</template><script>f()</script>", "<template>b</template><script>f()</script>", "top"),
    ("vue", "<script setup lang='ts'>f<A>()</script>", "<script setup lang='ts'>f<B>()</script>", "top"),
    ("svelte", "<script>function f() {}</script>", "<script>function f() { a = 1 }</script>", "whole"),
    # What a caller can see of a function without running it.
    ("js", "g(function f() {})", "g(function h() {})", "top"),
    ("js", "g((a) => {})", "g((a = 1) => {})", "top"),
    ("js", "g(() => {})", "g(async () => {})", "top"),
    ("js", "g(function () {})", "g(function* () {})", "top"),
    ("py", "class A(B):\n  def f(): pass", "class A(B):\n  def f(): yield", "top"),
    ("py", "class A(B):\n  def f(): a = 1", "class A(B):\n  def f(): global a; a = 1", "top"),
    ("py", "class A(B):\n  def f(): 'a'", "class A(B):\n  def f(): 'b'", "the docstring or signature of f()"),
    ("py", "class A(B):\n  def f(): 'a'", "class A(B):\n  def f(): '>>> b'", "top"),
    ("py", "class A(B):\n  def f(): f'{a}'", "class A(B):\n  def f(): f'{b}'", "top"),
    ("py", "@d\ndef f(a=1): pass", "@d\ndef f(a: list[int] = 2): pass", "f() the docstring or signature of f()"),
    ("py", "@d\ndef f(a): pass", "@d\ndef f(a=2): pass", "top"),
    ("py", "@d\ndef f(a): pass", "@d\nasync def f(a): pass", "top"),
    ("py", "if a:\n  def f(a): pass", "if a:\n  def f(a: int): pass", "top"),
    ("py", "class A(B):\n  'a'", "class A(B):\n  'b'", "top"),
    ("py", "class A(B):\n  def f(a: B): pass", "class A(B):\n  def f(a: C): pass", "top"),
    ("py", "def f(a):\n  def g(): pass", "def f(a):\n  def g(): a", "f() f() the docstring or signature of g()"),
    # Bodies.
    ("js", "g(() => { 1 }, function f() { 1 })", "g(() => { 2 }, function f() { 1 })", "the function at line 1()"),
    ("js", "function f() { a.b = () => 1 }", "function f() { a.b = () => 2 }", "a.b()"),
    ("js", "class A extends B { m() { 1 } n() {} }", "class A extends B { m() { 2 } n() {} }", "m()"),
    ("js", "function f(a = () => 1) {}", "function f(a = () => 2) {}", "a()"),
    ("py", "class A(B):\n  def f(): 'a'; 1", "class A(B):\n  def f(): 'a'; 2", "f()"),
    ("vue", "<script>function f() { 1 }</script>", "<script>function f() { 2 }</script>", "f()"),
    # Inert declarations, and others.
    ("js", "g()", "function f() {} g(); const a = [1, { b: -2 * 3, c() {} }], m = new Map()", "a f m"),
    ("js", "const a = 1; g()", "const a = 1; const b = Object.freeze({ a }); g()", "b"),
    ("js", "const a = 1; g()", "g(); const a = 1", "a"),
    ("js", "const a = 1", "let a = 1", "a"),
    ("js", "export {}", "export class E extends Error { static a = 1; b = g() }", "E"),
    ("js", "export default 1", "export default 2", "default"),
    *(("js", "", f"const a = {value}", "top") for value in ("b", "g()", "[...b]", "{ [b]: 1 }", "1n + 1", "`${b}`")),
    *(("js", "", f"class A {rest}", "top") for rest in ("extends B {}", "{ static {} }", "{ static a = b }")),
    ("js", "", "var a = 1", "top"),
    ("js", "", "const { a } = {}", "top"),
    ("js", "let a = 1", "let a = 1; const b = a", "top"),
    ("js", "import Map from 'a'", "import Map from 'a'; const m = new Map()", "whole"),
    ("py", "g()", "A: int = -1\ng()\ndef f(a: list[str] = ('x',)) -> None: pass", "A f"),
    ("py", "'Doc.'", "A = 1\n'Doc.'", "A __doc__"),
    ("py", "class A: pass", "class A: pass\nclass B(A):\n  x: int = 1\n  @property\n  def y(s): 1", "A B"),
    ("py", "import enum", "import enum\nclass A(enum.Enum):\n  x = enum.auto()", "A"),
    ("py", "import dataclasses as d", "import dataclasses as d\n@d.dataclass(frozen=True)\nclass A:\n  x: int", "A"),
    ("py", "import enum", "import enum\nclass A(enum.Enum):\n  x = 1\n  def __init__(s, v): 1", "top"),
    ("py", "from a import B", "from a import B\nclass A(B): pass", "top"),
    ("py", "from a import *", "from a import *\nclass A(dict): pass", "top"),
    *(("py", "", f"class A{rest}", "top") for rest in ("(metaclass=M): pass", ": x = y", ": x = f()", ": f()")),
    *(("py", "", f"class A:\n  {member}", "top") for member in ("def __init_subclass__(c): 1", "@d\n  def f(): 1")),
    ("py", "", "import os", "imports"),
    ("py", "A = 1", "A = 1\nimport os", "top"),
    *(
        ("py", "", added, "top")
        for added in ("A = b", "A = {[]: 1}", "__all__ = []", "class TestA: pass", "from a import *")
    ),
    *(("py", "", added, "top") for added in ("@a\ndef f(): pass", "def f(a=b): pass", "def f(a: B): pass")),
]


@pytest.mark.parametrize(("extension", "old", "new"), SAME)
def test_comments_layout_and_erased_types_change_nothing(extension, old, new):
    assert changed(extension, old, new) == "nothing"


@pytest.mark.parametrize(("extension", "old", "new", "expected"), DIFFERENT)
def test_any_other_edit_is_laid_to_the_part_that_can_show_it(extension, old, new, expected):
    assert changed(extension, old, new) == expected


def test_code_too_deep_to_walk_is_taken_whole():
    assert language_of("a.js").fingerprint(b"a" + b" + a" * 5000) is None
