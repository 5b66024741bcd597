"""The less common ways to spell a call, a string or a value, which the readers of each language must see through."""

import pytest

FORBID = """[rules.r]\nin = ["a.*"]\nforbid = { call = ["setInterval", "time.sleep", "Clock"], string = ['^a-b$'] }"""
FOUND = [
    ("a.ts", "await setInterval<T>(f)"),
    ("a.ts", 'Reflect.get(globalThis, "setInterval")(f)'),
    ("a.tsx", "export const a = <p><Clock /></p>"),
    ("a.ts", "let every; ({ setInterval: every } = globalThis); every(f)"),
    ("a.ts", "const [every] = [setInterval]; every(f)"),
    ("a.ts", "class A { every = setInterval; m() { this.every(f) } }"),
    ("a.ts", "export @mark(setInterval(f)) class A {}"),
    ("a.ts", "let a: A<,>; setInterval(f)"),
    ("a.ts", 'use("a".concat("-", "b"))'),
    ("a.ts", 'const o = { k: "a" }; use(o.k + "-b")'),
    ("a.ts", f"let f; {''.join(f'f = g{n}(); ' for n in range(30))}f = setInterval; f()"),
    ("a.py", "import time\na, nap = 1, time.sleep\nnap(1)"),
    ("a.py", "import time\na, *b = f(time.sleep(1))"),
    ("a.py", "import time\nnap = doze = time.sleep\nnap(1)"),
    ("a.py", "import time\nb.nap = time.sleep"),
    ("a.py", "import time\n[x for x in y if time.sleep(x)]"),
    ("a.py", "import time\nmatch a:\n  case [1] as b:\n    time.sleep(b)"),
    ("a.py", "use('%s-%s' % ('a', 'b'))"),
    ("a.py", "use('{}-b'.format('a'))"),
    ("a.py", "use('-'.join(['a', 'b']))"),
]
NOT_FOUND = [
    ("a.tsx", "export const a = <setInterval />"),
    ("a.ts", "const [setInterval] = list; setInterval(f)"),
    ("a.ts", 'export { type Clock } from "./b"; export * as b from "./b"'),
    ("a.py", "[time.sleep(1) for time in clocks]"),
]
# Each is ["a", "b"] if it can be known.
VALUES = [
    ("a.ts#K", 'export type K = "a" | "b"', "pass"),
    ("a.ts#K", 'export type K = "a" | "b" | Other', "incomplete"),
    ("a.ts#K.@keys", "export interface K { a: 1; b?: 2 }", "pass"),
    ("a.ts#K.@keys", "export interface K extends Base { a: 1; b: 2 }", "incomplete"),
    ("a.ts#K.@keys", "export const K = { a: 1, b: 2 }; delete K.b", "incomplete"),
    ("a.py#K.@keys", "K = {'a': 1, 'b': 2}\ndef f():\n  del K['b']", "incomplete"),
    ("a.ts#K.list", 'export const K = { list: ["a", "b"], c: 2 }; delete K.c', "pass"),
    ("a.sh#K.@keys", "declare -A K=([a]=1 ['b']=$x)", "pass"),
    ("a.sh#K", "K=(a b)\nread -ra K", "incomplete"),
]


@pytest.mark.parametrize(("path", "code"), FOUND + NOT_FOUND)
def test_what_is_forbidden_is_found_however_it_is_spelled(judge, path, code):
    [rule] = judge(FORBID, {path: code, "b.ts": ""})
    assert (rule.status, rule.diagnostics) == ("fail" if (path, code) in FOUND else "pass", [])


@pytest.mark.parametrize(("selector", "code", "status"), VALUES)
def test_a_value_is_known_or_said_not_to_be(judge, selector, code, status):
    [rule] = judge(f'[rules.r]\nvalues = "{selector}"\nequals = ["a", "b"]', {selector.partition("#")[0]: code})
    assert rule.status == status
