"""Ordinary edits that take a rule's subject out of plain sight, each beside ordinary code that must still pass."""
# ruff: noqa: E501  (one case a line)
# fmt: off

import pytest

UNCERTAIN, HIDDEN, UNKNOWN, UNREAD = "rule-call-uncertain", "rule-computed-call", "rule-value-unknown", "rule-unreadable"
DB = {
    "db.ts": "export async function connect() {}\nexport class Db { drop() {} }\nexport const db = new Db()",
    "db.py": "def connect(): ...\nclass Db:\n  def drop(self): ...",
}
TS, PY = 'import { connect, Db, db } from "./db";\n', "from db import connect, Db\n"
SWALLOWS = "async function attempt(work) { try { await work() } catch (e) { log(e) } }\n"
RETRIES = "async function retry(work) { for (let n = 0; ; n++) try { return await work() } catch (e) { if (n > 2) throw e } }\n"
NUXT = {"nuxt.config.ts": "", "composables/useClock.ts": "export const useClock = () => setInterval(f)"}
LIST = 'export const A = ["x"];\n'
GROW = {"lib.ts": 'export function grow(n, list) { list.push("y") }\nexport const count = (list) => [...list].sort().length'}
HELPER = 'import { ok } from "../ok";\nexport function start() { setInterval(f) }\nif (ok()) start()'

