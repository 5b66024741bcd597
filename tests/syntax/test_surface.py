"""Which edits to a TypeScript file a type checker can notice while it checks another."""

import pytest

from truegreen.syntax.javascript.surface import surface_of


def surfaces(text, old, new):
    assert old in text
    return [surface_of("a.ts", f"export {{}};\n{one}".encode()) for one in (text, text.replace(old, new))]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("export function f(): number { return 1; }", "1", "g(2)"),
        ("export const f = (): number => 1;", "1", "2"),
        ("export function f() { g(1); if (a) return; }", "1", "2"),
        ("export class A { n = 0; constructor() { this.n = 1; } f() { g(1); } }", "1", "2"),
        ("export class A { get n(): number { let own; own = 1; return own; } }", "own", "other"),
        ("export const a = 1;\n  export const b = 2;", "1;", "1; // One.\n  /** Two.\n */"),
    ],
)
def test_what_other_files_cannot_see(text, old, new):
    before, after = surfaces(text, old, new)
    assert before
    assert before == after


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("export function f() { return 1; }", "1", "'1'"),
        ("export function f() { g(); }", "g()", "return g()"),
        ("export function* f() { yield 1; }", "1", "'1'"),
        ("export const f = () => { g(); };", "g()", "throw 1"),
        ("export const o = { f() { g(); } };", "g()", "throw 1"),
        ("export function f(a: number): void {}", "number", "string"),
        ("export class A { n; constructor() { this.n = 1; } }", "1", "'1'"),
        ("export class A { n; 'constructor'() { this.n = 1; } }", "1", "'1'"),
        ("export class A { constructorName() { return 1; } }", "1", "'1'"),
        ("export interface A { n: 'a  b' }", "  ", " "),
        ("export const enum E { A = 1 }", "1", "2"),
        ("let a: 1 | 2; a = 1; export const f = () => a; function g(): void { h(); }", "h()", "a = 2"),
        ("let a: 1 | 2 = 1; ((): void => { a = 2; })(); export const b = a;", "a = 2", "a = 1"),
        ("export const a = g({ f(): void { h(); } });", "h()", "this.h()"),
        ("export function f(): void { g(); }", "g()", "import('globals')"),
        ("export function f(): void { let a: B; }", "B", "import('globals').B"),
        ("// Nothing.\n", "// Nothing.", '/// <reference types="globals" />'),
    ],
)
def test_what_they_can(text, old, new):
    before, after = surfaces(text, old, new)
    assert before
    assert after
    assert before != after


@pytest.mark.parametrize(
    ("path", "text", "is_global"),
    [
        ("a.ts", "export const a = 1; declare const b: 1;", False),
        ("a.ts", "const a = 1;", True),
        ("a.ts", "export {}; declare global { var a: 1; }", True),
        ("a.ts", "export {}; declare module './b' { interface B { a: 1 } }", True),
        ("a.d.ts", "export const a: 1; export as namespace A;", True),
    ],
)
def test_which_files_are_global(path, text, is_global):
    assert surface_of(path, text.encode()).is_global is is_global
