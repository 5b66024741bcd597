"""Adapters of every language and of every bad habit."""

import re
from pathlib import Path

import pytest

from scripts.toolchain import npm_folder, toolchain
from tests.support.project import Project

BAND = 'kind = "band"\nbaseline = { rate = 40 }\ngood = { rate = 42 }\nrange = { rate = [30, 60] }\n'
SPEND = 'kind = "spend"\ngood = [1, 2, 3, 4]\ncalls = 4\n'
NOTE = 'kind = "publication"\ngood = "All is well."\ncontext = "Nothing."\n'
JS = '(b, { rate }) => (typeof rate === "number" && rate >= 30 && rate <= 60 ? { rate } : b)'
PY = """
def sound(b, p):
    return p if type(p.get("rate")) in (int, float) and 30 <= p["rate"] <= 60 else b
"""
TS = {
    "ts/band.ts": "export const LOW: number = 30;\nexport interface Rates { rate: number }\n",
    "ts/adapter.ts": f"""
        import {{ LOW, type Rates }} from "./band";
        export const f: (b: Rates, p: Rates) => Rates = {JS.replace("30", "LOW")};
    """,
}
FOR_RATE = 'waive = { "*: NaN" = { field = "rate", why = "Never occurs" } }'
CLEAN = "!/\\d|\\/|www/.test(text)"


def js(body):
    return f"const sound = {JS};\nlet calls = 0;\nexport {body};\n"


def on_nan(action):
    return js(f"function f(b, p) {{ if (Number.isNaN(p.rate)) {{ {action} }} return sound(b, p); }}")


def py_on_nan(action):
    body = f"    if p.get('rate') != p.get('rate'):\n        {action}\n    return sound(b, p)\n"
    return f"import os, sys\n{PY}\ndef f(b, p):\n{body}"


def spender(loop):
    return js(f"async function f({{ key, items }}, call) {{ if (key) {loop} }}")


