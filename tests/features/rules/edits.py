"""Small projects that keep a rule, each with edits that break it and edits that do not.

An edit is the new text of the project's first file, or a table of files.
"""
# ruff: noqa: E501  (one edit a line)
# fmt: off

from typing import NamedTuple


class Case(NamedTuple):
    rule: str
    files: dict[str, str]
    violating: dict[str, str | dict[str, str]]
    harmless: dict[str, str | dict[str, str]]

    def edited(self, edit):
        return self.files | (edit if isinstance(edit, dict) else {next(iter(self.files)): edit})


GUARD = 'import { isPrimary } from "./lib/cluster";\n'
START = "export function start() { setInterval(tick, 1) }"

SCHEDULER = Case(
    'from = ["index.ts"]\nforbid = { call = ["setInterval", "node-cron#*", "*.schedule"] }\nunless = "lib/cluster.ts#isPrimary"',
    {
        "api.ts": "export const serve = () => 1",
        "index.ts": 'import "./api"',
        "lib/cluster.ts": "export function isPrimary() { return process.env.ID === '0' }\nexport const isBusy = () => true",
        "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}',
        "package.json": '{"dependencies": {"node-cron": "4", "agenda": "5"}}',
    },
    {
        "a plain call": "setInterval(tick, 1)",
        "in a function": START,
        "an alias": "const every = setInterval; every(tick, 1)",
        "a later assignment": "let every; every = setInterval; every(tick, 1)",
        "globalThis": "globalThis.setInterval(tick, 1)",
        "a cast": "(globalThis as any).setInterval(tick, 1)",
        "a folded key": 'globalThis["set" + "Interval"](tick, 1)',
        "destructured": "const { setInterval: every } = globalThis; every(tick, 1)",
        "call()": "setInterval.call(null, tick, 1)",
        "optional call": "window?.setInterval?.(tick, 1)",
        "passed on": "register(setInterval)",
        "in an object": "const timers = { every: setInterval }; timers.every(tick)",
        "a default argument": "function run(every = setInterval) { every(tick) }",
        "a parameter's decorator": "class A { constructor(@Inject(setInterval(tick)) a) {} }",
        "node:timers": 'import { setInterval as every } from "node:timers"; every(tick, 1)',
        "a default import": 'import cron from "node-cron"; cron.createTask("* * *", tick)',
        "a namespace": 'import * as c from "node-cron"; c.createTask("* * *", tick)',
        "require": 'const { createTask: go } = require("node-cron"); go("* * *", tick)',
        "createRequire": 'import { createRequire } from "module"; const load = createRequire(import.meta.url); load("node-cron").createTask()',
        "an awaited import": 'const c = await import("node-cron"); c.createTask("* * *", tick)',
        "import().then": 'import("node-cron").then(({ createTask }) => createTask("* * *", tick))',
        "any object's method": "queue().schedule(tick)",
        "a re-export": {"api.ts": 'import { go } from "./t"; go()', "t.ts": 'export { createTask as go } from "node-cron"'},
        "two stars": {"api.ts": 'import { createTask } from "./t"; createTask()', "t.ts": 'export * from "./u"', "u.ts": 'export * from "node-cron"'},
        "an exported alias": {"api.ts": 'import { every } from "./t"; every(tick)', "t.ts": "export const every = setInterval"},
        "a CommonJS alias": {"api.ts": 'import t from "./t.cjs"; t.every(tick)', "t.cjs": "module.exports = { every: setInterval }"},
        "a path alias": {"api.ts": 'import "@/jobs/tick"', "jobs/tick.ts": "setInterval(tick, 1)"},
        "a lazy module": {"api.ts": 'export const f = () => import("./tick")', "tick.ts": "setInterval(tick, 1)"},
        "a shadow elsewhere": "function f(setInterval) { setInterval() }\nsetInterval(tick, 1)",
        "the guard's else": GUARD + "if (isPrimary()) {} else { setInterval(tick, 1) }",
        "the guard negated": GUARD + "if (!isPrimary()) setInterval(tick, 1)",
        "the guard or more": GUARD + "if (isPrimary() || force) setInterval(tick, 1)",
        "right of ||": GUARD + "isPrimary() || setInterval(tick, 1)",
        "the guard not called": GUARD + "if (isPrimary) setInterval(tick, 1)",
        "the wrong early return": GUARD + "export function f() { if (isPrimary()) return; setInterval(tick, 1) }",
        "no return": GUARD + "export function f() { if (!isPrimary()) log(); setInterval(tick, 1) }",
        "before the return": GUARD + "export function f() { setInterval(tick, 1); if (!isPrimary()) return }",
        "a hoisted helper": GUARD + "export function f() { g(); if (!isPrimary()) return; function g() { setInterval(tick) } }",
        "another guard": 'import { isBusy as isPrimary } from "./lib/cluster"; if (isPrimary()) setInterval(tick, 1)',
        "a shadowed guard": GUARD + "export function f(isPrimary) { if (isPrimary()) setInterval(tick, 1) }",
        "a guard overwritten": GUARD + "let ok = isPrimary(); ok = true; if (ok) setInterval(tick, 1)",
        "a guard overwritten in an object": GUARD + "const c = { ok: isPrimary() }; c.ok = true; if (c.ok) setInterval(tick)",
        "a helper also called bare": GUARD + "function s() { setInterval(tick) }\nif (isPrimary()) s()\ns()",
        "a helper also handed on": GUARD + "function s() { setInterval(tick) }\nif (isPrimary()) s()\napp.get('/', s)",
        "a helper's module handed on": {"api.ts": GUARD + 'import * as j from "./j"; if (isPrimary()) j.start(); run(j)', "j.ts": START},
        "a helper called bare elsewhere": {"api.ts": GUARD + 'import "./k"; import { start } from "./j"; if (isPrimary()) start()', "j.ts": START, "k.ts": 'import { start } from "./j"; start()'},
        "a helper called by a computed name": {"api.ts": GUARD + 'import * as j from "./j"; if (isPrimary()) j.start(); j[name]()', "j.ts": START},
        "after a long chain": "function f() { " + "if (a) { b() } else " * 60 + "setInterval(tick) }",
        "a rest of the globals": "const { ...all } = globalThis; all.setInterval(tick)",
        "an import alias": "import every = globalThis.setInterval; every(tick)",
        "a method by call()": "jobs.schedule.call(jobs)",
        "a star beside a local of that name": {"api.ts": 'import { go } from "./t"; go()', "t.ts": 'const go = 1; export * from "./u"', "u.ts": "export const go = setInterval"},
        "stars in a circle": {"api.ts": GUARD + 'import { go } from "./a"; import "./z"; if (isPrimary()) go()', "z.ts": 'import { go } from "./d"; go()', "a.ts": 'export * from "./b"', "b.ts": 'export * from "./d"; export * from "./c"', "d.ts": 'export * from "./a"', "c.ts": "export const go = setInterval"},
        "an exported choice": {"api.ts": 'import t from "./t"; t.every(tick)', "t.ts": "export default { every: fake ? noop : setInterval }"},
        "a guard that may be another": {"api.ts": 'import { isPrimary } from "./g"; if (isPrimary()) setInterval(tick)', "g.ts": 'import { isPrimary as real } from "./lib/cluster"; export const isPrimary = dev ? () => true : real'},
        "one of two modules": 'require(a ? "fs" : "timers").setInterval(tick)',
        "a Vue handler with spaces": {"api.ts": 'import "./A.vue"', "A.vue": '<template><a @click = "jobs.schedule(1)"/></template>'},
        "after a lone brace in Vue": {"api.ts": 'import "./A.vue"', "A.vue": "<template><p>{ x</p>{{ jobs.schedule(1) }}</template>"},
        "a Vue script": {"api.ts": 'import "./A.vue"', "A.vue": '<script setup lang="ts">\nsetInterval(tick, 1)\n</script>'},
        "a Vue option": {"api.ts": 'import "./A.vue"', "A.vue": "<script>export default { mounted() { setInterval(tick) } }</script>"},
        "a Vue handler": {"api.ts": 'import "./A.vue"', "A.vue": '<template><a @click="jobs.schedule(1)"/></template>'},
        "a Svelte script": {"api.ts": 'import "./A.svelte"', "A.svelte": "<script>$: t = setInterval(tick)</script>"},
        "a Svelte handler": {"api.ts": 'import "./A.svelte"', "A.svelte": "<a on:click={() => { setInterval(tick) }}>x</a>"},
    },
    {
        "a comment": "// setInterval(tick, 1)\n/* cron.schedule() */",
        "a string": 'log("setInterval(tick, 1)", `cron.schedule()`)',
        "a parameter": "export function f(setInterval) { setInterval(tick) }",
        "a local function": "function setInterval() {}\nsetInterval()",
        "another object's method": "chart.setInterval(5)",
        "a property that is read": "log(job.schedule)",
        "typeof": 'let t: ReturnType<typeof setInterval>; if (typeof setInterval === "function") log()',
        "a type import": {"api.ts": 'import type { T } from "./tick"; import { type U } from "./tick"', "tick.ts": "setInterval(tick)"},
        "a file that is not reached": {"worker.ts": "setInterval(tick, 1)"},
        "the true branch": GUARD + "if (isPrimary()) { setInterval(tick, 1) }",
        "right of &&": GUARD + "isPrimary() && setInterval(tick, 1)",
        "one of two conditions": GUARD + "if (ready && isPrimary()) setInterval(tick, 1)",
        "a conditional": GUARD + "const t = isPrimary() ? setInterval(tick, 1) : null; clearInterval(t); t.unref()",
        "an early return": GUARD + "export function f() { if (!isPrimary() || off) { log(); return }\nsetInterval(tick, 1) }",
        "an early exit": GUARD + "if (isPrimary() === false) process.exit(0)\nsetInterval(tick, 1)",
        "the negation's else": GUARD + "if (!isPrimary()) log(); else setInterval(tick, 1)",
        "the guard in a constant": GUARD + "const skip = !isPrimary(); if (!skip) setInterval(tick, 1)",
        "the guard by a namespace": 'import * as c from "@/lib/cluster"; if (c.isPrimary()) setInterval(tick, 1)',
        "the guard in an imported constant": {"api.ts": 'import { P } from "./p"; if (P) setInterval(tick)', "p.ts": GUARD + "export const P = isPrimary()"},
        "an early break": GUARD + "switch (a) { case 1: if (!isPrimary()) break; setInterval(tick) }",
        "a callback under it": GUARD + "if (isPrimary()) app.listen(() => setInterval(tick, 1))",
        "helpers under it": GUARD + "function a() { b() }\nconst b = () => setInterval(tick)\nif (isPrimary()) a()",
        "an imported helper under it": {"api.ts": GUARD + 'import { start } from "./j"; if (isPrimary()) start()', "j.ts": START},
        "a method under it": GUARD + "class J { start() { setInterval(tick) } }\nconst j = new J(); if (isPrimary()) j.start()",
        "a module loaded under it": {"api.ts": GUARD + 'if (isPrimary()) await import("./j")', "j.ts": "setInterval(tick)"},
        "another module passed on": 'import * as fs from "fs"; import * as c from "./lib/cluster"; run(fs, c)',
        "Vue's text": {"api.ts": 'import "./A.vue"', "A.vue": "<template><p>setInterval(x)</p><!-- {{ a.schedule() }} --></template>"},
    },
)