# For each rule: the file or the files, and the status or the first diagnostic.
CASES = {
    'from = "a.ts"\nrequire = { call = "db.ts#connect" }': [
        (TS + "if (prod) await connect()", UNCERTAIN),
        (TS + "prod && connect()", UNCERTAIN),
        (TS + "switch (x) { case 1: connect() }", UNCERTAIN),
        (TS + "try { work() } catch { connect() }", UNCERTAIN),
        (TS + "register(() => connect())", UNCERTAIN),
        (TS + "function* steps() { yield 1; connect() }\nsteps()", UNCERTAIN),
        (TS + "class A { link = connect() }", UNCERTAIN),
        (TS + "if (prod) connect(a); else connect(b)", "pass"),
        (TS + "function main() { if (!url) return; connect() }\nmain()", "pass"),
        (TS + "if (import.meta.url === `file://${process.argv[1]}`) connect()", "pass"),
        (TS + "if (require.main === module) connect()", "pass"),
        (TS + "load().then(() => connect())", "pass"),
        (TS + "await retrying(() => connect())", "pass"),
        (TS + "const run = (work) => work(); run(() => connect())", "pass"),
    ],
    'from = "a.ts"\nrequire = { call = "db.ts#connect", conditional = true }': [
        (TS + "if (prod) await connect()", "pass"),
        (TS + "if (false) await connect()", "fail"),
    ],
    'from = "a.py"\nrequire = { call = "db.connect" }': [
        (PY + "def main(): connect()\ndef main(): ...\nmain()", UNCERTAIN),
        (PY + "def rows(): yield from connect()\nfor row in rows(): use(row)", "pass"),
        (PY + "@contextmanager\ndef link(): yield connect()\nwith link() as it: use(it)", "pass"),
        (PY + "def main(): connect()\nif __name__ == '__main__':\n  main()", "pass"),
        (PY + "class A:\n  def __init__(self): connect()\nclass B(A):\n  def __init__(self): super().__init__()\nB()", "pass"),
    ],
    'from = "a.ts"\nrequire = { call = "db.ts#connect", exits_on_failure = true }': [
        (TS + SWALLOWS + "await attempt(() => connect())", "fail"),
        (TS + "const link = connect(); link.catch(log)", "fail"),
        (TS + "const link = connect(); try { await link } catch {}", "fail"),
        (TS + RETRIES + "await retry(() => connect())", UNCERTAIN),
        (TS + "const link = connect(); await link", "pass"),
        (TS + "async function timed(work) { try { await work() } finally { log() } }\nawait timed(() => connect())", "pass"),
    ],
    'from = "a.py"\nrequire = { call = "db.connect", exits_on_failure = true }': [
        (PY + "def quiet(f):\n  def run():\n    try: f()\n    except Exception: pass\n  return run\n@quiet\ndef main(): connect()\nmain()", "fail"),
        (PY + "def timed(f):\n  def run(): return f()\n  return run\n@timed\ndef main(): connect()\nmain()", "pass"),
    ],
    'from = "a.ts"\nrequire = { call = "db.ts#connect", awaited = true }': [
        (TS + "urls.forEach(async (url) => { await connect(url) })", "fail"),
        (TS + "async function link(url) { await connect(url) }\nurls.forEach((url) => link(url))", "fail"),
        (TS + "await urls.filter(async (url) => await connect(url))", "fail"),
        (TS + "await urls.map(async (url) => { await connect(url) })", "fail"),
        (TS + "setTimeout(async () => { await connect() })", "fail"),
        (TS + "async function go(work) { work() }\nawait go(async () => { await connect() })", "fail"),
        (TS + "async function go(work) { urls.forEach(work) }\nawait go(async () => { await connect() })", "fail"),
        (TS + "async function go(work) { await work() }\nawait go(async () => { await connect() })", "pass"),
        (TS + "await ready().then(async () => { await connect() })", "pass"),
        (TS + "await Promise.all(urls.map(async (url) => { await connect(url) }))", "pass"),
    ],
    'in = "a.ts"\nforbid = { call = "db.ts#Db.drop" }': [
        (TS + "class Mine extends Db {}\nnew Mine().drop()", "fail"),
        (TS + "class Mine extends Db { reset() { super.drop() } }", "fail"),
        (TS + "class Mine extends Db { drop() {} }\nnew Mine().drop()", "pass"),
        ('import type { Db } from "./db"; export const reset = (it: Db) => it.drop()', HIDDEN),
        ('import type { Db } from "./db"; export class S { constructor(private it: Db) {} reset() { this.it.drop() } }', HIDDEN),
        (TS + "const reset = (it) => it.drop(); reset(db)", HIDDEN),
        ({"a.ts": "export const reset = (it) => it.drop()", "b.ts": 'import { reset } from "./a"; export const go = (it) => reset(it)', "c.ts": TS + 'import { go } from "./b"; go(new Db())'}, HIDDEN),
        ({"a.ts": "export class S { constructor(it) { this.it = it } reset() { this.it.drop() } }", "c.ts": TS + 'import { S } from "./a"; new S(db)'}, HIDDEN),
        (TS + "export const rest = (items) => items.drop(1); log(db)", "pass"),
    ],
    'in = "a.py"\nforbid = { call = ["db.Db.drop", "time.sleep"] }': [
        (PY + "class Mine(Db):\n  def reset(self): self.drop()", "fail"),
        (PY + "def reset(it: Db): it.drop()", HIDDEN),
        ("import sys\nsys.modules['time'].sleep(1)", "fail"),
        ("exec(code)", HIDDEN),
        ("def rest(frame): return frame.drop(1)", "pass"),
        ("def nap(clock, time): clock.sleep(time)", "pass"),
    ],
    'from = "a.*"\nforbid = { call = "setInterval" }': [
        ("new Function(code)()", HIDDEN),
        ('import vm from "node:vm"; vm.runInThisContext(code)', HIDDEN),
        ("pattern.exec(text); x instanceof Function", "pass"),
        (NUXT | {"a.ts": "useClock()"}, "fail"),
        (NUXT | {"a.vue": "<template><BaseClock /></template>", "components/base/Clock.vue": "<script setup>useClock()</script>"}, "fail"),
        (NUXT | {"a.ts": "useOther()"}, "pass"),
        (NUXT | {"a.ts": "useClock()", "nuxt.config.ts": None}, "pass"),
    ],
    'in = "a.ts"\nforbid = { call = ["composables/useClock.ts#useClock", "vue#watch"] }': [
        (NUXT | {"a.ts": "useClock()"}, "fail"),
        (NUXT | {"a.ts": "watch(x)"}, "fail"),
        (NUXT | {"a.ts": "const useClock = f; useClock()"}, "pass"),
    ],
    'in = "ui/**"\nforbid = { import = "stripe" }': [
        ({"ui/a.ts": 'import "https://cdn.example/npm/stripe@14/+esm"'}, "fail"),
        ({"ui/a.ts": 'import "npm:stripe@14"'}, "fail"),
        ({"ui/a.ts": 'import "npm:stripes@1"'}, "pass"),
        ({"ui/a.ts": "", "ui/b.astro": '---\nimport Stripe from "stripe"\n---'}, UNREAD),
        ({"ui/a.ts": "", "ui/tool": "#!/usr/bin/env python3\nimport stripe"}, UNREAD),
        ({"ui/a.ts": "", "ui/b.html": '<script type="module">import "stripe"</script>'}, UNREAD),
        ({"ui/a.ts": "", "ui/b.html": "<p>stripe</p>", "ui/c.astro": "<p></p>", "ui/NOTES": "stripe"}, "pass"),
    ],
    "in = 'a.*'\nforbid = { string = 'example/v1' }": [
        ({"a.ts": 'import { HOST } from "./b"; get(`${HOST}/v1/${id}`)', "b.ts": 'export const HOST = "api.example"'}, "fail"),
        ({"a.py": "import b\nget(b.Api.HOST + '/v1')", "b.py": "class Api:\n  HOST = 'api.example'"}, "fail"),
        ({"a.ts": 'import { HOST } from "./b"; get(`${HOST}/v2`)', "b.ts": 'export const HOST = "api.example"'}, "pass"),
    ],
    'in = "lib/**"\nforbid = { call = "setInterval" }\nunless = "ok.ts#ok"': [
        ({"lib/a.ts": HELPER, "ok.ts": "export function ok() {}", "b.ts": 'import { start } from "./lib/a"; start()'}, "fail"),
        ({"lib/a.ts": HELPER, "ok.ts": "export function ok() {}", "b.ts": 'import { start } from "./lib/a"; import { ok } from "./ok"; ok() && start()'}, "pass"),
        ({"lib/a.ts": HELPER, "ok.ts": "export function ok() {}", "b.test.ts": 'import { start } from "./lib/a"; start()'}, "pass"),
    ],
    'values = "a.ts#A[0]"\nequals = ["x"]': [
        (LIST + 'A.unshift("y")', "fail"),
        ('const A = ["x", "a"].sort()', UNKNOWN),
        ('const A = ["x", "a"]; A.reverse()', UNKNOWN),
        ('const B = ["x", "a"].toSorted(), A = [...B].map((it) => it)', UNKNOWN),
        ('const A = ["x", "a"], B = [...A].sort()', "pass"),
    ],
    'values = "a.ts#A"\nequals = ["x"]': [
        (LIST + "A.sort()", "pass"),
        ({"a.ts": LIST, "b.ts": 'import { A } from "./a"; A.push("y")'}, UNKNOWN),
        ({"a.ts": LIST, "b.ts": 'export * from "./a"', "c.ts": 'import * as b from "./b"; export const f = () => b.A.pop()'}, UNKNOWN),
        ({"a.ts": LIST, "b.js": 'function f() { const { A } = require("./a"); A.push("y") }'}, UNKNOWN),
        ({"a.ts": 'export { A } from "./b"', "b.ts": LIST, "c.ts": 'import { A } from "./b"; A.length = 0'}, UNKNOWN),
        (GROW | {"a.ts": 'import { grow } from "./lib";' + LIST + "grow(1, A)"}, UNKNOWN),
        (GROW | {"a.ts": LIST, "b.ts": 'import { grow } from "./lib"; import { A } from "./a"; grow(1, A)'}, UNKNOWN),
        (GROW | {"a.ts": 'import { go } from "./b";' + LIST + "go(A)", "b.ts": 'import { grow } from "./lib"; export const go = (it) => grow(1, it)'}, UNKNOWN),
        (GROW | {"a.ts": 'import { grow, count } from "./lib";' + LIST + "grow(A, []); count(A)"}, "pass"),
        ({"a.ts": LIST, "b.ts": 'import { A } from "./a"; const mine = [...A]; mine.push("y"); log(A)'}, "pass"),
        ({"a.ts": LIST, "b.test.ts": 'import { A } from "./a"; A.push("y")'}, "pass"),
    ],
    'values = "a.py#P.@keys"\nequals = ["x"]': [
        ({"a.py": "class P:\n  x = 1", "b.py": "from a import P\nP.y = 2"}, UNKNOWN),
        ({"a.py": "class P:\n  x = 1", "b.py": "from a import P\nP.objects.filter().update(x=2)\nP.delete()\np = P.get()\np.y = 2\nP().z = 3"}, "pass"),
        ({"a.py": "class P:\n  x = 1", "b.py": "import a\nfound = a.load()\nfound.append(1)"}, "pass"),
    ],
    'values = "a.py#A"\nequals = ["x"]': [
        ({"a.py": "A = ['x']", "b.py": "import a\na.A = ['y']"}, UNKNOWN),
        ({"a.py": "A = ['x']", "b.py": "def f():\n  from a import A\n  A.append('y')"}, UNKNOWN),
        ({"a.py": "A = ['x']", "b.py": "from a import A\nA += ['y']"}, UNKNOWN),
        ({"a.py": "from b import grow\nA = ['x']\ngrow(items=A)", "b.py": "def grow(items): items.append('y')"}, UNKNOWN),
        ({"a.py": "from b import B\nA = ['x']\nB.grow(A)", "b.py": "class B:\n  @classmethod\n  def grow(cls, items): items.append('y')"}, UNKNOWN),
        ({"a.py": "from p.b import A", "p/b.py": "A = ['x']", "c.py": "import p.b\np.b.A.append('y')"}, UNKNOWN),
        ({"a.py": "from b import A", "b.py": "from a import A"}, UNKNOWN),
        ("class B(Base[(int, str)]): ...\nA = ['x']", "pass"),
        ("D = {}\nD[(one, two)] = 1\nA = ['x']", "pass"),
        ("D = {}\nA = D[(one, two)]", UNKNOWN),
        ({"a.py": "from p import b\nA = b.B", "p/__init__.py": "from . import b", "p/b.py": "B = ['x']"}, "pass"),
        ({"a.py": "A = ['x']\nB = []", "b.py": "from a import A, B\nA = A + ['y']\nB.append(A[0])"}, "pass"),
    ],
}


@pytest.mark.parametrize(("rule", "files", "outcome"), [(rule, *case) for rule, cases in CASES.items() for case in cases])
def test_only_code_that_surely_keeps_a_rule_passes(judge, rule, files, outcome):
    if isinstance(files, str):
        files = {"a.py" if "a.py" in rule else "a.ts": files}
    [entry] = judge(f"[rules.r]\n{rule}", DB | files)
    assert (entry.diagnostics[0].id if entry.status == "incomplete" else entry.status) == outcome