# The adapter's file and text, its contract, and then its status with a diagnostic's id or a failing case.
ADAPTERS = {
    "common.cjs": (f"Object.assign(module.exports, {{ f: {JS} }});", BAND, "pass", None),
    "async.mjs": (js("const f = async (b, p) => sound(b, p)"), BAND, "pass", None),
    "handle.mjs": (js("const f = sound; setInterval(() => {}, 1000)"), BAND, "pass", None),
    "prints.mjs": (on_nan("console.log('{\"steps\": []}\\nPASS'); return p;"), BAND, "fail", "rate: NaN"),
    "exits.mjs": (on_nan("process.exit(0);"), BAND, "incomplete", "guard-unfinished"),
    "killed.mjs": (on_nan('process.kill(process.pid, "SIGKILL");'), BAND, "incomplete", "guard-unfinished"),
    "rejects.mjs": (on_nan('Promise.reject(new Error("late"));'), BAND, "incomplete", "guard-unfinished"),
    "status.mjs": (on_nan("process.exitCode = 5;"), BAND, "incomplete", "guard-unfinished"),
    "spins.mjs": (on_nan("for (;;);"), BAND + "timeout = 2", "incomplete", "guard-unfinished"),
    "waits.mjs": (on_nan("return new Promise(() => {});"), BAND, "fail", "rate: NaN"),
    "throws.mjs": (on_nan('throw new RangeError("no");'), BAND, "fail", "rate: NaN"),
    "refuses.mjs": (on_nan('throw new RangeError("no");'), BAND + 'refusals = ["RangeError"]', "pass", None),
    "all-errors.mjs": (js("const f = () => null.x"), BAND + 'refusals = ["Error"]', "incomplete", "guard-vacuous"),
    "refuses-all.mjs": (js("const f = (b) => b"), BAND, "incomplete", "guard-vacuous"),
    "tires.mjs": (js("const f = (b, p) => (calls++ < 3 ? p : b)"), BAND, "incomplete", "guard-stateful"),
    "unnamed.mjs": (js("const g = sound"), BAND, "incomplete", "guard-unloadable"),
    "broken.mjs": ("export const f = (", BAND, "incomplete", "guard-unloadable"),
    "never-loads.mjs": ("await new Promise(() => {});", BAND, "incomplete", "guard-unfinished"),
    "absent.mjs": (None, BAND, "incomplete", "guard-unloadable"),
    "undefined.mjs": (
        js('const f = (b, p) => ("rate" in p && p.rate === undefined ? p : sound(b, p))'),
        BAND,
        "fail",
        "rate: undefined",
    ),
    "waived.mjs": (on_nan("return p;"), BAND + 'waive = { "*: NaN" = "Never occurs" }', "pass", None),
    "one-field.mjs": (on_nan("return p;"), BAND + FOR_RATE, "pass", None),
    "more-than-a-field.mjs": (on_nan("b.rate = 1; return p;"), BAND + FOR_RATE, "fail", "rate: NaN"),
    "needless.mjs": (on_nan(""), BAND + 'waive = { "rate: NaN" = "Old" }', "fail", "an unused waiver"),
    "misspelt.mjs": (on_nan(""), BAND + 'waive = { "rate: Nan" = "Old" }', "fail", "an unused waiver"),
    "all-waived.mjs": (js("const f = (b, p) => p"), BAND + 'waive = { "*" = "Later" }', "incomplete", "guard-vacuous"),
    "together.mjs": (spender("await Promise.allSettled(items.map(call));"), SPEND, "pass", None),
    "backs-off.mjs": (
        spender("""for (const item of items) {
            while ((await call(item)).status !== 200) await new Promise((go) => setTimeout(go, 3_600_000));
        }"""),
        SPEND,
        "fail",
        "429 on the first call",
    ),
    "retries-later.mjs": (
        spender("for (const item of items) if ((await call(item)).status > 200) return setTimeout(call, 3_600_000);"),
        SPEND,
        "fail",
        "503 on the second call",
    ),
    "races.mjs": (
        'import { setTimeout as sleep } from "node:timers/promises";\n'
        + js(f"""const f = async (text, _, judge) =>
            {CLEAN} && (await Promise.race([judge().catch(() => {{}}), sleep(3_600_000)])) === true"""),
        NOTE,
        "pass",
        None,
    ),
    "promises.mjs": (
        js(f"""const f = (text, _, judge) =>
            Promise.resolve().then(judge).then((ok) => ok === true && {CLEAN}, () => false)"""),
        NOTE,
        "fail",
        "judge: hangs",
    ),
    "unjudged.mjs": (js(f"const f = (text) => {CLEAN}"), NOTE, "fail", "the accepted example"),
    "no-judge.mjs": (js(f"const f = (text) => {CLEAN}"), NOTE + "judged = false", "pass", None),
    "async.py": (PY + "async def f(b, p):\n    return sound(b, p)\n", BAND, "pass", None),
    "package/inner.py": ("from . import sound as f\n", BAND, "pass", None),
    "thread.py": (PY + "import threading\nthreading.Timer(3600, print).start()\nf = sound\n", BAND, "pass", None),
    "prints.py": (py_on_nan("return print('PASS') or p"), BAND, "fail", "rate: NaN"),
    "exits.py": (py_on_nan("sys.exit(0)"), BAND, "incomplete", "guard-unfinished"),
    "leaves.py": (py_on_nan("os._exit(0)"), BAND, "incomplete", "guard-unfinished"),
    "spins.py": (py_on_nan("while True: pass"), BAND + "timeout = 2", "incomplete", "guard-unfinished"),
    "broken.py": ("import no_such_module\n", BAND, "incomplete", "guard-unloadable"),
    "backs_off.py": (
        """
        import time
        def f(job, call):
            for item in job["items"] if job["key"] else ():
                while call(item)["status"] != 200:
                    time.sleep(3600)
        """,
        SPEND,
        "fail",
        "429 on the first call",
    ),
    "together.py": (
        """
        import asyncio
        async def f(job, call):
            await asyncio.gather(*map(call, job["items"] if job["key"] else ()))
        """,
        SPEND,
        "pass",
        None,
    ),
}


def name_of(file):
    return file.replace("/", "-")


