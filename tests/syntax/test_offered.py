"""Which edits to a TypeScript module can alter the types that its importers get."""

import pytest

from truegreen.syntax.globals import may_declare_globals
from truegreen.syntax.javascript.offered import offered_types


def is_same(text):
    """Whether it makes no difference if `@` is a number or a string."""
    before, after = (offered_types("a.ts", text.replace("@", value).encode()) for value in ("1", "'a'"))
    assert before
    return before == after


@pytest.mark.parametrize(
    "text",
    [
        "export function f(): unknown { return @ }",
        "const a = @;\nexport function f(): unknown { return a }",
        "type A = @;\nclass B { b?: A }\nexport const f = (): unknown => new B()",
        "function g() { return @ }\nexport const f = () => g() as unknown",
        "export const a = [@] as unknown[]",
        "const a = @;\ndeclare module './b' { interface B { b: 1 } }\nexport {}",
    ],
)
def test_what_no_importer_can_come_by_does_not_count(text):
    assert is_same(text)


@pytest.mark.parametrize(
    "text",
    [
        "export function f() { return @ }",
        "const a = @;\nconst b = a;\nexport { b }",
        "const a = @;\nexport default a",
        "const a = @;\nexport type A = typeof a",
        "const { a } = { a: @ };\nexport const b = a",
        "const é = @;\nexport const b = é",
        "const $a = @;\nexport const b = $a",
        "interface A { a: @ }\nexport function f(): A { throw 0 }",
        "export class A { private a = @ }",
        "export const a = [@] as const",
        "export const a = [@] satisfies unknown",
        "let a: string | number;\nconst b = (a = @);\nexport const c = a",
        "let a: string | number;\nexport const b = (a = @) as unknown;\nexport const c = a",
        "const global = @",
        "const a = @;\ndeclare global { var b: typeof a }\nexport {}",
    ],
)
def test_all_else_does(text):
    assert not is_same(text)


@pytest.mark.parametrize(
    ("path", "text", "is_global"),
    [
        ("a.ts", "\ufeffexport {}", False),
        ("a.js", "module.exports = 1", False),
        ("a.vue", "<template />", False),
        ("a.d.ts", "declare namespace A {\n  export const a: 1\n}", True),
        ("a.d.ts", "/*\nimport it\n*/\ntype A = import('a').A", True),
        ("a.d.ts", "export as namespace A", True),
        ("a.ts", "export {}\ndeclare module './b' {}", True),
    ],
)
def test_the_text_shows_which_files_may_be_global(path, text, is_global):
    assert may_declare_globals(path, text.encode()) == is_global