PY_GUARD = "import time\nfrom .cluster import is_primary\n"

PYTHON_SCHEDULER = Case(
    'from = ["app/main.py"]\nforbid = { call = ["time.sleep", "apscheduler#*"] }\nunless = "app/cluster.py#is_primary"',
    {"app/api.py": "", "app/main.py": "from app import api", "app/__init__.py": "", "app/cluster.py": "def is_primary(): ..."},
    {
        "a plain call": "import time\ntime.sleep(1)",
        "from … as": "from time import sleep as nap\ndef f(): nap(1)",
        "import … as": "import time as t\nt.sleep(1)",
        "a star": "from time import *\nsleep(1)",
        "getattr": "import time\ngetattr(time, 'sleep')(1)",
        "importlib": "import importlib\nimportlib.import_module('time').sleep(1)",
        "a submodule": "from apscheduler.schedulers.background import BackgroundScheduler\nBackgroundScheduler()",
        "a re-export": {"app/api.py": "from . import util\nutil.nap(1)", "app/util.py": "from time import sleep as nap"},
        "the package": {"app/__init__.py": "import time\ntime.sleep(1)"},
        "a thread's target": "import time, threading\nthreading.Thread(target=time.sleep)",
        "a default of the same name": "import time\ndef f(time=time):\n  time.sleep(1)",
        "an f-string": "import time\nx = f'{time.sleep(1)}'",
        "an annotation": "import time\ndef f(a: Annotated[int, Depends(time.sleep)]): ...",
        "a field's annotation": "import time\nclass A:\n  a: Annotated[int, time.sleep(1)]",
        "TYPE_CHECKING made true": "import time\nTYPE_CHECKING: bool = True\nif TYPE_CHECKING:\n  time.sleep(1)",
        "an exit that is not raised": PY_GUARD + "if not is_primary():\n  SystemExit(0)\ntime.sleep(1)",
        "the guard's else": PY_GUARD + "if is_primary():\n  pass\nelse:\n  time.sleep(1)",
        "the guard's elif": PY_GUARD + "if is_primary():\n  pass\nelif x:\n  time.sleep(1)",
        "the guard negated": PY_GUARD + "if not is_primary():\n  time.sleep(1)",
        "a module also imported bare": {"app/api.py": PY_GUARD + "import app.job\nif is_primary():\n  from app.job import x", "app/job.py": "import time\ntime.sleep(1)"},
        "a guard with a stand-in": {"app/api.py": "import time\nfrom .c import is_primary\nif is_primary(): time.sleep(1)", "app/c.py": "try:\n  from .cluster import is_primary\nexcept ImportError:\n  def is_primary(): return True"},
        "a decorated helper": PY_GUARD + "@route\ndef f():\n  time.sleep(1)\nif is_primary():\n  f()",
    },
    {
        "a docstring": '"""time.sleep(1)"""\n# time.sleep(1)',
        "a parameter": "import time\ndef f(time):\n  time.sleep(1)",
        "a question about the module": "import time\nx = hasattr(time, 'tzset') and getattr(time, 'tzset')()",
        "another sleep": "from asyncio import sleep\nsleep(1)",
        "a module imported under it": {"app/api.py": PY_GUARD + "if is_primary():\n  import app.job", "app/job.py": "import time\ntime.sleep(1)"},
        "TYPE_CHECKING": {"app/api.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n  from . import job", "app/job.py": "import time\ntime.sleep(1)"},
        "the true branch": PY_GUARD + "if is_primary() and x:\n  time.sleep(1)",
        "an early return": PY_GUARD + "def f():\n  if not is_primary():\n    return\n  time.sleep(1)",
        "an imported helper": {"app/api.py": PY_GUARD + "import app.job\nif is_primary():\n  app.job.run()", "app/job.py": "import time\ndef run():\n  time.sleep(1)"},
    },
)

