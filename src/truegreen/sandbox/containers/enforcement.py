"""Asks an engine for caps, and holds it to them: engines accept caps that they then ignore."""

import math
from collections.abc import Mapping

from truegreen.config.caps import Caps

_CPU_PERIOD = 100_000
# The files that hold each limit, in cgroup v2 and in v1.
_MEMORY_FILES = ("memory.max", "memory/memory.limit_in_bytes")
_PIDS_FILES = ("pids.max", "pids/pids.max")
_CPU_QUOTA_FILES = ("cpu.max", "cpu/cpu.cfs_quota_us")
_CPU_PERIOD_FILES = ("cpu.max", "cpu/cpu.cfs_period_us")


def cap_options(caps: Caps) -> list[str]:
    """The options of `run` and `build` that ask for these caps."""
    options = []
    if caps.memory:
        options += [f"--memory={caps.memory}", f"--memory-swap={caps.memory}"]
    if caps.pids:
        options.append(f"--pids-limit={caps.pids}")
    if caps.cpus:
        # `--cpus` would be refused on a machine with fewer, where the cap holds anyway.
        quota = round(caps.cpus * _CPU_PERIOD)
        options += [f"--cpu-period={_CPU_PERIOD}", f"--cpu-quota={quota}"]
    return options


def unenforced(caps: Caps, facts: Mapping[str, str]) -> list[str]:
    """The names of the caps that a container's cgroup does not hold.

    `facts` has the content of the cgroup's files, and under `swap` the machine's amount of it.
    """
    limits = {
        "memory": _memory_limit(facts),
        "pids": _limit(facts, *_PIDS_FILES),
        "cpus": _cpu_limit(facts),
    }
    return [name for name in caps.names if limits[name] > getattr(caps, name)]


def _memory_limit(facts: Mapping[str, str]) -> float:
    """Memory and swap together. Cgroup v2 limits each, and v1 their sum."""
    memory = _limit(facts, *_MEMORY_FILES)
    if facts.get("swap") == "0":
        return memory
    in_v2 = memory + _limit(facts, "memory.swap.max")
    in_v1 = _limit(facts, "memory/memory.memsw.limit_in_bytes")
    return min(in_v2, in_v1)


def _cpu_limit(facts: Mapping[str, str]) -> float:
    quota = _limit(facts, *_CPU_QUOTA_FILES)
    period = min(_limit(facts, *_CPU_PERIOD_FILES, word=-1), _CPU_PERIOD)
    return (quota - 1) / period  # The quota may have been rounded up.


def _limit(facts: Mapping[str, str], *files: str, word: int = 0) -> float:
    """The number in the first of the files that exists. Without one, there is no limit."""
    for file in files:
        if file in facts:
            text = facts[file].split()[word]
            if text.isdigit():
                return int(text)
            break
    return math.inf
