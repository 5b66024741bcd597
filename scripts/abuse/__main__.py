"""Ill-treats truegreen, and exits 1 unless all of this holds after each time.

The repository is byte for byte as it was, no process or container is left, no broken tree has passed, and the next
run works. After a kill during `fix`, each file and the index are as they were, or wholly fixed.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager

from scripts.abuse.damage import damages
from scripts.abuse.fixing import fixes
from scripts.abuse.runs import CHILDREN, children, crowds, disks, kills, services
from scripts.abuse.scenes import SCENES, Scene
from scripts.abuse.victim import ENGINES, Victim
from tests.support.machine import Machine
from tests.support.project import Project

USUAL = {
    kills: 200,
    services: 100,
    fixes: 200,
    disks: 40,
    damages: 1000,
    crowds: 6,
    children: len(CHILDREN) * len(ENGINES),
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m scripts.abuse", description=__doc__, epilog="With no count: all of it.")
    for abuse, count in USUAL.items():
        parser.add_argument(f"--{abuse.__name__}", type=int, metavar="N", nargs="?", const=count, default=0)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=["node"], help="where the kills happen")
    parser.add_argument("--own-mounts", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    counts = {abuse: count for abuse in USUAL if (count := getattr(options, abuse.__name__))} or USUAL
    is_faulty = False
    for abuse, count in counts.items():
        if abuse is disks and not options.own_mounts:
            again = [
                sys.executable,
                "-m",
                "scripts.abuse",
                "--own-mounts",
                f"--disks={count}",
                f"--seed={options.seed}",
            ]
            is_faulty |= subprocess.run(["unshare", "--map-root-user", "--mount", *again]).returncode != 0
            continue
        for scene in {kills: options.scenes, services: ["service"]}.get(abuse, ["node"]):
            with _project(SCENES[scene]) as project:
                abuse(victim := Victim(project, SCENES[scene], options.seed), count)
            tally = ", ".join(f"{name}: {number}" for name, number in sorted(victim.counts.items()))
            print(f"{abuse.__name__}, {scene}: {len(victim.faults)} faults ({tally})", flush=True)
            is_faulty |= bool(victim.faults)
    return int(is_faulty)


@contextmanager
def _project(scene: Scene) -> Iterator[Project]:
    if scene.container:
        with closing(Machine()) as machine:
            yield machine.project(*scene.container)
    else:
        with tempfile.TemporaryDirectory(prefix="truegreen-abuse-") as folder:
            yield Project(folder)


if __name__ == "__main__":
    sys.exit(main())