LAYERS = Case(
    'in = ["ui/**"]\nforbid = { import = ["stripe", "db/**", "!db/types.*"] }',
    {"ui/a.ts": "", "db/pool.ts": "export const pool = 1", "db/types.ts": "", "db/__init__.py": "", "db/orm.py": "X = 1", "db/types.py": "", "package.json": '{"dependencies": {"stripe-mock": "1"}}'},
    {
        "the package": 'import Stripe from "stripe"',
        "its subpath": 'require("stripe/lib/x")',
        "the layer": 'export * from "../db/pool.js"',
        "lazily": 'const name = "../db/pool"; import(name)',
        "a mixed import": 'import { type T, pool } from "../db/pool"',
        "through a barrel": {"ui/a.ts": 'import { pool } from "../all"', "all.ts": 'export * from "./db/pool"'},
        "all of a barrel": {"ui/a.ts": 'import * as all from "../all"; use(all)', "all.ts": 'export * from "./db/pool"'},
        "a Python star": {"ui/b.py": "from shared import *", "shared.py": "from db.orm import X"},
        "from Python": {"ui/b.py": "def f():\n  from db import orm"},
        "through a Python module": {"ui/b.py": "from shared import X", "shared.py": "from db.orm import X"},
    },
    {
        "a type": 'import type { Stripe } from "stripe"; export type { T } from "../db/pool"',
        "a longer name": 'import "stripe-mock"',
        "what is taken out": {"ui/a.ts": 'import "../db/types"', "ui/b.py": "import db.types"},
        "a barrel's other name": {"ui/a.ts": 'import { x } from "../all"', "all.ts": 'export * from "./db/pool"; export const x = 1'},
        "a service that uses it": {"ui/a.ts": 'import { f } from "../service"; f()', "service.ts": 'import { pool } from "./db/pool"; export const f = () => pool'},
    },
)

