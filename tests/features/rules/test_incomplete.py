"""Each way in which a rule can lack its evidence."""
# ruff: noqa: E501  (one case a line)

import pytest

from tests.graph.trees import Link

TIMER = 'from = "a.ts"\nforbid = { call = "setInterval" }\n'
CONNECT = 'from = "a.ts"\nrequire = { call = "db.ts#connect" }\n'
DB = {
    "db.ts": "export function connect() {}\nexport class Db { static open() {} }",
    "a.ts": 'import { connect } from "./db"; connect()',
}
LIST = 'values = "a.ts#A"\nequals = ["x"]\n'
PYTHON = 'values = "a.py#A"\nequals = ["x"]\n'
SHELL = 'values = "a.sh#A"\nequals = ["x"]\n'
EACH = 'each = "a.ts#A[cron]"\nhas = { once = true }\n'

CASES = {
    "an entry is gone": (TIMER, {"b.ts": ""}, "rule-file-gone"),
    "one of two globs is idle": ('in = ["*.ts", "old/**"]\nforbid = { name = "K" }', {"a.ts": ""}, "rule-file-gone"),
    "too few files": (TIMER + "min = 2", {"a.ts": ""}, "rule-too-few"),
    "no file is code": ('in = "*.md"\nforbid = { name = "K" }', {"a.md": ""}, "rule-too-few"),
    "too few entries": (CONNECT + "min_entries = 2", DB, "rule-too-few"),
    "`when` matches nothing": (CONNECT + 'when = { call = "db.ts#Db.open" }', DB, "rule-when-idle"),
    "the guard's file is gone": (TIMER + 'unless = "g.ts#isPrimary"', {"a.ts": ""}, "rule-file-gone"),
    "the guard is gone": (TIMER + 'unless = "db.ts#isPrimary"', DB, "rule-name-gone"),
    "a method is gone": ('in = "*.ts"\nforbid = { call = "db.ts#Db.close" }', DB, "rule-name-gone"),
    "a re-exported name is gone": (TIMER + 'unless = "g.ts#ok"', DB | {"g.ts": 'export { ok } from "./db"'}, "rule-name-gone"),
    "a layer is gone": ('in = "*.ts"\nforbid = { import = "old/**" }', DB, "rule-file-gone"),
    "a subfolder is gone": ('in = "src/**"\nforbid = { import = "src/old" }', {"src/a.ts": ""}, "rule-file-gone"),
    "the owner is gone": (TIMER + 'owner = "t.ts"', {"a.ts": ""}, "rule-file-gone"),
    "the owner lacks a pattern": ('in = "*"\nforbid = { name = ["A", "B"] }\nowner = "a.ts"', {"a.ts": "env.A"}, "rule-owner-idle"),
    "an unresolved import": (TIMER, {"a.ts": 'import "./generated"'}, "rule-unresolved"),
    "an undeclared package": (TIMER, {"a.ts": 'import "@/jobs"'}, "rule-unresolved"),
    "an unresolved Python import": ('in = "*.py"\nforbid = { import = "boto3" }', {"a.py": "from . import gone"}, "rule-unresolved"),
    "a dangling link": (TIMER, {"a.ts": 'import "./b"', "b.ts": Link("gone.ts")}, "rule-unresolved"),
    "a computed import": (TIMER, {"a.ts": "import(name)"}, "rule-computed-import"),
    "a partly computed import": (TIMER, {"a.ts": "import(`plugin-${name}`)"}, "rule-computed-import"),
    "a computed call": (TIMER, {"a.ts": "globalThis[name](f)"}, "rule-computed-call"),
    "an item that is looked for": (EACH, {"a.ts": "const A = [{ cron: 1, once: true }]; A.find(f).once = false"}, "rule-value-unknown"),
    "a language that is not read": (TIMER, {"a.ts": 'import "./b.mdx"', "b.mdx": ""}, "rule-unreadable"),
    "a syntax error": (TIMER, {"a.ts": "function ( {"}, "rule-unreadable"),
    "UTF-16": (TIMER, {"a.ts": "setInterval(f)".encode("utf-16")}, "rule-unreadable"),
    "endless nesting": (TIMER, {"a.ts": "x = " + "[" * 3000 + "]" * 3000}, "rule-unreadable"),
    "the selector's file is gone": (LIST, {"b.ts": ""}, "rule-file-gone"),
    "the selector's name is gone": (LIST, {"a.ts": "const B = ['x']"}, "rule-selector-gone"),
    "an item lacks the key": ('values = "a.json#[*].id"\nequals = [1]', {"a.json": '[{"id": 1}, {}]'}, "rule-selector-gone"),
    "no values": ('values = "a.json#"\nsubset_of = [1]', {"a.json": "[]"}, "rule-too-few"),
    "nothing to be disjoint from": ('values = "a.json#a"\ndisjoint_from = "a.json#b"', {"a.json": '{"a": [1], "b": []}'}, "rule-too-few"),
    "a call": (LIST, {"a.ts": "const A = load()"}, "rule-value-unknown"),
    "an unknown spread": (LIST, {"a.ts": "const A = ['x', ...more]"}, "rule-value-unknown"),
    "a conditional push": (LIST, {"a.ts": "const A = ['x']; if (prod) A.push('y')"}, "rule-value-unknown"),
    "a push in a function": (LIST, {"a.ts": "const A = ['x']; export const add = () => A.push('y')"}, "rule-value-unknown"),
    "a push by another name": (LIST, {"a.ts": "const A = ['x']; function add(l) { l.push('y') }\nadd(A)"}, "rule-value-unknown"),
    "a push by apply()": (LIST, {"a.ts": "const A = ['x']; A.push.apply(A, more)"}, "rule-value-unknown"),
    "a push two calls away": (LIST, {"a.ts": "const A = ['x']; function a(l) { o.b(l) }\nconst o = { b: (l) => l.push('y') }; a(A)"}, "rule-value-unknown"),
    "a push to one of two": (LIST, {"a.ts": "const A = ['x']; const B = x ? A : []; B.push('y')"}, "rule-value-unknown"),
    "a push to what may be it": (LIST, {"a.ts": "const A = ['x']; let B; if (x) B = A; B.push('y')"}, "rule-value-unknown"),
    "a push to what is returned": (LIST, {"a.ts": "const A = ['x']; const get = () => A; get().push('y')"}, "rule-value-unknown"),
    "a push through this": (LIST, {"a.ts": "const C = { o: { l: ['x'] }, grow() { this.o.l.push('y') } }; const A = C.o.l"}, "rule-value-unknown"),
    "a field set through this": (LIST, {"a.ts": "const C = { l: ['x'], reset() { this.l = [] } }; const A = C.l"}, "rule-value-unknown"),
    "an append through cls": (PYTHON, {"a.py": "class P:\n  v = ['x']\n  def grow(cls): cls.v.append('y')\nA = P.v"}, "rule-value-unknown"),
    "a push to a later value": (LIST, {"a.ts": "const C = {}; function f() { C.l.push('y') }\nC.l = ['x']; const A = C.l"}, "rule-value-unknown"),
    "an item that is found first": (EACH, {"a.ts": "const A = [{ cron: 1, once: true }]; const a = A.find(f); a.once = false"}, "rule-value-unknown"),
    "a callback changes the items": (EACH, {"a.ts": "const A = [{ cron: 1, once: true }]; [...A].forEach((a) => { a.once = false })"}, "rule-value-unknown"),
    "a star that may replace it": (PYTHON, {"a.py": "A = ['x']\ntry:\n  from local import *\nexcept ImportError: ..."}, "rule-value-unknown"),
    "a class that changes its field": (PYTHON, {"a.py": "class P:\n  v = ['x']\n  if z: v = ['y']\nA = P.v"}, "rule-value-unknown"),
    "a set changed in place": (PYTHON, {"a.py": "A = {'x'}\nB = A\nB |= {'y'}"}, "rule-value-unknown"),
    "a decorated function": (PYTHON, {"a.py": "@twice\ndef f(): return ['x']\nA = f()"}, "rule-value-unknown"),
    "a loop's variable in shell": (SHELL, {"a.sh": "A=x\nfor A in y; do :; done"}, "rule-value-unknown"),
    "printf in shell": (SHELL, {"a.sh": "A=x\nprintf -v A y"}, "rule-value-unknown"),
    "a quoted export in shell": (SHELL, {"a.sh": "A=x\nexport 'A=y'"}, "rule-value-unknown"),
    "a function that runs later in shell": (SHELL, {"a.sh": "B=x\nf() { A=$B; }\nB=y\nf"}, "rule-value-unknown"),
    "nothing of that type to be disjoint from": ('values = "a.json#"\ndisjoint_from = ["1"]', {"a.json": '[{"id": "1"}, 1]'}, "rule-too-few"),
    "a module that is passed on": (TIMER, {"a.ts": 'const [t] = await Promise.all([import("timers")]); t.setInterval(f)'}, "rule-computed-call"),
    "exports that are passed on": (TIMER, {"a.ts": 'import t from "./t.cjs"; t[name]()', "t.cjs": "module.exports = { every: setInterval }"}, "rule-computed-call"),
    "a conditional Python value": ('values = "a.py#A"\nequals = [1]', {"a.py": "A = [1]\nif x:\n  A = [2]"}, "rule-value-unknown"),
    "a conditional append in shell": (SHELL, {"a.sh": 'A=(x)\n[ -n "$P" ] && A+=(y)'}, "rule-value-unknown"),
    "a glob in shell": (SHELL, {"a.sh": "A=(x dist/*)"}, "rule-value-unknown"),
    "a command in shell": (SHELL, {"a.sh": "A=(x $(ls))"}, "rule-value-unknown"),
    "malformed JSON": ('values = "a.json#"\nequals = [1]', {"a.json": "[1"}, "rule-value-unknown"),
    "malformed YAML": ('values = "a.yml#"\nequals = [1]', {"a.yml": "a: 1\na: 2"}, "rule-value-unknown"),
    "no item passes the filter": (EACH, {"a.ts": "const A = [{ once: true }]"}, "rule-too-few"),
    "a spread may override": (EACH, {"a.ts": "const A = [{ once: true, ...more, cron: 1 }]"}, "rule-value-unknown"),
    "a loop changes the items": (EACH, {"a.ts": "const A = [{ cron: 1, once: true }]; for (const a of A) a.once = false"}, "rule-value-unknown"),
}  # fmt: skip


