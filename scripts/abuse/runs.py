"""What can befall a run: a signal, a full disk, company, and children that misbehave."""

import os
import signal
import subprocess
import time
from itertools import cycle, islice, product

from scripts.abuse.victim import COMMANDS, ENGINES, LEFT, Victim
from truegreen.state.files import remove, walk

SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
# What it takes to hold all that the victim's runs keep.
DISK = "size=32m,nr_inodes=8000"
_AWAY = "sleep 600 & setsid sleep 600 & (env -i setsid sh -c 'trap \\\"\\\" TERM HUP; sleep 600' &) ;"
# Each gate, with its exit status and what is said of it.
CHILDREN = {
    "kills its parent": (f'run = "{_AWAY} kill -9 $PPID; sleep 1"', 3, ""),
    "forks away": (f'run = "{_AWAY} true"', 0, ""),
    "prints without end": ('run = "yes"', 3, "printed more than"),
    "forks and hangs": (f'run = "{_AWAY} sleep 600"\ntimeout = 1', 3, "timed out"),
    "prints 4 GB in one line": ('run = "head -c 4000000000 /dev/zero >&2"', 3, "printed more than"),
    "floods for each file": ('each = ["*.js*"]\nrun = ["yes", "{file}"]', 3, "printed more than"),
    "keeps forking": ('run = "(while :; do (setsid sleep 600 &); sleep 0.01; done) & sleep 0.3; false"', 1, ""),
    "floods from a stray": ('run = "setsid yes & sleep 600"', 3, "printed more than"),
    "leaves a pipe and a locked folder": ('run = "mkfifo pipe; mkdir -p a/b; chmod 0 a; mkfifo $TMPDIR/p"', 0, ""),
    "floods in a test": ('runner = "node"\ntests = ["flood.js"]', 3, "printed more than"),
}
_FLOOD = """
require("node:test")("it", () => void require("child_process").spawnSync("yes", { stdio: "inherit" }));
"""
_MOST_KEPT = 32 * 2**20


def kills(victim: Victim, count: int, commands: tuple[str, ...] = COMMANDS, engines: tuple[str, ...] = ENGINES) -> None:
    """Only a signal that finds the run alive counts. Half go to the whole group, as a terminal's do."""
    victim.story, began = "before any signal", time.monotonic()
    victim.works("check")
    dice, spans = victim.dice, dict.fromkeys(commands, time.monotonic() - began)
    for command, number in islice(zip(cycle(commands), cycle(SIGNALS)), count):
        while True:
            victim.use(dice.choice(engines))
            if dice.random() < 0.1:
                remove(victim.home)
            victim.edit(is_good=dice.random() < 0.5)
            share, whom = dice.random(), dice.choice(("process", "group"))
            victim.story = f"tree {victim.edition}, {number.name} to the {whom} at {share:.0%} of `{command}`"
            began, process = time.monotonic(), victim.start(command)
            try:
                process.wait(share * spans[command])
            except subprocess.TimeoutExpired:
                victim.send(process, number, to_group=whom == "group")
                break
            spans[command] = time.monotonic() - began
            victim.finish(process, {victim.verdict(command)})
        spans[command] *= 1.15  # So that the moments keep reaching the end of a run.
        # Python itself exits 1 if it is interrupted as it starts.
        status = victim.finish(process, {-number, 130, 1, victim.verdict(command)})
        victim.counts[f"{number.name} gave {status}"] += 1
        victim.is_unharmed(LEFT)
        victim.works(command)


def services(victim: Victim, count: int) -> None:
    """The same kills, of the two commands that spend the most of their time beside the service."""
    kills(victim, count, COMMANDS[:2], ("bubblewrap", "landlock", "none"))


def disks(victim: Victim, count: int) -> None:
    """The state folder is a small tmpfs, with few blocks or few inodes left. It needs a mount namespace."""
    dice, ballast = victim.dice, victim.home / "ballast"
    victim.home.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", DISK, "tmpfs", victim.home], check=True)
    try:
        for command in islice(cycle(COMMANDS), count):
            victim.use(dice.choice(ENGINES))
            for part in victim.home.iterdir() if dice.random() < 0.2 else ():
                remove(part)
            victim.edit(is_good=dice.random() < 0.5)
            ballast.mkdir()
            free, spare = os.statvfs(victim.home), int(120 * dice.random() ** 2)
            if lacks_inodes := dice.random() < 0.3:
                for number in range(free.f_favail - spare):
                    (ballast / str(number)).touch()
            else:
                (ballast / "blocks").write_bytes(bytes((free.f_bavail - spare) * free.f_frsize))
            victim.story = f"tree {victim.edition}, {spare} {'inodes' if lacks_inodes else 'blocks'} free"
            # A gate that cannot write may well fail.
            victim.counts[f"gave {victim.finish(victim.start(command), {0, 1, 2, 3})}"] += 1
            victim.is_unharmed(LEFT)
            remove(ballast)
            victim.works(command)
    finally:
        subprocess.run(["umount", "--lazy", victim.home], check=True)


def crowds(victim: Victim, count: int) -> None:
    """Four checks at once in one checkout, of a good and of a broken revision. Every other time, from nothing."""
    for number in range(count):
        victim.story = f"crowd {number}"
        victim.use(victim.dice.choice(ENGINES))
        if number % 2 == 0:
            remove(victim.home)
        trees = {}
        for is_good in (False, True):
            victim.edit(is_good=is_good)
            trees[is_good] = victim.project.git("write-tree")
        victim.remember()
        started = [(is_good, victim.start(f"check --rev {trees[is_good]}")) for is_good in (False, True) * 2]
        for victim.is_good, process in started:
            victim.finish(process, {victim.verdict("check")})
        victim.is_unharmed()
        victim.works("check")


def children(victim: Victim, count: int) -> None:
    victim.project.write({"flood.js": _FLOOD})
    for name, engine in islice(cycle(product(CHILDREN, ENGINES)), count):
        gate, status, words = CHILDREN[name]
        victim.story = f"under {engine}, a child that {name}"
        victim.use(engine)
        victim.project.configure(f"[gates.a]\n{gate}")
        victim.remember()
        victim.finish(victim.start("check"), {status})
        if words not in victim.printed or len(victim.printed) > 100_000:
            victim.fault(f"it did not say {words!r}, briefly")
        if (kept := sum(file.stat(follow_symlinks=False).st_size for file in walk(victim.home))) > _MOST_KEPT:
            victim.fault(f"it kept {kept >> 20} MiB")
            remove(victim.home)
        victim.is_unharmed()
        victim.project.configure(f'gates.a.run = "true {len(victim.story)}"')
        victim.remember()
        victim.works("check --all")