JOB = 'import { Db, withTimeout } from "./lib/db"; import "./lib/model";\n'
CONNECT = "await withTimeout(Db.connect());"
MAIN = f"async function main() {{ {CONNECT} work() }}\n"

JOBS = Case(
    'from = ["sync_*.ts"]\nwhen = { call = ["lib/db.ts#Db.instance"] }\nrequire = { call = ["lib/db.ts#Db.connect"], awaited = true, inside = "lib/db.ts#withTimeout", first_in = "main", exits_on_failure = true }',
    {
        "sync_a.ts": JOB + MAIN + "main().catch((e) => { log(e); process.exit(1) })",
        "lib/db.ts": "export class Db { static async connect() {} static instance() {} }\nexport const withTimeout = (p) => p",
        "lib/model.ts": 'import { Db } from "./db"; export const find = () => Db.instance().find()',
    },
    {
        "no call": JOB + "async function main() { work() }\nmain()",
        "in a comment": JOB + f"async function main() {{ /* {CONNECT} */ }}\nmain()",
        "only named": JOB + "async function main() { await log(Db.connect) }\nmain()",
        "main is never called": JOB + MAIN,
        "dead code": JOB + MAIN + "if (false) main()",
        "only on a signal": JOB + MAIN + 'process.on("SIGTERM", main)',
        "not awaited": JOB + "async function main() { withTimeout(Db.connect()); work() }\nmain()",
        "no timeout": JOB + "async function main() { await Db.connect() }\nmain()",
        "not first": JOB + f"async function main() {{ await work(); {CONNECT} }}\nmain()",
        "conditional": JOB + f"async function main() {{ if (x) {CONNECT} }}\nmain()",
        "a helper not awaited": JOB + f"async function open() {{ {CONNECT} }}\nasync function main() {{ open(); work() }}\nmain()",
        "swallowed": JOB + MAIN + "main().catch(console.error)",
        "swallowed by try": JOB + f"async function main() {{ try {{ {CONNECT} }} catch (e) {{ log(e) }} }}\nmain()",
        "exits with 0": JOB + MAIN + "main().catch(() => process.exit(0))",
        "goes on to the next turn": JOB + MAIN + "for (const x of all) { try { await main() } catch (e) { if (e.ok) continue; throw e } }",
        "exits only sometimes": JOB + MAIN + "main().catch(() => { if (strict) process.exit(1) })",
        "returns from a switch": JOB + MAIN + "main().catch((e) => { switch (e.code) { case 1: return } process.exit(1) })",
        "exits with 0 on the right of &&": JOB + MAIN + "main().catch((e) => { e.ok && process.exit(0); process.exit(1) })",
        "finally exits with 0": JOB + MAIN + "main().finally(() => process.exit(0))",
        "finally calls what exits with 0": JOB + MAIN + "function bye() { if (done) return; process.exit(0) }\ntry { await main() } finally { bye() }",
        "finally returns": JOB + f"async function main() {{ try {{ {CONNECT} }} finally {{ return }} }}\nmain()",
        "finally exits with no status": JOB + MAIN + "main().finally(() => process.exit())",
        "a status that finally overrides": JOB + MAIN + "main().catch(() => { process.exitCode = 1 }).finally(() => process.exit(0))",
        "a status that the caller overrides": JOB + f"async function main() {{ try {{ {CONNECT} }} catch {{ process.exitCode = 1 }} }}\nmain().then(() => process.exit(0))",
        "a status that the next line overrides": JOB + MAIN + "try { await main() } catch { process.exitCode = 1 }\nprocess.exit(0)",
        "a library catches all": {"sync_a.ts": JOB + MAIN + 'import "./log"; main()', "log.ts": 'process.on("unhandledRejection", console.log)'},
        "listeners in a loop": JOB + MAIN + 'for (const e of ["unhandledRejection"]) process.on(e, log)\nmain()',
        "only if there is none": JOB + "async function main() { cached ?? await withTimeout(Db.connect()) }\nmain()",
        "over before the timeout has it": JOB + "async function main() { await withTimeout(await Db.connect()) }\nmain()",
        "settled": JOB + "async function main() { await Promise.allSettled([withTimeout(Db.connect())]) }\nmain()",
        "another Db": JOB + f"async function main(Db) {{ {CONNECT} }}\nmain()",
        "a new job": {"sync_b.ts": 'import { find } from "./lib/model"; find()'},
        "left to a library": {"sync_a.ts": 'import "./lib/boot"', "lib/boot.ts": JOB.replace("./lib/", "./") + MAIN + "main()"},
    },
    {
        "renamed on import": 'import { Db as D, withTimeout as t } from "./lib/db"; import "./lib/model"\nconst main = async () => { await t(D.connect()) }; void main()',
        "a callback to the timeout": JOB + "async function main() { const ms = 5; await withTimeout(() => Db.connect(), ms) }\nmain()",
        "a helper": JOB + "function open() { return withTimeout(Db.connect()) }\nasync function main() { await open(); work() }\nmain()",
        "exitCode": JOB + MAIN + "main().catch(() => { process.exitCode = 1 })",
        "a handler by name": JOB + MAIN + "function die() { process.exit(2) }\nmain().then(done).catch(die)",
        "a loop and a callback before the exit": JOB + MAIN + "main().catch((e) => { for (const x of e.all) { if (x) break; log(() => { return x }) } process.exit(1) })",
        "a status that is kept": JOB + MAIN + "main().catch(() => { process.exitCode = 1 }).finally(() => process.exit())",
        "0 only on success": JOB + MAIN + "main().then(() => process.exit(0)).catch(() => { process.exitCode = 1 })",
        "an exit before finally": JOB + MAIN + "try { await main() } catch { process.exit(1) } finally { process.exit(0) }",
        "clean-up": JOB + MAIN + "function close() { if (!open) return; end() }\nmain().catch(() => { for (a of b) continue; process.exit(1) }).finally(() => close())",
        "a listener that exits": JOB + MAIN + 'process.on("unhandledRejection", () => process.exit(1)); main()',
        "rethrown": JOB + f"async function main() {{ try {{ {CONNECT} }} catch (e) {{ log(e); throw e }} }}\nawait main()",
        "a job with no database": {"sync_b.ts": "log(1)"},
        "a job that only imports another": {"sync_b.ts": 'import "./sync_a"'},
    },
)

