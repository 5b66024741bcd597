"""Collecting from pytest, and measuring what that proves."""

import ast
import json
import random
from textwrap import dedent

import msgspec
import pytest

from scripts.toolchain import greenlet_venv, python_312_venv, toolchain
from tests.runners.collecting.layers import collect
from tests.support.project import Project
from truegreen.features.coverage.measurement import State, Witness
from truegreen.features.coverage.python.measure import measure_python
from truegreen.model.captures import Layer

WAYS = "plain thread child shell system fork pool spawned terminated killed posing restored prepared locked"
LIBRARY = "".join(f"def {way}(n=1):\n    return n\n\n\n" for way in WAYS.split())
SHAPES = dedent("""\
    def last(x):
        if 1 / x > 1:
            x += 1


    def brief(): return 1
    def idle(): return 1


    def lazy():
        yield 1


    def excused():  # pragma: no cover
        return 1
""")
HEAD = """\
import multiprocessing, os, subprocess, sys, threading, pytest
from app import ways
def start(code, **more):
    return subprocess.Popen([sys.executable, "-c", f"from app import ways; {code}"], stdout=-1, **more)
def wait_for(lock, ready):
    # No signal ends this wait, as when it comes while the lock changes hands.
    __import__("signal").siginterrupt(15, False); ways.locked(); ready.set()
    with lock: pass
"""
WAIT = "(); print(flush=True); import time; time.sleep(99)'); child.stdout.readline(); "
HANDLE = "from signal import *; getsignal(15) == SIG_DFL and signal(15, lambda *_: exit(7))"
RESTORE = "from signal import *; signal(15, signal(15, print))"
# The signal comes while the counts are being saved.
LEAVE = "import os, sys, signal; sys.addaudithook(lambda e, _: e == \\'open\\' and signal.raise_signal(2)); os._exit(7)"
BODIES = {
    "plain": "ways.plain(); assert 'TRUEGREEN_JOURNAL' not in os.environ and 'PYTHONPATH' not in os.environ",
    "thread": "thread = threading.Thread(target=ways.thread); thread.start(); thread.join()",
    "child": "assert start('ways.child()', env={}).wait() == 0",
    "shell": "subprocess.run('true && python -c \"from app import ways; ways.shell()\"', shell=True, check=True)",
    "system": "assert os.system('python -c \"from app import ways; ways.system()\"') == 0",
    "prepared": "assert start('ways.prepared()', preexec_fn=os.setsid).wait() == 0",
    "fork": "os.waitpid(os.fork() or os._exit(ways.fork(0)), 0)",
    "pool": "pool = multiprocessing.get_context('fork').Pool(2); pool.map(ways.pool, [1]); pool.terminate()",
    "locked": "lock, ready = multiprocessing.Lock(), multiprocessing.Event(); lock.acquire(); "
    "one = multiprocessing.get_context('fork').Process(target=wait_for, args=(lock, ready)); one.start(); "
    "ready.wait(); one.join(0.1); one.terminate(); one.join(60); one.kill(); assert one.exitcode == -15",
    "spawned": "one = multiprocessing.get_context('spawn').Process(target=ways.spawned); one.start(); one.join()",
    "terminated": f"child = start('ways.terminated{WAIT} child.terminate(); assert child.wait() == -15",
    "handler": f"child = start('{HANDLE}; int{WAIT} child.terminate(); assert child.wait() == 7",
    "leaving": f"assert start('{LEAVE}').wait() == 7",
    "restored": f"child = start('{RESTORE}; ways.restored{WAIT} child.terminate(); assert child.wait() == -15",
    "killed": f"child = start('ways.killed{WAIT} child.kill(); child.wait()",
    "posing": 'start(\'exec(compile(chr(10) * 41 + "pass", ways.__file__, "exec"))\').wait()',
    "shapes": "from app import shapes; pytest.raises(ZeroDivisionError, shapes.last, 0); shapes.brief(); shapes.lazy()",
}
# Each condition, loop and statement writes down what it did, which is the truth that the measurement is held to.
ORACLE = """\
import contextlib, random
log, dice = set(), random.Random(1)
def s(line):
    log.add((line, "ran"))
def c(line, mood):
    s(line)
    outcome = dice.choice(mood)
    log.add((line, outcome))
    if outcome == "raise":
        raise dice.choice([ValueError, KeyError, StopIteration])
    return outcome == "yes"
class each:
    def __init__(self, *given): self.given, self.left = given, 3
    def __iter__(self): s(self.given[0]); return self
    def __next__(self):
        self.left -= 1
        try:
            if c(self.given[0], self.given[1] if self.left else ["no" if "no" in self.given[1] else "raise"]):
                return 1
        except StopIteration:
            raise KeyError from None
        raise StopIteration
quietly = contextlib.suppress
"""
DRIVER = """\
import json, os, oracle
from app import made
def test_all():
    for name in [name for name in vars(made) if name.startswith("f")] * 3:
        try:
            list(getattr(made, name)() or ())
        except (ValueError, KeyError, StopIteration, RuntimeError):
            pass
    print("LOG", json.dumps(sorted(oracle.log)))
def test_skipped():
    __import__("pytest").skip()
@__import__("pytest").mark.parametrize("n", range(3))
def test_deselected(n):
    pass
"""


