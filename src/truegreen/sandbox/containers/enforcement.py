"""Asks an engine for caps, and holds it to them: engines accept caps that they then ignore."""

from collections.abc import Mapping

from truegreen.config.caps import Caps

CPU_PERIOD = 100_000


def cap_options(caps: Caps) -> list[str]:
    """`--cpus` would be refused on a machine with fewer, where the cap holds anyway."""
    options = []
    if caps.memory:
        options += [f"--memory={caps.memory}", f"--memory-swap={caps.memory}"]
    if caps.pids:
        options.append(f"--pids-limit={caps.pids}")
    if caps.cpus:
        options += [f"--cpu-period={CPU_PERIOD}", f"--cpu-quota={round(caps.cpus * CPU_PERIOD)}"]
    return options


def unenforced(caps: Caps, facts: Mapping[str, str]) -> list[str]:
    """The caps that a container's cgroup does not hold. `facts` has its files, of either version, and `swap`."""

    def limit(*files: str, word: int = 0) -> float:
        text = next((facts[file].split()[word] for file in files if file in facts), "")
        return int(text) if text.isdigit() else float("inf")

    memory = limit("memory.max", "memory/memory.limit_in_bytes")
    if facts.get("swap") != "0":
        memory = min(memory + limit("memory.swap.max"), limit("memory/memory.memsw.limit_in_bytes"))
    period = min(limit("cpu.max", "cpu/cpu.cfs_period_us", word=-1), CPU_PERIOD)
    held = {
        "memory": memory,
        "pids": limit("pids.max", "pids/pids.max"),
        "cpus": (limit("cpu.max", "cpu/cpu.cfs_quota_us") - 1) / period,
    }
    return [name for name in caps.names if held[name] > getattr(caps, name)]