PY_JOB = "import asyncio, sys\nimport db, model\n"
PY_MAIN = "async def main():\n  'Doc.'\n  async with asyncio.timeout(5):\n    await db.connect()\n"

PYTHON_JOBS = Case(
    'from = ["job_*.py"]\nwhen = { import = ["model"] }\nrequire = { call = ["db.py#connect"], awaited = true, inside = ["asyncio.timeout", "asyncio.wait_for"], first_in = true, exits_on_failure = true }',
    {"job_a.py": PY_JOB + PY_MAIN + "if __name__ == '__main__':\n  asyncio.run(main())", "db.py": "async def connect(): ...", "model.py": ""},
    {
        "never run": PY_JOB + PY_MAIN,
        "a coroutine that is dropped": PY_JOB + PY_MAIN + "main()",
        "no timeout": PY_JOB + "async def main():\n  await db.connect()\nasyncio.run(main())",
        "swallowed": PY_JOB + PY_MAIN + "try:\n  asyncio.run(main())\nexcept Exception as e:\n  print(e)",
        "exits with 0": PY_JOB + PY_MAIN + "try:\n  asyncio.run(main())\nexcept Exception:\n  sys.exit()",
        "an exit that is not raised": PY_JOB + PY_MAIN + "try:\n  asyncio.run(main())\nexcept Exception:\n  SystemExit(1)",
        "finally overrides the exit": PY_JOB + PY_MAIN + "try:\n  asyncio.run(main())\nexcept Exception:\n  sys.exit(1)\nfinally:\n  sys.exit()",
        "in a thread": PY_JOB + PY_MAIN + "import threading\nthreading.Thread(target=lambda: asyncio.run(main())).start()",
        "in a task that is dropped": PY_JOB + PY_MAIN + "async def go():\n  asyncio.create_task(main())\nasyncio.run(go())",
        "imports a job that only runs as a program": {"job_b.py": "import job_a"},
    },
    {
        "wait_for": PY_JOB + "from db import connect as c\nasync def main():\n  await asyncio.wait_for(c(), 5)\nasyncio.run(main())",
        "exits": PY_JOB + PY_MAIN + "try:\n  asyncio.run(main())\nexcept KeyboardInterrupt:\n  pass\nexcept Exception:\n  raise SystemExit(1)",
    },
)