def generated(seed):
    dice, lines = random.Random(seed), ["from oracle import c, each, quietly, s"]

    def put(depth, text):
        mood = dice.choice([["yes"], ["no"], ["raise"], ["yes", "raise"], ["yes", "no"], ["yes", "no", "raise"]])
        lines.append("    " * depth + text.format(line=len(lines) + 1, mood=mood))

    def block(depth, pauses):
        for _ in range(dice.randint(1, 2)):
            kind = dice.choice(["if", "if", "if", "for", "with", "finally", "except", "s"]) if depth < 4 else "s"
            if kind == "s":
                put(depth, "yield s({line})" if pauses else "s({line})")
                continue
            heads = {
                "if": "if c({line}, {mood}):",
                "for": "for _ in each({line}, {mood}):",
                "with": "with quietly(KeyError):",
            }
            put(depth, heads.get(kind, "try:"))
            block(depth + 1, pauses)
            if follower := {"finally": "finally:", "except": "except KeyError as error:"}.get(kind):
                put(depth, follower)
                block(depth + 1, pauses)

    for number in range(120):
        put(0, f"def f{number}():")
        block(1, pauses=number % 4 == 0)
    return "\n".join(lines) + "\n"


def measured(found, project):
    layer = msgspec.convert(found.layer, Layer)
    paths = project.git("ls-files", "app").split()

    class Files:
        blobs = {path: path for path in paths}  # noqa: RUF012

        def read_files(self, names):
            return [(name, (project.root / name).read_bytes()) for name in names]

    witnesses = list(dict.fromkeys(Witness(layer.gate, capture.test) for capture in layer.captures))
    return measure_python(Files(), paths, [(found.folder, layer)], witnesses)


@pytest.fixture(scope="module", params=["pytest_venv", "python_312_venv", "new_python_venv"])
def run(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("python")).use("pytest")
    venv = python_312_venv() if request.param == "python_312_venv" else getattr(toolchain(), request.param)
    project.env["VIRTUAL_ENV"] = str(venv)
    workers = ["-n2"] if request.param == "new_python_venv" else []
    arguments = ["--cov=app", "--cov-fail-under=100", "-k", "not deselected", "-rP", *workers]
    files = {
        "app/__init__.py": "",
        "app/ways.py": LIBRARY,
        "app/shapes.py": f"\ufeff{SHAPES}".replace("\n", "\r\n").encode(),
        "app/unused.py": "def f(x):\n    if x:\n        return 1\n",
        "app/broken.py": "x = 1\ndef (\n",
        "app/made.py": generated(6),
        "oracle.py": ORACLE,
        "test_made.py": DRIVER,
        ".coveragerc": "[run]\nomit = app/*\n[report]\nexclude_also = def ",
        **{f"test_{name}.py": f"{HEAD}def test_it():\n    {body}\n" for name, body in BODIES.items()},
    }
    config = f'[gates.unit]\nrunner = "pytest"\nargs = {json.dumps(arguments)}\n[coverage]\nsources = ["app/**"]'
    found = collect(project.write(files).configure(config).commit())
    return found, measured(found, project)


def file_of(measurement, name):
    return next(file for file in measurement.files if file.path == f"app/{name}.py")


def test_each_way_to_run_code_counts_for_its_test(run):
    found, measurement = run
    assert set(found.statuses.values()) == {"pass"}
    for function in file_of(measurement, "ways").functions:
        by = {witness.test for bit, witness in enumerate(measurement.witnesses) if function.item.by >> bit & 1}
        assert by == (set() if function.name in ("killed", "posing") else {f"test_{function.name}.py"})
    assert found.missing == [("test_killed.py", "capture-cut-short")]
    assert [unmapped.url for unmapped in measurement.unmapped] == ["app/ways.py"]
    assert sorted(found.skipped("test_made.py")) == ["test_deselected", "test_skipped"]


def test_nothing_shrinks_the_denominator(run):
    shapes, unused = file_of(run[1], "shapes"), file_of(run[1], "unused")
    states = {function.name: function.item.state is State.PROVEN for function in shapes.functions}
    assert states == {"last": True, "brief": True, "idle": False, "lazy": False, "excused": False}
    assert [item.span.line for item in shapes.statements if item.state is State.NOT_TAKEN] == [3, 11, 15]
    assert [arm.state for arm in shapes.branches[0].arms] == [State.NOT_TAKEN, State.UNPROVABLE]
    assert (run[0].branches("app/shapes.py"), run[0].branches("app/unused.py")) == ((0, 2), (0, 2))
    assert [len(unused.statements), len(unused.functions), len(unused.branches[0].arms)] == [3, 1, 2]
    assert {item.state for item in unused.statements} == {State.NOT_TAKEN}
    assert [(fault.id, fault.path, fault.line) for fault in run[1].faults] == [
        ("source-unreadable", "app/broken.py", 2)
    ]


