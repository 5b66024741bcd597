"""Times what each engine adds to a run that does nothing, beside a bare `podman run` and `docker run`.

`python -m benchmarks.sandbox_overhead [ROUNDS]`, as root: the engines start in namespaces of their own, and an
unprivileged user drives them. What an engine adds is the difference from the same run under engine `none`.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from benchmarks.timing import TRUEGREEN, compile_truegreen, medians, timed
from tests.support.machine import Guest, Machine

_IMAGE = "localhost/busybox"
_CONFIG = f'sandbox.image = "{_IMAGE}"\n[gates.nothing]\nrun = "true"\n'
_COMMANDS = {"run": ("run", "--", "true"), "check": ("check", "--all")}


def timer(guest: Guest, argv: Sequence[str], **env: str) -> Callable[[], float]:
    return partial(timed, guest.command(argv), guest.root, guest.env | env)


def main(rounds: int = 15) -> None:
    compile_truegreen()
    with closing(Machine()) as machine:
        guests = {engine: machine.project(engine, "busybox") for engine in ("podman", "docker")}
        guests["bubblewrap"] = guests["none"] = machine.project("bubblewrap")
        contenders = {}
        for engine, guest in guests.items():
            guest.configure(_CONFIG).commit()
            for name, words in _COMMANDS.items():
                contenders[f"{name} {engine}"] = timer(guest, [TRUEGREEN, *words], TRUEGREEN_ENGINE=engine)
            if engine in ("podman", "docker"):
                contenders[engine] = timer(guest, [engine, "run", "--rm", "--network=none", _IMAGE, "true"])
        found = {name: seconds * 1000 for name, seconds in medians(contenders, rounds).items()}
    for name in _COMMANDS:
        base = found[f"{name} none"]
        print(f"truegreen {name}, median of {rounds} rounds: {base:.0f} ms under engine none")
        for engine in ("bubblewrap", "podman", "docker"):
            whole = found[f"{name} {engine}"]
            line = f"  {engine:12} {whole:5.0f} ms, so it adds {whole - base:4.0f} ms"
            if bare := found.get(engine):
                line += f", or {(whole - base) / bare:.2f} of a bare run's {bare:.0f} ms"
                line += f" (the whole command: {whole / bare:.2f})"
            print(line)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
