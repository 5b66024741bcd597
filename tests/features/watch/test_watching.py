"""`truegreen watch` on real repositories, driven by saves and by keys."""

import json
import os
import pty
import select
import signal
import subprocess
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Thread

import psutil

from tests.support.project import COMMAND, wait_until

GREP = '[gates.words]\nrun = "! grep -r BAD src"\n'
NODE = '[gates.unit]\nrunner = "node"\n'


class Watching:
    def __init__(self, process):
        self.process = process
        self._lines = SimpleQueue()
        Thread(target=lambda: [self._lines.put(line) for line in process.stdout], daemon=True).start()

    def line(self):
        return self._lines.get(timeout=120)

    def until(self, condition):
        """Saves may come apart or together, so the verdicts on the way to a tree are passed over."""
        while not condition(record := json.loads(self.line())):
            pass
        return record

    def verdict(self, wanted):
        return self.until(lambda record: record.get("verdict") == wanted)

    def refusal(self, wanted):
        return self.until(lambda record: wanted in [found["id"] for found in record["diagnostics"]])


@contextmanager
def watching(project, *arguments):
    process = project.start("watch", *(arguments or ("--format", "json", "--no-idle")))
    try:
        yield Watching(process)
        family = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert process.returncode == 130, process.stderr.read()
    assert psutil.wait_procs(family, timeout=10)[1] == []


def actions(record):
    return {gate["name"]: gate["action"] for gate in record["gates"]}


def case(body):
    return f'import test from "node:test";\nimport fs from "node:fs";\ntest("it", async () => {{ {body} }});\n'


def test_each_save_gets_a_verdict_and_the_commit_then_runs_nothing(project):
    project.configure(GREP).commit({"src/a.txt": "fine", ".gitignore": "*.log\n"})
    with watching(project, "--no-idle") as watch:
        assert watch.line().startswith("PASS in ")
        project.write({"noise.log": "BAD"})
        (project.base / "draft").write_text("BAD")
        (project.base / "draft").rename(project.root / "src/a.txt")
        assert watch.line().startswith("FAIL in ")
        project.write({"src/a.txt": "mended"})
        assert watch.line().startswith("PASS in ")
        assert actions(project.stage().check("--staged").json) == {"words": "reuse"}


def test_it_survives_new_folders_a_broken_config_a_branch_switch_and_a_conflict(project):
    project.configure(GREP).commit({"src/a.txt": "fine"})
    project.git("switch", "-qc", "other")
    project.commit({"src/a.txt": "other", "src/:(odd) é/deep/b.txt": "BAD"}).git("switch", "-q", "main")
    project.commit({"src/a.txt": "main"})
    with watching(project) as watch:
        watch.verdict("pass")
        project.git("switch", "-q", "other")
        watch.verdict("fail")
        project.write({"src/:(odd) é/deep/b.txt": "fine"})
        watch.verdict("pass")
        project.commit().configure("[gates.words")
        watch.refusal("config-syntax")
        project.configure(GREP)
        watch.verdict("pass")
        assert project.run("git", "rebase", "main").code == 1
        watch.refusal("unmerged")
        project.stage()
        watch.verdict("fail")


def test_an_install_is_checked_though_the_tree_is_the_same(project):
    project.configure('[gates.has]\nrun = "cat node_modules/thing/index.js"\n')
    project.commit({".gitignore": "node_modules\n", "package.json": "{}"})
    with watching(project) as watch:
        before = watch.verdict("fail")
        project.write({"node_modules/thing/package.json": '{"name": "thing"}', "node_modules/thing/index.js": ""})
        assert watch.verdict("pass")["tree"] == before["tree"]


def test_a_newer_save_stops_only_the_work_that_it_outdates(project):
    waits = 'const ms = +fs.readFileSync("wait.txt", "utf8"); await new Promise((done) => setTimeout(done, ms));'
    project.configure(NODE).commit({"a.test.mjs": case(waits), "wait.txt": "0", "unread.txt": "0"})

    def is_running(watch):
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(watch.process.pid).children(recursive=True)
            return any("a.test.mjs" in " ".join(child.cmdline()) for child in family)
        return False

    with watching(project) as watch:
        watch.verdict("pass")
        project.write({"wait.txt": "2000"})
        wait_until(lambda: is_running(watch))
        project.write({"unread.txt": "1"})
        assert actions(watch.verdict("pass")) == {"unit": "reuse"}

        project.write({"wait.txt": "600000"})
        wait_until(lambda: is_running(watch))
        project.write({"wait.txt": "1"})
        assert actions(watch.verdict("pass")) == {"unit": "run"}


def test_when_idle_it_finds_a_pass_that_time_has_broken(project):
    clock = project.base / "home/clock"
    clock.write_text("early")
    project.configure(f'[sandbox]\nengine = "none"\n{NODE}')
    reads_clock = f'if (fs.readFileSync({json.dumps(str(clock))}, "utf8") === "late") throw new Error("too late");'
    project.commit({"dated.test.mjs": case(reads_clock)}).check()
    clock.write_text("late")
    with watching(project, "--format", "json", "--idle-after", "0") as watch:
        assert actions(watch.verdict("pass")) == {"unit": "reuse"}
        [test] = watch.verdict("fail")["gates"][0]["tests"]
        assert test["reasons"][0]["kind"] == "old-pass"
    project.check(expect=1)


def test_the_screen_shows_failures_as_text_and_takes_keys(project):
    project.configure(NODE).commit({"a.test.mjs": case('throw new Error("[red]so \\x1b[2J wrong");')})
    ours, theirs = pty.openpty()
    env = project.env | {"TERM": "xterm", "COLUMNS": "100", "LINES": "40"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen([*COMMAND, "watch"], cwd=project.root, env=env, **streams)

    def drawn_until(text):
        drawn = b""
        while text.encode() not in drawn:
            assert select.select([ours], [], [], 60)[0], drawn
            drawn += os.read(ours, 65536)
        return drawn.decode()

    try:
        drawn = drawn_until("reproduce:")
        assert "[red]so" in drawn
        assert "\x1b[2J" not in drawn
        os.write(ours, b"e")
        drawn_until("unit: run 1")
        os.write(ours, b"a")
        drawn_until("--all was given")
        os.write(ours, b"q")
        drawn_until("\x1b[?1049l")
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