@pytest.mark.parametrize(("rule", "files", "cause"), CASES.values(), ids=CASES)
def test_missing_evidence_is_incomplete_and_says_why(judge, rule, files, cause):
    [entry] = judge(f"[rules.r]\n{rule}", files)
    assert (entry.status, entry.diagnostics[0].id) == ("incomplete", cause)


def test_declaring_what_cannot_be_seen_completes_a_rule(judge):
    config = f'[select]\nloads = {{ "a.ts" = ["p/*"] }}\n[rules.r]\n{TIMER}external = "virtual:*"'
    files = {"a.ts": 'import "virtual:pwa"; import(name)', "p/x.ts": ""}
    assert judge(config, files)[0].status == "pass"
    assert judge(config, files | {"p/x.ts": "setInterval(f)"})[0].findings[0].chain == ("a.ts", "p/x.ts")


def test_an_exemption_hides_a_finding_and_must_be_used(judge):
    config = f'[rules.r]\n{TIMER}except = {{ "a.ts" = "It is a heartbeat." }}'
    assert judge(config, {"a.ts": "setInterval(f)"})[0].status == "pass"
    [entry] = judge(config, {"a.ts": ""})
    assert (entry.status, entry.findings[0].message) == ("fail", "the exemption for 'a.ts' is unused: remove it")