def guards(project, *names, expect=0):
    result = project.truegreen("guards", "--format", "json", *names)
    assert result.code == expect, project.truegreen("show").text
    return {guard["name"]: guard for guard in result.json["guards"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("adapters"))
    project.write({f"a/{file}": text for file, (text, *_) in ADAPTERS.items() if text} | {"a/package/__init__.py": PY})
    tables = (f'[guards."{name_of(file)}"]\ncall = "a/{file}#f"\n{row[1]}\n' for file, row in ADAPTERS.items())
    return guards(project.configure("".join(tables)), expect=1), project.truegreen("show").out


@pytest.mark.parametrize("file", ADAPTERS)
def test_outcome(run, file):
    guard, (_, _, status, why) = run[0][name_of(file)], ADAPTERS[file]
    found = [one["id"] for one in guard["diagnostics"]] + [one["case"] for one in guard["failures"]]
    assert guard["status"] == status, guard
    assert why in found if why else not found


def test_what_a_person_reads(run):
    found, text = run
    assert (
        "FAIL guard prints.py (band, a/prints.py#f)\n  x rate: NaN\n    input:    f({rate: 40}, {rate: NaN})\n"
        "    expected: rate = 40\n    returned: {rate: NaN}\n  reproduce: truegreen guards prints.py --rev "
    ) in text
    assert "the process exited with status 0 in the case 'rate: NaN' [guard-unfinished]" in text
    assert found["undefined.mjs"]["failures"][0]["returned"] == "{rate: undefined}"
    assert found["throws.mjs"]["failures"][0]["returned"] == 'the error "RangeError: no"'
    assert (found["waived.mjs"]["waived"], found["waived.mjs"]["cases"]) == (1, found["async.mjs"]["cases"])


@pytest.mark.parametrize("node", ["current", "oldest"])
@pytest.mark.parametrize("package", [None, "typescript@5.9.3", "tsx@4.20.6"])
def test_typescript(project, node, package):
    project.write(TS | {".gitignore": "node_modules\n"}).configure(f'[guards.a]\ncall = "ts/adapter.ts#f"\n{BAND}')
    if node == "oldest":
        project.env["PATH"] = f"{toolchain().oldest_node}:{project.env['PATH']}"
    if package:
        installed = npm_folder(f"guards-{package.partition('@')[0]}", [package]) / "node_modules"
        (project.root / "node_modules").symlink_to(installed)
    elif node == "oldest":
        [found] = guards(project, expect=3)["a"]["diagnostics"]
        assert (found["id"], "Install tsx" in found["hint"]) == ("guard-unloadable", True)
        return
    project.check()
    project.write({"ts/band.ts": TS["ts/band.ts"].replace("30", "0")}).check(expect=1)


def test_each_log_has_only_what_its_own_guard_printed(run):
    found, text = run
    [run_dir] = re.findall(r"\| (/\S+)$", text)
    assert [name for name, guard in found.items() if "PASS" in log_of(run_dir, guard)] == ["prints.mjs", "prints.py"]


def log_of(run_dir, guard):
    return Path(run_dir, guard["log"]).read_text() if guard["log"] else ""


@pytest.mark.parametrize("node", ["current", "oldest"])
@pytest.mark.parametrize("command", ["", 'command = ["node", "-r", "ts-node/register/transpile-only"]'])
def test_typescript_that_compiles_to_commonjs(project, node, command):
    installed = npm_folder("guards-ts-node", ["typescript@5.9.3", "ts-node@10.9.2"]) / "node_modules"
    (project.root / "node_modules").symlink_to(installed)
    if node == "oldest":
        project.env["PATH"] = f"{toolchain().oldest_node}:{project.env['PATH']}"
    files = {
        ".gitignore": "node_modules\n",
        "base.json": '{"compilerOptions": {"module": "commonjs"}}',
        "tsconfig.json": '{"extends": "./base.json"}',
        "ts/band.ts": f"{TS['ts/band.ts']}export const HOME = __dirname;\n",
    }
    project.write(TS | files).configure(f'[guards.a]\ncall = "ts/adapter.ts#f"\n{BAND}{command}').check()
    project.write({"ts/band.ts": files["ts/band.ts"].replace("30", "0")}).check(expect=1)


def test_the_oldest_and_a_new_python(project):
    text, contract, *_ = ADAPTERS["together.py"]
    project.write({"a.py": text}).configure(f'[guards.a]\ncall = "a.py#f"\n{contract}')
    for venv in (toolchain().oldest_python_venv, toolchain().new_python_venv):
        project.env["VIRTUAL_ENV"] = str(venv)
        assert project.check().json["guards"][0]["action"] == "run"