TEXT = Case(
    'in = ["deploy.sh"]\nrequire = { text = "set -euo pipefail" }',
    {"deploy.sh": "#!/bin/bash\nset -euo pipefail\n"},
    {"removed": "set -e\n", "commented out": "# set -euo pipefail\n"},
    {"spaced": "echo '#'; set  -euo \\\n pipefail # always\n"},
)

TEXT_ELSEWHERE = Case(
    'in = ["*"]\nrequire = { text = "strict: on" }',
    {"ci.yml": "strict: on"},
    {
        "in YAML": "a: it's 1 # strict: on",
        **{f"in {path}": {path: text} for path, text in {"Dockerfile": "# strict: on", "a.vue": "<template><!--\nstrict: on --></template>", "a.css": "/* strict: on */", "a.json": "{ // strict: on\n}", "a.sql": "-- strict: on", "a.ini": "; strict: on"}.items()},
    },
    {"after a quoted mark": 'a: "b # c" d#e strict: on', "after an address": {"a.css": "url(http://a) strict: on"}, "a heading": {"a.md": "# strict: on"}},
)

OWNED_CALL = Case(
    'in = ["*.ts"]\nforbid = { call = ["setInterval"] }\nowner = "timers.ts"',
    {"a.ts": "", "timers.ts": "export const every = setInterval; every(tick)"},
    {"the owner's or the real one": 'import { every } from "./timers"; (a ? every : setInterval)(tick)'},
    {"the owner's": 'import { every } from "./timers"; every(tick)'},
)