def test_text_and_values_are_read_through_a_link(judge):
    config = '[rules.r]\nin = "run"\nrequire = { text = "set -e" }\n[rules.v]\nvalues = "run#A"\nequals = ["x"]'
    for text, status in (("A=x; set -e", "pass"), ("A=y # set -e", "fail")):
        entries = judge(config, {"run": Link("real"), "real": f"#!/bin/sh\n{text}"})
        assert [entry.status for entry in entries] == [status, status]


def test_an_item_is_exempt_by_its_name(judge):
    files = {"a.ts": "const A = [{ name: 'sheet', cron: 1 }, { name: 'other', cron: 1 }]"}
    [entry] = judge(f'[rules.r]\n{EACH}except = {{ sheet = "It polls." }}', files)
    assert [finding.message for finding in entry.findings] == ['"other" has no once, which must be true']


def test_a_new_file_changes_what_an_unchanged_one_imports(judge):
    files = {"a.ts": 'import "./b"', "b/index.ts": ""}
    assert judge(f"[rules.r]\n{TIMER}", files)[0].status == "pass"
    assert judge(f"[rules.r]\n{TIMER}", files | {"b.ts": "setInterval(f)"})[0].status == "fail"


def test_an_edited_config_changes_what_an_unchanged_file_imports(judge):
    files = {"a.ts": 'import "x"', "b.ts": "", "c.ts": "setInterval(f)"}
    for target, status in (("b", "pass"), ("c", "fail")):
        config = {"tsconfig.json": f'{{"compilerOptions": {{"paths": {{"x": ["./{target}"]}}}}}}'}
        assert judge(f"[rules.r]\n{TIMER}", files | config)[0].status == status


