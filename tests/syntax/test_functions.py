import inspect
from textwrap import dedent

import pytest

from truegreen.syntax.languages import language_of


def test_positions_count_utf16_units_and_no_byte_order_mark():
    [span] = language_of("a.js").function_spans("\ufeffconst s = '😀', f = (x) => { x };".encode())
    assert (span.start, span.body_start, span.end) == ((0, 20), (0, 27), (0, 32))


def test_only_a_body_holds_a_function():
    source = b"function f(a = () => 1) { class C { x = () => 2; m() { return () => 3 } } }\ndeclare function g(): void"
    assert [span.parent for span in language_of("a.ts").function_spans(source)] == [None, None, 0, 0, 3]


def test_a_component_keeps_the_lines_of_its_file():
    source = b"<template><p/></template>\n<script>function a() {}</script>\n<script setup>\nconst b = () => 1</script>"
    assert [span.start for span in language_of("a.vue").function_spans(source)] == [(1, 8), (3, 10)]


def test_python_functions_are_named_as_their_code_objects_are():
    source = dedent("""
        @(
            a
        )
        @b
        async def f(x=lambda: 1):
            class C:
                def \ufb01(self): pass
    """)
    codes = [compile(source, "a.py", "exec")]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
    functions = [code for code in codes if code.co_flags & inspect.CO_NEWLOCALS and code.co_name != "<lambda>"]
    spans = language_of("a.py").function_spans(source.encode())
    assert [(span.first_line, span.name) for span in spans] == [(f.co_firstlineno, f.co_name) for f in functions]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.js", b"function ( {"),
        ("a.rs", b""),
        ("a.css", b""),
        ("a.js", b"a\rb"),
        ("a.py", b"# \xff"),
        ("a.js", b" " * 2**23),
    ],
    ids=["error", "language", "style", "line end", "encoding", "size"],
)
def test_what_is_in_doubt_is_taken_whole(path, content):
    assert language_of(path).function_spans(content) is None


def test_columns_on_one_long_line_count_each_character_by_its_units():
    spans = language_of("a.js").function_spans(("[" + "'é€😀', () => 1, " * 3 + "]").encode())
    assert [span.start for span in spans] == [(0, 9), (0, 26), (0, 43)]