def test_generated_programs_get_no_false_credit(run):
    found, measurement = run
    log = (found.result.run_dir / "logs/unit.log").read_text()
    truth = {tuple(fact) for fact in json.loads(log.partition("LOG ")[2].partition("\n")[0])}
    made, lines = file_of(measurement, "made"), generated(6).split("\n")
    for item in made.statements:
        if f"({item.span.line}" in lines[item.span.line - 1]:
            assert (item.state is State.PROVEN) == ((item.span.line, "ran") in truth), item
    # There, an arm may be chosen and its arc still not drawn, since an exception is on its way out.
    finals = [part for node in ast.walk(ast.parse("\n".join(lines))) for part in getattr(node, "finalbody", ())]
    in_finally = {line for part in finals for line in range(part.lineno, part.end_lineno + 1)}
    states = []
    for branch in made.branches:
        line = branch.span.line
        for arm in branch.arms if f"({line}," in lines[line - 1] else ():
            was_taken = (line, "yes" if arm.span.line == line + 1 else "no") in truth
            assert was_taken or arm.state is not State.PROVEN, branch
            if line not in in_finally:
                states.append((was_taken, arm.state))
                is_exact = found.layer["runtimes"]["python"].startswith("3.13") and (line, "raise") not in truth
                assert not is_exact or (arm.state is State.PROVEN) == was_taken, branch
    assert (True, State.NOT_TAKEN) not in states
    assert states.count((False, State.UNPROVABLE)) > 10
    assert states.count((True, State.PROVEN)) > 4 * states.count((True, State.UNPROVABLE)) > 0


@pytest.mark.parametrize(
    ("venv", "body", "says"),
    [
        ("oldest_python_venv", "pass", "Python 3.11 or later"),
        ("pytest_venv", "sys.settrace(None)", "replaced the trace function"),
    ],
)
def test_a_process_that_cannot_count_is_missing(project, venv, body, says):
    project.use("pytest").env["VIRTUAL_ENV"] = str(getattr(toolchain(), venv))
    project.write({"app/ways.py": LIBRARY, "test_a.py": f"{HEAD}def test_it():\n    {body}\n"})
    found = collect(project.configure('[gates.unit]\nrunner = "pytest"\n[coverage]\nsources = ["app/**"]').commit())
    assert (found.statuses, found.missing) == ({"test_a.py": "pass"}, [("test_a.py", "capture-lost")])
    assert says in found.layer["missing"][0]["message"]


def test_a_greenlet_earns_nothing_for_another_file(project):
    project.use("pytest").env["VIRTUAL_ENV"] = str(greenlet_venv())
    files = {
        "app/inner.py": "def pause(back):\n    back.switch()\n    a = 1\n    b = 2\n    return a + b\n",
        "app/outer.py": """\
            import greenlet; from app import inner
            def start():
                start.kept = greenlet.greenlet(inner.pause); start.kept.switch(greenlet.getcurrent())
                return 1
        """,
        "test_a.py": """\
            from concurrent.futures import ThreadPoolExecutor
            from app import outer
            def test_it(): assert outer.start() and ThreadPoolExecutor().submit(outer.start).result()
        """,
    }
    project.write(files).configure('[gates.unit]\nrunner = "pytest"\n[coverage]\nsources = ["app/**"]')
    found = collect(project.commit())
    proven = {file["path"]: file["statements"]["proven"] for file in found.result.json["files"]}
    assert (proven, found.missing) == ({"app/inner.py": 2, "app/outer.py": 4}, [])


def test_a_command_measures_python_and_node_together(tmp_path):
    project = Project(tmp_path, "a [b] \u00e9").use("pytest")
    project.env["TRUEGREEN_ENGINE"] = "none"
    files = {
        "app/tool.py": "import subprocess\nsubprocess.run(['node', 'app/tool.js'])\n",
        "app/tool.js": "(() => require('node:child_process').execSync('python3 -m app.inner'))();\n",
        "app/inner.py": "def f():\n    pass\nf()\n",
    }
    project.write(files).configure("""
        [gates.smoke]
        run = "python3 -m app.tool"
        [coverage]
        sources = ["app/**"]
        gates = ["smoke"]
        functions = 100
    """)
    report = collect(project.commit()).result.json
    assert (report["verdict"], report["functions"]["proven"]) == ("pass", 2)


def test_a_python_that_cannot_count_is_missed_only_if_it_runs_a_source(project):
    old = toolchain().oldest_python_venv / "bin/python"
    files = {
        f"test_{name}.py": f"{HEAD}def test_it(): subprocess.check_call(['{old}', '{name}/ways.py'])"
        for name in ("app", "tool")
    }
    project.use("pytest").write(files | {"app/ways.py": LIBRARY, "tool/ways.py": LIBRARY})
    project.env["TRUEGREEN_ENGINE"] = "none"
    found = collect(project.configure('[gates.unit]\nrunner = "pytest"\n[coverage]\nsources = ["app/**"]').commit())
    assert (set(found.statuses.values()), found.missing) == ({"pass"}, [("test_app.py", "capture-lost")])