def test_a_regular_expression_keeps_its_place_in_a_list(judge):
    [rule] = judge('[rules.r]\nvalues = "a.js#SKIP"\nequals = ["a"]', {"a.js": 'export const SKIP = ["a", /b/]'})
    assert rule.status == "incomplete"


def test_a_nested_table_asks_only_for_its_own_keys_and_an_exempt_item_may_be_unknown(judge):
    items = (
        "{ name: 'a', env: { TZ: 'UTC', X: 1 } }, { name: 'b', env: { TZ: 'CET' } }, { name: 'c', env: { TZ: f() } }"
    )
    rule, files = '[rules.r]\neach = "a.ts#A[*]"\nhas = { env = { TZ = "UTC" } }\n', {"a.ts": f"const A = [{items}]"}
    [plain], [excused] = judge(rule, files), judge(rule + 'except = { c = "Set at run time." }', files)
    assert [finding.message for finding in excused.findings] == ['"b" has env.TZ = "CET", which must be "UTC"']
    assert ([found.id for found in plain.diagnostics], list(excused.diagnostics)) == (["rule-value-unknown"], [])


def test_getattr_is_a_call_and_the_member_that_it_gives(judge):
    files = {"a.py": 'class C:\n  x = ["x"]\nA = getattr(C, "x")'}
    [calls] = judge('[rules.r]\nin = "a.py"\nforbid = { call = "getattr" }', files)
    assert (calls.status, judge(f"[rules.r]\n{PYTHON}", files)[0].status) == ("fail", "pass")
    changed = {"a.py": files["a.py"].replace("A =", 'getattr(C, "x").append("y")\nA =')}
    assert judge(f"[rules.r]\n{PYTHON}", changed)[0].status != "pass"
    assert judge(f"[rules.r]\n{LIST}", {"a.ts": 'const B = ["x"], A = (B.push("y"), B)'})[0].status != "pass"