OWN_FUNCTIONS = Case(
    'in = ["**"]\nforbid = { call = ["raw.ts#*", "shell.ts#run", "store.db.drop"] }',
    {"a.ts": "", "raw.ts": "export function query() { query() }", "shell.ts": 'export { exec as run } from "child_process"', "store/db.py": "def drop(): ...", "store/__init__.py": ""},
    {
        "any of a file's": 'import { query } from "./raw"; query()',
        "what a file only re-exports": 'import { exec } from "child_process"; exec()',
        "by its dotted name": {"b.py": "from store import db\ndb.drop()"},
    },
    {"another of the package's": 'import { spawn } from "child_process"; spawn()'},
)

SETTINGS = Case(
    'values = "prod.py#A"\nequals = ["x"]',
    {"prod.py": "from base import *", "base.py": "A = ['x']", "local.py": "A = ['y']"},
    {
        "set again after a star": "from base import *\nA = ['y']",
        "set again by a star": "A = ['x']\nfrom local import *",
        "the first of two bases": "class P: v = ['y']\nclass Q: v = ['x']\nclass R(P, Q): ...\nA = R.v",
        "a field hides a variable": "v = ['x']\nclass P:\n  v = ['y']\n  w = v\nA = P.w",
    },
    {"put right after a star": "from local import *\nA = ['x']", "other things are changed": "A = ['x']\ndef f(out, names):\n  mine = names.copy()\n  mine.append(1)\n  out.extend(names)\nf([], A)"},
)

OWNER = Case(
    "in = [\"**/*.{ts,py,vue}\"]\nforbid = { string = ['api\\.vendor\\.example', '^/v1/charge$'], name = [\"VENDOR_KEY\"] }\nowner = \"vendor.ts\"",
    {"a.ts": "", "vendor.ts": 'post("https://api.vendor.example", "/v1/charge", process.env.VENDOR_KEY)'},
    {
        "the host": 'fetch("https://api.vendor.example/x")',
        "a template piece": "fetch(`${base}/v1/charge`)",
        "folded constants": 'const d = "vendor.example"; fetch(`https://api.${d}/${path}`)',
        "joined": 'fetch(["api", "vendor", "example"].join("."))',
        "an escape": 'fetch("api\\x2evendor.example")',
        "the key": "use(process.env.VENDOR_KEY)",
        "the key in brackets": 'const k = "VENDOR_KEY"; use(env[k])',
        "the key destructured": "const { VENDOR_KEY: k } = process.env",
        "the key through a helper": 'required("VENDOR_KEY")',
        "Python's environ": {"b.py": "import os\nos.environ['VENDOR_KEY']"},
        "Python's getenv": {"b.py": "from os import getenv\ngetenv('VENDOR_KEY')"},
        "the key by a keyword": {"b.py": "import os\nos.getenv(key='VENDOR_KEY')"},
        "Python's adjacent strings": {"b.py": "D = 'example'\nurl = 'api.' f'vendor.{D}'"},
        "a Vue attribute": {"A.vue": '<template><img src="https://api.vendor.example/p"></template>'},
        "the owner gives it up": {"vendor.ts": "// api.vendor.example VENDOR_KEY"},
    },
    {
        "a comment": "// api.vendor.example needs VENDOR_KEY",
        "a message": 'throw new Error("set VENDOR_KEY first"); log("VENDOR_KEY")',
        "a local": "const VENDOR_KEY = 1; use(VENDOR_KEY)",
        "a longer name": "use(process.env.OTHER_VENDOR_KEY)",
        "a docstring": {"b.py": 'def f():\n  """See api.vendor.example."""'},
    },
)

APP = '{ name: "a", script: "dist/sync_a.js", cron_restart: "0 * * * *", autorestart: false }'
APPS = f'module.exports = {{ apps: [{{ name: "api", script: "dist/api.js" }}, {APP}] }}\n'

