"""Times whole processes that take turns, so that a drift in the machine's speed falls on all alike."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

import truegreen

TRUEGREEN = str(Path(sys.executable).with_name("truegreen"))
# Another build's `truegreen` program, such as that of an earlier commit, to time in the same run.
BESIDE = os.environ.get("BESIDE")


def compile_truegreen() -> None:
    """An installed package has its bytecode, and a checkout may not."""
    compileall.compile_dir(Path(truegreen.__file__).parent, quiet=1)
    if BESIDE:
        code = "import compileall, truegreen; compileall.compile_dir(truegreen.__path__[0], quiet=1)"
        subprocess.run([Path(BESIDE).with_name("python"), "-P", "-c", code], check=True)


def timed(argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str], ok: tuple[int, ...] = (0,)) -> float:
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    seconds = time.perf_counter() - started
    assert done.returncode in ok, os.fsdecode(done.stdout + done.stderr)
    return seconds


def medians(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each contender's median seconds, after a round to warm up."""
    times = [{name: measure() for name, measure in contenders.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(one[name] for one in times) for name in contenders}


def peak_megabytes(argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str]) -> float:
    """The most resident memory that a process and its descendants had between them, by sampling."""
    quiet = subprocess.DEVNULL
    process, peak = psutil.Popen(argv, cwd=cwd, env=env, stdin=quiet, stdout=quiet, stderr=quiet), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True))))
    assert process.returncode == 0
    return peak / 1e6
