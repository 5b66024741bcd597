"""The grammars' known gaps, and the blocks of components."""

import pytest

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.languages import language_for
from truegreen.syntax.parsing import parse
from truegreen.syntax.script import line_of

TRAPS = [
    "interface A<in T> {}",
    "interface A<out T, in out U extends V, in W = X> {}",
    "interface A<\n  /** docs */\n  in T,\n  // more\n  out U\n> {}",
    'export type * from "./t"',
    'export type * as t from "./t"',
    "class A { static accessor b = 1 }",
    'import defer * as t from "./t"',
    'import source t from "./t"',
    'const t = import.defer("./t")',
    'f<typeof import("./t")>()',
    'type A = import("./t").B<C>',
    'type A = keyof import("./t").B[]',
    'export import t = require("./t")',
    'const a = "\0"',
    'export { a } from "./t" with { type: "json" }',
    'export * from "./t" with {\n type: "json"\n}',
    "type A<B extends string> = `\\`${B}\\``",
    "const a = sql<{ b: number; c: string }>`select ${d}`",
    "for (using a of b) {}",
    "for (await using a of b) {}",
    "interface A {\n  <T>(a: T): B<T>\n  <T, U>(a: T, b: U): void\n}",
    "const f: {\n  (a: A): B\n  /** It's docs. */\n  <T>(a: T): T\n} = dual<\n  <T>(a: T) => T\n>(g)",
]


@pytest.mark.parametrize("code", TRAPS)
def test_a_trap_parses_cleanly_and_loses_no_import(code):
    source = f'{code}\nimport after from "./after"\n'.encode()
    [script] = parse(source, Dialect.TYPESCRIPT)
    facts = language_for(Dialect.TYPESCRIPT).facts(source)
    assert not script.root.has_error
    assert script.root.end_byte == len(source)
    assert (facts.opening, facts.unknown) == (None, None)
    assert [found.specifier for found in facts.imports] == ["./t"] * ("./t" in code) + ["./after"]
    assert facts.imports[-1].line == code.count("\n") + 2


def test_text_is_that_of_the_file_not_of_its_repair():
    [script] = parse(b"interface A<in out T> {}", Dialect.TYPESCRIPT)
    assert script.text(script.root) == "interface A<in out T> {}"


def test_flow_annotations_parse():
    [script] = parse(b'import type { A } from "./a"\nexport const f = (a: A): string => <b />', Dialect.JAVASCRIPT)
    assert not script.root.has_error


def test_each_script_block_keeps_its_lines_and_language():
    source = b"""<!-- <script>commented()</script> -->
<script context="module">first()</script>
<template><script-like /></template>
<script setup lang="ts" generic="T extends A<B>">
second()
</script>
<style>a { color: red }</style>
"""
    found = [
        (script.dialect, script.text(statement), line_of(statement))
        for script in parse(source, Dialect.COMPONENT)
        for statement in script.root.children
    ]
    assert found == [(Dialect.JAVASCRIPT, "first()", 2), (Dialect.TYPESCRIPT, "second()", 5)]