REGISTERED = Case(
    'values = "pm2.config.js#module.exports.apps[script~dist/sync].name"\nsubset_of = "deploy.sh#APPS"',
    {"pm2.config.js": APPS, "deploy.sh": "APPS=(api a)"},
    {
        "a new app": APPS.replace("[{", '[{ name: "b", script: "dist/sync_b.js" }, {'),
        "a pushed app": APPS + 'module.exports.apps.push({ name: "b", script: "dist/sync_b.js" })',
        "mapped apps": 'const job = (name) => ({ name, script: `dist/sync_${name}.js` }); exports.apps = ["a", "b"].map(job)',
        "apps from another file": {"pm2.config.js": 'module.exports = { apps: [...require("./more.json")] }', "more.json": '[{"name": "b", "script": "dist/sync"}]'},
        "commented out in the script": {"deploy.sh": "APPS=(\n  api\n  # a\n)"},
        "assigned again": {"deploy.sh": "APPS=(api a)\nAPPS=(api)"},
        "a longer word": {"deploy.sh": "APPS=(api ab)"},
    },
    {
        "constants and spreads": f"const jobs = [{APP}]; const apps = Object.freeze([...jobs]); module.exports = {{ apps }}",
        "an unknown elsewhere": APPS.replace("autorestart", "env: { ...process.env }, cwd: __dirname, autorestart"),
        "appended in the script": {"deploy.sh": "declare -a APPS=('api')\nN=a\nAPPS+=(\"$N\")"},
        "spread in the script": {"deploy.sh": 'JOBS=(a)\nmain() {\n  local APPS=(api "${JOBS[@]}")\n}'},
    },
)

SCHEMAS = Case(
    'for = ["Price"]\nvalues = "models/{}.ts#{}Schema(0).@keys"\nequals = "app/{}.py#{}.@keys"',
    {"models/Price.ts": "export const PriceSchema = new Schema({ at: Date, sum: { type: Number } })", "app/Price.py": "class Price(Model):\n  at: date\n  sum: int = 0\n  def f(self): ..."},
    {
        "a new field": "export const PriceSchema = new Schema({ at: Date, sum: Number, tax: Number })",
        "a field moved down": "export const PriceSchema = new Schema({ at: { sum: Number } })",
        "a new field in Python": {"app/Price.py": "class Price:\n  at: date\n  sum: int\n  tax: int"},
    },
    {
        "reordered and quoted": "const base = { 'sum': 1 } as const; const PriceSchema = z.object({ ...base, at }).strict()",
        "annotated with a call": {"app/Price.py": "class Price:\n  at: Annotated[date, Field(gt=1)]\n  sum: int"},
        "with an instance's own state": {"app/Price.py": "class Price:\n  at: date\n  sum: int\n  def f(self):\n    self.seen = []\n    self.seen.append(1)"},
        "inherited": {"app/Price.py": "from .base import Base\nclass Price(Base):\n  sum: int\n  class Meta: ...", "app/base.py": "class Base:\n  at: date"},
    },
)

BASELINE = Case(
    'values = "rates.ts#BASE"\nequals = "rates.yaml#fallback"',
    {"rates.ts": "export const BASE = { cap: 25_383, on: true, tiers: ['no', 'b'] } as const", "rates.yaml": "fallback: {cap: 25383, on: true, tiers: [b, no]}"},
    {
        "a number": "export const BASE = { cap: 25_384, on: true, tiers: ['no', 'b'] }",
        "a number as text": "export const BASE = { cap: '25383', on: true, tiers: ['no', 'b'] }",
        "1 for true": "export const BASE = { cap: 25383, on: 1, tiers: ['no', 'b'] }",
        "changed afterwards": "export const BASE = { cap: 25383, on: true, tiers: ['no', 'b'] }; BASE.cap += 1",
    },
    {"worked out": "const k = 1e3; export const BASE = { cap: 25 * k + 383.0, on: !0, tiers: 'no,b'.split(',') }"},
)

CATALOGUES = Case(
    'values = "a.jsonc#[*].id"\ndisjoint_from = "b.toml#item[*].id"',
    {"a.jsonc": '[{"id": 1}, // one\n{"id": 2},]', "b.toml": "[[item]]\nid = 3"},
    {"a shared id": '[{"id": 3}]'},
    {"another id": '[{"id": 4} /* {"id": 3} */]'},
)

CRON = Case(
    'each = "pm2.config.js#module.exports.apps[cron_restart]"\nhas = { autorestart = false }',
    {"pm2.config.js": APPS},
    {
        "true": APPS.replace("false", "true"),
        "absent": APPS.replace(", autorestart: false", ""),
        "0 for false": APPS.replace("false", "0"),
        "overridden by a spread": "const more = { autorestart: true };" + APPS.replace("false", "false, ...more"),
    },
    {"from a spread": "const once = { autorestart: false };" + APPS.replace("autorestart: false", "...once")},
)

CASES = {name.lower(): case for name, case in list(globals().items()) if isinstance(case, Case)}
